"""Instances on real Nova 31, Placement 13 and Keystone 27."""

import pytest

from tests.nova.deployment import VGPU_CARD, Deployment
from tests.nova.support import (
    allocated,
    boot,
    evacuate,
    found_no_host,
    handed_over,
    handles,
    shelve,
)
from tests.support.constants import PGPU, VGPU
from tests.support.fixtures import serve
from tests.support.keystone import Keystone
from tests.support.nova import Nova
from tests.support.services import Services


@pytest.fixture(scope="module")
def keystone():
    yield from serve(Keystone, "openstack2025")


@pytest.fixture(scope="module")
def nova(keystone, glance, rabbitmq, mariadb):
    yield from serve(Nova, keystone, glance, rabbitmq, mariadb)


@pytest.fixture(scope="module")
def accel(nova, rabbitmq, mariadb, tmp_path_factory):
    urls = rabbitmq.new_vhost(), mariadb.new_database(), nova.placement.url
    with Services(tmp_path_factory.mktemp("deployment"), *urls) as services:
        yield Deployment(services, nova)


def host_with_its_gpu(nova, accel, server):
    [(kind, gpu)] = handles(handed_over(nova, accel, server))
    host = accel.host_of(server)
    assert (kind, gpu in host.gpus) == ("PCI", True)
    assert allocated(nova, server["id"], host) == {f"gpu_{gpu}": {"PGPU": 1}}
    return host


def test_a_gpu_guest_boots_is_shelved_leaves_a_dead_and_disabled_host_and_goes(nova, accel):
    server = boot(nova, accel, PGPU)
    server_id = server["id"]
    host_with_its_gpu(nova, accel, server)

    shelve(nova, server_id)
    assert accel.requests(server_id) == []
    dead = host_with_its_gpu(nova, accel, nova.act(server_id, "unshelve"))

    accel.call("POST", f"/accel/hosts/{dead.name}/disable", {"reason": "it is failing"})
    dead.agent.kill()
    dead.compute.kill()
    dead.compute.force_down()
    try:
        [other] = set(accel.hosts) - {dead}
        evacuate(nova, accel, server_id, other)
        assert host_with_its_gpu(nova, accel, nova.server(server_id)) is other

        nova.delete(server_id)
        assert accel.requests() == []
        assert len(other.candidates("PGPU")) == len(other.gpus)
    finally:
        dead.start_agent()
        dead.compute.revive()
        dead.agent.wait_for_log("Serving RPC")
        accel.call("POST", f"/accel/hosts/{dead.name}/enable")


def test_vgpus_are_withheld_with_the_reason(nova, accel):
    for host in accel.hosts:
        [reason] = accel.holds(host, f"gpu_{VGPU_CARD}").values()
        assert "Nova on this host is older than 34" in reason
        assert host.candidates("VGPU") == []

    server = boot(nova, accel, VGPU)
    assert found_no_host(server)
    nova.delete(server["id"])
