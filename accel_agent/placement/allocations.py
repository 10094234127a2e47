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
    #: The bindings that no allocation covers. If an instance has three bindings on a provider and
    #: only two units allocated, its last binding is listed.
    unallocated: list[T]
    #: The units that are allocated and not bound, for every provider that was asked about.
    unbound: dict[str, dict[str, int]]


def compare(bindings: Mapping[T, tuple[str, str]], allocations: Allocations) -> Difference[T]:
    """Find where the two disagree. `bindings` gives the provider and instance of each bound unit.

    The caller must read the bindings before the allocations. Nova allocates before it binds, so a
    binding that then lacks an allocation has really lost it. In the other order, a build that is
    under way could look the same.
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
