"""Holders, hosts and capacity."""

import json
from datetime import timedelta

import sqlalchemy as sa

from accel_agent.api.holders import Reader
from accel_agent.db.models import Host, now
from tests.support.api import GPU, OTHER_GPU
from tests.support.cloud import new_uuid
from tests.support.constants import GROUP
from tests.support.proxy import Answer, Hang

CHIPS = [f"inferentia_0000:00:{slot}.0" for slot in ("1c", "1d", "1e", "1f")]


def holders(api, **query):
    """By device name, for those that have any."""
    return {
        device["name"].partition("@")[0]: [tuple(one.values())[:3] for one in device["holders"]]
        for device in api.get("/accel/devices", **query)["devices"]
        if device["holders"]
    }


def capacity(api, **query):
    columns = ("total", "used", "withheld", "free", "largest")
    return {
        row["resource_class"]: tuple(row[column] for column in columns)
        for row in api.get("/accel/capacity", **query)["capacity"]
    }


def test_a_claim_shows_until_it_is_deleted(api):
    node = api.add_node(gpus=2)
    instance = node.claim(GPU)
    assert holders(api) == holders(api, instance=instance) == {GPU: [(instance, 1, "allocation")]}

    api.cloud.placement.release(instance)
    assert holders(api) == {}
    assert api.get("/accel/devices", instance=instance)["devices"] == []


def test_allocations_are_read_only_where_usage_differs_from_the_bindings(api):
    node = api.add_node(gpus=2, chips=4)
    bound, _ = api.boot(node, GPU)
    claimed = node.claim(OTHER_GPU)
    api.cloud.proxy.reset()

    assert holders(api) == {GPU: [(bound, 1, "binding")], OTHER_GPU: [(claimed, 1, "allocation")]}
    assert [path.partition("?")[0] for _, path in api.cloud.proxy.requests] == [
        "/allocation_candidates",
        f"/resource_providers/{node.devices()[OTHER_GPU].uuid}/allocations",
    ]


def test_claims_are_found_on_a_node_that_is_full(api):
    node = api.add_node(gpus=2)
    instance = node.claim(GPU)
    assert api.cloud.placement.claim(
        new_uuid(), {node.root_uuid: {"VCPU": 1024, "MEMORY_MB": 1024 * 1024}}
    )
    assert holders(api) == {GPU: [(instance, 1, "allocation")]}


def test_a_claim_beside_a_leftover_binding_is_found_by_its_instance(api):
    node = api.add_node(gpus=2)
    gone, _ = api.boot(node)
    api.cloud.placement.release(gone)
    new = node.claim(GPU)

    assert holders(api, instance=new) == {GPU: [(gone, 1, "binding"), (new, 1, "allocation")]}
    assert len(api.get(f"/accel/devices/{GPU}@{node.name}")["device"]["holders"]) == 2


def test_a_claim_on_a_group_shows_beside_the_chips_that_it_may_get(api):
    node = api.add_node(gpus=0, chips=4)
    bound, _ = api.boot(node, GROUP, 2)
    claimed = node.claim(GROUP, 1)

    assert holders(api, instance=bound) == {chip: [(bound, 1, "binding")] for chip in CHIPS[:2]}
    assert len(api.get("/accel/devices", instance=bound)["devices"]) == 2
    assert holders(api, instance=claimed) == {
        chip: [(claimed, 1, "group allocation")] for chip in CHIPS[2:]
    }


def test_without_placement_the_bindings_are_shown_and_it_is_said(api):
    node = api.add_node(gpus=2)
    bound, _ = api.boot(node)
    node.claim(OTHER_GPU)
    api.cloud.proxy.reset()
    api.cloud.proxy.hook = lambda request: Answer(503)

    assert "Placement" in api.get("/accel/devices")["warnings"][0]
    assert len(api.cloud.proxy.requests) == 1
    assert holders(api) == holders(api, instance=bound) == {GPU: [(bound, 1, "binding")]}
    assert api.get("/accel/capacity")["warnings"]
    board = json.loads(api.get("/devices")["devices"][0]["std_board_info"])
    assert (board["holders"], board["holders_from"]) == ([bound], "bindings only")


def test_a_placement_that_hangs_is_given_up(api):
    api.cloud.proxy.hook = lambda request: Hang()
    reader = Reader(seconds=0.2)

    assert reader.ask(api.cloud.placement_client.allocations, [new_uuid()]) == {}
    assert reader.problem == "Placement did not answer in time"


def test_filters(api):
    first, second = api.add_node(gpus=2), api.add_node(gpus=1, chips=2)
    api.expect(200, "POST", f"/accel/devices/{GPU}@{first.name}/disable", {"reason": "fan"})

    def names(**query):
        return [device["name"] for device in api.get("/accel/devices", **query)["devices"]]

    assert names(state="Disabled") == [f"{GPU}@{first.name}"]
    assert names(host=second.name, driver="gpu") == [f"{GPU}@{second.name}"]
    assert names(host=first.name, driver="usb") == []
    assert api.get("/accel/devices", state="disabled")["devices"][0]["reason"] == "disabled: fan"
    assert "withheld, available" in api.expect(400, "GET", "/accel/devices?state=busy")
    for path in ("devices", "capacity", "requests", "audit"):
        assert "no host is named" in api.expect(404, "GET", f"/accel/{path}?host=typo")


def test_capacity_agrees_with_what_placement_grants(api):
    node = api.add_node(gpus=2, chips=4)
    assert capacity(api) == {"PGPU": (2, 0, 0, 2, 1), "CUSTOM_INFERENTIA": (4, 0, 0, 4, 4)}

    api.boot(node, GPU)
    for name in (OTHER_GPU, CHIPS[1]):
        api.expect(200, "POST", f"/accel/devices/{name}@{node.name}/disable")
    assert capacity(api) == {"PGPU": (2, 1, 1, 0, 0), "CUSTOM_INFERENTIA": (4, 0, 1, 3, 2)}
    assert node.claim(GROUP, 3) is None

    assert node.claim(GROUP, 1)
    chips = {"CUSTOM_INFERENTIA": (4, 1, 1, 2, 1)}
    assert capacity(api, resource_class="custom_inferentia") == chips
    assert capacity(api, model="inferentia") == chips
    assert node.claim(GROUP, 2) is None


def test_another_tool_s_mdev_is_not_free(api):
    node = api.cloud.add_node(config="[gpu]\nvgpu_types = 0000:3b:00.0=nvidia-222\n")
    node.tree.add_vgpu_parent("0000:3b:00.0", capacity=4)
    node.tree.add_mdev("0000:3b:00.0", new_uuid())
    node.sync()
    api.boot(node)

    assert capacity(api) == {"VGPU": (4, 1, 1, 2, 2)}


def test_a_host_says_whether_its_agent_is_alive(api):
    node = api.add_node(gpus=2)

    def after(**values):
        api.cloud.database.transact(lambda session: session.execute(sa.update(Host).values(values)))
        [host] = api.get("/accel/hosts")["hosts"]
        return host

    assert after(failing=False)["agent"] == "alive"
    assert after(failing=True, last_error="no root")["agent"] == "failing"
    host = after(last_seen=now() - timedelta(hours=1))
    assert (host["agent"], host["last_error"]) == ("silent", "no root")
    assert (host["name"], host["devices"]) == (node.name, {"available": 2})


def test_disabling_takes_effect_without_the_agent_and_waits_for_placement(api):
    node = api.add_node(gpus=2)
    node.wire.down = True

    assert api.expect(200, "POST", f"/accel/devices/{GPU}@{node.name}/disable")["applied"]
    assert node.offered() == {GPU: 0, OTHER_GPU: 1}

    api.cloud.proxy.hook = lambda request: Answer(503)
    effect = api.expect(200, "POST", f"/accel/hosts/{node.name}/disable", {"reason": "move"})
    assert not effect["applied"]
    assert "later" in effect["note"]
    assert api.get(f"/accel/hosts/{node.name}")["host"]["devices"] == {"disabled": 2}
