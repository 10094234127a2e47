"""`openstack accel profile show`, `set` and `delete`."""

from accel_agent.api.http.nova import ShelvedServers
from accel_agent.osc import display
from tests.support.cloud import new_uuid


def test_it_names_the_shelved_servers_and_can_be_forced(api, openstack, monkeypatch):
    idle, needed, server = api.new_profile(), api.new_profile(), new_uuid()
    monkeypatch.setattr(ShelvedServers, "by_profile", lambda *_: {needed: [server]})

    assert openstack(f"accel profile delete {idle}") == f"{idle}: deleted.\n"
    assert server in openstack.run(f"accel profile delete {needed}", status=1).stderr
    assert openstack(f"accel profile delete --force {needed}") == f"{needed}: deleted.\n"
    assert api.get("/device_profiles") == {"device_profiles": []}


def test_set_takes_what_create_takes_and_names_who_will_differ(api, openstack, monkeypatch):
    api.add_node(gpus=2)
    monkeypatch.setattr(ShelvedServers, "by_profile", lambda *_: {"p": ["dormant"]})

    def outcome(arguments):
        done = openstack.json(f"accel profile set p {arguments}")
        return done["created"], done["changed"], len(done["groups"])

    made = openstack.json(
        "accel profile create p --group 'resources:PGPU=1, trait:CUSTOM_A=required'"
    )
    assert outcome("--model t4 --count 2 --resource-class pgpu") == (False, True, 2)
    assert outcome("--model t4 --count 2") == (False, False, 2)
    assert outcome("--description two") == (False, True, 2)
    assert "dormant (shelved)" in openstack("accel profile set p --model t4 --dry-run")

    shown = openstack.json("accel profile show p")
    assert (shown["uuid"], shown["description"]) == (made["uuid"], "two")
    assert not api.expect(200, "PUT", "/accel/profiles/p", shown)["changed"]
    assert "either groups" in openstack.run("accel profile set p --count 3", status=1).stderr
    assert "key=value" in openstack.run("accel profile set p --group PGPU", status=2).stderr


def test_scripts_find_each_value_in_its_place(api, openstack):
    api.add_node(gpus=2)
    made = openstack.json("accel profile create p --model t4")
    assert [*made][:6] == ["name", "uuid", "groups", "fits", "problems", "flavor_command"]
    table = openstack("accel profile create many-gpus --model t4 --count 3")
    assert "=many-gpus --property group_policy=none FLAVOR" in table
    for name, cause in (("p", None), ("many-gpus", "no_such_device")):
        checked = openstack.json(f"accel profile check {name}")
        assert [*checked] == ["name", "fits", "problems", "hosts", "cause", "withheld"]
        assert checked["cause"] == cause
    assert "--model" in openstack.run("accel profile create q", status=2).stderr

    holders = [{"instance_uuid": "id", "project_name": "lab", "units": 2, "source": "request"}]
    assert display.cell("holders", holders, "value") == "id x2"
    assert display.cell("holders", holders, "table").human_readable() == "id x2 of lab"
