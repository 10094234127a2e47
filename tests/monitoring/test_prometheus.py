"""The services' metrics, with real Prometheus."""

import json
import re
import shutil

import pytest

from accel_agent.common.errors import NotFound
from accel_agent.rpc.messages import Target
from accel_drivers.testing import Tree
from tests.monitoring.support import RULES, Prometheus
from tests.support.cloud import new_uuid, unique
from tests.support.processes import free_port
from tests.support.proxy import TcpProxy
from tests.support.services import Services


def test_prometheus_scrapes_the_conductor_and_the_agent(
    placement, transport_url, postgresql, tmp_path
):
    host, tree = unique('odd"\\node'), Tree(tmp_path / "root")
    placement.create_root(host)
    for bus in ("3b", "af"):
        tree.add_gpu(f"0000:{bus}:00.0")
    narrow = {"current_link_width": 4, "max_link_width": 16}
    tree.add_gpu("0000:5e:00.0", port="0000:00:01.0", files=narrow)
    tree.set("0000:00:01.0", narrow)
    tree.set_aer("0000:af:00.0", fatal=1)
    ports = {"conductor_port": free_port(), "agent_port": free_port()}

    with (
        TcpProxy(postgresql.new_database()) as database,
        Services(tmp_path, transport_url, database.url, placement.url) as services,
        Prometheus(tmp_path, ports.values()) as server,
    ):
        services.conductor(metrics=ports)
        services.agent(host, tree.path, metrics=ports).wait_for_log("Serving RPC")
        operations = services.operations()
        ids = {name: new_uuid() for name in ("request_uuid", "instance_uuid", "provider_uuid")}
        with pytest.raises(NotFound):
            operations.bind((Target(hostname=host, **ids),))

        expect, value = server.expect, server.value
        mine = f"host={json.dumps(host)}"
        expect(f'accel_devices{{{mine},resource_class="PGPU",state="available"}}', 2)
        expect(f'accel_device_holds{{{mine},hold="fault"}}', 1)
        expect(f"accel_devices_with_narrow_link{{{mine}}}", 1)
        expect('accel_bind_seconds_count{result="refused"}', 1)
        expect('accel_pass_seconds_count{result="ok"} > bool 0', 1)

        shutil.rmtree(tree.path / "sys/bus/pci/devices")
        operations.sync_host(host, False)
        expect(f'accel_driver_failed{{{mine},driver="gpu"}}', 1)
        expect("accel_conductor_listening", 1)
        for metric in set(re.findall(r"\baccel_\w+", RULES.read_text())):
            assert value(metric) is not None, f"the rules use {metric}, which nothing exports"

        database.refuse()
        expect("accel_database_up", 0)
