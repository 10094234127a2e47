"""Which devices and hosts need a person, and from when."""

from datetime import timedelta

import pytest

from accel_agent.conductor import silence
from accel_agent.db.models import DeviceRow, Host, now
from accel_agent.records import attachments, holds, problems
from accel_agent.records.holds import Hold
from accel_agent.records.problems import GRACE, OF_DEVICES
from accel_drivers.model import Health
from tests.records.test_holds_tables import CASES, FORGETS, checked
from tests.support.rows import BOUND, ERASES, PENDING, RELEASED, device

#: A disable is deliberate, and the rest are reported as a problem of the host.
WITHOUT_CAUSE = {
    *("disabled", "tagged", "host-disabled"),
    *("silent", "unverified", "unseen", "duplicate-host"),
}
MOVING = {"next_class": "CUSTOM_OTHER"}
SHARED = {"total": 2}
NO_FABRIC = {"lacks_partitions": True, "spec": {"withheld": "fmpm fails", **FORGETS}}
OFF_THE_BUS = Health("failed", "off the bus")

#: The attachments, the other arguments of `device`, and the problems now and after the grace.
PROBLEMS = [
    ([BOUND], {}, "", ""),
    ([PENDING], {"host": ERASES}, "", ""),
    ([RELEASED], {}, "dirty", "dirty"),
    ([RELEASED], {"host": ERASES}, "", ""),
    ([RELEASED], {"spec": {"driver_work": True}}, "", ""),
    ([RELEASED, BOUND], {"host": ERASES, "spec": SHARED}, "", ""),
    ([RELEASED, BOUND], {"spec": SHARED}, "dirty", "dirty"),
    ([RELEASED], {"spec": {"driver_work": True, "release_erases": False}}, "dirty", "dirty"),
    ([RELEASED], {"host": ERASES, "spec": {"host_use": "mounted"}}, *["driver dirty"] * 2),
    ([{}], {"host": ERASES, "spec": {"handles": ()}}, "dirty", "dirty"),
    ([], {"doubt": "moved"}, "new", "new"),
    ([{"ordered": True}], {"doubt": "moved", "host": ERASES}, "", ""),
    ([], MOVING, "", "moving"),
    ([BOUND], MOVING, "", ""),
    ([RELEASED], MOVING | {"host": ERASES}, "", ""),
    ([BOUND], {"placement_problem": "taken"}, "placement", "placement"),
    ([], {"spec": {"in_use": "open"}}, "in-use", "in-use"),
    ([PENDING], {"spec": {"in_use": "open"}}, "", "in-use"),
    ([], {"unknown_holder": "someone"}, "", "allocated"),
    ([BOUND | {"unallocated": True}], {}, "", "leftover"),
    ([BOUND | {"unallocated": True}], {"spec": SHARED}, "", "leftover"),
    ([], {"unknown_holder": "someone", "faults": ["hot"]}, "fault", "fault allocated"),
    ([], {"doubt": "moved", "spec": {"precheck_stamp": "a"}}, "new", "precheck new"),
    ([], {"spec": {"precheck_stamp": "a"}}, "", "precheck"),
    ([], checked("failed", "no tool"), "precheck", "precheck"),
    ([BOUND], {"spec": {"narrow_link": True}}, "narrow-link", "narrow-link"),
    ([], {"spec": {"narrow_link": True}, "missing": "gone"}, "missing", "missing"),
    ([BOUND | {"failure": "no partition"}], NO_FABRIC, *["fabric-manager"] * 2),
    ([], NO_FABRIC | {"spec": {"health": OFF_THE_BUS}}, *["fabric-manager driver"] * 2),
    ([], {"disabled": "fan"}, "", ""),
    ([], {"disabled": "fan", "faults": ["hot"]}, "fault", "fault"),
]


def pass_time(monkeypatch, time):
    monkeypatch.setattr(problems, "now", lambda: now() + time)


@pytest.mark.parametrize(("uses", "facts", "at_once", "in_the_end"), PROBLEMS)
def test_a_devices_problems(monkeypatch, uses, facts, at_once, in_the_end):
    host, row = device(*uses, **facts)
    assert problems.of_device(row) == at_once.split()
    pass_time(monkeypatch, GRACE)
    silence.note_scan(host, [row])
    assert problems.of_device(row) == in_the_end.split()


def test_every_hold_has_been_decided(monkeypatch):
    rows = [device(*uses, **facts)[1] for uses, facts, _ in CASES]
    pass_time(monkeypatch, GRACE)
    found = {cause for row in rows for cause in problems.of_device(row)}
    assert set(Hold) - found == WITHOUT_CAUSE, "give a new hold a cause in records/problems.py"
    assert len(" ".join(OF_DEVICES)) <= DeviceRow.problems.type.length


def test_a_grace_runs_from_its_own_beginning_whatever_else_comes_and_goes(monkeypatch):
    host, row = device(unknown_holder="someone")
    due = row.problems_due_at
    pass_time(monkeypatch, GRACE / 2)
    for row.faults in (["hot"], ()):
        holds.derive(host, row)
    assert (row.problems_due_at, problems.of_device(row)) == (due, [])
    for row.unknown_holder in (None, "another"):
        holds.derive(host, row)
    assert row.problems_due_at >= due + GRACE / 2


def test_a_card_that_its_deleted_guest_still_has_open_gets_the_grace(monkeypatch):
    host, row = device(BOUND, spec={"in_use": "open", **FORGETS})
    attachments.release(host, row, row.bindings[0])
    holds.derive(host, row)
    assert (set(row.holds), row.attachments, problems.of_device(row)) == ({"in-use"}, [], [])
    pass_time(monkeypatch, GRACE)
    assert problems.of_device(row) == ["in-use"]


@pytest.mark.parametrize("host", [{}, ERASES])
def test_a_healthy_card_in_use_is_available_although_it_will_need_cleaning(host):
    _, row = device(BOUND, host=host)
    assert (row.state, "must" in row.reasons()) == ("available", False)
    assert device(RELEASED, host=host)[1].state == "withheld"


LONG_AGO = now() - timedelta(days=1)
GONE = {"last_seen": LONG_AGO}
DRIVER_GONE = {"libvirt_version": "10", "driver_due_at": LONG_AGO}


@pytest.mark.parametrize(
    ("facts", "has_guests", "expected"),
    [
        ({}, True, ""),
        (GONE, False, "silent"),
        ({"last_seen": None}, False, "silent"),
        ({"failing": True, "silent": True}, False, "failing"),
        (GONE | {"disabled_reason": "repair"}, False, ""),
        (GONE | {"disabled_reason": "repair"}, True, "silent"),
        (DRIVER_GONE, False, "compute-driver-silent"),
        (DRIVER_GONE | GONE, False, "silent"),
        ({"refused_at": LONG_AGO}, False, ""),
    ],
)
def test_a_hosts_problems(facts, has_guests, expected):
    host = Host(**{"last_seen": now(), "pass_interval": 60, "verdicts": []} | facts)
    assert [cause for cause, _ in problems.of_host(host, now(), has_guests)] == expected.split()


def test_a_compute_driver_may_miss_a_call_or_restart():
    late = DRIVER_GONE | {"driver_due_at": now() - timedelta(minutes=1)}
    host = Host(verdicts=[], pass_interval=60, last_seen=now(), **late)
    assert not list(problems.of_host(host, now(), True))


def test_no_agent_is_blamed_while_no_conductor_listens():
    assert not list(problems.of_host(Host(verdicts=[], pass_interval=60, **GONE), None, True))
