"""Which host a report comes from: a known one, a renamed one, a new one, or an impostor."""

from dataclasses import dataclass

import sqlalchemy as sa
from oslo_log import log
from sqlalchemy.orm import Session

from accel_agent.db import queries
from accel_agent.db.models import DeviceRow, Host, now
from accel_agent.rpc.messages import Report, Sender
from accel_drivers.names import printable

LOG = log.getLogger(__name__)

#: In seconds, the longest that a message is taken to wait in the broker.
_LONGEST_DELAY = 600


@dataclass
class Match:
    """A report, and the locked host records that may be its sender's."""

    report: Report
    #: The record with the report's root provider or, failing that, with the report's host name.
    host: Host | None
    #: A record other than `host` that has the report's host name.
    namesake: Host | None = None
    #: If `host` is None, the record with the report's machine ID, which may be the same host under
    #: a former name. None if several records have that ID, as cloned machines do.
    twin: Host | None = None

    @property
    def is_familiar(self) -> bool:
        """Whether the report has the name, root provider and machine ID that are on record."""
        report, host = self.report, self.host
        return (
            host is not None
            and (host.name, host.root_name) == (report.sender.host, report.root_name)
            and host.root_uuid == report.root_uuid
            and report.sender.machine_id == host.machine_id
        )

    @property
    def former_roots(self) -> tuple[str, ...]:
        roots = (host.root_uuid for host in (self.host, self.twin) if host)
        return tuple(root for root in roots if root and root != self.report.root_uuid)


def examine(session: Session, report: Report) -> Match:
    name, machine_id = report.sender.host, report.sender.machine_id
    hosts = queries.lock_hosts(session, (Host.name == name) | (Host.root_uuid == report.root_uuid))
    rooted = next((host for host in hosts if host.root_uuid == report.root_uuid), None)
    namesake = next((host for host in hosts if host is not rooted), None)
    if rooted:
        return Match(report, rooted, namesake)
    if namesake and not _is_stub(session, namesake):
        return Match(report, namesake)
    same_machine = (Host.machine_id == (machine_id or "")) & Host.root_uuid.is_not(None)
    twins = session.scalars(sa.select(Host.id).where(same_machine).limit(2)).all()
    locked = queries.lock_hosts(session, Host.id == twins[0]) if len(twins) == 1 else []
    return Match(report, None, namesake, next(iter(locked), None))


def objection(session: Session, matched: Match, deleted_roots: tuple[str, ...]) -> str | None:
    """Why the report must be refused, or None. The reason also becomes the host's `last_error`."""
    report, host = matched.report, matched.host
    name = report.sender.host
    if host is None or (host.root_uuid in deleted_roots):
        return None
    if matched.namesake and not _is_stub(session, matched.namesake):
        reason = (
            f"the root provider {report.root_name} is that of the host {host.name}, and the name "
            f"{name} is another host's: change [DEFAULT] host, or delete whichever host is gone"
        )
    elif is_other_machine(host, report.sender.machine_id):
        reason = (
            f"another machine is already the host {host.name}: give each its own [DEFAULT] host "
            f"and root provider or, after a reinstall, run `openstack accel host clear {host.name}`"
        )
    elif host.root_uuid not in (None, report.root_uuid) and host.root_name != report.root_name:
        reason = (
            f"the host {name} has the root provider {host.root_name}, not {report.root_name}: give "
            "each machine its own [DEFAULT] host, or delete the old root's compute service"
        )
    else:
        return None
    reason = printable(reason)
    if host.last_error != (error := f"refused a report: {reason}"):
        LOG.warning("Refused a report from %s: %s", printable(name), reason)
    host.last_error, host.last_error_at, host.refused_at = error, now(), now()
    host.contested |= is_other_machine(host, report.sender.machine_id)
    return reason


def admit(session: Session, matched: Match, deleted_roots: tuple[str, ...]) -> Host:
    """Create or update the host's record, for a report that `objection` did not refuse."""
    report, twin = matched.report, matched.twin
    host = matched.host
    if twin and (twin.root_uuid in deleted_roots or twin.root_name == report.root_name):
        host = twin
    if host and matched.namesake:
        host.disabled_reason = host.disabled_reason or matched.namesake.disabled_reason
        session.delete(matched.namesake)
        session.flush()
    host = host or matched.namesake or Host(name=report.sender.host, ticket=0)
    if host.name != report.sender.host:
        LOG.info("The host %s is now %s", printable(host.name), printable(report.sender.host))
    host.name, host.refused_at = report.sender.host, None
    host.root_uuid, host.root_name = report.root_uuid, report.root_name
    host.machine_id = report.sender.machine_id or host.machine_id
    session.add(host)
    session.flush()
    return host


def is_other_machine(host: Host, machine_id: str | None) -> bool:
    """Whether the host has a recorded machine ID, and the sender gives another ID or none."""
    return host.machine_id not in (None, machine_id)


def doubt_duplicate(session: Session, host: Host) -> None:
    """Withhold a new host's devices if another host has the same machine ID.

    The new host is either a harmless clone, or the other host under a new name, whose cards may be
    bound or dirty. Only an operator can tell which.
    """
    same = sa.select(Host.name).where(Host.machine_id == host.machine_id, Host.id != host.id)
    if host.machine_id and (other := session.scalar(same.order_by(Host.id).limit(1))):
        command = f"openstack accel host identify {host.name}"
        host.duplicate_reason = printable(
            f"its host has the machine ID of {other}: if that host was renamed, run `{command} "
            f"--same-as {other}`, and if this is a clone, `{command} --distinct`",
            2000,
        )


def heard(host: Host, sender: Sender) -> None:
    host.last_seen = now()
    host.agent_version, host.protocol = printable(sender.version, 64), sender.protocol
    host.pass_interval = sender.interval


def is_overtaken(host: Host, sender: Sender) -> bool:
    """Whether this message was sent before the host's last report, and so is out of date.

    A message that seems older by more than _LONGEST_DELAY counts as current, because the agent's
    clock must have been set back.
    """
    if sender.sent_at is None or host.report_sent_at is None:
        return False
    return 0 < host.report_sent_at - sender.sent_at < _LONGEST_DELAY


def _is_stub(session: Session, host: Host) -> bool:
    """Whether the record only holds the error of an agent that never found its root provider."""
    any_device = sa.select(DeviceRow.id).where(DeviceRow.host_id == host.id).limit(1)
    return host.root_uuid is None and session.scalar(any_device) is None
