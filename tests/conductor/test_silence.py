"""A silent host attracts no builds and starts no guest unseen. An outage here closes nothing."""

import pytest

from accel_agent.common.errors import Unavailable
from accel_agent.conductor import silence
from accel_agent.db.models import Host
from tests.support.api import NOVA_COMPUTE, REQUESTS, user
from tests.support.constants import NOWHERE
from tests.support.hosts import GPU_A, GPU_B, A, B, clear, gpu_node, holds
from tests.support.processes import wait_until
from tests.support.proxy import Answer
from tests.support.services import Services
from tests.support.steps import addresses, fall_silent, grants, stop_reporting


def test_a_silent_hosts_devices_are_withheld_until_it_reports(cloud, api):
    node, other = gpu_node(cloud, A, B), gpu_node(cloud, A)
    instance = node.boot(GPU_A)
    fall_silent(cloud, Host.name == node.name)
    assert (grants(node, GPU_B), grants(other, GPU_A)) == (False, True)
    [row] = api.get("/accel/capacity", host=node.name)["capacity"]
    assert (row["used"], row["withheld"], row["free"]) == (1, 1, 0)

    node.delete(instance)
    assert not grants(node, GPU_A)
    node.sync()
    assert (holds(node), node.offered()) == ({}, {GPU_A: 1, GPU_B: 1})


def test_a_guest_starts_on_a_silent_host_only_on_an_admins_word(cloud, api):
    node, tenant = gpu_node(cloud, A), user("tenant", through_nova=True)
    instance, _ = api.boot(node, headers=tenant)
    stop_reporting(cloud)
    assert addresses(api, instance) == [A], "no conductor has been listening for long enough"

    fall_silent(cloud)
    answer = api.send("GET", REQUESTS, headers=tenant | NOVA_COMPUTE, params={"instance": instance})
    assert (answer.status_code, answer.json["error"]["error_code"]) == (503, "accel.agent_silent")
    assert node.name not in answer.text
    assert addresses(api, instance) == [NOWHERE], "Nova's API needs only the UUIDs, to shelve"

    clear(node, GPU_A)
    cloud.conductor.sweep()
    assert (addresses(api, instance), holds(node)) == ([A], {GPU_A: {"silent"}})


@pytest.mark.parametrize("outage", ["conductor", "broker", "hung broker", "frozen", "placement"])
def test_an_outage_on_this_side_withholds_nothing(cloud, outage):
    node = gpu_node(cloud, A)
    stop_reporting(cloud)
    listener = cloud.conductor.silence
    if outage in ("hung broker", "frozen"):
        listener.note_broker(True)
    cloud.clock.advance(3600)
    if outage == "conductor":
        cloud.conductor = cloud.new_conductor()
    elif outage == "broker":
        listener.note_broker(False)
        listener.note_broker(True)
    elif outage == "placement":
        cloud.proxy.hook = lambda request: Answer(503)
        with pytest.raises(Unavailable):
            cloud.conductor.sweep()
        cloud.proxy.reset()
    elif outage == "frozen":
        listener.note_broker(True)
    cloud.conductor.sweep()
    assert (holds(node), grants(node, GPU_A)) == ({}, True)


def test_withholding_goes_host_by_host_and_as_fast_as_placement_is(cloud, monkeypatch):
    monkeypatch.setattr(silence, "HOSTS_A_SWEEP", 1)
    monkeypatch.setattr(silence, "SECONDS_A_SWEEP", 1000)
    nodes = [gpu_node(cloud, A) for _ in range(4)]

    def slowly(request):
        if request.method == "PUT":
            cloud.clock.advance(1000)

    for hook, expected in ((slowly, 1), (None, 4)):
        cloud.proxy.reset()
        cloud.proxy.hook = hook
        fall_silent(cloud)
        assert sum(not node.offered()[GPU_A] for node in nodes) == expected
    assert len(cloud.proxy.writes) == 3


def test_a_real_conductor_withholds_a_killed_agents_devices(cloud, transport_url, tmp_path):
    node = cloud.add_node()
    node.tree.add_gpu(A)
    with Services(tmp_path, transport_url, cloud.database_url, cloud.placement.url) as services:
        services.conductor()
        agent = services.agent(node.name, node.tree.path, agent={"interval": 1})
        wait_until(lambda: node.offered() == {GPU_A: 1}, 120)
        agent.kill()
        wait_until(lambda: node.offered() == {GPU_A: 0}, 180)
        assert holds(node) == {GPU_A: {"silent"}}


def test_a_backup_that_shows_a_host_as_withheld_is_not_believed(cloud):
    node = gpu_node(cloud, A)
    fall_silent(cloud)
    backup = cloud.backup()
    node.sync()
    cloud.restore(backup)
    cloud.conductor.sweep()
    assert not grants(node, GPU_A)
