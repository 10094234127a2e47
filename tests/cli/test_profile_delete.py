"""`openstack accel profile delete`."""

from accel_agent.api.http.nova import ShelvedServers
from tests.support.cloud import new_uuid


def test_it_names_the_shelved_servers_and_can_be_forced(api, openstack, monkeypatch):
    idle, needed, server = api.new_profile(), api.new_profile(), new_uuid()
    monkeypatch.setattr(ShelvedServers, "by_profile", lambda *_: {needed: [server]})

    assert openstack(f"accel profile delete {idle}") == f"{idle}: deleted.\n"
    assert server in openstack.run(f"accel profile delete {needed}", status=1).stderr
    assert openstack(f"accel profile delete --force {needed}") == f"{needed}: deleted.\n"
    assert api.get("/device_profiles") == {"device_profiles": []}
