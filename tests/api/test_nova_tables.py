"""What the API makes of servers' names and of Nova's log of actions."""

import re
from datetime import datetime, timedelta

import pytest

from accel_agent.api.http.nova import Action, pattern, stop_time

START = datetime(2026, 11, 1)


@pytest.mark.parametrize(
    "name", ["web-1", "a.b", "c++ (old)", "[x", "a|b", "\\d*", "$^", "Größe ß İ", "訓練 1", "%_'"]
)
def test_a_name_is_text_in_novas_filter(name):
    assert re.search(pattern(name), name)
    assert not any(re.search(pattern(name), other) for other in (f"{name}2", f"x{name}", ""))
    assert not set(pattern(name)[1:-1]) & set("\\|*+?(){}^$")


def test_the_filter_takes_any_letter_case():
    assert re.search(pattern("Trainer-Ä"), "tRAINER-ä")


@pytest.mark.parametrize(
    ("log", "hour"),
    [
        ("create stop", 1),
        ("create stop start stop", 3),
        ("create stop lock resize confirmResize rebuild", 1),
        ("create stop start! reboot!", 1),
        ("create stop! stop", 2),
        ("create stop stop", 1),
        ("create stop reboot evacuate", 3),
        ("create evacuate stop", 2),
        ("create stop evacuate", 1),
        ("create stop shelve unshelve", None),
        ("", None),
    ],
)
def test_a_server_is_stopped_since_the_first_stop_after_its_last_start(log, hour):
    """An action that ends in ! has failed."""
    actions = [
        Action(word.rstrip("!"), START + timedelta(hours=n), "Error" if "!" in word else None)
        for n, word in enumerate(log.split())
    ]
    assert stop_time(actions[::-1]) == (hour and START + timedelta(hours=hour))
