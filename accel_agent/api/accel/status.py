"""Is all well? One verdict, and what needs a person, grouped by cause."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy.orm import Session

from accel_agent.api import health
from accel_agent.api.accel import conductor_status, hosts, service_checks
from accel_agent.api.accel.service_checks import Check, Finding, ServiceState
from accel_agent.api.http.call import Call, Json
from accel_agent.common.errors import Unavailable
from accel_agent.db import heartbeats
from accel_agent.db.models import now
from accel_agent.records import fleet_problems
from accel_agent.records.fleet_problems import Example, HostProblems
from accel_agent.records.problems import Cause

#: How many hosts and devices a problem names, and how many different reasons it quotes.
NAMED, _REASONS = 5, 3
#: A conductor whose last heartbeat is older than this has missed two.
_LATE = timedelta(seconds=3 * heartbeats.INTERVAL)
#: The seconds for a trial write. It follows the other checks, so it adds to the longest wait.
_TRIAL_SECONDS = 2
#: The seconds for reading the problems, once the database has answered a small question in time.
#: 50,000 devices take about 2 s, and a modest or busy database several times that.
_READ_SECONDS = 20
_HIDDEN = Finding(ServiceState.UNKNOWN)

#: For each service: its name in a sentence, what to do if it is down or slow, and if it refuses.
_SERVICES = {
    "database": (
        "The database",
        "Check that the database runs, takes writes and has free space, and check [database] "
        "connection. `accel-manage upgrade check` on a controller tries the connection.",
        "",
    ),
    "broker": (
        "The broker",
        "On the broker's hosts, run `rabbitmq-diagnostics check_running` and "
        "`rabbitmq-diagnostics check_local_alarms`. Check the network and transport_url too.",
        "Check the user, password and virtual host in transport_url, and the TLS options in "
        "[oslo_messaging_rabbit]. `rabbitmqctl list_user_permissions USER` shows what is allowed.",
    ),
    "conductor": (
        "The conductor",
        "On each controller, run `systemctl status accel-conductor`, which says what the conductor "
        "waits for, and start it if it has stopped.",
        "",
    ),
    "placement": (
        "Placement",
        "Run `openstack resource provider list`, and check Placement's service, its database and "
        "any load balancer in front of it.",
        "Check the credentials in [placement] of accel-api. Their user needs the role `service`, "
        "which `openstack role assignment list --names --user USER` shows.",
    ),
}
_SERVICE_TROUBLES = {
    ServiceState.DOWN: "is down",
    ServiceState.SLOW: "is slow or hangs",
    ServiceState.REFUSING: "refuses accel-api",
}


@dataclass
class Problem:
    cause: str
    summary: str
    next_step: str
    #: How many hosts, devices or instances have the problem. The summary says which.
    count: int = 1
    hosts: list[str] = field(default_factory=list)
    devices: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)


@dataclass
class _Records:
    """What the database says. The defaults stand for a database that does not answer."""

    hosts: list[HostProblems] = field(default_factory=list)
    examples: dict[Cause, list[Example]] = field(default_factory=dict)
    states: Counter[str] | None = None
    binds: Problem | None = None


def show(call: Call) -> Json:
    placement = service_checks.ask_placement(call.placement)
    broker = call.check_broker and Check(call.check_broker, call.check_broker)
    heartbeat = Check(call.database, partial(conductor_status.last_heard, call))
    database, conductor, records = heartbeat.finish(), _HIDDEN, _Records()
    if database.state == ServiceState.OK:
        conductor = _judge_heartbeat(heartbeat.answer)
        read = partial(call.transact, partial(_read, heartbeat.answer))
        reading = Check((call.database, _read), read, _READ_SECONDS)
        database, records = reading.finish(), reading.answer or records
    services = {
        "database": database,
        "broker": broker.finish() if broker else Finding(ServiceState.UNUSED),
        "placement": placement.finish(),
    }
    services |= _conductor(call, conductor, services["broker"])
    service_checks.add_marks(records.hosts, placement.answer)

    problems = [*_of_services(services), *_of_fleet(records), *filter(None, [records.binds])]
    return {
        "ok": not problems,
        "problems": list(map(asdict, problems)),
        "services": {name: services[name].state for name in _SERVICES},
        "totals": _totals(records),
    }


def _judge_heartbeat(heard: datetime | None) -> Finding:
    if heard is None:
        return Finding(ServiceState.DOWN, "no conductor answers, so nothing can be bound")
    if now() - heard >= _LATE:
        return Finding(ServiceState.SLOW, f"its last heartbeat was at {heard} UTC")
    return Finding(ServiceState.OK)


def _read(heard: datetime | None, session: Session) -> _Records:
    return _Records(
        fleet_problems.read(session, heard),
        fleet_problems.examples(session, NAMED),
        hosts.count_devices(session)[None],
        _of_binds(session),
    )


def _conductor(call: Call, finding: Finding, broker: Finding) -> dict[str, Finding]:
    """A missing heartbeat is the conductor's fault only if the broker and the database work.

    A conductor writes none while it cannot reach the broker, or the database is full or read-only.
    """
    if finding.state not in _SERVICE_TROUBLES:
        return {"conductor": finding}
    hidden = {"conductor": _HIDDEN}
    if broker.state in _SERVICE_TROUBLES:
        return hidden
    trial = Check(call.database, partial(_try_writing, call), _TRIAL_SECONDS).finish()
    return (
        {"conductor": finding} if trial.state == ServiceState.OK else hidden | {"database": trial}
    )


def _try_writing(call: Call) -> None:
    try:
        health.check(call)
    except Unavailable:
        raise Unavailable(
            "it can be read and not written, so it may be read-only or full"
        ) from None


def _of_services(services: dict[str, Finding]) -> Iterator[Problem]:
    for name, (words, if_down, if_refusing) in _SERVICES.items():
        state, reason = services[name]
        if state in _SERVICE_TROUBLES:
            step = if_refusing if state == ServiceState.REFUSING else if_down
            summary = f"{words} {_SERVICE_TROUBLES[state]}"
            yield Problem(f"{name}-{state}", summary, step, reasons=[reason])


def _of_fleet(records: _Records) -> Iterator[Problem]:
    for cause in Cause:
        if affected := [host for host in records.hosts if cause in host.own]:
            yield _of_hosts(cause, affected)
        elif examples := records.examples.get(cause):
            affected = [host for host in records.hosts if cause in host.devices]
            # The counts and the examples are two statements, and a problem may end between them.
            if affected:
                yield _of_devices(cause, affected, examples)


def _of_hosts(cause: Cause, affected: Sequence[HostProblems]) -> Problem:
    step, count = cause.next_step(host=affected[0].name), len(affected)
    if count > 1:
        step += " Do the same for the others in `openstack accel host list --needs-operator`."
    reasons = _reasons((host.name, host.own[cause]) for host in affected)
    names = [host.name for host in affected[:NAMED]]
    return Problem(cause, cause.summary(count), step, count, names, [], reasons)


def _of_devices(cause: Cause, affected: Sequence[HostProblems], first: list[Example]) -> Problem:
    step = cause.next_step(host=first[0].host, device=first[0].device)
    if (count := sum(host.devices[cause] for host in affected)) > 1:
        step += f" Do the same for the others in `openstack accel device list --problem {cause}`."
    names = [host.name for host in affected[:NAMED]], [each.device for each in first[:NAMED]]
    reasons = _reasons((each.device, each.reason) for each in first)
    return Problem(cause, cause.summary(count), step, count, *names, reasons)


def _of_binds(session: Session) -> Problem | None:
    cause, (count, latest) = Cause.BINDS_FAILING, fleet_problems.failed_binds(session, NAMED)
    if not latest:
        return None
    step = cause.next_step(instance=latest[0].instance_uuid or "")
    reasons = _reasons((f"{e.instance_uuid} on {e.device_name}", e.detail) for e in latest)
    return Problem(cause, cause.summary(count), step, count, reasons=reasons)


def _reasons(named: Iterable[tuple[str, str]]) -> list[str]:
    """The first few different reasons, each with the first name that has it."""
    first: dict[str, str] = {}
    for name, reason in named:
        if reason and len(first) < _REASONS:
            first.setdefault(reason, name)
    return [f"{name}: {reason}" for reason, name in first.items()]


def _totals(records: _Records) -> dict[str, int | None]:
    states = records.states or Counter()
    totals: dict[str, int | None] = {
        "hosts": len(records.hosts),
        "devices": states.total(),
        "in_use": states[hosts.IN_USE],
        "free": states["available"],
        **{state: states[state] for state in ("withheld", "disabled", "missing")},
    }
    return dict.fromkeys(totals) if records.states is None else totals
