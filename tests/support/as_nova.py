"""What Nova does with a profile, against real Placement and the API."""

from collections import Counter
from dataclasses import dataclass, field

from tests.support.api import ADMIN, REQUESTS, address_of, binding
from tests.support.cloud import new_uuid
from tests.support.processes import render_config, wait_until
from tests.support.steps import restart_agent


@dataclass
class Server:
    uuid: str
    profile: str
    node: object
    #: The provider of each of the profile's groups.
    providers: list
    requests: list = field(default_factory=list)

    @property
    def addresses(self):
        return [address_of(request) for request in self.requests]


def start(api, builder, **options):
    """A node with one of the hosts in `gpu_hosts`, which is its `host`."""
    node = api.cloud.add_node()
    node.host = builder(node.tree, **options)
    restart_agent(node, render_config(node.host.config))
    return node


def candidates(api, node, profile, limit=None):
    groups = api.get(f"/device_profiles/{profile}")["device_profile"]["groups"]
    query = {"in_tree": node.root_uuid, "resources": "MEMORY_MB:1", "group_policy": "none"}
    for number, group in enumerate(groups):
        pairs = [(*key.split(":"), value) for key, value in group.items()]
        amounts = (f"{name}:{value}" for kind, name, value in pairs if kind == "resources")
        traits = ("!" * (v == "forbidden") + name for kind, name, v in pairs if kind == "trait")
        query[f"resources_{number}"] = ",".join(amounts)
        query[f"required_{number}"] = ",".join(traits) or None
    answer = api.cloud.placement.get("/allocation_candidates", limit=limit, **query)
    return answer["allocation_requests"]


def claim(api, node, profile, project="project"):
    """Ask for candidates, and claim the first. None if there is none."""
    placement = api.cloud.placement
    for found in candidates(api, node, profile, 1):
        instance = new_uuid()
        resources = {uuid: share["resources"] for uuid, share in found["allocations"].items()}
        if placement.claim(instance, resources, project):
            providers = [found["mappings"][f"_{n}"][0] for n in range(len(found["mappings"]) - 1)]
            return Server(instance, profile, node, providers)
    return None


def bind(api, server, headers=ADMIN, status=202):
    body = {"device_profile_name": server.profile}
    patch = {}
    for request in api.expect(201, "POST", REQUESTS, body, headers)["arqs"]:
        provider = server.providers[request["device_profile_group_id"]]
        patch |= binding([request["uuid"]], server.node, provider, server.uuid)
    if refusal := api.expect(status, "PATCH", REQUESTS, patch, headers):
        return refusal
    server.requests = api.get(REQUESTS, instance=server.uuid)["arqs"]
    return server


def boot(api, node, profile):
    server = claim(api, node, profile)
    return server and bind(api, server)


def unbind(api, server):
    api.expect(204, "DELETE", REQUESTS, params={"instance": server.uuid})


def delete(api, server):
    unbind(api, server)
    api.cloud.placement.release(server.uuid)


def finish_releases(node):
    """Wait for the releases that are under way, and publish them."""
    wait_until(lambda: not any(row.released for row in node.devices().values()), 120, "releases")
    node.sync()


def on_offer(node):
    """By provider and class, what Placement would still grant."""
    placement, found = node.cloud.placement, {}
    for name, provider in node.providers().items():
        used = Counter(placement.get(f"/resource_providers/{provider.uuid}/usages")["usages"])
        stocks = provider.inventories.items()
        if left := +Counter({c: s["total"] - s["reserved"] - used[c] for c, s in stocks}):
            found[name] = dict(left)
    return found
