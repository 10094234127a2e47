import dataclasses
from uuid import UUID

import pytest
import sqlalchemy as sa

from accel_agent.db import queries
from accel_agent.db.models import UNKNOWN_CARD, Attachment, DeviceRow
from tests.support.api import GPU, OTHER_GPU, REQUESTS, binding, unbinding
from tests.support.cloud import new_uuid
from tests.support.constants import GROUP, NOWHERE
from tests.support.proxy import Answer
from tests.support.steps import addresses


def states(api, **query):
    return [arq["state"] for arq in api.get(REQUESTS, **query)["arqs"]]


def test_a_profile_gives_one_request_for_each_unit(shared_api):
    name = shared_api.new_profile({"resources:VGPU": 2}, {"resources:FPGA": 1})
    body = {"device_profile_name": name, "device_profile_group_id": None}

    arqs = shared_api.expect(201, "POST", REQUESTS, body)["arqs"]

    assert [arq["device_profile_group_id"] for arq in arqs] == [0, 0, 1]
    assert shared_api.get(REQUESTS)["arqs"][-3:] == arqs
    assert shared_api.get(f"{REQUESTS}/{arqs[0]['uuid']}") == arqs[0]
    unbound = {"state": "Initial", "attach_handle_type": "", "attach_handle_info": {}}
    assert unbound.items() <= arqs[0].items()


def test_what_nova_does_from_boot_to_delete(api_on_each_engine):
    api = api_on_each_engine
    node = api.add_node()
    instance, [uuid] = api.boot(node)

    [arq] = api.get(REQUESTS, instance=instance)["arqs"]
    assert (arq["uuid"], arq["state"], arq["hostname"]) == (uuid, "Bound", node.name)
    assert (arq["device_rp_uuid"], arq["attach_handle_type"]) == (node.providers()[GPU].uuid, "PCI")
    address = {"domain": "0000", "bus": "3b", "device": "00", "function": "0"}
    assert arq["attach_handle_info"] == address

    for _ in range(2):
        api.expect(204, "DELETE", f"{REQUESTS}?instance={instance}")
    assert api.get(REQUESTS) == {"arqs": []}


def test_a_vgpu_s_handle_names_its_parent_and_type(api):
    node = api.cloud.add_node(config="[gpu]\nvgpu_types = 0000:3b:00.0=nvidia-222\n")
    node.tree.add_vgpu_parent("0000:3b:00.0")
    node.sync()

    instance, _ = api.boot(node, amount=2)

    first, second = api.get(REQUESTS, instance=instance)["arqs"]
    assert first["attach_handle_type"] == "MDEV"
    assert {"bus": "3b", "asked_type": "nvidia-222"}.items() <= first["attach_handle_info"].items()
    assert first["attach_handle_uuid"] != second["attach_handle_uuid"]


def test_linked_chips_are_listed_in_index_order(api):
    instance, _ = api.boot(api.add_node(gpus=0, chips=4), GROUP, 4)
    arqs = api.get(REQUESTS, instance=instance)["arqs"]
    assert [arq["attach_handle_info"]["device"] for arq in arqs] == ["1c", "1d", "1e", "1f"]


def test_a_patch_binds_all_or_nothing(api):
    node, instance = api.add_node(gpus=2), new_uuid()
    first, second = api.new_requests({"resources:PGPU": 1}, {"resources:PGPU": 1})
    api.expect(204, "POST", f"/devices/{OTHER_GPU}@{node.name}/disable")
    providers = node.providers()
    patch = binding([first], node, providers[GPU].uuid, instance)
    patch |= binding([second], node, providers[OTHER_GPU].uuid, instance)

    assert "disabled" in api.expect(409, "PATCH", REQUESTS, patch, code="accel.device_withheld")
    assert states(api) == ["Initial", "Initial"]


def test_one_request_is_unbound_and_bound_again_by_its_own_path(api):
    node = api.add_node()
    instance, [uuid] = api.boot(node)

    api.expect(202, "PATCH", f"{REQUESTS}/{uuid}", unbinding([uuid]))
    arq = api.get(f"{REQUESTS}/{uuid}")
    assert (arq["state"], arq["instance_uuid"], arq["attach_handle_info"]) == ("Unbound", None, {})

    patch = binding([uuid], node, node.providers()[GPU].uuid, instance)
    assert "in the path" in api.expect(400, "PATCH", f"{REQUESTS}/{new_uuid()}", patch)
    api.expect(202, "PATCH", f"{REQUESTS}/{uuid}", patch)
    assert states(api, instance=instance) == ["Bound"]


def add(path, value):
    return {"op": "add", "path": path, "value": value}


PLACE = [add("/hostname", "a"), add("/device_rp_uuid", new_uuid())]


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        (PLACE, "lacks /instance_uuid"),
        ([*PLACE, add("/instance_uuid", "vm-1")], "/instance_uuid must be a UUID"),
        ([*PLACE, add("/state", "Bound")], "/project_id, not '/state'"),
        ([*PLACE, PLACE[0]], "/hostname twice"),
        ([*PLACE, {"op": "remove", "path": "/instance_uuid"}], "both adds and removes"),
        ([{"op": "replace", "path": "/hostname"}], "op must be add or remove"),
        ({}, "must be a list"),
    ],
)
def test_bad_patches(shared_api, patch, words):
    assert words in shared_api.expect(400, "PATCH", REQUESTS, {new_uuid(): patch})


@pytest.mark.parametrize("query", ["", "?instance=", "?arqs=", f"?arqs=a&instance={UUID(int=1)}"])
def test_a_delete_that_names_nothing_deletes_nothing(shared_api, query):
    [uuid] = shared_api.new_requests()
    shared_api.expect(400, "DELETE", REQUESTS + query)
    assert shared_api.cloud.requests(uuid=uuid)


def test_requests_that_are_gone_do_not_save_the_others(api):
    _, [bound] = api.boot(api.add_node())
    [unbound], gone = api.new_requests(), new_uuid()

    message = api.expect(404, "DELETE", f"{REQUESTS}?arqs={gone},{bound},{unbound}")

    assert message == f"no accelerator request has the UUID {gone}"
    assert api.cloud.requests() == []


def test_deleting_unbound_requests_spares_one_that_was_bound_meanwhile(api):
    _, [bound] = api.boot(api.add_node())
    api.new_requests()

    api.cloud.database.transact(queries.delete_unbound)

    assert [request.uuid for request in api.cloud.requests()] == [bound]


def test_a_delete_needs_neither_the_agent_nor_placement(api):
    node = api.add_node(gpus=0, chips=4)
    instance, _ = api.boot(node, GROUP, 2)
    node.wire.down = True
    api.cloud.proxy.hook = lambda request: Answer(503)

    api.expect(204, "DELETE", f"{REQUESTS}?instance={instance}")
    assert api.cloud.requests() == []


def test_a_bind_in_progress_is_not_resolved(api):
    instance, _ = api.boot(api.add_node())
    assert states(api, instance=instance, bind_state="resolved") == ["Bound"]

    api.cloud.execute(sa.update(Attachment).values(pending=new_uuid()))

    api.expect(
        423,
        "GET",
        f"{REQUESTS}?instance={instance}&bind_state=resolved",
        code="accel.bind_in_progress",
    )
    assert states(api, instance=instance) == ["BindStarted"]
    api.expect(400, "GET", f"{REQUESTS}?bind_state=bound")


@pytest.mark.parametrize(("replacement", "hold"), [(None, "missing"), ("10de:20b5", "changed")])
def test_a_reboot_never_gets_a_card_that_left_or_was_replaced(api, replacement, hold):
    node = api.add_node()
    instance, [uuid] = api.boot(node)
    node.tree.remove("0000:3b:00.0")
    if replacement:
        node.tree.add_gpu("0000:3b:00.0", replacement)
    node.sync()

    assert (list(node.devices()[GPU].holds), addresses(api, instance)) == ([hold], [NOWHERE])
    [listed] = api.get("/accel/requests", instance=instance)["requests"]
    assert (listed["uuid"], listed["device"]) == (uuid, f"{GPU}@{node.name}")
    if replacement:
        api.expect(200, "POST", f"/accel/devices/{GPU}@{node.name}/clear")
        assert addresses(api, instance) == ["0000:3b:00.0"]
    api.expect(204, "DELETE", f"{REQUESTS}?instance={instance}")
    assert api.cloud.requests() == []


def test_an_imported_card_that_no_driver_knows_is_there_until_it_is_seen_gone(api):
    node = api.add_node()
    instance, _ = api.boot(node)
    node.config = "[gpu]\nexclude = 10de\n"
    node.sync()

    def as_imported(session):
        row = session.scalars(sa.select(DeviceRow)).one()
        row.describe(dataclasses.replace(row.spec, identity=UNKNOWN_CARD))
        row.in_place = None

    api.cloud.database.transact(as_imported)
    assert node.devices()[GPU].state == "missing"
    assert addresses(api, instance) == ["0000:3b:00.0"]

    node.tree.remove("0000:3b:00.0")
    node.sync()
    assert addresses(api, instance) == [NOWHERE]


def test_a_disabled_card_still_reaches_the_instance_that_holds_it(api):
    node = api.add_node()
    instance, _ = api.boot(node)
    api.expect(204, "POST", f"/devices/{GPU}@{node.name}/disable")
    assert states(api, instance=instance) == ["Bound"]
