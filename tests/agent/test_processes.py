"""The agent and the conductor as separate processes, over RabbitMQ."""

import socket

import pytest
from oslo_context import context

from accel_agent.common.errors import Unavailable
from accel_agent.config import loading
from accel_drivers.testing import Tree
from tests.support.cloud import placement_section, unique
from tests.support.processes import LOOPBACK
from tests.support.proxy import HttpProxy
from tests.support.services import Services


def test_the_conductor_makes_an_agent_pass_and_a_new_agent_writes_nothing(
    placement, transport_url, mariadb, tmp_path
):
    host, tree = unique(), Tree(tmp_path / "root")
    root = placement.create_root(host)
    tree.add_gpu("0000:3b:00.0")
    tree.add_fpga("0000:5e:00.0")
    tree.add_edge_tpu()
    tree.add_neuron("inf1", 4)
    with (
        HttpProxy(placement.url) as proxy,
        Services(tmp_path, transport_url, mariadb.new_database(), placement.url) as services,
    ):
        conductor = services.conductor()
        assert services.agent(host, tree.path, "--once").wait() == 0
        assert len(placement.tree(root)) == 9

        # Only this agent goes through the proxy: the conductor's sweeps ask Placement too.
        counted = placement_section(proxy.url)
        assert services.agent(host, tree.path, "--once", placement=counted).wait() == 0
        assert [method for method, _ in proxy.requests] == ["GET"]

        agent = services.agent(host, tree.path, agent={"hotplug_subsystems": ""})
        agent.wait_for_log("Serving RPC")
        operations = services.operations()
        operations.sync_host(host, False)
        tree.add_gpu("0000:af:00.0")
        request = context.RequestContext()
        operations.sync_host(host, False)
        assert f"gpu_0000:af:00.0@{host}" in placement.tree(root)

        tree.remove("0000:af:00.0")
        operations.sync_host(host, False)
        assert request.request_id in agent.log
        assert request.request_id in conductor.log
        assert (agent.stop(), conductor.stop()) == (0, 0)


def test_calls_pass_both_ways_through_quorum_queues(placement, rabbitmq, tmp_path):
    host, tree, url = unique(), Tree(tmp_path / "root"), rabbitmq.new_vhost()
    root = placement.create_root(host)
    with Services(tmp_path, url, f"sqlite:///{tmp_path}/db", placement.url) as services:
        quorum = {"rabbit_quorum_queue": True, "rabbit_transient_quorum_queue": True}
        services.sections["oslo_messaging_rabbit"] = quorum
        services.conf = loading.read_files([str(services.config_file())])
        services.conductor()
        services.agent(host, tree.path).wait_for_log("Serving RPC")
        tree.add_gpu("0000:3b:00.0")
        services.operations().sync_host(host, False)

        assert f"gpu_0000:3b:00.0@{host}" in placement.tree(root)
        queues = rabbitmq.manage("GET", f"queues/{url.rpartition('/')[2]}")
        assert {queue["arguments"]["x-queue-type"] for queue in queues} == {"quorum"}


def test_a_call_that_no_queue_takes_says_so(placement, transport_url, tmp_path):
    with (
        Services(tmp_path, transport_url, f"sqlite:///{tmp_path}/db", placement.url) as services,
        pytest.raises(Unavailable, match="the conductor is not connected to the broker"),
    ):
        services.operations().sync_host("any", False)


def test_a_refused_namesake_takes_no_calls_from_the_real_host(placement, rabbitmq, tmp_path):
    host, real, namesake = unique(), Tree(tmp_path / "real"), Tree(tmp_path / "namesake")
    placement.create_root(host)
    real.set_machine_id("a" * 32)
    namesake.set_machine_id("b" * 32)
    database = f"sqlite:///{tmp_path}/db"
    with Services(tmp_path, rabbitmq.new_vhost(), database, placement.url) as services:
        # The API's calls have a virtual host of their own, as the install guide advises.
        api = {"transport_url": rabbitmq.new_vhost()}
        services.conductor(api=api)
        services.agent(host, real.path).wait_for_log("Serving RPC")
        services.agent(host, namesake.path).wait_for_log("another machine is already the host")
        services.conf.set_override("transport_url", api["transport_url"], "api")
        operations = services.operations()
        for _ in range(10):
            operations.sync_host(host, False)


def test_an_agent_whose_first_pass_hangs_listens_meanwhile(placement, transport_url, tmp_path):
    with (
        socket.create_server((LOOPBACK, 0)) as mute,
        Services(tmp_path, transport_url, f"sqlite:///{tmp_path}/db", placement.url) as services,
    ):
        services.conductor()
        patient = placement_section(f"http://{LOOPBACK}:{mute.getsockname()[1]}") | {"timeout": 600}
        agent = services.agent(unique(), Tree(tmp_path / "root").path, placement=patient)
        agent.wait_for_log("Serving RPC")
        assert "failed" not in agent.log
