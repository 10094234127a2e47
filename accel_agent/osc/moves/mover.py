"""Move one guest: mark it, keep its cards, shelve it, unshelve it, and undo the first two.

Each action is chosen from the state that Nova shows, so a move that was cut off at any point is
finished by the same code.
"""

import time
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from keystoneauth1.exceptions import ClientException
from osc_lib.exceptions import CommandError

from accel_agent.osc.client import Json
from accel_agent.osc.moves.cloud import Cloud, Gone, Refused
from accel_agent.osc.moves.guests import (
    DRAIN_TAG,
    OFFLOADED,
    SHELVABLE,
    SHELVED,
    Guest,
    Host,
    Mark,
)
from accel_agent.osc.moves.planning import Planner

DRAIN_REASON = "its host is drained; `openstack accel host enable HOST --tag drain` ends that"
_LONGEST_PAUSE = 3.0


class Result(StrEnum):
    MOVED = "moved"
    WOULD_MOVE = "would move"
    #: Its owner had shelved it, and it was only taken off its host.
    OFFLOADED = "offloaded"
    #: It needs nothing: it is where it should be, or was deleted meanwhile.
    UNCHANGED = "unchanged"
    #: It has no accelerator, so a drain leaves it to Nova's own commands.
    LEFT = "left"
    REFUSED = "refused"
    #: It could move, but the command stopped because of another guest.
    NOT_TRIED = "not tried"
    #: It is on its own host again.
    RETURNED = "returned"
    SHELVED = "shelved"
    FAILED = "failed"

    @property
    def is_failure(self) -> bool:
        return self in (Result.REFUSED, Result.RETURNED, Result.SHELVED, Result.FAILED)


class Outcome(NamedTuple):
    guest: Guest
    result: Result
    #: The host on which the guest is, or would be.
    host: str | None
    note: str = ""


def set_drained(cloud: Cloud, host: Host, drained: bool) -> None:
    body = {"tag": DRAIN_TAG} | ({"reason": DRAIN_REASON} if drained else {})
    action = "disable" if drained else "enable"
    cloud.accel.call("POST", "hosts", host.accel_name or host.name, action, json=body)


class Mover:
    """One run of one guest's move. `only` is the host that the operator named, if any."""

    def __init__(
        self,
        cloud: Cloud,
        guest: Guest,
        only: Host | None,
        timeout: int,
        say: Callable[[str], None],
    ) -> None:
        self._cloud, self._guest, self._only = cloud, guest, only
        self._timeout, self._say = timeout, say
        self._troubles: list[str] = []
        source = cloud.hosts.get(guest.mark.source_root) if guest.mark else cloud.host_of(guest)
        if source is None:
            raise CommandError(f"{guest.id} is on no host that Nova lists")
        self._source = source
        self._mark = guest.mark or Mark(source.root, stopped=guest.status != "ACTIVE")

    def start(self, target: Host | None) -> Outcome:
        """Move a guest that has passed its checks. Without a target, only offload it."""
        return self._guarded(lambda: self._start(target) if target else self._only_offload())

    def resume(self) -> Outcome:
        """Finish a move that was interrupted, or that left the guest shelved."""
        return self._guarded(lambda: self._finish(None))

    def _guarded(self, work: Callable[[], Outcome]) -> Outcome:
        try:
            try:
                return work()
            except Gone:
                self._release_cards()
                return Outcome(self._guest, Result.UNCHANGED, None, "it was deleted meanwhile")
        except (CommandError, ClientException) as error:
            self._troubles += [str(error), "run the command again to go on"]
            return self._outcome(Result.FAILED)

    def _only_offload(self) -> Outcome:
        self._act("shelveOffload", "offloading")
        done = self._guest.status == OFFLOADED
        return self._outcome(Result.OFFLOADED if done else Result.FAILED)

    def _start(self, target: Host) -> Outcome:
        guest = self._guest
        # The mark comes first and goes last, so whatever else is left behind can be found by it.
        self._cloud.mark(guest, self._mark)
        self._keep(self._cloud.accel.everything("devices", "devices", instance=guest.id))
        if not self._act("shelve", f"shelving on {self._source.name}"):
            self._end()
            return self._outcome(Result.REFUSED)
        if self._guest.status not in (SHELVED, OFFLOADED):
            self._troubles.append(f"the shelve failed: {self._where_to_look()}")
            # Nova powers a guest off before its snapshot, and leaves it so if that fails.
            if not self._mark.stopped:
                self._act("reboot", "starting it again", {"type": "HARD"})
        return self._finish(target)

    def _finish(self, target: Host | None) -> Outcome:
        self._settle()
        if self._guest.status == SHELVED:
            self._act("shelveOffload", "offloading")
        if self._guest.status == SHELVED:
            self._troubles.append("Nova did not offload it")
            self._act("unshelve", f"starting it again on {self._source.name}")
        if self._guest.status == OFFLOADED:
            self._unshelve_elsewhere(target)
        if self._guest.status == OFFLOADED:
            self._return()
        if self._guest.status == OFFLOADED:
            self._troubles.append("its cards are kept for it: mend that, and run the command again")
            return self._outcome(Result.SHELVED)
        if self._guest.status not in SHELVABLE:
            raise CommandError(f"it is {self._guest.status}: {self._where_to_look()}")
        self._stop_if_it_was()
        self._end()
        moved = self._guest.host != self._source.name
        return self._outcome(Result.MOVED if moved else Result.RETURNED)

    def _unshelve_elsewhere(self, target: Host | None) -> None:
        if not (target := target or self._only):
            self._free_failed_claim()
            planner = Planner(self._cloud, None, force=True)
            [step] = planner.place([planner.demand(self._guest, self._source)])
            target = step.target
            self._troubles += filter(None, [step.problem])
        if target:
            self._unshelve(target)
        # Nova's filters can refuse a host for reasons that Placement does not show, such as NUMA.
        if self._guest.status == OFFLOADED and not self._only:
            self._unshelve(None)

    def _return(self) -> None:
        self._wait("waiting for its cards to be cleaned", self._cards_are_settled)
        devices = self._source_devices()
        own = [device for device in devices if self._guest.hold_tag in device["tags"]]
        drained = any(DRAIN_TAG in device["tags"] for device in devices)
        self._release_cards()
        if drained:
            set_drained(self._cloud, self._source, False)
        try:
            self._unshelve(self._source)
        finally:
            if drained:
                set_drained(self._cloud, self._source, True)
        if self._guest.status == OFFLOADED:
            # A run that was cut off just here has lost track of which cards were the guest's.
            self._keep(own or [device for device in devices if not device["holders"]])
            for device in own:
                holds = self._cloud.accel.call("GET", "devices", device["uuid"])["device"]["holds"]
                others = (reason for hold, reason in holds.items() if hold != "tagged")
                self._troubles += (f"{device['name']}: {reason}" for reason in others)

    def _cards_are_settled(self) -> bool:
        """Whether none of the guest's former cards is about to come back from a cleaner."""
        for listed in self._source_devices():
            if self._guest.hold_tag in listed["tags"] and not listed["holders"]:
                card = self._cloud.accel.call("GET", "devices", listed["uuid"])["device"]
                only_dirty = card["holds"].keys() - {"tagged"} == {"dirty"}
                if only_dirty and not card["needs_manual_cleaning"]:
                    return False
        return True

    def _unshelve(self, host: Host | None) -> None:
        self._free_failed_claim()
        where = host.name if host else "any host that Nova chooses"
        accepted = self._act("unshelve", f"unshelving on {where}", host and {"host": host.name})
        if accepted and self._guest.status == OFFLOADED:
            self._free_failed_claim()
            self._troubles.append(f"it could not be unshelved on {where}")

    def _free_failed_claim(self) -> None:
        """Delete what an unshelve whose bind failed has left in Placement.

        Nova would add the next unshelve's claim to it, and the guest would hold two hosts' cards.
        """
        allocation = self._cloud.allocation(self._guest)
        if allocation["allocations"]:
            self._settle()
            if self._guest.status == OFFLOADED:
                self._cloud.free(self._guest, allocation)

    def _stop_if_it_was(self) -> None:
        """Nova starts every guest that it unshelves."""
        if not (self._mark.stopped and self._guest.status == "ACTIVE"):
            return
        # The tenant may have started the guest since an earlier run was cut off.
        last = self._cloud.last_action(self._guest)
        ours = last.get("action") in ("unshelve", "stop")
        if ours and self._cloud.is_by_operator(self._guest, last):
            self._act("os-stop", "stopping it, as it was not running")
            if self._guest.status == "ACTIVE":
                raise CommandError("it runs, and Nova did not stop it")

    def _end(self) -> None:
        self._release_cards()
        self._cloud.unmark(self._guest, self._mark)

    def _keep(self, devices: list[Json]) -> None:
        reason = f"kept for the server {self._guest.id} until its move is over"
        self._tag_cards("disable", devices, reason=reason)

    def _release_cards(self) -> None:
        tag = self._guest.hold_tag
        self._tag_cards("enable", [each for each in self._source_devices() if tag in each["tags"]])

    def _tag_cards(self, action: str, devices: list[Json], **more: str) -> None:
        if devices:
            body = {"devices": [each["uuid"] for each in devices], "tag": self._guest.hold_tag}
            self._cloud.accel.call("POST", "maintenance", action, json=body | more)

    def _source_devices(self) -> list[Json]:
        name = self._source.accel_name
        return self._cloud.accel.everything("devices", "devices", host=name) if name else []

    def _act(self, action: str, doing: str, arguments: Json | None = None) -> bool:
        """Ask Nova for the action, and wait until it is over. Returns False if Nova refused."""
        self._say(doing)
        try:
            self._cloud.act(self._guest, action, arguments)
        except Refused as error:
            self._troubles.append(str(error))
            self._settle()
            # An action can have begun although its answer was an error, such as a proxy's 504.
            return action == "shelve" and self._guest.status in (SHELVED, OFFLOADED)
        self._settle()
        return True

    def _settle(self) -> None:
        def is_idle() -> bool:
            before, self._guest = self._guest, self._cloud.guest(self._guest.id)
            if self._guest.task and self._guest.task != before.task:
                self._say(f"Nova's task is {self._guest.task}")
            return not self._guest.busy

        self._wait(None, is_idle)

    def _wait(self, doing: str | None, is_over: Callable[[], bool]) -> None:
        began, pause = time.monotonic(), 0.2
        if is_over():
            return
        if doing:
            self._say(doing)
        while time.monotonic() - began < self._timeout:
            time.sleep(pause := min(pause * 1.3, _LONGEST_PAUSE))
            if is_over():
                return
        raise CommandError(f"it is still {doing or self._guest.task} after {self._timeout} s")

    def _where_to_look(self) -> str:
        return f"see `openstack server event list {self._guest.id}`"

    def _outcome(self, result: Result) -> Outcome:
        return Outcome(self._guest, result, self._guest.host, "; ".join(self._troubles))
