"""Two real Galera nodes that both take writes, with a conductor on each."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import pytest
import sqlalchemy as sa

from accel_agent.db import queries
from accel_agent.db.models import Host, Profile
from tests.support.cloud import Cloud, new_uuid
from tests.support.constants import PGPU
from tests.support.databases import GaleraNode
from tests.support.fixtures import skip_if_missing


@pytest.fixture(scope="module")
def galera():
    with skip_if_missing(), GaleraNode() as first, GaleraNode(first) as second:
        assert second.execute("SHOW STATUS LIKE 'wsrep_cluster_size'")[0][1] == "2"
        yield first, second


@pytest.fixture
def sides(galera, placement, tmp_path):
    """The same cloud through each node. The agents report to the first."""
    url = galera[0].new_database()
    with Cloud(placement, url, tmp_path) as first:
        galera[1].execute("SET STATEMENT wsrep_sync_wait = 1 FOR SELECT 1 FROM mysql.db")
        with Cloud(placement, galera[1].url(url.rpartition("/")[2]), tmp_path) as second:
            second.nodes = first.nodes
            yield first, second


def gpu_node(sides, count):
    node = sides[0].add_node()
    for number in range(count):
        node.tree.add_gpu(f"0000:{0x10 + number:02x}:00.0")
    node.keep_agent()
    node.sync()
    sides[1].conductor.sweep()  # It compares a new host with Placement.
    return node


def bind_at_once(sides, binds):
    """Through each conductor in turn. Returns the error of each, or None."""
    barrier = threading.Barrier(len(binds))

    def bind(side, targets):
        barrier.wait()
        side.operations.bind(targets)

    with ThreadPoolExecutor(len(binds)) as pool:
        calls = [pool.submit(bind, *pair) for pair in zip(cycle(sides), binds)]
    return [call.exception() for call in calls]


def test_20_binds_of_one_unit_have_one_winner(sides):
    for _ in range(3):
        node = gpu_node(sides, 1)
        [card] = node.providers().values()
        binds = [
            node.targets(sides[0].new_requests(PGPU), card.uuid, new_uuid()) for _ in range(20)
        ]

        errors = bind_at_once(sides, binds)

        [[winner]] = [bind for bind, error in zip(binds, errors, strict=True) if error is None]
        # A loser may find that the winner has no allocation, which withholds the device.
        assert {e.error_code for e in errors if e} <= {"no_free_unit", "device_withheld"}
        for side in sides:
            bound = side.requests(state="Bound", device_uuid=card.uuid)
            assert [request.uuid for request in bound] == [winner.request_uuid]


def test_20_binds_of_different_units_of_one_host_all_succeed(sides):
    node = gpu_node(sides, 20)
    binds = [
        node.targets(sides[0].new_requests(PGPU), provider.uuid, node.claim(name))
        for name, provider in node.providers().items()
    ]

    assert bind_at_once(sides, binds) == [None] * 20
    assert len(sides[1].requests(state="Bound")) == 20


def test_a_request_made_on_one_node_binds_at_once_on_the_other(sides):
    first, second = sides
    node = gpu_node(sides, 1)
    [(name, card)] = node.providers().items()
    instance = node.claim(name)
    with second.database.engine.connect() as blocker:
        # This makes the second node lag, as load would.
        blocker.exec_driver_sql("FLUSH TABLES WITH READ LOCK")
        requests = first.new_requests(PGPU)
        catch_up = threading.Timer(2, blocker.exec_driver_sql, ["UNLOCK TABLES"])
        catch_up.start()
        seen = second.requests()
        catch_up.join()

    assert [request.uuid for request in seen] == list(requests)
    second.operations.bind(node.targets(requests, card.uuid, instance))
    assert [request.uuid for request in first.requests(state="Bound")] == list(requests)


def test_two_holders_of_a_hosts_lock_do_not_both_commit(sides):
    """Each adds a profile unless there is one, so they write no row in common."""
    name = gpu_node(sides, 1).name
    before = sides[0].host(name)
    both_looked, waited = threading.Barrier(2), set()

    def add_if_none(session):
        queries.lock_hosts(session, Host.name == name)
        found = session.scalar(sa.select(sa.func.count(Profile.id)))
        if session.bind not in waited:
            waited.add(session.bind)
            both_looked.wait(30)
        if not found:
            session.add(Profile(uuid=new_uuid(), name=new_uuid(), groups=[]))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda side: side.database.transact(add_if_none), sides))

    assert len(sides[1].database.transact(lambda s: s.scalars(sa.select(Profile)).all())) == 1
    after = sides[1].host(name)
    assert (after.ticket, after.updated_at) == (before.ticket, before.updated_at)
