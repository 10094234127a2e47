"""Binds of NVMe drives that fail."""

import pytest

from accel_agent.common.errors import AccelError, Conflict
from accel_drivers.testing.peripherals import add_partition
from tests.support.hosts import A, clear, vouch
from tests.support.steps import grants, settle

NVME = f"nvme_{A}"


@pytest.fixture
def drive_node(drive_host):
    node = drive_host("S1")
    vouch(node, NVME)
    return node


@pytest.mark.parametrize("how", ["deleted during the bind", "agent down, then cleared"])
def test_a_drive_that_was_never_bound_is_not_erased(cloud, drive_node, how):
    node = drive_node
    add_partition(node.tree, node.disk)  # The host's data, not mounted.

    def delete_first(method, deliver):
        if method == "prepare":
            cloud.operations.unbind(tuple(r.uuid for r in cloud.requests()), True)
        return deliver()

    if how == "deleted during the bind":
        node.wire.hook = delete_first
        with pytest.raises(AccelError):
            node.boot(NVME)
    else:
        node.wire.down = True
        with pytest.raises(AccelError):
            node.boot(NVME)
        node.wire.down = False
        settle(node)
        clear(node, NVME)
    settle(node)
    assert node.drive.writes == []


def test_a_drive_whose_node_cannot_be_opened_is_withheld(cloud, drive_node):
    node = drive_node
    (node.tree.path / "dev/nvme0").unlink()
    instance = node.claim(NVME)
    requests = cloud.new_requests({"resources:CUSTOM_NVME_144D_A80A": 1})
    with pytest.raises(Conflict, match="cannot be opened"):
        cloud.operations.bind(node.targets(requests, node.providers()[NVME].uuid, instance))
    cloud.placement.release(instance)
    settle(node)
    assert not grants(node, NVME)
