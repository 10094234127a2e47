"""What the agent finds out about its host in Placement, beyond listing the tree."""

import contextlib
import socket
from collections.abc import Iterator, Mapping, Sequence

from oslo_log import log

from accel_agent.common import names
from accel_agent.common.errors import Unavailable
from accel_agent.common.names import MAX_LENGTH
from accel_agent.placement import plan
from accel_agent.placement.allocations import compare
from accel_agent.placement.client import Placement, PlacementError, Provider
from accel_agent.placement.withholding import withhold
from accel_agent.rpc.messages import Directive, Directives, FoundProvider
from accel_drivers.model import Scan
from accel_drivers.names import printable

LOG = log.getLogger(__name__)


def find_tree(
    placement: Placement, host: str, configured: str | None, scan: Scan
) -> tuple[Provider, dict[str, Provider]]:
    """The host's root provider, and all providers of its tree by UUID.

    Placement lists a whole tree for the UUID of any provider in it. A device's UUID can usually be
    derived from its key, which saves a call to find the root by name.
    """
    likely = scan.devices and names.derived_uuid(host, scan.devices[0].key)
    tree = placement.find(in_tree=likely) if likely else []
    root = _find_root(placement, host, configured, tree)
    if root not in tree:
        tree = placement.find(in_tree=root.uuid)
    return root, {provider.uuid: provider for provider in tree}


def _find_root(
    placement: Placement, host: str, configured: str | None, listed: Sequence[Provider]
) -> Provider:
    tried: list[str] = []
    for name in [configured] if configured else _likely_names(host):
        if name not in tried:
            tried.append(name)
            named = [provider for provider in listed if provider.name == name[:MAX_LENGTH]]
            for provider in named or placement.find(name=name[:MAX_LENGTH]):
                if provider.parent is None:
                    return provider
    raise Unavailable(
        f"Placement has no root provider named {' or '.join(tried)}. nova-compute creates it; "
        "if it has another name, set [agent] root_provider"
    )


def _likely_names(host: str) -> Iterator[str]:
    yield host
    # The names below are computed only if `host` was not the root's, as getfqdn() may wait for DNS.
    own = socket.gethostname()
    for name in (socket.getfqdn(), own, own.partition(".")[0], host.partition(".")[0]):
        if not name.startswith("localhost"):
            yield name


def allocated_changes(placement: Placement, scan: Scan, known: Directives) -> tuple[str, ...]:
    """The devices whose card may have changed or left while someone had a claim on it."""
    cards = {device.key: (device.identity, device.serial, device.path) for device in scan.devices}
    return tuple(
        device.uuid
        for device in known.devices
        if cards.get(device.key) != (device.identity, device.serial, device.path)
        and not (device.bindings or device.group_uuid or device.driver in scan.failed_drivers)
        and placement.allocations(device.uuid)
    )


def movable(
    placement: Placement, devices: Sequence[Directive], written: Mapping[str, str]
) -> tuple[str, ...]:
    """The moving devices that can join or leave their pool now.

    Such a device is unused, this pass has written its provider (`written` has the stamps), and
    every allocation on that provider has a binding, so no build is still counting on the device.
    """
    found = []
    for provider, members in plan.by_provider(devices).items():
        unused = [member.uuid for member in members if member.moving and not member.uses]
        if unused and written.get(provider):
            bound = {b.uuid: (provider, b.instance_uuid) for m in members for b in m.bindings}
            if not compare(bound, {provider: placement.allocations(provider)}).unbound[provider]:
                found += unused
    return tuple(found)


def unknown_providers(
    placement: Placement, tree: Mapping[str, Provider], known: Directives
) -> Iterator[FoundProvider]:
    """Describe our providers that the conductor does not know, as after it lost its database."""
    recorded = {uuid for device in known.devices for uuid in (device.uuid, device.group_uuid)}
    for provider in tree.values():
        if provider.uuid in recorded or not provider.parent or not names.local_name(provider.name):
            continue
        traits = placement.traits(provider.uuid)[1]
        inventory = placement.inventory(provider.uuid)[1]
        if names.MANAGED not in traits and (traits or inventory):
            continue
        inventory = {
            name: inventory[name] for name in inventory if not names.parse_node_class(name)
        }
        stocks = inventory.values()
        closed = bool(stocks) and all(stock.reserved >= stock.total for stock in stocks)
        yield FoundProvider(
            uuid=provider.uuid,
            name=provider.name,
            parent=provider.parent,
            resource_class=min(inventory, default=None),
            total=sum(stock.total for stock in stocks),
            traits=tuple(sorted(traits - {names.MANAGED, names.WITHHELD})),
            withheld=names.WITHHELD in traits or closed,
            allocated=bool(inventory and placement.allocations(provider.uuid)),
        )


def withhold_unusable(
    placement: Placement, host: str, root: str, tree: Mapping[str, Provider], scan: Scan
) -> None:
    """All that a pass may do without the conductor: stop offering what is gone or broken."""
    # This scan has no answer from NVML, so it is no defect that a card's vGPUs are uncounted.
    usable = {device.name for device in scan.devices if not device.but(unknown_total=None).defect}
    looked = {verdict.driver: verdict.status == "ok" for verdict in scan.verdicts}
    parents = {provider.parent for provider in tree.values()}
    for provider in tree.values():
        name = names.local_name(provider.name) or ""
        driver = names.driver_of(name, looked)
        if name in usable or provider.uuid in parents or not (driver and looked[driver]):
            continue
        if not names.belongs_to(provider.name, host):
            continue
        # For a member of a group, withhold the whole group: only the conductor knows the bindings,
        # which are needed to work out what the other members can still offer.
        target = provider if provider.parent == root else tree[provider.parent or root]
        with contextlib.suppress(PlacementError):
            traits = placement.traits(provider.uuid)[1]
            if names.MANAGED not in traits or names.WITHHELD in traits:
                continue
            if names.belongs_to(target.name, host) and withhold(placement, target.uuid):
                LOG.warning(
                    "Withheld %s: %s is gone or failed", *map(printable, (target.name, name))
                )
