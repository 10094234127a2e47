"""Which machine is which host, and what is left of a host when the database is lost."""

import pytest

import accel_agent
from accel_agent.common.errors import HostRefused, Unavailable
from tests.support.cloud import unique
from tests.support.constants import GROUP
from tests.support.hosts import (
    A100,
    CHIPS,
    GPU_A,
    GPU_B,
    A,
    B,
    assert_settled,
    chip,
    chip_node,
    clear,
    delete_tree,
    disable,
    enable,
    gpu_node,
    holds,
    uuids,
)
from tests.support.proxy import Drop


def machine(cloud, machine_id, *addresses):
    node = cloud.add_node()
    node.tree.set_machine_id(machine_id)
    for address in addresses:
        node.tree.add_gpu(address)
    node.sync()
    return node


def test_the_conductor_knows_when_an_agent_was_heard_and_its_version(cloud):
    host = cloud.host(gpu_node(cloud, A).name)
    assert (host.alive, host.agent_version) == (True, accel_agent.__version__)


def test_another_machine_with_the_same_name_and_root_is_refused_until_the_host_is_cleared(
    cloud, caplog
):
    first = machine(cloud, "1" * 32, A)
    second = cloud.add_node(first.name, root_name=unique())
    second.tree.set_machine_id("2" * 32)
    second.tree.add_gpu(B)
    for _ in range(2):
        with pytest.raises(HostRefused, match=f"another machine is already the host {first.name}"):
            second.sync()
        assert_settled(first, {GPU_A: 1})
    assert caplog.text.count("Refused a report") == 1

    cloud.proxy.hook = lambda request: Drop()
    with pytest.raises(Unavailable):
        second.sync()
    assert not cloud.host(first.name).failing
    assert cloud.operations.clear_host(first.name).applied

    cloud.proxy.reset()
    second.sync()
    assert first.offered() == {GPU_A: 0, GPU_B: 1}
    with pytest.raises(HostRefused):
        first.sync()


def test_a_host_cannot_be_renamed_to_anothers_name(cloud):
    one, other = gpu_node(cloud, A), gpu_node(cloud, B)
    name, one.config = one.name, f"[agent]\nroot_provider = {one.name}\n"
    one.name = other.name
    with pytest.raises(HostRefused, match="another host's"):
        one.sync()
    one.name = name
    assert_settled(one, {GPU_A: 1})
    assert_settled(other, {GPU_B: 1})


def test_clones_with_one_machine_id_are_two_hosts_once_an_operator_says_so(cloud):
    one, other = machine(cloud, "1" * 32, A), machine(cloud, "1" * 32, B)
    assert (holds(other), other.offered()) == ({GPU_B: {"duplicate-host"}}, {GPU_B: 0})
    cloud.operations.identify_host(other.name, None)
    assert_settled(one, {GPU_A: 1})
    assert_settled(other, {GPU_B: 1})


def test_a_machine_with_a_new_name_and_a_new_root_is_known_by_its_id(cloud):
    node = machine(cloud, "1" * 32, A, B)
    disable(node, GPU_A)
    before = uuids(node)
    delete_tree(cloud.placement, node.root_uuid)
    node.name = unique()
    with pytest.raises(Unavailable, match="no root provider"):
        node.sync()
    node.root_uuid = cloud.placement.create_root(node.name)
    node.sync()
    assert uuids(node) == before
    assert_settled(node, {GPU_A: 0, GPU_B: 1})


@pytest.mark.parametrize("new", ["name", "machine ID"])
def test_a_swap_under_a_claim_is_noticed_in_the_pass_that_takes_over_a_record(cloud, new):
    node = machine(cloud, "1" * 32, A)
    node.claim(GPU_A)
    # The claimed provider must leave the tree, or its root could not be deleted.
    elsewhere = {"name": unique(), "parent_provider_uuid": cloud.placement.create_root(unique())}
    cloud.placement.put(f"/resource_providers/{uuids(node)[GPU_A]}", elsewhere)
    delete_tree(cloud.placement, node.root_uuid)
    if new == "name":
        node.name = unique()
    else:
        node.tree.set_machine_id("2" * 32)
    node.root_uuid = cloud.placement.create_root(node.name)
    node.tree.remove(A)
    node.tree.add_gpu(A, A100)

    node.sync()
    assert holds(node) == {GPU_A: {"changed"}}


def test_a_host_that_is_disabled_under_its_new_name_stays_disabled(cloud):
    node = gpu_node(cloud, A)
    old, node.name = node.name, unique()
    with pytest.raises(Unavailable, match="no root provider"):
        node.sync()
    cloud.operations.set_host_disabled(node.name, "being renamed")
    node.config = f"[agent]\nroot_provider = {old}\n"
    node.sync()
    assert holds(node) == {GPU_A: {"host-disabled"}}


@pytest.mark.parametrize("database_lost", [False, True])
def test_a_new_machine_may_take_the_name_that_a_host_gave_up(cloud, database_lost):
    old = gpu_node(cloud, A)
    name, old.name = old.name, unique()
    cloud.placement.put(f"/resource_providers/{old.root_uuid}", {"name": old.name})
    old.sync()
    before = uuids(old)
    if database_lost:
        cloud.lose_database()

    new = gpu_node(cloud, A, name=name)
    old.sync()
    assert uuids(old) == before
    assert_settled(old, {GPU_A: 1})
    assert_settled(new, {GPU_A: 1})


def test_after_the_loss_of_the_database_each_hold_ends_in_its_own_way(cloud):
    node = gpu_node(cloud, A, B)
    disable(node, GPU_A)
    instance = node.boot(GPU_B)
    cloud.lose_database()
    node.sync()
    assert_settled(node, {GPU_A: 0, GPU_B: 0})

    cloud.placement.release(instance)
    node.sync()
    assert node.offered() == {GPU_A: 0, GPU_B: 1}
    enable(node, GPU_A)
    assert_settled(node, {GPU_A: 1, GPU_B: 1})


def test_an_operator_may_release_what_was_found_allocated(cloud):
    node = gpu_node(cloud, A)
    node.boot(GPU_A)
    cloud.lose_database()
    node.sync()
    clear(node, GPU_A)
    assert_settled(node, {GPU_A: 1})


def test_a_database_lost_in_the_middle_of_a_pass_releases_nothing(cloud):
    node = gpu_node(cloud, A)
    disable(node, GPU_A)
    node.tree.add_gpu(B)

    def lose_it_after_the_first_answer(method, deliver):
        cloud.reports.hook, reply = None, deliver()
        cloud.lose_database()
        return reply

    cloud.reports.hook = lose_it_after_the_first_answer
    node.sync()
    assert_settled(node, {GPU_A: 0, GPU_B: 1})


def test_an_allocated_group_is_withheld_whole_and_a_disabled_chip_stays_withheld(cloud):
    node = chip_node(cloud)
    disable(node, chip(0))
    instance, before = node.boot(GROUP), uuids(node)
    cloud.lose_database()
    node.sync()
    assert uuids(node) == before
    assert_settled(node, {GROUP: 0})

    cloud.placement.release(instance)
    node.sync()
    assert holds(node) == {chip(0): {"recovered"}}
    assert node.offered() == {GROUP: 3}


def test_chips_that_were_away_when_the_database_was_rebuilt_are_not_released_on_return(cloud):
    node = chip_node(cloud)
    disable(node, chip(3))
    instance = node.boot(GROUP, 2)
    cloud.lose_database()
    for index in (0, 1, 3):
        node.tree.remove(CHIPS[index])
    node.sync()
    assert [node.devices()[chip(index)].state for index in (0, 1, 3)] == ["missing"] * 3

    node.tree.add_neuron("inf1", addresses=[CHIPS[index] for index in (0, 1, 3)])
    node.sync()
    assert node.offered() == {GROUP: 0}
    cloud.placement.release(instance)
    node.sync()
    assert_settled(node, {GROUP: 3})
