"""`accel-manage`: the commands that work on the database directly."""

import argparse
from collections.abc import Sequence

from oslo_config import cfg

import accel_agent
from accel_agent.cli import entry
from accel_agent.config import loading
from accel_agent.db import schema
from accel_agent.db.database import Database

PROG = "accel-manage"


def _db_sync(conf: cfg.ConfigOpts, args: argparse.Namespace) -> int:
    database = Database(conf)
    schema.upgrade(database)
    print(f"The database is at revision {schema.current_revision(database)}.")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROG, epilog="--config-file F and --config-dir D may stand anywhere, and be repeated."
    )
    parser.add_argument("--version", action="version", version=accel_agent.__version__)
    subjects = parser.add_subparsers(required=True, metavar="SUBJECT")

    database = subjects.add_parser("db", help="the database").add_subparsers(
        required=True, metavar="ACTION"
    )
    database.add_parser("sync", help="create or upgrade the schema").set_defaults(run=_db_sync)
    return parser


@entry.command(PROG)
def main(argv: Sequence[str]) -> int:
    files = argparse.ArgumentParser(prog=PROG, add_help=False, allow_abbrev=False)
    for option in ("--config-file", "--config-dir"):
        files.add_argument(option, dest="sources", action="append", type=f"{option}={{}}".format)
    known, rest = files.parse_known_args(argv)
    args = _parser().parse_args(rest)
    return int(args.run(loading.parse(loading.new_conf(), known.sources or [], PROG), args))
