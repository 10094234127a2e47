"""What accel-agent-nova's compute driver does, against real Placement and the API."""

from accel_agent.common.names import NOVA_DRIVER
from tests.support.api import REQUESTS, user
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


def _mark_root(node, mark):
    placement = node.cloud.placement
    placement.put(f"/resource_classes/{NOVA_DRIVER}")
    inventory = placement.inventories(node.root_uuid)
    inventory.pop(NOVA_DRIVER, None)
    edit(placement, node.root_uuid, "inventories", inventory | mark)
