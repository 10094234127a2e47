"""Deleting a profile whose servers unmodified Nova has shelved or deleted."""

import pytest

from tests.nova.support import handed_over, shelve
from tests.support.constants import PGPU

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
