"""What a member and an admin are told of servers, flavors and projects, by Nova and Keystone."""

import contextlib
import json
from urllib.parse import quote

import pytest

from tests.cli.conftest import OpenStack
from tests.nova.support import found_no_host
from tests.support.cloud import new_uuid, unique
from tests.support.constants import PGPU
from tests.support.processes import VENV_BIN

TWO_T4S = "2 \N{MULTIPLICATION SIGN} NVIDIA T4"
#: As a regular expression it is invalid, and in a path it has a slash.
NAME = "c++ (a|b/c"


@pytest.fixture
def openstack(nova, tmp_path):
    with contextlib.closing(OpenStack(VENV_BIN, {}, tmp_path)) as command:

        def run(user, line):
            command.cloud = nova.keystone.variables(user)
            done = command.run(f"accel {line} -f json")
            assert done.stderr == ""
            return json.loads(done.stdout)

        yield run


def test_a_member_and_an_admin_ask_by_name(nova, accel, openstack):
    host, keystone = accel.hosts[0], nova.keystone
    told = []

    def ask(user, path, status=200):
        url = f"{keystone.accelerator_url}/accel/{path}"
        response = keystone.session(user).get(url, raise_exc=False)
        assert response.status_code == status, response.text
        if user == "demo":
            told.append(response.text)
        assert not response.json().get("warnings")
        return response.json() if status == 200 else response.json()["error"]["message"]

    def flavors(user):
        return {each["id"]: each for each in ask(user, "flavors")["flavors"]}

    profile = accel.create_profile(PGPU, PGPU)
    pair, plain = nova.create_flavor(profile), nova.create_flavor()
    resizable = nova.create_flavor(None, {"accel_agent:profile": profile})
    body = {"name": unique(), "vcpus": 1, "ram": 1, "disk": 1, "os-flavor-access:is_public": False}
    private = nova.call("POST", "/flavors", {"flavor": body})["flavor"]["id"]
    specs = {"extra_specs": {"accel:device_profile": "gone"}}
    nova.call("POST", f"/flavors/{private}/os-extra_specs", specs)

    listed = {each["id"]: each for each in openstack("demo", "flavor list --long")}
    assert listed.keys().isdisjoint({plain, private})
    assert (listed[pair]["accelerators"], listed[pair]["can_boot"]) == (TWO_T4S, True)
    assert "without the compute driver" in listed[resizable]["reason"]
    assert '"gone" does not exist' in flavors("admin")[private]["reason"]
    [row] = [each for each in ask("demo", "profiles")["profiles"] if each["name"] == profile]
    assert row["flavors"] == sorted(listed[each]["name"] for each in (pair, resizable))

    # A server of a flavor without accelerators, and one that finds its GPUs disabled.
    theirs = nova.boot(plain, "admin", name="twin")["id"]
    maintenance = {"reason": "ACME's burn-in", "tag": "t"}
    accel.call("POST", f"/accel/hosts/{host.name}/disable", maintenance)
    failed = nova.boot(pair, name="twin")
    assert found_no_host(failed)
    problems = " ".join(ask("demo", "instances/twin")["problems"])
    assert "No valid host" in problems and "out of service for maintenance" in problems
    assert not flavors("demo")[pair]["can_boot"]
    problems = " ".join(ask("admin", f"instances/{failed['id']}")["problems"])
    assert f"@{host.name}" in problems and "ACME's burn-in" in problems
    accel.call("POST", f"/accel/hosts/{host.name}/enable", {"tag": "t"})
    assert "free now" in ask("demo", "instances/twin")["problems"][0]

    ambiguous = ask("admin", "instances/twin", 400)
    assert theirs in ambiguous and failed["id"] in ambiguous
    answer = ask("admin", f"instances/{theirs}")
    assert (answer["summary"].endswith("asks for none."), answer["problems"]) == (True, [])
    refusals = {
        ask("demo", f"instances/{each}", 404).replace(each, "")
        for each in (theirs, new_uuid(), "tw.n")
    }
    assert len(refusals) == 1

    # A server that boots, is stopped, and is then renamed.
    server = nova.boot(pair, name=NAME)["id"]
    rows = openstack("demo", f"instance explain '{NAME.upper()}'")
    told.append(str(rows))
    assert [row["event"] for row in rows] == ["bound", "bound", "summary"]
    assert rows[-1]["detail"] == f"The server has {TWO_T4S}."
    assert ask("admin", f"instances/{quote(NAME, safe='')}")["instance"]["project_name"] == "demo"
    assert ask("admin", "instances?stopped=true")["instances"] == []
    nova.act(server, "os-stop", until="SHUTOFF")
    nova.call("PUT", f"/servers/{server}", {"server": {"name": "idle"}}, "demo")
    stop = nova.call("GET", f"/servers/{server}/os-instance-actions")["instanceActions"][0]
    stopped = openstack("admin", "instance list --stopped --project DEMO")
    assert sorted(row["device"] for row in stopped) == [f"gpu_{at}@{host.name}" for at in host.gpus]
    for row in (*stopped, *ask("demo", "instances?stopped=true&project=demo")["instances"]):
        assert (row["instance_name"], row["project_name"]) == ("idle", "demo")
        assert row["stopped_since"][:19] == stop["start_time"][:19]
    assert {row["instance_status"] for row in ask("demo", "instances")["instances"]} == {"SHUTOFF"}

    for each, user in ((server, "demo"), (failed["id"], "demo"), (theirs, "admin")):
        nova.delete(each, user)
    billed = openstack("demo", "usage list --by instance")
    [row] = [each for each in billed if each["instance_uuid"] == server]
    assert (row["instance_name"], row["project_name"]) == ("idle", "demo")
    assert ask("demo", f"instances/{server}")["history"][-1]["event"] == "released"

    places = [name for each in accel.hosts for name in (each.name, each.compute.host)]
    for secret in (*places, "0000:", "ACME", keystone.session().get_project_id()):
        assert secret not in "".join(told)
