"""What a bind refuses before it takes a unit, and what it tells of the one that it takes."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from accel_drivers.testing.peripherals import add_nic
from tests.support.api import GPU, REQUESTS, binding
from tests.support.cloud import new_uuid, unique
from tests.support.placement import Placement, PlacementClient

NIC, VF = "0000:ca:00.0", {"resources:CUSTOM_NIC": 1}
SETTING = "allocation_conflict_retry_count = 1"


@pytest.mark.parametrize(
    ("profiles", "refused"),
    [
        (["gpu", "vf"], True),
        (["vf+vf", "vf"], True),
        (["vf", "vf", "vf"], False),
        (["gpu+vf"], False),
    ],
)
@pytest.mark.parametrize("together", [True, False])
def test_a_flavors_profile_does_not_bind_beside_a_ports(api, profiles, refused, together):
    node = api.add_node(config=f"[nic]\ninclude = {NIC}\nphysical_networks = {NIC}=physnet1\n")
    vfs = [f"nic_{address}" for address in add_nic(node.tree, NIC, vfs=3, up=True)]
    node.sync()
    instance, patches, rows = new_uuid(), [], node.devices()
    for parts in (profile.split("+") for profile in profiles):
        groups = [VF if part == "vf" else {"resources:PGPU": 1} for part in parts]
        for part, uuid in zip(parts, api.new_requests(*groups), strict=True):
            provider = rows[vfs.pop() if part == "vf" else GPU].uuid
            patches.append(binding([uuid], node, provider, instance))
    if together:
        patches = [{uuid: patch[uuid] for patch in patches for uuid in patch}]

    *earlier, last = (api.send("PATCH", REQUESTS, patch) for patch in patches)
    assert all(each.status_code == 202 for each in earlier)
    assert last.status_code == (409 if refused else 202)
    if refused:
        assert last.json["error"]["error_code"] == "accel.flavor_and_port"
        assert len(api.get(REQUESTS, instance=instance)["arqs"]) == len(earlier)


def test_only_an_mdev_has_the_same_handle_uuid_for_each_tenant(api):
    node = api.add_node(config="[gpu]\nvgpu_types = 0000:d8:00.0=nvidia-222\n")
    node.tree.add_vgpu_parent("0000:d8:00.0")
    node.sync()

    def handle_of_a_tenant(name):
        instance, [uuid] = api.boot(node, name)
        found = api.get(f"{REQUESTS}/{uuid}")["attach_handle_uuid"]
        node.delete(instance)
        return found

    assert len({handle_of_a_tenant(GPU) for _ in range(2)}) == 2
    assert len({handle_of_a_tenant("gpu_0000:d8:00.0") for _ in range(2)}) == 1


def test_of_simultaneous_claims_for_one_unit_placement_grants_one(mariadb):
    with Placement(mariadb.new_database()) as placement, ThreadPoolExecutor(4) as pool:
        start = threading.Barrier(4)

        def claim(provider):
            start.wait()
            return PlacementClient(placement.url).claim(new_uuid(), {provider: {"VCPU": 1024}})

        # The first claim also makes the project, the user and the consumer type.
        assert placement.claim(new_uuid(), {placement.create_root(unique()): {"VCPU": 1}})
        for _ in range(8):
            assert sum(pool.map(claim, [placement.create_root(unique())] * 4)) == 1


def test_an_overage_is_reported_with_its_remedy(api):
    node, placement = api.add_node(), api.cloud.placement
    provider = node.providers()[GPU].uuid

    def set_total(total):
        path = f"/resource_providers/{provider}/inventories"
        placement.put(path, placement.get(path) | {"inventories": {"PGPU": {"total": total}}})

    def bind(instance):
        return api.send("PATCH", REQUESTS, binding(api.new_requests(), node, provider, instance))

    set_total(2)
    first, second = node.claim(GPU), node.claim(GPU)
    set_total(1)
    assert bind(first).status_code == 202

    error = bind(second).json["error"]
    assert error["error_code"] == "accel.no_free_unit"
    assert "granted 2 of PGPU" in error["message"]
    assert SETTING in error["message"]
    [overage] = (f for f in api.get("/accel/audit")["findings"] if f["problem"] == "overage")
    assert (overage["device"], SETTING in overage["detail"]) == (f"{GPU}@{node.name}", True)

    placement.release(second)
    assert SETTING not in bind(new_uuid()).json["error"]["message"]
    assert api.get("/accel/audit")["findings"] == []
