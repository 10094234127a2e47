"""Which of an instance's bindings belong to a migration, and what becomes of them afterwards.

To resize an instance, Nova moves its allocation to the migration's UUID, and makes a new one for
the instance. The confirm deletes the migration's allocation, and a revert moves it back. Bindings
follow: while the migration has their allocation, they carry its UUID in `migration_uuid`. This
concerns only flavors that our compute driver binds, since Nova refuses to resize the others.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from accel_agent.db.models import Attachment
from accel_agent.placement.allocations import Allocations, compare
from accel_agent.units.assignment import Share

_K = TypeVar("_K")

#: For each of an instance's migrations, the units that it holds by provider. A migration that is
#: confirmed or reverted holds none.
Migrations = Mapping[str, Mapping[str, int]]


def is_under_way(binding: Attachment, migrations: Migrations) -> bool:
    """Whether the binding belongs to a migration that still has its allocation."""
    return binding.place[0] in migrations.get(binding.migration_uuid or "", ())


def taken_over(
    bindings: Iterable[Attachment], migration: str, migrations: Migrations
) -> list[Attachment]:
    """Those of an instance's bindings that this migration's allocation covers."""
    candidates = [
        each
        for each in _in_order(bindings, migration)
        if not each.pending
        and (each.migration_uuid == migration or not is_under_way(each, migrations))
    ]
    room = Counter(migrations[migration])
    return [each for each in candidates if _takes(room, each.place[0])]


def reusable(
    bindings: Iterable[Attachment], allocated: Mapping[Share, int], migration: str | None
) -> list[Attachment]:
    """The bindings that together match the instance's allocation, or none if some are lacking.

    After a revert on one host, the instance may have the units of both flavors. It must get those
    back that `migration`, which is the reverted one, has kept for it.
    """
    room = Counter(allocated)
    found = [
        each
        for each in _in_order(bindings, migration)
        if not each.pending and _takes(room, (each.place[0], each.resource_class or ""))
    ]
    return [] if +room else found


def after_migration(
    bindings: Sequence[Attachment], allocations: Allocations
) -> dict[Attachment, bool]:
    """For each binding whose migration has ended, whether the instance has its allocation back.

    Nova does not call the compute driver when a resize fails, and the driver's call at a confirm
    may be lost. So the sweeps decide this from the allocations.
    """
    ended = defaultdict(list)
    for each in bindings:
        provider, consumer = each.place
        if each.migration_uuid and consumer not in allocations.get(provider, [consumer]):
            ended[each.instance_uuid or ""].append(each)
    current = {each: each.place for each in bindings if not each.migration_uuid}
    found: dict[Attachment, bool] = {}
    for instance, former in ended.items():
        places = current | {each: (each.place[0], instance) for each in former}
        is_back = set(former).isdisjoint(compare(places, allocations).unallocated)
        found |= dict.fromkeys(former, is_back)
    return found


def _in_order(bindings: Iterable[Attachment], migration: str | None) -> list[Attachment]:
    """First the migration's bindings, then the instance's own, then those of other migrations."""
    ranks: dict[str | None, int] = {None: 1, migration: 0}
    return sorted(bindings, key=lambda each: (ranks.get(each.migration_uuid, 2), each.id))


def _takes(room: Counter[_K], key: _K) -> bool:
    if fits := room[key] > 0:
        room[key] -= 1
    return fits
