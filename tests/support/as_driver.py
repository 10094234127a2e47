"""What accel-agent-nova's compute driver does, against real Placement and the API."""

from accel_agent.common.names import NOVA_DRIVER
from tests.support.api import REQUESTS, address_of, user
from tests.support.cloud import new_uuid
from tests.support.hosts import edit

SERVICE = user("service", "service")


def start_driver(api, node, libvirt="10.0.0"):
    """nova-compute starts with our driver."""
    _mark_root(node, {NOVA_DRIVER: {"total": 1}})
    call_as_driver(api, node, libvirt)


def call_as_driver(api, node, libvirt="10.0.0", **more):
    body = {"libvirt_version": libvirt, **more}
    api.expect(204, "PUT", f"/accel/compute_drivers/{node.name}", body, SERVICE)


def start_novas_driver(node):
    _mark_root(node, {})


def listed_for_driver(api, node, instance):
    headers = SERVICE | {"X-Accel-Compute-Driver": node.name}
    return api.get(REQUESTS, headers, instance=instance)["arqs"]


class Refused(Exception):
    """The API answered the driver with an error. The argument is its code."""


class Guest:
    """A server whose flavor our driver binds. Each method is one step, in Nova's order.

    integrations/nova/tests/test_driver.py checks that Nova and the driver make these calls.
    """

    def __init__(self, api, project="project"):
        self.api, self.placement, self.project = api, api.cloud.placement, project
        self.uuid = new_uuid()
        self.node = self.profile = self.migration = self.source = None
        #: What its domain has: the requests' UUIDs, and their addresses.
        self.requests, self.addresses = [], []

    def claim(self, node, profile):
        """The scheduler claims the first candidate for the flavor. Returns whether there is one."""
        specs = self.api.get(f"/accel/profiles/{profile}/flavors")["resizable"]
        query = {"in_tree": node.root_uuid, "resources": "MEMORY_MB:1", "group_policy": "none"}
        for key, value in specs.items():
            prefix, _, name = key.partition(":")
            if prefix.startswith("resources"):
                query.setdefault(prefix, []).append(f"{name}:{value}")
            elif prefix.startswith("trait"):
                trait = "!" * (value == "forbidden") + name
                query.setdefault(prefix.replace("trait", "required"), []).append(trait)
        query = {k: ",".join(v) if isinstance(v, list) else v for k, v in query.items()}
        found = self.placement.candidates(query | {"limit": 1})
        if claimed := bool(found) and self.placement.claim(self.uuid, found[0], self.project):
            self.node, self.profile = node, profile
        return claimed

    def start(self, migration=None):
        """The driver writes the guest's domain."""
        listed = self._put(self.node, self.profile, migration or self.migration)
        own = [each for each in listed if not each["migration_uuid"]]
        self.requests = [each["uuid"] for each in own or listed]
        self.addresses = list(map(address_of, own or listed))
        return self.addresses

    def boot(self, node, profile):
        assert self.claim(node, profile)
        self.start()
        return self

    def begin_resize(self):
        self.migration, self.source = new_uuid(), (self.node, self.profile)
        self._move_allocation(self.uuid, self.migration)

    def leave(self):
        """The source is about to power the guest off."""
        self._put(self.source[0], None, self.migration)

    def resize(self, node, profile):
        self.begin_resize()
        assert self.claim(node, profile)
        self.leave()
        return self.start()

    def release_source(self):
        self._release(self.source[0], lambda each: each["migration_uuid"] == self.migration)

    def release_destination(self):
        self._release(self.node, lambda each: not each["migration_uuid"])

    def release(self):
        self._release(self.node, lambda each: True)

    def release_everywhere(self):
        self._call("DELETE", f"{REQUESTS}?instance={self.uuid}")

    def end_migration(self):
        """The last step of a confirm."""
        self.placement.release(self.migration)
        self.migration = None

    def restore_allocation(self):
        """Nova does this in a revert, and when a resize fails. Returns the migration."""
        migration, self.migration = self.migration, None
        self._move_allocation(migration, self.uuid)
        self.node, self.profile = self.source
        return migration

    def _put(self, node, profile, migration):
        path = f"/accel/compute_drivers/{node.name}/instances/{self.uuid}"
        return self._call("PUT", path, {"profile": profile, "migration": migration}).json["arqs"]

    def _release(self, node, chosen):
        headers = {"X-Accel-Compute-Driver": node.name}
        listed = self._call("GET", f"{REQUESTS}?instance={self.uuid}", None, headers).json["arqs"]
        if uuids := [each["uuid"] for each in listed if chosen(each)]:
            self._call("DELETE", f"{REQUESTS}?arqs={','.join(uuids)}", None, headers)

    def _call(self, method, path, body=None, headers=None):
        response = self.api.send(method, path, body, SERVICE | (headers or {}))
        if response.status_code >= 400:
            raise Refused(response.json["error"]["error_code"], response.json["error"]["message"])
        return response

    def _move_allocation(self, giver, taker):
        held = {each: self.placement.get(f"/allocations/{each}") for each in (giver, taker)}
        shares = {
            uuid: {"resources": s["resources"]} for uuid, s in held[giver]["allocations"].items()
        }
        owner = {"project_id": self.project, "user_id": "user", "consumer_type": "INSTANCE"}
        body = {
            consumer: owner
            | {
                "allocations": shares if consumer == taker else {},
                "consumer_generation": held[consumer].get("consumer_generation"),
            }
            for consumer in held
        }
        self.placement.post("/allocations", body)


def _mark_root(node, mark):
    placement = node.cloud.placement
    placement.put(f"/resource_classes/{NOVA_DRIVER}")
    inventory = placement.inventories(node.root_uuid)
    inventory.pop(NOVA_DRIVER, None)
    edit(placement, node.root_uuid, "inventories", inventory | mark)
