"""The compute driver's check of a card, on the trees that our own drivers read."""

import importlib.util

import pytest

from accel_drivers import Sysfs, cards, pci
from accel_drivers.testing import Tree
from accel_drivers.testing.peripherals import add_drive
from tests.support.hosts import A, B, serial
from tests.support.nova_wheel import SOURCE


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path)


@pytest.fixture
def checks(tree):
    spec = importlib.util.spec_from_file_location("cards", SOURCE / "accel_agent_nova/cards.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    module.SYSFS = tree.path / "sys"
    return module


def request(tree, at=A, attached=A, managed=True, **recorded):
    function = pci.Function(Sysfs(tree.path), at)
    card = {"ids": function.ids, "serial": cards.serial_of(function), "path": function.path}
    parts = attached.replace(".", ":").split(":")
    info = dict(zip(("domain", "bus", "device", "function"), parts, strict=True))
    return {
        "card": {"address": at} | card | recorded,
        "attach_handle_type": "PCI",
        "attach_handle_info": info | {"managed": managed},
    }


@pytest.mark.parametrize(
    "add",
    [
        lambda tree: tree.add_gpu(A),
        lambda tree: tree.add_gpu(A, **serial(1)),
        lambda tree: tree.add_gpu(A, files={"serial_number": "ff-ff-ff-ff-ff-ff-ff-ff"}),
        lambda tree: tree.add_gpu(A, "1002:740f", **serial(1)),
        lambda tree: tree.add_gpu(A, "1002:740f", files={"unique_id": "a1", "serial_number": "2"}),
        lambda tree: add_drive(tree, A, "S1", 0),
    ],
)
def test_it_reads_serials_and_paths_as_the_agent_does(tree, checks, add):
    add(tree)
    card = request(tree)["card"]
    assert (checks.serial_of(A), checks.path_of(A)) == (card["serial"], card["path"])
    assert card["path"]


@pytest.mark.parametrize(
    ("recorded", "difference"),
    [
        ({}, None),
        ({"ids": "10de", "serial": None, "path": None}, None),
        ({"ids": "10de:20b0"}, "has the IDs 10de:1eb8"),
        ({"serial": "another"}, "has the serial"),
        ({"path": "0000:00/01.0/00.0"}, "has the path"),
        ({"attached": B}, "is no part of"),
    ],
)
def test_another_card_is_told_from_the_bound_one(tree, checks, recorded, difference):
    tree.add_gpu(A, **serial(1))
    tree.add_pci(B, "8086:1572", "020000")
    found = checks.why_another_card(request(tree, **recorded))
    assert difference in found if difference else found is None


def test_an_unmanaged_function_is_ready_once_vfio_has_it(tree, checks):
    tree.add_gpu(A, driver="nvidia")
    assert checks.why_not_ready(request(tree)) is None
    assert "does not exist" in checks.why_not_ready(request(tree, attached=B))
    assert "VFIO" in checks.why_not_ready(request(tree, managed=False))
    tree.bind(A, "nvgrace_gpu_vfio_pci")
    assert checks.why_not_ready(request(tree, managed=False)) is None


@pytest.mark.parametrize(
    ("current", "lack"), [(1150, None), (0, "has no vGPU type"), (1151, "not nvidia-1150")]
)
def test_a_typed_vf_is_ready_only_with_the_type_that_was_bound(tree, checks, current, lack):
    [vf] = tree.add_vfs(tree.add_gpu(A), 1)
    tree.set(vf, {"nvidia/current_vgpu_type": current})
    bound = request(tree, attached=vf, managed=False)
    bound["attach_handle_info"]["asked_type"] = "nvidia-1150"
    reason = checks.why_not_ready(bound)
    assert lack in reason if lack else reason is None
