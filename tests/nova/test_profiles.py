"""Changing and deleting a profile, and keeping hosts for a project, on unmodified Nova."""

import re

import pytest

from accel_agent.osc.moves.commands import Move
from tests.nova.support import found_no_host, handed_over, shelve
from tests.nova.test_moves import never, run
from tests.support.cloud import unique
from tests.support.constants import PGPU, VGPU
from tests.support.processes import CHECKOUT

pytestmark = pytest.mark.slow


def test_a_profile_that_a_shelved_server_needs_is_deleted_only_by_force(nova, accel):
    def delete(name, query=""):
        url = f"{nova.keystone.accelerator_url}/device_profiles/{name}{query}"
        return nova.keystone.session("admin").delete(url, raise_exc=False)

    needed, other = accel.create_profile(PGPU), accel.create_profile(PGPU)
    server = nova.boot(nova.create_flavor(needed))["id"]
    nova.delete(nova.boot(nova.create_flavor(other))["id"])
    shelve(nova, server)

    refusal = delete(needed)
    assert refusal.status_code == 409
    error = refusal.json()["error"]
    assert error["error_code"] == "accel.profile_shelved"
    assert server in error["message"]
    assert "--force" in error["message"]
    assert delete(other).status_code == 204

    assert delete(needed, "?force=true").status_code == 204
    accel.call("POST", "/device_profiles", [{"name": needed, "groups": [PGPU]}])
    assert handed_over(nova, accel, nova.act(server, "unshelve"))
    shelve(nova, server)
    nova.delete(server)
    assert delete(needed).status_code == 204


def test_servers_keep_their_devices_until_an_unshelve(nova, accel):
    name = accel.create_profile(PGPU)
    flavor = nova.create_flavor(name)
    running, shelved = nova.boot(flavor), nova.boot(flavor)["id"]
    had = handed_over(nova, accel, running)
    shelve(nova, shelved)

    def differing():
        answer = accel.call("PUT", f"/accel/profiles/{name}", {"groups": [VGPU, VGPU]})
        return {each["instance_uuid"]: each["shelved"] for each in answer["will_differ"]}

    assert differing() == {running["id"]: False, shelved: True}
    for action, arguments in (
        ("reboot", {"type": "HARD"}),
        ("rebuild", {"imageRef": nova.image_id}),
    ):
        assert handed_over(nova, accel, nova.act(running["id"], action, arguments)) == had
    assert "before it was changed" in run(nova, Move, running["id"], never).notes

    requests = handed_over(nova, accel, nova.act(shelved, "unshelve"))
    assert [each["attach_handle_type"] for each in requests] == ["MDEV", "MDEV"]
    assert differing() == {running["id"]: False}
    nova.delete(running["id"]), nova.delete(shelved)


def test_an_aggregate_keeps_a_hosts_gpus_for_one_project(nova, accel):
    """With the scheduler's settings and the aggregate's property that the manual shows."""
    section = (CHECKOUT / "docs/profiles.md").read_text().partition("## Keep GPUs for one")[2]
    settings, key = re.search(r"```ini\n(.*?)```.*?--property (\w+)=", section, re.S).groups()
    kept, public = accel.hosts
    owner = nova.keystone.session("demo").get_project_id()
    made = nova.call("POST", "/os-aggregates", {"aggregate": {"name": unique("kept")}})
    path, host = f"/os-aggregates/{made['aggregate']['id']}", {"host": kept.compute.host}
    flavor = nova.create_flavor(accel.create_profile(PGPU))
    try:
        nova.call("POST", f"{path}/action", {"add_host": host})
        nova.call("POST", f"{path}/action", {"set_metadata": {"metadata": {key: owner}}})
        nova.restart_scheduler(with_filter=False, more=settings)
        first, second, owners = (
            nova.boot(flavor, "admin"),
            nova.boot(flavor, "admin"),
            nova.boot(flavor),
        )
        assert (accel.host_of(first), found_no_host(second)) == (public, True)
        assert handed_over(nova, accel, owners) and accel.host_of(owners) is kept
        for server in (first, second, owners):
            nova.delete(server["id"], "admin")
    finally:
        nova.call("POST", f"{path}/action", {"remove_host": host})
        nova.call("DELETE", path)
        nova.restart_scheduler(with_filter=False)
