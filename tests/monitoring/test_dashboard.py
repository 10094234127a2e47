"""The dashboard's queries, on real Prometheus that scrapes `accel standalone`."""

import json
import re
import select
import socket
import sqlite3
from contextlib import closing
from string import Template

import pytest
import requests
import yaml

from accel_drivers.testing import Tree
from tests.monitoring.support import Prometheus
from tests.support.cloud import new_uuid
from tests.support.placement import PlacementClient
from tests.support.processes import CHECKOUT, LOOPBACK, Process, free_port, render_config

DASHBOARD = json.loads((CHECKOUT / "etc/grafana-dashboard.json").read_text())
#: What Grafana would put in.
VARIABLES = {"resource_class": ".*", "__rate_interval": "10m", "__range": "1h"}


class Standalone:
    """Plays Nova's part."""

    def __init__(self, state):
        cloud = yaml.safe_load((state / "clouds.yaml").read_text())["clouds"]["accel"]
        self._url = cloud["accelerator_endpoint_override"]
        self._placement = PlacementClient(cloud["auth"]["endpoint"], "admin")
        profile = {"name": "gpu", "groups": [{"resources:PGPU": "1"}]}
        self._call("POST", "/device_profiles", [profile])

    def _call(self, method, path, body=None):
        headers = {"X-Auth-Token": "admin"}
        return requests.request(method, self._url + path, json=body, headers=headers, timeout=120)

    def bind(self, name):
        provider, instance = self._call("GET", f"/accel/devices/{name}").json(), new_uuid()
        provider = provider["device"]["uuid"]
        self._placement.claim(instance, {provider: {"PGPU": 1}})
        made = self._call("POST", "/accelerator_requests", {"device_profile_name": "gpu"})
        place = {"hostname": name.partition("@")[2], "device_rp_uuid": provider}
        patch = [
            {"op": "add", "path": f"/{field}", "value": value}
            for field, value in {**place, "instance_uuid": instance}.items()
        ]
        return self._call("PATCH", "/accelerator_requests", {made.json()["arqs"][0]["uuid"]: patch})


@pytest.fixture
def real_clouds_config(tmp_path):
    """It names a broker for notifications, which standalone must never call."""
    with socket.create_server((LOOPBACK, 0)) as broker:
        url = f"rabbit://{LOOPBACK}:{broker.getsockname()[1]}/"
        section = {"driver": "messagingv2", "transport_url": url}
        file = tmp_path / "real.conf"
        file.write_text(render_config({"oslo_messaging_notifications": section}))
        yield file
        assert select.select([broker], [], [], 0)[0] == []


def test_every_query_returns_data(tmp_path, real_clouds_config):
    tree, blind, state = Tree(tmp_path / "root"), tmp_path / "blind", tmp_path / "state"
    for bus in ("3b", "5e", "af", "d8"):
        tree.add_gpu(f"0000:{bus}:00.0")
    tree.set_responding("0000:af:00.0", False)
    (blind / "sys").mkdir(parents=True)
    port = free_port()
    command = ["accel", "standalone", f"--host=one={tree.path}", f"--host=blind={blind}"]
    command += ["--state-dir", state, "--interval=3600", f"--metrics-port={port}"]
    command += ["--config-file", real_clouds_config]

    with Prometheus(tmp_path, [port]) as prometheus, Process(command, tmp_path / "out") as process:
        process.wait_for_log(f"The metrics are at http://127.0.0.1:{port}/metrics")
        # A rate needs a sample from before the binds.
        prometheus.expect("sum(accel_bind_seconds_count)", 0)
        cloud = Standalone(state)
        assert cloud.bind("gpu_0000:3b:00.0@one").status_code == 202
        assert cloud.bind("gpu_0000:af:00.0@one").status_code == 409
        process.wait_for_log("A bind failed: gpu_0000:af:00.0.* fallen off the bus")
        assert re.search("The bind of .* failed: .*off the bus", (state / "accel.log").read_text())
        with closing(sqlite3.connect(state / "accel.db", timeout=60)) as database, database:
            times = "last_report = datetime('now', '-1 day'), last_seen = datetime('now', '-1 day')"
            database.execute(f"UPDATE hosts SET {times} WHERE name = 'blind'")

        prometheus.expect('accel_devices_needing_operator{host="one",hold="driver"}', 1)
        prometheus.expect('accel_bind_seconds_count{result="refused"}', 1)
        prometheus.expect('accel_used_units{resource_class="PGPU",model="NVIDIA T4"}', 1)
        prometheus.expect('accel_host_report_age_seconds{host="blind"} > bool 3600', 1)
        assert prometheus.value("accel_free_units") == 2

        found = {}
        for panel in DASHBOARD["panels"]:
            for target in panel["targets"]:
                # Every panel has something to show here, so a zero is no answer.
                query = f"({Template(target['expr']).substitute(VARIABLES)}) > 0"
                found[panel["title"]] = prometheus.value(query)
                assert found[panel["title"]], query
        assert (found["Occupancy"], found["Silent agents"]) == (0.25, 1)
        for variable in DASHBOARD["templating"]["list"]:
            if variable["type"] == "query":
                metric, label = re.findall(r"\w+", variable["query"])[1:]
                assert prometheus.value(f'{metric}{{{label}!=""}}')
