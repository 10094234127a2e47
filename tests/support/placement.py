"""Real Placement, and a client for it that shares no code with the product's."""

import os
import signal
import sys
from dataclasses import dataclass
from uuid import uuid4

import requests

from accel_agent.standalone.placement import READY, EmbeddedPlacement
from tests.support import janitor
from tests.support.environments import GUEST_PATH
from tests.support.processes import Server, free_port


@dataclass(frozen=True)
class Provider:
    name: str
    uuid: str
    parent: str | None  # the parent's UUID
    generation: int
    inventories: dict  # {"PGPU": {"total": 1, "reserved": 0, ...}}
    traits: frozenset


class PlacementClient:
    """get, put, post and delete return the decoded body, and raise on an error status."""

    def __init__(self, url, token="admin"):
        self.url = url
        self._http = requests.Session()
        self._http.trust_env = False
        self._http.headers.update(
            {
                "X-Auth-Token": token,
                "OpenStack-API-Version": "placement 1.39",
                "Accept": "application/json",
                # The server closes idle connections, which would race with their reuse.
                "Connection": "close",
            }
        )

    def request(self, method, path, body=None, params=None):
        """Return the response, whatever its status."""
        return self._http.request(method, self.url + path, json=body, params=params, timeout=120)

    def get(self, path, **params):
        return _decoded(self.request("GET", path, params=params))

    def put(self, path, body=None):
        return _decoded(self.request("PUT", path, body))

    def post(self, path, body=None):
        return _decoded(self.request("POST", path, body))

    def delete(self, path):
        return _decoded(self.request("DELETE", path))

    def create_root(self, name, uuid=None):
        """Make a compute node's provider as Nova would, and return its UUID."""
        uuid = uuid or str(uuid4())
        self.post("/resource_providers", {"name": name, "uuid": uuid})
        inventories = {"VCPU": {"total": 1024}, "MEMORY_MB": {"total": 1024 * 1024}}
        self.put(
            f"/resource_providers/{uuid}/inventories",
            {"resource_provider_generation": 0, "inventories": inventories},
        )
        return uuid

    def tree(self, root_uuid):
        """Every provider of the tree by name, the root included."""
        return {found["name"]: self.complete(found) for found in self.listed(root_uuid)}

    def listed(self, root_uuid):
        """The tree as Placement lists it in one call, without inventories and traits."""
        return self.get("/resource_providers", in_tree=root_uuid)["resource_providers"]

    def inventories(self, uuid):
        return self.get(f"/resource_providers/{uuid}/inventories")["inventories"]

    def candidates(self, query):
        """For a query string or a dict, a list of what claim() takes."""
        reply = _decoded(self.request("GET", "/allocation_candidates", params=query))
        return [
            {uuid: share["resources"] for uuid, share in candidate["allocations"].items()}
            for candidate in reply["allocation_requests"]
        ]

    def claim(self, consumer, resources, project_id="project", user_id="user"):
        """Set a consumer's allocations to {provider UUID: {class: amount}}. False if refused."""
        path = f"/allocations/{consumer}"
        body = {
            "allocations": {uuid: {"resources": amounts} for uuid, amounts in resources.items()},
            "consumer_generation": self.get(path).get("consumer_generation"),
            "consumer_type": "INSTANCE",
            "project_id": project_id,
            "user_id": user_id,
        }
        response = self.request("PUT", path, body)
        if response.status_code == 409:
            return False
        _decoded(response)
        return True

    def allocations(self, consumer):
        """What a consumer holds, in the form that claim() takes."""
        held = self.get(f"/allocations/{consumer}")["allocations"]
        return {uuid: share["resources"] for uuid, share in held.items()}

    def release(self, consumer):
        self.delete(f"/allocations/{consumer}")

    def complete(self, listed):
        """The Provider for one entry of listed()."""
        path = f"/resource_providers/{listed['uuid']}"
        return Provider(
            name=listed["name"],
            uuid=listed["uuid"],
            parent=listed["parent_provider_uuid"],
            generation=listed["generation"],
            inventories=self.inventories(listed["uuid"]),
            traits=frozenset(self.get(f"{path}/traits")["traits"]),
        )


class Placement(Server, PlacementClient):
    """A server without Keystone, on SQLite unless given a database, and its own client."""

    _child = None

    def __init__(self, database_url=None):
        self.port = free_port()
        self.database_url = database_url
        super().__init__(f"http://127.0.0.1:{self.port}")

    @property
    def pid(self):
        return self._child and self._child.pid

    def prepare(self):
        self.database_url = self.database_url or f"sqlite:///{self.directory}/placement.db"
        self.log_file = self.directory / "placement.log"
        self._child = EmbeddedPlacement(self.database_url, self.port, self.log_file, fsync=False)

    def start(self):
        self._child.start()
        janitor.watch(self.pid)  # while paused, it cannot notice that we died

    def stop(self):
        if pid := self.pid:
            self.resume()
            self._child.stop()
            janitor.forget(pid)

    def pause(self):
        os.kill(self.pid, signal.SIGSTOP)

    def resume(self):
        os.kill(self.pid, signal.SIGCONT)


class QuickPlacement(Placement):
    """The same server with less work for each request: see guest/quick_placement.py."""

    @property
    def pid(self):
        return self.process.pid if self.process and self.process.running else None

    def start(self):
        options = ["--port", self.port, "--database", self.database_url, "--no-fsync"]
        command = [sys.executable, "-P", GUEST_PATH / "quick_placement.py", *options]
        self.process = self.spawn(command, self.log_file.name)
        self.process.wait_for_log(READY)

    def stop(self):
        Server.stop(self)


def _decoded(response):
    if not response.ok:
        call = f"{response.request.method} {response.url}"
        raise requests.HTTPError(
            f"{call}: {response.status_code} {response.text}", response=response
        )
    return response.json() if response.content else None
