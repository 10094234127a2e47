"""Nova's calls to the API, and tools that a test can stall or break."""

import os
from pathlib import Path

from falcon.testing import TestClient

from accel_agent.api.app import create_app
from tests.hardware.fakes import install_tool
from tests.support.cloud import unique
from tests.support.processes import LOOPBACK, VENV_BIN, wait_until

REQUESTS = "/v2/accelerator_requests"
ADMIN = {"X-Auth-Token": "admin"}
THROUGH_NOVA = {"X-Auth-Token": "user:tenant", "X-Service-Token": "nova"}

GPU, OTHER_GPU, THIRD_GPU = "0000:3b:00.0", "0000:5e:00.0", "0000:af:00.0"
FPGA, OTHER_FPGA = "0000:86:00.0", "0000:87:00.0"
#: What Nova is told in place of an address that may be another card's.
NOWHERE = "ffff:ff:1f.7"
GROUP = "inferentia_group0"
NEW_FUNCTION = "f7df405cbd7acf7222f144b0b93acd18"

PGPU = {"resources:PGPU": 1}
VGPU = {"resources:VGPU": 1}

#: Shows the function's ID from the end of the image, as the card would.
FPGACONF = """
card=$(printf %04x:%02x:%02x.%x "$2" "$4" "$6" "$8")
tail -c 32 "$9" > "$ACCEL_ROOT/sys/bus/pci/devices/$card/fpga_region/region0/dfl-port.0/afu_id"
"""


def address_of(request):
    return "{domain}:{bus}:{device}.{function}".format(**request["attach_handle_info"])


def message_of(response):
    return response.json["error"]["message"]


def glance_options(glance):
    return {"auth_type": "admin_token", "token": "admin", "endpoint": glance.url}


class Tool:
    """A program in `directory`. It waits while it is stalled, and then fails or runs `script`."""

    def __init__(self, directory, name, script=""):
        directory = Path(directory)
        self._stalled, self._broken = directory / f"{name}.stalled", directory / f"{name}.broken"
        self._calls, self._name = directory / "calls", name
        self.path = install_tool(
            directory,
            name,
            f'while [ -e "{self._stalled}" ]; do sleep 0.05; done\n'
            f'if [ -e "{self._broken}" ]; then echo "the card is on fire"; exit 5; fi\n{script}',
        )
        self.search_path = os.pathsep.join([str(directory), str(VENV_BIN), os.environ["PATH"]])
        self._calls.touch()

    @property
    def runs(self):
        """How often it has been started."""
        return sum(line.split()[0] == self._name for line in self._calls.read_text().splitlines())

    def stall(self):
        self._stalled.touch()

    def go_on(self):
        self._stalled.unlink(missing_ok=True)

    def break_down(self):
        self._broken.touch()

    def mend(self):
        self._broken.unlink()

    def wait_for_run(self, number=1):
        wait_until(lambda: self.runs >= number, 60, f"run {number} of {self._name}")


class Api:
    """The real API in the test's process, called as Nova calls it for a tenant."""

    def __init__(self, conf, database, operations, placement_client):
        self._client = TestClient(create_app(conf, database, operations, placement_client))

    def call(self, method, path, body=None, headers=THROUGH_NOVA, **query):
        return self._client.simulate_request(
            method, path, json=body, headers=headers, params=query, remote_addr=LOOPBACK
        )

    def create_profile(self, *groups):
        body = [{"name": unique("profile"), "groups": groups}]
        return self.call("POST", "/v2/device_profiles", body, ADMIN)

    def create(self, *groups):
        """Returns the UUIDs of the requests of a new profile."""
        body = {"device_profile_name": self.create_profile(*groups).json["name"]}
        return [request["uuid"] for request in self.call("POST", REQUESTS, body).json["arqs"]]

    def bind(self, instance, hostname, providers):
        """`providers` maps each request to the provider that it is to be bound to."""
        body = {
            request: [
                {"op": "add", "path": "/hostname", "value": hostname},
                {"op": "add", "path": "/device_rp_uuid", "value": provider},
                {"op": "add", "path": "/instance_uuid", "value": instance},
            ]
            for request, provider in providers.items()
        }
        return self.call("PATCH", REQUESTS, body)

    def bind_new(self, instance, node, name, *groups):
        """Bind all requests of a new profile to the device or group of that name."""
        providers = dict.fromkeys(self.create(*groups), provider_of(node, name))
        return self.bind(instance, node.name, providers)

    def list(self, instance):
        return self.call("GET", REQUESTS, instance=instance)

    def bound(self, instance):
        requests = self.list(instance).json["arqs"]
        assert {request["state"] for request in requests} <= {"Bound"}
        return requests

    def addresses(self, instance):
        return [address_of(request) for request in self.bound(instance)]

    def delete(self, instance):
        response = self.call("DELETE", REQUESTS, instance=instance)
        assert response.status_code == 204, response.text

    def findings(self):
        return self.call("GET", "/v2/accel/audit", headers=ADMIN).json["findings"]


def provider_of(node, name):
    """Found in the database, which is much quicker than reading Placement's tree."""
    rows = node.devices()
    if name in rows:
        return rows[name].uuid
    return next(r.group_uuid for r in rows.values() if r.spec.link and r.spec.link.group == name)


def offered(node, name):
    """total - reserved of one provider."""
    path = f"/resource_providers/{provider_of(node, name)}/inventories"
    [stock] = node.cloud.placement.get(path)["inventories"].values()
    return stock["total"] - stock["reserved"]


def taken(node):
    """The names of the devices that a request holds, or is being given."""
    return sorted(name for name, row in node.devices().items() if row.bindings)
