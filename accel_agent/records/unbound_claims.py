"""Track allocations that have no binding.

Usually such an allocation belongs to a build that is under way or has failed, and blocks only its
own units. After a restore of the database, it may belong to a running guest.

The host's column `unbound_claims` has each such claim, with the time when it was first seen. None
in place of the time marks a claim *in doubt*: its binding may have been lost. Nobody knows which
units its instance has, so the whole provider is withheld until that instance is bound or deleted.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

from accel_agent.db.models import DeviceRow, Host
from accel_agent.records import holds

#: A provider and an instance.
Place = tuple[str, str]
#: How many instances a reason names.
_NAMED = 4


def providers(host: Host) -> set[str]:
    return {claim.split()[0] for claim in host.unbound_claims or ()}


def in_doubt(host: Host) -> set[Place]:
    claims = host.unbound_claims or {}
    return {(c.split()[0], c.split()[1]) for c, since in claims.items() if since is None}


def recent(
    host: Host, unbound: Mapping[str, Mapping[str, int]], moment: float, build_time: float
) -> set[Place]:
    """Those of the unbound allocations that are not known to be older than `build_time`."""
    known = host.unbound_claims or {}
    return {
        (provider, consumer)
        for provider, units in unbound.items()
        for consumer in units
        if moment - (known.get(f"{provider} {consumer}") or moment) <= build_time
    }


def record(
    host: Host,
    rows: Sequence[DeviceRow],
    unbound: Mapping[str, Mapping[str, int]],
    lost: Collection[str],
    moment: float,
    build_time: float,
) -> None:
    """Store the host's unbound allocations, and set or end the hold `allocated` for them.

    `unbound` has the units by provider and instance. `lost` has the providers whose bindings a
    restore may have lost. An allocation older than `build_time` belongs to a failed build.
    """
    known = host.unbound_claims or {}
    # An allocation in doubt stays in doubt while its bind is under way, since that bind may fail.
    binding = {each.place for row in rows for each in row.bindings if each.pending}
    claims: dict[str, float | None] = dict.fromkeys(map(" ".join, in_doubt(host) & binding))
    for provider, units in unbound.items():
        members = [row for row in rows if row.provider_uuid == provider]
        # After the loss of the database, a provider's devices get the hold `allocated` before the
        # conductor knows which instances have allocations there. All of those are in doubt.
        closed = provider in lost or all(row.unknown_holder for row in members)
        doubted, newly_doubted, stale = [], False, 0
        for instance in sorted(units):
            claim = f"{provider} {instance}"
            since = known.get(claim, moment)
            if since is not None and closed:
                since, newly_doubted = None, True
            claims[claim] = since
            if since is None:
                doubted.append(instance)
            elif moment - since > build_time:
                stale += units[instance]
        # Failed builds' allocations still use turns, perhaps the pool's only one. Store their count
        # on one card, and the pool will offer that many extra turns.
        first = next((row for row in members if row.spec.shapes), None)
        for row in members:
            row.stale_turns = stale if row is first else 0
            # A claim sets the hold only once, so that it does not undo an operator's clear.
            row.unknown_holder = _reason(doubted) if newly_doubted or row.unknown_holder else None
    host.unbound_claims = claims or None


def open_for(host: Host, rows: Iterable[DeviceRow], places: set[Place]) -> None:
    """Before a bind, end the hold `allocated` where only the instances being bound caused it."""
    doubted = in_doubt(host)
    opened = {provider for provider, _ in doubted} - {provider for provider, _ in doubted - places}
    for row in (row for row in rows if row.provider_uuid in opened):
        row.unknown_holder = None
        holds.derive(host, row)


def close_again(host: Host, rows: Sequence[DeviceRow], places: set[Place]) -> bool:
    """Undo `open_for`, after the bind has failed. Returns whether it had opened anything."""
    doubted = sorted(in_doubt(host) & places)
    for row in rows:
        instances = [instance for provider, instance in doubted if provider == row.provider_uuid]
        row.unknown_holder = _reason(instances) or row.unknown_holder
    return bool(doubted)


def _reason(instances: Sequence[str]) -> str | None:
    if len(instances) > 1:
        more = f" and {len(instances) - _NAMED} more" if len(instances) > _NAMED else ""
        return (
            f"{', '.join(instances[:_NAMED])}{more} have allocations and no bindings, and may be "
            "using it: withheld until those instances are bound or deleted"
        )
    if not instances:
        return None
    return (
        f"{instances[0]} has an allocation and no binding, and may be using it: withheld until "
        "that instance is bound or deleted"
    )
