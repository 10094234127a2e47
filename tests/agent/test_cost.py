"""What a pass costs, in calls, statements and bytes. Times are in the benchmarks."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.cloud import Cloud
from tests.support.steps import cost

SIZES = (2, 24)


def gpu_node(cloud, count):
    node = cloud.add_node()
    for number in range(count):
        node.tree.add_gpu(f"0000:{0x10 + number:02x}:00.0")
    return node


def test_an_idle_pass_costs_the_same_on_any_host(placement, database_url, tmp_path):
    with Cloud(placement, database_url, tmp_path) as cloud:
        for count in SIZES:
            node = gpu_node(cloud, count)
            node.tree.add_neuron("inf1", 4)
            node.sync()
            node.boot("gpu_0000:10:00.0")
            node.sync()

            assert cost(cloud, node.sync) == Counter(http=1, writes=0, rpc=1, sql=4)
            [(_, request)] = cloud.reports.calls
            assert len(request) < 1000


@pytest.mark.parametrize("count", SIZES)
def test_a_first_pass_makes_three_calls_a_device(cloud, count):
    gpu_node(cloud, 1).sync()  # Creates the traits, if no other test has.
    node = gpu_node(cloud, count)
    # The tree by a device that it lacks, the root, the tree, and which traits exist.
    assert cost(cloud, node.sync)["http"] == 3 * count + 4


@pytest.mark.parametrize(
    "change",
    [
        lambda node: node.claim("gpu_0000:10:00.0"),
        lambda node: node.tree.remove("0000:10:00.0"),
        lambda node: node.tree.add_gpu("0000:f0:00.0"),
        lambda node: node.tree.set_aer("0000:10:00.0", fatal=1),
    ],
    ids=["allocated", "pulled", "plugged", "failed"],
)
def test_one_change_costs_the_same_on_any_host(cloud, change):
    costs = []
    for count in SIZES:
        node = gpu_node(cloud, count)
        node.sync()
        change(node)
        costs.append(cost(cloud, node.sync))
    assert costs[0] == costs[1]
    assert 1 < costs[0]["http"] <= 6


class CountingLock:
    def __init__(self):
        self.arrivals = threading.Semaphore(0)
        self._lock = threading.Lock()

    def __enter__(self):
        self.arrivals.release()
        self._lock.acquire()

    def __exit__(self, *error):
        self._lock.release()


def test_calls_that_come_during_a_pass_share_the_next_one(cloud):
    node = gpu_node(cloud, 1)
    node.sync()
    lock = node.keep_agent()._pass_lock._lock = CountingLock()
    later = []

    def call_five_times(request):
        cloud.proxy.hook = None
        node.tree.add_gpu("0000:f0:00.0")
        later.extend(pool.submit(node.sync) for _ in range(5))
        for _ in range(1 + len(later)):
            lock.arrivals.acquire()

    with ThreadPoolExecutor(5) as pool:
        cloud.proxy.reset()
        cloud.proxy.hook = call_five_times
        assert len(node.sync().devices) == 1

    assert [len(call.result().devices) for call in later] == [2] * 5
    assert sum("in_tree" in path for _, path in cloud.proxy.requests) == 2
