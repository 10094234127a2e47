"""When a cleaner runs, and what an operator's clear, word and order do to a card's data."""

import pytest

from accel_agent.common.errors import Conflict
from accel_agent.db.queries import Offer
from accel_agent.records import cleaning, directives, doubts, holds
from tests.support.rows import BOUND, ERASES, RELEASED, RESETS, TENANT, device

ORDERED = RELEASED | {"ordered": True}
MOUNTED = {"host_use": "mounted", "users": ("host",)}


def is_due(host, row):
    directive = directives.directive(row, Offer("FPGA", ()))
    return bool(cleaning.with_orders(host, row, directive).released)


@pytest.mark.parametrize(
    ("uses", "facts", "expected"),
    [
        ([RELEASED], {"host": ERASES}, True),
        ([RELEASED], {"spec": {"driver_work": True}}, True),
        ([RELEASED], {"host": ERASES, "disabled": "fan"}, True),
        ([ORDERED], {"host": ERASES, "doubt": "moved"}, True),
        ([RELEASED], {}, False),
        ([RELEASED], {"host": RESETS}, False),
        ([RELEASED], {"spec": {"cleaning": "reset"}}, False),
        ([RELEASED], {"spec": {"cleaning": "erase"}}, True),
        ([RELEASED], {"spec": {"driver_work": True, "release_erases": False}}, False),
        ([BOUND], {"host": ERASES}, False),
        ([RELEASED, BOUND | {"unit": 1}], {"host": ERASES, "spec": {"total": 2}}, False),
        ([RELEASED], {"host": ERASES, "doubt": "moved"}, False),
        ([ORDERED], {"host": ERASES, "spec": MOUNTED}, False),
        ([RELEASED], {"host": ERASES, "spec": {"in_use": "open"}}, False),
        ([RELEASED], {"host": ERASES, "unknown_holder": "someone"}, False),
        ([RELEASED], {"host": ERASES, "faults": ["cleaning failed"]}, False),
        ([RELEASED | {"serial": "1"}], {"host": ERASES, "spec": {"serial": "2"}}, False),
    ],
)
def test_when_a_cleaner_runs(uses, facts, expected):
    assert is_due(*device(*uses, **facts)) == expected


@pytest.mark.parametrize(
    ("uses", "facts", "by_name", "left"),
    [
        ([RELEASED], {"faults": ["on fire"], "doubt": "moved"}, True, {"new", "dirty"}),
        ([], {"changed": "swapped", "unknown_holder": "someone"}, True, set()),
        (
            [],
            {"changed": "a", "unknown_holder": "b", "faults": ["c"]},
            False,
            {"changed", "allocated"},
        ),
        ([RELEASED], {"unknown_holder": "someone"}, True, {"allocated", "dirty"}),
        (
            [BOUND | {"identity": "10ee:5004"}],
            {"changed": "swapped", "doubt": "moved"},
            True,
            {"changed", "new", "dirty"},
        ),
    ],
)
def test_a_plain_clear_gives_up_no_data_however_often_it_is_repeated(uses, facts, by_name, left):
    host, row = device(*uses, **facts)
    for _ in range(2):
        cleaning.clear(host, row, by_name)
        holds.derive(host, row)
        assert set(row.holds) == left


@pytest.mark.parametrize(
    ("uses", "facts", "by_name", "left"),
    [
        ([RELEASED], {"doubt": "moved"}, True, set()),
        ([RELEASED], {"doubt": "moved"}, False, {"dirty"}),
        ([BOUND], {}, True, {"dirty"}),
        ([RELEASED], {"unknown_holder": "someone"}, True, {"allocated", "dirty"}),
        ([RELEASED], {"host": ERASES}, True, {"dirty"}),
        ([RELEASED], {"spec": {"cleaning": "erase"}}, True, {"dirty"}),
        ([RELEASED], {"spec": {"cleaning": "erase", "cleaning_obstacle": "x"}}, True, {"driver"}),
        ([RELEASED], {"host": ERASES, "missing": "gone"}, True, {"missing"}),
        ([RELEASED], {"host": ERASES, "faults": ["cleaning failed"]}, True, {"fault"}),
        ([RELEASED], {"doubt": "moved", "spec": MOUNTED}, True, {"driver", "new"}),
    ],
)
def test_what_a_word_about_the_data_ends(uses, facts, by_name, left):
    host, row = device(*uses, **facts)
    cleaning.vouch(host, row, by_name)
    holds.derive(host, row)
    assert set(row.holds) == left


def test_a_reset_still_runs_after_a_word_about_the_data():
    host, row = device(RELEASED, host=RESETS)
    cleaning.vouch(host, row, True)
    assert is_due(host, row)


@pytest.mark.parametrize(
    ("uses", "facts", "code"),
    [
        ([BOUND], {"host": ERASES}, "device_held"),
        ([], {"host": ERASES, "spec": MOUNTED}, "device_withheld"),
        ([], {"host": ERASES | {"last_seen": None}}, "device_withheld"),
        ([], {"host": ERASES, "missing": "gone"}, "device_withheld"),
        ([], {"host": RESETS}, "no_cleaner"),
    ],
)
def test_when_an_order_is_refused(uses, facts, code):
    host, row = device(*uses, doubt="moved", **facts)
    with pytest.raises(Conflict) as refusal:
        cleaning.order(host, row)
    assert (refusal.value.error_code, is_due(host, row)) == (code, False)


@pytest.mark.parametrize(
    ("uses", "facts", "users", "expected"),
    [
        ([], {}, ["process"], ["process"]),
        ([RELEASED], {}, ["process", "volumes", TENANT], []),
        ([RELEASED], {}, ["host", "another-domain"], ["another-domain", "host"]),
        ([RELEASED | {"bound_at": None}], {"host": RESETS}, ["process"], ["process"]),
        ([{"ordered": True}], {}, ["process", "volumes"], ["volumes"]),
        ([{"ordered": True}], {"faults": ["cleaning failed"]}, ["process"], ["process"]),
    ],
)
def test_who_counts_as_a_stranger(uses, facts, users, expected):
    _, row = device(*uses, spec={"users": tuple(users)}, **facts)
    assert sorted(doubts.strangers(row)) == expected
