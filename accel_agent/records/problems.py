"""What needs a person, and what that person should do next.

This is the only definition. `status`, `host list`, `device list` and the metrics behind the alerts
all show what it decides. A device's problems are stored on its row whenever its holds are derived,
so that a whole cloud's can be counted in SQL. A host's depend on the time, and are worked out when
they are asked for.
"""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Literal, Self

import sqlalchemy as sa

from accel_agent.db.models import DeviceRow, Host, now, silence_limit
from accel_agent.records import attachments, compute_driver, prechecks
from accel_drivers.names import counted

#: How long a hold may last that a slow build or delete also causes, before it needs a person.
GRACE = timedelta(minutes=30)
#: When a problem without a grace is due. It is a fixed time in the past, so that deriving the
#: problem again writes nothing, and a controller whose clock is behind still sees it.
_AT_ONCE = datetime(2000, 1, 1)


@dataclass(frozen=True)
class _Entry:
    #: The name that is stored, and that the API shows.
    name: str
    subject: Literal["host", "device", "instance"]
    #: Completes a sentence such as "2 devices have ...".
    trouble: str
    #: What to do. `{host}`, `{device}` and `{instance}` stand for the first one that is affected.
    next_step: str


def _host(name: str, trouble: str, next_step: str) -> _Entry:
    return _Entry(name, "host", trouble, next_step)


def _device(name: str, trouble: str, next_step: str) -> _Entry:
    return _Entry(name, "device", trouble, next_step)


class Cause(StrEnum):
    """The table of problems, in the order in which they are shown.

    A device's cause that has the name of a hold is that hold. The holds without a cause need no
    person of their own: a disable is deliberate, and `silent`, `unverified`, `unseen` and
    `duplicate-host` only follow from a problem of the device's host.
    """

    entry: _Entry

    def __new__(cls, entry: _Entry) -> Self:
        cause = str.__new__(cls, entry.name)
        cause._value_, cause.entry = entry.name, entry
        return cause

    def summary(self, count: int) -> str:
        verb = "has" if count == 1 else "have"
        return f"{counted(count, self.entry.subject)} {verb} {self.entry.trouble}"

    def next_step(self, **first: str) -> str:
        return self.entry.next_step.format(**{k: shlex.quote(name) for k, name in first.items()})

    SILENT = _host(
        "silent",
        "a silent agent",
        "On {host}, run `systemctl status accel-agent`, and start or mend the agent. If guests "
        "must start meanwhile, check that their cards are in place and run "
        "`openstack accel host clear {host}`.",
    )
    FAILING = _host(
        "failing",
        "an agent that cannot finish a pass",
        "Mend what the agent's error names, and run `openstack accel host sync {host}`.",
    )
    REFUSED = _host(
        "refused",
        "had a report refused",
        "Give each machine its own [DEFAULT] host and root provider. If the host was reinstalled, "
        "run `openstack accel host clear {host}`.",
    )
    DUPLICATE_HOST = _host(
        "duplicate-host",
        "another host's machine ID",
        "If it is a clone, run `openstack accel host identify {host} --distinct`. If it was "
        "renamed, give its former name with --same-as instead.",
    )
    DRIVER_FAILED = _host(
        "driver-failed",
        "a driver that cannot look for devices",
        "Mend what the driver's error names, and run `openstack accel host sync {host}`.",
    )
    COMPUTE_DRIVER_SILENT = _host(
        "compute-driver-silent",
        "a compute driver that has stopped calling",
        "Start nova-compute on {host}. If it runs, follow `compute_driver_problems` in "
        "`openstack accel host show {host}`.",
    )
    STRANDED = _host(
        "stranded",
        "gone back to Nova's compute driver, which some guests cannot start with",
        "Set compute_driver = accel.Driver again, or shelve and unshelve the guests that "
        "`openstack accel audit --host {host}` lists.",
    )
    NUMA_NETWORKS = _host(
        "numa-networks",
        "no networks with which the scheduler could put a guest's CPUs on its cards' NUMA nodes",
        "In nova.conf on {host}, tie a network accel-numa<n> to each NUMA node, or use our compute "
        "driver. The scheduler ends this problem when it next looks at the host.",
    )
    NUMA_POOL = _host(
        "numa-pool",
        "a group of cards that spans NUMA nodes, so the scheduler could not align a guest with it",
        "For a GPU pool, set [conductor] pools_by_numa_node. Otherwise, give the guest a cell for "
        "each node that `openstack accel host tree {host}` shows.",
    )

    MISSING = _device(
        "missing",
        "gone missing",
        "Put the card back, or check enabled_drivers and the selectors on {host}. If the card is "
        "excluded or gone for good, run `openstack accel device purge {device}`.",
    )
    FABRIC_MANAGER = _device(
        "fabric-manager",
        "no usable partitions from Fabric Manager",
        "On {host}, run `systemctl status nvidia-fabricmanager`, and start it with FABRIC_MODE=1. "
        "Then run `openstack accel host sync {host}`.",
    )
    DRIVER = _device(
        "driver",
        "been found unusable by the driver",
        "Remove the cause that the reason names, and run `openstack accel host sync {host}`. "
        "Reset or reseat a card that has fallen off the bus. Exclude and purge a card that the "
        "host keeps for itself.",
    )
    COMPUTE_DRIVER = _device(
        "compute-driver",
        "units that only our compute driver can give to a guest",
        "On {host}, install accel-agent-nova and libvirt 10 or newer, and set compute_driver = "
        "accel.Driver. `openstack accel host show {host}` says what is still missing.",
    )
    PRECHECK = _device(
        "precheck",
        "not passed the check that it could be erased after a tenant",
        "Remove the cause that the reason names, and run `openstack accel host sync {host}`.",
    )
    IN_USE = _device(
        "in-use",
        "a user other than a bound instance, or the wrong kernel driver",
        "On {host}, end the process or domain that has the card open, or bind the card to the "
        "driver that it needs. Then run `openstack accel host sync {host}`.",
    )
    UNPROBED = _device(
        "unprobed",
        "waited too long for a probe such as NVML",
        "Look for a build on {host} that is stuck, and run `openstack accel host sync {host}`.",
    )
    ATTACHMENT = _device(
        "attachment",
        "not reached the running guest",
        "Follow the reason. For most causes, hard reboot or unrescue the holder that "
        "`openstack accel device show {device}` names.",
    )
    FAULT = _device(
        "fault",
        "a fault",
        "Mend the fault that the reason names, and run `openstack accel device clear {device}`.",
    )
    CHANGED = _device(
        "changed",
        "been swapped or moved under an instance",
        "Delete or shelve the instance, or check the card that is in the slot, and run "
        "`openstack accel device clear {device}`.",
    )
    RECOVERED = _device(
        "recovered",
        "a hold from before the database was lost",
        "Find out why it was withheld. If it may serve again, run "
        "`openstack accel device clear {device}`.",
    )
    ALLOCATED = _device(
        "allocated",
        "an allocation whose binding was lost",
        "Find the instance with `openstack accel audit --host {host}`. Delete it if its build "
        "failed, or else shelve and unshelve it.",
    )
    LEFTOVER = _device(
        "leftover",
        "a binding without an allocation",
        "Run `openstack accel audit --host {host}`, and add --free if the instance is gone.",
    )
    NEW = _device(
        "new",
        "data of unknown origin",
        "Erase it with `openstack accel device clean {device}`, or vouch for it with "
        "`openstack accel device clear --data-erased {device}`.",
    )
    DIRTY = _device(
        "dirty",
        "a former tenant's data, which no cleaner will erase",
        "Give it a cleaner in [hardware] clean_command on {host}, or erase it yourself and run "
        "`openstack accel device clear --data-erased {device}`.",
    )
    FOREIGN = _device(
        "foreign",
        "a vGPU that another tool made",
        "Remove the vGPU that the reason names, and run `openstack accel host sync {host}`.",
    )
    MOVING = _device(
        "moving",
        "a change of class or group that a stuck build holds up",
        "Find the build with `openstack accel audit --host {host}`, and delete its server.",
    )
    PROGRAMMING = _device(
        "programming",
        "been programmed for too long",
        "On {host}, look at the vendor's tool, which has not exited. "
        "`openstack accel device history {device}` says when it began.",
    )
    PLACEMENT = _device(
        "placement",
        "a provider that the agent cannot write",
        "Remove the cause that the reason names, and run "
        "`openstack accel host sync --full {host}`.",
    )
    NARROW_LINK = _device(
        "narrow-link",
        "a PCIe link that runs on fewer lanes than it could",
        "Reseat the card, or check its riser. `openstack accel device show {device}` gives the "
        "lanes under `warnings`.",
    )

    BINDS_FAILING = _Entry(
        "binds-failing",
        "instance",
        "failed to get devices in the last 15 minutes",
        "Run `openstack accel instance explain {instance}` and `openstack accel audit`, and delete "
        "the servers that are in ERROR.",
    )


OF_DEVICES = tuple(cause for cause in Cause if cause.entry.subject == "device")


def derive(host: Host, row: DeviceRow) -> None:
    """Store the device's problems, and when the first is due. Its holds must be derived first."""
    found, known = _found(host, row), row.graces_began
    row.graces_began = {
        cause.value: known.get(cause) or now().isoformat()
        for cause in found
        if _has_grace(row, cause)
    }
    ends = {name: datetime.fromisoformat(at) + GRACE for name, at in row.graces_began.items()}
    due = {cause: ends.get(cause, _AT_ONCE) for cause in found}
    row.problems_due_at = first = min(due.values(), default=None)
    # A problem that is due later than the first is left out for now. A new drive, for example,
    # needs a person at once, but its check has not failed. `note_time` adds it when it is due.
    row.problems = " ".join(c for c in found if due[c] == first or due[c] <= now()) or None


def note_time(host: Host, row: DeviceRow) -> None:
    """Add the problems whose grace has run out. An idle pass derives nothing else."""
    if row.graces_began:
        derive(host, row)


def _found(host: Host, row: DeviceRow) -> list[Cause]:
    # For these causes, having the hold of that name does not decide whether there is a problem.
    special = {
        Cause.FABRIC_MANAGER: row.lacks_partitions,
        Cause.NARROW_LINK: row.narrow_link and not row.missing,
        # On a shared card a leftover blocks one unit, and gives no hold.
        Cause.LEFTOVER: any(each.unallocated and not each.pending for each in row.bindings),
    }
    return [
        cause
        for cause in OF_DEVICES
        if special.get(cause, cause in row.holds) and not _is_taken_care_of(host, row, cause)
    ]


def _is_taken_care_of(host: Host, row: DeviceRow, cause: Cause) -> bool:
    """Whether the hold ends without a person, or with the next step of another cause."""
    match cause:
        case Cause.DIRTY:
            return all(attachments.is_cleanable(host, row, each) for each in row.released)
        case Cause.NEW:
            return any(each.ordered for each in row.attachments)
        case Cause.MOVING:
            return bool(row.attachments)
        case Cause.DRIVER | Cause.ATTACHMENT:
            return row.lacks_partitions and row.health != "failed"
    return False


def _has_grace(row: DeviceRow, cause: Cause) -> bool:
    """Whether the hold also appears for a while when nothing is wrong."""
    match cause:
        case Cause.IN_USE:
            # Only a card that is changing hands can be open because of its tenant's guest.
            left = row.left_open_at
            just_left = left is not None and now() - datetime.fromisoformat(left) < GRACE
            return just_left or bool(row.attachments)
        case Cause.PRECHECK:
            return prechecks.is_awaited(row)
    slow = Cause.LEFTOVER, Cause.ALLOCATED, Cause.MOVING, Cause.UNPROBED, Cause.PROGRAMMING
    return cause in slow


def of_device(row: DeviceRow) -> list[Cause]:
    due = row.problems_due_at
    return parse(row.problems) if due and due <= now() else []


def parse(stored: str | None) -> list[Cause]:
    return [cause for cause in OF_DEVICES if cause in (stored or "").split()]


def device_has(*causes: str) -> sa.ColumnElement[bool]:
    """`of_device` in SQL: whether a device has one of these problems or, with none given, any."""
    due = DeviceRow.problems_due_at.is_not(None) & (DeviceRow.problems_due_at <= now())
    listed = sa.literal(" ") + DeviceRow.problems + " "
    return due & sa.or_(*(listed.contains(f" {cause} ") for cause in causes)) if causes else due


def agent_state(host: Host, heard: datetime | None) -> str:
    """An agent counts as silent only if it was overdue at `heard`, the conductors' last heartbeat.

    If its report was due after that, the agent may have sent it while no conductor was listening.
    """
    if heard is None:
        return "unknown"
    if not (host.was_alive(heard) or host.alive):
        return "silent"
    return "failing" if host.failing else "silent" if host.silent else "alive"


def of_host(host: Host, heard: datetime | None, has_guests: bool) -> Iterator[tuple[Cause, str]]:
    """The problems that the host's record shows, each with its reason."""
    # A host that is disabled and has no guests is under maintenance, and may be switched off.
    if has_guests or not host.disabled_reason:
        yield from _of_services(host, agent_state(host, heard))
    refused = host.refused_at
    if refused and abs(now() - refused) <= silence_limit(host.pass_interval):
        yield Cause.REFUSED, host.last_error or ""
    if host.duplicate_reason:
        yield Cause.DUPLICATE_HOST, host.duplicate_reason
    if failed := [f"{v['driver']}: {v['detail']}" for v in host.verdicts if v["status"] != "ok"]:
        yield Cause.DRIVER_FAILED, "; ".join(failed)


def _of_services(host: Host, agent: str) -> Iterator[tuple[Cause, str]]:
    if agent == "silent":
        heard = f"was last heard at {host.last_seen} UTC" if host.last_seen else "was never heard"
        yield Cause.SILENT, f"its agent {heard}"
    elif agent == "failing":
        yield Cause.FAILING, host.last_error or ""
    # If the agent is silent too, the whole machine is probably down, which is one problem.
    if agent != "silent" and compute_driver.is_silent(host):
        yield Cause.COMPUTE_DRIVER_SILENT, f"its call was due at {host.driver_due_at} UTC"
