"""The one way to abandon a thread, as the services use it. test_plugins.py has the drivers' use."""

import threading

import pytest
from oslo_context import context

from accel_agent.common.deadlines import Bounded
from accel_agent.common.errors import Unavailable


def test_stuck_calls_hold_a_bounded_number_of_threads_and_only_stop_their_own_neighbour():
    frozen, release, threads = Bounded("the broker", most_stuck=2), threading.Event(), []
    started = threading.Semaphore(0)

    def hang():
        threads.append(threading.current_thread())
        started.release()
        release.wait()

    try:
        for _ in range(5):
            with pytest.raises(Unavailable, match="the broker does not answer"):
                frozen.call(0.01, hang)
        assert Bounded("the broker", most_stuck=2).call(60, lambda: 7) == 7
    finally:
        release.set()
    assert started.acquire(timeout=60) and started.acquire(timeout=60)
    for thread in threads:
        thread.join()
    assert len(threads) == 2
    assert frozen.call(60, lambda: 7) == 7


def test_a_call_keeps_its_request_and_its_own_errors():
    bounded, request = Bounded("the database", most_stuck=1), context.RequestContext()
    assert bounded.call(60, context.get_current) is request
    with pytest.raises(ZeroDivisionError):
        bounded.call(60, lambda: 1 / 0)
