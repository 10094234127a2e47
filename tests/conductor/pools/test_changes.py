"""What a pool's cards and their guests keep over changes of configuration and lost records."""

import pytest

from tests.support import as_nova, gpu_hosts
from tests.support.api import REQUESTS, address_of, set_attribute
from tests.support.constants import PGPU, POOLED, WORK
from tests.support.processes import render_config
from tests.support.steps import restart_agent

pytestmark = pytest.mark.usefixtures("stand_ins")

CARD = "0000:18:00.0"


def one_card(api, config):
    node = api.cloud.add_node()
    node.tree.add_gpu(CARD, driver="nvidia")
    restart_agent(node, config)
    return node


def test_a_guest_keeps_its_boards_switches_and_nobody_else_is_offered_them(api):
    node = api.cloud.add_node()
    gpu_hosts.hgx(node.tree)
    restart_agent(node, "")
    server = as_nova.boot(api, node, api.new_profile(*[PGPU] * 8))
    assert len(server.addresses) == 12
    for config in (POOLED + WORK, "[gpu]\nshapes = 10de:2330=X\n", "[pci]\ninclude = 10de:22a3\n"):
        restart_agent(node, config)
        listed = api.get(REQUESTS, instance=server.uuid)["arqs"]
        assert (list(map(address_of, listed)), as_nova.on_offer(node)) == (server.addresses, {})


@pytest.mark.parametrize(("before", "after"), [("", POOLED), (POOLED, "")])
def test_a_card_is_not_cleaned_under_a_tenant_that_the_records_lack(api, before, after):
    cloud, cleaner = api.cloud, "[hardware]\nclean_command = gpu=/bin/true\n"
    node = one_card(api, after + cleaner)
    backup = cloud.backup()
    restart_agent(node, before + cleaner)
    server = as_nova.boot(api, node, api.new_profile(PGPU))
    node.agent.stop()
    cloud.restore(backup)
    node.config = after + cleaner
    node.keep_agent()
    for _ in range(3):
        assert [device.released for device in node.sync().devices] == [()]
    assert as_nova.on_offer(node) == {}

    cloud.placement.release(server.uuid)
    assert node.sync().devices[0].released
    as_nova.finish_releases(node)
    assert list(as_nova.on_offer(node).values()) == [{"PGPU": 1}]


def test_a_restored_pool_member_is_not_offered_beside_vgpus_that_the_records_lack(api):
    node = as_nova.start(api, gpu_hosts.t4s, count=1)
    backup, fixed = api.cloud.backup(), "[gpu]\nvgpu_types = 10de:1eb8=T4-4Q\n"
    restart_agent(node, fixed)
    assert as_nova.boot(api, node, api.new_profile({"resources:VGPU": 1}))
    api.cloud.restore(backup)
    for _ in range(2):
        node.sync()
        assert as_nova.on_offer(node) == {}


def test_a_card_whose_tenant_turned_ecc_off_is_dirty_although_it_moves(api):
    node = one_card(api, "")
    server = as_nova.boot(api, node, api.new_profile(PGPU))
    restart_agent(node, POOLED)
    node.tree.record_answer("nvml", f'{{"{CARD}": {{"ecc_off": 1}}}}')
    as_nova.delete(api, server)
    node.sync()
    assert as_nova.on_offer(node) == {}


@pytest.mark.parametrize("seen_late", [False, True])
def test_a_release_that_erases_nothing_does_not_hide_that_ecc_was_turned_off(api, seen_late):
    node = as_nova.start(api, gpu_hosts.t4s, count=1)
    server = as_nova.boot(api, node, api.new_profile({"resources:CUSTOM_GPU_WHOLE": 1}))
    if seen_late:
        as_nova.delete(api, server)
        as_nova.finish_releases(node)
    node.tree.record_answer("nvml", f'{{"{CARD}": {{"ecc_off": 1}}}}')
    if not seen_late:
        as_nova.delete(api, server)
    node.sync()
    [card] = node.devices().values()
    assert "keeps its tenant's data" in card.holds.get("dirty", "")


def test_a_running_guests_place_on_the_fabric_outlives_a_switch_that_is_taken_back(api):
    node = as_nova.start(api, gpu_hosts.hgx)
    server = as_nova.boot(api, node, api.new_profile({"resources:PGPU": 2}))
    node.host.start_guest(*server.addresses)
    for config in (WORK, render_config(node.host.config)):
        restart_agent(node, config)
    indices = [node.devices()[f"gpu_{address}"].spec.link.index for address in server.addresses]
    assert indices == [0, 2]


@pytest.mark.parametrize("builder", [gpu_hosts.hgx, gpu_hosts.a100s])
def test_a_card_that_works_only_in_its_pool_is_withheld_while_it_has_a_class_of_its_own(
    api, builder
):
    node = as_nova.start(api, builder)
    name = f"gpu_{CARD}"
    set_attribute(api, node.devices()[name], "rc", "CUSTOM_MINE")
    node.sync()
    assert name not in as_nova.on_offer(node)
    assert "attribute `rc`" in node.devices()[name].reasons()


def test_a_profile_keeps_off_a_fabric_that_it_names_by_an_operators_trait(api):
    node = as_nova.start(api, gpu_hosts.hgx)
    for row in node.devices().values():
        set_attribute(api, row, "trait9", "CUSTOM_GOLD")
    node.sync()
    gold = {"trait:CUSTOM_GOLD": "required"}
    assert as_nova.claim(api, node, api.new_profile({"resources:PGPU": 3} | gold)) is None
    assert as_nova.claim(api, node, api.new_profile({"resources:PGPU": 4} | gold))


def test_a_claim_that_binds_while_its_cards_leave_a_fabric_gets_no_switches(api):
    node = as_nova.start(api, gpu_hosts.hgx)
    server = as_nova.claim(api, node, api.new_profile({"resources:PGPU": 8}))
    restart_agent(node, WORK)
    assert sorted(as_nova.bind(api, server).addresses) == sorted(node.host.cards)


def test_an_older_board_that_was_pooled_keeps_its_guest_and_then_goes_whole(api, monkeypatch):
    def a100_board(tree):
        host = gpu_hosts.hgx(tree, ids="10de:20b0", switches=0)
        for number in range(6):
            tree.add_pci(f"0000:e{number}:00.0", "10de:1af1", "068000")
        return host

    with monkeypatch.context() as release_2_0:
        release_2_0.setattr("accel_drivers.drivers.gpu.boards.unpoolable", lambda *_: set())
        node = as_nova.start(api, a100_board)
        server = as_nova.boot(api, node, api.new_profile({"resources:PGPU": 2}))
    node.host.start_guest(*server.addresses)
    restart_agent(node, render_config(node.host.config))
    held = {row.spec.address: set(row.holds) for row in node.devices().values() if row.holds}
    assert held == {address: {"moving", "dirty"} & held[address] for address in server.addresses}
    assert node.host.fabric.active == [[1, 3]]

    node.host.stop_guest(*server.addresses)
    as_nova.delete(api, server)
    as_nova.finish_releases(node)
    assert node.host.fabric.active == []
    whole = as_nova.boot(api, node, api.new_profile(*[{"resources:PGPU": 1}] * 8))
    assert sum(len(each.companions or ()) for each in api.cloud.attachments()) == 6
    assert whole
