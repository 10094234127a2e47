"""Tells a bind what its instance has claimed. `units/nodes.py` explains claims on NUMA nodes."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from accel_agent.placement.client import Placement
from accel_agent.units import Member, nodes

T = TypeVar("T")


class _Unread(Exception):
    """Carries an instance whose allocation must be read, which is never done in a transaction."""


class BindClaims:
    """For one bind. It reads an allocation only if that bind asks for it, which few do."""

    def __init__(self, placement: Placement, enabled: bool) -> None:
        self._placement = placement
        self._enabled = enabled
        self._allocations: dict[str, Mapping[str, Mapping[str, int]]] = {}

    def around(self, transaction: Callable[[], T]) -> T:
        """Run the transaction, and run it again each time that it lacks an allocation."""
        while True:
            try:
                return transaction()
            except _Unread as unread:
                [instance] = unread.args
            self._allocations[instance] = self._placement.resources(instance)

    def amounts(
        self, instance: str, provider: str, members: Sequence[Member], resource_class: str
    ) -> dict[int, int]:
        """The units claimed on each node. Empty if the claim leaves the nodes to the bind."""
        if not (self._enabled and nodes.split(members)):
            return {}
        return nodes.claimed(self.allocation(instance).get(provider, {}), resource_class)

    def allocation(self, instance: str) -> Mapping[str, Mapping[str, int]]:
        """All that the instance has claimed, by provider and resource class."""
        if instance not in self._allocations:
            raise _Unread(instance)
        return self._allocations[instance]
