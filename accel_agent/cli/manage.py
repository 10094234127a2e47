"""`accel-manage`: the schema, checks, and taking over from Cyborg.

A probe runs `health` every few seconds, so each command imports only what it needs.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

from oslo_config import cfg

import accel_agent
from accel_agent.cli import entry
from accel_agent.common import probes
from accel_agent.common.errors import Unavailable
from accel_agent.config import loading
from accel_drivers import ConfigError
from accel_drivers.names import printable

PROG = "accel-manage"


def _conf(args: argparse.Namespace) -> cfg.ConfigOpts:
    return loading.load(loading.new_conf(), loading.split_sources(args.argv, PROG)[0], [], PROG)


def _db_sync(args: argparse.Namespace) -> int:
    from accel_agent.db import schema
    from accel_agent.db.database import Database

    database = Database(_conf(args))
    if not args.force and (hosts := schema.unserved_hosts(database)):
        raise ConfigError(
            f"nothing was changed, because these hosts last ran release 1.0, whose agents are no "
            f"longer served: {', '.join(map(printable, hosts))}. Upgrade everything to 2.0 first, "
            "or delete the hosts that are gone. With --force their devices are withheld until "
            "their agents are upgraded"
        )
    schema.upgrade(database)
    print(f"The database is at revision {schema.current_revision(database)}.")
    return 0


def _upgrade_check(args: argparse.Namespace) -> int:
    from accel_agent.cli import upgrade_check

    return int(upgrade_check.Checks(_conf(args)).check())


def _cyborg_import(args: argparse.Namespace) -> int:
    from accel_agent.cyborg.database import command

    return command.run(_conf(args), args)


def _cyborg_config(args: argparse.Namespace) -> int:
    from accel_agent.cyborg.files import convert

    return convert.run(args.files, args.root, args.database)


def _health(args: argparse.Namespace) -> int:
    if not (answers := list(probes.ask(args.pid))):
        raise Unavailable("no service of this user is running here")
    for answer in answers:
        print(answer.status)
    return 0 if all(answer.live if args.live else answer.ready for answer in answers) else 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROG, epilog="--config-file F and --config-dir D may stand anywhere, and be repeated."
    )
    parser.add_argument("--version", action="version", version=accel_agent.__version__)
    subjects = parser.add_subparsers(required=True, metavar="SUBJECT")

    def subject(name: str, summary: str) -> "argparse._SubParsersAction[argparse.ArgumentParser]":
        return subjects.add_parser(name, help=summary).add_subparsers(required=True)

    def add(
        parent: "argparse._SubParsersAction[argparse.ArgumentParser]",
        name: str,
        summary: str,
        run: Callable[[argparse.Namespace], int],
    ) -> argparse.ArgumentParser:
        command = parent.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=run)
        return command

    sync = add(subject("db", "sync the schema"), "sync", "create or upgrade the schema", _db_sync)
    sync.add_argument(
        "--force", action="store_true", help="upgrade although some agents are too old to be served"
    )
    summary = "exit with 0 if ready, 1 with warnings, 2 if not"
    add(subject("upgrade", "check before an upgrade"), "check", summary, _upgrade_check)

    cyborg = subject("cyborg", "convert Cyborg's files, or import its records")
    add_import_arguments(add(cyborg, "import", "take over from Cyborg", _cyborg_import))
    config = add(cyborg, "config", "print our file for one of Cyborg's", _cyborg_config)
    config.epilog = (
        "It needs no other configuration, and reads the files as Cyborg did: an option in "
        "capitals had no effect, and a comment after a value was a part of it. Name those in "
        "cyborg.conf.d or policy.d too. --root is needed for an interface's name, regular "
        "expressions that would take more than 256 patterns, the NIC driver's settings, and vGPUs "
        "on VFs. It also excludes what Cyborg did not offer, and names what Cyborg offered that "
        "would be missing or withheld, such as a function that has VFs or that the host uses. An "
        "entry is left out if it matches every device, or has an unknown key, clear_action, "
        "clear_strategy or max_instances. The exit status is 1 if something was left out, and 2, "
        "with no output, if a file cannot be read."
    )
    config.add_argument(
        "files",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="cyborg.conf, or a policy that ends in .yaml or .json; later files win",
    )
    config.add_argument(
        "--root",
        type=Path,
        metavar="DIR",
        help="/ on a compute node, to resolve globs and interfaces and to check the result",
    )
    config.add_argument(
        "--database",
        metavar="NAME",
        help="a new database that you create, on Cyborg's server and for its user",
    )

    health = add(subjects, "health", "exit with 0 if the services running here are well", _health)
    health.epilog = (
        "It asks the services that run as this user in this container. It reads no configuration "
        "and calls no other service. It fails if a service is not running, is frozen, or has made "
        "no progress for minutes. Without --live it also fails if a service is starting, if its "
        "last pass, sweep or call to the broker failed, or if one of the agent's drivers failed. A "
        "restart mends none of those, so give --live to any probe that restarts the service."
    )
    health.add_argument(
        "--live", action="store_true", help="fail only if a service is stuck and needs a restart"
    )
    health.add_argument("--pid", type=int, help="ask only this process")
    return parser


def add_import_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It reads [database] and [placement] from this service's configuration. Each host is one "
        "transaction. The exit status is 1 if something was listed and the rest was done, or if a "
        "database or Placement did not answer."
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--cyborg-config",
        type=Path,
        default=Path("/etc/cyborg/cyborg.conf"),
        metavar="FILE",
        help="the file that has Cyborg's [database] connection (default: %(default)s)",
    )
    where.add_argument(
        "--cyborg-database",
        metavar="URL",
        help="Cyborg's database itself; other users can see a password in it",
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would be imported")


@entry.command(PROG)
def main(argv: Sequence[str]) -> int:
    sources = argparse.ArgumentParser(prog=PROG, add_help=False, allow_abbrev=False)
    sources.add_argument("--config-file", "--config-dir")
    # The configuration is read later, and only by the commands that need it. The user who runs
    # `health` or `cyborg config` may not be allowed to read it.
    args = _parser().parse_args(sources.parse_known_args(argv)[1], argparse.Namespace(argv=argv))
    return int(args.run(args))
