"""What is offered works in the guest, and a guest never starts with the wrong card."""

import pytest

from accel_agent.agent import providers
from accel_agent.common.errors import Conflict
from accel_drivers import Device, Handle, Scan, Verdict
from tests.support.api import REQUESTS
from tests.support.cloud import new_uuid
from tests.support.constants import NOWHERE
from tests.support.hosts import A100, GPU_A, A, B, clear, gpu_node, holds, serial
from tests.support.steps import addresses, grants, node_with, reconfigure


def test_a_card_that_another_process_has_open_is_withheld_unless_it_is_bound(cloud):
    node = node_with(cloud, lambda tree: tree.add_gpu(A, driver="vfio-pci", files={"enable": 0}))
    instance = node.boot(GPU_A)
    node.tree.set(A, {"enable": 1})
    node.sync()
    assert holds(node) == {}

    node.tree.set(A, {"enable": 0})
    node.delete(instance)
    claimed = node.claim(GPU_A)
    node.tree.set(A, {"enable": 1})
    targets = node.targets(cloud.new_requests({"resources:PGPU": 1}), uuid_of(node), claimed)
    with pytest.raises(Conflict, match="withheld"):
        cloud.operations.bind(targets)
    cloud.placement.release(claimed)
    assert (holds(node), grants(node, GPU_A)) == ({GPU_A: {"in-use"}}, False)


def uuid_of(node):
    return node.devices()[GPU_A].uuid


def acme(driver="acme", handle="PCI"):
    ids = {"vendor_id": "1234", "product_id": "0001", "resource_class": "CUSTOM_ACME"}
    return Device(
        driver=driver, bus=driver, address="0", kind="X", handles=(Handle(handle, A),), **ids
    )


def report(node, *devices, failed=()):
    """Make the agent's scans find these."""
    verdicts = [Verdict(name, "failed", "") for name in failed]
    verdicts += [Verdict(device.driver, "ok", "") for device in devices]
    node.keep_agent()._scanner.reader = lambda _: lambda ask: Scan(devices, (), tuple(verdicts))


@pytest.mark.parametrize(("handle", "offered"), [("TEST_PCI", 1), ("VSOCK", 0)])
def test_a_handle_that_nobody_attaches_is_withheld(cloud, handle, offered):
    node = cloud.add_node()
    report(node, acme(handle=handle))
    node.sync()
    assert node.offered() == {"acme_0": offered}


def test_a_driver_whose_name_starts_like_anothers_keeps_its_devices(cloud):
    node = cloud.add_node()
    report(node, acme("gpu"), acme("gpu_acme"))
    node.sync()
    scan = Scan((acme("gpu"),), (), (Verdict("gpu", "ok", ""), Verdict("gpu_acme", "failed", "")))
    tree = {p.uuid: p for p in cloud.placement_client.find(in_tree=node.root_uuid)}
    providers.withhold_unusable(cloud.placement_client, node.name, node.root_uuid, tree, scan)
    assert node.offered() == {"gpu_0": 1, "gpu_acme_0": 1}

    cloud.lose_database()
    report(node, acme("gpu"), failed=["gpu_acme"])
    node.sync()
    assert node.devices()["gpu_acme_0"].driver == "gpu_acme"


@pytest.mark.parametrize("config", ["[gpu]\nexclude = 10de\n", "[agent]\nenabled_drivers = usb\n"])
def test_a_card_that_only_a_selector_drops_keeps_its_address_until_it_leaves(cloud, api, config):
    node = node_with(cloud, lambda tree: tree.add_gpu(A, **serial(1)))
    instance = node.boot(GPU_A)
    reconfigure(node, config)
    assert addresses(api, instance) == [A]
    for replace, address in [
        (lambda: node.tree.add_gpu(A, **serial(2)), NOWHERE),
        (lambda: node.tree.add_gpu(A, **serial(1)), A),
        (lambda: node.tree.add_pci(A, "144d:a80a", "010802", driver="nvme"), NOWHERE),
        (lambda: None, NOWHERE),
    ]:
        node.tree.remove(A)
        replace()
        node.sync()
        assert addresses(api, instance) == [address]


def test_a_swapped_card_has_no_address_until_an_operator_accepts_it(cloud, api):
    node = gpu_node(cloud, A)
    instance = node.boot(GPU_A)
    node.tree.remove(A)
    node.tree.add_gpu(A, A100)
    node.sync()
    assert addresses(api, instance) == [NOWHERE]
    clear(node, GPU_A)
    assert addresses(api, instance) == [A]


def test_a_missing_vgpu_names_no_mdev_either(cloud, api):
    config = f"[gpu]\nvgpu_types = {A}=nvidia-222\n"
    node = node_with(cloud, lambda tree: tree.add_vgpu_parent(A), config)
    instance = node.boot(GPU_A)
    [before] = api.get(REQUESTS, instance=instance)["arqs"]
    node.tree.remove(A)
    node.sync()
    [after] = api.get(REQUESTS, instance=instance)["arqs"]
    assert after["attach_handle_uuid"] != before["attach_handle_uuid"]
    assert addresses(api, instance) == [NOWHERE]


def test_a_profile_with_a_misspelt_image_key_does_not_bind(cloud):
    node = node_with(cloud, lambda tree: tree.add_fpga(B))
    with pytest.raises(Conflict, match="accel:bitstream_id"):
        node.boot(f"fpga_{B}", **{"accel:bitstream": new_uuid()})
