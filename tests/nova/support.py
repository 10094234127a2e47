"""Nova's fake hypervisor goes ACTIVE with any device or none, so the tests look at what the
hypervisor was handed, and at the allocations.
"""

from collections import Counter

from tests.support.api import address_of
from tests.support.processes import wait_until


def on(host):
    return {"user": "admin", "host": host.compute.host}


def allocated(nova, server_id, host):
    """What the server has of the providers below this host's root."""
    held = nova.placement.allocations(server_id)
    listed = nova.placement.get("/resource_providers", in_tree=host.compute.root_uuid)
    names = {
        p["uuid"]: p["name"] for p in listed["resource_providers"] if p["parent_provider_uuid"]
    }
    return {names[uuid].partition("@")[0]: held[uuid] for uuid in held.keys() & names.keys()}


def handed_over(nova, accel, server):
    """The requests that the hypervisor got last, which must be the server's present ones."""
    assert server["status"] == "ACTIVE", server.get("fault")
    host = accel.host_of(server)
    requests = host.compute.attached(server["id"])
    assert requests == accel.requests(server["id"])
    assert {(r["state"], r["hostname"]) for r in requests} == {("Bound", host.compute.node)}
    units = Counter(request["device_rp_uuid"] for request in requests)
    held = nova.placement.allocations(server["id"])
    assert units == {provider: sum(held[provider].values()) for provider in units}
    return requests


def handles(requests):
    return [(request["attach_handle_type"], address_of(request)) for request in requests]


def boot(nova, accel, *groups, **fields):
    return nova.boot(nova.create_flavor(accel.create_profile(*groups)), **fields)


def found_no_host(server):
    """As opposed to a bind that failed."""
    return server["status"] == "ERROR" and "No valid host" in server["fault"]["message"]


def shelve(nova, server_id, user="demo"):
    nova.act(server_id, "shelve", user=user, until="SHELVED_OFFLOADED")
    wait_until(lambda: not nova.placement.allocations(server_id), 60, "the allocations to go")


def evacuate(nova, accel, server_id, target):
    """Returns the requests that the hypervisor there got."""
    assert nova.act(server_id, "evacuate", {}, "admin")["status"] == "ACTIVE"
    # Nova records the new host only after the server has become ACTIVE.
    wait_until(lambda: accel.host_of(nova.server(server_id)) is target, 60, "the new host")
    return handed_over(nova, accel, nova.server(server_id))
