"""Notifications, heard by a real listener on RabbitMQ."""

from concurrent.futures import ThreadPoolExecutor

import oslo_messaging as messaging
import pytest
import sqlalchemy as sa
from oslo_config import cfg

from accel_agent.conductor.telemetry import hourly_usage, notifications, outbox_sender
from accel_agent.db.charges import Charge
from accel_agent.db.models import Attachment, now
from accel_agent.db.outbox import Message
from accel_agent.rpc import interfaces
from accel_agent.rpc.messages import PROTOCOL
from accel_agent.rpc.signing import Signatures
from accel_agent.rpc.transport import Caller, Endpoint
from tests.support.api import GPU, OTHER_GPU, Api
from tests.support.cloud import Cloud
from tests.support.processes import render_config, wait_until
from tests.support.proxy import TcpProxy


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(outbox_sender, "RETRY_INTERVAL", 0.1)


def settings(url):
    options = {"driver": "messagingv2", "transport_url": url}
    return render_config({"oslo_messaging_notifications": options})


def notifying(placement, directory, url, database_url=None):
    database_url = database_url or f"sqlite:///{directory}/accel.db"
    return Cloud(placement, database_url, directory, settings(url))


def waiting(cloud):
    return cloud.database.transact(lambda session: session.scalars(sa.select(Message)).all())


def wait_for(cloud, heard, count):
    wait_until(lambda: len(heard) >= count and not waiting(cloud), 120, "the notifications")


def story(heard, *fields):
    uses = (each for each in heard if each[0].startswith("attachment."))
    return [
        (event_type.partition(".")[2], *map(payload["accel_object.data"].get, fields))
        for event_type, payload in uses
    ]


def signed(cloud):
    """The API's calls, signed as they are between the services, which names the caller."""
    signatures = Signatures(lambda: "key", lambda nonce, until: True)
    endpoint = Endpoint(interfaces.Operations, cloud.conductor.operations, signatures)

    def deliver(method, *message):
        return getattr(endpoint, method)(*message)

    return Caller(lambda *call: signatures.send(deliver, *call), PROTOCOL)


@pytest.fixture
def heard(transport_url):
    found = []

    class Listener:
        def info(self, context, publisher, event_type, payload, metadata):
            found.append((event_type, payload | metadata))

    transport = messaging.get_notification_transport(cfg.ConfigOpts(), transport_url)
    target = messaging.Target(exchange="accel-agent", topic="notifications")
    listener = messaging.get_notification_listener(transport, [target], [Listener()])
    listener.start(override_pool_size=1)
    yield found
    listener.stop()
    listener.wait()
    transport.cleanup()


def test_binds_releases_and_holds_are_announced_and_a_use_once_a_period(
    placement, transport_url, tmp_path, heard
):
    with notifying(placement, tmp_path, transport_url) as cloud:
        cloud.operations = signed(cloud)
        api = Api(cloud)
        node = api.add_node()
        instance, _ = api.boot(node)
        since = now() - hourly_usage.AUDIT_PERIOD
        # As a clock that has been corrected since would have left it.
        cloud.execute(
            sa.update(Attachment).values(audited_at=now() + 9000 * hourly_usage.AUDIT_PERIOD)
        )
        cloud.conductor.sweep()
        assert cloud.attachments()[0].audited_at <= now()
        cloud.execute(sa.update(Attachment).values(audited_at=since))
        cloud.execute(sa.update(Charge).values(began_at=since))
        cloud.conductor.sweep()
        cloud.new_conductor().sweep()
        node.delete(instance)
        for action in ("disable", "enable"):
            api.expect(200, "POST", f"/accel/devices/{GPU}@{node.name}/{action}")
        wait_for(cloud, heard, 5)

    assert [event_type for event_type, _ in heard] == [
        *("attachment.bind", "attachment.exists", "attachment.release"),
        *("device.hold.start", "device.hold.end"),
    ]
    assert [payload["accel_object.version"] for _, payload in heard] == 3 * ["1.1"] + 2 * ["1.0"]
    bind, exists, release, start, _ = (payload["accel_object.data"] for _, payload in heard)
    for use in (bind, exists, release):
        assert (use["instance_uuid"], use["project_id"]) == (instance, "project")
        assert (use["resource_class"], use["device_name"]) == ("PGPU", f"{GPU}@{node.name}")
        assert (use["product"], use["vgpu_type"]) == ("10de:1eb8", None)
    assert exists["audit_period_beginning"] == f"{since.isoformat()}Z"
    assert (bind["unbound_at"], bool(release["unbound_at"])) == (None, True)
    assert (start["hold"], start["user_name"]) == ("disabled", "admin")


def test_a_hung_broker_for_notifications_stops_no_bind(placement, transport_url, tmp_path, heard):
    with TcpProxy(transport_url) as proxy, notifying(placement, tmp_path, proxy.url) as cloud:
        proxy.hang()
        api = Api(cloud)
        node = api.add_node()
        node.delete(api.boot(node)[0])
        assert heard == []
        # A later cut could lose the broker's confirmation, and the message would be sent twice.
        proxy.cut()
        proxy.forward()
        wait_for(cloud, heard, 2)
    assert story(heard) == [("bind",), ("release",)]


@pytest.mark.parametrize(
    ("queue_type", "query", "durable_exchange"),
    [
        ("quorum", "", None),
        ("quorum", "", True),
        ("quorum", "?rabbit_quorum_queue=true", False),
        ("classic", "?rabbit_quorum_queue=true", None),
    ],
)
def test_a_queue_that_other_services_made_is_used_as_it_is(
    placement, rabbitmq, transport_url, tmp_path, queue_type, query, durable_exchange
):
    vhost = transport_url.rpartition("/")[2]
    queue = f"queues/{vhost}/notifications.info"
    rabbitmq.manage("PUT", queue, {"durable": True, "arguments": {"x-queue-type": queue_type}})
    if durable_exchange is not None:
        exchange = {"type": "topic", "durable": durable_exchange}
        rabbitmq.manage("PUT", f"exchanges/{vhost}/accel-agent", exchange)
    with notifying(placement, tmp_path, transport_url + query) as cloud:
        node, sender = Api(cloud).add_node(), cloud.conductor._notifier._sender
        node.delete(node.boot(GPU))
        wait_until(lambda: sender._condition.error or not waiting(cloud), 120, "the sending")
        assert sender._condition.error is None
    taking = {"count": 9, "ackmode": "ack_requeue_false", "encoding": "auto"}
    bind, release = (each["payload"] for each in rabbitmq.manage("POST", f"{queue}/get", taking))
    assert ("attachment.bind" in bind, "attachment.release" in release) == (True, True)


def test_a_wrong_virtual_host_is_logged_and_loses_nothing(
    placement, rabbitmq, transport_url, tmp_path, caplog
):
    with notifying(placement, tmp_path, f"{transport_url}-typo") as cloud:
        Api(cloud).add_node().boot(GPU)
        wait_until(lambda: "Sending notifications failed" in caplog.text, 120, "the failure")
        # The sender logs its error before it records it.
        error = wait_until(lambda: cloud.conductor._notifier._sender._condition.error)
        assert ("-typo not found" in error, "guest:guest" in error) == (True, False)
        assert len(waiting(cloud)) == 1
        rabbitmq.manage("PUT", f"vhosts/{transport_url.rpartition('/')[2]}-typo")
        wait_until(lambda: not waiting(cloud), 120, "the notification")


def test_nothing_is_lost_in_an_outage_and_a_restart(
    placement, transport_url, tmp_path, heard, monkeypatch
):
    with TcpProxy(transport_url) as proxy, notifying(placement, tmp_path, proxy.url) as cloud:
        proxy.refuse()
        node, sender = Api(cloud).add_node(), cloud.conductor._notifier._sender
        instance = node.boot(GPU)
        wait_until(lambda: sender._condition.error, 120, "a failure")
        assert "notifications wait in the database" in sender._condition.error
        # The conductor dies, just after it has taken the message again.
        monkeypatch.setattr(sender, "_send_all", lambda: True)
        wait_until(lambda: not sender._condition.error, 120, "its end")
        cloud.execute(sa.update(Message).values(taken_until=now() + outbox_sender.LEASE))
        [stored] = waiting(cloud)

        proxy.forward()
        cloud.conductor = cloud.new_conductor()
        node.delete(instance)
        assert cloud.database.transact(outbox_sender._take) is None
        assert heard == []
        cloud.execute(sa.update(Message).values(taken_until=now()).filter_by(id=stored.id))
        wait_for(cloud, heard, 2)
    assert story(heard, "instance_uuid") == [("bind", instance), ("release", instance)]
    assert heard[0][1]["message_id"] == stored.uuid
    assert heard[0][1]["timestamp"] == f"{stored.created_at}.000000"


def test_several_conductors_send_each_notification_once_and_in_order(
    placement, transport_url, tmp_path, heard, server_database_url, monkeypatch
):
    monkeypatch.setattr(outbox_sender, "_BATCH", 2)
    with notifying(placement, tmp_path, transport_url, server_database_url) as cloud:
        node = Api(cloud).add_node(gpus=2)
        node.keep_agent()
        conductors = [cloud.conductor, cloud.new_conductor(), cloud.new_conductor()]

        def use(name):
            for _ in range(4):
                instance = node.boot(name)
                for conductor in conductors:
                    conductor._notifier.wake()
                node.delete(instance)

        with ThreadPoolExecutor() as pool:
            list(pool.map(use, (GPU, OTHER_GPU)))
        wait_for(cloud, heard, 16)
    for name in (GPU, OTHER_GPU):
        own = [a for a, device in story(heard, "device_name") if device == f"{name}@{node.name}"]
        assert own == 4 * ["bind", "release"]


def test_turning_them_on_replays_nothing_but_the_binds_of_running_uses(cloud, transport_url, heard):
    node = Api(cloud).add_node(gpus=2)
    node.delete(node.boot(GPU))
    deleted, running = node.boot(GPU), node.boot(OTHER_GPU)
    cloud.conductor.sweep()
    assert not [each for each in cloud.statements if "outbox" in each]

    cloud.conf = cloud.read_config(settings(transport_url))
    cloud.conductor = cloud.new_conductor()
    node.delete(deleted)
    since = now() - hourly_usage.AUDIT_PERIOD
    cloud.execute(sa.update(Attachment).values(audited_at=since))
    cloud.execute(sa.update(Charge).values(began_at=since))
    cloud.conductor.sweep()
    node.delete(running)
    wait_for(cloud, heard, 5)
    assert story(heard, "instance_uuid") == [
        *(("bind", deleted), ("release", deleted)),
        *(("bind", running), ("exists", running), ("release", running)),
    ]


def test_notifications_follow_the_bill_through_a_swap_and_a_lost_allocation(
    placement, transport_url, tmp_path, heard
):
    with notifying(placement, tmp_path, transport_url) as cloud:
        api = Api(cloud)
        node, address = api.add_node(), GPU.removeprefix("gpu_")
        instance = node.boot(GPU)
        node.tree.remove(address)
        node.tree.add_gpu(address, "10de:20f1")
        node.sync()
        api.expect(200, "POST", f"/accel/devices/{GPU}@{node.name}/clear")
        cloud.placement.release(instance)
        cloud.conductor.sweep()
        cloud.execute(sa.update(Attachment).values(audited_at=now() - hourly_usage.AUDIT_PERIOD))
        cloud.conductor.sweep()
        cloud.operations.unbind(tuple(request.uuid for request in cloud.requests()), True)
        api.expect(200, "POST", f"/accel/devices/{GPU}@{node.name}/disable")
        wait_until(lambda: "'disabled'" in str(heard) and not waiting(cloud), 120, "the last one")
    assert story(heard, "product") == [
        *(("bind", "10de:1eb8"), ("release", "10de:1eb8")),
        *(("bind", "10de:20f1"), ("release", "10de:20f1")),
    ]


def test_hourly_notifications_wait_out_an_outage(
    placement, transport_url, tmp_path, heard, monkeypatch
):
    monkeypatch.setattr(notifications, "BACKLOG", 0)
    with TcpProxy(transport_url) as proxy, notifying(placement, tmp_path, proxy.url) as cloud:
        proxy.refuse()
        Api(cloud).add_node().boot(GPU)
        since = now() - 5 * hourly_usage.AUDIT_PERIOD
        cloud.execute(sa.update(Attachment).values(audited_at=since))
        cloud.execute(sa.update(Charge).values(began_at=since))
        cloud.conductor.sweep()
        assert len(waiting(cloud)) == 1
        proxy.forward()
        wait_for(cloud, heard, 1)
        cloud.conductor.sweep()
        wait_for(cloud, heard, 2)
    periods = story(heard, "audit_period_beginning")
    assert periods == [("bind", None), ("exists", f"{since.isoformat()}Z")]
