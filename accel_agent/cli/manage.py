"""`accel-manage`: the commands that work on the database directly."""

import argparse
from collections.abc import Sequence

from oslo_config import cfg

import accel_agent
from accel_agent import upgrades
from accel_agent.cli import entry
from accel_agent.config import loading
from accel_agent.cyborg import command as cyborg
from accel_agent.db import schema
from accel_agent.db.database import Database

PROG = "accel-manage"


def _db_sync(conf: cfg.ConfigOpts, args: argparse.Namespace) -> int:
    database = Database(conf)
    schema.upgrade(database)
    print(f"The database is at revision {schema.current_revision(database)}.")
    return 0


def _upgrade_check(conf: cfg.ConfigOpts, args: argparse.Namespace) -> int:
    return int(upgrades.Checks(conf).check())


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROG, epilog="--config-file F and --config-dir D may stand anywhere, and be repeated."
    )
    parser.add_argument("--version", action="version", version=accel_agent.__version__)
    subjects = parser.add_subparsers(required=True, metavar="SUBJECT")

    def add(subject: str, action: str, summary: str, run: object) -> argparse.ArgumentParser:
        actions = subjects.add_parser(subject, help=f"{action}: {summary}")
        command = actions.add_subparsers(required=True).add_parser(action, description=summary)
        command.set_defaults(run=run)
        return command

    add("db", "sync", "create or upgrade the schema", _db_sync)
    add("upgrade", "check", "exit with 0 if ready, 1 with warnings, 2 if not", _upgrade_check)
    cyborg.add_arguments(add("cyborg", "import", "take over from Cyborg", cyborg.run))
    return parser


@entry.command(PROG)
def main(argv: Sequence[str]) -> int:
    paths, rest = loading.split_sources(argv, PROG)
    args = _parser().parse_args(rest)
    return int(args.run(loading.load(loading.new_conf(), paths, [], PROG), args))
