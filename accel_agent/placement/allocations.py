"""The one comparison of bindings with Placement's allocations. It does no I/O."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")

#: Units by provider and then by instance. A provider that was not asked about is absent.
Allocations = Mapping[str, Mapping[str, int]]


@dataclass(frozen=True)
class Difference(Generic[T]):
    #: The bindings that no allocation covers. Of an instance's several, the last ones lack it.
    unallocated: list[T]
    #: The units that are allocated and not bound, for every provider that was asked about.
    unbound: dict[str, dict[str, int]]


def compare(bindings: Mapping[T, tuple[str, str]], allocations: Allocations) -> Difference[T]:
    """`bindings` gives the provider and the instance of each bound unit.

    Read the bindings before the allocations. Nova claims before it binds, so a binding that has no
    allocation in that order has lost it, and is not a build that is under way.
    """
    bound: Counter[tuple[str, str]] = Counter()
    unallocated = []
    for binding, (provider, instance) in bindings.items():
        bound[provider, instance] += 1
        if provider in allocations and bound[provider, instance] > allocations[provider].get(
            instance, 0
        ):
            unallocated.append(binding)
    unbound = {
        provider: {who: more for who, n in held.items() if (more := n - bound[provider, who]) > 0}
        for provider, held in allocations.items()
    }
    return Difference(unallocated, unbound)
