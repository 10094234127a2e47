"""What the conductor remembers of a pool's cards while they cannot be read."""

from collections.abc import Mapping
from dataclasses import replace

from accel_agent.common import names
from accel_agent.db.models import DeviceRow
from accel_drivers import linked
from accel_drivers.model import Device, Link


def completed(scanned: Mapping[str, Device], known: Mapping[str, Device]) -> dict[str, Device]:
    """The scanned devices, with what cannot be read now taken from their earlier records.

    `known` has those records by key. A card on vfio-pci shows no links, index or vGPU types.
    """
    # The groups with a card whose links cannot be read. A link to a card on vfio-pci shows as down
    # from the other end too, so in these groups no remembered link is dropped.
    unread = {d.link.group for d in scanned.values() if d.link and d.link.peers is None}
    devices = dict(scanned)
    for key, spec in scanned.items():
        if link := pool_of(spec):
            old = known.get(key, spec)
            if (before := pool_of(old)) and before.topology == link.topology:
                link = _remembered(link, before, link.group in unread)
            shapes = {shape.resource_class: shape for shape in old.shapes}
            devices[key] = replace(
                spec.withholding(_unplaced(link)),
                link=link,
                shapes=tuple(
                    s if s.total else shapes.get(s.resource_class, s) for s in spec.shapes
                ),
                traits=(*spec.traits, *[names.FABRIC] * (link.topology == linked.LISTED)),
            )
    return devices


def without_partitions(scanned: Mapping[str, Device]) -> set[str]:
    """The keys of the fabrics' cards for which this scan got no partitions from Fabric Manager."""
    links = {key: spec.link for key, spec in scanned.items() if spec.link}
    return {key for key, link in links.items() if link.topology == linked.LISTED and not link.sets}


def last_in_pool(row: DeviceRow) -> Device:
    """The card's latest spec as a pool member: `next_spec` if that is in a pool, else `spec`."""
    return row.next_spec if row.next_spec and pool_of(row.next_spec) else row.spec


def pool_of(spec: Device) -> Link | None:
    return spec.link if spec.link and spec.link.topology in linked.POOLS else None


def _remembered(link: Link, before: Link, some_unread: bool) -> Link:
    peers = link.peers
    if some_unread and before.peers:
        peers = tuple(sorted({*before.peers, *(peers or ())}))
    index = before.index if link.index is None else link.index
    return replace(link, index=index, sets=link.sets or before.sets, peers=peers)


def _unplaced(link: Link) -> str | None:
    if link.topology != linked.LISTED or link.index is not None:
        return None
    return (
        "its place on the fabric is unknown, since only its vendor's driver tells its module ID: "
        "bind it to that driver, such as nvidia, until the agent has scanned it once"
    )
