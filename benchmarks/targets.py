"""The comparison's results against the project's targets, as Markdown."""

from statistics import median, median_low

from benchmarks import nvml, search
from benchmarks.meters import total_cpu
from benchmarks.output import NOT_RUN, number, ratio_row, table, verdict
from benchmarks.systems import Cyborg, Ours

#: How many times less CPU than Cyborg, for an idle pass by the number of devices.
IDLE_RATIOS = {8: 7, 64: 60, 512: 500}
START_RATIO, LISTING_RATIO, SEARCH_RATIO = 2, 30, 100
IDLE_COUNTS = {"placement.http": 1, "conductor.rpc": 1, "conductor.sql": 4}
#: Beyond three calls a device, and one for each new trait or class.
FEW_CALLS = 5
REQUEST_BYTES = 2000
RESIDENT_MIB, GROWTH_MIB = 67, 1

_ROLES = ("agent", "conductor", "placement", "database", "broker")


def render(results):
    rows = [
        *_idle_cpu(results),
        *nvml.rows(results.on_nvidia),
        *_idle_counts(results),
        *_changes(results),
        *_first_passes(results),
        *_memory(results),
        ratio_row("Agent's start to first report: CPU", *_both(results.starts), START_RATIO),
        ratio_row(
            f"Listing {results.rows:,} deployables: CPU", *_both(results.listings), LISTING_RATIO
        ),
        *_searches(results),
    ]
    header = ["", Cyborg.name, Ours.name, "Ratio", "Target", "Result"]
    return f"{table(header, rows)}\n{_breakdown(results)}"


def _both(by_name):
    return by_name.get(Cyborg.name), by_name[Ours.name]


def _sizes(results):
    """(size, Cyborg's Host or None, our Host)."""
    for size, ours in results.hosts[Ours.name].items():
        yield size, results.hosts[Cyborg.name].get(size), ours


def _counts(title, theirs, ours, target, met):
    return [title, theirs, ours, "", target, verdict(met)]


def _idle_cpu(results):
    for size, *hosts in _sizes(results):
        theirs, ours = (host and list(map(total_cpu, host.idle)) for host in hosts)
        yield ratio_row(f"Idle pass, {size} devices: CPU", theirs, ours, IDLE_RATIOS.get(size))


def _typical(host, counter):
    """The median, since our conductor's sweep now and then falls into a pass."""
    return median_low(cost[counter] for cost in host.idle)


def _idle_counts(results):
    def shown(host):
        return " / ".join(f"{_typical(host, c):,}" for c in IDLE_COUNTS) if host else NOT_RUN

    goal = "at most " + " / ".join(map(str, IDLE_COUNTS.values()))
    for size, theirs, ours in _sizes(results):
        met = all(_typical(ours, counter) <= most for counter, most in IDLE_COUNTS.items())
        title = f"Idle pass, {size} devices: Placement / RPC / SQL"
        yield _counts(title, shown(theirs), shown(ours), goal, met)

    yield _by_size(
        results,
        "Idle report's request, bytes",
        lambda host: _typical(host, "conductor.rpc_bytes"),
        f"under {REQUEST_BYTES:,}",
        lambda values: max(values) < REQUEST_BYTES,
    )


def _by_size(results, title, measure, goal, is_met):
    """One row with a value for each size. `measure` gives None for what was not run."""

    def shown(value):
        if isinstance(value, bool):
            return "yes" if value else "no"
        return NOT_RUN if value is None else f"{value:,}"

    sizes, *systems = zip(*_sizes(results), strict=True)
    theirs, ours = ([host and measure(host) for host in hosts] for hosts in systems)
    cells = (" / ".join(map(shown, values)) for values in (theirs, ours))
    return _counts(f"{title}, at {' / '.join(map(str, sizes))}", *cells, goal, is_met(ours))


def _changes(results):
    def calls(change):
        def measure(host):
            cost = getattr(host, change)
            return cost and cost["placement.http"] + cost["conductor.rpc"]

        return measure

    def is_flat(values):
        return len(set(values)) == 1

    title = "One pass repairs a changed inventory"
    yield _by_size(results, title, lambda host: host.repairs_drift, "yes", all)
    for change, words in (("allocated", "allocated"), ("plugged", "plugged in")):
        title = f"One device {words}: Placement and RPC calls"
        yield _by_size(results, title, calls(change), "no growth", is_flat)


def _first_passes(results):
    for size, theirs, ours in _sizes(results):
        calls, most = ours.first["placement.http"], 3 * size + FEW_CALLS + ours.new_names
        yield _counts(
            f"First pass, {size} devices: Placement calls",
            f"{theirs.first['placement.http']:,}" if theirs else NOT_RUN,
            f"{calls:,}",
            f"3N + {FEW_CALLS} + {ours.new_names} new names = {most:,}",
            calls <= most,
        )


def _memory(results):
    def shown(memory):
        if not memory:
            return NOT_RUN
        return f"{memory['rss']:.0f} / {memory['pss']:.0f} MiB in {memory['processes']}"

    theirs, ours = _both(results.memory)
    met = ours["rss"] <= RESIDENT_MIB and ours["processes"] == 1
    title, goal = "Agent's memory: RSS / PSS, processes", f"RSS {RESIDENT_MIB} MiB, in 1"
    yield _counts(title, shown(theirs), shown(ours), goal, met)

    first, last = min(results.growth), max(results.growth)
    start, end = results.growth[first], results.growth[last]
    yield _counts(
        f"Agent's RSS from pass {first:,} to {last:,}",
        NOT_RUN,
        f"{start:.1f} to {end:.1f} MiB",
        f"grows under {GROWTH_MIB} MiB",
        end - start < GROWTH_MIB,
    )


def _searches(results):
    for tuned, (chips, group) in results.searches.items():
        settings = "wide-tree settings" if tuned else "defaults"
        title = f"Search for {search.WANTED} of {search.CHIPS} chips, Placement's {settings}: CPU"
        yield search.row(title, chips, group, None if tuned else SEARCH_RATIO)


def _breakdown(results):
    rows = [
        [
            f"{name}, {size} devices",
            len(host.idle),
            *(number(median(cost[f"{role}.cpu"] for cost in host.idle) * 1000) for role in _ROLES),
        ]
        for name in (Cyborg.name, Ours.name)
        for size, host in results.hosts[name].items()
    ]
    roles = ["Agent", "Conductor", "Placement", "MariaDB", "RabbitMQ"]
    return table(["Idle pass: median CPU, ms", "Samples", *roles], rows)
