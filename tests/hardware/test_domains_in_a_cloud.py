"""What libvirt's domains show, from the agent's scan through to the API."""

import pytest

from accel_agent.hardware.libvirt import connection
from tests.hardware.libvirt_stand_in import Libvirt, mdev_hostdev, pci_hostdev
from tests.support import as_nova
from tests.support.hosts import GPU_A, A, holds
from tests.support.steps import grants, node_with, settle

LIBVIRT = "[hardware]\nlibvirt_uri = qemu:///system\n"
VGPUS = f"[gpu]\nvgpu_types = {A}=nvidia-222\n"


@pytest.fixture
def libvirt(monkeypatch):
    libvirt = Libvirt()
    monkeypatch.setattr(connection, "_library", lambda: libvirt)
    return libvirt


def start_with_vgpu(api, node, libvirt):
    server = as_nova.boot(api, node, api.new_profile({"resources:VGPU": 1}))
    server.mdev = server.requests[0]["attach_handle_uuid"]
    node.tree.add_mdev(A, server.mdev)
    libvirt.define(server.uuid, mdev_hostdev(server.mdev), running=True)
    return server


def test_a_vgpu_that_a_deleted_servers_domain_has_is_not_given_out(api, cloud, libvirt):
    node = node_with(cloud, lambda tree: tree.add_vgpu_parent(A), LIBVIRT + VGPUS)
    deleted = start_with_vgpu(api, node, libvirt)
    as_nova.delete(api, deleted)
    assert as_nova.on_offer(node) == {GPU_A: {"VGPU": 3}}
    assert start_with_vgpu(api, node, libvirt).mdev != deleted.mdev

    del libvirt.domains[deleted.uuid]
    settle(node)
    assert as_nova.on_offer(node) == {GPU_A: {"VGPU": 3}}


def test_a_guest_that_lacks_its_vgpu_is_named_and_its_neighbour_is_not(api, cloud, libvirt):
    node = node_with(cloud, lambda tree: tree.add_vgpu_parent(A), LIBVIRT + VGPUS)
    resumed, neighbour = (start_with_vgpu(api, node, libvirt) for _ in range(2))
    libvirt.define(resumed.uuid, running=True)
    settle(node)
    failed = [i for i in api.get("/accel/instances")["instances"] if i["health"] == "failed"]
    assert [each["instance_uuid"] for each in failed] == [resumed.uuid]
    assert "hard reboot" in api.get(f"/accel/instances/{resumed.uuid}")["problems"][0]
    assert api.get(f"/accel/instances/{neighbour.uuid}")["problems"] == []
    [finding] = api.get("/accel/audit")["findings"]
    assert (finding["problem"], finding["instance_uuid"]) == ("not-attached", resumed.uuid)

    libvirt.define(resumed.uuid, mdev_hostdev(resumed.mdev), running=True)
    settle(node)
    assert (holds(node), api.get("/accel/audit")["findings"]) == ({}, [])


def test_the_audit_frees_no_request_of_a_stopped_guest(api, cloud, libvirt):
    node = node_with(cloud, lambda tree: tree.add_gpu(A), LIBVIRT)
    instance, requests = api.boot(node)
    libvirt.define(instance, pci_hostdev(A))
    cloud.placement.release(instance)
    settle(node)
    assert api.expect(200, "POST", "/accel/audit/free", {"requests": requests})["kept"] == requests

    del libvirt.domains[instance]
    settle(node)
    assert api.expect(200, "POST", "/accel/audit/free", {"requests": requests})["freed"] == requests
    assert grants(node, GPU_A)
