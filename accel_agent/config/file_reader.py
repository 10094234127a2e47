"""Read a configuration file as people really write it.

oslo.config would take a trailing comment as part of a value, miss an option in capitals, and
join an indented option to the line above, all without a warning.
"""

import re
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path

from accel_drivers import ConfigError

MAX_BYTES = 1 << 20
MAX_LINES = 20_000
MAX_OPTIONS = 1000
MAX_NAME = 200
SECRET = re.compile(r"password|secret|token$|passcode")

# The possessive `*+` keeps these from trying every split of a long run of spaces.
_SECTION = re.compile(r"\[\s*+([^\]]++)\]\s*+([#;].*)?")
_DEVICE = re.compile(r"^\d|^[0-9a-f]{4}:|[0-9a-f]{2}[:_][0-9a-f]{2}[._][0-7]")
_OPTION = re.compile(r"([\"']?)([A-Za-z][\w .-]*+)\1\s*+[=:]\s*(.*)")
#: Matches a line that is surely an option, and not a list item such as `abcd=CUSTOM_X` or
#: `pci:0000:3b:00.0`.
_PLAINLY_AN_OPTION = re.compile(r"(?![0-9a-fA-F]{4}\b)[A-Za-z][\w-]*\s*(=|:\s)")
#: Matches a pair such as `my_npu=1234:0001`. That could be an option or a list item, and counts as
#: an item if the value above it is made of pairs.
_PAIR = re.compile(r"[\w.:-]+=[^=\s]")
#: The options that keep devices off offer. They must never be mistaken for a comment or for a part
#: of another value, or the devices would be offered.
_RESTRICTION = re.compile(r"(exclude|include|enabled[_-]drivers)\s*[=:]", re.IGNORECASE)
_QUOTED = re.compile(
    r"""(?:"([^"]*)"|'([^']*)'|\u201c(.*?)\u201d|\u2018(.*?)\u2019),?\s*(?P<comment>[#;].*)?"""
)
_COMMENT = re.compile(r"(?:^|(?<=\s))[#;].*")
_COMMAND = "clean_command"
#: Matches the start of an entry of `clean_command`: its drivers or selectors, and then `=`.
COMMAND_ENTRY = r"[\w*\[][\w.:*@\[\]-]*+(?:[\t ,]++[\w*\[][\w.:*@\[\]-]*+)*+[\t ,]*+="


@dataclass(frozen=True)
class Setting:
    section: str
    name: str
    value: str = field(repr=False)
    file: Path
    line: int
    #: The setting's first line, as written.
    text: str = field(default="", repr=False)
    #: The trailing comments, each with its `#` or `;`, by line.
    comments: tuple[tuple[int, str], ...] = ()
    #: Whether the setting is indented below the previous option, as if it continued that value.
    nested: bool = False

    def __str__(self) -> str:
        """The setting's place and name. The value is left out, because it may be a secret."""
        return f"{self.file}, line {self.line}: [{self.section}] {self.name}"


def read(file: Path) -> list[Setting]:
    #: For each option, its lines, with the values as written.
    options: list[list[Setting]] = []
    section = None
    open_indent = None  # The current option's indent. A deeper line may continue its value.
    start = ""  # The first words of the current option's value.
    for number, raw in enumerate(lines_of(file), 1):
        line, where = raw.strip(), f"{file}, line {number}"
        indent = len(raw) - len(raw.lstrip())
        nested = open_indent is not None and indent > open_indent
        if line.startswith(("#", ";")):
            continue
        if not line:
            open_indent = None
        elif found := _SECTION.fullmatch(line):
            section, open_indent = _section(found, where), None
        elif nested and _continues(options[-1][0].name, start, line):
            options[-1].append(replace(options[-1][0], value=line, line=number))
            start = start or split_comment(options[-1][-1])[0]
        elif not (found := _OPTION.fullmatch(line)):
            raise ConfigError(
                f"{where}: expected `[section]`, `option = value` or an indented item"
            )
        elif section is None:
            raise ConfigError(f"{where}: put a section such as [DEFAULT] above it")
        else:
            name = re.sub(r"[ -]+", "_", _name(found[2], where))
            options.append([Setting(section, name, found[3], file, number, line, nested=nested)])
            open_indent, start = indent, split_comment(options[-1][0])[0]
    if len(options) > MAX_OPTIONS:
        raise ConfigError(f"{file} sets more than {MAX_OPTIONS} options: is it the right file?")
    return [_joined(lines) for lines in options]


def lines_of(file: Path) -> list[str]:
    try:
        with file.open(encoding="utf-8-sig") as stream:
            text = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{file} is not UTF-8 text: save it as UTF-8") from None
    if len(text) > MAX_BYTES:
        raise ConfigError(f"{file} is larger than {MAX_BYTES >> 20} MiB: is it the right file?")
    if text.count("\n") > MAX_LINES:
        raise ConfigError(f"{file} has more than {MAX_LINES} lines: is it the right file?")
    return text.split("\n")


def _name(written: str, where: str) -> str:
    if len(name := written.rstrip()) > MAX_NAME:
        raise ConfigError(f"{where}: a name has at most {MAX_NAME} characters")
    return name.lower()


def _section(found: re.Match[str], where: str) -> str:
    name = _name(found[1], where)
    if _DEVICE.search(name):
        # lspci prints IDs as [10de:1eb8], and people paste them into lists with the brackets.
        raise ConfigError(f"{where}: this reads as a section. For a device, drop the brackets")
    _check_comment(found[2] or "", where)
    return "DEFAULT" if name == "default" else name


def _continues(name: str, start: str, line: str) -> bool:
    """Whether an indented line continues the value above it, or is an option of its own."""
    if _RESTRICTION.match(line):
        return False
    takes_pairs = not start or name == _COMMAND or _PAIR.match(start[:MAX_NAME])
    is_item = takes_pairs and not SECRET.search(name) and _PAIR.match(line)
    return bool(is_item) or not _PLAINLY_AN_OPTION.match(line)


def _joined(lines: list[Setting]) -> Setting:
    parts, comments = [], []
    for line in lines:
        value, comment = split_comment(line)
        _check_comment(comment, str(line))
        if line.name == _COMMAND:
            value = _command(line, value, comment, is_last=line is lines[-1])
        elif line is not lines[-1] and line.value.removesuffix(comment).rstrip().endswith(","):
            value += ","  # The libraries' lists and URLs need their commas.
        parts.append(value)
        if comment:
            comments.append((line.line, comment))
    value = "\n".join(filter(None, parts))
    return replace(lines[0], value=value, comments=tuple(comments))


def split_comment(line: Setting) -> tuple[str, str]:
    """One line's value, and its trailing comment."""
    if quoted := _QUOTED.fullmatch(line.value):
        return next(filter(None, quoted.groups()[:4]), ""), quoted["comment"] or ""
    if SECRET.search(line.name):
        if re.search(r"\s[#;]", line.value):
            raise ConfigError(f"{line}: is the end of it a comment? Put the value in quotes")
        return line.value, ""
    comment = found[0] if (found := _COMMENT.search(line.value)) else ""
    return line.value.removesuffix(comment).rstrip(",; \t"), comment


def _check_comment(comment: str, where: str) -> None:
    if any(_RESTRICTION.match(part.strip()) for part in re.split("[#;]", comment)):
        raise ConfigError(f"{where}: the comment holds an option; give it a line of its own")


def _command(line: Setting, value: str, comment: str, is_last: bool) -> str:
    """One line of a cleaning command. A line that can be read in two ways is refused.

    A command that lost an argument to a supposed comment might erase less, and still exit with 0.
    """
    # Quotes around all of `devices=command` are removed. Quotes around an argument are kept.
    if _QUOTED.fullmatch(line.value) and re.match(f"{COMMAND_ENTRY}|$", value):
        return value
    written = line.value.removesuffix(comment).rstrip()
    if written.endswith("\\"):
        raise ConfigError(f"{line}: drop the backslash; indenting the next line is enough")
    is_plain_comment = re.match(r"#(\s|$)", comment) and _has_closed_quotes(written)
    # A comma at the end is allowed only where it separates two commands.
    ends_in_doubt = written.endswith((";", "," if is_last else " ,"))
    if ends_in_doubt or (comment and not is_plain_comment):
        raise ConfigError(
            f"{line}: is the end of the line a part of the command? If so, put all of "
            "`devices=command` in quotes. A comment starts with `#` and a space"
        )
    return written


def _has_closed_quotes(text: str) -> bool:
    try:
        shlex.split(text)
    except ValueError:
        return False
    return True
