"""Binds that race with each other, with operators, and with late reports."""

import json
import threading

import pytest
import sqlalchemy as sa

from accel_agent.common.errors import Conflict
from accel_agent.conductor.service import Conductor
from accel_agent.db.database import Database
from accel_agent.db.models import Attachment
from accel_agent.rpc import objects
from tests.support.api import message_of
from tests.support.cloud import Cloud, new_uuid
from tests.support.constants import GPU, GROUP, PGPU
from tests.support.hosts import offered, provider_of, taken

NAME = f"gpu_{GPU}"


@pytest.fixture
def big_cloud(placement, server_database_url, tmp_path):
    """With `conductors` that share nothing but the database server, and one `node`."""
    with Cloud(placement, server_database_url, tmp_path) as cloud:
        node = cloud.node = cloud.add_node()
        node.tree.add_gpu(GPU)
        node.chips = node.tree.add_neuron("inf1", 4)
        node.keep_agent()
        node.sync()
        database = Database(cloud.conf)
        second = Conductor(cloud.conf, database, cloud.placement_client, lambda *_: node.agent)
        cloud.conductors = [cloud.conductor, second]
        yield cloud
        database.engine.dispose()


def race(cloud, background, name, group, count):
    """Returns the instances that won. Every other must have been told that it lost."""
    start, provider = threading.Barrier(count), provider_of(cloud.node, name)

    def bind(conductor, targets):
        start.wait()
        conductor.operations.bind(targets)

    binds = {}
    for number in range(count):
        instance = new_uuid()
        targets = cloud.node.targets(cloud.new_requests(group), provider, instance)
        binds[instance] = background.submit(bind, cloud.conductors[number % 2], targets)
    errors = [error for bind in binds.values() if (error := bind.exception())]
    # A loser may find that the winner has no allocation, which withholds the device.
    assert {error.error_code for error in errors} <= {"no_free_unit", "device_withheld"}, errors
    return [instance for instance, bind in binds.items() if not bind.exception()]


def test_twenty_binds_over_two_conductors_have_one_winner_for_each_unit(big_cloud, background):
    cloud = big_cloud
    [winner] = race(cloud, background, NAME, PGPU, 20)
    [held] = cloud.requests(state="Bound")
    assert held.attachment.instance_uuid == winner
    assert len(cloud.requests(state="Initial")) == 19

    # The database refuses a second holder, whatever the code above it does.
    card = {name: getattr(held.attachment, name) for name in ("device_id", "unit", "identity")}
    steal = sa.insert(Attachment).values(device_uuid="", device_name="", **card)
    with pytest.raises(Conflict):
        cloud.database.transact(lambda session: session.execute(steal))

    winners = race(cloud, background, GROUP, {"resources:CUSTOM_INFERENTIA": 2}, 10)
    sets = [
        [r.attachment.handle_address for r in cloud.requests(instance_uuid=who)] for who in winners
    ]
    assert sorted(sets) == [cloud.node.chips[:2], cloud.node.chips[2:]]


def test_a_delete_that_races_a_bind_leaves_nothing_taken(big_cloud, background):
    cloud, node = big_cloud, big_cloud.node
    first, second = (conductor.operations for conductor in cloud.conductors)
    for _ in range(8):
        requests = cloud.new_requests({"resources:CUSTOM_INFERENTIA": 3})
        targets = node.targets(requests, provider_of(node, GROUP), new_uuid())
        bind = background.submit(first.bind, targets)
        second.unbind(requests, True)
        assert bind.exception() is None or bind.exception().status in (404, 409)
        assert (cloud.requests(), offered(node, GROUP)) == ([], 4)


def test_a_disable_between_a_passs_read_and_its_write_survives(cloud, api, gpu_node):
    uuid = provider_of(gpu_node, NAME)
    gpu_node.wire.down = True
    cloud.operations.set_device_disabled(uuid, "first")
    cloud.operations.set_device_disabled(uuid, None)

    def disable_before_the_release(request):
        if request.method == "PUT":
            cloud.proxy.hook = None
            cloud.operations.set_device_disabled(uuid, "second")

    cloud.proxy.hook = disable_before_the_release
    gpu_node.sync()
    assert cloud.proxy.hook is None
    assert gpu_node.claim(NAME) is None
    assert "disabled: second" in message_of(api.bind_new(new_uuid(), gpu_node, NAME, PGPU))


def test_an_older_report_that_arrives_after_a_newer_one_changes_nothing(cloud, api, gpu_node):
    gpu_node.tree.remove(GPU)
    gpu_node.sync()
    *_, (_, text) = (call for call in cloud.reports.calls if call[0] == "report")
    [old] = objects.from_wire(json.loads(text)[1])
    assert len(old.inventory.scan.devices) == 2

    gpu_node.tree.add_gpu(GPU)
    gpu_node.sync()
    instance = gpu_node.boot(NAME)
    cloud.reports.client.report(old)
    assert (taken(gpu_node), gpu_node.devices()[NAME].holds) == ([NAME], {})
    assert api.addresses(instance) == [GPU]


def test_builds_that_meet_a_new_conductor_together_all_bind(cloud, background):
    node = cloud.add_node()
    names = [f"gpu_{node.tree.add_gpu(f'0000:1{n}:00.0')}" for n in range(8)]
    node.keep_agent()
    node.sync()
    builds = [
        node.targets(cloud.new_requests(PGPU), provider_of(node, name), node.claim(name))
        for name in names
    ]
    cloud.conductor = cloud.new_conductor()
    list(background.map(cloud.operations.bind, builds))
    assert taken(node) == names
