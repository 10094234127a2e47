"""Revisions, by which a starting conductor learns whether its database is an old backup.

A device's revision counts its binds, and the times that it became `new` or dirty. The record has
the count, and the device's provider shows it in a trait. The count is committed before the trait is
written. So a provider that is ahead of its record proves that the database has lost something, and
a provider that is not ahead proves that no bind was lost.
"""

from collections.abc import Iterable

from accel_agent.common.names import REVISION
from accel_agent.placement.client import Placement, PlacementError

#: The revision in the trait wraps at this number, since Placement keeps every trait for ever.
_MODULUS = 256
_ATTEMPTS = 5


def traits(revision: int | None) -> tuple[str, ...]:
    """The trait that shows this revision. There is none for the revision 0, or an unknown one."""
    return (f"{REVISION}{revision % _MODULUS}",) if revision else ()


def shown(provider_traits: Iterable[str]) -> int | None:
    numbers = (t.removeprefix(REVISION) for t in provider_traits if t.startswith(REVISION))
    return max((int(number) for number in numbers if number.isdecimal()), default=None)


def is_ahead(published: int | None, recorded: int, writes: int = 0) -> bool:
    """Whether the provider's revision is later than the record's, allowing for the wrap.

    `writes` counts the provider's changes since its stamp. After very many, the revision may have
    wrapped unnoticed, so the provider is taken to be ahead.
    """
    if published is None:
        return False
    return 0 < (published - recorded) % _MODULUS <= _MODULUS // 2 or writes > _MODULUS // 2


def after(published: int | None, recorded: int) -> int:
    """The revision for a repaired record: later than both the provider's and the record's.

    A second restore of the same backup is then noticed too.
    """
    return recorded if published is None else recorded + (published - recorded) % _MODULUS + 1


def writes_since(stamp: str, generation: int) -> int:
    stamped = stamp.partition(":")[0]
    return generation - int(stamped) if stamped.isdecimal() else 0


def publish(placement: Placement, uuid: str, revision: int) -> None:
    """Write the provider's revision trait without a pass, as a bind does before it answers Nova."""
    [wanted] = traits(revision)
    for attempts_left in reversed(range(_ATTEMPTS)):
        generation, present = placement.traits(uuid)
        if wanted in present or is_ahead(shown(present), revision):
            return
        others = (trait for trait in present if not trait.startswith(REVISION))
        try:
            placement.set_traits(uuid, generation, [wanted, *others])
        except PlacementError as error:
            if not attempts_left or not (
                error.http_status == 400 or error.code == "concurrent_update"
            ):
                raise
            # Placement answers 400 for a trait that does not exist yet.
            if error.http_status == 400:
                placement.create_trait(wanted)
        else:
            return
