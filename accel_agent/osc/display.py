"""What the commands have in common: tables for people, and the same data whole for `-f json`."""

import argparse
import itertools
import json
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

from cliff.columns import FormattableColumn
from osc_lib.command import command
from osc_lib.exceptions import CommandError

from accel_agent.osc.client import Client, Json

Table = tuple[Sequence[str], Iterable[Sequence[Any]]]
Record = tuple[Sequence[str], Iterable[Any]]

DEVICE_HELP = "Its UUID, or a name such as gpu_0000:3b:00.0@compute-1"

_SOURCES = {"allocation": " (claimed, not bound)", "group allocation": " (claimed from the group)"}
#: What a spreadsheet takes for a formula, also in full-width characters.
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
#: What a shell acts on within double quotes. cliff escapes only the quotes themselves.
_EXPANDED = re.compile(r"[\\$`]")
#: The width at which sentences are wrapped in a column of a list, and in a single record's table.
_COLUMN_WIDTH, _RECORD_WIDTH = 50, 90
#: A line with fewer words is no sentence, but a name or the like. It stays whole, for grep.
_FEWEST_WORDS = 6


class Cell(FormattableColumn[Any]):
    """A value, and the words that stand for it in a table."""

    def __init__(self, value: Any, words: str) -> None:
        super().__init__(value)
        self._words = words

    def human_readable(self) -> str:
        return self._words

    # cliff's sort compares Cells with the plain values in the same column. Blanks go last.
    def __lt__(self, other: Any) -> bool:
        return _order(self) < _order(other)

    def __gt__(self, other: Any) -> bool:
        return _order(self) > _order(other)


def _order(value: Any) -> tuple[bool, str]:
    words = value.human_readable() if isinstance(value, Cell) else str(value)
    return not words, words


def _holder(holder: Json) -> str:
    units = f" x{holder['units']}" if holder["units"] > 1 else ""
    return f"{holder['instance_uuid']}{units}{_SOURCES.get(holder['source'], '')}"


def _holder_and_project(holder: Json) -> str:
    project = holder.get("project_name")
    return f"{_holder(holder)} of {project}" if project else _holder(holder)


def _verdict(verdict: Json) -> str:
    warnings = "".join(f"\n  warning: {warning}" for warning in verdict.get("warnings", ()))
    return f"{verdict['driver']}: {verdict['status']}, {verdict['detail']}{warnings}"


#: For each column that holds a list, the function that turns one entry into a line.
_LINES: dict[str, Callable[[Any], str]] = {
    "holders": _holder,
    "groups": lambda group: " ".join(f"{key}={value}" for key, value in group.items()),
    "drivers": _verdict,
    "will_differ": lambda server: server["instance_uuid"] + " (shelved)" * server["shelved"],
    "skipped": lambda skipped: f"{skipped['key']}: {skipped['reason']}",
}
#: Only tables name a holder's project, since scripts take instances' UUIDs from `-f value`.
_TABLE_LINES = _LINES | {"holders": _holder_and_project}
#: These columns are never wrapped, so that they can be pasted into a shell.
_COMMANDS = ("flavor_command",)


def cell(column: str, value: Any, formatter: str, width: int = _COLUMN_WIDTH) -> Any:
    shown = _formatted(column, value, formatter)
    if formatter == "table" and isinstance(shown, str | Cell) and column not in _COMMANDS:
        words = shown if isinstance(shown, str) else shown.human_readable()
        return Cell(value, "\n".join(_wrapped(line, width) for line in words.split("\n")))
    if not isinstance(shown, str):
        return shown
    if formatter == "shell":
        return _EXPANDED.sub(r"\\\g<0>", shown)
    return f"'{shown}" if formatter == "csv" and _FORMULA.match(shown) else shown


def _unless_repeated(above: Any, own: Any) -> Any:
    """Shorten a cell of several lines that repeats the one above, such as a board's warning."""
    words = _order(own)[1]
    return "(as above)" if "\n" in words and words == _order(above)[1] else own


def _wrapped(line: str, width: int) -> str:
    """cliff fits a table only to a terminal, and then breaks names and UUIDs as well."""
    if len(line) <= width or len(line.split()) < _FEWEST_WORDS:
        return line
    return textwrap.fill(
        line, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )


def _formatted(column: str, value: Any, formatter: str) -> Any:
    if isinstance(value, dict):
        words = "\n".join(f"{key}: {member}" for key, member in value.items())
    elif isinstance(value, list):
        lines = _TABLE_LINES if formatter == "table" else _LINES
        words = "\n".join(map(lines.get(column, str), value))
    elif value is None and formatter not in ("json", "yaml"):
        return Cell(None, "") if formatter == "table" else ""
    else:
        return value
    if formatter in ("json", "yaml", "table"):
        return Cell(value, words)
    # csv, value and shell need one line for each row, and would print a list as a Python literal.
    return "; ".join(map(str.strip, words.splitlines()))


def _require_columns(known: Sequence[str], args: argparse.Namespace) -> None:
    """Refuse an unknown column. cliff would silently drop it, if any other column is known."""
    for name in (*args.columns, *(getattr(args, "sort_columns", None) or ())):
        if name.strip().lower().replace(" ", "_") not in known:
            raise CommandError(f"there is no column {name!r}; there are {', '.join(known)}")


class Once(argparse.Action):
    """Refuses an option that is given twice. argparse would silently keep the last value."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option: str | None = None) -> None:
        if getattr(namespace, self.dest) is not None:
            raise argparse.ArgumentError(self, "can be given only once")
        setattr(namespace, self.dest, values)


class BaseCommand(command.Command):
    @property
    def client(self) -> Client:
        client: Client = self.app.client_manager.accel  # type: ignore[attr-defined]
        return client

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        self.add_arguments(parser)
        return parser

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        """Add this command's own arguments."""

    def confirm(self, args: argparse.Namespace, question: str) -> None:
        """Raises unless the user agrees, or gave --yes."""
        if args.yes:
            return
        print(f"{question} [y/N] ", end="", file=self.app.stderr, flush=True)
        if self.app.stdin.readline().strip().lower() not in ("y", "yes"):
            raise CommandError("nothing was changed; answer y, or give --yes")


class ListCommand(BaseCommand, command.Lister):
    columns: ClassVar[Sequence[str]]
    #: Shown with --long, or when -c names them.
    more_columns: ClassVar[Sequence[str]] = ()
    #: Printed in place of a table with no rows, for which cliff prints only a blank line.
    if_empty: ClassVar[str] = "Nothing to list."

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        if self.more_columns:
            parser.add_argument("--long", action="store_true", help="Show all columns")
        return parser

    def entries(self, args: argparse.Namespace) -> Iterable[Mapping[str, Any]]:
        raise NotImplementedError

    def columns_for(self, args: argparse.Namespace) -> Sequence[str]:
        """The columns without --long, for a command whose options change them."""
        return self.columns

    def take_action(self, parsed_args: argparse.Namespace) -> Table:
        columns = list(self.columns_for(parsed_args))
        _require_columns([*columns, *self.more_columns], parsed_args)
        if self.more_columns and (parsed_args.long or parsed_args.columns):
            columns += [name for name in self.more_columns if name not in columns]
        rows = [
            [cell(name, entry.get(name), parsed_args.formatter) for name in columns]
            for entry in self.entries(parsed_args)
        ]
        # cliff sorts afterwards, which would put another row above.
        if parsed_args.formatter == "table" and not parsed_args.sort_columns:
            rows[1:] = [list(map(_unless_repeated, *pair)) for pair in itertools.pairwise(rows)]
        return columns, rows

    def produce_output(self, parsed_args: argparse.Namespace, column_names: Any, data: Any) -> int:
        if data or parsed_args.formatter != "table" or parsed_args.print_empty:
            return super().produce_output(parsed_args, column_names, data)
        print(self.if_empty, file=self.app.stdout)
        return 0


class ShowCommand(BaseCommand, command.ShowOne):
    def entry(self, args: argparse.Namespace) -> Json:
        raise NotImplementedError

    def take_action(self, parsed_args: argparse.Namespace) -> Record:
        entry = self.entry(parsed_args)
        _require_columns([name.lower() for name in entry], parsed_args)
        return list(entry), [
            cell(name, entry[name], parsed_args.formatter, _RECORD_WIDTH) for name in entry
        ]


class ChangeCommand(BaseCommand):
    """A command that changes several devices or hosts, and says if each change is in effect."""

    #: "device" or "host".
    subject: ClassVar[str]
    #: The last part of the URL path to POST to. With None, the command sends DELETE.
    action: ClassVar[str | None]
    done: ClassVar[str]
    how_many: ClassVar[str] = "+"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        hint = DEVICE_HELP if self.subject == "device" else "Its name, as `host list` shows it"
        parser.add_argument("names", nargs=self.how_many, metavar=f"<{self.subject}>", help=hint)
        parser.add_argument(
            "-f", "--format", choices=("text", "json"), default="text", help="By default, text"
        )
        if self.action == "disable":
            parser.add_argument("--reason", metavar="<text>", help="Why, for other operators")
        if self.action in ("disable", "enable"):
            parser.add_argument(
                "--tag",
                metavar="<tag>",
                help="A name for the hold, to keep it separate from others",
            )

    def body(self, args: argparse.Namespace) -> Json:
        return {name: getattr(args, name) for name in ("reason", "tag") if hasattr(args, name)}

    def outcomes(self, args: argparse.Namespace) -> Iterable[Json]:
        """Send the changes. Each outcome has a `name`, and an `error` or else a `result`."""
        for name in args.names:
            path = [f"{self.subject}s", name, *filter(None, [self.action])]
            try:
                method = "POST" if self.action else "DELETE"
                effect = self.client.call(method, *path, json=self.body(args) or None)
            except CommandError as error:
                yield {"name": name, "error": str(error)}
            else:
                yield {"name": name, "result": self.done, **effect}

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        outcomes = []
        for each in self.outcomes(parsed_args):
            outcomes.append(each)
            if parsed_args.format == "text" and "error" not in each:
                waits = not (each["applied"] or getattr(parsed_args, "dry_run", False))
                progress = each["result"] + (", not yet in effect" if waits else "")
                note = f"; {each['note']}" if each["note"] else "."
                print(f"{each['name']}: {progress}{note}", file=self.app.stdout, flush=True)
        if parsed_args.format == "json":
            print(json.dumps(outcomes, indent=2), file=self.app.stdout)
        if failures := [f"{each['name']}: {each['error']}" for each in outcomes if "error" in each]:
            raise CommandError("\n".join(failures))
