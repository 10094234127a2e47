"""Real tokens from real Keystone, and cyborg-tempest-plugin's API tests."""

import re

import pytest
from keystoneauth1.identity import v3
from keystoneauth1.session import Session

from tests.support import as_nova
from tests.support.api import REQUESTS, Api, binding
from tests.support.cloud import new_uuid, unique
from tests.support.keystone import PASSWORD, REGION
from tests.support.processes import render_config
from tests.support.proxy import Answer, Drop, Hang, HttpProxy

EXPECTED_FAILURES = {
    # Its user has a random name, and so is not in [api] service_users.
    "test_service_create_and_delete_arq": "Forbidden",
    # These demand a 500 for bad input.
    "test_create_device_profile_name_is_null": "BadRequest",
    "test_create_device_profile_name_to_long": "BadRequest",
    "test_create_device_profile_server_fault": "Conflict",
}


def behind(keystone, api, more="", **options):
    options |= {"auth_strategy": "keystone", "bind_port": keystone.accelerator_port}
    config = render_config({"api": options}) + keystone.config_section(
        "keystone_authtoken", "accel"
    )
    return Api(api.cloud, api.cloud.read_config(config + more))


@pytest.fixture
def guarded(keystone, api):
    return behind(keystone, api)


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
    refusal = guarded.send("GET", REQUESTS, headers={})
    assert refusal.json["error"]["error_code"] == "accel.unauthenticated"
    assert "WWW-Authenticate" in refusal.headers


def test_a_node_s_user_is_not_the_service(keystone, guarded, api):
    instance, _ = api.boot(api.add_node())
    path = f"{REQUESTS}?instance={instance}"
    node, member = keystone.token("accel-agent"), keystone.token("demo")

    for headers in [
        {"X-Auth-Token": node},
        {"X-Auth-Token": node, "X-User-Name": "nova"},
        {"X-Auth-Token": node, "X-Service-Token": node},
        {"X-Auth-Token": member, "X-Service-Token": node, "X-Service-User-Name": "nova"},
    ]:
        for method in ("GET", "DELETE"):
            assert "[api] service_users" in guarded.expect(403, method, path, None, headers)
    assert len(api.cloud.requests()) == 1

    through_nova = {"X-Auth-Token": member, "X-Service-Token": keystone.token("nova")}
    guarded.expect(204, "DELETE", path, None, through_nova)
    assert api.cloud.requests() == []


def test_service_users_need_the_role_and_may_be_given_by_name_or_id(keystone, api):
    nova_id = keystone.session("nova").get_user_id()
    tokens = {name: keystone.token(name) for name in ("nova", "accel-agent")}
    for label, name, role in [
        ("a tenant's nova", "nova", "member"),
        ("another nova", "nova", "service"),
        ("named as the ID", nova_id, "service"),
    ]:
        user_id = keystone.create_user(name, "demo", [role], unique("domain"))
        tokens[label] = keystone.token_by_id(user_id, "demo")

    def services(**options):
        guarded, path = behind(keystone, api, **options), f"{REQUESTS}?instance={new_uuid()}"
        found = set()
        for label, token in tokens.items():
            alone = {"X-Auth-Token": token}
            beside = {"X-Auth-Token": keystone.token("demo"), "X-Service-Token": token}
            [passes] = {
                guarded.send("DELETE", path, None, headers).status_code == 204
                for headers in (alone, beside)
            }
            found |= {label} if passes else set()
        return found

    assert services() == {"nova", "another nova"}
    assert services(service_users=f"{nova_id}, Accel-Agent") == {"nova", "accel-agent"}


def test_an_application_credential_is_held_to_its_access_rules(keystone, guarded, api):
    demo = keystone.session("demo")
    rule = {"service": "accelerator", "method": "GET", "path": "/v2/device_profiles"}
    made = demo.post(
        f"{keystone.url}/users/{demo.get_user_id()}/application_credentials",
        json={"application_credential": {"name": unique("rules"), "access_rules": [rule]}},
    ).json()["application_credential"]
    login = {f"application_credential_{name}": made[name] for name in ("id", "secret")}
    session = Session(v3.ApplicationCredential(keystone.url, **login))
    session.session.trust_env = False
    alone = {"X-Auth-Token": session.get_token()}
    body = {"device_profile_name": api.new_profile()}

    guarded.expect(200, "GET", "/device_profiles", None, alone)
    guarded.expect(401, "POST", REQUESTS, body, alone)
    guarded.expect(201, "POST", REQUESTS, body, alone | {"X-Service-Token": keystone.token("nova")})


def test_an_admin_deletes_a_profile_with_a_real_token(keystone, guarded, api):
    admin = {"X-Auth-Token": keystone.token("admin")}
    guarded.expect(204, "DELETE", f"/device_profiles/{api.new_profile()}", None, admin)


@pytest.fixture
def with_nova(keystone, api):
    """The API, and a stand-in at Nova's address, whose hook must give every answer."""
    with HttpProxy(keystone.url) as nova:
        nova.hook = lambda _: Answer(200, {"servers": []})
        section = keystone.options("accel") | {"endpoint_override": nova.url}
        yield behind(keystone, api, render_config({"nova": section}), lookup_timeout=120), nova


def test_projects_have_names_and_are_found_by_them(keystone, api, with_nova):
    guarded, node, profile = with_nova[0], api.add_node(gpus=2), api.new_profile()
    admin, member = ({"X-Auth-Token": keystone.token(name)} for name in ("admin", "demo"))
    ids = {name: keystone.session(name).get_project_id() for name in ("demo", "nova")}
    for project in ids.values():
        as_nova.bind(api, as_nova.claim(api, node, profile, project))

    def names(rows):
        return sorted(row["project_name"] for row in rows if row["project_id"])

    for path in ("usage", "instances"):
        assert names(guarded.get(f"/accel/{path}", admin)[path]) == ["demo", "service"]
        for caller, project in ((admin, " Demo"), (admin, ids["demo"]), (member, "demo")):
            assert names(guarded.get(f"/accel/{path}", caller, project=project)[path]) == ["demo"]
    [device] = guarded.get("/accel/devices", admin, project="service")["devices"]
    assert names(device["holders"]) == ["service"]
    history = guarded.get(f"/accel/devices/{device['name']}/history", admin)["history"]
    assert names(history) == ["service"]

    assert "no project has" in guarded.expect(404, "GET", "/accel/usage?project=x", None, admin)
    paths = (f"/accel/usage?project={name}" for name in ("service", "x", ids["nova"]))
    assert len({guarded.expect(403, "GET", path, None, member) for path in paths}) == 1
    keystone.create_user(unique("user"), "demo", ["member"], domain := unique("domain"))
    [found] = keystone.session().get(f"{keystone.url}/domains?name={domain}").json()["domains"]
    body = {"project": {"name": "service", "domain_id": found["id"]}}
    twin = keystone.session().post(f"{keystone.url}/projects", json=body).json()["project"]["id"]
    refusal = guarded.send("GET", "/accel/usage?project=service", None, admin)
    keystone.session().delete(f"{keystone.url}/projects/{twin}")
    assert refusal.status_code == 400 and twin in refusal.text and ids["nova"] in refusal.text


def test_nova_is_asked_as_the_caller_in_few_calls_and_may_fail(keystone, api, with_nova):
    (guarded, nova), node = with_nova, api.add_node(gpus=0, chips=4)
    member, seen = {"X-Auth-Token": keystone.token("demo")}, []
    profile = api.new_profile({"resources:CUSTOM_INFERENTIA": 1})
    project = keystone.session("demo").get_project_id()
    uuids = [as_nova.bind(api, as_nova.claim(api, node, profile, project)).uuid for _ in range(3)]
    servers = [{"id": uuid, "name": "=1+2", "status": "ACTIVE"} for uuid in uuids]
    nova.hook = lambda request: seen.append(request) or Answer(200, {"servers": servers})

    rows = guarded.get("/accel/instances", member)["instances"]
    assert [(row["instance_name"], row["instance_status"]) for row in rows] == [
        ("=1+2", "ACTIVE")
    ] * 3
    for path in (f"{REQUESTS}?instance={uuids[0]}", f"/device_profiles?name={profile}"):
        guarded.get(path, member)
    assert len(seen) == 2
    for request in seen:
        assert request.headers["X-Auth-Token"] == member["X-Auth-Token"]
        assert "X-Service-Token" not in request.headers and "all_tenants" not in request.path

    endless = Answer(200, {"servers": [{"id": new_uuid()}], "servers_links": [{}]})
    for fault in (Answer(403, {}), Answer(500, b"galera-1 is down"), Drop(), endless, Hang()):
        nova.hook = lambda _, fault=fault: fault
        if isinstance(fault, Hang):
            guarded.conf.set_override("lookup_timeout", 0.1, "api")
        paths = ("instances", "usage?by=instance", f"instances/{uuids[0]}", "flavors", "profiles")
        answers = [guarded.get(f"/accel/{path}", member) for path in paths]
        assert [len(answer["warnings"]) for answer in answers] == [1] * len(paths)
        assert [row["instance_uuid"] for row in answers[0]["instances"]] == uuids
        assert len(answers[2]["accelerators"]) == 1
        refusal = guarded.expect(503, "GET", "/accel/instances/trainer", None, member)
        assert "give its UUID" in refusal
        assert not any(text in str([answers, refusal]) for text in ("galera", f"{nova.port}/"))


@pytest.mark.slow
def test_tempest(keystone, guarded, api, environment, tmp_path):
    # Tempest reads hardware as a manager, which Cyborg allows by default.
    rules = (f"accel:{kind}:read: rule:manager\n" for kind in ("device", "deployable", "attribute"))
    (api.cloud.directory / "policy.yaml").write_text("".join(rules))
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
    assert re.search(r"^Ran 42 tests.*\n\nFAILED \(\w+=4\)$", tempest.log, re.MULTILINE), (
        tempest.log
    )
