"""When passes start: debouncing, back-off, and devices that leave the bus for a moment."""

import threading
from types import SimpleNamespace

import pytest

from accel_agent.agent import schedule
from accel_agent.agent.schedule import Schedule
from accel_agent.common.errors import NotSent, Unavailable
from accel_agent.placement.client import Placement
from tests.support.hosts import GPU_A, A, gpu_node
from tests.support.processes import wait_until
from tests.support.proxy import Answer, Drop, Hang

TPU = "usb_0000:00:14.0-1"


class Clock:
    """Time that passes only while something waits, with an event at each of `moments`."""

    def __init__(self, moments):
        self.now, self.moments, self.on_event = 0.0, list(moments), None

    def event(self):
        event = threading.Event()

        def wait(seconds):
            end = self.now + seconds
            while not event.is_set() and self.moments and self.moments[0] <= end:
                self.now = self.moments.pop(0)
                self.on_event()
            self.now = self.now if event.is_set() else end
            return event.is_set()

        event.wait = wait
        return event


def pass_times(monkeypatch, moments, until):
    clock = Clock(moments)
    monkeypatch.setattr(schedule, "threading", SimpleNamespace(Event=clock.event))
    times = SimpleNamespace(monotonic=lambda: clock.now, time=lambda: clock.now)
    monkeypatch.setattr(schedule, "time", times)
    timetable = Schedule("compute-1", 86400)
    clock.on_event = timetable.wake
    started = []
    while timetable.wait(0, 0) and clock.now < until:
        started.append(clock.now)
    return started


def test_a_burst_of_events_starts_one_pass_soon_after_its_end(monkeypatch):
    [started] = pass_times(monkeypatch, [1 + n / 1000 for n in range(300)], until=60)
    assert 1.3 <= started <= 1.3 + 2 * schedule.QUIET_TIME


def test_a_storm_of_events_costs_a_few_passes_and_one_comes_after_the_last(monkeypatch):
    started = pass_times(monkeypatch, [n / 1000 for n in range(10_000)], until=60)
    assert 3 <= len(started) <= 5
    assert started[-1] >= 10


@pytest.mark.parametrize(
    ("failures", "took", "longest"),
    [(1, 0, 1), (2, 0, 2), (5, 0.1, 16), (7, 0, 60), (10_000, 0, 60), (1, 15, 45), (1, 65, 60)],
)
def test_retries_back_off_by_how_often_and_how_slowly_passes_failed(failures, took, longest):
    delays = {Schedule("compute-1", 60).delay(failures, took) for _ in range(20)}
    assert len(delays) > 1
    assert all(longest / 3 <= delay <= longest for delay in delays)


def test_a_slow_pass_is_not_followed_at_once_by_the_hosts_regular_one():
    delays = [Schedule(f"compute-{n}", 60).delay(0, 10) for n in range(50)]
    assert min(delays) == 30 < max(delays) <= 60


def test_an_agent_that_cannot_reach_the_conductor_does_not_try_again_to_complain(cloud):
    def lose(method, deliver):
        raise NotSent("the conductor is not connected to the broker")

    cloud.reports.hook = lose
    with pytest.raises(NotSent):
        gpu_node(cloud, A).sync()
    assert [method for method, _ in cloud.reports.calls] == ["report"]


def test_a_woken_agent_passes_without_waiting_for_its_timer(cloud):
    node = gpu_node(cloud, config="[agent]\ninterval = 86400\n")
    agent = node.keep_agent()
    loop = threading.Thread(target=agent.run)
    loop.start()
    try:
        assert agent.tried.wait(60)
        node.tree.add_gpu(A)
        agent.schedule.wake()
        wait_until(lambda: agent.status() == "1 device, 0 withheld", 60)
    finally:
        agent.stop()
        loop.join()
    assert node.offered() == {GPU_A: 1}


def test_an_edge_tpu_caught_in_the_middle_of_its_flip_costs_no_write(cloud):
    node = cloud.add_node(config="[agent]\nsettle_time = 30\n")
    node.tree.add_edge_tpu("2-1")
    node.sync()
    node.tree.remove("2-1")

    def come_back_after_the_first_scan(method, deliver):
        cloud.reports.hook = None
        node.tree.add_edge_tpu("2-1", running=True)
        return deliver()

    cloud.proxy.reset()
    cloud.reports.hook = come_back_after_the_first_scan
    node.sync()
    assert cloud.proxy.writes == []
    assert node.devices()[TPU].spec.product_id == "9302"


def test_an_edge_tpu_that_stays_away_is_withheld(cloud):
    node = cloud.add_node(config="[agent]\nsettle_time = 0.2\n")
    node.tree.add_edge_tpu("2-1")
    node.sync()
    node.tree.remove("2-1")
    node.sync()
    assert node.offered() == {TPU: 0}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Drop(), "cannot be reached"),
        (Hang(), "cannot be reached: timed out"),
        (Answer(503, b"<html>no backend</html>"), "answered 503, but not as Placement does"),
        (Answer(200, b"<html>log in</html>"), "answered 200, but not as Placement does"),
        (Answer(403), "needs the service role"),
    ],
    ids=["dying", "hanging", "load balancer", "another service", "forbidden"],
)
def test_an_outage_of_placement_is_logged_once(cloud, caplog, fault, words):
    node = gpu_node(cloud, A)
    if isinstance(fault, Hang):
        cloud.placement_client = Placement(cloud.read_config("[placement]\ntimeout = 1\n"))
    agent = node.keep_agent()
    cloud.proxy.hook = lambda request: fault
    for _ in range(3):
        with pytest.raises(Unavailable, match=words):
            node.sync()
    assert words in agent.status()
    assert words in cloud.host(node.name).last_error
    assert caplog.text.count("will be tried again") == 1
