"""Nova's own libvirt driver. Each boot is dear, so one guest has a device of every kind."""

import json

import pytest

from tests.guests.lab import until
from tests.guests.node import (
    NOVAS_DRIVER,
    ONE_RTX,
    ONE_T4,
    RTX,
    RTX_AUDIO,
    T4,
    V100,
    VF_CARD,
    address,
)
from tests.vm.devices import EdgeTpu
from tests.vm.machine import TENANTS_DRIVE
from tests.vm.names import EDGE_TPU

EVERYTHING = [
    ONE_T4,
    ONE_RTX,
    {"resources:VGPU": "1", "trait:CUSTOM_NVIDIA_1DB4_V100_4Q": "required"},
    {"resources:CUSTOM_NVME_1B36_0010": "1"},
    {"resources:CUSTOM_EDGE_TPU": "1"},
]
AUDIO = "0000:03:00.1"


@pytest.fixture(scope="module", autouse=True)
def _stock(lab):
    lab.use_compute_driver(NOVAS_DRIVER)


@pytest.fixture(scope="module")
def flavor(lab):
    return lab.flavor(*EVERYTHING, **{"hw:usb_model": "qemu-xhci"})


@pytest.fixture(scope="module")
def server(lab, flavor):
    """The tests take it through its life, in their order."""
    lab.wait_until_offered(lab.nodes[0], f"nvme_{TENANTS_DRIVE}", EDGE_TPU)
    server = lab.boot(flavor, lab.nodes[0])
    yield server
    lab.delete(server)


def assert_has_everything(lab, server, drive_held):
    """Exactly the devices that Placement gave it. Returns its PCI functions, in its own order."""
    node = lab.node_of(server)
    console = lab.console(server, lambda console: console.usb)
    assert sorted(each.product for each in console.functions) == [RTX_AUDIO, V100, RTX, T4]
    assert console.cards == lab.allocated_cards(server)
    assert console.namespaces == [(f"TENANTS-{node.name}", drive_held)] * 2
    assert console.usb[-1][2] == node.mark(0)
    assert node.secrets() == 2
    return console.functions


def assert_given_back(lab, node, names):
    lab.vouch_for_rtx(node)
    lab.wait_until_offered(node, *names)
    assert node.secrets() == 0
    assert node.domains() == []
    until(lambda: not node.mdevs(), "the mdev to go")
    drivers = [node.driver_of(function) for function in (address(3), AUDIO, TENANTS_DRIVE)]
    assert drivers == ["", "snd_hda_intel", "nvme"]


def test_a_vendor_vfio_card_is_withheld_since_libvirt_would_unbind_its_vfs(lab):
    for node in lab.nodes:
        card = lab.devices(node)[VF_CARD]
        assert (card["resource_class"], card["state"]) == ("VGPU", "withheld")
        assert "compute_driver = accel.Driver" in card["reason"]


def test_boot(lab, server):
    assert_has_everything(lab, server, drive_held="")
    assert lab.console(server).usb[-1][:2] == EdgeTpu.BOOTLOADER
    assert lab.accel("GET", "/accel/audit")["findings"] == []


def test_an_edge_tpu_returns_to_its_guest_after_loading_its_firmware(lab, server):
    lab.node_of(server).flip_firmware()
    lab.console(server, lambda console: console.usb[-1][:2] == EdgeTpu.RUNNING)


@pytest.mark.parametrize("step", ["soft reboot", "hard reboot", "rebuild"])
def test_a_restarted_guest_has_the_same_devices_in_the_same_slots(lab, server, step):
    before = lab.console(server).functions
    if step == "rebuild":
        lab.act(server, "rebuild", {"imageRef": lab.image_id})
    else:
        lab.act(server, "reboot", {"type": step.split()[0].upper()})
    assert assert_has_everything(lab, server, drive_held="SECRET") == before


def test_shelving_frees_the_devices_and_unshelving_binds_others(lab, server):
    source, names = lab.node_of(server), lab.allocated(server)
    lab.act(server, "shelve", status="SHELVED_OFFLOADED")
    assert_given_back(lab, source, names)

    target = lab.other_than(source)
    lab.wait_until_offered(target, *names)
    lab.act(server, "unshelve", {"host": target.name})
    assert lab.node_of(server) is target
    assert_has_everything(lab, server, drive_held="")


def test_after_a_delete_the_next_guest_gets_the_devices_and_none_of_the_data(lab, server, flavor):
    node, names = lab.node_of(server), lab.allocated(server)
    lab.delete(server)
    assert_given_back(lab, node, names)

    successor = lab.boot(flavor, node)
    assert_has_everything(lab, successor, drive_held="")
    names = lab.allocated(successor)
    lab.delete(successor)
    assert_given_back(lab, node, names)
    lab.assert_nothing_is_taken()


def test_a_drained_nodes_guest_runs_on_the_other_nodes_card(lab):
    source, target = lab.nodes
    server = lab.boot(lab.flavor(ONE_T4), source)
    names = lab.allocated(server)
    assert lab.console(server).cards == lab.allocated_cards(server)

    lab.forget_console(server)
    [result] = json.loads(lab.openstack(f"accel host drain {source.name} -f json"))
    assert (result["id"], result["result"]) == (server, "moved")
    assert lab.node_of(server) is target
    assert lab.console(server).cards == lab.allocated_cards(server)
    assert source.domains() == []
    assert "available" not in {device["state"] for device in lab.devices(source).values()}

    lab.openstack(f"accel host enable {source.name} --tag drain")
    lab.wait_until_offered(source, *names)
    lab.delete(server)
    lab.assert_nothing_is_taken()
