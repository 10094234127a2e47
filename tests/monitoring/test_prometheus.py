"""The metrics and the alert rules, with real Prometheus."""

import json
import re
import shutil
from pathlib import Path

import pytest
import requests

from accel_agent.errors import NotFound
from accel_agent.rpc.messages import Target
from accel_drivers.testing import Tree
from tests.conftest import skip_if_missing
from tests.support.cloud import new_uuid, unique
from tests.support.processes import LOOPBACK, Process, find_program, free_port
from tests.support.proxy import TcpProxy
from tests.support.services import Services

HERE = Path(__file__).parent
RULES = HERE.parents[1] / "etc/prometheus-rules.yaml"


def program(name):
    with skip_if_missing():
        return find_program(name, "prometheus")


def test_the_alerts_fire_when_they_should(tmp_path):
    promtool = program("promtool")
    Process([promtool, "check", "rules", RULES], tmp_path / "check.log").check()
    tested = Process([promtool, "test", "rules", HERE / "rules-test.yaml"], tmp_path / "test.log")
    assert "SUCCESS" in tested.check()


def test_prometheus_scrapes_the_conductor_and_the_agent(
    placement, transport_url, postgresql, tmp_path
):
    prometheus = program("prometheus")
    host, tree = unique('odd"\\node'), Tree(tmp_path / "root")
    placement.create_root(host)
    for bus in ("3b", "5e", "af"):
        tree.add_gpu(f"0000:{bus}:00.0")
    tree.set_aer("0000:af:00.0", fatal=1)
    ports = {"conductor_port": free_port(), "agent_port": free_port()}
    web = f"{LOOPBACK}:{free_port()}"
    job = {
        "job_name": "accel",
        "scrape_interval": "1s",
        "static_configs": [{"targets": [f"{LOOPBACK}:{port}" for port in ports.values()]}],
    }
    config = tmp_path / "prometheus.yml"
    config.write_text(json.dumps({"rule_files": [str(RULES)], "scrape_configs": [job]}))
    command = [prometheus, f"--config.file={config}", f"--web.listen-address={web}"]

    def value(query):
        try:
            reply = requests.get(f"http://{web}/api/v1/query", {"query": query}, timeout=60)
        except requests.ConnectionError:
            return None
        found = reply.json()["data"]["result"] if reply.ok else []
        return float(found[0]["value"][1]) if found else None

    with (
        TcpProxy(postgresql.new_database()) as database,
        Services(tmp_path, transport_url, database.url, placement.url) as services,
        Process([*command, f"--storage.tsdb.path={tmp_path}/tsdb"], tmp_path / "p.log") as server,
    ):
        services.conductor(metrics=ports)
        services.agent(host, tree.path, metrics=ports).wait_for_log("Serving RPC")
        operations = services.operations()
        ids = {name: new_uuid() for name in ("request_uuid", "instance_uuid", "provider_uuid")}
        with pytest.raises(NotFound):
            operations.bind((Target(hostname=host, **ids),))

        def expect(query, expected):
            server.wait_for(lambda: value(query) == expected, message=f"{query} = {expected}")

        mine = f"host={json.dumps(host)}"
        expect(f'accel_devices{{{mine},resource_class="PGPU",state="available"}}', 2)
        expect(f'accel_device_holds{{{mine},hold="fault"}}', 1)
        expect('accel_bind_seconds_count{result="refused"}', 1)
        expect('accel_pass_seconds_count{result="ok"} > bool 0', 1)
        for metric in set(re.findall(r"\baccel_\w+", RULES.read_text())):
            assert value(metric) is not None, f"the rules use {metric}, which nothing exports"

        shutil.rmtree(tree.path / "sys/bus/pci/devices")
        operations.sync_host(host, False)
        expect(f'accel_driver_failed{{{mine},driver="gpu"}}', 1)

        database.refuse()
        expect("accel_database_up", 0)
