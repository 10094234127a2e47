"""Find settings that were meant to keep a device off offer, and would not."""

import functools
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from accel_agent.config.checks import cyborg_names, spelling
from accel_agent.config.file_reader import SECRET, Setting
from accel_drivers import BUILT_IN, catalog, selection

LISTS = ("exclude", "include")
_PLAIN_VERBS = r"(?:ex|in)clu(?:de[sd]?|sions?)|(?:black|white|block|deny|allow)_?list(?:ed)?"
_OTHER_VERBS = (
    r"(?:ignore|skip|omit|block|deny|allow|ban|hide|mask|filter|reserve|forbid|disable|enable)"
    r"(?:.?e?d)?|denied|hidden|forbidden|except|only"
)
_NOUNS = rf"(?:device|card|list|id|address|vendor|product|model|driver|{'|'.join(BUILT_IN)})e?s?"
#: Matches a name that seems meant to choose devices, such as `blacklist`, `skip_gpus` and
#: `excluded_pci_ids`, but not `include_service_catalog`.
_SYNONYM = re.compile(rf"(?:{_NOUNS}[_.]?)*(?:{_PLAIN_VERBS}|{_OTHER_VERBS})(?:[_.]?{_NOUNS})*")
_USB_ADDRESS = re.compile(r"(?:usb[:_])?[0-9a-f:]+\.[0-7]-[0-9.]+")
#: Tells a vendor ID from a comment that happens to be four hex digits, such as `A100` or `2024`.
_LIKELY_VENDOR = re.compile(r"0x.*|[01].*|8086")
#: The prefixes of the sections that belong to libraries.
_LIBRARIES = ("placement", "nova", "glance", "keystone_", "database", "oslo_", "cache", "profiler")


def lost(
    settings: Sequence[Setting],
    unknown: Collection[Setting],
    drivers: Collection[str],
) -> Iterator[str]:
    """A message for each exclusion that would have no effect.

    `unknown` are the settings that are not our options, and `drivers` are the drivers' sections.
    """
    unknown = set(unknown)
    winners = {(setting.section, setting.name): setting for setting in settings}
    # Cached, because a list of thousands of selectors may be compared with many earlier lists.
    canonical = functools.cache(lambda text: dict.fromkeys(map(_canonical, _words(text))))
    for above, setting in zip([None, *settings], settings, strict=False):
        in_driver = setting.section in drivers
        if setting.name in LISTS and in_driver:
            yield from _commented_out(setting)
            yield from _overridden(setting, winners[setting.section, setting.name], canonical)
        elif (setting in unknown or setting.section == "agent") and (
            refusal := cyborg_names.selecting(setting)
        ):
            yield refusal
        elif setting not in unknown:
            continue
        elif above and above.name in LISTS and re.match(r"[^\s=]+:\S", setting.text):
            yield f"{setting} is not an option. To go on with the list above, indent the line"
        elif not (_sounds_like_one(setting, in_driver) or _names_a_device(setting)):
            continue
        elif in_driver:
            yield f"{setting} is not an option. Choose devices with `exclude` or `include`"
        else:
            yield (
                f"{setting} would have no effect. Choose drivers with [agent] enabled_drivers, and "
                f"devices with `exclude` or `include` in one of [{'], ['.join(drivers)}]"
            )


def _sounds_like_one(setting: Setting, in_driver: bool) -> bool:
    """Whether the setting's name seems meant to exclude or include devices, as `blacklist` is."""
    name = setting.name
    if in_driver or setting.section == "agent":
        return bool(_SYNONYM.fullmatch(name) or re.search(_PLAIN_VERBS, name) or name == "drivers")
    if name in ("enable", "enabled") and setting.section.startswith(_LIBRARIES):
        return False
    return any(map(_SYNONYM.fullmatch, (name, setting.section))) or bool(
        spelling.like(name, LISTS, 0.85)
    )


def _names_a_device(setting: Setting) -> bool:
    if SECRET.search(setting.name):
        return False
    if any(map(_is_ids_or_address, _words(setting.value))):
        return True
    # A bare vendor ID is four digits, as a port or a user's name can be. So skip such options.
    if setting.section.startswith(_LIBRARIES) or setting.name.endswith("port"):
        return False
    vendors = map(selection.parse_ids, _words(setting.value))
    return _is_ids_or_address(_words(setting.text)[0]) or any(v in catalog.VENDORS for v in vendors)


def _commented_out(setting: Setting) -> Iterator[str]:
    """Find devices that a trailing comment swallows, as in `exclude = 10de; 1002`."""
    if re.search("[#;]", setting.value):
        yield f"{setting} has `;` or `#` in its list. Separate devices with commas"
    # A plug-in's addresses have no known form. So a word in a comment counts as a device if it
    # differs only in its digits from a word in the list, as `npu1` does from `npu0`.
    forms = set(map(_form, _words(setting.value)))
    for line, comment in setting.comments:
        for mark, text in re.findall(r"([#;])([^#;]*)", comment):
            words = _words(text)
            after_semicolon = mark == ";" and any(
                _is_ids_or_address(first) or _form(first) in forms for first in words[:1]
            )
            if after_semicolon or (words and all(map(_is_selector, words))):
                yield (
                    f"{replace(setting, line=line)} names a device after `{mark}`, which starts a "
                    "comment. Separate devices with commas, or give the comment a line of its own"
                )


def _overridden(
    setting: Setting, last: Setting, canonical: Callable[[str], Collection[str]]
) -> Iterator[str]:
    """Find a list that a later line or an environment variable replaces, losing selectors.

    Replacing an `include` is harmless, since the new list names what it offers. Replacing it with
    an empty one is not, because that brings back the driver's whole built-in list.
    """
    variable = f"OS_{setting.section}__{setting.name}".upper()
    if last is setting and variable not in os.environ:
        return
    winner = variable if variable in os.environ else f"{last.file}, line {last.line}"
    final = canonical(os.environ.get(variable, last.value))
    dropped = [
        word
        for word in canonical(setting.value)
        if word not in final and (selection.parse_ids(word) or "")[:4] not in final
    ]
    if dropped and (setting.name == "exclude" or not final):
        yield f"{setting} is replaced by {winner}, without {dropped[0]}. Make them one list"


def _words(text: str) -> list[str]:
    return re.findall(r"[\w.:=*+@-]+", text.lower())


def _form(word: str) -> str:
    return re.sub(r"[0-9]+", "0", word)


def _pci_address(word: str) -> str | None:
    try:
        return selection.pci_address(word)
    except ValueError:
        return None


def _canonical(word: str) -> str:
    return _pci_address(word) or selection.parse_ids(word) or selection.parse_pattern(word) or word


def _is_ids_or_address(word: str) -> bool:
    if _pci_address(word) or _USB_ADDRESS.fullmatch(word) or selection.parse_pattern(word):
        return True
    # With an `@`, the word is a provider's name or a mistyped pattern. Look at each side.
    if "@" in word:
        return any(map(_is_ids_or_address, word.split("@")))
    return ":" in (selection.parse_ids(word) or "")


def _is_selector(word: str) -> bool:
    is_vendor = selection.parse_ids(word) and _LIKELY_VENDOR.fullmatch(word)
    return bool(is_vendor) or _is_ids_or_address(word)
