"""The keys of a device profile's group: what it asks for, and misspelt image keys."""

import difflib
import re
from collections import Counter
from collections.abc import Mapping

from accel_agent.common.names import TURN
from accel_drivers.names import printable

RESOURCES = "resources:"
TURNS = RESOURCES + TURN

_TRAIT = "trait:"
BITSTREAM = "accel:bitstream_id"
FUNCTION = "accel:function_id"
#: What people write for each key, without punctuation.
_SPELLINGS = {
    stem + ending: key
    for stem, key in [("bitstream", BITSTREAM), ("function", FUNCTION), ("func", FUNCTION)]
    for ending in ("", "id", "uuid", "name")
}
#: Takes in a slip of a letter or two, and leaves out names such as `function_count`.
_LIKENESS = 0.85


def properties(group: Mapping[str, str]) -> dict[str, str]:
    """The keys that are passed on to drivers."""
    return {key: value for key, value in group.items() if key.startswith("accel:")}


def amounts(group: Mapping[str, str]) -> Counter[str]:
    """The units that it asks for, by resource class. Turns are no units."""
    asked = {k.removeprefix(RESOURCES): v for k, v in group.items() if k.startswith(RESOURCES)}
    return Counter({name: int(amount) for name, amount in asked.items() if name != TURN})


def resource_class(group: Mapping[str, str]) -> str:
    """The one that it asks for. Only a profile from Cyborg can have none, or several."""
    keys = (key for key in group if key.startswith(RESOURCES) and key != TURNS)
    return next(keys, "").removeprefix(RESOURCES)


def traits(group: Mapping[str, str], need: str) -> set[str]:
    """Those that are "required", or those that are "forbidden"."""
    return {k.removeprefix(_TRAIT) for k, v in group.items() if k.startswith(_TRAIT) and v == need}


def problem(group: Mapping[str, str]) -> str | None:
    """A misspelt image key would bind an FPGA without loading it. Other keys are the drivers'."""
    for key in group:
        if (meant := _meant(key)) and meant != key:
            return (
                f"the key {printable(key)} would load no image: "
                f"write {meant}, with an ID as its value"
            )
    return None


def _meant(key: str) -> str | None:
    prefix, _, name = key.lower().partition(":")
    if prefix.strip() != "accel":
        return None
    name = re.sub(r"[^a-z0-9]", "", name)
    if "bitstream" in name:
        return BITSTREAM
    name = name.removeprefix("fpga")
    alike = difflib.get_close_matches(name, _SPELLINGS, 1, _LIKENESS)
    return _SPELLINGS[alike[0]] if alike else None
