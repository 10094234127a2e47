"""Find and read the operator's policy files.

oslo.policy's own reader hides mistakes. It lets everyone pass a rule whose value is `false`, blank
or `!` without quotes, and it silently ignores a misspelt rule or a missing file.
"""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml
from oslo_config import cfg
from oslo_context.context import RequestContext
from oslo_policy import policy

from accel_drivers import ConfigError
from accel_drivers.names import printable

_GROUP = "oslo_policy"
SUFFIXES = (".yaml", ".yml", ".json")
#: Names that an operator surely meant as policy, such as policy.yml. Finding one beside the
#: configuration is an error if the option's default file or directory is missing.
_MEANT = {
    "policy_file": re.compile(r"policy\.(ya?ml|json)(\.txt)?", re.IGNORECASE),
    "policy_dirs": re.compile(r"policy\.d", re.IGNORECASE),
}
_TEXT_TAG = "tag:yaml.org,2002:str"
_CURLY_QUOTE = re.compile("[\u2018-\u201f]")
_KINDS = "|".join(["role", "rule", *RequestContext(overwrite=False).to_policy_values()])
_CHECK = re.compile(rf"[!@]|https?:\S+|({_KINDS}):(%\((project|user)_id\)s|[^%\"',;|&()\ufffd]+)")
REFERENCE = re.compile(r"(?<![^\s(])rule:([^\s)]+)")
_OPERATORS = {"and": "&", "or": "&", "not": "~"}


@dataclass(frozen=True)
class Rule:
    name: str
    check: str
    file: Path
    line: int

    def mistake(self, problem: str) -> ConfigError:
        return _mistake(self.file, self.line, f"the rule {self.name} {problem}")


def read(conf: cfg.ConfigOpts) -> dict[Path, str]:
    """The text of each policy file, in order: a later file's rules override an earlier file's."""
    try:
        files = [*_find(conf, "policy_file", conf[_GROUP].policy_file)]
        for name in conf[_GROUP].policy_dirs:
            for directory in _find(conf, "policy_dirs", name):
                files += _files_in(directory)
        # Bytes of another encoding are harmless in a comment, and refused in a rule.
        return {file: file.read_text("utf-8-sig", "replace") for file in files}
    except OSError as error:
        raise ConfigError(f"cannot read the policy in {error.filename}: {error.strerror}") from None


def parse(texts: Mapping[Path, str], defaults: Mapping[str, str]) -> dict[str, Rule]:
    """The rules that the files set, by name."""
    written = [rule for file, text in texts.items() for rule in _rules_in(file, text)]
    rules = {rule.name: rule for rule in written}
    referred_to = {name for rule in written for name in REFERENCE.findall(rule.check)}
    for rule in written:
        if rule.name not in defaults and rule.name not in referred_to:
            raise rule.mistake(f"is unknown, and no rule refers to it. {_hint(rule, defaults)}")
    for rule in written:
        _check_grammar(rule)
    _check_references(rules, defaults)
    return rules


def _find(conf: cfg.ConfigOpts, option: str, name: str) -> Iterator[Path]:
    if found := name and conf.find_file(name):
        yield Path(found)
    elif conf.get_location(option, _GROUP).location.is_user_controlled:  # type: ignore[union-attr]
        raise ConfigError(f"[{_GROUP}] {option} names {name or 'a blank'}, which does not exist")
    else:
        for directory in conf.directories:
            for stray in directory.glob("[Pp]*"):
                if _MEANT[option].fullmatch(stray.name):
                    fix = "its link is broken" if stray.name == name else f"rename it to {name}"
                    raise ConfigError(f"the policy in {stray} would not be read: {fix}")


def _files_in(directory: Path) -> list[Path]:
    files = sorted(file for file in directory.iterdir() if not file.name.startswith("."))
    for file in files:
        # An editor's backup would sort after its original, and so bring the old rules back.
        if file.suffix.lower() not in SUFFIXES:
            raise ConfigError(f"is {file} a policy file? Remove it, or end its name with .yaml")
    return files


def _rules_in(file: Path, text: str) -> Iterator[Rule]:
    text = text.expandtabs()  # JSON may be indented with tabs, which YAML forbids.
    lines: dict[str, int] = {}
    for key, value in _pairs(file, text):
        name = key.value.strip() if isinstance(key, yaml.ScalarNode) else "here"
        # To YAML, a leading `!` is a tag and no part of the value.
        is_text = value.tag == _TEXT_TAG and not text.startswith("!", value.start_mark.index)
        check = value.value.strip() if is_text and isinstance(value, yaml.ScalarNode) else ""
        rule = Rule(name, check, file, key.start_mark.line + 1)
        if _CURLY_QUOTE.search(name + check):
            raise rule.mistake('has curly quotes: use straight ones, "')
        if not check:
            raise rule.mistake('has no check: write "!" for nobody or "@" for all, with the quotes')
        if name in lines:
            raise rule.mistake(f"is set on line {lines[name]} too")
        lines[name] = rule.line
        yield rule


def _pairs(file: Path, text: str) -> list[tuple[yaml.Node, yaml.Node]]:
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        # A quote that is never closed is noticed only at the end of the file.
        mark = isinstance(error, yaml.scanner.ScannerError) and error.context_mark
        mark = mark or error.problem_mark
        number = mark.line if mark else 0
        line = "".join(text.splitlines()[number : number + 1]).strip()
        raise _mistake(file, number + 1, f"`{line}` is not YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise ConfigError(f"the policy file {file} is not YAML in UTF-8") from None
    if root is None or not root.value:
        return []
    if not isinstance(root, yaml.MappingNode):
        start = text[root.start_mark.index :].partition("\n")[0]
        raise _mistake(file, root.start_mark.line + 1, f'`{start}` is not `"rule": "check"`')
    return list(root.value)


def _hint(rule: Rule, known: Collection[str]) -> str:
    if rule.name.startswith("cyborg:"):
        return "Cyborg's rules have other names here: `accel-manage cyborg config` converts them"
    alike = difflib.get_close_matches(rule.name.lower(), known, 1, 0.7)
    return f"Is it {alike[0]}?" if alike else "policy.yaml.sample lists the rules"


def _check_grammar(rule: Rule) -> None:
    """Refuse a malformed check. oslo.policy takes it as false, so `not` of it admits everyone."""
    # Write `x` for each check, `&` for `and` and `or`, `~` for `not`. A valid rule reduces to `x`.
    shape = ""
    for word in rule.check.split():
        term = word.lstrip("(").rstrip(")")
        if term.lower() in _OPERATORS:
            shape += word.replace(term, _OPERATORS[term.lower()])
        elif _CHECK.fullmatch(term):
            shape += word.replace(term, "x")
        elif term:
            raise rule.mistake(f"has `{term}`, which is not a check such as role:NAME or rule:NAME")
        else:
            shape += word
    while (simpler := re.sub(r"~x|x&x|\(x\)", "x", shape)) != shape:
        shape = simpler
    if shape != "x":
        raise rule.mistake("cannot be parsed: look at its `and`, `or`, `not` and parentheses")


def _check_references(rules: Mapping[str, Rule], defaults: Mapping[str, str]) -> None:
    """Have oslo.policy look for references to undefined rules, and for circles of references."""
    # The file is never read. Without a name, oslo.policy 4.5 would search for one, and fail.
    enforcer = policy.Enforcer(cfg.ConfigOpts(), policy_file="unused", use_conf=False)

    def add(checks: Mapping[str, str]) -> None:
        # `check_rules` does not look behind a `not`, so it is given only each check's references.
        references = {
            name: " or ".join(f"rule:{other}" for other in REFERENCE.findall(check))
            for name, check in checks.items()
        }
        enforcer.set_rules(policy.Rules.from_dict(references), overwrite=False)

    add({**defaults, **dict.fromkeys(rules, "@")})
    # `check_rules` says only yes or no. Adding one rule at a time shows which line is to blame.
    for rule in rules.values():
        add({rule.name: rule.check})
        if not enforcer.check_rules():
            names = REFERENCE.findall(rule.check)
            if undefined := [name for name in names if name not in enforcer.rules]:
                raise rule.mistake(f"refers to {undefined[0]}, which is not defined")
            raise rule.mistake(f"is in a circle of references, through {' or '.join(names)}")


def _mistake(file: Path, line: int, problem: str) -> ConfigError:
    return ConfigError(f"the policy file {file}, line {line}: {printable(problem, 400)}")
