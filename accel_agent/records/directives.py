"""A device's record as plain data, for its agent and for `units`."""

from dataclasses import replace

from accel_agent.db.models import UNKNOWN_CARD, Attachment, DeviceRow
from accel_agent.db.queries import Offer
from accel_agent.records import occupancy
from accel_agent.records.holds import Hold, State
from accel_agent.rpc.messages import Binding, Directive, Programming, Use


def directive(row: DeviceRow, offer: Offer) -> Directive:
    """Build the device's directive, apart from the cleaning, which `cleaning.with_orders` adds.

    The device's holds must have been derived first.
    """
    spec, bindings = row.spec, row.bindings
    missing = Hold.MISSING in row.holds
    # The agent removes spare mdevs. A released unit's mdev is not spare yet, because its driver's
    # `release` still needs it.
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
        # The agent waits for a device that re-enumerates to return under its own key.
        reenumerates=spec.reenumerates and not row.seen_at,
        seen_at=row.seen_at,
        missing=missing,
        changed=Hold.CHANGED in row.holds,
        withheld=row.reasons(Hold.PLACEMENT, Hold.MOVING) if row.holds else None,
        in_service=bool(row.holds) and row.state == State.AVAILABLE,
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
        numa_node=spec.numa_node,
        stale_turns=row.stale_turns or 0,
    )


def sought_ids(row: DeviceRow) -> str | None:
    """The PCI IDs by which the agent checks that a card is in place when no driver reports it."""
    return f"{row.spec.vendor_id}:{row.spec.product_id}" if row.spec.bus == "pci" else None


def binding(row: DeviceRow, attachment: Attachment) -> Binding:
    return Binding(
        uuid=attachment.uuid,
        instance_uuid=attachment.place[1],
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
        node=attachment.claimed_node,
    )


def companions(row: DeviceRow, attachment: Attachment) -> tuple[str, ...]:
    """The other PCI functions that the guest got with the card, such as a GPU's audio function.

    Functions that no longer belong to the card are left out, because after a change of hardware
    another device may have one of their addresses.
    """
    spec = row.spec
    own = {*spec.aliases, *spec.companions, *(spec.board.functions if spec.board else ())}
    if attachment.request_id is not None:
        # NVSwitches count only while the attachment is bound. After the release, the host or
        # another guest may be using them.
        own.update(spec.switches)
    return tuple(address for address in attachment.companions or () if address in own)
