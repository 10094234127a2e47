"""Work out which provider serves each group of a profile, since an allocation does not say."""

from collections.abc import Mapping, Sequence

from accel_agent.units import matching, profile_keys
from accel_agent.units.matching import Features, Group

#: A provider and one of its resource classes.
Share = tuple[str, str]


def providers_for(
    groups: Sequence[Group], allocated: Mapping[Share, int], features: Mapping[str, Features]
) -> list[str] | None:
    """A provider for each group, such that the groups use up exactly the allocated units.

    Returns None if there is no such choice. Taking the first provider that suits is not enough: a
    group for any GPU could take the one H100 that the next group asks for.
    """
    amounts = [profile_keys.amounts(group).total() for group in groups]
    left = dict(allocated)
    suited = {
        (provider, name): tuple(
            name == profile_keys.resource_class(group)
            and not matching.refusal(group, features[provider])
            for group in groups
        )
        for provider, name in sorted(left)
    }
    # Providers that suit the same groups are interchangeable, and count as one dead end. Otherwise
    # a profile that does not fit 16 alike cards would be tried in every order of them.
    dead_ends = set()

    def search(index: int) -> list[str] | None:
        if index == len(groups):
            return None if any(left.values()) else []
        state = index, *sorted((suited[share], units) for share, units in left.items())
        if state in dead_ends:
            return None
        dead_ends.add(state)
        for share in suited:
            if suited[share][index] and left[share] >= amounts[index]:
                left[share] -= amounts[index]
                if (rest := search(index + 1)) is not None:
                    return [share[0], *rest]
                left[share] += amounts[index]
        return None

    return search(0)
