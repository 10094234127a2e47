"""Nova's unified limits count the classes of a device profile, as docs/quotas.md says."""

import copy

import pytest

from accel_agent.common.names import TURN
from tests.nova.support import handed_over
from tests.support.cloud import unique
from tests.support.constants import PGPU
from tests.support.keystone import REGION
from tests.support.nova import START_TIMEOUT
from tests.support.processes import LOOPBACK, free_port, render_config

pytestmark = pytest.mark.slow

WHOLE = "CUSTOM_GPU_WHOLE"


@pytest.fixture(scope="module")
def limited(nova, tmp_path_factory):
    """The same Nova through a second API, which enforces limits. The other tests have none."""
    directory, port = tmp_path_factory.mktemp("limited"), free_port()
    login = {k: v for k, v in nova.keystone.options("admin").items() if "project" not in k}
    endpoint = {"endpoint_service_type": "compute", "endpoint_region_name": REGION}
    sections = {
        "quota": {
            "driver": "nova.quota.UnifiedLimitsDriver",
            "unified_limits_resource_strategy": "ignore",
            "unified_limits_resource_list": "servers,class:VCPU,class:MEMORY_MB,class:DISK_GB",
        },
        "oslo_limit": {**login, **endpoint, "system_scope": "all"},
    }
    shared = (nova.directory / "nova.conf").read_text()
    (directory / "nova.conf").write_text(shared + render_config(sections))
    (directory / "api-paste.ini").symlink_to(nova.directory / "api-paste.ini")
    env = {"OS_NOVA_CONFIG_DIR": directory}
    log = directory / "api.log"
    with nova.keystone.environment.serve("nova.wsgi.osapi_compute", port, log, env=env) as api:
        api.wait_for_port(port, START_TIMEOUT)
        second = copy.copy(nova)
        second.url = f"http://{LOOPBACK}:{port}/v2.1"
        yield second


class Tenant:
    """A member of a new project."""

    def __init__(self, limited):
        self.user, self._nova, self._keystone = unique("user"), limited, limited.keystone
        self._keystone.create_user(self.user, unique("project"), ["member"])

    def register(self, resource_class, default):
        self._create("registered_limits", resource_class, default_limit=default)

    def grant(self, resource_class, amount):
        project = self._keystone.session(self.user).get_project_id()
        self._create("limits", resource_class, project_id=project, resource_limit=amount)

    def start(self, flavor):
        """Nova's answer to a boot."""
        server = {"name": "s", "flavorRef": flavor, "imageRef": self._nova.image_id}
        body = {"server": {**server, "networks": "none"}}
        return self._nova.request("POST", "/servers", body, self.user)

    def _create(self, kind, resource_class, **fields):
        admin, url = self._keystone.session(), self._keystone.url
        [compute] = admin.get(f"{url}/services?type=compute").json()["services"]
        where = {"service_id": compute["id"], "region_id": REGION}
        limit = {"resource_name": f"class:{resource_class}", **where, **fields}
        admin.post(f"{url}/{kind}", json={kind: [limit]})


def test_a_second_server_is_refused_at_the_limit_until_the_first_is_deleted(nova, accel, limited):
    tenant, flavor = Tenant(limited), nova.create_flavor(accel.create_profile(PGPU))
    tenant.register("PGPU", 0)
    tenant.grant("PGPU", 1)

    def boot():
        answer = tenant.start(flavor)
        assert answer.status_code == 202, answer.text
        server = nova.wait_for(answer.json()["server"]["id"], "ACTIVE", "ERROR")
        assert len(handed_over(nova, accel, server)) == 1
        return server["id"]

    first = boot()
    refused = tenant.start(flavor)
    assert refused.status_code == 403
    assert "class:PGPU is over limit of 1 due to current usage 1 and delta 1" in refused.text
    assert len(accel.requests()) == 1
    assert any(host.candidates("PGPU") for host in accel.hosts)

    nova.delete(first, tenant.user)
    nova.delete(boot(), tenant.user)


def test_the_strategy_ignore_needs_a_limit_for_a_pools_turns(nova, accel, limited):
    profile = accel.create_profile({f"resources:{WHOLE}": 1, f"resources:{TURN}": 1})
    tenant, flavor = Tenant(limited), nova.create_flavor(profile)
    tenant.register(WHOLE, 1)

    refused = tenant.start(flavor)
    assert refused.status_code == 403
    assert f"class:{TURN} is over limit of 0" in refused.text

    tenant.register(TURN, -1)
    accepted = tenant.start(flavor)
    assert accepted.status_code == 202, accepted.text
    # No host here has a pool.
    server = nova.wait_for(accepted.json()["server"]["id"], "ERROR")
    nova.delete(server["id"], tenant.user)
