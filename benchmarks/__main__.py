"""Compare accel-agent with Cyborg 17, or take one of the other measurements, in Markdown."""

import argparse
import logging
import os
import resource
import shutil
import sys
from pathlib import Path

from benchmarks import bursts, comparison, nvml, output, targets
from benchmarks.fleet import summary
from benchmarks.fleet.cloud import DEVICES, Fleet
from benchmarks.fleet.simulation import PHASES, Simulation
from benchmarks.large.run import run as measure_large_cloud
from benchmarks.pools import boots, choosing, searches
from benchmarks.stack import DATABASES, Stack
from tests.support.processes import MissingService

POOL_PARTS = {"search": searches.run, "choose": choosing.run, "boots": boots.run}


def positive(text):
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.set_defaults(run=compare)
    add = parser.add_argument
    add("--cyborg-512", action="store_true", help="run Cyborg above 64 devices too; takes minutes")
    add("--sizes", type=sizes, default=[8, 64, 512], help="devices on the host (8,64,512)")
    add("--repeats", type=positive, default=5, help="of each slow measurement (%(default)s)")
    add("--passes", type=positive, default=5000, help="for the memory's growth (%(default)s)")
    add("--rows", type=positive, default=5000, help="deployables to list (%(default)s)")

    commands = parser.add_subparsers()
    fleet = commands.add_parser("fleet", help="simulate a fleet instead")
    fleet.set_defaults(run=simulate)
    add = fleet.add_argument
    add("--hosts", type=positive, default=100, help=f"of {DEVICES} devices each (%(default)s)")
    add("--database", choices=DATABASES, default="mariadb")
    add("--interval", type=positive, default=120, help="seconds between passes (%(default)s)")
    add("--rollout", type=positive, help="start only this many hosts at a time, and not all")
    add("--phases", nargs="*", choices=PHASES, default=PHASES, help="to run after the cold start")
    add("--release", metavar="COMMIT", help="run that release's services, such as 7ac7688 for 2.0")
    add("--logs", type=Path, metavar="DIR", help="copy the services' logs there at the end")

    on_nvidia = commands.add_parser("nvml", help="compare only the host with cards on nvidia")
    on_nvidia.set_defaults(run=nvml.run)

    pools = commands.add_parser("pools", help="measure GPU pools instead")
    pools.set_defaults(run=measure_pools)
    pools.add_argument("--only", choices=POOL_PARTS, help="run one part")

    burst = commands.add_parser("bursts", help="measure simultaneous creates on real Nova instead")
    burst.set_defaults(run=bursts.run)
    add = burst.add_argument
    add("--hosts", type=positive, default=8, help=f"of {bursts.GPUS} GPUs each (%(default)s)")
    add("--repeats", type=positive, default=15, help="of each single create (%(default)s)")
    add("--only", choices=bursts.PARTS, action="append", help="run this part; may be repeated")
    add("--logs", type=Path, metavar="DIR", help="copy Nova's logs there at the end")

    large = commands.add_parser("large", help="measure a large cloud's commands instead")
    large.set_defaults(run=measure_large_cloud)
    add = large.add_argument
    add("--devices", type=positive, default=50_000, help="in racks of 200 (%(default)s)")
    add("--attachments", type=positive, default=1_000_000, help="that have ended (%(default)s)")
    add("--database", choices=DATABASES, default="mariadb")
    add("--repeats", type=positive, default=3, help="of each command (%(default)s)")
    add("--horizon", action="store_true", help="measure Horizon's pages too")
    add("--commands", action="store_true", help="time every command and route too")
    return parser.parse_args()


def sizes(text):
    return sorted({positive(size) for size in text.split(",")})


def compare(arguments):
    """A missed target is a result, and no error."""
    output.progress("Starting MariaDB, RabbitMQ and Placement")
    with Stack() as stack:
        results = comparison.run(stack, arguments)
        print(output.setting([results.cyborg_version, *stack.versions()]))
        print(targets.render(results), end="", flush=True)
    return 0


def simulate(arguments):
    output.progress(f"Starting the control plane, and making {arguments.hosts} hosts")
    with Stack(arguments.database, placement_workers=2) as stack:
        if arguments.logs:
            stack.callback(copy_logs, stack, arguments.logs)
        fleet = Fleet(stack, arguments.hosts, arguments.interval, arguments.release)
        simulation = Simulation(fleet, arguments.rollout)
        versions = stack.versions()
        simulation.run(arguments.phases)
        print(output.setting(versions))
        print(summary.render(simulation), end="", flush=True)
    return 1 if any(simulation.violations.values()) else 0


def measure_pools(arguments):
    tables = [run(arguments) for name, run in POOL_PARTS.items() if arguments.only in (None, name)]
    print(output.setting([]), *tables, sep="\n", end="", flush=True)
    return 0


def copy_logs(stack, target):
    target.mkdir(parents=True, exist_ok=True)
    for owner in (stack, stack.broker, stack.database, *stack.placements):
        for file in [*owner.directory.glob("*.log"), *owner.directory.glob("tmp*/*.log")]:
            shutil.copy(file, target / f"{file.parent.name}-{file.name}")


def main():
    arguments = parse_arguments()
    # Our own RPC clients would repeat oslo.messaging's advice on queue types.
    logging.getLogger("oslo.messaging").setLevel(logging.ERROR)
    # Installed services start from compiled modules.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["ACCEL_TEST_OPENSTACK"] = "1"
    # RabbitMQ needs three sockets for each agent.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65536), most_files))
    try:
        return arguments.run(arguments)
    except MissingService as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
