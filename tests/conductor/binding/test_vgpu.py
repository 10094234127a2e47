"""The units of a shared GPU, and whose mdevs are whose."""

import pytest

from accel_drivers import actions
from tests.support.api import address_of, message_of
from tests.support.cloud import new_uuid
from tests.support.constants import GPU, VGPU
from tests.support.hosts import offered
from tests.support.processes import wait_until

NAME = f"gpu_{GPU}"


@pytest.fixture
def node(cloud, monkeypatch):
    node = cloud.add_node(config=f"[gpu]\nvgpu_types = {GPU}=nvidia-222\n")

    def kernel(path, text):
        # A scan must not see half of it.
        with node.agent._pass_lock.urgent():
            if path.name == "create":
                node.tree.add_mdev(path.parents[2].name, text)
            else:
                node.tree.remove_mdev(path.parent.name)

    monkeypatch.setattr(actions, "write_attribute", kernel)
    return node


def start(node, hardware="manage_mdevs = true"):
    node.config += f"[hardware]\n{hardware}\n"
    node.keep_agent()
    node.sync()


def mdevs(node):
    return {path.name for path in node.tree.path.glob("sys/bus/mdev/devices/*")}


def mdev_of(api, instance):
    [request] = api.bound(instance)
    return request["attach_handle_uuid"]


def test_only_our_mdev_is_removed_and_only_when_it_is_unbound(api, node):
    node.tree.add_vgpu_parent(GPU, capacity=3)
    node.tree.add_mdev(GPU, foreign := new_uuid())
    start(node)
    stock = node.providers()[NAME].inventories["VGPU"]
    assert (stock["total"], stock["reserved"]) == (3, 1)

    first, second = node.boot(NAME), node.boot(NAME)
    kept, removed = mdev_of(api, first), mdev_of(api, second)
    assert mdevs(node) == {foreign, kept, removed}
    assert (offered(node, NAME), node.claim(NAME)) == (2, None)
    assert "no free unit" in message_of(api.bind_new(new_uuid(), node, NAME, VGPU))

    node.delete(second)
    wait_until(lambda: removed not in mdevs(node))
    node.sync()
    assert (mdevs(node), offered(node, NAME)) == ({foreign, kept}, 2)
    assert mdev_of(api, node.boot(NAME)) == removed


def test_an_mdev_comes_back_after_a_host_reboot(api, node):
    node.tree.add_vgpu_parent(GPU)
    start(node)
    instance = node.boot(NAME)
    mdev = mdev_of(api, instance)
    node.agent.stop()
    node.tree.remove_mdev(mdev)

    node.keep_agent()
    node.sync()
    wait_until(lambda: mdevs(node) == {mdev})
    assert mdev_of(api, instance) == mdev


def test_a_vf_that_has_a_foreign_mdev_is_passed_over(api, node):
    node.tree.add_vgpu_parent(GPU, capacity=3, vfs=4)
    node.tree.add_mdev("0000:3b:00.4", new_uuid())
    start(node)
    requests = api.bound(node.boot(NAME, 2))
    assert [address_of(request) for request in requests] == ["0000:3b:00.5", "0000:3b:00.6"]
    assert "no free unit" in message_of(api.bind_new(new_uuid(), node, NAME, VGPU))


def test_an_mdev_that_nova_made_is_used_again_and_cleaning_does_not_close_the_card(api, node):
    node.tree.add_vgpu_parent(GPU, capacity=2)
    start(node, "reset_drivers = gpu")
    instance = node.boot(NAME)
    node.tree.add_mdev(GPU, mdev := mdev_of(api, instance))
    node.sync()
    assert offered(node, NAME) == 2

    node.delete(instance)
    assert offered(node, NAME) == 2
    assert mdev_of(api, node.boot(NAME)) == mdev
