"""Small machines, other people's edits to Placement, and a failure at any call."""

import contextlib

import sqlalchemy as sa
from oslo_db.exception import DBConnectionError

from accel_agent.common import names
from accel_agent.common.errors import NoAnswer
from accel_agent.placement import revisions
from tests.support.constants import GROUP
from tests.support.placement_tables import stored
from tests.support.proxy import Answer, Drop

A, B, C = "0000:3b:00.0", "0000:5e:00.0", "0000:af:00.0"
GPU_A, GPU_B, GPU_C = (f"gpu_{address}" for address in (A, B, C))
T4, A100 = "10de:1eb8", "10de:20b0"
CHIPS = [f"0000:00:{slot:02x}.0" for slot in range(28, 32)]
#: With these a chip keeps its index while others are missing.
CHIP_INDICES = f"[inferentia]\nindices = {','.join(f'{a}={i}' for i, a in enumerate(CHIPS))}\n"
SERVER_ERROR = Answer(500, {"errors": [{"code": "placement.undefined_code", "detail": "it broke"}]})


def chip(index):
    return f"inferentia_{CHIPS[index]}"


def serial(number):
    """The option of `add_gpu` that gives the card a serial."""
    return {"files": {"serial_number": f"00-11-22-33-44-55-{number >> 8:02x}-{number & 255:02x}"}}


def gpu_node(cloud, *addresses, **options):
    """A host that has reported its GPUs."""
    node = cloud.add_node(**options)
    for address in addresses:
        node.tree.add_gpu(address)
    node.sync()
    return node


def chip_node(cloud):
    """A host that has reported four chips in a chain."""
    node = cloud.add_node(config=CHIP_INDICES)
    node.tree.add_neuron("inf1", 4)
    node.sync()
    return node


def disable(node, name, reason="maintenance"):
    return node.cloud.operations.set_device_disabled(node.devices()[name].uuid, reason)


def enable(node, name):
    return disable(node, name, None)


def clear(node, name):
    return node.cloud.operations.clear_device(node.devices()[name].uuid)


def vouch(node, name):
    """`device clear --data-erased NAME`."""
    uuids = (node.devices()[name].uuid,)
    return node.cloud.operations.clear_devices(uuids, True, True, False)[0].effect


def clean(node, name):
    """`device clean NAME`."""
    return node.cloud.operations.clean_devices((node.devices()[name].uuid,), True, False)[0]


def holds(node):
    """The kinds of hold on each device that has any."""
    return {name: set(row.holds) for name, row in node.devices().items() if row.holds}


def holds_on(node, name):
    """The holds on one device, each with its reason."""
    return node.devices()[name].holds


def uuids(node):
    return {name: provider.uuid for name, provider in stored(node).items()}


def assert_settled(node, offered):
    """Each device has one record and one whole provider, and another pass has nothing to do."""
    providers, devices = stored(node), node.devices()
    groups = {providers[GROUP].uuid} if GROUP in providers else set()
    assert {p.uuid for p in providers.values()} == {row.uuid for row in devices.values()} | groups
    for name, row in devices.items():
        assert providers[name].parent == (row.group_uuid or node.root_uuid)
        expected = {names.MANAGED, *row.spec.traits, *revisions.traits(row.revision)}
        if row.spec.numa_node is not None:
            expected.add(f"{names.NUMA}{row.spec.numa_node}")
        assert providers[name].traits - {names.WITHHELD} == expected
    assert {name: p.offered for name, p in providers.items() if p.stocks} == offered
    node.cloud.proxy.reset()
    assert not node.sync().failures
    assert node.cloud.proxy.writes == []


def edit(placement, uuid, part, value):
    """Replace a provider's `traits`, `inventories` or `aggregates`."""
    path = f"/resource_providers/{uuid}"
    body = {"resource_provider_generation": placement.get(path)["generation"], part: value}
    placement.put(f"{path}/{part}", body)


def add_provider(placement, name, parent=None, uuid=None):
    body = {"name": name, "parent_provider_uuid": parent, "uuid": uuid}
    return placement.post("/resource_providers", {k: v for k, v in body.items() if v})["uuid"]


def delete_tree(placement, root):
    """As Nova does when its compute service is deleted."""
    left = placement.get("/resource_providers", in_tree=root)["resource_providers"]
    while left:
        parents = {provider["parent_provider_uuid"] for provider in left}
        for provider in left:
            if provider["uuid"] not in parents:
                placement.delete(f"/resource_providers/{provider['uuid']}")
        left = [provider for provider in left if provider["uuid"] in parents]


class Saboteur:
    """Fails the nth call that the product makes, be it HTTP, RPC or SQL.

    `after` lets an HTTP or RPC call take effect and loses its answer. `lasting` also fails every
    later call to the same neighbour. `http` is the fault for HTTP.
    """

    def __init__(self, cloud):
        self._cloud = cloud
        self._countdown = None
        self._dead = set()
        self.struck = 0
        sa.event.listen(cloud.database.engine, "before_cursor_execute", self._sql)

    @contextlib.contextmanager
    def failing(self, nth, *, after=False, lasting=False, http=None):
        self._countdown, self._after, self._lasting = nth, after, lasting
        self._http = http or Drop(after=after)
        try:
            yield
        finally:
            self._countdown = None
            self._dead.clear()

    @contextlib.contextmanager
    def resting(self):
        """For the test's own calls, in the middle of a failure."""
        countdown, self._countdown = self._countdown, None
        try:
            yield
        finally:
            self._countdown = countdown

    def http(self, request):
        """For `HttpProxy.hook`."""
        return self._http if self._strikes("http") else None

    def rpc(self, method, deliver):
        """For `Wire.hook`."""
        if not self._strikes("rpc"):
            return deliver()
        if self._after:
            deliver()
        raise NoAnswer("the other side did not answer in time")

    def _sql(self, connection, cursor, statement, *_):
        if statement not in ("BEGIN", "SELECT 1") and self._strikes("sql"):
            raise DBConnectionError("the connection was lost")

    def _strikes(self, neighbour):
        if self._countdown is None:
            return False
        self._countdown -= 1
        if self._countdown == 0:
            self.struck += 1
            if self._lasting:
                self._dead.add(neighbour)
        return self._countdown == 0 or neighbour in self._dead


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
