"""What the plan wants in Placement for a host's directives."""

from dataclasses import replace

import pytest

from accel_agent.common import names
from accel_agent.placement import plan
from accel_agent.placement.client import Provider, Stock
from accel_agent.rpc.messages import Binding, Directive, Use
from accel_drivers import Link, linked
from accel_drivers.model import Handle
from tests.units.model import EXCLUSIVE, PARTITIONS, SMALL_MIG

A, B = "0000:3b:00.0", "0000:3b:00.4"
POOL = Link("gpu_group_10de_20b0", linked.NEARBY, 2)
FABRIC = Link("gpu_group_10de_2330", linked.LISTED, 8, 0, PARTITIONS)


def device(address=A, **fields):
    usual = {"key": f"pci:{address}", "name": f"gpu_{address}", "uuid": address, "driver": "gpu"}
    usual |= {"resource_class": "PGPU", "total": 1, "traits": (), "identity": "10de:20b0"}
    return Directive(**usual | fields)


def bound(resource_class="PGPU", address=A, **fields):
    handle = Handle("PCI", address)
    usual = {"instance_uuid": "server", "handle": handle, "handle_uuid": ""}
    return (Binding(**usual, resource_class=resource_class, **fields),)


def chain(**changes):
    """Four linked chips, `c0` to `c3`. A keyword gives one chip's fields."""
    links = {f"c{n}": Link("chips", linked.CHAIN, 4, n) for n in range(4)}
    return [
        device(name, **{"group_uuid": "group", "link": link} | changes.get(name, {}))
        for name, link in links.items()
    ]


def pooled(address=A, link=POOL, **fields):
    return device(address, group_uuid=link.group, link=link, **fields)


def planned(devices, troubled=()):
    arguments = "node", "root", devices, troubled
    return {w.uuid: w for w in (*plan.plan_groups(*arguments), *plan.plan_devices(*arguments))}


def stock(wanted):
    return {name: (s.total, s.reserved, s.max_unit) for name, s in wanted.inventory.items()}


@pytest.mark.parametrize(
    ("fields", "troubled", "reserved", "has_withheld_trait"),
    [
        ({}, (), 0, False),
        ({"bindings": bound()}, (), 0, False),
        ({"foreign_units": 3}, (), 3, False),
        ({"bindings": bound(unallocated=True), "foreign_units": 1}, (), 1, False),
        ({"withheld": "disabled"}, (), 4, False),
        ({}, [A], 4, False),
        ({"moving": True}, (), 4, False),
        # The agent finds problems anew in each pass, so one from an earlier pass withholds nothing.
        ({"problem": "a conflict"}, (), 0, False),
        ({"withheld": "disabled", "bindings": bound()}, (), 3, True),
        ({"bindings": bound()}, [A], 3, True),
        ({"moving": True, "bindings": bound()}, (), 3, False),
    ],
)
def test_a_single_device_of_four_units(fields, troubled, reserved, has_withheld_trait):
    [wanted] = planned([device(total=4, traits=("CUSTOM_A",), **fields)], troubled).values()
    assert (wanted.name, wanted.parent, wanted.devices) == (f"gpu_{A}@node", "root", (A,))
    assert stock(wanted) == {"PGPU": (4, reserved, 4)}
    assert wanted.traits == {names.MANAGED, "CUSTOM_A", *[names.WITHHELD] * has_withheld_trait}


def test_a_device_without_units_has_no_inventory():
    assert planned([device(total=0)])[A].inventory == {}


def test_withheld_devices_are_written_first():
    assert list(planned([device(A), device(B, withheld="missing")])) == [B, A]


@pytest.mark.parametrize(
    ("changes", "troubled", "reserved", "max_unit", "withheld"),
    [
        ({}, (), 0, 4, []),
        ({"c0": {"bindings": bound()}}, (), 0, 4, []),
        # The chip `c0` is free, but is cut off from the larger set.
        ({"c1": {"bindings": bound()}}, (), 1, 4, []),
        ({"c1": {"withheld": "fault"}}, (), 2, 4, ["c1"]),
        ({}, ["c3"], 1, 4, ["c3"]),
        ({"c3": {"moving": True}}, (), 1, 4, []),
        ({"c2": {"link": Link("chips", linked.CHAIN, 4)}}, (), 0, 1, []),
    ],
)
def test_a_group_has_its_chips_inventory(changes, troubled, reserved, max_unit, withheld):
    chips = planned(chain(**changes), troubled)
    group = chips.pop("group")
    assert (group.name, group.parent) == ("chips@node", "root")
    assert group.devices == ("c0", "c1", "c2", "c3")
    assert stock(group) == {"PGPU": (4, reserved, max_unit)}
    assert all(chip.parent == "group" and not chip.inventory for chip in chips.values())
    assert [uuid for uuid, chip in chips.items() if names.WITHHELD in chip.traits] == withheld


def test_a_missing_chip_neither_names_its_group_nor_gives_it_a_class():
    old = {"link": Link("former", linked.CHAIN, 4, 0), "resource_class": "CUSTOM_FORMER"}
    group = planned(chain(c0=old | {"missing": True, "withheld": "missing"}))["group"]
    assert (group.name, stock(group)) == ("chips@node", {"PGPU": (4, 1, 4)})


@pytest.mark.parametrize(
    ("shapes", "use", "unreserved"),
    [
        (EXCLUSIVE[:2], None, {"CUSTOM_GPU_WHOLE": 1, "CUSTOM_HALF": 2, names.TURN: 1}),
        (
            EXCLUSIVE[:2],
            Use(resource_class="CUSTOM_HALF"),
            {"CUSTOM_GPU_WHOLE": 0, "CUSTOM_HALF": 2, names.TURN: 2},
        ),
        (
            SMALL_MIG,
            Use(resource_class="CUSTOM_1G", start=2),
            {"CUSTOM_1G": 4, "CUSTOM_2G": 1, "CUSTOM_4G": 0, names.TURN: 2},
        ),
    ],
)
def test_a_pool_leaves_unreserved_what_is_bound_or_fits(shapes, use, unreserved):
    used = {"uses": (use,), "bindings": bound(use.resource_class)} if use else {}
    inventory = planned([pooled(shapes=shapes, **used)])[POOL.group].inventory
    assert {name: each.total - each.reserved for name, each in inventory.items()} == unreserved


@pytest.mark.parametrize(
    ("first", "second", "of_pool"),
    [
        (["CUSTOM_A"], ["CUSTOM_A"], ["CUSTOM_A"]),
        (["CUSTOM_A"], [], ["CUSTOM_ACCEL_SOME_CUSTOM_A"]),
        ([names.DIRTY], [names.NEW], []),
        ([names.DIRTY, f"{names.REVISION}1"], [names.DIRTY, f"{names.REVISION}1"], []),
    ],
)
def test_a_pool_has_its_cards_traits_but_not_their_marks(first, second, of_pool):
    found = planned([pooled(A, traits=tuple(first)), pooled(B, traits=tuple(second))])
    assert found[POOL.group].traits == {names.MANAGED, *of_pool}
    assert found[A].traits == {names.MANAGED, *first}


def test_only_other_providers_with_a_fabrics_class_are_beside_it():
    devices = [pooled(A, FABRIC), pooled(B), device("single"), device("v", resource_class="VGPU")]
    beside = {uuid for uuid, each in planned(devices).items() if names.BESIDE_FABRIC in each.traits}
    assert beside == {POOL.group, "single"}


def test_a_stamp_changes_with_the_generation_the_traits_and_the_inventory():
    wanted = planned([device()])[A]
    others = (planned([device(**f)])[A] for f in ({"traits": ("CUSTOM_A",)}, {"moving": True}))
    assert len({wanted.stamp(1), wanted.stamp(2), *(each.stamp(1) for each in others)}) == 4
    assert wanted.stamp(1) == replace(wanted, name="renamed").stamp(1)


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("node_0000:3B:00.0", {}, "node_0000:3B:00.0 offers it too"),
        ("node_pci_0000_3b_00_0", {}, "offers it too"),
        ("node_0000:3B:00.4", {"aliases": (B,)}, "offers it too"),
        ("node_0000:3B:00.4", {}, None),
        (f"gpu_{A}@other", {}, None),
        ("node_pci_0000_d8_00_0", {"resource_class": "VGPU"}, "Nova offers vGPUs"),
        ("node_pci_0000_d8_00_0", {"resource_class": "CUSTOM_VGPU"}, None),
        ("node_0000:D8:00.0", {"resource_class": "VGPU"}, None),
    ],
)
def test_conflicts_with_another_services_provider(name, fields, words):
    found = plan.rivals([device(**fields)], [Provider("theirs", name, "root", 0)])
    assert words in found[A] if words else not found


@pytest.mark.parametrize(("uuid", "parent"), [(A, "root"), ("root", None)])
def test_an_adopted_provider_or_a_root_is_no_rival(uuid, parent):
    assert not plan.rivals([device()], [Provider(uuid, "node_0000:3B:00.0", parent, 0)])


#: The device at A is a PF, and the one at B is its VF.
VF = device(B, aliases=(A,), missing=True)


@pytest.mark.parametrize(
    ("devices", "words"),
    [
        ([device(link=FABRIC)], "only in its pool"),
        ([device(link=POOL, shapes=EXCLUSIVE)], "only in its pool"),
        ([device(link=POOL)], None),
        ([device(link=FABRIC, bindings=bound())], None),
        ([pooled(link=FABRIC)], None),
        ([device(), device(B, bindings=bound(address=B, companions=(A,)))], f"part of gpu_{B}"),
        ([device(), replace(VF, bindings=bound(address=B))], f"an instance holds gpu_{B}"),
        ([device(), replace(VF, traits=(names.DIRTY,))], "may be dirty"),
        ([device(), replace(VF, traits=(names.NEW,))], "may be dirty"),
        ([device(), VF], None),
        ([device(), replace(VF, missing=False, bindings=bound(address=B))], None),
        ([device(aliases=(B,)), device(B, missing=True, bindings=bound(address=B))], "same card"),
    ],
)
def test_conflicts_between_a_hosts_own_devices(devices, words):
    found = plan.rivals(devices, [])
    assert list(found) == ([A] if words else [])
    assert not words or words in found[A]


@pytest.mark.parametrize(
    ("nodes", "of_pool"), [((1, 1), {"1"}), ((0, 1), set()), ((0, None), set())]
)
def test_a_provider_names_the_numa_node_that_all_its_cards_lie_on(nodes, of_pool):
    def named(wanted):
        return {t.removeprefix(names.NUMA) for t in wanted.traits if t.startswith(names.NUMA)}

    found = planned([pooled(A, numa_node=nodes[0]), pooled(B, numa_node=nodes[1])])
    assert (named(found[POOL.group]), named(found[A])) == (of_pool, {str(nodes[0])})
    assert named(planned([device(numa_node=0)])[A]) == {"0"}


def test_the_class_of_a_node_whose_cards_have_left_the_pool_is_reserved():
    devices = [pooled(A, numa_node=0), pooled(B, numa_node=1)]
    [pool] = plan.plan_groups("node", "root", devices, (), by_node=True)
    gone = names.node_class(2, "PGPU")
    written = pool.inventory_over({gone: Stock(2, 0, 2), "CUSTOM_FORMER": Stock(2, 0, 2)})
    assert written == {**pool.inventory, gone: Stock(2, 2, 2)}
