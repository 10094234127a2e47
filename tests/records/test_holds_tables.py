"""Which holds follow from which facts, and what each forbids."""

import pytest

from accel_agent.db.models import now
from accel_agent.records import holds
from accel_agent.records.holds import Act, Hold
from accel_drivers.model import Handle, Health, Shape
from tests.support.rows import BOUND, PENDING, RELEASED, device

FORGETS = {"keeps_data": False}
SILENT = {"silent": True, "last_report": now()}
IMAGE = {"token": "t", "bitstream_id": "an-image", "function_id": None}
SHAPED = {"shapes": (Shape("CUSTOM_S", 2, "s"),), "instances": {"theirs": "0000:3b:00.0"}}
VF = Handle("PCI", "0000:3b:00.4", managed=False)
UNMANAGED = {"handles": (VF,)}


def checked(state, reason="", **spec):
    kept = {"finding": {"state": state, "reason": reason}}
    return {"spec": {"precheck_stamp": "a", **spec}, "precheck": kept}


def probed(**answer):
    return {"probes": [{"cards": {"0000:3b:00.0": "a T4"}, "answer": {"name": "NVML", **answer}}]}


#: The attachments, the other arguments of `device`, and the holds that follow.
CASES = [
    ([], {}, set()),
    ([], {"disabled": "fan"}, {"disabled"}),
    ([], {"tags": {"bios": "update"}}, {"tagged"}),
    ([], {"host": {"disabled_reason": "move"}}, {"host-disabled"}),
    ([], {"host": {"duplicate_reason": "a clone?"}}, {"duplicate-host"}),
    ([], {"host": SILENT}, {"silent"}),
    ([BOUND], {"host": SILENT, "spec": FORGETS}, {"silent", "unverified"}),
    ([BOUND], {"host": SILENT, "spec": FORGETS, "presence_vouched": True}, {"silent"}),
    ([BOUND], {"host": SILENT | {"last_sighting": now()}, "spec": FORGETS}, {"silent"}),
    ([], {"missing": "gone", "spec": {"withheld": "stale", "in_use": "stale"}}, {"missing"}),
    ([], {"unseen_since": now()}, set()),
    ([], {"unseen_since": now(), "unseen_too_long": True}, {"unseen"}),
    ([], {"spec": {"withheld": "no IOMMU"}}, {"driver"}),
    ([], {"spec": {"host_use": "mounted"}}, {"driver"}),
    ([], {"spec": {"health": Health("failed", "hot")}}, {"driver"}),
    ([], {"spec": {"health": Health("failed", "cleared since", lasting=True)}}, set()),
    ([], {"spec": {"handles": (Handle("ODD", "a"),)}}, {"driver"}),
    ([], {"spec": UNMANAGED}, {"compute-driver"}),
    ([], {"spec": {"shapes": (Shape("CUSTOM_S", 1, "s", (VF,)),)}}, {"compute-driver"}),
    ([], {"spec": UNMANAGED, "host": {"libvirt_version": "9.10.0"}}, {"compute-driver"}),
    ([], {"spec": UNMANAGED, "host": {"libvirt_version": "10.0.0"}}, set()),
    ([BOUND], {"host": SILENT | {"libvirt_version": "9.0.0"}, "spec": FORGETS}, {"silent"}),
    ([], {"spec": {"precheck_stamp": "a"}}, {"precheck"}),
    ([], checked("ok"), set()),
    ([], checked("failed", "no tool"), {"precheck"}),
    ([], checked("failed", "no tool", withheld="no tool"), {"driver"}),
    ([], checked("failed", "a", withheld="b"), {"driver", "precheck"}),
    ([], checked("unknown", "in use", host_use="mounted"), {"driver"}),
    ([PENDING], checked("unknown", "on vfio", **FORGETS), {"precheck"}),
    ([BOUND], checked("unknown", "on vfio", **FORGETS), set()),
    ([], {"spec": {"in_use": "open"}}, {"in-use"}),
    ([PENDING], {"spec": FORGETS | {"in_use": "open"}}, {"in-use"}),
    ([BOUND], {"spec": FORGETS | {"in_use": "its own guest"}}, set()),
    ([BOUND | {"failure": "no controller"}], {"spec": FORGETS}, {"attachment"}),
    ([], {"host": probed()}, {"unprobed"}),
    ([], {"host": probed(cards={"0000:3b:00.0": "a T4"})}, set()),
    ([], {"host": probed(absent=True)}, set()),
    ([BOUND], {"host": probed(), "spec": FORGETS}, set()),
    ([], {"faults": ["on fire"]}, {"fault"}),
    ([], {"changed": "swapped"}, {"changed"}),
    ([], {"recovered": "lost"}, {"recovered"}),
    ([], {"unknown_holder": "someone"}, {"allocated"}),
    ([BOUND | {"unallocated": True}], {"spec": FORGETS}, {"leftover"}),
    ([BOUND | {"unallocated": True}], {"spec": FORGETS | {"total": 2}}, set()),
    ([], {"doubt": "moved"}, {"new"}),
    ([BOUND], {}, {"dirty"}),
    ([RELEASED], {}, {"dirty"}),
    ([RELEASED], {"spec": FORGETS}, set()),
    ([RELEASED], {"spec": {"reuse_uncleaned": True}}, set()),
    ([], {"spec": SHAPED}, {"foreign"}),
    ([], {"next_class": "CUSTOM_OTHER"}, {"moving"}),
    ([], {"programming": IMAGE}, {"programming"}),
    ([], {"placement_problem": "taken"}, {"placement"}),
]


@pytest.mark.parametrize(("uses", "facts", "expected"), CASES)
def test_holds_follow_from_facts(uses, facts, expected):
    assert set(device(*uses, **facts)[1].holds) == expected


def test_every_hold_has_a_case():
    assert set(Hold) == set().union(*(expected for _, _, expected in CASES))


def test_a_hold_ends_with_its_fact():
    host, row = device(disabled="fan", faults=["on fire"])
    row.disabled, row.faults = None, ()
    holds.derive(host, row)
    assert (row.holds, row.state, row.facts) == ({}, "available", None)


@pytest.mark.parametrize(
    ("facts", "state"),
    [
        ({"faults": ["on fire"]}, "withheld"),
        ({"faults": ["on fire"], "disabled": "fan"}, "disabled"),
        ({"disabled": "fan", "missing": "gone"}, "missing"),
    ],
)
def test_the_state_sums_the_holds_up(facts, state):
    assert device(**facts)[1].state == state


@pytest.mark.parametrize(
    ("facts", "allowed"),
    [
        ({"disabled": "fan"}, Act.CLEAN | Act.ORDER | Act.PROGRAM),
        ({"next_class": "CUSTOM_OTHER"}, ~Act.PURGE),
        ({"doubt": "moved"}, Act.CLEAN | Act.ORDER),
        ({"faults": ["on fire"]}, Act.PROGRAM),
        ({"host": SILENT}, Act.CLEAN | Act.PROGRAM | Act.PURGE),
        ({"spec": {"in_use": "open"}}, Act.PURGE),
        ({"unknown_holder": "someone"}, Act(0)),
        ({"changed": "swapped"}, Act(0)),
    ],
)
def test_what_a_hold_allows(facts, allowed):
    _, row = device(**facts)
    assert {act for act in Act if not holds.forbidding(row, act)} == set(allowed)
