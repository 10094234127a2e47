"""`openstack accelerator`, as python-openstackclient 10 and as 9 with python-cyborgclient."""

import json

import pytest

from accel_agent.api.http import call
from tests.support.api import GPU, OTHER_GPU


@pytest.fixture(params=["openstack", "openstack9"])
def stock(request):
    return request.getfixturevalue(request.param)


def test_devices(api, stock, monkeypatch):
    monkeypatch.setattr(call.Call.page, "__defaults__", (1,))
    node = api.add_node(gpus=2)
    instance = node.claim(GPU)

    held, free = stock.json("accelerator device list")
    board = json.loads(held["std_board_info"])
    assert (board["address"], board["holders"]) == ("0000:3b:00.0", [instance])

    stock(f"accelerator device disable {free['uuid']}")
    assert node.offered()[OTHER_GPU] == 0
    shown = stock.json(f"accelerator device show {free['uuid']}")
    assert json.loads(shown["std_board_info"])["state"] == "disabled"
    stock(f"accelerator device enable {free['uuid']}")
    assert node.offered()[OTHER_GPU] == 1


def test_deployables_and_attributes(api, stock):
    node = api.add_node()

    [deployable] = stock.json("accelerator deployable list")
    shown = stock.json(f"accelerator deployable show {GPU}@{node.name}")
    assert shown["uuid"] == deployable["uuid"]

    create = f"accelerator device attribute create {deployable['device_id']} trait9 CUSTOM_GOLD"
    made = stock.json(create)
    assert "CUSTOM_GOLD" in node.providers()[GPU].traits
    assert made["uuid"] in stock("accelerator device attribute list")
    stock(f"accelerator device attribute delete {made['uuid']}")
    assert "CUSTOM_GOLD" not in node.providers()[GPU].traits


def test_profiles_and_requests(api, stock):
    groups = [{"resources:PGPU": "1"}]
    stock(f"accelerator device profile create one_gpu '{json.dumps(groups)}'")
    assert stock.json("accelerator device profile show one_gpu")["groups"] == groups

    made = stock.json("accelerator arq create one_gpu")

    _, [bound] = api.boot(api.add_node())
    assert [arq["state"] for arq in stock.json("accelerator arq list")] == ["Initial", "Bound"]
    used = stock.json(f"accelerator arq show {bound}")["device_profile_name"]
    refused = stock.run(f"accelerator device profile delete {used}", status=1)
    assert "in use by 1 accelerator request" in refused.stderr
    assert stock.json(f"accelerator arq unbind {bound}")["state"] == "Unbound"
    stock(f"accelerator arq delete {made['uuid']} {bound}")
    assert api.cloud.requests() == []


def test_programming(api, stock, glance):
    node = api.cloud.add_node()
    node.tree.add_fpga("0000:5e:00.0")
    node.sync()
    [card] = node.devices().values()
    image = glance.add_image(b"a bitstream")
    # The agent's part is tested with the hardware work.
    node.wire.hook = lambda method, deliver: {"result": None} if method == "prepare" else deliver()

    stock(f"accelerator deployable program {card.uuid} {image}")

    assert node.devices()[card.name].bitstream_id == image


def test_the_same_cloud_entry_drives_placement(api, openstack):
    node = api.add_node()
    names = openstack(f"resource provider list --in-tree {node.root_uuid} -f value -c name")
    assert sorted(names.split()) == [f"{GPU}@{node.name}", node.name]
