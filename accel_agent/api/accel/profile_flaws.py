"""Say why no device could ever serve a profile's group, and what its writer may have meant."""

import difflib
from collections.abc import Callable, Collection, Mapping

from accel_agent.common.names import TURN
from accel_agent.units import matching, profile_keys
from accel_agent.units.matching import Cause, Features, Group


def flaw_of(
    group: Group,
    models: Mapping[Features, str],
    unknown: Collection[str],
    most_on_a_host: Callable[[Group], int],
) -> tuple[str, str] | None:
    """Why the group could not be met even if all units were free, and a hint for operators.

    `models` maps each distinct set of features in the cloud to the model of a provider with it.
    """
    asked = profile_keys.amounts(group)
    if len(asked) != 1:
        return "one device serves a group, so it must ask for exactly one resource class", ""
    [(name, amount)] = asked.items()
    refusals = {features: matching.refusal(group, features, amount) for features in models}
    causes = {features: each.cause if each else None for features, each in refusals.items()}
    of_class = {
        features: models[features] for features in models if causes[features] != Cause.CLASS
    }
    if not of_class:
        classes = {each for features in models for each in features.most}
        return f"no device has the resource class {name}", _likely(name, classes)
    traits = {trait for features in models for trait in features.traits}
    for trait in sorted(profile_keys.traits(group, "required") - traits):
        return f"no device has the trait {trait}", _likely_trait(trait, of_class)
    for trait in sorted(profile_keys.traits(group, "forbidden").intersection(unknown)):
        return f"Placement does not know the forbidden trait {trait}", _likely(trait, traits)
    if None in causes.values():
        problem = profile_keys.problem(group)
        return (problem, "") if problem else None
    if sizes := [features.most[name] for features in of_class if causes[features] == Cause.AMOUNT]:
        if amount <= max(sizes):
            return None
        flaw = f"no provider has {amount} of {name}, and the most is {max(sizes)}"
        if most_on_a_host(group) < amount:
            return flaw, ", and no host has that many in all"
        can_pool = name == "PGPU" and max(sizes) == 1
        return flaw, ": ask for them in several groups" + ", or pool the GPUs" * can_pool
    nearest = max(filter(None, refusals.values()), key=lambda each: (each.cause, each.reason))
    if nearest.cause == Cause.TURNS:
        return f"only a pool with vGPU sizes has {TURN}, and no such pool fits the profile", ""
    return f"no device of the class {name} fits the profile's traits", f"; of one, {nearest.reason}"


def _likely(name: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name, known, 1, 0.75)
    return (
        f"; is it {close[0]}?"
        if close
        else f"; there are {', '.join(sorted(known)[:12])}" * bool(known)
    )


def _likely_trait(trait: str, models: Mapping[Features, str]) -> str:
    """Suggest a trait. People write a model's name where the real trait has its product ID."""
    words = set(trait.split("_"))
    named = [features for features, model in models.items() if _model_words(model) & words]
    others = {each for features in models if features not in named for each in features.traits}
    own = {each for features in named for each in features.traits}
    if close := difflib.get_close_matches(trait, own - others or own, 1, 0):
        return f"; is it {close[0]}, of the {models[named[0]]}?"
    # Traits with other numbers look alike, but mean other hardware: 26B9 is an L40S, and 2684 is an
    # RTX 4090. So a trait counts as misspelt only if it has the same numbers.
    alike = [each for each in others if _numbered(each.split("_")) == _numbered(words)]
    if close := difflib.get_close_matches(trait, alike, 1, 0.75):
        return f"; is it {close[0]}?"
    return f"; the models of that class are {', '.join(sorted(set(models.values()))[:12])}"


def _model_words(model: str) -> set[str]:
    """The words that tell a model from others: 4070 of an RTX 4070 Ti, or else the last one."""
    words = model.upper().split()
    return _numbered(words) or set(words[-1:])


def _numbered(words: Collection[str]) -> set[str]:
    return {word for word in words if any(map(str.isdigit, word))}
