"""What an allocation without a binding costs: its own units or, after a restore, its provider.

The host's column `unbound_claims` has each such claim, with the time when it was first seen. None
in place of the time marks a claim whose binding may have been lost. Nobody knows which units that
instance has, so its whole provider is withheld until the instance is bound or deleted.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

from accel_agent.db.models import DeviceRow, Host
from accel_agent.records import holds

#: A provider and an instance.
Place = tuple[str, str]


def providers(host: Host) -> set[str]:
    return {claim.split()[0] for claim in host.unbound_claims or ()}


def in_doubt(host: Host) -> set[Place]:
    claims = host.unbound_claims or {}
    return {(c.split()[0], c.split()[1]) for c, since in claims.items() if since is None}


def record(
    host: Host,
    rows: Sequence[DeviceRow],
    unbound: Mapping[str, Mapping[str, int]],
    lost: Collection[str],
    moment: float,
    build_time: float,
) -> None:
    """`unbound` has the units by provider and instance. `lost` providers may have lost bindings."""
    known = host.unbound_claims or {}
    # A bind that is under way may still fail, and its claim is then in doubt as before.
    binding = {each.place for row in rows for each in row.bindings if each.pending}
    claims: dict[str, float | None] = dict.fromkeys(map(" ".join, in_doubt(host) & binding))
    for provider, units in unbound.items():
        members = [row for row in rows if row.provider_uuid == provider]
        # A lost database closes a provider before its claims are known by name.
        closed = provider in lost or all(row.unknown_holder for row in members)
        doubted, stale = False, 0
        for instance in sorted(units):
            claim = f"{provider} {instance}"
            since = known.get(claim, moment)
            # A claim sets the hold only once, so that it does not undo an operator's clear.
            if since is not None and closed:
                since = None
                _hold(members, instance)
            claims[claim] = since
            doubted |= since is None
            if since is not None and moment - since > build_time:
                stale += units[instance]
        # Nova has given up on the stale builds, and one of them may hold the pool's only turn.
        first = next((row for row in members if row.spec.shapes), None)
        for row in members:
            row.stale_turns = stale if row is first else 0
            row.unknown_holder = row.unknown_holder if doubted else None
    host.unbound_claims = claims or None


def open_for(host: Host, rows: Iterable[DeviceRow], places: set[Place]) -> None:
    """For a bind: end the hold on each provider that only this bind's own claims have closed."""
    doubted = in_doubt(host)
    opened = {provider for provider, _ in doubted} - {provider for provider, _ in doubted - places}
    for row in (row for row in rows if row.provider_uuid in opened):
        row.unknown_holder = None
        holds.derive(host, row)


def close_again(host: Host, rows: Sequence[DeviceRow], places: set[Place]) -> bool:
    """Undo `open_for`, after the bind has failed. Returns whether it had opened anything."""
    doubted = sorted(in_doubt(host) & places)
    for provider, instance in doubted:
        _hold([row for row in rows if row.provider_uuid == provider], instance)
    return bool(doubted)


def _hold(members: Iterable[DeviceRow], instance: str) -> None:
    for row in members:
        row.unknown_holder = (
            f"{instance} has an allocation and no binding, and may be using it: withheld until "
            "that instance is bound or deleted"
        )
