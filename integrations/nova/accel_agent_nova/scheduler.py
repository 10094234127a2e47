"""The scheduler filter, which lets Nova try other cards when Placement refuses its first claim.

Nova claims only the first candidate of each host, so requests that arrive together all want the
same card, and all but one give the host up. The filter therefore lists each host several times.
What an entry claims is decided only when Nova reaches it, from what is free at that moment.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from nova.scheduler import filters, utils
from oslo_config import cfg

from accel_agent_nova import DRIVER_PROFILE, NOVA_PROFILE, compatibility
from accel_agent_nova.claims import Candidate
from accel_agent_nova.numa import Offer
from accel_agent_nova.queues import HostQueue
from accel_agent_nova.search import Request, Search

compatibility.require(compatibility.SCHEDULER)

#: Each entry costs the weighers time. So a host gets this many only while all hosts together stay
#: within the second number. A cloud with more hosts than that has enough tries with one each.
TRIES_A_HOST, TRIES_IN_ALL = 12, 120


class AcceleratorFilter(filters.BaseHostFilter):
    def __init__(self) -> None:
        # A later filter would judge Placement's candidates, and not the claim that we put together.
        if cfg.CONF.filter_scheduler.enabled_filters[-1:] != [type(self).__name__]:
            raise ValueError(
                f"{type(self).__name__} must be the last of [filter_scheduler] enabled_filters"
            )
        self._queues: dict[str, HostQueue] = {}

    def filter_all(self, filter_obj_list: Iterable[Any], spec_obj: Any) -> Iterable[Any]:
        has_profile = spec_obj.flavor.extra_specs.keys() & {NOVA_PROFILE, DRIVER_PROFILE}
        if not has_profile or utils.request_is_rebuild(spec_obj):
            return filter_obj_list
        hosts = list(filter_obj_list)
        # For each further guest of a request, Nova filters the last guest's entries again.
        if hosts and isinstance(hosts[0], _Entry):
            request = hosts[0].round.request
            hosts = [entry.home for entry in hosts if not entry.is_spare]
        else:
            request = Request(spec_obj)
        return _Round(request, hosts, self._queues).entries if request.groups else hosts


class _Round:
    """The entries for one guest, and the offer that each has made."""

    def __init__(self, request: Request, hosts: list[Any], queues: dict[str, HostQueue]) -> None:
        self.request = request
        #: After the last claim, Nova goes through the entries again for hosts to fall back on.
        self.is_over = request.last_guest == request.spec.instance_uuid
        self.offers: dict[_Entry, Offer | None] = {}
        self._search = Search(request, hosts, queues)
        tries = 1 if self.is_over else min(TRIES_A_HOST, TRIES_IN_ALL // max(len(hosts), 1)) or 1
        # A host's entries weigh the same and stay together, so Nova fills its best host first.
        self.entries = [_Entry(self, host, n > 0) for host in hosts for n in range(tries)]

    def offer(self, entry: _Entry) -> Offer | None:
        if entry not in self.offers:
            self.offers[entry] = self._alternate(entry) if self.is_over else self._try(entry)
        return self.offers[entry]

    def end(self, claimed: _Entry) -> None:
        self._search.end_try()
        self.is_over, self.offers = True, {claimed: self.offers[claimed]}
        self.request.claimed.add(claimed.state.uuid)
        self.request.last_guest = self.request.spec.instance_uuid

    def _try(self, entry: _Entry) -> Offer | None:
        offer = self._search.on(entry.home)
        # Nova never returns to a host that it has passed, although that may have got room since.
        # So the last spare entries stand for whichever host has room.
        is_late = len(self.entries) - len(self.offers) <= TRIES_A_HOST
        if not offer and entry.is_spare and is_late and (found := self._search.anywhere()):
            entry.state, offer = found
        return offer

    def _alternate(self, entry: _Entry) -> Offer | None:
        is_other_host = not entry.is_spare and entry.home.uuid not in self.request.claimed
        return self._search.guess(entry.home) if is_other_host else None


class _Entry:
    """Stands for a HostState in the scheduler's list, as one try at claiming there."""

    def __init__(self, round_: _Round, home: Any, is_spare: bool) -> None:
        self.round = round_
        self.home = home
        self.is_spare = is_spare
        #: The HostState on which it claims. Only one of the last spares may leave its `home`.
        self.state = home

    def __getattr__(self, name: str) -> Any:
        return getattr(self.state, name)

    def __repr__(self) -> str:
        return repr(self.state)

    @property
    def allocation_candidates(self) -> _Candidates:
        return _Candidates(self)

    @allocation_candidates.setter
    def allocation_candidates(self, candidates: list[Candidate]) -> None:
        if not self.is_spare:
            self.home.allocation_candidates = candidates

    @property
    def limits(self) -> Any:
        """Nova reads these only after the request's last claim, so each offer has its own."""
        offer = self.round.offers.get(self)
        if offer and offer.limits:
            return {**self.state.limits, "numa_topology": offer.limits}
        return self.state.limits

    def consume_from_request(self, spec_obj: Any) -> None:
        """Nova calls this when the entry's claim has succeeded."""
        self.round.end(self)
        usual, self.state.limits = self.state.limits, self.limits
        try:
            self.state.consume_from_request(spec_obj)
        finally:
            self.state.limits = usual


class _Candidates:
    """An entry's candidates, which Nova uses in two ways.

    Other filters iterate over them, and get Placement's. The scheduler asks whether there is any,
    and claims the first. Only then is the offer made, which may cost a call.
    """

    def __init__(self, entry: _Entry) -> None:
        self._entry = entry

    def __iter__(self) -> Iterator[Candidate]:
        return iter(() if self._entry.is_spare else self._entry.home.allocation_candidates)

    def __bool__(self) -> bool:
        return self._entry.round.offer(self._entry) is not None

    def __getitem__(self, index: int) -> Candidate:
        offer = self._entry.round.offer(self._entry)
        return ([offer.candidate] if offer else [])[index]
