"""Real Prometheus, and the gauges without it."""

import json

import requests

from accel_agent.conductor.telemetry import gauges
from tests.support.fixtures import skip_if_missing
from tests.support.processes import CHECKOUT, LOOPBACK, Process, find_program, free_port

RULES = CHECKOUT / "etc/prometheus-rules.yaml"


def program(name):
    with skip_if_missing():
        return find_program(name, "prometheus")


def gauge(cloud, name):
    """Its values, by their labels."""
    return next(dict(each.values) for each in gauges.read(cloud.database) if each.name == name)


class Prometheus(Process):
    def __init__(self, directory, ports):
        self._web = f"{LOOPBACK}:{free_port()}"
        job = {
            "job_name": "accel",
            "scrape_interval": "1s",
            "static_configs": [{"targets": [f"{LOOPBACK}:{port}" for port in ports]}],
        }
        config = directory / "prometheus.yml"
        config.write_text(json.dumps({"rule_files": [str(RULES)], "scrape_configs": [job]}))
        options = [f"--config.file={config}", f"--web.listen-address={self._web}"]
        options.append(f"--storage.tsdb.path={directory}/tsdb")
        super().__init__([program("prometheus"), *options], directory / "prometheus.log")

    def value(self, query):
        """That of the first series, or None."""
        try:
            reply = requests.get(f"http://{self._web}/api/v1/query", {"query": query}, timeout=60)
        except requests.ConnectionError:
            return None
        assert reply.status_code != 400, reply.text
        found = reply.json()["data"]["result"] if reply.ok else []
        return float(found[0]["value"][1]) if found else None

    def expect(self, query, expected):
        self.wait_for(lambda: self.value(query) == expected, message=f"{query} = {expected}")
