"""Which devices a bind takes, and which unit and handle on each."""

from dataclasses import replace

import pytest

from accel_agent import units
from accel_agent.units import Use
from accel_drivers.model import Device, Handle, Shape
from tests.units.model import EXCLUSIVE, card, chain, changed, fabric, shaped

BOUND, WITHHELD, MOVING = {"bound": ("PGPU",)}, {"withheld": True}, {"moving": True}
SINGLE = [card("gpu0", grouped=False, link=None, total=2)]
POOL = [card(f"gpu{n}", numa_node=n // 2) for n in range(4)]
SIZES = shaped(EXCLUSIVE, EXCLUSIVE)
HALF_USED = {"uses": (Use(resource_class="CUSTOM_HALF"),)}


@pytest.mark.parametrize(
    ("members", "changes", "resource_class", "count", "cards"),
    [
        (SINGLE, {}, "PGPU", 2, [0, 0]),
        (SINGLE, {0: BOUND}, "PGPU", 2, None),
        (SINGLE, {0: WITHHELD}, "PGPU", 1, None),
        (SINGLE, {0: MOVING}, "PGPU", 1, [0]),
        (POOL, {0: BOUND}, "PGPU", 2, [2, 3]),
        (POOL, {2: BOUND}, "PGPU", 1, [3]),
        (POOL, {0: MOVING}, "PGPU", 3, [1, 2, 3]),
        (POOL, {0: MOVING}, "PGPU", 4, [0, 1, 2, 3]),
        (POOL, {0: WITHHELD}, "PGPU", 4, None),
        (POOL, {}, "CUSTOM_OTHER", 1, None),
        (chain([2, 1, 0]), {}, "PGPU", 3, [2, 1, 0]),
        (chain(range(4)), {1: BOUND}, "PGPU", 1, [0]),
        (chain(range(4)), {1: BOUND}, "PGPU", 3, None),
        (chain([0, None]), {}, "PGPU", 1, [0]),
        (chain([0, None]), {}, "PGPU", 2, None),
        (fabric(), {0: BOUND}, "PGPU", 2, [1, 3]),
        (fabric(), {}, "PGPU", 3, None),
        (SIZES, {1: HALF_USED}, "CUSTOM_HALF", 2, [1, 0]),
        (SIZES, {0: HALF_USED}, "CUSTOM_QUARTER", 1, [1]),
        (SIZES, {0: HALF_USED}, "CUSTOM_GPU_WHOLE", 2, None),
        (SIZES, {0: HALF_USED | MOVING}, "CUSTOM_HALF", 1, [1]),
    ],
)
def test_the_devices_that_a_bind_takes(members, changes, resource_class, count, cards):
    chosen = units.choose(changed(members, changes), resource_class, count)
    assert (chosen and [int(member.address[-1]) for member, _ in chosen]) == cards
    assert all(use.resource_class == resource_class for _, use in chosen or ())


def handles(addresses):
    return tuple(Handle("MDEV", address) for address in addresses)


def device(addresses, total, **fields):
    usual = {"driver": "gpu", "bus": "pci", "address": "pf", "kind": "GPU", "vendor_id": "10de"}
    usual |= {"product_id": "20b0", "resource_class": "VGPU", "handles": handles(addresses)}
    return Device(**usual, total=total, **fields)


@pytest.mark.parametrize(
    ("addresses", "total", "taken", "foreign", "free"),
    [
        ("aaa", 3, {}, "", [0, 1, 2]),
        ("aaa", 3, {1: "a"}, "", [0, 2]),
        ("aaa", 3, {}, "a", [0, 1]),
        ("abc", 3, {}, "a", [1, 2]),
        # A card can have more VFs than vGPUs fit on it.
        ("abcd", 2, {0: "a"}, "", [1]),
        ("abcd", 2, {0: "a"}, "bc", []),
        ("", 3, {0: "a"}, "", [0, 1]),
    ],
)
def test_the_free_units_of_a_device(addresses, total, taken, foreign, free):
    assert list(units.free_units(device(addresses, total), taken, foreign)) == free


@pytest.mark.parametrize(
    ("grouped", "resource_class", "taken", "free", "chosen"),
    [
        (False, "VGPU", {0}, [1], (1, "b")),
        (False, "VGPU", {0, 1}, [], None),
        (False, "CUSTOM_HALF", set(), [0, 1], (0, "a")),
        (True, "VGPU", set(), [1], (1, "b")),
        (True, "CUSTOM_HALF", {0}, [], (1, "y")),
        (True, "CUSTOM_HALF", {0, 1}, [0], None),
    ],
)
def test_the_number_and_handle_of_a_unit(grouped, resource_class, taken, free, chosen):
    spec = device("ab", 2, shapes=(Shape("CUSTOM_HALF", 2, "half", handles("xy")),))
    member, use = replace(POOL[0], grouped=grouped), Use(resource_class=resource_class)
    found = units.choose_handle(member, use, spec, taken, free)
    assert (found and (found[0], found[1].address)) == chosen
