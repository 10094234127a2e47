"""A fleet that starts, or returns from silence, passes a few hosts at a time."""

import queue
import random
import threading
from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from accel_agent.common.errors import NoAnswer, NotSent
from accel_agent.conductor.reports import pacing
from accel_agent.db.models import Host
from accel_agent.rpc import interfaces
from accel_agent.rpc.messages import PROTOCOL, Sender
from tests.support.cloud import Wire
from tests.support.hosts import GPU_A, GPU_B, A, B, disable, gpu_node, holds
from tests.support.processes import wait_until
from tests.support.steps import addresses, cost, fall_silent, stop_reporting

LIMIT = 2


def sender(name):
    return Sender(host=name, machine_id=None, version="3", protocol=PROTOCOL, interval=60)


def is_idle():
    return not any(thread.name in ("pacer", "paced") for thread in threading.enumerate())


@pytest.fixture
def crowded(monkeypatch):
    """No host passes without waiting, and each conductor calls LIMIT hosts at a time."""
    for name, value in {"FREE_HOSTS": 0, "FEWEST": LIMIT, "FIRST": LIMIT, "MOST": LIMIT}.items():
        monkeypatch.setattr(pacing, name, value)


@pytest.fixture
def blocked(cloud, crowded):
    """Hosts that never answer fill the conductor's places, until this event is set."""
    released = threading.Event()
    for _ in range(LIMIT):
        node = cloud.add_node()
        node.wire.hook = lambda method, deliver: released.wait(120) and {"result": None}
        cloud.reports.client.admit(sender(node.name))
    yield released
    released.set()
    wait_until(is_idle, 60)


def test_a_small_cloud_does_not_wait(cloud):
    granted = [cloud.reports.client.admit(sender(f"node-{n}")).granted for n in range(8)]
    cloud.clock.advance(pacing.FREE_TIME)
    node = gpu_node(cloud, A)
    assert all(granted) and node.keep_agent().run_routine_pass()
    assert node.offered() == {GPU_A: 1}
    assert cost(cloud, node.agent.run_routine_pass) == {"http": 1, "writes": 0, "rpc": 1, "sql": 4}


def test_a_starting_agent_leaves_placement_alone_until_it_is_called(cloud, blocked):
    node = gpu_node(cloud, A)
    assert cost(cloud, node.keep_agent().run_routine_pass)["rpc"] == 1
    assert not any(node.name in path or node.root_uuid in path for _, path in cloud.proxy.requests)
    assert node.agent.tried.is_set() and "many hosts" in node.agent.status()
    blocked.set()
    wait_until(lambda: node.agent.status() == "1 device, 0 withheld", 60)
    assert node.offered() == {GPU_A: 1}


@pytest.mark.parametrize("need", ["bind", "disable", "sync", "hot-plug", "once"])
def test_what_someone_waits_for_overtakes_the_line(cloud, blocked, need):
    node = gpu_node(cloud, A)
    node.sync()
    assert node.keep_agent().run_routine_pass() is None
    node.tree.add_gpu(B)
    node.agent.schedule.was_woken = True
    {
        "bind": lambda: node.boot(GPU_A),
        "disable": lambda: disable(node, GPU_A),
        "sync": lambda: cloud.operations.sync_host(node.name, False),
        "hot-plug": node.agent.run_routine_pass,
        "once": node.agent.run_pass,
    }[need]()
    assert node.offered()[GPU_B] == 1


def test_a_waiting_host_is_not_counted_silent_until_it_stops_asking(cloud, blocked):
    node = gpu_node(cloud, A)
    node.sync()
    assert node.keep_agent().run_routine_pass() is None
    fall_silent(cloud)
    assert holds(node) == {}
    cloud.execute(sa.update(Host).values(awaited_since=Host.last_report))
    cloud.conductor.sweep()
    assert holds(node) == {GPU_A: {"silent"}}


def test_a_host_that_returns_from_silence_waits_to_offer_and_its_guest_starts(cloud, api, blocked):
    node = gpu_node(cloud, A, B)
    node.keep_agent()
    instance, _ = api.boot(node)
    fall_silent(cloud)
    before = node.offered()
    assert any("unverified" in own for own in holds(node).values())

    assert node.agent.run_routine_pass() is None
    assert node.offered() == before
    assert holds(node) == {GPU_A: {"silent"}, GPU_B: {"silent"}}
    assert "a few at a time" in node.devices()[GPU_A].holds["silent"]
    assert addresses(api, instance)[0] in (A, B)
    assert not cloud.host(node.name).failing
    blocked.set()
    wait_until(lambda: node.offered() == {GPU_A: 1, GPU_B: 1}, 60)


def test_a_waiting_host_withholds_a_card_that_is_pulled(cloud, blocked):
    node = gpu_node(cloud, A, B)
    node.keep_agent().run_pass()
    cloud.lose_database()
    node.tree.remove(B)
    assert node.agent.run_routine_pass() is None
    assert node.offered() == {GPU_A: 1, GPU_B: 0}


def test_an_agent_that_gets_no_answer_at_its_start_still_withholds(cloud):
    node = gpu_node(cloud, A, B)
    node.tree.remove(B)
    cloud.reports.down = True
    with pytest.raises(NoAnswer):
        node.keep_agent().run_routine_pass()
    assert node.offered() == {GPU_A: 1, GPU_B: 0}


def test_a_busy_broker_fails_no_first_pass(cloud):
    node, faults = cloud.add_node(), [NotSent("the broker cannot be reached")] * 2

    def time_out(method, deliver):
        if faults:
            raise faults.pop()
        return deliver()

    cloud.reports.hook = time_out
    assert node.keep_agent().run_routine_pass()


def test_another_machine_with_the_hosts_name_does_not_wait_or_keep_it_alive(cloud, blocked):
    node = cloud.add_node()
    node.tree.set_machine_id("a" * 32)
    node.sync()
    stop_reporting(cloud)
    assert cloud.reports.client.admit(sender(node.name)).granted
    assert not cloud.host(node.name).alive


@pytest.mark.parametrize("seed", range(2))
def test_every_host_passes_and_only_a_few_write_at_once(cloud, crowded, seed):
    """Hosts ask any conductor, and ask again. Calls end in any order, and some agents die."""
    dice, calls = random.Random(seed), queue.SimpleQueue()
    conductors = [cloud.conductor, cloud.new_conductor()]
    cloud.reports = Wire(interfaces.Reports, lambda: dice.choice(conductors).reports)
    lock, writing, most = threading.Lock(), [], [0]

    def hold(method, deliver):
        with lock:
            writing.append(method)
            most[0] = max(most[0], len(writing))
        calls.put(fate := queue.SimpleQueue())
        try:
            if fate.get(timeout=120) == "dies":
                raise NoAnswer("the agent did not answer in time")
            return deliver()
        finally:
            writing.pop()

    nodes = [cloud.add_node() for _ in range(9)]
    for node in nodes:
        node.tree.add_gpu(A)
        node.wire.hook = hold
        assert node.keep_agent().run_routine_pass() is None
    assert cloud.proxy.writes == []

    def step():
        waiting = [node for node in nodes if node.agent.status() != "1 device, 0 withheld"]
        if not calls.empty():
            calls.get().put(dice.choice(["dies", "passes", "passes"]))
        elif waiting and not writing:
            for node in dice.choices(waiting, k=3):
                cloud.reports.client.admit(sender(node.name))
        return not waiting and is_idle()

    wait_until(step, 240)
    assert LIMIT <= most[0] <= LIMIT * len(conductors)
    assert [node.offered() for node in nodes] == [{GPU_A: 1}] * len(nodes)


@pytest.mark.parametrize(
    ("latency", "limit"), [(0.01, pacing.MOST), (1, pacing.FEWEST), (None, pacing.FEWEST)]
)
def test_the_pace_follows_placement(cloud, latency, limit):
    """A latency of None is an outage."""
    moment = [0.0]

    def check():
        if latency is None:
            raise NoAnswer("Placement cannot be reached")
        moment[0] += latency

    pacer = pacing.Pacer(cloud.database, SimpleNamespace(check=check), None, lambda: moment[0])
    for _ in range(30):
        pacer._follow_placement()
    assert pacer._limit == limit
