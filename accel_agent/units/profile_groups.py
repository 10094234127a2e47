"""Check a device profile's groups, so that a profile which can never be met is never made."""

import re
from collections import Counter

from accel_agent.common import inputs, names
from accel_agent.common.errors import Invalid
from accel_agent.units import profile_keys
from accel_agent.units.profile_keys import BITSTREAM, FUNCTION, RESOURCES, TURNS, amounts
from accel_drivers import linked

MAX_GROUPS = 64
MAX_KEYS = 64
#: The limit for all groups of a profile together. Each unit becomes an accelerator request.
MAX_UNITS = 256

_ACCEL_NAME = re.compile(r"[a-z0-9_.-]+")


def checked(value: object) -> list[dict[str, str]]:
    """The groups as Nova needs them, with letter case and spaces corrected. Raises Invalid."""
    groups = []
    for index, group in enumerate(inputs.items(value, "groups", MAX_GROUPS)):
        try:
            groups.append(_checked_group(group))
        except Invalid as error:
            raise Invalid(f"group {index}: {error}") from None
    totals = sum(map(amounts, groups), Counter[str]())
    if totals.total() > MAX_UNITS:
        raise Invalid(f"the groups ask for {totals.total()} units, and the limit is {MAX_UNITS}")
    for resource_class, total in totals.items():
        counts = linked.possible_counts(resource_class)
        if counts is not None and total not in counts:
            raise Invalid(
                f"the groups ask for {total} of {resource_class} in all, but a set of these "
                f"linked chips has one of these sizes: {', '.join(map(str, sorted(counts)))}"
            )
    return groups


def checked_without_additions(value: list[object]) -> tuple[list[dict[str, str]], set[str]]:
    """`checked`, for groups that may have been read from the API. Also returns the keys dropped.

    What `matching.as_read` adds depends on the amounts and on the cloud's pools. So after an edit
    it must be worked out anew, and never stored.
    """
    groups, dropped = list[object](), set[str]()
    for group in value:
        if isinstance(group, dict):
            added = {key for key in group if _is_addition(key, group[key])}
            dropped |= added
            groups.append({key: group[key] for key in group if key not in added})
        else:
            groups.append(group)
    return checked(groups), dropped


def _is_addition(key: str, value: object) -> bool:
    trait = key.removeprefix("trait:")
    is_ours = trait in (names.FABRIC, names.BESIDE_FABRIC) or trait.startswith(
        names.on_some_cards("")
    )
    return key == TURNS or (is_ours and value == "forbidden")


def _checked_group(value: object) -> dict[str, str]:
    given = inputs.mapping(value, "the group")
    if len(given) > MAX_KEYS:
        raise Invalid(f"the group has {len(given)} keys, and the limit is {MAX_KEYS}")
    group: dict[str, str] = {}
    for pair in given.items():
        key, setting = _checked_pair(*pair)
        if key in group:
            raise Invalid(f"the group gives {key} twice")
        group[key] = setting
    classes = amounts(group)
    if not classes:
        raise Invalid("the group asks for no resources: add a key such as resources:PGPU")
    if len(classes) > 1:
        raise Invalid(
            "one device serves a group, so it cannot have several resource classes: "
            "give each a group of its own"
        )
    if int(group.get(TURNS, classes.total())) != classes.total():
        raise Invalid(f"the group must ask for as many of {names.TURN} as it asks for units")
    if problem := profile_keys.problem(group):
        raise Invalid(problem)
    if BITSTREAM in group and FUNCTION in group:
        raise Invalid("give accel:bitstream_id or accel:function_id, not both")
    return group


def _checked_pair(key: str, value: object) -> tuple[str, str]:
    prefix, _, name = inputs.line(key, "a key", 300).partition(":")
    match prefix.strip().lower():
        case "resources":
            key = RESOURCES + inputs.resource_class(name)
            return key, str(inputs.number(value, f"the amount of {key}", MAX_UNITS))
        case "trait":
            key = f"trait:{inputs.trait(name)}"
            need = inputs.line(value, f"the value of {key}").lower()
            if need not in ("required", "forbidden"):
                raise Invalid(f"{key} must be required or forbidden, not {inputs.shown(value)}")
            return key, need
        case "accel" if _ACCEL_NAME.fullmatch(name := name.strip().lower()):
            key = f"accel:{name}"
            check = inputs.uuid if name == "bitstream_id" else inputs.line
            return key, check(value, key)
    raise Invalid(f"the key {inputs.shown(key)} is not resources:CLASS, trait:NAME or accel:NAME")
