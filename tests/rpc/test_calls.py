"""A call to the conductor is carried out once at most, and not after the API has given it up."""

import functools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from accel_agent.api.app import create_app
from accel_agent.common.errors import NoAnswer, Unavailable
from accel_agent.db import calls
from accel_agent.db.events import Event
from accel_agent.db.models import Nonce
from accel_agent.rpc import interfaces
from accel_agent.rpc.messages import PROTOCOL
from accel_agent.rpc.signing import MAX_AGE, Signatures
from accel_agent.rpc.transport import Caller, Endpoint
from tests.support.api import GPU, REQUESTS, Api, binding, new_api, unbinding


class Queue:
    """Signed calls from the API. Each is delivered to a conductor that has just started."""

    def __init__(self, api):
        self.cloud, self.messages, self.stalled = api.cloud, [], False
        send = functools.partial(calls.signatures(api.cloud.database).send, self._send)
        self.operations = Caller(send, PROTOCOL)
        self.api = Api(api.cloud)
        self.api.app = create_app(
            api.conf, api.cloud.database, self.operations, api.cloud.placement_client
        )

    def deliver(self, message):
        signatures = calls.signatures(self.cloud.database)
        operations = self.cloud.new_conductor().operations
        method, *rest = message
        return getattr(Endpoint(interfaces.Operations, operations, signatures), method)(*rest)

    def _send(self, *message):
        self.messages.append(message)
        if self.stalled:
            raise NoAnswer("the conductor did not answer in time")
        return self.deliver(message)


@pytest.fixture
def queue(placement, tmp_path):
    with new_api(placement, tmp_path) as api:
        yield Queue(api)


def column(cloud, wanted):
    return cloud.database.transact(lambda session: session.scalars(sa.select(wanted)).all())


def test_an_old_enable_does_not_end_a_later_disable(queue):
    node = queue.api.add_node()
    for reason in ("fan", None, "fire"):
        queue.operations.set_host_disabled(node.name, reason)
    queue.cloud.conductor.sweep()

    assert "delivered before" in queue.deliver(queue.messages[1])["message"]
    assert queue.cloud.host(node.name).disabled_reason.endswith("fire")
    assert node.offered() == {GPU: 0}


def test_one_of_many_spends_a_nonce_in_one_statement_and_the_sweep_expires_it(
    placement, database_url, tmp_path
):
    with new_api(placement, tmp_path, database_url) as api, ThreadPoolExecutor(4) as pool:
        spend = functools.partial(calls.spend_nonce, api.cloud.database)
        assert spend("old", time.time() - 2)
        api.cloud.statements.clear()
        later = time.time() + MAX_AGE
        assert sorted(pool.map(spend, ["new"] * 4, [later] * 4)) == [False] * 3 + [True]
        # oslo.db pings each connection that it takes from the pool.
        assert sum(text != "SELECT 1" for text in api.cloud.statements) == 4

        api.cloud.conductor.sweep()
        assert column(api.cloud, Nonce.value) == ["new"]


def test_a_nonce_outlives_its_signature_on_the_slowest_clock():
    kept, sent = [], []
    signatures = Signatures(lambda: "key", lambda _, until: kept.append(until) or True, lambda: 0)
    signatures.send(lambda *call: sent.append(call) or {}, "clear_host", {}, ["a"])
    signatures.verify(*sent[0])
    # One conductor is MAX_AGE ahead of the API, and another is as far behind.
    assert kept[0] - 2 * MAX_AGE >= MAX_AGE


def test_a_bind_that_was_given_up_binds_nothing_and_records_nothing(queue):
    api, node = queue.api, queue.api.add_node()
    patch = binding(api.new_requests(), node, node.providers()[GPU].uuid, node.claim(GPU))
    events = column(api.cloud, Event.id)
    queue.stalled = True
    assert "no conductor took the call" in api.expect(503, "PATCH", REQUESTS, patch)

    assert "given it up" in queue.deliver(queue.messages[0])["message"]
    assert (api.cloud.attachments(), column(api.cloud, Event.id)) == ([], events)
    queue.stalled = False
    api.expect(202, "PATCH", REQUESTS, patch)


@pytest.mark.parametrize("taken", [True, False], ids=["a conductor has it", "no database"])
def test_a_call_that_may_be_running_is_not_said_to_be_dropped(taken):
    def spend(nonce, keep_until):
        if not taken:
            raise Unavailable("the database does not answer")
        return False

    def send(*call):
        raise NoAnswer("too slow")

    with pytest.raises(NoAnswer, match=r"^too slow$"):
        Signatures(lambda: "key", spend).send(send, "bind", {}, [])


def test_a_deletion_that_no_conductor_took_is_done_by_the_sweep_and_an_unbind_is_not(queue):
    api, node = queue.api, queue.api.add_node(gpus=2)
    (deleted, _), (_, kept) = (api.boot(node, name) for name in sorted(node.offered()))
    queue.stalled = True
    api.expect(503, "DELETE", REQUESTS, params={"instance": deleted})
    api.cloud.placement.release(deleted)
    api.expect(503, "PATCH", REQUESTS, unbinding(kept))

    assert "given it up" in queue.deliver(queue.messages[-1])["message"]
    api.cloud.new_conductor().sweep()

    assert [(r.uuid, r.state) for r in api.cloud.requests()] == [(kept[0], "Bound")]
    queue.stalled = False
    api.boot(node, GPU)
