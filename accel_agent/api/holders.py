"""Who holds a device: its bindings, and the allocations that Placement has right now.

Nothing is cached, because deleting an allocation leaves the provider's generation as it was.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent import futures
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from oslo_context import context

from accel_agent.common.errors import AccelError
from accel_agent.db.listings import Listed, Listing
from accel_agent.db.models import Attachment
from accel_agent.placement.allocations import Difference, compare
from accel_agent.placement.client import Placement

T = TypeVar("T")

_THREADS = 4
#: How long all of one call's questions to Placement may take: as a rule, and for a tenant's page.
SECONDS, BRIEF_SECONDS = 20, 5


class Source(StrEnum):
    BINDING = "binding"
    #: The instance has an allocation on the device's provider, and no binding.
    ALLOCATION = "allocation"
    #: The instance has an allocation on the device's group, and no binding. It may not get this
    #: device, since the chips are chosen only at the bind.
    GROUP_ALLOCATION = "group allocation"


@dataclass(frozen=True)
class Holder:
    instance_uuid: str
    units: int
    source: Source
    project_id: str | None = None


class Reader:
    """Asks Placement many questions, a few at a time, until one fails or the time is up."""

    def __init__(self, seconds: float = SECONDS) -> None:
        self._deadline = time.monotonic() + seconds
        #: Why some answers are missing, or None if none is.
        self.problem: str | None = None

    def ask(self, question: Callable[[str], T], subjects: Iterable[str]) -> dict[str, T]:
        request = context.get_current()
        answers: dict[str, T] = {}

        def ask_one(subject: str) -> None:
            try:
                if not self.problem:
                    answers[subject] = question(subject)
            except AccelError as error:
                self.problem = str(error)

        pool = futures.ThreadPoolExecutor(
            _THREADS, "placement-read", request.update_store if request else None
        )
        asked = [pool.submit(ask_one, subject) for subject in subjects]
        done, late = futures.wait(asked, self._deadline - time.monotonic())
        pool.shutdown(wait=False, cancel_futures=True)
        if late:
            self.problem = self.problem or "Placement did not answer in time"
        for future in done:
            future.result()
        return dict(answers)


class Holders:
    """The holders of listed devices: their bindings and, after `read`, their allocations too."""

    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        #: Units by provider and consumer. A provider that was not asked about is absent.
        self.allocations: dict[str, dict[str, int]] = {}
        self.difference = Difference[Attachment]([], {})

    def read(self, placement: Placement, reader: Reader, *, exact: bool = False) -> None:
        """Read the allocations of the listed devices' providers.

        Unless `exact`, a provider whose total usage equals its number of bindings is skipped.
        """
        trees: dict[str, set[str]] = defaultdict(set)
        for listed in self._listing.devices:
            if listed.root_uuid:
                trees[listed.root_uuid].add(listed.device.provider_uuid)
        usages = reader.ask(placement.usage, [root for root in trees if len(trees[root]) > 1])
        unclear = []
        for root, providers in trees.items():
            usage = usages.get(root)
            for provider in providers:
                used = None if usage is None else usage.get(provider, 0)
                if used == 0:
                    self.allocations[provider] = {}
                elif exact or used != len(self._listing.bound[provider]):
                    unclear.append(provider)
        self.allocations |= reader.ask(placement.allocations, unclear)
        bound = self._listing.bound
        places = {each: each.place for provider in self.allocations for each in bound[provider]}
        self.difference = compare(places, self.allocations)

    def unbound_claims(self, provider: str) -> dict[str, int]:
        return self.difference.unbound.get(provider, {})

    def of(self, listed: Listed) -> list[Holder]:
        bound: dict[tuple[str, str | None], int] = defaultdict(int)
        for each in listed.bindings:
            bound[each.instance_uuid or "", each.project_id] += 1
        holders = [Holder(who, n, Source.BINDING, project) for (who, project), n in bound.items()]
        grouped = listed.device.group_uuid is not None
        if grouped and (listed.bindings or listed.device.holds):
            return holders
        source = Source.GROUP_ALLOCATION if grouped else Source.ALLOCATION
        claims = self.unbound_claims(listed.device.provider_uuid)
        return holders + [Holder(who, units, source) for who, units in sorted(claims.items())]


def warnings(reader: Reader) -> list[str]:
    if not reader.problem:
        return []
    return [f"Claims without a binding may be missing here: {reader.problem}"]
