"""What a tenant, or a node's credentials, can see and do."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
import sqlalchemy as sa

from accel_agent.agent import passes
from accel_agent.api.accel import audit
from accel_agent.common.errors import HostRefused
from accel_agent.db.models import Attachment, Request, now
from accel_agent.rpc.messages import Inventory, Outcome, Report
from accel_drivers import Scan
from tests.support.api import REQUESTS, new_api, user
from tests.support.cloud import unique
from tests.support.hosts import GPU_A, A, gpu_node, holds
from tests.support.steps import settle

MANY = {"resources:VGPU": 256}


def test_only_admins_and_nova_see_where_a_request_is_bound(cloud, api):
    node, nova = gpu_node(cloud, A), user("tenant", through_nova=True)
    instance, [uuid] = api.boot(node, headers=nova)
    for headers, sees in ((user("tenant", "reader"), False), (nova, True)):
        listed = api.get(REQUESTS, headers, instance=instance)["arqs"]
        for view in (*listed, api.get(f"{REQUESTS}/{uuid}", headers)):
            assert (bool(view["hostname"]), bool(view["device_rp_uuid"])) == (sees, sees)
            assert view["attach_handle_info"]["bus"] == "3b"


def test_a_project_has_a_limit_of_unbound_requests_even_in_a_race(
    placement, database_url, tmp_path
):
    with new_api(placement, tmp_path, database_url) as api, ThreadPoolExecutor(8) as pool:
        bodies = [{"device_profile_name": api.new_profile(MANY)} for _ in range(8)]
        answers = list(pool.map(lambda body: api.send("POST", REQUESTS, body, user("a")), bodies))
        assert sorted(answer.status_code for answer in answers) == [201] * 4 + [409] * 4
        assert "limit of 1024" in api.expect(
            409, "POST", REQUESTS, bodies[0], user("a"), code="accel.too_many_requests"
        )
        api.expect(201, "POST", REQUESTS, bodies[0], user("b"))


def test_unbound_requests_expire_and_never_overfill_the_audit(cloud, api, monkeypatch):
    monkeypatch.setattr(audit, "PAGE_SIZE", 100)
    _, bound = api.boot(gpu_node(cloud, A))
    api.new_requests(MANY)
    cloud.execute(sa.update(Request).values(created_at=now() - timedelta(minutes=61)))
    fresh = api.new_requests()
    assert len(api.get("/accel/audit")["findings"]) == 100
    cloud.conductor.sweep()
    assert [request.uuid for request in cloud.requests()] == bound + fresh


def test_history_is_pruned_after_its_retention_period(cloud):
    node = gpu_node(cloud, A)
    instances = [node.boot(GPU_A)]
    for days in (401, 399):
        node.delete(instances[-1])
        ended = sa.update(Attachment).values(ended_at=now() - timedelta(days=days))
        cloud.execute(ended.where(Attachment.instance_uuid == instances[-1]))
        instances.append(node.boot(GPU_A))
    cloud.conductor.sweep()
    assert [each.instance_uuid for each in cloud.attachments()] == instances[1:]


@pytest.mark.parametrize("machine_id", [None, "another"])
def test_nobody_speaks_for_a_host_without_its_machine_id(cloud, eraser, machine_id):
    eraser.stall()
    node = cloud.add_node(config=f"[hardware]\nclean_command = gpu={eraser.path}\n")
    node.tree.set_machine_id(unique())
    node.tree.add_gpu(A)
    agent = node.keep_agent()
    node.sync()
    node.delete(node.boot(GPU_A))
    [directive] = node.sync().devices
    reports, before = cloud.reports.client, cloud.host(node.name)

    liar = replace(passes.sender(agent._conf), machine_id=machine_id)
    report = Report(sender=liar, root_uuid=node.root_uuid, root_name=node.name, digest="")
    answer = reports.report(report)
    assert answer.devices == ()
    lie = Inventory(ticket=answer.ticket, scan=Scan(), deleted_roots=(node.root_uuid,))
    with pytest.raises(HostRefused):
        reports.report(replace(report, inventory=lie))
    with pytest.raises(HostRefused):
        reports.cleaned_by(liar, directive.uuid, directive.cleaning, None)
    reports.complain(liar, "a lie")
    problems = {directive.uuid: "a lie"}
    outcome = Outcome(host=node.name, ticket=answer.ticket, confirmed={}, problems=problems)
    reports.confirm(replace(outcome, machine_id=machine_id))

    after = cloud.host(node.name)
    assert (after.protocol, after.confirmed) == (before.protocol, before.confirmed)
    assert holds(node) == {GPU_A: {"dirty"}}
    eraser.go_on()
    settle(node)
    assert holds(node) == {}
