from datetime import timedelta

import sqlalchemy as sa

from accel_agent.db.models import Attachment, Host, Request, now
from tests.support.api import GPU, OTHER_GPU
from tests.support.cloud import new_uuid
from tests.support.constants import GROUP
from tests.support.proxy import Answer


def findings(api):
    return [
        (one["problem"], one["request_uuid"] or one["instance_uuid"], one["freeable"])
        for one in api.get("/accel/audit")["findings"]
    ]


def free(api, uuids):
    return api.expect(200, "POST", "/accel/audit/free", {"requests": uuids})


def test_requests_that_nova_never_deleted_are_listed_and_freed_only_when_asked(api):
    node = api.add_node(gpus=1, chips=4)
    _, healthy = api.boot(node, GPU)
    gone, leftovers = api.boot(node, GROUP, 2)
    assert findings(api) == []

    api.cloud.placement.release(gone)
    assert findings(api) == [("leftover", uuid, True) for uuid in leftovers]
    assert len(api.cloud.requests()) == 3

    assert free(api, leftovers + healthy) == {"freed": leftovers, "kept": healthy}
    assert findings(api) == []
    assert [request.uuid for request in api.cloud.requests()] == healthy


def test_an_allocation_is_listed_and_never_deleted(api):
    node = api.add_node(gpus=2)
    gone, [leftover] = api.boot(node, GPU)
    api.cloud.placement.release(gone)
    # The usage now equals the bindings, and still they disagree.
    claimed = node.claim(GPU)

    assert findings(api) == [("leftover", leftover, True), ("not-bound", claimed, False)]
    free(api, [leftover])
    assert findings(api) == [("not-bound", claimed, False)]
    assert api.cloud.placement.allocations(claimed)


def test_a_request_is_judged_again_before_it_is_freed(api):
    node = api.add_node()
    instance, uuids = api.boot(node)
    api.cloud.placement.release(instance)
    assert findings(api) == [("leftover", uuids[0], True)]

    node.claim(GPU, instance=instance)
    assert free(api, uuids) == {"freed": [], "kept": uuids}


def test_what_may_be_in_use_is_never_freed(api):
    node = api.add_node(gpus=2)
    running, [unallocated] = api.boot(node, GPU)
    assert api.cloud.placement.claim(running, {node.root_uuid: {"VCPU": 1}})
    building, [in_flight] = api.boot(node, OTHER_GPU)
    api.cloud.placement.release(building)
    api.cloud.execute(
        sa.update(Attachment).filter_by(instance_uuid=building).values(pending=new_uuid())
    )

    uuids = [unallocated, in_flight]
    assert findings(api) == [("not-allocated", uuid, False) for uuid in uuids]
    assert free(api, uuids)["freed"] == []


def test_an_instance_that_was_evacuated_leaves_a_leftover(api):
    dead, living = api.add_node(), api.add_node()
    instance, [uuid] = api.boot(dead)
    assert api.cloud.placement.claim(instance, {living.root_uuid: {"VCPU": 1}})

    assert findings(api) == [("leftover", uuid, True)]
    assert api.get("/accel/audit", host=living.name) == {"findings": []}


def test_a_host_whose_root_is_not_known_yet_is_judged_by_its_instances(api):
    node = api.add_node()
    instance, [uuid] = api.boot(node)
    forget_root = sa.update(Host).values(root_uuid=None)
    api.cloud.database.transact(lambda session: session.execute(forget_root))
    assert findings(api) == []

    assert api.cloud.placement.claim(instance, {node.root_uuid: {"VCPU": 1}})
    assert findings(api) == [("not-allocated", uuid, False)]


def test_unbound_requests_count_after_an_hour(api):
    old, fresh = api.new_requests({"resources:PGPU": 2})
    past = now() - timedelta(minutes=61)
    api.cloud.execute(sa.update(Request).filter_by(uuid=old).values(created_at=past))

    assert findings(api) == [("never-bound", old, True)]
    assert free(api, [old, fresh]) == {"freed": [old], "kept": [fresh]}


def test_without_placement_nothing_counts_as_left_over(api):
    _, uuids = api.boot(api.add_node())
    api.cloud.proxy.hook = lambda request: Answer(503)

    assert "needs Placement" in api.expect(503, "GET", "/accel/audit")
    api.expect(503, "POST", "/accel/audit/free", {"requests": uuids})
    assert len(api.cloud.requests()) == 1
