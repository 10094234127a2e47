"""A bind's pass goes ahead of its own host's routine pass, whose call is stuck in a backlog."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from accel_agent.agent import pass_lock
from accel_agent.common.errors import NoAnswer
from tests.support.hosts import GPU_A, GPU_B, A, B, gpu_node
from tests.support.processes import wait_until


@contextlib.contextmanager
def routine_pass_stuck_in(cloud, node, position, *, answered=True):
    """The pass's call with this number reaches the conductor only after the block."""
    agent, calls = node.keep_agent(), []
    stuck, released = threading.Event(), threading.Event()
    loop = threading.Thread(target=agent.run)

    def hold(method, deliver):
        if threading.current_thread() is loop and method != "admit":
            calls.append(method)
            if len(calls) == position:
                stuck.set()
                released.wait(60)
                if not answered:
                    raise NoAnswer("the conductor did not answer in time")
        return deliver()

    cloud.reports.hook = hold
    loop.start()
    try:
        assert stuck.wait(60)
        with ThreadPoolExecutor(1) as pool:
            try:
                yield lambda work: pool.submit(work).result(30)
            finally:
                released.set()
        wait_until(lambda: len(calls) > position, 60, "the routine pass to start over")
    finally:
        agent.stop()
        loop.join()
    assert calls[position] == "report"


@pytest.fixture
def node(cloud, monkeypatch):
    monkeypatch.setattr(pass_lock, "GRACE", 0)
    node = gpu_node(cloud, A, config="[agent]\ninterval = 86400\n")
    node.sync()
    return node


@pytest.mark.parametrize("position", [1, 2, 3], ids=["digest", "inventory", "outcome"])
def test_an_overtaken_pass_does_not_offer_what_the_later_one_withheld(cloud, node, position):
    node.tree.add_gpu(B)
    with routine_pass_stuck_in(cloud, node, position) as meanwhile:
        node.tree.remove(A)
        meanwhile(node.sync)
        assert node.offered() == {GPU_A: 0, GPU_B: 1}
        cloud.proxy.reset()
    assert cloud.proxy.writes == []
    assert "missing" in node.devices()[GPU_A].holds


def test_an_overtaken_pass_that_gets_no_answer_does_not_withhold_what_has_returned(cloud, node):
    node.tree.remove(A)
    with routine_pass_stuck_in(cloud, node, 1, answered=False) as meanwhile:
        node.tree.add_gpu(A)
        meanwhile(node.sync)
        cloud.proxy.reset()
    assert cloud.proxy.writes == []
    assert node.offered() == {GPU_A: 1}


def test_a_problem_is_stored_although_a_late_report_comes_between_report_and_outcome(cloud, node):
    late = []

    def note(method, deliver):
        late.append(deliver)
        return deliver()

    def deliver_late_report(method, deliver):
        if method == "confirm":
            cloud.reports.hook = None
            late[0]()
        return deliver()

    cloud.reports.hook = note
    node.sync()
    rival = {"name": f"{node.name}_{A.upper()}", "parent_provider_uuid": node.root_uuid}
    cloud.placement.post("/resource_providers", rival)
    cloud.reports.hook = deliver_late_report
    node.sync()
    assert cloud.reports.hook is None
    assert "offers it too" in node.devices()[GPU_A].holds["placement"]
