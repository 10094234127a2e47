"""Read cyborg.conf exactly as Cyborg did, for both the import and the converter.

Our own reader, `config/file_reader.py`, forgives mistakes that Cyborg did not. With it, the
converter would turn on settings that never had any effect.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from oslo_config import iniparser, types

from accel_agent.config import file_reader
from accel_agent.config.checks import values
from accel_agent.config.file_reader import Setting
from accel_drivers import ConfigError

_DOLLAR = re.compile(r"[$\\]\$|\$\{([A-Za-z_][\w.]*)\}|\$([A-Za-z_][\w.]*)")
_SWALLOWED = re.compile(r"\n(\w+\s*=|\[\w+\])")
_INDENTED = "the indented option below it was a part of its value"


class CannotCarry(Exception):
    """A setting cannot be converted. The message says why, and never quotes a secret."""


class CyborgFiles:
    """Cyborg's settings, and the messages for the operator about their conversion.

    It notes which settings have been asked for, so that `untaken` can list the rest.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self.settings = [setting for path in paths for setting in _IniParser(path).read()]
        if not self.settings:
            raise ConfigError(f"{paths[0]} sets nothing: name the file that Cyborg's services read")
        values.check_expansion(self.settings)
        self.directories = [path.parent for path in paths]
        self._last = {(setting.section, setting.name): setting for setting in self.settings}
        self._taken: set[tuple[str, str]] = set()
        #: What was not carried over.
        self.problems: list[str] = []
        #: What works differently here.
        self.notes: list[str] = []
        for setting in self.settings:
            if _SWALLOWED.search(setting.value):
                self.lose(setting, _INDENTED)

    def lose(self, setting: Setting | str, why: object) -> None:
        self.problems.append(f"{setting}: {why}")

    def every(self, section: str, name: str) -> list[Setting]:
        """All settings of an option that may be repeated, in order."""
        self._taken.add((section, name))
        return [s for s in self.settings if (s.section, s.name) == (section, name)]

    def last(self, section: str, name: str) -> Setting | None:
        if not (every := self.every(section, name)):
            return None
        last = every[-1]
        if any(other.value != last.value for other in every):
            self.notes.append(f"{last} was set before; as in Cyborg, the last one counts")
        return last

    def untaken(self) -> list[Setting]:
        return [setting for key, setting in self._last.items() if key not in self._taken]

    def text(self, setting: Setting) -> str:
        """The setting's value, with each $name filled in."""

        def fill(found: re.Match[str]) -> str:
            if not (variable := found[1] or found[2]):
                return "$"
            group, _, name = variable.rpartition(".")
            other = self._last.get((group or setting.section, name))
            if not (other := other or self._last.get(("DEFAULT", variable))):
                raise CannotCarry("it has a $ that names no option in the file")
            return self.text(other)

        if _SWALLOWED.search(setting.value):  # The swallowed line may be a password.
            raise CannotCarry(_INDENTED)
        try:
            return _DOLLAR.sub(fill, setting.value)
        except RecursionError:
            raise CannotCarry("its $names are nested too deeply") from None

    def items(self, setting: Setting | None) -> list[str]:
        return list(types.List()(self.text(setting))) if setting else []

    def flag(self, setting: Setting) -> bool:
        try:
            return bool(types.Boolean()(self.text(setting) or "false"))
        except ValueError:
            raise CannotCarry("it is neither true nor false") from None


def database_url(path: Path) -> str:
    """The URL of Cyborg's database.

    A comment after the URL is dropped. Cyborg would have kept it, but then could not connect.
    """
    files = CyborgFiles([path])
    in_any_case = {(s.section, s.name.lower()): s for s in files.settings}
    setting = files.last("database", "connection") or in_any_case.get(("database", "connection"))
    if not setting or not (value := file_reader.split_comment(setting)[0]):
        raise ConfigError(
            f"{path} has no [database] connection: name the file that cyborg-conductor has it in"
        )
    try:
        return files.text(replace(setting, value=value))
    except CannotCarry as error:
        raise ConfigError(f"{setting}: {error}") from None


class _IniParser(iniparser.BaseParser):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._section: str | None = None
        self._lines = file_reader.lines_of(path)
        self._settings: list[Setting] = []

    def read(self) -> list[Setting]:
        try:
            self.parse([*self._lines, ""])
        except iniparser.ParseError as error:
            # The parser's own message would repeat the line, which may hold a password.
            raise ConfigError(
                f"{self._path}, line {error.lineno}: Cyborg could not read this: {error.msg}"
            ) from None
        if len(self._settings) > file_reader.MAX_OPTIONS:
            raise ConfigError(f"{self._path} sets more than {file_reader.MAX_OPTIONS} options")
        return self._settings

    def new_section(self, section: str) -> None:
        self._section = section if section == "DEFAULT" else section.lower()

    def assignment(self, key: str, value: list[str]) -> None:
        line = self.lineno - len(value)  # The parser is already one line past the value.
        if self._section is None:
            raise ConfigError(
                f"{self._path}, line {line}: put a section such as [DEFAULT] above it"
            )
        self._settings.append(Setting(self._section, key, "\n".join(value), self._path, line))
