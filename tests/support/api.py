"""The API on an in-process cloud, and a client that speaks to it as Nova and people do."""

import contextlib

from falcon import testing

from accel_agent.api.app import create_app
from accel_agent.api.http.server import ApiServer
from tests.support.cloud import Cloud, unique
from tests.support.constants import PGPU
from tests.support.hosts import provider_of

GPU = "gpu_0000:3b:00.0"
OTHER_GPU = "gpu_0000:af:00.0"
REQUESTS = "/accelerator_requests"

ADMIN = {"X-Auth-Token": "admin"}
THROUGH_NOVA = {"X-Auth-Token": "user:tenant", "X-Service-Token": "nova"}
NOVA_COMPUTE = {"User-Agent": "nova-compute keystoneauth1/5.10.0 python-requests/2.32.3"}


def user(project, roles="member", *, through_nova=False):
    service = {"X-Service-Token": "nova"} if through_nova else {}
    return {"X-Auth-Token": f"someone:{project}", "X-Roles": roles, **service}


class Api:
    """The real API in the test's process. A path leaves out `/v2`."""

    def __init__(self, cloud, conf=None):
        self.cloud = cloud
        self.conf = conf or cloud.conf
        self.app = create_app(self.conf, cloud.database, cloud.operations, cloud.placement_client)

    @contextlib.contextmanager
    def served(self):
        """Gives the URL."""
        server = ApiServer(self.conf, self.app)
        server.start()
        try:
            yield server.url
        finally:
            server.stop()

    def send(self, method, path, json=None, headers=ADMIN, *, prefix="/v2", **more):
        """Returns the response, whatever its status."""
        more.setdefault("remote_addr", "127.0.0.1")
        return testing.simulate_request(
            self.app, method, prefix + path, json=json, headers=headers, **more
        )

    def expect(self, status, method, path, json=None, headers=ADMIN, *, code=None, **more):
        """Returns the body, or the message of an error. `code` is the error's `error_code`."""
        response = self.send(method, path, json, headers, **more)
        assert response.status_code == status, response.text
        if code:
            assert code_of(response) == code, response.text
        return message_of(response) if status >= 400 else response.json

    def get(self, path, headers=ADMIN, **params):
        return self.expect(200, "GET", path, None, headers, params=params or None)

    def pages(self, path):
        while path:
            page = self.get(path)
            yield page
            path = page.get("next", "").partition("/v2")[2]

    def add_node(self, *, gpus=1, chips=0, config="", name=None):
        """A host that has reported."""
        node = self.cloud.add_node(name, config=config)
        for number, gpu in enumerate([GPU, OTHER_GPU][:gpus]):
            node.tree.add_gpu(gpu.removeprefix("gpu_"), numa_node=number)
        if chips:
            node.tree.add_neuron("inf1", chips, numa_node=0)
        node.sync()
        return node

    def new_profile(self, *groups):
        profile = {"name": unique("profile"), "groups": list(groups or [PGPU])}
        return self.expect(201, "POST", "/device_profiles", [profile])["name"]

    def new_requests(self, *groups, headers=ADMIN):
        body = {"device_profile_name": self.new_profile(*groups)}
        return [arq["uuid"] for arq in self.expect(201, "POST", REQUESTS, body, headers)["arqs"]]

    def boot(self, node, name=GPU, amount=1, headers=ADMIN):
        """Claim, create and bind. Returns the instance and its requests."""
        instance, provider = node.claim(name, amount), node.provider(name)
        [resource_class] = provider.inventories
        uuids = self.new_requests({f"resources:{resource_class}": amount}, headers=headers)
        patch = binding(uuids, node, provider.uuid, instance)
        self.expect(202, "PATCH", REQUESTS, patch, headers)
        return instance, uuids

    def findings(self):
        return self.get("/accel/audit")["findings"]

    # The rest are the calls that Nova makes for a tenant.

    def create(self, *groups):
        """Returns the UUIDs of the requests of a new profile."""
        return self.new_requests(*groups, headers=THROUGH_NOVA)

    def bind(self, instance, hostname, providers):
        """`providers` maps each request to its provider. Returns the response."""
        patch = {
            uuid: _placing(hostname, provider, instance) for uuid, provider in providers.items()
        }
        return self.send("PATCH", REQUESTS, patch, THROUGH_NOVA)

    def bind_new(self, instance, node, name, *groups):
        """Bind all requests of a new profile to the device or group of that name."""
        providers = dict.fromkeys(self.create(*groups), provider_of(node, name))
        return self.bind(instance, node.name, providers)

    def list(self, instance):
        """Returns the response."""
        return self.send("GET", REQUESTS, None, THROUGH_NOVA, params={"instance": instance})

    def bound(self, instance):
        requests = self.list(instance).json["arqs"]
        assert {request["state"] for request in requests} <= {"Bound"}
        return requests

    def addresses(self, instance):
        return [address_of(request) for request in self.bound(instance)]

    def delete(self, instance):
        self.expect(204, "DELETE", REQUESTS, None, THROUGH_NOVA, params={"instance": instance})


def binding(uuids, node, provider, instance):
    return dict.fromkeys(uuids, _placing(node.name, provider, instance))


def _placing(hostname, provider, instance):
    place = {"/hostname": hostname, "/device_rp_uuid": provider, "/instance_uuid": instance}
    return [{"op": "add", "path": path, "value": value} for path, value in place.items()]


def unbinding(uuids):
    paths = ("/hostname", "/device_rp_uuid", "/instance_uuid")
    return {uuid: [{"op": "remove", "path": path} for path in paths] for uuid in uuids}


@contextlib.contextmanager
def new_api(placement, directory, database_url=None):
    with Cloud(placement, database_url or f"sqlite:///{directory}/accel.db", directory) as cloud:
        yield Api(cloud)


def set_attribute(api, row, key, value):
    api.expect(201, "POST", "/attributes", {"deployable_id": row.id, "key": key, "value": value})


def address_of(request):
    return "{domain}:{bus}:{device}.{function}".format(**request["attach_handle_info"])


def message_of(response):
    return response.json["error"]["message"]


def code_of(response):
    return response.json["error"]["error_code"]
