from types import SimpleNamespace

import pytest

from accel_agent.records.guest_start import Start, assess
from accel_agent.records.holds import Hold


def assessed(*holds, gone=False, unseen=False, health="ok", handle="PCI", **attachment):
    """The rows are stand-ins with just what `assess` may read."""
    device = SimpleNamespace(
        holds={hold: hold.value for hold in holds},
        card_gone=gone,
        unseen_since=unseen or None,
        health=health,
        reasons=lambda *ignored: "; ".join(h for h in holds if h not in ignored) or None,
        spec=SimpleNamespace(health=SimpleNamespace(reason="the driver's reason")),
    )
    usual = {"device_name": "gpu@a", "handle_type": handle, "failure": None, "unallocated": False}
    return assess(SimpleNamespace(**usual | attachment), device)


LOST = {"failure": "no such port"}
CASES = {
    "healthy": ([], {}, Start.ALLOWED, "ok", None),
    "no health data": ([], {"health": "unknown"}, Start.ALLOWED, "unknown", None),
    "disabled and dirty": ([Hold.DISABLED, Hold.DIRTY], {}, Start.ALLOWED, "ok", None),
    "silent, but seen": ([Hold.SILENT], {}, Start.ALLOWED, "unknown", None),
    "driver cannot look": ([], {"unseen": True}, Start.ALLOWED, "unknown", None),
    "unverified": ([Hold.SILENT, Hold.UNVERIFIED], {}, Start.UNVERIFIED, "unknown", "cannot start"),
    "unverified USB": ([Hold.UNVERIFIED], {"handle": "USB"}, Start.ALLOWED, "ok", None),
    "gone": ([Hold.MISSING], {"gone": True}, Start.CARD_GONE, "failed", "gone (missing)"),
    "gone mdev": ([], {"gone": True, "handle": "MDEV"}, Start.CARD_GONE, "failed", "dead or gone"),
    "gone USB": ([], {"gone": True, "handle": "USB"}, Start.ALLOWED, "failed", "dead or gone"),
    "gone and unverified": ([Hold.UNVERIFIED], {"gone": True}, Start.CARD_GONE, "failed", "silent"),
    "fault": ([Hold.FAULT, Hold.DIRTY], {}, Start.ALLOWED, "failed", "gone (fault)"),
    "fault and silent": ([Hold.FAULT, Hold.SILENT], {}, Start.ALLOWED, "failed", "dead or gone"),
    "cleared fault": ([], {"health": "failed"}, Start.ALLOWED, "failed", "(the driver's reason)"),
    "not attached": ([], LOST, Start.ALLOWED, "failed", "lacks gpu@a: no such port"),
    "not attached, gone": ([], LOST | {"gone": True}, Start.CARD_GONE, "failed", "dead or gone"),
    "leftover": ([], {"unallocated": True}, Start.ALLOWED, "ok", "without an allocation"),
}


@pytest.mark.parametrize(("holds", "facts", "start", "health", "words"), CASES.values(), ids=CASES)
def test_start_health_and_problem(holds, facts, start, health, words):
    found = assessed(*holds, **facts)

    assert (found.start, found.health) == (start, health)
    assert words in found.problem if words else found.problem is None
    assert bool(found.advice) == bool(words)
    assert not any(text in (found.advice or "") for text in ("gpu@a", "port", "reason"))


@pytest.mark.parametrize("handle", ["USB", "TEST_PCI", "A_PLUG_INS_OWN"])
def test_only_what_nova_attaches_stops_a_start(handle):
    assert assessed(Hold.UNVERIFIED, handle=handle).start == Start.ALLOWED
