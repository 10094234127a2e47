"""What the API makes of servers' names and of Nova's log of actions."""

import re
from datetime import datetime, timedelta

import msgspec
import pytest

from accel_agent.api.http.nova import Action, Server, pattern, stop_time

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


@pytest.mark.parametrize(
    ("host", "message", "expected"),
    [
        ("", "No valid host was found. There are not enough hosts available.", True),
        ("", "Quota exceeded for cores: Requested 8, but already used 16 of 20 cores", False),
        ("", "MessagingTimeout", False),
        # A resize that found no host leaves its fault on a server that has one.
        ("2091634b", "No valid host was found. ", False),
    ],
)
def test_which_failed_servers_found_no_host(host, message, expected):
    fields = {"id": "1", "status": "ERROR", "hostId": host, "fault": {"message": message}}
    assert msgspec.convert(fields, Server).found_no_host is expected
