"""Will a device profile boot, how many times, and if not, why."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import sqlalchemy as sa

from accel_agent import profile_keys
from accel_agent.api import conductors, profiles, waiting
from accel_agent.api.call import Call, Json
from accel_agent.db import paging, stock
from accel_agent.db.models import Profile
from accel_agent.errors import AccelError
from accel_agent.placement.names import TURN
from accel_agent.units import fit
from accel_agent.units.fit import Group
from accel_drivers.names import counted

PAGE_SIZE = 100


def index(call: Call) -> Json:
    page = call.page(PAGE_SIZE)
    rows, next_marker = call.transact(lambda s: paging.fetch(s, sa.select(Profile), Profile, page))
    found = [row[0] for row in rows]
    answers, warnings = _check(call, found)
    views = [
        {"name": profile.name, "description": profile.description, "fits": answer["fits"]}
        | {"problems": answer["problems"]}
        for profile, answer in zip(found, answers, strict=True)
    ]
    return call.paged("profiles", views, next_marker, warnings=warnings)


def show(call: Call, profile: str) -> Json:
    found = call.transact(lambda session: profiles.find(session, profile))
    [answer], warnings = _check(call, [found])
    return {"name": found.name, **answer, "warnings": warnings}


def _check(call: Call, found: Sequence[Profile]) -> tuple[list[Json], list[str]]:
    providers = call.transact(stock.read)
    kinds = {provider.kind for provider in providers}
    serving = [
        {kind for kind in kinds if any(fit.serves(g, kind.classes, kind.traits) for g in p.groups)}
        for p in found
    ]
    wanted = set[stock.Kind]().union(*serving)
    claims, warnings = waiting.claims(call, [each for each in providers if each.kind in wanted])
    unknown = _unknown_traits(call, found)
    is_operator = call.may("inventory:read")
    answers = []
    for profile, useful in zip(found, serving, strict=True):
        flaws = filter(None, (_flaw(group, kinds, unknown) for group in profile.groups))
        # A hint can quote a class or a trait that an operator has named after a customer.
        problems = list(dict.fromkeys(flaw + hint * is_operator for flaw, hint in flaws))
        own = [] if problems else [each for each in providers if each.kind in useful]
        hosts = _count_by_host(profile.groups, own, claims)
        if not (hosts or problems):
            problems = list(_shortages(profile.groups, own, claims))
        answer: Json = {"fits": sum(hosts.values()), "problems": problems}
        answers.append(answer | ({"hosts": hosts} if is_operator else {}))
    if warnings and not is_operator:
        warnings = ["Builds that are under way may not be counted"]
    return conductors.void_if_down(call, answers), warnings


def _count_by_host(
    groups: Sequence[Group], providers: Sequence[stock.Provider], claims: Mapping[str, Counter[str]]
) -> dict[str, int]:
    hosts = defaultdict(list)
    for uuid, host, _, kind in providers:
        hosts[host].append((kind, tuple(claims[uuid].items()) if uuid in claims else ()))
    # Most hosts of a large cloud are alike.
    known: dict[object, int] = {}
    found = {}
    for host, own in sorted(hosts.items()):
        key = frozenset(Counter(own).items())
        if key not in known:
            sources = [fit.Source(k.members, k.traits, Counter(dict(more))) for k, more in own]
            known[key] = fit.count(groups, sources)
        if known[key]:
            found[host] = known[key]
    return found


def _unknown_traits(call: Call, found: Sequence[Profile]) -> set[str]:
    """Placement refuses a search that forbids a trait which it has never heard of."""
    groups = (group for profile in found for group in profile.groups)
    forbidden = {trait for group in groups for trait in profile_keys.traits(group, "forbidden")}
    try:
        return call.placement.missing_traits(forbidden) if forbidden else set()
    except AccelError:
        return set()


def _flaw(
    group: Group, kinds: Collection[stock.Kind], unknown: Collection[str]
) -> tuple[str, str] | None:
    """What is wrong with the group however much is free, and a hint at the name that was meant."""
    asked = profile_keys.amounts(group)
    classes = {name for kind in kinds for name in kind.classes} - {TURN}
    traits = {trait for kind in kinds for trait in kind.traits}
    if len(asked) != 1:
        return "one device serves a group, so it must ask for exactly one resource class", ""
    [name] = asked
    if name not in classes:
        return f"no device has the resource class {name}", _likely(name, classes)
    of_class = [kind for kind in kinds if name in kind.classes]
    for trait in sorted(profile_keys.traits(group, "required") - traits):
        return f"no device has the trait {trait}", _likely_trait(trait, of_class)
    for trait in sorted(profile_keys.traits(group, "forbidden").intersection(unknown)):
        return f"Placement does not know the forbidden trait {trait}", _likely(trait, traits)
    misfit = _misfit(group, of_class)
    return (misfit, "") if misfit else None


def _misfit(group: Group, kinds: Collection[stock.Kind]) -> str | None:
    """For a group whose names are all known."""
    [(name, amount)] = profile_keys.amounts(group).items()
    if not (fitting := [kind for kind in kinds if fit.serves(group, kind.classes, kind.traits)]):
        return f"no device of the class {name} fits the profile's traits, and any turns"
    shaped = (any(s.resource_class == name for m in k.members for s in m.shapes) for k in fitting)
    if TURN not in fit.resources(group) and any(shaped):
        return f"it lacks {TURN}, as it was made before the pool reported: create it again"
    if amount > (most := max(kind.classes[name].max_unit for kind in fitting)):
        return (
            f"no provider has {amount} of {name}, and the most is {most}: ask for them in several "
            "groups, or pool the GPUs"
        )
    return profile_keys.problem(group)


def _likely(name: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name, known, 1, 0.75)
    return (
        f"; is it {close[0]}?"
        if close
        else f"; there are {', '.join(sorted(known)[:12])}" * bool(known)
    )


def _likely_trait(trait: str, kinds: Collection[stock.Kind]) -> str:
    """People write a model's name, and its trait has the product ID."""
    words = set(trait.split("_"))
    named = [kind for kind in kinds if kind.model.upper().split()[-1] in words]
    others = {each for kind in kinds if kind not in named for each in kind.traits}
    own = {each for kind in named for each in kind.traits}
    close = difflib.get_close_matches(trait, own - others or own, 1, 0)
    if close:
        return f"; is it {close[0]}, of the {named[0].model}?"
    return _likely(trait, others)


def _shortages(
    groups: Sequence[Group], providers: Sequence[stock.Provider], claims: Mapping[str, Counter[str]]
) -> Iterator[str]:
    counts = Counter(provider.kind for provider in providers)
    found: dict[str, None] = {}
    for group in groups:
        [name] = profile_keys.amounts(group)
        fitting = {kind for kind in counts if fit.serves(group, kind.classes, kind.traits)}
        total, used, free = (
            sum(getattr(kind.classes[name], part) * counts[kind] for kind in fitting)
            for part in ("total", "bound", "free")
        )
        claimed = sum(
            claims[p.uuid][name] for p in providers if p.uuid in claims and p.kind in fitting
        )
        used, free = used + claimed, max(free - claimed, 0)
        units = f"{counted(total, 'unit')} of {name}"
        if free:
            continue
        if not used:
            found[f"all {units} that fit are withheld"] = None
        elif used >= total:
            found[f"all {units} that fit are in use"] = None
        else:
            found[f"of the {units} that fit, {used} are in use and the rest withheld"] = None
    yield from found or ["some units are free, but no one host has all that the profile asks for"]
