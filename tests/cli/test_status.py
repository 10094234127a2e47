"""`openstack accel status`: one verdict and an exit status, also when the API gives none."""

import io
import json
import re
import shlex
import threading
from importlib.metadata import entry_points
from types import SimpleNamespace

import pytest

from accel_agent.api.accel import service_checks
from accel_agent.osc import status
from accel_agent.records.problems import Cause
from tests.support.api import GPU
from tests.support.hosts import A
from tests.support.processes import LOOPBACK, free_port


def test_green_then_red_with_a_next_step_that_mends_it(api, openstack, monkeypatch):
    monkeypatch.setattr(service_checks, "SECONDS", 120)
    node, _ = api.add_node(gpus=2), api.add_node()
    assert openstack("accel status").startswith("OK: nothing to do.\n3 devices on 2 hosts: 0 in")

    node.tree.set_aer(A, fatal=1)
    node.sync()
    done = openstack.run("accel status", status=1)
    assert (done.stdout.splitlines()[0], done.stderr) == ("NOT OK: 1 problem.", "")
    assert f"Why:   {GPU}@{node.name}: 1 fatal PCIe error" in done.stdout
    assert [each["name"] for each in openstack.json("accel host list --needs-operator")] == [
        node.name
    ]
    [listed] = openstack.json("accel device list --needs-operator --problem fault --long")
    assert (listed["needs_operator"], listed["problems"]) == (True, ["fault"])

    openstack(re.search("Next: .*`openstack (.*?)`", done.stdout)[1])
    assert openstack.json("accel status")["ok"]


@pytest.mark.slow
def test_an_api_that_is_down_is_the_verdict(openstack, cloud_variables):
    file = cloud_variables["OS_CLIENT_CONFIG_FILE"]
    clouds = json.loads(file.read_text())
    clouds["clouds"]["accel"]["accelerator_endpoint_override"] = (
        f"http://{LOOPBACK}:{free_port()}/v2"
    )
    file.write_text(json.dumps(clouds))
    answer = json.loads(openstack.run("accel status -f json", status=1).stdout)
    [problem] = answer["problems"]
    assert (answer["ok"], problem["cause"]) == (False, "api-down")
    assert "systemctl status accel-api" in problem["next_step"]


def test_an_api_that_hangs_is_the_verdict(monkeypatch):
    monkeypatch.setattr(status, "_STATUS_SECONDS", 0.01)
    released = threading.Event()
    client = SimpleNamespace(call=lambda *_: released.wait(120))
    app = SimpleNamespace(client_manager=SimpleNamespace(accel=client), stdout=io.StringIO())
    assert status.Status(app, None).take_action(SimpleNamespace(format="text")) == 1
    released.set()
    assert "The API is slow or hangs (api-slow)" in app.stdout.getvalue()


def test_a_cloud_without_hosts_is_told_where_to_begin(api):
    client = SimpleNamespace(call=lambda *_: api.get("/accel/status"))
    app = SimpleNamespace(client_manager=SimpleNamespace(accel=client), stdout=io.StringIO())
    status.Status(app, None).take_action(SimpleNamespace(format="text"))
    assert "No host has reported yet" in app.stdout.getvalue()


@pytest.mark.parametrize("cause", Cause)
def test_the_commands_in_a_next_step_can_be_typed(cause):
    step = cause.next_step(host="a host", device="gpu@a host", instance="an-instance")
    commands = {each.name: each for each in entry_points(group="openstack.accel.v2")}
    for words in map(shlex.split, re.findall("`openstack (.*?)`", step)):
        length = next(n for n in (3, 2) if "_".join(words[:n]) in commands)
        command = commands["_".join(words[:length])].load()(None, None)
        command.get_parser("openstack").parse_args(words[length:])
