"""From sysfs to Placement and the database."""

import shutil

import pytest

from accel_agent.common import names
from accel_drivers import BUILT_IN
from tests.support import captures
from tests.support.cloud import Cloud


def test_two_identical_hosts_share_keys_and_nothing_else(cloud, tmp_path):
    root = captures.unpack("pci/dgx-a100", tmp_path / "dgx")
    nodes = [cloud.add_node(root=root), cloud.add_node(root=root)]
    for node in nodes:
        node.sync()

    one, other = (node.devices() for node in nodes)
    assert len(one) == 8
    assert {row.key for row in one.values()} == {row.key for row in other.values()}
    assert not {row.uuid for row in one.values()} & {row.uuid for row in other.values()}
    for node in nodes:
        providers = node.providers().values()
        assert {p.name for p in providers} == {f"{name}@{node.name}" for name in one}
        assert {p.parent for p in providers} == {node.root_uuid}
        found = cloud.placement.candidates(f"resources=PGPU:1&in_tree={node.root_uuid}")
        assert {uuid for candidate in found for uuid in candidate} == {p.uuid for p in providers}


def test_an_edge_tpu_loading_its_firmware_costs_no_write(cloud, tmp_path):
    root = captures.unpack("kernel/usb-edgetpu-1-before", tmp_path / "root")
    node = cloud.add_node(root=root)
    node.sync()
    [before] = node.devices().values()

    shutil.rmtree(root)
    captures.unpack("kernel/usb-edgetpu-2-after", root)
    cloud.proxy.reset()
    node.sync()

    [after] = node.devices().values()
    assert (before.spec.product_id, after.spec.product_id) == ("089a", "9302")
    assert after.uuid == before.uuid
    assert cloud.proxy.writes == []


@pytest.mark.parametrize(
    ("capture", "resources", "count"),
    [
        ("kernel/pci-accelerators-numa", "PGPU:1", 1),  # The other is the boot display.
        ("kernel/pci-accelerators-numa", "CUSTOM_INFERENTIA:1", 1),
        ("fpga/mock_sys_dfl_n6000_sku0_nlb0", "FPGA:1", 1),
        ("fpga/mock_sys_dfl_c6100_nlb0", "FPGA:1", 1),
        ("fpga/mock_sys_dfl_d5005_nlb0", "FPGA:1", 1),
        ("fpga/mock_sys_dfl_n3000_nlb0", "FPGA:1", 1),
        ("fpga/mock_sys_tmp-dcp-rc-dfl0_patchset2-nlb0", "FPGA:1", 1),
        ("fpga/mock_sys_tmp-dcp-rc-nlb3", "FPGA:1", 1),
    ],
)
def test_captured_devices_are_candidates(cloud, tmp_path, capture, resources, count):
    node = cloud.add_node(root=captures.unpack(capture, tmp_path / "root"))
    node.sync()
    found = cloud.placement.candidates(f"resources={resources}&in_tree={node.root_uuid}")
    assert len(found) == count


def test_linked_chips_nest_under_a_group_that_holds_their_inventory(cloud):
    node = cloud.add_node()
    chips = node.tree.add_neuron("inf1", 4)
    node.sync()

    providers = node.providers()
    group = providers.pop("inferentia_group0")
    assert node.offered() == {"inferentia_group0": 4}
    assert set(providers) == {f"inferentia_{address}" for address in chips}
    assert {provider.parent for provider in providers.values()} == {group.uuid}
    assert all(names.MANAGED in provider.traits for provider in (group, *providers.values()))


def test_a_host_without_devices_is_known_with_each_drivers_verdict(cloud):
    node = cloud.add_node()
    node.tree.add_pci("0000:03:00.0", "1a03:2000", "030000")
    node.sync()

    host = cloud.host(node.name)
    assert {verdict["status"] for verdict in host.verdicts} == {"ok"}
    assert sorted(verdict["driver"] for verdict in host.verdicts) == sorted(BUILT_IN)
    assert [skipped["key"] for skipped in host.skipped] == ["pci:0000:03:00.0"]
    assert node.providers() == {}


def test_names_past_placements_limit_stay_distinct_and_stable(cloud):
    stem = f"{cloud.add_node().name}-".ljust(190, "x")
    nodes = [cloud.add_node(stem + end) for end in "ab"]
    for node in nodes:
        node.tree.add_gpu("0000:3b:00.0")
        node.sync()
    [one], [other] = (node.providers() for node in nodes)
    assert one != other
    assert len(one) == 200
    assert one.startswith("gpu_0000:3b:00.0@")

    cloud.proxy.reset()
    nodes[0].sync()
    assert cloud.proxy.writes == []


def test_odd_text_from_a_host_is_stored_on_every_engine(placement, database_url, tmp_path):
    with Cloud(placement, database_url, tmp_path) as cloud:
        node = cloud.add_node()
        node.tree.set(node.tree.add_edge_tpu(), {"product": "'; DROP--\x1b[2J\0 é🙂".encode()})
        node.tree.add_neuron("inf2", 6)
        node.sync()
        assert node.offered() == {"usb_0000:00:14.0-1": 1, "inferentia_group0": 6}
