"""Cyborg's devices, deployables and attributes."""

import json
from types import SimpleNamespace

import pytest

from accel_agent.api.app import create_app
from accel_agent.common.errors import Unavailable
from tests.support.api import ADMIN, GPU, OTHER_GPU, REQUESTS
from tests.support.cloud import new_uuid, unique
from tests.support.constants import GROUP

LATEST = ADMIN | {"OpenStack-API-Version": "accelerator 2.3"}


def attributes(api, **query):
    return [(one["key"], one["value"]) for one in api.get("/attributes", **query)["attributes"]]


def test_a_device_shows_its_address_state_and_holder(api):
    node = api.add_node(gpus=2)
    instance = node.claim(GPU)

    held, free = api.get("/devices", type="GPU", vendor="10de", hostname=node.name)["devices"]

    board = {"address": "0000:3b:00.0", "product_id": "1eb8", "state": "available"}
    assert json.loads(held["std_board_info"]) == board | {"holders": [instance]}
    assert json.loads(free["std_board_info"])["holders"] == []
    assert held.keys().isdisjoint({"id", "status"})
    assert api.get(f"/devices/{held['uuid']}") == api.get(f"/devices/{GPU}@{node.name}") == held
    assert api.get("/devices", type="FPGA") == {"devices": []}


def test_disabling_reaches_placement_before_the_answer(api):
    node = api.add_node(gpus=2)
    path = f"/devices/{node.devices()[GPU].uuid}"

    api.expect(204, "POST", f"{path}/disable")
    assert node.offered() == {GPU: 0, OTHER_GPU: 1}
    assert api.get(path, LATEST)["status"] == "maintaining"

    api.expect(204, "POST", f"{path}/enable")
    assert node.offered() == {GPU: 1, OTHER_GPU: 1}
    assert api.get(path, LATEST)["status"] == "enabled"


def test_deployables_are_named_as_their_providers(api):
    node = api.add_node(chips=2)
    providers = node.providers()

    listed = {one["name"]: one for one in api.get("/deployables")["deployables"]}

    gpu = listed.pop(providers[GPU].name)
    assert (gpu["rp_uuid"], gpu["num_accelerators"]) == (providers[GPU].uuid, 1)
    assert {"rc": "PGPU"} in json.loads(gpu["attributes_list"])
    assert [chip["rp_uuid"] for chip in listed.values()] == [providers[GROUP].uuid] * 2
    assert api.get(f"/deployables/{gpu['name']}") == gpu
    by_name = f"/deployables?filters.field=name&filters.value={gpu['name']}"
    assert api.get(by_name) == {"deployables": [gpu]}
    assert api.get("/deployables", name="gpu_0@nowhere") == {"deployables": []}


def test_a_device_is_found_by_the_address_that_people_paste(api_on_each_engine):
    api = api_on_each_engine
    node, other = api.add_node(gpus=2, chips=2), api.add_node(gpus=0)
    uuid = node.devices()[GPU].uuid

    for name in ("3b:00.0", "00000000:3B:00.0", "pci:0000:3b:00.0", "GPU_3B:00.0"):
        assert api.get(f"/devices/{name}@{node.name}")["uuid"] == uuid
    for wrong in (f"fpga_3b:00.0@{node.name}", f"3b:00.0@{other.name}", f"3b:00@{node.name}"):
        assert api.expect(404, "GET", f"/devices/{wrong}") == f"no device is named {wrong}"
    assert "name its chips" in api.expect(404, "GET", f"/devices/{GROUP}@{node.name}")
    assert len(api.get("/devices", type="gpu", vendor="0x10DE")["devices"]) == 2


def test_a_provider_s_shortened_name_finds_its_device(api):
    node = api.add_node(name=unique("h" * 185))
    [deployable] = api.get("/deployables")["deployables"]

    assert len(deployable["name"]) == 200
    for name in (deployable["name"], f"{GPU}@{node.name}"):
        assert api.get(f"/devices/{name}")["uuid"] == deployable["uuid"]


def test_an_operator_s_attributes_act_and_survive_reports(api_on_each_engine):
    api = api_on_each_engine
    node = api.add_node()
    device_id = node.devices()[GPU].id
    wanted = {"rack": "b7", "trait9": "CUSTOM_GOLD", "rc": "CUSTOM_T4"}
    made = []
    for key, value in wanted.items():
        body = {"attribute": {"deployable_id": str(device_id), "key": key, "value": value}}
        made.append(api.expect(201, "POST", "/attributes", body))

    provider = node.providers()[GPU]
    assert (list(provider.inventories), "CUSTOM_GOLD" in provider.traits) == (["CUSTOM_T4"], True)

    node.tree.set("0000:3b:00.0", {"numa_node": 1})
    node.sync()
    assert set(wanted.items()) <= set(attributes(api, deployable_id=device_id))
    assert attributes(api, key="rc") == [("rc", "CUSTOM_T4")]
    shown = json.loads(api.get("/deployables")["deployables"][0]["attributes_list"])
    assert [entry for entry in shown if "rc" in entry] == [{"rc": "CUSTOM_T4"}]
    pairs = sorted(pair for entry in shown for pair in entry.items())
    assert pairs == sorted(attributes(api, deployable_id=device_id))
    assert api.get("/accel/devices")["devices"][0]["resource_class"] == "CUSTOM_T4"

    for attribute in made:
        assert api.get(f"/attributes/{attribute['uuid']}") == attribute
        api.expect(204, "DELETE", f"/attributes/{attribute['uuid']}")
    provider = node.providers()[GPU]
    assert (list(provider.inventories), "CUSTOM_GOLD" in provider.traits) == (["PGPU"], False)
    assert attributes(api, key="rc") == [("rc", "PGPU")]


def test_attributes_that_would_do_nothing_or_harm_are_refused(api):
    node = api.add_node()
    api.boot(node)
    before = attributes(api)

    def refusal(status, key, value, deployable=f"{GPU}@{node.name}"):
        body = {"deployable_id": deployable, "key": key, "value": value}
        return api.expect(status, "POST", "/attributes", body)

    assert "once it is free" in refusal(409, "rc", "CUSTOM_T4")
    assert "resource class" in refusal(400, "rc", "VCPU")
    assert "agent's" in refusal(400, "trait7", "CUSTOM_ACCEL_MANAGED")
    assert "must start with CUSTOM_" in refusal(400, "trait7", "COMPUTE_MANAGED_PCI_DEVICE")
    assert "no deployable" in refusal(404, "rack", "b7", deployable=999)
    [drivers] = api.get("/attributes", key="rc")["attributes"]
    assert "is the driver's" in api.expect(
        409, "DELETE", f"/attributes/{drivers['uuid']}", code="accel.conflict"
    )
    assert attributes(api) == before


def test_a_device_takes_only_so_many_attributes(api, monkeypatch):
    monkeypatch.setattr("accel_agent.api.v2.attributes.MAX_ATTRIBUTES", 1)
    body = {"deployable_id": api.add_node().devices()[GPU].id, "value": ""}
    api.expect(201, "POST", "/attributes", body | {"key": "rack"})
    assert "at most 1 attributes" in api.expect(409, "POST", "/attributes", body | {"key": "row"})


def test_an_attribute_is_stored_while_the_agent_is_down(api):
    node = api.add_node()
    node.wire.down = True
    body = {"deployable_id": node.devices()[GPU].id, "key": "trait9", "value": "custom_gold"}

    made = api.expect(201, "POST", "/attributes", body)

    assert made["uuid"] in api.expect(409, "POST", "/attributes", body, code="accel.duplicate")
    node.sync()
    assert "CUSTOM_GOLD" in node.providers()[GPU].traits


@pytest.mark.parametrize("suffix", ["", "/{uuid}"])
def test_programming_is_asked_of_the_agent_and_its_refusal_is_shown(api, suffix):
    node = api.cloud.add_node()
    node.tree.add_fpga("0000:5e:00.0")
    node.sync()
    [device] = node.devices().values()
    path = f"/deployables/{device.uuid}/program" + suffix.format(uuid=device.uuid)
    patch = [{"op": "replace", "path": "/program", "value": [{"image_uuid": new_uuid()}]}]

    assert "program_fpgas" in api.expect(409, "PATCH", path, patch)

    node.wire.hook = lambda method, deliver: {"result": None} if method == "prepare" else deliver()
    assert (
        api.expect(200, "PATCH", path, patch)["bitstream_id"] == patch[0]["value"][0]["image_uuid"]
    )


def test_reads_work_while_the_conductor_is_down(api):
    node = api.add_node()
    instance, _ = api.boot(node)
    paths = ["/devices", "/deployables", "/attributes", f"{REQUESTS}?instance={instance}"]
    paths += [f"/accel/{name}" for name in ("devices", "hosts", "capacity", "requests", "audit")]
    before = [api.get(path) for path in paths]

    def down(*arguments):
        raise Unavailable("the conductor did not answer in time")

    cloud, nobody = api.cloud, SimpleNamespace(set_device_disabled=down)
    api.app = create_app(cloud.conf, cloud.database, nobody, cloud.placement_client)

    assert [api.get(path) for path in paths] == before
    assert "conductor" in api.expect(503, "POST", f"/devices/{GPU}@{node.name}/disable")
