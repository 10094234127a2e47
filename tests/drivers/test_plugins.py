"""A faulty plug-in is reported by name and harms nothing else."""

import dataclasses
import itertools
import os
import subprocess
import sys
import threading
from importlib.metadata import EntryPoint
from types import MappingProxyType

import pytest

from accel_drivers import Device, Driver, Handle, Link, Skipped
from accel_drivers.drivers.gpu import GpuDriver
from accel_drivers.drivers.pci import PciDriver
from accel_drivers.scanning import loader
from accel_drivers.testing import check_contract, make_scanner, scan
from tests.drivers.helpers import skipped, verdict, warnings

GPU = "0000:3b:00.0"
GOOD = Device(
    driver="odd",
    bus="platform",
    address="a",
    kind="X",
    vendor_id="1234",
    product_id="0001",
    resource_class="CUSTOM_X",
)


@pytest.fixture
def tree(tree):
    tree.add_gpu(GPU)
    return tree


def driver(discover):
    return type("Odd", (Driver,), {"discover": lambda _, machine: discover(machine)})


def beside_gpu(tree, discover, config=""):
    found = scan(tree, config, {"odd": driver(discover), "gpu": GpuDriver})
    assert [d.name for d in found.devices if d.driver == "gpu"] == [f"gpu_{GPU}"]
    return found


def half_done(_):
    yield GOOD
    raise RuntimeError("broke \x1b[2J")


@pytest.mark.parametrize(
    ("discover", "said"),
    [
        (half_done, r"RuntimeError: broke \x1b[2J"),
        (lambda _: sys.exit(3), "SystemExit"),
        (lambda _: None, "TypeError"),
        (lambda _: [{"key": "x"}], "not a Device"),
        (lambda _: [Skipped("x", None)], "not a Device"),
        (lambda _: [GOOD, GOOD], "duplicate key platform:a"),
        (lambda _: [GOOD, dataclasses.replace(GOOD, bus="other")], "duplicate name odd_a"),
        (lambda _: itertools.repeat(GOOD), "more than 100000"),
        (lambda _: [GOOD] * 10_001, "more than 10000 devices"),
    ],
)
def test_a_faulty_driver_fails_alone(tree, discover, said):
    found = beside_gpu(tree, discover)
    assert (found.failed_drivers, len(found.devices)) == ({"odd"}, 1)
    assert said in verdict(found, "odd").detail


@pytest.mark.parametrize(
    "fault",
    [
        {"attributes": dict.fromkeys(map(str, range(1001)), "")},
        {"address": "b@host"},
        {"address": "b\n"},
        {"address": "b" * 200},
        {"bus": "a:b"},
        {"driver": "gpu"},
        {"resource_class": "npu"},
        {"traits": ("CUSTOM_lower",)},
        {"traits": ("CUSTOM_ACCEL_MANAGED",)},
        {"traits": "CUSTOM_TEXT"},
        {"model": object()},
        {"health": "ok"},
        {"total": 0},
        {"total": True},
        {"numa_node": -1},
        {"attributes": {"cores": 4}},
        {"handles": (Handle("PCI", None),)},
        {"handles": (Handle("PCI", "a\nb"),)},
        {"handles": (Handle("PCI", "a", physical_network="a\nb"),)},
        {"keeps_data": "no"},
        {"users": ("somebody",)},
        {"open_mdevs": ("an mdev",)},
        {"precheck_stamp": "a"},
        {"link": Link("group", "chain", 2, 0)},
        {"link": Link("odd_group0", "chain", 2, 2)},
    ],
)
def test_one_invalid_device_costs_only_itself(tree, fault):
    bad = dataclasses.replace(GOOD, **{"address": "b", **fault})
    found = beside_gpu(tree, lambda _: [bad, GOOD])
    assert [d.name for d in found.devices if d.driver != "gpu"] == ["odd_a"]
    assert "described wrongly" in verdict(found, "odd").warnings[0]


@pytest.mark.parametrize(
    ("said", "users"),
    [
        ({"in_use": "a daemon has it"}, ("process",)),
        ({"host_use": "it drives the console"}, ()),
        ({"in_use": "busy", "users": ("volumes", "host", "host")}, ("host", "volumes")),
    ],
)
def test_a_plug_ins_users_are_sorted_or_follow_from_in_use(tree, said, users):
    found = beside_gpu(tree, lambda _: [dataclasses.replace(GOOD, **said)])
    assert [device.users for device in found.devices if device.driver == "odd"] == [users]


def test_a_wrong_type_is_named_by_its_field(tree):
    bad = dataclasses.replace(GOOD, handles=(Handle("PCI", 7),))
    assert "handles[0].address" in warnings(beside_gpu(tree, lambda _: [bad]))


def test_any_list_or_mapping_will_do(tree):
    loose = dataclasses.replace(GOOD, traits=["CUSTOM_A"], attributes=MappingProxyType({"a": "b"}))
    device = beside_gpu(tree, lambda _: [loose]).devices[-1]
    assert (device.traits, device.attributes) == (("CUSTOM_A",), {"a": "b"})


def test_bytes_that_are_not_utf_8_cost_nothing(tree):
    odd = dataclasses.replace(GOOD, model=os.fsdecode(b"a\xff"), attributes={"\udcff": "\udcfe"})
    assert beside_gpu(tree, lambda _: [odd]).devices[-1].model == r"a\udcff"


@pytest.mark.parametrize("field", ["withheld", "host_use", "in_use"])
def test_a_plug_ins_reasons_are_made_printable(tree, field):
    found = beside_gpu(tree, lambda _: [dataclasses.replace(GOOD, **{field: "a\x1b[2J"})])
    assert found.devices[-1].unusable == r"a\x1b[2J"


def test_a_plug_in_cannot_take_another_drivers_key(tree):
    found = beside_gpu(tree, lambda _: [dataclasses.replace(GOOD, bus="pci", address=GPU)])
    assert len(found.devices) == 1
    assert "the gpu driver has it" in verdict(found, "odd").warnings[0]


def test_a_plug_in_gets_selectors_for_free(tree):
    second = dataclasses.replace(GOOD, address="b")
    found = beside_gpu(tree, lambda _: [GOOD, second], "[odd]\nexclude = b\ntraits = 1234=CUSTOM_T")
    assert (found.devices[-1].traits, list(skipped(found))) == (("CUSTOM_T",), ["b"])
    assert not warnings(found)


def test_a_hung_driver_holds_one_thread_and_recovers(tree):
    release, threads = threading.Event(), []

    def hang(_):
        threads.append(threading.current_thread())
        release.wait()
        return [GOOD]

    drivers = {"odd": driver(hang)}
    try:
        first = make_scanner(drivers=drivers, timeout=1).scan(tree.path)
        later = [beside_gpu(tree, hang) for _ in range(3)]
    finally:
        release.set()
    assert "timed out after 1 s" in verdict(first, "odd").detail
    assert all("still not returned" in verdict(found, "odd").detail for found in later)
    (thread,) = threads
    thread.join()
    assert scan(tree, drivers=drivers).devices[0].name == "odd_a"


def test_a_failed_drivers_devices_do_not_pass_to_pci(tree):
    tree.add_gpu("0000:5e:00.0", "1002:74a1", pci_class="1200")
    found = scan(tree, drivers={"gpu": driver(half_done), "pci": PciDriver})
    assert not found.devices
    assert "left to the gpu driver" in skipped(found)["0000:5e:00.0"]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import no_such_module", "no_such_module"),
        ("raise SystemExit", "SystemExit"),
        ("class Odd: pass", "not a subclass"),
        ("from accel_drivers import Driver\nclass Odd(Driver): pass", "abstract"),
        ("from accel_drivers import Driver\nclass Odd(Driver): options = 5", "options"),
    ],
)
def test_a_plug_in_that_cannot_load_is_a_failed_verdict(tree, tmp_path, monkeypatch, source, said):
    module = f"odd_{tmp_path.name}"
    (tmp_path / f"{module}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    installed = {**loader.installed(), "odd": EntryPoint("odd", f"{module}:Odd", loader.NAMESPACE)}
    monkeypatch.setattr(loader, "installed", lambda: installed)
    found = scan(tree, drivers=["odd", "gpu"])
    assert (found.failed_drivers, len(found.devices)) == ({"odd"}, 1)
    assert said in verdict(found, "odd").detail
    assert "odd" in dict(loader.list_options())


def unstable(_):
    return [dataclasses.replace(GOOD, model=str(next(COUNTER)))]


def writes(machine):
    (machine.sysfs.root / "state").write_text("x")
    return [GOOD]


def bypasses(machine):
    return [GOOD] if (machine.sysfs.root / "sys/kernel").exists() else []


def fragile(machine):
    return [dataclasses.replace(GOOD, numa_node=int(machine.pci.get(GPU).text("numa_node")) + 1)]


COUNTER = itertools.count()


@pytest.mark.parametrize(
    ("discover", "said"),
    [
        (lambda _: [], "no device"),
        (lambda _: [GOOD, dataclasses.replace(GOOD, address="b", total=0)], "total is 0"),
        (unstable, "two scans"),
        (writes, "changed the tree"),
        (bypasses, "not read through Sysfs"),
        (fragile, "damaged"),
    ],
)
def test_the_contract_check_catches(tree, discover, said):
    with pytest.raises(AssertionError, match=said):
        check_contract(make_scanner(drivers={"odd": driver(discover)}), tree)


def test_a_plug_ins_choice_of_words_decides_nothing(tree):
    def discover(machine):
        machine.warnings.append("the firmware described wrongly what it has")
        return [GOOD, dataclasses.replace(GOOD, address="b"), Skipped("c", "excluded by a jumper")]

    found = check_contract(make_scanner("[odd]\nexclude = b", {"odd": driver(discover)}), tree)
    assert verdict(found, "odd").detail == "1 device, 2 skipped (1 excluded)"


def test_the_library_imports_no_messaging_database_or_sdk(tree):
    code = (
        "import pathlib, sys; from accel_drivers.testing import scan; "
        f"assert scan(pathlib.Path({str(tree.path)!r})).devices; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"accel_agent", "oslo_messaging", "oslo_db", "sqlalchemy", "openstack", "keystoneauth1"}
    assert not heavy & set(modules)
