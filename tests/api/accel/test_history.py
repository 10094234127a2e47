"""`device history` and `instance explain`."""

import logging
from datetime import timedelta

import sqlalchemy as sa

from accel_agent.api.app import create_app
from accel_agent.common.errors import Unavailable
from accel_agent.db.events import Event
from accel_agent.db.models import Attachment, now
from accel_agent.records import history
from tests.support import as_nova
from tests.support.api import GPU, OTHER_GPU, new_api, user
from tests.support.cloud import new_uuid
from tests.support.constants import GROUP
from tests.support.hosts import serial
from tests.support.steps import restart_agent

ADDRESS = GPU.removeprefix("gpu_")


def story(api, name, *fields):
    entries = api.get(f"/accel/devices/{name}/history")["history"]
    return [tuple(entry[field] for field in ("event", *fields)) for entry in entries]


def test_a_card_is_followed_by_its_serial_through_a_swap_a_move_and_a_purge(api, caplog):
    caplog.set_level(logging.INFO)
    # Without RPC between them, as in `accel standalone`, so that the caller is known.
    cloud = api.cloud
    api.app = create_app(
        api.conf, cloud.database, cloud.conductor.operations, cloud.placement_client
    )
    first, second = cloud.add_node(), cloud.add_node()
    here, there = f"{GPU}@{first.name}", f"{GPU}@{second.name}"
    first.tree.add_gpu(ADDRESS, **serial(1))
    first.sync()
    instance = first.boot(GPU)
    first.delete(instance)
    assert f"Bound {here} to {instance}" in caplog.text
    assert f"Released {here} from {instance}" in caplog.text
    api.expect(200, "POST", f"/accel/devices/{here}/disable", {"reason": "bad HBM"})
    first.tree.remove(ADDRESS)
    first.tree.add_gpu(ADDRESS, **serial(2))
    first.sync()
    second.tree.add_gpu(ADDRESS, **serial(1))
    second.sync()

    assert story(api, here, "instance_uuid", "user")[:4] == [
        ("appeared", None, None),
        ("bound", instance, None),
        ("released", instance, None),
        ("disabled", None, "admin"),
    ]
    assert ("disabled", "disabled: bad HBM") in story(api, here, "detail")
    assert ("swapped",) in story(api, here)
    travels = story(api, there, "device")
    assert sorted(travels) == sorted(
        [(kind, here) for kind in ("appeared", "bound", "released", "disabled", "removed")]
        + [("appeared", there)]
    )

    mark = second.devices()[GPU].spec.serial
    second.tree.remove(ADDRESS)
    second.sync()
    api.expect(200, "DELETE", f"/accel/devices/{there}")
    assert story(api, there, "user")[-2:] == [("withheld", None), ("purged", "admin")]
    assert story(api, f"serial:{mark}") == story(api, there)
    assert story(api, f"3B:00.0@{second.name}") == story(api, there)
    assert "no card has had" in api.expect(404, "GET", "/accel/devices/serial:0/history")


def test_a_flapping_card_cannot_fill_the_table_or_push_out_the_rest(api, monkeypatch):
    monkeypatch.setattr(history, "KEPT", 2)
    node = api.add_node()
    node.keep_agent()
    for responding in (False, True) * 4:
        node.tree.set_responding(ADDRESS, responding)
        node.sync()
    kinds = [kind for (kind,) in story(api, f"{GPU}@{node.name}")]
    assert kinds == ["appeared", "withheld", "restored", "withheld", "restored"]
    (_, reason), (_, ended) = story(api, f"{GPU}@{node.name}", "detail")[-2:]
    assert ended == f"the reason was: {reason}"
    page = api.get(f"/accel/devices/{GPU}@{node.name}/history", limit=1)
    assert (len(page["history"]), len(page["warnings"])) == (1, 1)

    api.cloud.execute(sa.update(Event).values(created_at=now().replace(year=2020, day=1)))
    api.cloud.conductor.sweep()
    assert story(api, f"{GPU}@{node.name}") == [("appeared",)]


def test_a_failed_bind_keeps_its_instance_and_its_reason(api, caplog):
    node = api.add_node(chips=4)
    for group, name in (({"resources:PGPU": 1}, GPU), ({"resources:CUSTOM_INFERENTIA": 4}, GROUP)):
        server = as_nova.claim(api, node, api.new_profile(group))
        if name == GPU:
            node.tree.set_responding(ADDRESS, False)
        else:
            api.expect(200, "POST", f"/accel/hosts/{node.name}/disable", {"reason": "rack move"})
        reason = as_nova.bind(api, server, status=409)
        answer = api.get(f"/accel/instances/{server.uuid}")
        [failure], [claim], [problem] = answer["history"], answer["claims"], answer["problems"]
        assert (failure["event"], failure["detail"]) == ("bind failed", reason)
        assert failure["device"] == claim["provider"] == f"{name}@{node.name}"
        assert "claimed and not bound" in problem
        assert f"The bind of {server.uuid} failed: {reason}" in caplog.text


def test_an_instance_with_a_dead_card_is_told_what_to_do(api):
    node = api.add_node()
    instance, _ = api.boot(node)
    assert api.get(f"/accel/instances/{instance}")["problems"] == []
    node.tree.remove(ADDRESS)
    node.sync()
    [problem] = api.get(f"/accel/instances/{instance}")["problems"]
    assert "missing" in problem
    assert "shelve and unshelve" in problem
    assert "profile check" in api.get(f"/accel/instances/{new_uuid()}")["problems"][0]


def test_a_member_is_told_of_its_own_servers_and_of_no_place(api):
    node, member = api.add_node(gpus=2), user("project")
    profile = api.new_profile()
    running, failed = as_nova.boot(api, node, profile), as_nova.claim(api, node, profile)
    for name in (GPU, OTHER_GPU):
        node.tree.set_responding(name.removeprefix("gpu_"), False)
    as_nova.bind(api, failed, status=409)
    api.expect(200, "POST", f"/accel/hosts/{node.name}/disable", {"reason": "for ACME"})

    dead, unbuilt = (api.get(f"/accel/instances/{s.uuid}", member) for s in (running, failed))
    assert dead["summary"] == "The server has 1 \N{MULTIPLICATION SIGN} NVIDIA T4."
    assert "shelve and unshelve" in dead["problems"][0]
    assert [entry["event"] for entry in unbuilt["history"]] == ["bind failed"]
    assert "claimed and not bound" in unbuilt["problems"][0]
    uuids = [row.uuid for row in node.devices().values()]
    for secret in (node.name, "0000:", "ACME", *uuids):
        assert secret not in str([dead, unbuilt])

    refusals = {
        api.expect(404, "GET", f"/accel/instances/{uuid}", None, user("b")).replace(uuid, "")
        for uuid in (running.uuid, failed.uuid, new_uuid())
    }
    assert len(refusals) == 1
    refusal = api.expect(400, "GET", "/accel/instances/a%2F%2Fb", None, member)
    assert '"a//b", so give its UUID' in refusal


def test_cleaning_and_an_operators_word_are_told_apart(api):
    node = api.cloud.add_node(config="[hardware]\nclean_command = gpu=/bin/true\n")
    node.tree.add_gpu(ADDRESS)
    restart_agent(node, node.config)
    node.delete(node.boot(GPU))
    as_nova.finish_releases(node)
    node.tree.set_aer(ADDRESS, fatal=1)
    node.sync()
    api.expect(200, "POST", f"/accel/devices/{GPU}@{node.name}/clear")
    kinds = [kind for (kind,) in story(api, f"{GPU}@{node.name}")]
    assert kinds == ["appeared", "bound", "released", "cleaned", "withheld", "cleared", "restored"]


def test_the_latest_entries_are_the_latest_and_paging_back_loses_none(
    placement, tmp_path, database_url
):
    with new_api(placement, tmp_path, database_url) as api:
        node = api.add_node()
        row, start = node.devices()[GPU], now() + timedelta(hours=1)
        card = {"device_uuid": row.uuid, "device_name": GPU, "identity": row.spec.identity}
        # As on a card with vGPUs, whose first tenant stays longest.
        for minutes in ((0, 9), (1, 2), (3, 4), (5, 6), (6, 7)):
            since, until = (start + timedelta(minutes=n) for n in minutes)
            times = {"bound_at": since, "unbound_at": until, "ended_at": until}
            api.cloud.execute(sa.insert(Attachment).values(**card, **times))
        path = f"/accel/devices/{row.uuid}/history"
        whole = api.get(path)["history"]

        page = api.get(path, limit=3)
        assert page["history"] == whole[-3:]
        before = api.get(path, end=page["warnings"][0].split()[-1])["history"]
        assert before[: len(whole) - 3] == whole[:-3]


def test_a_flapping_link_does_not_push_out_a_fault(api, monkeypatch):
    monkeypatch.setattr(history, "KEPT", 1)
    node = api.add_node()
    node.tree.set_aer(ADDRESS, fatal=1)
    node.sync()
    node.tree.remove(ADDRESS)
    node.sync()
    assert ("withheld", "1 fatal PCIe error") in [
        (kind, detail[:18]) for kind, detail in story(api, f"{GPU}@{node.name}", "detail")
    ]


def test_a_cleared_card_that_still_fails_is_explained_by_its_health(api):
    node = api.add_node()
    instance, _ = api.boot(node)
    node.tree.set_aer(ADDRESS, fatal=2)
    node.sync()
    api.expect(200, "POST", f"/accel/devices/{GPU}@{node.name}/clear")
    [problem] = api.get(f"/accel/instances/{instance}")["problems"]
    assert "2 fatal PCIe errors" in problem


def test_without_placement_no_instance_is_said_to_have_claimed_nothing(api, monkeypatch):
    def down(instance):
        raise Unavailable("Placement does not answer")

    instance = api.add_node().claim(GPU)
    monkeypatch.setattr(api.cloud.placement_client, "claims", down)
    answer = api.get(f"/accel/instances/{instance}")
    assert (answer["problems"], len(answer["warnings"])) == ([], 1)
