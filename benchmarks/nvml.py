"""A host whose eight cards are on `nvidia`: its idle passes, and binds while NVML is slow."""

import contextlib
import time
from dataclasses import dataclass, field
from statistics import median

from benchmarks import output
from benchmarks.meters import total_cpu
from benchmarks.stack import Stack, gpu_address
from benchmarks.systems import Cyborg, Ours
from tests.support.cloud import new_uuid

CARDS, PASSES, BINDS = 8, 10, 4
IDLE_RATIO = 3
#: Seconds that `nvmlInit` takes for each card, and the most that a bind may then take.
SLOW_INIT, BIND_SECONDS = 2, 1


@dataclass
class Results:
    #: The CPU of each round of ten passes.
    theirs: list = field(default_factory=list)
    ours: list = field(default_factory=list)
    #: How many NVML processes each of our rounds started.
    starts: list = field(default_factory=list)
    #: The wall time of each bind of a card on `nvidia`, and of a card that NVML does not look at.
    binds: list = field(default_factory=list)
    other_binds: list = field(default_factory=list)


def run(arguments):
    """Measure this host alone. The whole comparison includes it too."""
    output.progress("Starting MariaDB, RabbitMQ and Placement")
    with Stack() as stack:
        found = rows(measure(stack, arguments.repeats))
        print(output.setting(stack.versions()))
    print(output.table(["", Cyborg.name, Ours.name, "Ratio", "Target", "Result"], found), end="")
    return 0


def measure(stack, repeats):
    results = Results()
    with contextlib.ExitStack() as scope:
        output.progress(f"{CARDS} cards on nvidia: starting the services")
        ours, cyborg = Ours(stack, scope, CARDS, on_nvidia=True), Cyborg(stack, scope, CARDS)
        for system in (ours, cyborg):
            system.start_agent_and_report()
            system.run_pass()  # The first answer to a caller opens a connection.
        for turn in range(repeats):
            output.progress(f"  {PASSES} idle passes, turn {turn + 1} of {repeats}")
            before = ours.gpus.nvml_starts
            for system, costs in ((ours, results.ours), (cyborg, results.theirs)):
                costs.append(sum(total_cpu(system.cost_of(system.run_pass)) for _ in range(PASSES)))
            results.starts.append(ours.gpus.nvml_starts - before)
        output.progress("  binds while NVML is slow")
        _slow_binds(ours, results)
    return results


def _slow_binds(ours, results):
    """Each bind on `nvidia` starts NVML. All but the first also stop a routine run."""
    api = ours.start_api()
    api.call("POST", "/device_profiles", [{"name": "gpu", "groups": [{"resources:PGPU": "1"}]}])
    on_nvidia = ours.providers()
    for number in range(CARDS, CARDS + BINDS + 1):
        ours.plug_in(gpu_address(number))
    ours.run_pass()
    first, *others = ours.providers()[CARDS:]
    _bind(ours, api, first)  # The first bind opens connections and compiles statements.
    ours.gpus.set_nvml(seconds=SLOW_INIT)
    for number, other in enumerate(others):
        results.other_binds.append(_bind(ours, api, other))
        results.binds.append(_bind(ours, api, on_nvidia[number]))
        ours.gpus.start_guest(gpu_address(number))
        ours.run_pass()


def _bind(ours, api, provider):
    """Claim and bind as Nova does, and return the seconds that the binding call took."""
    instance = new_uuid()
    if not ours.stack.placement.claim(instance, {provider: {"PGPU": 1}}):
        raise RuntimeError("Placement does not offer a free card")
    [request] = api.call("POST", "/accelerator_requests", {"device_profile_name": "gpu"})["arqs"]
    target = {"hostname": ours.host, "device_rp_uuid": provider, "instance_uuid": instance}
    patch = [{"op": "add", "path": f"/{name}", "value": to} for name, to in target.items()]
    began = time.monotonic()
    api.call("PATCH", "/accelerator_requests", {request["uuid"]: patch})
    return time.monotonic() - began


def rows(results):
    title = f"{PASSES} idle passes, {CARDS} cards on nvidia"
    starts = f"{median(results.starts):g}"
    return [
        output.ratio_row(f"{title}: CPU", results.theirs, results.ours, IDLE_RATIO),
        [f"{title}: NVML processes", "0", starts, "", "", ""],
        *(
            [
                f"A bind of {card}, while nvmlInit takes {SLOW_INIT} s a card: wall time",
                output.NOT_RUN,
                output.spread(times, "ms", 1000),
                "",
                f"under {BIND_SECONDS} s",
                output.verdict(max(times) < BIND_SECONDS),
            ]
            for card, times in (
                ("such a card", results.binds),
                ("another card", results.other_binds),
            )
        ),
    ]
