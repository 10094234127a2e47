"""The comparison of bindings with allocations, and the revisions that show a restore."""

import pytest

from accel_agent.placement import revisions
from accel_agent.placement.allocations import compare
from accel_agent.records import leftovers

ONE = {"first": ("gpu", "a")}
TWO = ONE | {"second": ("gpu", "a")}


@pytest.mark.parametrize(
    ("bindings", "allocations", "unallocated", "unbound"),
    [
        (ONE, {"gpu": {"a": 1}}, [], {"gpu": {}}),
        (ONE, {"gpu": {}}, ["first"], {"gpu": {}}),
        (ONE, {}, [], {}),
        (TWO, {"gpu": {"a": 1}}, ["second"], {"gpu": {}}),
        (ONE, {"gpu": {"a": 3}}, [], {"gpu": {"a": 2}}),
        (ONE, {"gpu": {"b": 1}}, ["first"], {"gpu": {"b": 1}}),
        (ONE, {"gpu": {}, "fpga": {"a": 1}}, ["first"], {"gpu": {}, "fpga": {"a": 1}}),
    ],
)
def test_how_bindings_and_allocations_differ(bindings, allocations, unallocated, unbound):
    difference = compare(bindings, allocations)
    assert (difference.unallocated, difference.unbound) == (unallocated, unbound)


@pytest.mark.parametrize(
    ("earlier", "claims", "expected"),
    [
        ([("old", "other", True)], {"gpu": 1}, ("old",)),
        ([("old", "other", True)], {"gpu": 1, "other": 1}, ()),
        ([("old", "other", False)], {"gpu": 1, "other": 1}, ("old",)),
        ([("old", "gpu", True)], {"gpu": 1}, ("old",)),
        ([("old", "gpu", True)], {"gpu": 2}, ()),
        ([("old", "other", True)], {}, ()),
    ],
)
def test_which_requests_a_new_bind_replaces(earlier, claims, expected):
    assert leftovers.superseded(earlier, {"new": "gpu"}, claims) == expected


@pytest.mark.parametrize("recorded", [0, 1, 200, 255, 256, 1000])
def test_any_number_of_lost_binds_shows_and_no_unpublished_one_does(recorded):
    def published(revision):
        return revisions.shown(revisions.traits(revision))

    for lost in range(1, 600):
        shown = published(recorded + lost)
        assert revisions.is_ahead(shown, recorded, writes=lost)
        recovered = revisions.after(shown, recorded)
        assert not revisions.is_ahead(shown, recovered)
    for behind in range(min(recorded, 100) + 1):
        assert not revisions.is_ahead(published(recorded - behind), recorded, writes=behind)
