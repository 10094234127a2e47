"""The two commands: their options, the order of their work, and what they print."""

import argparse
import json
from collections.abc import Iterator, Sequence

from osc_lib.exceptions import CommandError

from accel_agent.osc import display
from accel_agent.osc.moves import guests
from accel_agent.osc.moves.cloud import Cloud, Gone
from accel_agent.osc.moves.guests import Guest, Host
from accel_agent.osc.moves.mover import Mover, Outcome, Result, set_drained
from accel_agent.osc.moves.planning import Planner, Step
from accel_drivers.names import counted

_HOST_HELP = "Its name in `host list`, `compute service list` or `hypervisor list`"
_WORDS = {
    Result.MOVED: "moved to {host}",
    Result.WOULD_MOVE: "would move to {host}",
    Result.OFFLOADED: "offloaded, and still shelved",
    Result.LEFT: "left on {host}",
    Result.RETURNED: "not moved, and back on {host}",
    Result.SHELVED: "not moved, and still shelved",
}


def _seconds(text: str) -> int:
    if not (text.strip().isdecimal() and 0 < int(text) < 10**9):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number of seconds")
    return int(text)


class _MoveCommand(display.BaseCommand):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--host", metavar="<host>", action=display.Once, help=f"Move only to this. {_HOST_HELP}"
        )
        parser.add_argument("--dry-run", action="store_true", help="Only check, and show the plan")
        parser.add_argument(
            "--force",
            action="store_true",
            help="Also move a guest that loses a drive's data, an ephemeral disk or paused memory, "
            "or whose device profile has changed",
        )
        parser.add_argument(
            "--timeout",
            metavar="<seconds>",
            type=_seconds,
            default=3600,
            help="How long to wait for one shelve, unshelve or cleaning. By default, 3600",
        )
        parser.add_argument(
            "-f", "--format", choices=("text", "json"), default="text", help="By default, text"
        )

    def outcomes(self) -> Iterator[Outcome]:
        raise NotImplementedError

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        self._args = parsed_args
        connection = self.app.client_manager.sdk_connection
        self._cloud = Cloud(connection, self.client)
        self._only = None if parsed_args.host is None else self._host(parsed_args.host)
        self._planner = Planner(self._cloud, self._only, parsed_args.force)
        done = []
        try:
            for outcome in self.outcomes():
                done.append(outcome)
                if parsed_args.format == "text":
                    print(_line(outcome), file=self.app.stdout, flush=True)
        except KeyboardInterrupt:
            self._say("Interrupted. A guest may be shelved: run the command again to finish.")
            raise
        finally:
            if parsed_args.format == "json":
                rows = [
                    {"id": guest.id, "name": guest.name, "result": result, "host": host, "note": n}
                    for guest, result, host, n in done
                ]
                print(json.dumps(rows, indent=2), file=self.app.stdout)
        if failed := sum(outcome.result.is_failure for outcome in done):
            how = "cannot be" if parsed_args.dry_run else "could not be"
            raise CommandError(f"{counted(failed, 'guest')} {how} moved")

    def _host(self, name: str) -> Host:
        return guests.host_named(name, self._cloud.hosts.values())

    def _say(self, text: str) -> None:
        print(text, file=self.app.stderr, flush=True)

    def _mover(self, guest: Guest, prefix: str = "") -> Mover:
        def say(doing: str) -> None:
            self._say(f"{prefix}{guest.name}: {doing}")

        return Mover(self._cloud, guest, self._only, self._args.timeout, say)

    def _resume(self, guest: Guest) -> Outcome | None:
        """Finish an earlier run's move. None if that leaves the guest with a move still to make."""
        if self._args.dry_run:
            if guest.status in guests.SHELVABLE and not guest.busy and self._is_at_source(guest):
                return None
            host = self._only.name if self._only else None
            return Outcome(guest, Result.WOULD_MOVE, host, "its unfinished move would be finished")
        outcome = self._mover(guest).resume()
        # With no trouble to note, the earlier run had ended before the shelve or after a return.
        return None if outcome.result == Result.RETURNED and not outcome.note else outcome

    def _is_at_source(self, guest: Guest) -> bool:
        host = self._cloud.host_of(guest)
        return bool(host and guest.mark and host.root == guest.mark.source_root)

    def _carry_out(self, step: Step, prefix: str = "") -> Outcome:
        if step.problem or self._args.dry_run:
            return _foreseen(step)
        guest = step.guest
        if guest.mark:
            # The move that brought the guest here from another host was never finished.
            if (outcome := self._mover(guest, prefix).resume()).result != Result.MOVED:
                return outcome
            guest = self._cloud.guest(guest.id)
        for warning in step.warnings:
            self._say(f"{prefix}{guest.name}: {warning}")
        return self._mover(guest, prefix).start(step.target)


class Move(_MoveCommand):
    """Move a server with accelerators to another host, by shelving and unshelving it.

    The guest shuts down, and boots with other cards. It keeps its ID, ports, volumes and root disk,
    and a stopped guest ends stopped. The command first checks that it fits. If no host takes it
    after all, it returns to its own cards, or else stays shelved. Run the command again, from any
    machine, to finish a move that was interrupted.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("server", metavar="<server>", help="Its ID or name, in any project")
        super().add_arguments(parser)

    def outcomes(self) -> Iterator[Outcome]:
        guest = self._cloud.guest_named(self._args.server)
        if guest.mark:
            if outcome := self._resume(guest):
                yield outcome
                elsewhere = self._only and outcome.host != self._only.name
                if not (outcome.result == Result.MOVED and elsewhere):
                    return
            guest = self._cloud.guest(guest.id)
        if self._only and guest.host == self._only.name:
            yield Outcome(guest, Result.UNCHANGED, guest.host, f"it is on {guest.host} already")
        else:
            [step] = self._planner.place([self._planner.check(guest)])
            yield self._carry_out(step)


class Drain(_MoveCommand):
    """Disable a host's accelerators, and move the guests that have them, as `server move` does.

    Nothing is changed unless all those guests may move and fit together. They move one by one, and
    the first failure ends the run. Run the command again, from any machine, to go on. Guests
    without accelerators are listed and left. `host enable --tag drain` offers the devices again.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("source", metavar="<source>", help=f"The host to drain. {_HOST_HELP}")
        super().add_arguments(parser)
        parser.add_argument(
            "--keep-going",
            action="store_true",
            help="Move the guests that can move, although others are refused or fail",
        )

    def outcomes(self) -> Iterator[Outcome]:
        host = self._host(self._args.source)
        if not host.accel_name:
            raise CommandError(f"no agent reports for {host.name}: see `openstack accel host list`")
        if host == self._only:
            raise CommandError("--host names where the guests go, so it must be another host")
        self._failed = False
        self._seen: set[str] = set()
        for outcome in self._drain(host):
            self._failed |= outcome.result.is_failure
            self._seen.add(outcome.guest.id)
            yield outcome

    @property
    def _must_stop(self) -> bool:
        return self._failed and not self._args.keep_going

    def _drain(self, host: Host) -> Iterator[Outcome]:
        # Guests that an earlier run left shelved come first, whatever else is wrong: they are down.
        for guest in self._cloud.guests_moving_from(host):
            if outcome := self._resume(guest):
                yield outcome
        steps, others = self._survey(host)
        yield from (_foreseen(step) for step in steps if step.problem)
        steps = [step for step in steps if not step.problem]
        if self._args.dry_run:
            yield from map(_foreseen, steps)
        elif self._must_stop:
            yield from (Outcome(step.guest, Result.NOT_TRIED, host.name) for step in steps)
            self._say("The drain did not start. --keep-going moves the guests that can move.")
        else:
            set_drained(self._cloud, host, True)
            # A build may have reached the host before its devices were disabled.
            steps, others = self._survey(host)
            yield from self._move_all(steps)
            enable = f"openstack accel host enable {host.accel_name} --tag {guests.DRAIN_TAG}"
            self._say(f"The devices of {host.name} stay disabled until you run: {enable}")
        for guest in others:
            how = "--live-migration --wait" if guest.status in ("ACTIVE", "PAUSED") else "--wait"
            note = f"it has no accelerator: use `openstack server migrate {how} {guest.id}`"
            yield Outcome(guest, Result.LEFT, host.name, note)

    def _survey(self, host: Host) -> tuple[list[Step], list[Guest]]:
        """The plan for the host's guests that have accelerators, and its other guests."""
        requests = self.client.everything("requests", "requests", host=host.accel_name)
        holders = {request["instance_uuid"] for request in requests}
        found = [g for g in self._cloud.guests_on(host, holders) if g.id not in self._seen]
        ours = [guest for guest in found if guest.profile or guest.id in holders]
        self._say(f"Checking {counted(len(ours), 'guest')} with accelerators on {host.name}")
        steps = self._planner.place([self._planner.check(guest) for guest in ours])
        return steps, [guest for guest in found if guest not in ours]

    def _move_all(self, steps: Sequence[Step]) -> Iterator[Outcome]:
        total = len(steps)
        while steps and not self._must_stop:
            # A move takes minutes, in which tenants change their guests and take free cards.
            planned, *steps = self._planner.place(steps)
            yield self._move_next(planned, f"[{total - len(steps)}/{total}] ")
        yield from (Outcome(step.guest, Result.NOT_TRIED, step.guest.host) for step in steps)

    def _move_next(self, planned: Step, prefix: str) -> Outcome:
        try:
            guest = self._cloud.guest(planned.guest.id)
        except Gone:
            return Outcome(planned.guest, Result.UNCHANGED, None, "it was deleted meanwhile")
        if guest.host != planned.guest.host:
            return Outcome(guest, Result.UNCHANGED, guest.host, "it has left the host meanwhile")
        if guest != planned.guest:
            [planned] = self._planner.place([self._planner.check(guest)])
        return self._carry_out(planned, prefix)


def _foreseen(step: Step) -> Outcome:
    if step.problem:
        return Outcome(step.guest, Result.REFUSED, step.guest.host, step.problem)
    notes = step.warnings if step.target else ("it is only offloaded", *step.warnings)
    return Outcome(
        step.guest, Result.WOULD_MOVE, step.target and step.target.name, "; ".join(notes)
    )


def _line(outcome: Outcome) -> str:
    guest, result, host, note = outcome
    words = _WORDS.get(result, result).format(host=host).removesuffix(" to None")
    return f"{guest.name} ({guest.id}): {words}" + (f": {note}" if note else ".")
