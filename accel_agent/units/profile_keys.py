"""Read the keys of a device profile's group, and find misspelt keys for FPGA images."""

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
#: Likely spellings of the two keys, without punctuation, and the key that each stands for.
_SPELLINGS = {
    stem + ending: key
    for stem, key in [("bitstream", BITSTREAM), ("function", FUNCTION), ("func", FUNCTION)]
    for ending in ("", "id", "uuid", "name")
}
#: How alike a key and a spelling must be to count as a typo. A slip of a letter or two counts, and
#: `function_count` does not.
_LIKENESS = 0.85


def properties(group: Mapping[str, str]) -> dict[str, str]:
    """The keys that are passed on to drivers."""
    return {key: value for key, value in group.items() if key.startswith("accel:")}


def amounts(group: Mapping[str, str]) -> Counter[str]:
    """How many units the group asks for, by resource class. Turns are left out."""
    asked = {k.removeprefix(RESOURCES): v for k, v in group.items() if k.startswith(RESOURCES)}
    return Counter({name: int(amount) for name, amount in asked.items() if name != TURN})


def resource_class(group: Mapping[str, str]) -> str:
    """The class that the group asks for. Only a profile from Cyborg can have none, or several."""
    keys = (key for key in group if key.startswith(RESOURCES) and key != TURNS)
    return next(keys, "").removeprefix(RESOURCES)


def traits(group: Mapping[str, str], need: str) -> set[str]:
    """The group's traits whose value is `need`, which is "required" or "forbidden"."""
    return {k.removeprefix(_TRAIT) for k, v in group.items() if k.startswith(_TRAIT) and v == need}


def problem(group: Mapping[str, str]) -> str | None:
    """An error message if the group misspells an image key, such as `accel:bitstream`.

    The FPGA would be bound with no image loaded. Other `accel:` keys are left to the drivers.
    """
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
