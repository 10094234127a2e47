"""`accel standalone`: the whole system on loopback, with no broker and no Keystone."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host",
        action="append",
        default=[],
        metavar="NAME=DIR",
        help="a host, and the directory or capture that holds its sys/ (default: this machine)",
    )
    parser.add_argument("--sample", action="store_true", help="add made-up hosts")
    parser.add_argument(
        "--state-dir",
        type=Path,
        metavar="D",
        help="keep the databases, logs and clouds.yaml here (default: a temporary directory)",
    )
    for service in ("placement", "api"):
        parser.add_argument(
            f"--{service}-port", type=int, default=0, metavar="P", help="default: any free port"
        )
    parser.add_argument("--interval", type=float, metavar="S", help="seconds between passes")
    parser.add_argument("--once", action="store_true", help="print the tree and exit")


def run(args: argparse.Namespace) -> int:
    # Imported late, so that `accel discover` loads no database, messaging or SDK.
    from accel_agent import standalone

    return standalone.run(args)
