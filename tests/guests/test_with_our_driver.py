"""accel.Driver, the compute driver of accel-agent-nova."""

import pytest

from tests.guests.lab import until
from tests.guests.node import (
    L40S,
    ONE_RTX,
    ONE_T4,
    OUR_DRIVER,
    RTX,
    RTX_AUDIO,
    VF_CARD,
    VF_SLOTS,
    address,
)

T4S = [f"gpu_{address(slot)}" for slot in (1, 7)]
ONE_VF = {"resources:VGPU": "1", "trait:CUSTOM_NVIDIA_26B9_L40S_24Q": "required"}
#: The ID of L40S-24Q in guest/nvidia.c.
VF_TYPE = 1150


@pytest.fixture(scope="module", autouse=True)
def _our_driver(lab):
    lab.use_compute_driver(OUR_DRIVER)
    for node in lab.nodes:
        lab.wait_until_offered(node, *T4S)
        lab.wait_for_trait(node, T4S[0], "CUSTOM_ACCEL_NOVA_DRIVER")


def holders(lab, node):
    devices = lab.devices(node)
    return [len(devices[name]["holders"]) for name in T4S]


def test_a_guest_goes_from_one_gpu_to_two_moves_and_reverts(lab):
    first, second = lab.nodes
    one, two = (lab.flavor(*[ONE_T4] * count, kind="resizable") for count in (1, 2))
    server = lab.boot(one, first)
    assert lab.console(server).cards in ([first.mark(1)], [first.mark(7)])
    assert lab.console(server).cards == lab.allocated_cards(server)

    lab.act(server, "resize", {"flavorRef": two}, "VERIFY_RESIZE")
    assert lab.console(server).cards == [second.mark(1), second.mark(7)]
    assert sum(holders(lab, first)) == 1, "the source keeps its card until the confirm"
    before = lab.console(server).functions
    lab.act(server, "confirmResize")
    lab.wait_until_offered(first, *T4S)

    lab.act(server, "migrate", status="VERIFY_RESIZE")
    assert lab.console(server).cards == [first.mark(1), first.mark(7)]
    assert holders(lab, second) == [1, 1]

    lab.act(server, "revertResize")
    assert lab.console(server).functions == before
    assert lab.allocated_cards(server) == [second.mark(1), second.mark(7)]
    lab.wait_until_offered(first, *T4S)

    lab.delete(server)
    lab.wait_until_offered(second, *T4S)
    lab.assert_nothing_is_taken()


def vf_types(node):
    """The type of each VF that has one, by the VF's mark."""
    files = (f"/sys/bus/pci/devices/{address(slot)}/nvidia/current_vgpu_type" for slot in VF_SLOTS)
    types = map(int, node.run(f"cat {' '.join(files)}").split())
    return {node.mark(slot): kind for slot, kind in zip(VF_SLOTS, types, strict=True) if kind}


def assert_vfs_never_left_their_driver(node):
    assert [node.driver_of(address(slot)) for slot in VF_SLOTS] == ["nvidia", "nvidia"]
    assert "unbound" not in node.run("dmesg | grep nvidia || true")


def assert_has_gpu_and_vf(lab, server):
    node = lab.node_of(server)
    functions = lab.console(server).functions
    assert sorted(each.product for each in functions) == [RTX_AUDIO, RTX, L40S]
    audio, gpu, vf = sorted(functions, key=lambda each: each.product)
    assert gpu.subsystem == audio.subsystem == node.mark(3)
    assert (gpu.slot, gpu.number, audio.number) == (audio.slot, 0, 1), "they are one device"
    assert vf.subsystem_vendor == VF_TYPE
    assert vf_types(node) == {vf.subsystem: VF_TYPE}
    assert_vfs_never_left_their_driver(node)
    return functions


@pytest.fixture(scope="module")
def server(lab):
    """Has a GPU with audio, and a vendor-VFIO vGPU. The last test deletes it."""
    node = lab.nodes[0]
    lab.wait_until_offered(node, VF_CARD)
    assert vf_types(node) == {}
    server = lab.boot(lab.flavor(ONE_RTX, ONE_VF), node)
    yield server
    lab.delete(server)


def test_a_vendor_vfio_vf_gets_its_type_and_stays_on_its_driver(lab, server):
    assert_has_gpu_and_vf(lab, server)


def test_a_rescue_keeps_the_cards(lab, server):
    cards = lab.console(server).cards
    lab.act(server, "rescue", {}, "RESCUE")
    assert_has_gpu_and_vf(lab, server)
    assert lab.console(server).cards == cards
    lab.act(server, "unrescue")
    assert_has_gpu_and_vf(lab, server)


def test_after_a_power_cut_the_resumed_guest_has_its_cards(lab, server):
    node, before = lab.node_of(server), lab.console(server).functions
    lab.forget_console(server)
    node.cut_power()
    node.wait_for_nova_compute()
    lab.settle(server)
    assert assert_has_gpu_and_vf(lab, server) == before
    assert lab.accel("GET", "/accel/audit")["findings"] == []


def test_a_vendor_vfio_vf_is_cleared_at_its_release(lab, server):
    node, names = lab.node_of(server), lab.allocated(server)
    lab.delete(server)
    until(lambda: not vf_types(node), "the VF to lose its type")
    lab.vouch_for_rtx(node)
    lab.wait_until_offered(node, *names)
    assert_vfs_never_left_their_driver(node)
    lab.assert_nothing_is_taken()
