import json
import re
from pathlib import Path

import pytest

from accel_agent.api import routes
from accel_agent.api.http import policy
from accel_agent.api.http.route import PUBLIC_PATHS
from accel_agent.common.errors import Unavailable
from accel_drivers import ConfigError
from tests.support.api import ADMIN, GPU, REQUESTS, Api, binding, unbinding, user
from tests.support.cloud import new_uuid
from tests.support.processes import CHECKOUT, Process

# Written out apart from the policy, so that a change to either shows.
READER = {
    "GET /device_profiles",
    "GET /device_profiles/{profile}",
    "GET /accelerator_requests",
    "GET /accelerator_requests/{request}",
    "GET /accel/profiles",
    "GET /accel/profiles/{profile}",
    "GET /accel/profiles/{profile}/fit",
    "GET /accel/profiles/{profile}/flavors",
    "GET /accel/instances",
    "GET /accel/instances/{instance}",
    "GET /accel/flavors",
    "GET /accel/usage",
    "GET /accel/openapi.json",
}
MEMBER = READER | {
    "POST /accelerator_requests",
    "DELETE /accelerator_requests",
    "DELETE /accelerator_requests/{request}",
}
BINDING = {"PATCH /accelerator_requests", "PATCH /accelerator_requests/{request}"}
COMPUTE_DRIVER = {
    "PUT /accel/compute_drivers/{node}",
    "PUT /accel/compute_drivers/{node}/instances/{instance}",
}
EVERYTHING = {f"{route.method} {route.path}" for route in routes.GUARDED}


@pytest.mark.parametrize(
    ("caller", "allowed"),
    [
        pytest.param({}, set(), id="no-token"),
        pytest.param(user("a", ""), set(), id="no-role"),
        pytest.param(user("a", "creator", through_nova=True), set(), id="other-role"),
        pytest.param(user("a", "reader"), READER, id="reader"),
        pytest.param(user("a", "reader", through_nova=True), READER, id="reader-through-nova"),
        pytest.param(user("a", "member"), MEMBER, id="member"),
        pytest.param(user("a") | {"X-Service-Roles": "service"}, MEMBER, id="forged-service"),
        pytest.param(user("a", through_nova=True), MEMBER | BINDING, id="member-through-nova"),
        pytest.param(user("a", "service"), MEMBER | BINDING | COMPUTE_DRIVER, id="service"),
        pytest.param(user("a", "manager"), MEMBER, id="manager"),
        pytest.param(user("a", "admin"), EVERYTHING, id="admin"),
    ],
)
def test_every_route_as_every_role(shared_api, caller, allowed):
    admitted = set()
    for route in routes.GUARDED:
        path = re.sub(r"\{\w+\}", new_uuid(), route.path)
        statuses = {
            shared_api.send(route.method, path, None, caller, prefix=prefix).status_code
            for prefix in ("/v2", "")
        }
        [status] = statuses
        assert status < 500
        if status not in (401, 403):
            admitted.add(f"{route.method} {route.path}")
    assert admitted == allowed


def test_only_discovery_and_the_health_check_have_no_rule():
    assert {route.path for route in routes.PUBLIC} == {"/", "/v2", "/healthcheck"}
    assert {route.path.rstrip("/") for route in routes.PUBLIC} == PUBLIC_PATHS
    assert {f"accel:{route.rule}" for route in routes.GUARDED} <= {
        rule.name for rule in policy.list_rules()
    }


@pytest.mark.parametrize("through_nova", [False, True])
def test_a_project_neither_sees_nor_changes_the_requests_of_another(api, through_nova):
    node = api.add_node(gpus=2)
    owner, other = user("a", through_nova=True), user("b", through_nova=through_nova)
    instance, [bound] = api.boot(node, headers=owner)
    [unbound] = api.new_requests(headers=owner)
    before = api.get(REQUESTS, owner)
    refused = 404 if through_nova else 403

    assert api.get(REQUESTS, other) == {"arqs": []}
    for uuid in (bound, unbound):
        api.expect(404, "GET", f"{REQUESTS}/{uuid}", None, other, code="accel.not_found")
        api.expect(404, "DELETE", f"{REQUESTS}/{uuid}", None, other)
        api.expect(404, "DELETE", f"{REQUESTS}?arqs={uuid}", None, other)
    api.expect(refused, "PATCH", REQUESTS, unbinding([bound]), other)
    api.expect(refused, "PATCH", REQUESTS, binding([unbound], node, new_uuid(), instance), other)
    if not through_nova:
        assert api.get(REQUESTS, other, instance=instance) == {"arqs": []}
        api.expect(403, "DELETE", f"{REQUESTS}?instance={instance}", None, other)

    assert api.get(REQUESTS, owner) == api.get(REQUESTS) == before
    assert [arq["project_id"] for arq in before["arqs"]] == ["a", "a"]


def test_through_nova_a_tenant_reboots_and_deletes_what_an_admin_evacuated(api):
    instance, uuids = api.boot(api.add_node(), headers=ADMIN)
    tenant = user("a", through_nova=True)

    assert [arq["uuid"] for arq in api.get(REQUESTS, tenant, instance=instance)["arqs"]] == uuids
    api.expect(204, "DELETE", f"{REQUESTS}?instance={instance}", None, tenant)
    assert api.cloud.requests() == []


def test_without_a_service_token_an_owner_cannot_free_a_bound_device(api):
    _, [bound] = api.boot(api.add_node(), headers=user("a", through_nova=True))
    [unbound] = api.new_requests(headers=user("a"))

    message = api.expect(403, "DELETE", f"{REQUESTS}?arqs={unbound},{bound}", None, user("a"))

    assert "send_service_user_token" in message
    assert len(api.cloud.requests()) == 2


def test_only_an_admin_binds_for_another_project(api):
    node, member = api.add_node(), user("a", through_nova=True)
    [uuid] = api.new_requests(headers=member)
    patch = binding([uuid], node, node.providers()[GPU].uuid, new_uuid())
    patch[uuid].append({"op": "add", "path": "/project_id", "value": "b"})
    version = {"OpenStack-API-Version": "accelerator 2.1"}

    assert "2.1" in api.expect(406, "PATCH", REQUESTS, patch, ADMIN)
    api.expect(403, "PATCH", REQUESTS, patch, member | version, code="accel.forbidden")
    api.expect(202, "PATCH", REQUESTS, patch, ADMIN | version)
    assert api.get(f"{REQUESTS}/{uuid}", user("b"))["project_id"] == "b"


def test_a_manager_who_may_read_devices_sees_only_the_own_project_s_holders(api):
    api = with_policy(api, '"accel:device:read": "rule:manager"\n')
    instance, _ = api.boot(api.add_node(), headers=user("a", through_nova=True))

    def holders(caller):
        return json.loads(api.get("/devices", caller)["devices"][0]["std_board_info"])["holders"]

    assert holders(user("a", "manager")) == holders(ADMIN) == [instance]
    assert holders(user("b", "manager")) == ["hidden"]


@pytest.mark.parametrize(
    "arguments",
    [{"remote_addr": "192.0.2.7"}, {"headers": ADMIN | {"X-Forwarded-For": "192.0.2.7"}}],
)
def test_noauth_serves_only_loopback_under_any_server(shared_api, arguments):
    assert "loopback" in shared_api.expect(403, "GET", "/devices", **arguments)


def with_policy(api, text):
    file = api.cloud.directory / "policy.yaml"
    file.write_text(text)
    return Api(api.cloud, api.cloud.read_config(f"[oslo_policy]\npolicy_file = {file}\n"))


def test_only_operators_and_the_service_learn_which_neighbour_is_down(api, monkeypatch):
    def fail(*_):
        raise Unavailable("no connection to db-1.internal")

    monkeypatch.setattr(api.cloud.database, "transact", fail)
    for caller, told in ((user("a"), False), (ADMIN, True), (user("a", through_nova=True), True)):
        assert ("db-1" in api.expect(503, "GET", "/accel/usage", None, caller)) == told


def test_an_operator_s_policy_file_applies(api):
    changed = with_policy(api, '"accel:inventory:read": "role:auditor"\n')

    changed.get("/accel/hosts", user("a", "auditor"))
    assert "accel:inventory:read" in changed.expect(403, "GET", "/accel/hosts")


def test_keystone_needs_credentials(api):
    conf = api.cloud.read_config("[api]\nauth_strategy = keystone\n")
    with pytest.raises(ConfigError, match=r"\[keystone_authtoken\] auth_type is not set"):
        Api(api.cloud, conf)


def test_the_sample_policy_is_current(tmp_path):
    fresh = tmp_path / "policy.yaml"
    command = ["oslopolicy-sample-generator", "--namespace=accel_agent", f"--output-file={fresh}"]
    Process(command, tmp_path / "log").check()

    assert fresh.read_text() == Path(CHECKOUT, "etc/policy.yaml.sample").read_text()
