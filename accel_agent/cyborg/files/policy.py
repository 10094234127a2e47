"""The policy that grants what Cyborg's did, and no more."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from accel_agent.api.http import policy, policy_files
from accel_agent.api.http.policy_files import REFERENCE
from accel_agent.config import file_reader

_OWN = "project_id:%(project_id)s"
#: The base rules of Cyborg 17. Unless enforce_new_defaults was set, Cyborg also accepted older
#: rules that let more callers in.
_PERSONAS = {
    "admin_api": "role:admin",
    "service_api": "role:service",
    **{
        f"project_{r}_api": f"role:{r} and {_OWN}" for r in ("admin", "manager", "member", "reader")
    },
    **{
        f"project_{role}_or_admin": f"rule:project_{role}_api or rule:admin_api"
        for role in ("manager", "member", "reader")
    },
    "project_member_or_service": "rule:project_member_api or rule:service_api",
    "is_admin": "rule:admin_api",
    "admin_or_owner": f"role:admin or {_OWN}",
    "admin_or_user": "role:admin or user_id:%(user_id)s",
    "default": "rule:admin_or_owner",
    "public_api": "!",
    "allow": "@",
    "deny": "!",
}
#: For each of our rules: Cyborg's rules for the same calls, and the base rule that they default to.
_EQUIVALENTS = {
    "device:read": ("device:get_all device:get_one", "project_manager_or_admin"),
    "device:disable": ("device:disable device:enable", "admin_api"),
    "deployable:read": ("deployable:get_all deployable:get_one", "project_manager_or_admin"),
    "deployable:program": ("deployable:program", "admin_api"),
    "attribute:read": ("attribute:get_all attribute:get_one", "project_manager_or_admin"),
    "attribute:write": ("attribute:create attribute:delete", "admin_api"),
    "profile:read": ("device_profile:get_all device_profile:get_one", "project_reader_or_admin"),
    "profile:write": ("device_profile:create device_profile:delete", "admin_api"),
    "request:read": ("arq:get_all arq:get_one", "project_reader_or_admin"),
    "request:write": ("arq:create arq:delete", "project_member_or_service"),
    "request:bind": ("arq:update", "project_member_or_service"),
}
#: For a base rule, the older rule that Cyborg accepted too. Our defaults admit some callers whom
#: only the older rule admitted. So if the operator changed that rule, our default is overridden.
_OLDER = {
    "project_reader_or_admin": {"admin_or_owner"},
    "project_member_or_service": {"admin_or_owner"},
}
#: For our rules that Cyborg lacks, the similar rules that a caller must pass as well. So someone
#: who could not read devices in Cyborg cannot read hosts here. The first matching pattern counts.
_LIKE = {
    r"request:.*": (),  # These only widen request:read, :write and :bind.
    r"audit:free": ("request:write",),
    r"inventory:read": ("device:read", "request:read"),
    r"usage:.*": ("request:read",),
    r"history:read": ("device:read", "request:read"),
    r"profile:check": ("profile:read",),
    r".*:read.*": ("device:read",),
    r".*": ("device:disable",),
}
_DEFAULTS = _PERSONAS | {
    f"cyborg:{name}": f"rule:{persona}"
    for names, persona in _EQUIVALENTS.values()
    for name in names.split()
}
#: Matches a `not` before anything but `role:NAME`, or before `role:service`. Base rules and the
#: service role let fewer callers in here than in Cyborg, so negating one would let more in.
_DOUBTFUL_NOT = re.compile(r"(?<![^\s(])not\s+(?!role:(?!service\b)|\s)", re.IGNORECASE)


def overrides(path: Path) -> dict[str, policy_files.Rule]:
    """The rules in a policy file. Raises ConfigError if oslo.policy would misread the file."""
    text = "\n".join(file_reader.lines_of(path))
    # Replace the two checks that only Cyborg has. No call that has a rule is public, so
    # `is_public_api` is always false.
    text = text.replace("is_admin:True", "role:admin").replace("is_public_api:True", "!")
    former = dict.fromkeys(re.findall(r"(?<!rule:)\bcyborg:\w+:\w+", text), "!")
    return policy_files.parse({path: text}, former | _DEFAULTS)


def convert(paths: Iterable[Path]) -> tuple[str, list[str]]:
    """Our policy file, and what it could not carry over. Later files override earlier ones."""
    written = {name: rule for path in paths for name, rule in overrides(path).items()}
    checks = _DEFAULTS | {name: " ".join(r.check.split()) for name, r in written.items()}
    changed = {name for name in checks if checks[name] != _DEFAULTS.get(name)}
    problems: list[str] = []
    rules: dict[str, str] = {}
    for ours, (names, persona) in _EQUIVALENTS.items():
        theirs = [f"cyborg:{name}" for name in names.split()]
        reached = _reached(theirs, checks)
        if not changed & (reached | _OLDER.get(persona, set())):
            continue
        parts = list(dict.fromkeys(checks[name] for name in theirs))
        if len(parts) > 1:
            problems.append(f"{' and '.join(theirs)} differ. accel:{ours} requires both")
        text = " ".join(checks.get(name, "") for name in reached)
        if _DOUBTFUL_NOT.search(text):
            problems.append(
                f"{theirs[0]} has a `not` that cannot be converted safely, "
                f"so accel:{ours} is closed"
            )
            parts = ["!"]
        rules[ours] = _all_of(REFERENCE.sub(r"rule:cyborg_\1", part) for part in parts)

    result = {f"accel:{name}": check for name, check in rules.items()}
    if "request:bind" in rules:
        # Cyborg's code asked for a service token, whatever its policy said.
        result["accel:request:bind"] = _all_of([rules["request:bind"], "service_roles:service"])
    for rule in policy.list_rules():
        name = rule.name.removeprefix("accel:")
        if name != rule.name and name not in _EQUIVALENTS:
            like = next(like for pattern, like in _LIKE.items() if re.fullmatch(pattern, name))
            if limits := [f"rule:accel:{other}" for other in like if other in rules]:
                result[rule.name] = _all_of([rule.check_str, *limits])
    named = [name for check in rules.values() for name in REFERENCE.findall(check)]
    for name in sorted(_reached([name.removeprefix("cyborg_") for name in named], checks)):
        result[f"cyborg_{name}"] = REFERENCE.sub(r"rule:cyborg_\1", checks.get(name, "!"))

    used = _reached(_DEFAULTS, checks)
    problems += [
        f"{rule.file}, line {rule.line}: {name} is not a rule of Cyborg 17"
        for name, rule in written.items()
        if name not in used
    ]
    lines = [f"{json.dumps(name)}: {json.dumps(check)}\n" for name, check in result.items()]
    return "".join(
        ["# Converted from Cyborg's. Other rules keep their defaults.\n", *lines]
    ), problems


def _reached(names: Collection[str], checks: Mapping[str, str]) -> set[str]:
    """These rules, and all that they refer to."""
    reached, pending = set(), list(names)
    while pending:
        if (name := pending.pop()) not in reached:
            reached.add(name)
            pending += REFERENCE.findall(checks.get(name, ""))
    return reached


def _all_of(checks: Iterable[str]) -> str:
    parts = list(checks)
    return " and ".join(f"({part})" if " " in part and parts[1:] else part for part in parts)
