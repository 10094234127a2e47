"""The evidence that tells a restored database from a conductor's plain restart.

A device's record counts its binds and doubts, and its provider shows that count in a trait. The
count is committed before it is published. So a provider that is ahead of its record proves that
the database has lost something, and one that is not proves that no bind was lost.
"""

from collections.abc import Iterable

from accel_agent.common.names import REVISION
from accel_agent.placement.client import Placement, PlacementError

#: The count wraps, since each value is a trait that Placement keeps for ever.
_MODULUS = 256
_ATTEMPTS = 5


def traits(revision: int | None) -> tuple[str, ...]:
    """A device that has had nothing to count shows no revision."""
    return (f"{REVISION}{revision % _MODULUS}",) if revision else ()


def shown(provider_traits: Iterable[str]) -> int | None:
    numbers = (t.removeprefix(REVISION) for t in provider_traits if t.startswith(REVISION))
    return max((int(number) for number in numbers if number.isdecimal()), default=None)


def is_ahead(published: int | None, recorded: int, writes: int = 0) -> bool:
    """`writes` counts the provider's changes since its stamp. Very many may hide a wrap."""
    if published is None:
        return False
    return 0 < (published - recorded) % _MODULUS <= _MODULUS // 2 or writes > _MODULUS // 2


def after(published: int | None, recorded: int) -> int:
    """A revision that is later than both, so that restoring the same backup again is seen too."""
    return recorded if published is None else recorded + (published - recorded) % _MODULUS + 1


def writes_since(stamp: str, generation: int) -> int:
    stamped = stamp.partition(":")[0]
    return generation - int(stamped) if stamped.isdecimal() else 0


def publish(placement: Placement, uuid: str, revision: int) -> None:
    """Change only this trait, without a pass. A bind does so before it answers Nova."""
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
            if error.http_status == 400:  # No provider has had this revision before.
                placement.create_trait(wanted)
        else:
            return
