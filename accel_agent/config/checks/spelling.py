"""Find misspelt and misplaced options, which oslo.config would silently ignore."""

import difflib
import logging
from collections.abc import Collection, Mapping, Sequence

from accel_agent.config.checks import cyborg_names
from accel_agent.config.file_reader import Setting
from accel_drivers import ConfigError
from accel_drivers.names import printable

LOG = logging.getLogger(__name__)

#: The libraries' options that people often set, so that we can catch misspellings of them too.
_SHARED = {
    "DEFAULT": ("transport_url", "debug"),
    "database": ("connection",),
    "oslo_policy": ("policy_file", "policy_dirs"),
    "oslo_messaging_rabbit": ("ssl", "ssl_ca_file"),
}


def check_names(settings: Sequence[Setting], ours: Mapping[str, Collection[str]]) -> list[Setting]:
    """Refuse misspelt options, and return the other settings that are not our options.

    `ours` has the option names of each of our sections. A name that resembles none of them is
    allowed, so that a file written for a later release still works.
    """
    known = {**_SHARED, **{g: (*names, *_SHARED.get(g, ())) for g, names in ours.items()}}
    unknown = []
    for above, setting in zip([None, *settings], settings, strict=False):
        section, name = setting.section, setting.name
        if name in known.get(section, ()):
            continue
        if refusal := cyborg_names.misnamed(setting):
            raise ConfigError(refusal)
        unknown.append(setting)
        if cyborg_names.selecting(setting):
            continue  # `exclusions.lost` reports this one, with better advice.
        homes = [f"[{group}]" for group, names in known.items() if name in names]
        if section not in known:
            for group in like(section, known, 0.75):
                if name in known[group]:
                    raise ConfigError(f"{setting}: there is no such section. Is it [{group}]?")
        elif likely := like(name, known[section], 0.85 if section in _SHARED else 0.7):
            raise ConfigError(f"{setting} is not an option. Is it {likely[0]}?")
        elif homes and section in ours:
            raise ConfigError(f"{setting} belongs in {' or '.join(homes)}")
        elif setting.nested and above and above.name == "clean_command":
            raise ConfigError(f"{setting} is not an option. Is it a part of clean_command?")
    return unknown


def warn_of(unknown: Sequence[Setting], groups: Collection[str]) -> None:
    """Warn of unknown options, except in sections where a library may know them."""
    for setting in unknown:
        if setting.section in groups and setting.section not in _SHARED:
            LOG.warning("%s is not an option, and is ignored", printable(setting))


def check_credentials(settings: Sequence[Setting], group: str) -> None:
    """Warn of likely misspellings in a section of credentials.

    They are not errors, because the options that keystoneauth accepts depend on its plug-ins.
    """
    given = {setting.name: setting for setting in settings if setting.section == group}
    if not given:
        return
    from keystoneauth1 import exceptions, loading  # Slow to import, and often not needed.

    opts = [
        *loading.get_session_conf_options(),
        *loading.get_adapter_conf_options(),
        *loading.get_auth_common_conf_options(),
    ]
    plugin = given["auth_type"].value if "auth_type" in given else ""
    try:
        opts += loading.get_auth_plugin_conf_options(plugin or "password")
    except exceptions.NoMatchingPlugin:
        raise ConfigError(f"{given['auth_type']} is unknown: the usual one is password") from None
    aliases = (old.name for opt in opts for old in opt.deprecated_opts if old.name)
    names = {name.replace("-", "_") for name in (*aliases, *(opt.dest for opt in opts))}
    for name, setting in given.items():
        if name not in names and (likely := like(name, names, 0.8)):
            LOG.warning("%s is not an option. Is it %s?", printable(setting), likely[0])


def like(word: str, names: Collection[str], cutoff: float) -> list[str]:
    """The names that `word` may be a misspelling of."""
    # difflib gives a low score to a short word with two swapped letters, so look for anagrams.
    swapped = [name for name in names if sorted(name) == sorted(word)]
    return swapped or difflib.get_close_matches(word, list(names), 1, cutoff)
