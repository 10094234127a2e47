"""Stop a provider from being offered. That is always safe, so agents and conductors both do it."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from accel_agent import units
from accel_agent.placement.client import Placement, PlacementError

_ATTEMPTS = 10


def withhold(
    placement: Placement, uuid: str, bound: Callable[[], Mapping[str, int]] | None = None
) -> bool:
    """Reserve the provider's inventory. Returns whether Placement was written to.

    The conductor passes `bound`, which counts by class the units to leave unreserved. `bound` is
    called after the generation is read, so an older count never overwrites a newer one. With
    `bound`, the inventory is written even if it is unchanged: that raises the generation, so the
    write of a pass that has older directives fails.
    """
    attempts_left = _ATTEMPTS
    while True:
        generation, inventory = placement.inventory(uuid)
        kept = bound() if bound else {}
        closed = {
            name: replace(stock, reserved=units.reserved(stock.total, kept.get(name, 0), offered=0))
            for name, stock in inventory.items()
        }
        if closed == inventory and not bound:
            return False
        try:
            placement.set_inventory(uuid, generation, closed)
        except PlacementError as error:
            attempts_left -= 1
            if error.code != "concurrent_update" or not attempts_left:
                raise
        else:
            return True
