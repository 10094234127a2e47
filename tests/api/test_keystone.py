"""Real tokens from real Keystone, and cyborg-tempest-plugin's API tests."""

import re

import pytest

from tests.api.client import REQUESTS, Api, binding
from tests.support.cloud import new_uuid, unique
from tests.support.keystone import PASSWORD, REGION
from tests.support.processes import render_config

#: They demand a 500 for bad input.
EXPECTED_FAILURES = {
    "test_create_device_profile_name_is_null": "BadRequest",
    "test_create_device_profile_name_to_long": "BadRequest",
    "test_create_device_profile_server_fault": "Conflict",
}


@pytest.fixture
def guarded(keystone, api):
    settings = {"api": {"auth_strategy": "keystone", "bind_port": keystone.accelerator_port}}
    config = render_config(settings) + keystone.config_section("keystone_authtoken", "accel")
    return Api(api.cloud, api.cloud.read_config(config))


def test_only_keystone_s_word_counts(keystone, guarded, api):
    node = api.add_node()
    member = {"X-Auth-Token": keystone.token("demo")}
    body = {"device_profile_name": api.new_profile()}
    [arq] = guarded.expect(201, "POST", REQUESTS, body, member)["arqs"]
    assert arq["project_id"] == keystone.session("demo").get_project_id()
    [device] = node.devices().values()
    patch = binding([arq["uuid"]], node, device.uuid, new_uuid())
    other = unique("user")
    keystone.create_user(other, "demo", ["member"])

    guarded.get("", {})
    forged = {"X-Identity-Status": "Confirmed", "X-Roles": "admin", "X-Service-Roles": "service"}
    for headers, status in [
        ({}, 401),
        ({"X-Auth-Token": "admin"}, 401),
        (forged | {"X-Project-Id": arq["project_id"]}, 401),
        (member | forged, 403),
        (member | {"X-Service-Token": "nova"}, 401),
        (member | {"X-Service-Token": keystone.token(other)}, 401),
        (member | {"X-Service-Token": keystone.token("nova")}, 202),
    ]:
        guarded.expect(status, "PATCH", REQUESTS, patch, headers)


def test_tempest(keystone, guarded, api, environment, tmp_path):
    api.add_node()
    services = dict.fromkeys(["nova", "neutron", "glance", "cinder", "swift"], False)
    sections = {
        "DEFAULT": {"log_file": tmp_path / "tempest.log"},
        "oslo_concurrency": {"lock_path": tmp_path / "locks"},
        "auth": {
            "admin_username": "admin",
            "admin_password": PASSWORD,
            "admin_project_name": "admin",
            "admin_domain_name": "Default",
        },
        "identity": {"uri_v3": keystone.url, "region": REGION},
        "service_available": services,
        "cyborg_policy": {"enforce_new_defaults": True},
    }
    (tmp_path / "tempest.conf").write_text(render_config(sections))
    openstack = environment("openstack")
    command = ["python", "-m", "unittest", "discover", "-v", "-t", openstack.site_packages]
    command += ["-s", openstack.site_packages / "cyborg_tempest_plugin/tests/api"]
    variables = {"TEMPEST_CONFIG_DIR": tmp_path, "TEMPEST_CONFIG": "tempest.conf"}

    with guarded.served(), openstack.start(command, tmp_path / "out", env=variables) as tempest:
        tempest.wait(550)

    reports = re.split(r"^(?:ERROR|FAIL): ", tempest.log, flags=re.MULTILINE)[1:]
    failures = {
        re.search(r"test_\w+(?=[ \[\n])|$", report)[0]: re.findall(r"exceptions\.(\w+): ", report)[
            -1:
        ]
        for report in reports
    }
    assert failures == {name: [error] for name, error in EXPECTED_FAILURES.items()}, tempest.log
    assert re.search(r"^Ran 42 tests.*\n\nFAILED \(\w+=3\)$", tempest.log, re.MULTILINE), (
        tempest.log
    )
