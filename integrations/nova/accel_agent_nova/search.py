"""Decides what the scheduler claims at each of its tries for one guest."""

from __future__ import annotations

import random
import time
from collections.abc import Mapping, Sequence
from typing import Any

from nova.scheduler import utils
from oslo_log import log

from accel_agent_nova import numa, placement
from accel_agent_nova.claims import Choices, Group
from accel_agent_nova.numa import Offer
from accel_agent_nova.queues import HostQueue
from accel_agent_nova.tree import Provider

LOG = log.getLogger(__name__)

#: A guest that waits for other guests' binds gives up when no pool has changed for this many
#: seconds, and in any case after the second number.
QUIET_SECONDS, LONGEST_WAIT = 20, 120
#: About how many seconds old Placement's candidates may be when the filter gets them.
_CANDIDATES_AGE = 2
#: Traits for a host's root provider, from which `openstack accel host show` tells what is missing.
LACKS_NETWORKS = "CUSTOM_ACCEL_LACKS_NUMA_NETWORKS"
LACKS_BY_NODE = "CUSTOM_ACCEL_LACKS_POOL_BY_NODE"


class Request:
    """What a RequestSpec asks of accelerators, which is the same for each of its guests."""

    def __init__(self, spec: Any) -> None:
        self.spec = spec
        self.policy = numa.policy_of(spec)
        asked = utils.ResourceRequest.from_request_spec(spec)
        self.isolate = asked.group_policy == "isolate"
        # Ports and Nova's own PCI devices have groups too. A group that came from neither those
        # nor a device profile is the flavor's own, as with `resources_accel0:PGPU`.
        outside = spec.requested_resources if "requested_resources" in spec else None
        names = {group.requester_id for group in outside or ()}
        ours = {name for name in names if name.startswith("device_profile_")}
        keys = map(utils.ResourceRequest.XS_KEYPAT.match, spec.flavor.extra_specs)
        ours = ours or {key[2] for key in keys if key and key[2]}
        groups = (asked.get_request_group(name) for name in sorted(ours))
        self.groups = [
            Group(
                g.requester_id, dict(g.resources), set(g.required_traits), set(g.forbidden_traits)
            )
            for g in groups
            if g.resources
        ]
        #: Equal for requests that a host has room for, or not, alike.
        self.kind = self.groups, self.isolate, self.policy, spec.vcpus, spec.memory_mb
        self.started = time.monotonic()
        #: The UUIDs of the hosts on which an earlier guest of this request was claimed.
        self.claimed: set[str] = set()
        #: The UUID of the guest that was claimed last.
        self.last_guest: str | None = None


class Search:
    """One guest's tries. The scheduler comes back for another only after a refused claim."""

    def __init__(
        self, request: Request, hosts: Sequence[Any], queues: dict[str, HostQueue]
    ) -> None:
        self._request = request
        self._queues = queues
        #: The queue of the host on which a try is under way.
        self._queue: HostQueue | None = None
        self._hosts = hosts
        #: Whether Placement's candidates may be out of date.
        self._is_stale = bool(request.claimed)
        #: The UUIDs of the hosts that had nothing to offer when they were last read.
        self._full: set[str] = set()
        #: By the UUID of each full host that may get room, its pools when it was last read.
        self._growing: dict[str, list[Provider]] = {}
        self._has_given_up = False

    def on(self, host: Any) -> Offer | None:
        """The next thing to claim on the host, or None if it has nothing left."""
        self.end_try()
        if host.uuid in self._full:
            return None
        request, queue, offer = self._request, self._begin_try(host), None
        kind, found_full = queue.full
        if kind == request.kind and found_full > request.started:
            self._full.add(host.uuid)
        elif self._is_stale or queue.last_try > request.started - _CANDIDATES_AGE:
            offer = self._read(host)
        else:
            offer = self.guess(host)
        self._is_stale = True
        if not offer:
            self.end_try()
        return offer

    def end_try(self) -> None:
        """The last offer has been claimed or refused, so the next request may try that host."""
        if self._queue:
            self._queue.leave(self)
            self._queue = None

    def guess(self, host: Any) -> Offer | None:
        """What Nova would claim by itself. That costs no call, unless NUMA nodes matter here."""
        # On a host with the networks, even a guest without a policy claims by node. Its bind could
        # otherwise take a card of a pool that an aligned guest has been promised.
        if numa.has_networks(host) or (self._request.policy and numa.has_nodes(host)):
            return self._read(host)
        return next(map(Offer, host.allocation_candidates), None)

    def anywhere(self) -> tuple[Any, Offer] | None:
        """Any host with room, for the last tries. If pools may get room, this waits for them."""
        hosts, started = list(self._hosts), time.monotonic()
        changed = started
        while hosts and not self._has_given_up:
            before = dict(self._growing)
            random.shuffle(hosts)
            for host in hosts:
                self._begin_try(host)
                if offer := self._read(host):
                    return host, offer
                self.end_try()
            now = time.monotonic()
            changed = changed if self._growing == before else now
            is_late = now - changed > QUIET_SECONDS or now - started > LONGEST_WAIT
            # Nova binds a request's guests only when it has claimed for all, so a later guest
            # would wait in vain for an earlier one.
            if is_late or self._request.claimed:
                break
            if hosts := [host for host in hosts if host.uuid in self._growing]:
                time.sleep(random.uniform(1, 3))
        self._has_given_up = True
        return None

    def _begin_try(self, host: Any) -> HostQueue:
        self._queue = queue = self._queues.setdefault(host.uuid, HostQueue())
        queue.enter(self)
        return queue

    def _read(self, host: Any) -> Offer | None:
        """Ask Placement what the host has free, and choose from that."""
        request, offer = self._request, None
        self._growing.pop(host.uuid, None)
        if tree := placement.read_tree(host.uuid):
            choices = Choices(
                request.groups,
                request.isolate,
                host.allocation_candidates,
                tree,
                by_node=numa.has_networks(host),
            )
            offer = self._choose(host, tree, choices)
            if not offer and self._queue:
                self._queue.full = request.kind, time.monotonic()
            if not offer and choices.may_grow:
                pools = (tree[uuid] for uuid in sorted(tree) if uuid != host.uuid)
                self._growing[host.uuid] = [pool for pool in pools if pool.members]
        if offer:
            self._full.discard(host.uuid)
        else:
            self._full.add(host.uuid)
        return offer

    def _choose(self, host: Any, tree: Mapping[str, Provider], choices: Choices) -> Offer | None:
        policy = self._request.policy if numa.has_nodes(host) else None
        offer = numa.aligned(host, self._request.spec, policy, choices) if policy else None
        _mark(host, tree, choices, failed=bool(policy and not offer))
        if not offer and policy in (None, "preferred") and (claim := choices.claim()):
            return Offer(claim.candidate)
        return offer


def _mark(host: Any, tree: Mapping[str, Provider], choices: Choices, failed: bool) -> None:
    """Record what the set-up lacks once a guest has `failed` to be aligned, until it is mended."""
    lacking = set()
    if numa.has_nodes(host) and not numa.has_networks(host):
        lacking.add(LACKS_NETWORKS)
    if any(tree[uuid].is_undivided for uuid in tree if uuid != host.uuid):
        lacking.add(LACKS_BY_NODE)
    causes = set(lacking) if failed else set()
    if not any(provider.is_undivided for provider in choices.providers):
        causes.discard(LACKS_BY_NODE)
    if causes:
        LOG.warning(
            "A guest cannot be put on its cards' NUMA nodes on %s, whose set-up is incomplete. "
            "`openstack accel host show` says what is missing.",
            host.nodename,
        )
    marked = tree[host.uuid].traits & {LACKS_NETWORKS, LACKS_BY_NODE}
    if causes - marked or marked - lacking:
        placement.change_traits(host.uuid, causes, marked - lacking)
