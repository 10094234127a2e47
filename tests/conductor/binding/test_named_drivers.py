"""NICs, mdevs and drives from a host's configuration to Nova's calls, and back on offer."""

from uuid import uuid4

import pytest

from accel_agent.records.holds import Hold
from accel_drivers.testing.peripherals import (
    add_drive,
    add_nic,
    add_partition,
    park_drive,
    start_drive,
)
from tests.support import nvme_cli, nvme_controller
from tests.support.api import address_of, message_of
from tests.support.hosts import holds_on, provider_of, vouch
from tests.support.processes import wait_until

CARD, OTHER = "0000:18:00.0", "0000:19:00.0"
DRIVE, HOSTS_DRIVE = f"nvme_{CARD}", f"nvme_{OTHER}"
NVME = {"resources:CUSTOM_NVME_144D_A80A": 1}


def boot(api, node, name, group):
    """Returns the instance and its one request."""
    instance = node.claim(name)
    assert instance, f"{name} is not on offer"
    response = api.bind_new(instance, node, name, group)
    assert response.status_code == 202, response.text
    [request] = api.bound(instance)
    return instance, request


def delete(api, node, instance):
    api.delete(instance)
    node.cloud.placement.release(instance)


def test_a_vf_is_bound_with_its_network_and_returns_at_once(cloud, api):
    node = cloud.add_node(config=f"[nic]\ninclude = 8086\nphysical_networks = {CARD}=physnet1\n")
    add_nic(node.tree, CARD, vfs=2, up=True)
    add_nic(node.tree, OTHER, vfs=1, up=True)
    node.sync()
    name = "nic_0000:18:00.5"
    on_offer = {"nic_0000:18:00.4": 1, name: 1, "nic_0000:19:00.4": 0}
    assert node.offered() == on_offer

    group = {"resources:CUSTOM_NIC": 1, "trait:CUSTOM_PHYSNET1": "required"}
    instance, request = boot(api, node, name, group)
    assert request["attach_handle_type"] == "PCI"
    assert request["attach_handle_info"] == {
        "domain": "0000",
        "bus": "18",
        "device": "00",
        "function": "5",
        "physical_network": "physnet1",
    }
    assert node.claim(name) is None

    delete(api, node, instance)
    assert node.offered() == on_offer
    boot(api, node, name, group)


def test_a_whole_nic_is_for_flavors_alone_and_is_withheld_after_its_guest(cloud, api):
    node = cloud.add_node(config=f"[nic]\ninclude = 8086\nphysical_networks = {CARD}=physnet1\n")
    add_nic(node.tree, CARD)
    node.sync()
    assert "CUSTOM_PHYSNET1" not in node.providers()[f"nic_{CARD}"].traits
    group = {"resources:CUSTOM_NIC": 1, "trait:CUSTOM_PF_PHYSNET1": "required"}
    instance, _ = boot(api, node, f"nic_{CARD}", group)
    delete(api, node, instance)
    node.sync()
    assert node.offered() == {f"nic_{CARD}": 0}


@pytest.mark.parametrize(("more", "offered"), [("", 0), ("[hardware]\nmanage_mdevs = true\n", 3)])
def test_mdevs_are_offered_only_if_each_tenant_gets_a_new_one(cloud, more, offered):
    node, name = cloud.add_node(config=f"[mdev]\ntypes = {CARD}=mtty-2\n{more}"), f"mdev_{CARD}"
    node.tree.add_pci(CARD, "1b36:0003", "070002", driver="mtty")
    node.tree.add_mdev_type(CARD, "mtty-2", "Dual port serial", 3)
    node.sync()
    assert node.offered() == {name: offered}
    assert ("manage_mdevs" in (node.devices()[name].reasons() or "")) == (not offered)


def test_mdevs_are_bound_beside_another_tools_until_the_card_is_full(cloud, api):
    config = f"[mdev]\ntypes = {CARD}=mtty-2\nreuse_uncleaned = {CARD}\n"
    node, name = cloud.add_node(config=config), f"mdev_{CARD}"
    node.tree.add_pci(CARD, "1b36:0003", "070002", driver="mtty")
    node.tree.add_mdev_type(CARD, "mtty-2", "Dual port serial", 3)
    node.tree.add_mdev(CARD, foreign := str(uuid4()), "mtty-2")
    node.sync()
    assert node.offered() == {name: 2}

    group = {"resources:CUSTOM_MDEV_MTTY_2": 1}
    (instance, first), (_, second) = boot(api, node, name, group), boot(api, node, name, group)
    assert node.claim(name) is None
    assert len({foreign, first["attach_handle_uuid"], second["attach_handle_uuid"]}) == 3
    assert first["attach_handle_type"] == "MDEV"
    assert first["attach_handle_info"] == {
        "domain": "0000",
        "bus": "18",
        "device": "00",
        "function": "0",
        "asked_type": "mtty-2",
    }

    # As Nova does when the guest starts.
    node.tree.add_mdev(CARD, first["attach_handle_uuid"], "mtty-2")
    node.sync()
    assert node.claim(name) is None
    delete(api, node, instance)
    boot(api, node, name, group)
    assert node.claim(name) is None


@pytest.fixture
def node(cloud, tmp_path, monkeypatch):
    """It has a blank `drive`, and `hosts_drive` of the same model, which is mounted."""
    nvme_cli.install(tmp_path / "bin", monkeypatch)
    node = cloud.add_node(config="[nvme]\ninclude = 144d:a80a\n[hardware]\ndriver_work = nvme\n")
    node.drive, node.hosts_drive = (nvme_cli.Drive(node.tree, serial) for serial in ("S1", "S2"))
    add_drive(node.tree, CARD, "S1", 0)
    add_partition(node.tree, add_drive(node.tree, OTHER, "S2", 1), mounted=True)
    node.drive.connect(0)
    node.hosts_drive.connect(1)
    node.keep_agent()
    node.sync()
    vouch(node, DRIVE)
    assert node.offered() == {DRIVE: 1, HOSTS_DRIVE: 0}
    yield node
    assert node.hosts_drive["calls"] == []


def use_drive(node):
    """The guest takes it, fills it, and gives it back under another number."""
    park_drive(node.tree, CARD)
    node.sync()
    node.drive.fill()
    add_partition(node.tree, start_drive(node.tree, CARD, "S1", 7))
    node.drive.connect(7)
    node.sync()


def test_a_drive_is_offered_again_only_after_an_erase_has_succeeded(api, node):
    instance, request = boot(api, node, DRIVE, NVME)
    assert (request["attach_handle_type"], address_of(request)) == ("PCI", CARD)
    use_drive(node)
    assert api.addresses(instance) == [CARD]
    assert node.drive.writes == []

    node.drive.set(outcome=nvme_controller.FAILED)
    delete(api, node, instance)
    wait_until(lambda: Hold.FAULT in holds_on(node, DRIVE))
    assert "ended with the status 3" in holds_on(node, DRIVE)[Hold.FAULT]
    assert node.claim(DRIVE) is None

    node.drive.set(outcome=nvme_controller.DONE)
    cleared = api.send("POST", f"/accel/devices/{provider_of(node, DRIVE)}/clear", {})
    assert cleared.status_code < 300, cleared.text
    wait_until(lambda: Hold.DIRTY not in holds_on(node, DRIVE))
    assert node.drive["dirty"] == []
    node.sync()
    boot(api, node, DRIVE, NVME)


def test_a_drive_that_goes_bad_after_its_check_fails_one_bind_and_is_then_withheld(api, node):
    node.drive.set(sanicap=0, oacs=0, oncs=0)
    instance = node.claim(DRIVE)
    assert "cannot be erased" in message_of(api.bind_new(instance, node, DRIVE, NVME))
    delete(api, node, instance)
    node.sync()
    assert node.claim(DRIVE) is None
    assert node.drive.writes == []
