"""A simulation's figures, as Markdown."""

import statistics
from collections import Counter

from benchmarks.fleet.simulation import IDLE
from benchmarks.meters import total_cpu
from benchmarks.output import number, table

PROJECTED_HOSTS = 10_000
ROLES = {
    "agent": "Agents",
    "conductor": "Conductors",
    "placement": "Placement",
    "database": "Database",
    "broker": "RabbitMQ",
    "api": "API",
}
_EXAMPLES = 5


def render(simulation):
    parts = [_timeline(simulation), _costs(simulation)]
    if idle := next((phase for phase in simulation.phases if phase.name == IDLE), None):
        parts += [_spreading(simulation, idle), _sizing(simulation, idle)]
    return "\n".join([*parts, _verdicts(simulation.violations)])


def _passes(simulation, phase):
    return [done for done in simulation.fleet.passes if phase.start <= done.end < phase.end]


def _latency(seconds):
    return f"{number(statistics.median(seconds))} / {number(max(seconds))}" if seconds else "-"


def _timeline(simulation):
    header = ["Phase", "All hosts passed after, s", "Passes (failed)", "Pass: median / worst, s"]
    header += ["Binds (retried)", "Bind, s", "Disables (retried)", "Disable, s"]
    rows = []
    for phase in simulation.phases:
        passes = _passes(simulation, phase)
        row = [
            phase.name,
            "-" if phase.recovery is None else number(phase.recovery),
            f"{len(passes):,} ({sum(not done.ok for done in passes):,})",
            _latency([done.end - done.start for done in passes if done.ok]),
        ]
        for kind in ("bind", "disable"):
            own = [
                o for o in simulation.traffic.operations if (o.phase, o.kind) == (phase.name, kind)
            ]
            row.append(f"{len(own)} ({sum(op.tries > 1 for op in own)})")
            row.append(_latency([op.seconds for op in own if op.seconds]))
        rows.append([*row, f"{phase.peak_messages:,} / {phase.peak_queues:,}"])
    return table([*header, "Most messages / queues"], rows)


def _costs(simulation):
    hosts = len(simulation.fleet.hosts)
    header = ["For each host", "Lasted, s", "CPU of the next three, ms", *ROLES.values()]
    rows = [
        [
            phase.name,
            number(phase.end - phase.start),
            number(total_cpu(phase.cost) * 1000 / hosts),
            *(number(phase.cost[f"{role}.cpu"] * 1000 / hosts) for role in ROLES),
            *(
                number(phase.cost[counter] / hosts)
                for counter in ("placement.http", "conductor.rpc", "conductor.sql")
            ),
        ]
        for phase in simulation.phases
    ]
    return table([*header, "Placement calls", "RPC calls", "SQL statements"], rows)


def _spreading(simulation, idle):
    passes = _passes(simulation, idle)
    busiest = max(Counter(int(done.start) for done in passes).values(), default=0)
    return (
        f"While idle, {number(len(passes) / (idle.end - idle.start))} passes began each second on "
        f"average, and {busiest} in the busiest second.\n"
    )


def _sizing(simulation, idle):
    hosts = len(simulation.fleet.hosts)
    header = ["While idle", "Resident, MiB", f"Cores at {hosts:,} hosts"]
    rows = []
    for role, title in ROLES.items():
        if role != "agent":
            cores = idle.cost[f"{role}.cpu"] / (idle.end - idle.start)
            projected = cores * PROJECTED_HOSTS / hosts
            rows.append([title, *map(number, (simulation.memory[role], cores, projected))])
    return table([*header, f"Projected: cores at {PROJECTED_HOSTS:,}"], rows)


def _verdicts(violations):
    rows = [
        [check, f"**failed** {len(found)} times" if found else "passed"]
        for check, found in violations.items()
    ]
    examples = [f"- {text}\n" for found in violations.values() for text in found[:_EXAMPLES]]
    return "\n".join(filter(None, [table(["Check", "Result"], rows), "".join(examples)]))
