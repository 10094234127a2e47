"""`accel`: the commands that need no cloud."""

import argparse
from collections.abc import Sequence

import accel_agent
from accel_agent.cli import capture, discover, entry, standalone

_COMMANDS = {
    "discover": (discover, "list this machine's accelerators, and what was skipped and why"),
    "capture": (capture, "save what the drivers read, for a bug report or a test"),
    "standalone": (standalone, "run the whole system on loopback, with a real Placement"),
}


@entry.command("accel")
def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="accel", description="Accelerators for OpenStack.")
    parser.add_argument("--version", action="version", version=accel_agent.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (module, summary) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument(
            "--config-file", action="append", default=[], metavar="F", help="may be repeated"
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    return int(args.run(args))
