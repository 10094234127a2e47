"""Decide for each guest whether it may move and where to, before anything is changed."""

import functools
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from osc_lib.exceptions import CommandError

from accel_agent.osc.client import Json
from accel_agent.osc.moves import guests
from accel_agent.osc.moves.cloud import Cloud
from accel_agent.osc.moves.guests import Guest, Host

_SHORTAGES = {
    "accelerators": "{nowhere} its accelerators: see `openstack accel profile check {profile}`",
    "host_resources": "{nowhere} its CPUs, memory, disk and traits beside its accelerators",
    "together": "it fits alone, but no place was found for it together with the other guests",
}


@dataclass(frozen=True)
class Step:
    """One guest's part of a plan."""

    guest: Guest
    #: Why it cannot move.
    problem: str | None = None
    #: None for a guest that its owner has shelved, which is only taken off its host.
    target: Host | None = None
    #: What an operator should know before it moves.
    warnings: tuple[str, ...] = ()
    #: The guest as an entry of `POST /accel/capacity/plan`, if it needs a place.
    wanted: Json | None = None


class Planner:
    def __init__(self, cloud: Cloud, only: Host | None, force: bool) -> None:
        self._cloud, self._only, self._force = cloud, only, force
        self._profile_problem = functools.cache(self._read_profile)

    def check(self, guest: Guest) -> Step:
        """Check a guest that is on its host. The step has no target yet."""
        source, devices = self._cloud.host_of(guest), self._cloud.devices(instance=guest.id)
        for request in self._cloud.accel.everything("requests", "requests", instance=guest.id)[:1]:
            version, differs = request["profile_version"], request["will_differ"]
            guest = replace(guest, profile_version=version, will_differ=differs)
        problem = guests.refusal(guest, source, devices, self._force)
        if problem or not source:
            return Step(guest, problem)
        warnings = [f"it loses {lost}"] if (lost := guests.losses(guest, devices)) else []
        if guest.status == guests.SHELVED and not guest.mark:
            problem = self._only and "its owner has shelved it, so leave out --host to offload it"
            return Step(guest, problem, warnings=tuple(warnings))
        if why := guests.no_way_back(guest, source, devices):
            warnings.append(f"if no host takes it, it may stay shelved, because {why}")
        return replace(self.demand(guest, source), warnings=tuple(warnings))

    def demand(self, guest: Guest, source: Host) -> Step:
        """Work out what the guest needs, and which other hosts Nova would allow."""
        if problem := self._profile_problem(guest.profile or ""):
            return Step(guest, f"it could not be unshelved: {problem}")
        groups = self._cloud.server_groups(guest)
        others = [h for h in self._cloud.hosts.values() if h.accel_name and h.name != source.name]
        reasons = {
            host.root: guests.unsuitable(guest, host, groups)
            for host in ([self._only] if self._only else others)
        }
        if not (roots := [root for root in reasons if not reasons[root]]):
            some = list(dict.fromkeys(filter(None, reasons.values())))[:3]
            return Step(guest, "; ".join(some) or "no other host has accelerators")
        # Only the allocation tells whether the CPUs are pinned, or the root disk is a volume. A
        # shelved guest has none, and then Nova's scheduler is left to check those.
        held = self._cloud.allocation(guest)["allocations"].get(source.root, {})
        wanted = {
            "profile": guest.profile,
            # A resizable flavor has its own copy of the groups. For others, Nova reads the profile.
            "profile_version": guest.profile_version if guest.needs_our_driver else None,
            "roots": roots,
            "resources": held.get("resources") or {"MEMORY_MB": guest.ram_mb},
            "required_traits": guest.required_traits,
            "forbidden_traits": guest.forbidden_traits,
        }
        return Step(guest, wanted=wanted)

    def place(self, steps: Sequence[Step]) -> list[Step]:
        """The steps with their targets, or with why they have none, in the order of their moves."""
        alike: dict[str, list[Step]] = defaultdict(list)
        for step in steps:
            if step.wanted:
                alike[json.dumps(step.wanted, sort_keys=True)].append(step)
        placed = [step for step in steps if not step.wanted]
        if not alike:
            return placed
        body = {"instances": [json.loads(key) | {"count": len(alike[key])} for key in alike]}
        queues = list(alike.values())
        nowhere = (
            f"{self._only.name} has no room for" if self._only else "no other host has room for"
        )
        for place in self._cloud.accel.call("POST", "capacity", "plan", json=body)["places"]:
            step = queues[place["entry"]].pop(0)
            words = _SHORTAGES.get(place["shortage"], "")
            problem = words.format(nowhere=nowhere, profile=step.guest.profile) or None
            placed.append(
                replace(step, target=self._cloud.hosts.get(place["root"]), problem=problem)
            )
        return placed

    def _read_profile(self, name: str) -> str | None:
        """Why the profile cannot be read. One such guest must not fail the plan of all others."""
        try:
            self._cloud.accel.call("GET", "profiles", name, "fit")
        except CommandError as error:
            return str(error)
        return None
