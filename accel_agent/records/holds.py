"""Why a device is withheld: the table of holds, and the one function that derives them.

No other code sets a hold. Other code changes a fact on the host, the device or an attachment, such
as `row.missing`. The holds are then derived from the facts, before the directives are built and
when the transaction commits. `records.problems` says which holds need a person.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Flag, StrEnum, auto
from typing import Self

from accel_agent import units
from accel_agent.db.models import DeviceRow, Host
from accel_agent.records import (
    attachments,
    compute_driver,
    occupancy,
    offer_changes,
    prechecks,
    probes,
    problems,
)
from accel_drivers.model import Health, all_reasons


class State(StrEnum):
    """A device's holds in one word. It does not say whether an instance has the device."""

    # If a device's holds have different states, the device gets the one that is listed first.
    MISSING = "missing"
    DISABLED = "disabled"
    WITHHELD = "withheld"
    AVAILABLE = "available"


class Act(Flag):
    """What a hold can forbid. Every hold also keeps the device from being offered."""

    BIND = auto()
    #: Running a cleaner on the card.
    CLEAN = auto()
    #: Accepting `device clean`. The order is refused instead of being kept until the hold ends,
    #: because another card may be in the slot by then.
    ORDER = auto()
    PROGRAM = auto()
    #: Purging the record of a card that is still there. The next scan would record the card again
    #: without the hold, and so offer it.
    PURGE = auto()


_USUAL = Act.BIND | Act.PURGE
_NO_CLEANING = Act.CLEAN | Act.ORDER
_EVERYTHING = ~Act(0)


def _tagged(host: Host, row: DeviceRow) -> str | None:
    return worded_tags(row.tags or {})


def worded_tags(tags: dict[str, str]) -> str | None:
    texts = (f"disabled with the tag {tag}: {tags[tag]}" for tag in sorted(tags))
    return "; ".join(texts) or None


def _silent(host: Host, row: DeviceRow) -> str | None:
    if not host.silent:
        return None
    reason = f"its agent has not reported since {host.last_report or host.created_at} UTC"
    return f"{reason}, although it runs: {host.last_error}" if host.last_sighting else reason


def _unverified(host: Host, row: DeviceRow) -> str | None:
    # Our compute driver checks the card on the node, before each start.
    if not host.silent or host.last_sighting or row.presence_vouched or host.has_our_driver:
        return None
    if not any(each.handle_type == "PCI" for each in row.bindings):
        return None
    return (
        "its guest cannot start while the agent is silent, unless you check that the card is in "
        "place and run `openstack accel device clear`"
    )


def _unseen(host: Host, row: DeviceRow) -> str | None:
    if not (row.unseen_since and row.unseen_too_long):
        return None
    return (
        f"the {row.driver} driver has failed since {row.unseen_since} UTC: "
        "`openstack accel host show` says why"
    )


def _driver(host: Host, row: DeviceRow) -> str | None:
    spec = row.spec
    if row.missing:
        return None
    # Ignore a lasting failure, such as uncorrectable ECC errors. That gives the hold `fault`
    # instead, which an operator can clear even while the driver still reports the failure.
    defect = replace(spec, health=Health()).defect if spec.health.lasting else spec.defect
    # A card that a guest has is on vfio-pci, where its cleaner is not expected to work.
    if not (row.bindings or row.unknown_holder):
        defect = all_reasons(defect, spec.cleaning_obstacle)
    unknown = {handle.type for handle in spec.handles} - units.HANDLE_TYPES.keys()
    if defect or not unknown or spec.driver_work:
        return defect
    return (
        f"neither Nova nor the agent attaches a handle of the type {min(unknown)}, and its "
        "driver has no `driver_work` to do so"
    )


def _in_use(host: Host, row: DeviceRow) -> str | None:
    has_tenant = any(not each.pending for each in row.bindings)
    return None if has_tenant or row.missing else row.spec.in_use


def _attachment(host: Host, row: DeviceRow) -> str | None:
    return next((each.failure for each in row.bindings if each.failure and not each.pending), None)


def _leftover(host: Host, row: DeviceRow) -> str | None:
    # On a shared card a leftover blocks only its own unit, and the others stay on offer.
    for each in row.bindings if row.spec.total == 1 and not row.spec.shapes else ():
        if each.unallocated and not each.pending:
            return (
                f"it is bound to {each.instance_uuid}, which has no allocation for it: "
                "see `openstack accel audit`"
            )
    return None


def _foreign(host: Host, row: DeviceRow) -> str | None:
    mdev = min(occupancy.foreign_mdevs(row), default=None) if row.spec.shapes else None
    if mdev in row.spec.vgpu_vfs:
        return (
            f"its VF {mdev} is bound to no instance, but has a vGPU type or is named by a libvirt "
            "domain: take it out of that domain, and write 0 to its nvidia/current_vgpu_type"
        )
    return mdev and f"it holds the mdev {mdev}, which another tool made: remove that mdev"


def _programming(host: Host, row: DeviceRow) -> str | None:
    if not (image := row.programming):
        return None
    return f"it is being programmed with {image['bitstream_id'] or image['function_id']}"


@dataclass(frozen=True)
class _Entry:
    #: The name that is stored, and that the API shows.
    name: str
    #: Gives the reason for the hold, or None if the device does not have it.
    rule: Callable[[Host, DeviceRow], str | None]
    forbids: Act = _USUAL
    #: Whether a plain `device clear` ends the hold.
    clearable: bool = False
    state: State = State.WITHHELD


class Hold(StrEnum):
    """The table of holds, in the order in which their reasons are shown."""

    entry: _Entry

    def __new__(cls, entry: _Entry) -> Self:
        hold = str.__new__(cls, entry.name)
        hold._value_, hold.entry = entry.name, entry
        return hold

    #: An operator has disabled the device. `device enable` ends it.
    DISABLED = _Entry("disabled", lambda _, row: row.disabled, state=State.DISABLED)
    #: An operator has disabled the device under one or more tags. `device enable --tag` ends one.
    TAGGED = _Entry("tagged", _tagged, state=State.DISABLED)
    #: An operator has disabled the device's host. `host enable` ends the hold.
    HOST_DISABLED = _Entry(
        "host-disabled", lambda host, _: host.disabled_reason, state=State.DISABLED
    )
    #: The device's host has the same machine ID as another host. `host identify` ends the hold.
    DUPLICATE_HOST = _Entry("duplicate-host", lambda host, _: host.duplicate_reason, _EVERYTHING)
    #: The host's agent has stopped reporting.
    SILENT = _Entry("silent", _silent, Act.BIND | Act.ORDER)
    #: The device is bound and its agent is silent, so nothing shows that the card is still in its
    #: slot. Its guest cannot start until the agent is back or an operator clears the hold.
    UNVERIFIED = _Entry("unverified", _unverified, clearable=True)
    #: The latest scan does not have the device: the card is gone, or its driver is turned off.
    MISSING = _Entry("missing", lambda _, row: row.missing, _EVERYTHING, state=State.MISSING)
    #: The scans of the device's driver have been failing for as long as the silence limit.
    UNSEEN = _Entry("unseen", _unseen, Act.BIND | Act.ORDER)
    #: The driver says that no guest could use the device, as when its IOMMU group is shared,
    #: or the device's cleaner could not run.
    DRIVER = _Entry("driver", _driver, Act.BIND)
    #: The device's units must stay on their kernel driver, and the host's Nova or libvirt would
    #: take them off it.
    COMPUTE_DRIVER = _Entry("compute-driver", compute_driver.why_withheld, Act.BIND)
    #: Nothing shows that the driver's work for a tenant would succeed, as for a drive that has no
    #: way to erase itself.
    PRECHECK = _Entry("precheck", lambda _, row: prechecks.why_withheld(row), Act.BIND)
    #: The device is not bound, yet something has it open, such as a process on the host.
    IN_USE = _Entry("in-use", _in_use, _EVERYTHING & ~Act.PURGE)
    #: A probe, such as NVML, has not looked at the card since it arrived or a guest had it.
    UNPROBED = _Entry("unprobed", probes.why_unprobed, Act.BIND)
    #: The device is bound, but the agent could not give it to the running guest in a usable state.
    ATTACHMENT = _Entry("attachment", _attachment)
    #: The card has a lasting fault, or preparing, cleaning or programming it has failed.
    FAULT = _Entry(
        "fault", lambda _, row: "; ".join(row.faults) or None, _USUAL | _NO_CLEANING, clearable=True
    )
    #: The card was swapped or moved while an instance held it.
    CHANGED = _Entry("changed", lambda _, row: row.changed, _EVERYTHING, clearable=True)
    #: The database was lost, and Placement showed the device as withheld for a reason that is now
    #: unknown. `device clear` or `device enable` ends the hold.
    RECOVERED = _Entry(
        "recovered", lambda _, row: row.recovered, _USUAL | _NO_CLEANING, clearable=True
    )
    #: An instance whose binding was lost may be using the device. The hold ends when that instance
    #: is bound again or its allocation is deleted.
    ALLOCATED = _Entry("allocated", lambda _, row: row.unknown_holder, _EVERYTHING, clearable=True)
    #: The device is bound to an instance that has no allocation for it.
    LEFTOVER = _Entry("leftover", _leftover)
    #: The device keeps data, and nothing proves it clean, as with a drive that was just plugged in.
    #: `device clean` or `device clear --data-erased` ends the hold.
    NEW = _Entry("new", lambda _, row: row.doubt, _USUAL | Act.PROGRAM)
    #: A tenant has or had the device, which has not been cleaned since.
    DIRTY = _Entry("dirty", attachments.why_dirty, _USUAL | Act.PROGRAM)
    #: The device is a pool's card with shapes, and has a vGPU that another tool made.
    FOREIGN = _Entry("foreign", _foreign)
    #: The device's class, vGPU type or group will change once it is free. It is not offered
    #: meanwhile, but an instance that already has an allocation can still be bound.
    MOVING = _Entry("moving", lambda _, row: offer_changes.describe(row), Act.PURGE)
    #: An image is being loaded into the FPGA.
    PROGRAMMING = _Entry("programming", _programming, _USUAL | _NO_CLEANING)
    #: The device's provider is in conflict with another provider, or cannot be written.
    PLACEMENT = _Entry("placement", lambda _, row: row.placement_problem, Act.BIND)


#: The holds that operators set.
DISABLING = frozenset(hold for hold in Hold if hold.entry.state == State.DISABLED)
CLEARABLE = frozenset(hold for hold in Hold if hold.entry.clearable)


def derive(host: Host, row: DeviceRow) -> None:
    """Bring the device's holds, and the columns that sum them up, in line with its facts."""
    attachments.end_finished(host, row)
    found = {hold: reason for hold in Hold if (reason := hold.entry.rule(host, row))}
    row.holds = {hold.value: reason for hold, reason in found.items()}
    # A card is `dirty` from its bind on. Until a release, that hold only means that it is in use.
    in_service = found.keys() == {Hold.DIRTY} and not row.released
    states = set() if in_service else {hold.entry.state for hold in found}
    row.state = next((state for state in State if state in states), State.AVAILABLE)
    row.blocked_units = 0 if row.spec.shapes else occupancy.blocked_units(row)
    problems.derive(host, row)


def forbidding(row: DeviceRow, act: Act, ignoring: Iterable[Hold] = ()) -> str | None:
    """The reasons of the device's holds that forbid the act, or None if none does."""
    return row.reasons(*ignoring, *(hold for hold in Hold if act not in hold.entry.forbids))
