import pytest

from accel_agent.units.assignment import providers_for
from accel_agent.units.matching import Features

ANY, TWO, THREE = ({"resources:PGPU": str(amount)} for amount in (1, 2, 3))
FAST = ANY | {"trait:CUSTOM_FAST": "required"}
SLOW = ANY | {"trait:CUSTOM_FAST": "forbidden"}


def assigned(groups, allocated):
    """A provider whose name starts with "f" has the trait."""
    features = {
        name: Features(
            frozenset({("PGPU", 8)}), frozenset({"CUSTOM_FAST"} if name[0] == "f" else ())
        )
        for name in allocated
    }
    return providers_for(groups, {(name, "PGPU"): n for name, n in allocated.items()}, features)


@pytest.mark.parametrize(
    ("groups", "allocated", "expected"),
    [
        ([ANY, ANY], {"a": 1, "b": 1}, ["a", "b"]),
        ([ANY, ANY], {"pool": 2}, ["pool", "pool"]),
        ([ANY, FAST], {"f": 1, "s": 1}, ["s", "f"]),
        ([SLOW, ANY], {"f": 1, "s": 1}, ["s", "f"]),
        ([TWO, THREE, TWO], {"a": 3, "b": 4}, ["b", "a", "b"]),
        ([FAST], {"s": 1}, None),
        ([TWO], {"a": 1, "b": 1}, None),
        ([ANY, ANY], {"a": 1}, None),
        ([ANY], {"a": 1, "b": 1}, None),
        ([{"resources:FPGA": "1"}], {"a": 1}, None),
        ([ANY] * 63 + [FAST], {f"s{number}": 1 for number in range(64)}, None),
    ],
)
def test_each_group_gets_a_provider_that_suits_it(groups, allocated, expected):
    assert assigned(groups, allocated) == expected
