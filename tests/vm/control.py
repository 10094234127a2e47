"""The control plane as processes on loopback: accel-conductor and accel-api."""

import json
import os
import subprocess
from uuid import uuid4

import requests

from tests.support.processes import LOOPBACK, VENV_BIN, free_port


class ControlPlane:
    """Has one compute node, `host`, and plays Nova's part for it."""

    def __init__(self, placement, services, host):
        self.placement = placement
        self.host = host
        self.root_uuid = placement.create_root(host)
        self._port = free_port()
        self._http = requests.Session()
        self._http.trust_env = False
        self._http.headers.update({"X-Auth-Token": "admin", "Connection": "close"})
        services.conductor(conductor={"agent_timeout": 50})
        api = {"bind_port": self._port}
        process = services.start("accel-api", database=services.database_section, api=api)
        process.wait_for_port(self._port)

    def call(self, method, path, body=None):
        url = f"http://{LOOPBACK}:{self._port}/v2{path}"
        response = self._http.request(method, url, json=body, timeout=600)
        assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def openstack(self, directory, *words):
        """Run the real command, with its files in `directory`, and return the ended process."""
        cloud = {
            "auth_type": "admin_token",
            "auth": {"token": "admin", "endpoint": self.placement.url},
            "accelerator_endpoint_override": f"http://{LOOPBACK}:{self._port}/v2",
        }
        (clouds := directory / "clouds.yaml").write_text(json.dumps({"clouds": {"accel": cloud}}))
        variables = {name: value for name, value in os.environ.items() if name[:3] != "OS_"}
        variables |= {"OS_CLIENT_CONFIG_FILE": clouds, "OS_CLOUD": "accel"}
        variables |= {"XDG_CACHE_HOME": directory, "no_proxy": LOOPBACK}
        command = [VENV_BIN / "openstack", *words]
        return subprocess.run(command, env=variables, text=True, capture_output=True, check=False)

    def provider(self, name):
        return self.placement.tree(self.root_uuid).get(f"{name}@{self.host}")

    def offered(self, name):
        """total - reserved, or None while Placement has no inventory for the device."""
        provider = self.provider(name)
        stocks = provider.inventories.values() if provider else ()
        return next((stock["total"] - stock["reserved"] for stock in stocks), None)

    def bind(self, name):
        """Claim and bind one unit for a new instance. Returns the accelerator request."""
        provider, instance = self.provider(name), str(uuid4())
        [resource_class] = provider.inventories
        assert self.placement.claim(instance, {provider.uuid: {resource_class: 1}})
        profile = {"name": f"for-{instance}", "groups": [{f"resources:{resource_class}": "1"}]}
        self.call("POST", "/device_profiles", [profile])
        made = self.call("POST", "/accelerator_requests", {"device_profile_name": profile["name"]})
        uuid = made["arqs"][0]["uuid"]
        values = {"hostname": self.host, "device_rp_uuid": provider.uuid, "instance_uuid": instance}
        patch = [{"op": "add", "path": f"/{key}", "value": value} for key, value in values.items()]
        self.call("PATCH", "/accelerator_requests", {uuid: patch})
        return self.call("GET", f"/accelerator_requests/{uuid}")

    def delete(self, request):
        self.call("DELETE", f"/accelerator_requests?instance={request['instance_uuid']}")
        self.placement.release(request["instance_uuid"])
