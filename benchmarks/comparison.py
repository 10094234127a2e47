"""Run both systems side by side. They take turns, so a change in the machine's pace hits both."""

import contextlib
import importlib.metadata
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from benchmarks import listing, nvml, search
from benchmarks.output import progress
from benchmarks.stack import gpu_address
from benchmarks.systems import Cyborg, Ours
from tests.support.cloud import new_uuid
from tests.support.environments import environment

#: Above this, one of Cyborg's passes takes minutes.
CYBORGS_LARGEST = 64
#: The share of the passes in which memory may still grow, as pools and caches fill.
WARM_UP = 0.1
_NAMES = "SELECT name FROM traits UNION ALL SELECT name FROM resource_classes"


@dataclass
class Host:
    """One system at one size. A cost is a Counter, as `meters.read` makes."""

    first: Counter = None
    #: The traits and resource classes that the first pass created.
    new_names: int = 0
    idle: list = field(default_factory=list)
    allocated: Counter = None
    plugged: Counter = None
    repairs_drift: bool = None


@dataclass
class Results:
    """The dicts go by a system's name, and `hosts` then by size."""

    cyborg_version: str
    hosts: dict = field(default_factory=lambda: defaultdict(dict))
    memory: dict = field(default_factory=dict)
    starts: dict = field(default_factory=lambda: defaultdict(list))
    listings: dict = field(default_factory=lambda: defaultdict(list))
    rows: int = 0
    #: Our agent's resident MiB, by the number of passes so far.
    growth: dict = field(default_factory=dict)
    searches: dict = field(default_factory=dict)
    on_nvidia: nvml.Results = None


def run(stack, arguments):
    progress("Installing Cyborg, unless it is there")
    path = [str(environment("cyborg").site_packages)]
    [installed] = importlib.metadata.distributions(name="openstack-cyborg", path=path)
    results = Results(f"Cyborg {installed.version}")
    for size in arguments.sizes:
        with contextlib.ExitStack() as scope:
            progress(f"{size} devices: starting the conductors")
            systems = [Ours(stack, scope, size)]
            if size <= CYBORGS_LARGEST or arguments.cyborg_512:
                systems.append(Cyborg(stack, scope, size))
            _first_and_idle_passes(results, systems, arguments.repeats)
            if size == arguments.sizes[0]:
                _agents(results, systems, arguments.repeats)
            for system in filter(_is_quick, systems):
                _changes(results.hosts[system.name][size], system)
            # Last, since the conductor calls Placement about the hosts that this makes up.
            if size == arguments.sizes[0]:
                _listings(results, systems, arguments.rows, min(arguments.repeats, 3))
    results.on_nvidia = nvml.measure(stack, arguments.repeats)
    progress("Searching for Inferentia chips")
    results.searches = search.measure(stack, arguments.repeats)
    results.growth = _growth(stack, arguments.sizes[0], arguments.passes)
    return results


def _is_quick(system):
    return isinstance(system, Ours) or system.size <= CYBORGS_LARGEST


def _first_and_idle_passes(results, systems, repeats):
    hosts = {}
    for system in systems:
        progress(f"  first pass of {system.name}")
        names = len(system.stack.ask_placement(_NAMES))
        host = hosts[system] = Host(first=system.cost_of(system.start_agent_and_report))
        host.new_names = len(system.stack.ask_placement(_NAMES)) - names
        results.hosts[system.name][system.size] = host
        if _is_quick(system):
            system.run_pass()  # The first answer to a caller opens a connection.
    for turn in range(repeats):
        progress(f"  idle passes, turn {turn + 1} of {repeats}")
        for system in systems:
            # Short passes vary the most, and are cheap to repeat.
            count = 4 if isinstance(system, Ours) else 1 if _is_quick(system) or not turn else 0
            hosts[system].idle += [system.cost_of(system.run_pass) for _ in range(count)]


def _agents(results, systems, repeats):
    for system in systems:
        results.memory[system.name] = system.meters["agent"].memory()
    for turn in range(repeats):
        progress(f"  agents' starts, turn {turn + 1} of {repeats}")
        for system in systems:
            system.stop_agent()
            cost = system.cost_of(system.start_agent_and_report)
            results.starts[system.name].append(cost["agent.cpu"])


def _listings(results, systems, rows, repeats):
    progress(f"  making {rows} deployables")
    for system in systems:
        results.rows = listing.prepare(system, rows)
    for turn in range(repeats):
        progress(f"  listing them, turn {turn + 1} of {repeats}")
        for system in systems:
            results.listings[system.name].append(listing.cpu(system, results.rows))


def _changes(host, system):
    progress(f"  changes under {system.name}")
    placement, providers = system.stack.placement, system.providers()
    if not placement.claim(new_uuid(), {providers[0]: {"PGPU": 1}}):
        raise RuntimeError(f"Placement does not offer the first GPU of {system.name}")
    host.allocated = system.cost_of(system.run_pass)

    path = f"/resource_providers/{providers[-1]}/inventories/PGPU"
    placement.put(path, placement.get(path) | {"total": 7})
    system.run_pass()
    host.repairs_drift = placement.get(path)["total"] == 1

    system.plug_in(gpu_address(system.size))
    host.plugged = system.cost_of(system.run_pass)
    if len(system.providers()) != system.size + 1:
        raise RuntimeError(f"{system.name} did not register a new card")


def _growth(stack, size, passes):
    with contextlib.ExitStack() as scope:
        ours = Ours(stack, scope, size, other_functions=0)
        ours.start_agent_and_report()
        growth, step = {}, max(1, round(passes * WARM_UP))
        for done in range(1, passes + 1):
            ours.run_pass()
            if done % step == 0 or done == passes:
                growth[done] = ours.meters["agent"].memory()["rss"]
                progress(f"{growth[done]:.1f} MiB after {done} of {passes} passes")
        return growth
