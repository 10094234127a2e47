"""A device's record as plain data, for its agent and for `units`."""

from dataclasses import replace

from accel_agent.db.models import UNKNOWN_CARD, Attachment, DeviceRow
from accel_agent.db.queries import Offer
from accel_agent.records import occupancy
from accel_agent.records.holds import Hold
from accel_agent.rpc.messages import Binding, Directive, Programming, Use


def directive(row: DeviceRow, offer: Offer) -> Directive:
    """All but the orders to clean it, which `cleaning.with_orders` adds. Derive its holds first."""
    spec, bindings = row.spec, row.bindings
    missing = Hold.MISSING in row.holds
    # A released unit's mdev is still there for its driver's `release`.
    spare = occupancy.own_mdevs(row) - {each.handle_uuid or "" for each in row.attachments}
    spare.difference_update(spec.open_mdevs)
    sought = (missing or row.unseen_since) and bindings
    moving = Hold.MOVING in row.holds
    placed = row.attachments if spec.shapes else row.delays_move if moving else ()
    return Directive(
        key=row.key,
        name=row.name,
        uuid=row.uuid,
        driver=row.driver,
        resource_class=offer.resource_class,
        total=spec.total,
        traits=offer.traits,
        identity=spec.identity,
        serial=spec.serial,
        path=spec.path,
        aliases=spec.aliases,
        reenumerates=spec.reenumerates,
        missing=missing,
        changed=Hold.CHANGED in row.holds,
        withheld=row.reasons(Hold.PLACEMENT, Hold.MOVING) if row.holds else None,
        problem=row.holds.get(Hold.PLACEMENT),
        link=spec.link,
        group_uuid=row.group_uuid,
        bindings=tuple(binding(row, each) for each in bindings),
        foreign_units=occupancy.blocked_units(row),
        # If bindings were lost, an mdev that looks spare may be a tenant's.
        spare_mdevs=() if Hold.ALLOCATED in row.holds else tuple(sorted(spare)),
        awaits_release=Hold.ALLOCATED in row.holds,
        programming=Programming(**row.programming) if row.programming else None,
        sought_ids=sought_ids(row) if sought else None,
        in_place=row.in_place if sought and sought_ids(row) else None,
        shapes=tuple(replace(shape, handles=()) for shape in spec.shapes),
        moving=moving,
        uses=tuple(Use(resource_class=a.resource_class or "", start=a.start) for a in placed),
        numa_node=spec.numa_node if row.group_uuid else None,
        stale_turns=row.stale_turns or 0,
    )


def sought_ids(row: DeviceRow) -> str | None:
    """What the agent looks for at the card's address, where no driver's scan tells it."""
    return f"{row.spec.vendor_id}:{row.spec.product_id}" if row.spec.bus == "pci" else None


def binding(row: DeviceRow, attachment: Attachment) -> Binding:
    return Binding(
        uuid=attachment.uuid,
        instance_uuid=attachment.instance_uuid or "",
        project_id=attachment.project_id or "",
        resource_class=attachment.resource_class or "",
        properties=attachment.properties or {},
        handle=attachment.handle,
        handle_uuid=attachment.handle_uuid or "",
        identity="" if attachment.identity == UNKNOWN_CARD else attachment.identity,
        serial=attachment.serial,
        pending=attachment.pending,
        never_bound=attachment.never_bound and not attachment.ordered,
        unallocated=attachment.unallocated,
        companions=companions(row, attachment),
        driver_work=row.spec.driver_work,
        index=row.spec.link.index if row.spec.link and row.spec.driver_work else None,
        start=attachment.start,
        ordered=attachment.ordered,
    )


def companions(row: DeviceRow, attachment: Attachment) -> tuple[str, ...]:
    """The functions that went to the guest with the card, and that still belong to the card.

    After a change of hardware, another device may have one of their addresses.
    """
    spec = row.spec
    own = {*spec.aliases, *spec.companions, *(spec.board.functions if spec.board else ())}
    if attachment.request_id is not None:
        # A guest keeps its NVSwitches. After the release they may have another use.
        own.update(spec.switches)
    return tuple(address for address in attachment.companions or () if address in own)
