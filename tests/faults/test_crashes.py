"""The agent or the conductor dies at each of its writes, and two conductors overlap.

Neither keeps anything in memory that matters, so to its neighbours a process that is killed is
one whose calls all stop. test_outages.py kills real ones, at fewer points.
"""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from oslo_db.exception import DBConnectionError

from accel_agent.common import names
from accel_agent.common.errors import AccelError, Conflict, NoAnswer
from accel_agent.conductor.service import Conductor
from accel_agent.db.database import Database
from accel_agent.rpc import interfaces
from tests.support.cloud import Cloud, Wire
from tests.support.constants import GROUP
from tests.support.hosts import (
    A100,
    CHIP_INDICES,
    CHIPS,
    GPU_A,
    GPU_B,
    A,
    B,
    assert_settled,
    disable,
    gpu_node,
    holds,
    uuids,
)
from tests.support.placement_tables import stored
from tests.support.proxy import Drop


class Death:
    """Counts a process's writes. From the chosen one on, it does nothing more."""

    def __init__(self):
        self.arm(None)

    def arm(self, writes):
        self._left, self.dead = writes, False

    def stops(self, is_write):
        if is_write and self._left is not None:
            self.dead |= self._left == 0
            self._left -= 1
        return self.dead


def new_host(cloud):
    node = cloud.add_node(config=CHIP_INDICES)
    node.tree.add_gpu(A)
    node.tree.add_neuron("inf1", addresses=CHIPS[:1])
    return node, {GPU_A: 1, GROUP: 1}


def changed_host(cloud):
    """Renamed, with one card swapped and one pulled."""
    node = gpu_node(cloud, A, B)
    node.name += ".example.org"
    node.tree.remove(A)
    node.tree.add_gpu(A, A100)
    node.tree.remove(B)
    return node, {GPU_A: 1, GPU_B: 0}


def die_at_each_write(cloud, death, prepare):
    """Dying before write n+1 is dying after write n. Returns how many deaths there were."""
    for writes in itertools.count():
        node, offered = prepare(cloud)
        death.arm(writes)
        try:
            node.sync()
        except AccelError:
            assert death.dead
        else:
            assert not death.dead
            return writes
        finally:
            death.arm(None)
        assert all(names.MANAGED in p.traits for p in stored(node).values() if p.stocks)
        cloud.conductor = cloud.new_conductor()
        hook = cloud.proxy.hook
        node.sync()
        assert_settled(node, offered)
        cloud.proxy.hook = hook
    raise AssertionError


@pytest.mark.parametrize(("prepare", "at_least"), [(new_host, 11), (changed_host, 7)])
def test_an_agent_that_dies_at_any_write_leaves_no_duplicate_or_half_made_provider(
    cloud, prepare, at_least
):
    death = Death()

    def call_conductor(method, deliver):
        if death.stops(is_write=True):
            raise NoAnswer("the agent is dead")
        return deliver()

    cloud.reports.hook = call_conductor
    cloud.proxy.hook = lambda request: Drop() if death.stops(request.method != "GET") else None
    assert die_at_each_write(cloud, death, prepare) >= at_least


def kill_conductor(cloud, death):
    """At a statement that writes, or between a commit and the reply."""

    def statement(connection, cursor, text, *_):
        if death.stops(text.startswith(("INSERT", "UPDATE", "DELETE"))):
            raise DBConnectionError("the conductor is dead")

    def reply(method, deliver):
        answer = deliver()
        if death.stops(is_write=True):
            raise NoAnswer("the conductor is dead")
        return answer

    sa.event.listen(cloud.database.engine, "before_cursor_execute", statement)
    cloud.reports.hook = reply


@pytest.mark.parametrize("prepare", [new_host, changed_host])
def test_a_conductor_that_dies_at_any_write_leaves_no_duplicate_or_half_made_provider(
    cloud, prepare
):
    death = Death()
    kill_conductor(cloud, death)
    assert die_at_each_write(cloud, death, prepare) >= 8


def test_a_disable_is_stored_whole_or_refused_wherever_the_conductor_dies(cloud):
    death, node = Death(), gpu_node(cloud, A)
    uuid, node.wire.down = uuids(node)[GPU_A], True
    kill_conductor(cloud, death)
    outcomes = []
    for writes in itertools.count():
        cloud.proxy.hook = lambda request: Drop() if death.stops(request.method != "GET") else None
        death.arm(writes)
        try:
            outcomes.append(cloud.operations.set_device_disabled(uuid, "").applied)
        except AccelError:
            outcomes.append("refused")
        died = death.dead
        death.arm(None)

        cloud.new_conductor().sweep()
        assert node.offered() == {GPU_A: int(outcomes[-1] == "refused")}
        if not died:
            break
        disable(node, GPU_A, None)
        node.sync()
    assert set(outcomes) == {"refused", False, True}


def test_two_conductors_with_overlapping_reports_make_each_device_once(
    placement, server_database_url, tmp_path
):
    with Cloud(placement, server_database_url, tmp_path) as cloud, ThreadPoolExecutor(2) as pool:
        database = Database(cloud.conf)
        second = Conductor(cloud.conf, database, cloud.placement_client, None)
        wires = [cloud.reports, Wire(interfaces.Reports, lambda: second.reports)]
        for prepare in (new_host, changed_host):
            node, offered = prepare(cloud)
            agents = [node.new_agent(wire) for wire in wires]
            # The two digests arrive together, and then the two inventories.
            together = threading.Barrier(2, timeout=60)
            for wire in wires:
                wire.hook = in_step(together, calls=2)

            for outcome in [pool.submit(agent.run_pass) for agent in agents]:
                assert isinstance(outcome.exception(), Conflict | None)
            node.sync()
            assert holds(node) == {name: {"missing"} for name in offered if not offered[name]}
            assert_settled(node, offered)
        database.engine.dispose()


def in_step(barrier, calls):
    turns = itertools.count()

    def hook(method, deliver):
        if next(turns) < calls:
            barrier.wait()
        return deliver()

    return hook
