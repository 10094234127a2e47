"""`accel-manage cyborg config`: convert Cyborg's configuration or policy, and print the result."""

import contextlib
import logging
import os
import re
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from logging.handlers import BufferingHandler
from pathlib import Path

import sqlalchemy as sa
from keystoneauth1.loading import get_available_plugin_names
from oslo_config import cfg
from oslo_log import log

from accel_agent.api.http import policy_files
from accel_agent.config import file_reader, loading
from accel_agent.config.checks import cyborg_names
from accel_agent.config.file_reader import Setting
from accel_agent.cyborg.config_file import CannotCarry, CyborgFiles
from accel_agent.cyborg.files import policy
from accel_agent.cyborg.files.selectors import Selectors
from accel_drivers import CannotLook, ConfigError, Scanner
from accel_drivers.names import printable
from accel_drivers.pci import Bus
from accel_drivers.sysfs import Sysfs

#: For a file with each name, the files beside it that oslo's libraries also read by default.
_READ_BESIDE = {
    "cyborg.conf": [
        "cyborg.conf.d/*.conf",
        *(f"cyborg-{s}.conf{d}" for s in ("agent", "api", "conductor") for d in ("", ".d/*.conf")),
    ],
    "policy.yaml": ["policy.d/[!.]*"],
    "policy.json": ["policy.d/[!.]*"],
}
#: The sections that belong to libraries which we use too, so their options are copied.
_SAME_GROUPS = re.compile(
    r"placement|nova|glance|keystone_authtoken|database|cors|cache|oslo_concurrency"
    r"|oslo_messaging_\w+"
)
_SAME_DEFAULTS = re.compile(r"host|bind_timeout|transport_url|rpc_\w+|executor_thread_pool_size")
_MOVED = {
    **{(group, name): (group, ours) for (group, name), ours in cyborg_names.RENAMED.items()},
    ("DEFAULT", "periodic_interval"): ("agent", "interval"),
    ("nvme", "cleanup_timeout"): ("hardware", "clean_timeout"),
}
#: Options, as `group.option`, that are dropped without a message: they concern Cyborg's internals,
#: or Cyborg never read them.
_POINTLESS = re.compile(
    r"DEFAULT\.(state_path|pybasedir|bindir|thread_pool_size|fatal_exception_format_errors"
    r"|control_exchange|graceful_shutdown_timeout|log_options)"
    r"|api\.(api_workers|api_paste_config)|agent\.resource_provider_startup_retries"
    r"|database\.(mysql_engine|\w*slave_connection)|glance\.num_retries|\w+\.endpoint_type"
    r"|oslo_middleware\.enable_proxy_headers_parsing|oslo_policy\.enforce_scope"
    r"|gpu_devices\.filter_sriov_vfs|(service_catalog|service_user|cyborg_sys_admin)\..*"
)
_REPEATABLE = {("oslo_messaging_notifications", "driver")}

#: Our options, by section and name: the values to write, and Cyborg's setting that they came from.
Options = dict[tuple[str, str], tuple[Sequence[str], Setting | None]]


def run(paths: Sequence[Path], root: Path | None, database: str | None) -> int:
    notes: list[str] = []
    if all(path.suffix.lower() in policy_files.SUFFIXES for path in paths):
        text, problems = policy.convert(paths)
        if "accel:" not in text:
            notes.append("Cyborg's policy changes none of its default rules")
    else:
        source = CyborgFiles(paths)
        text, problems, notes = _convert(source, root, database), source.problems, source.notes
    problems += [
        f"{file}: Cyborg may have read it too, so name it as well" for file in _left(paths)
    ]
    print(text, end="")
    for title, lines in (("Note", notes), ("Not carried over", problems)):
        for line in dict.fromkeys(lines):
            print(f"{title}: {printable(line, 2000)}", file=sys.stderr)
    return 1 if problems else 0


def _left(paths: Sequence[Path]) -> list[Path]:
    """The files that Cyborg may also have read and the user did not name.

    They may hold restrictions, which the converted file would lack.
    """
    given = {path.resolve() for path in paths}
    beside = (p.parent.glob(glob) for p in paths for glob in _READ_BESIDE.get(p.name, ()))
    return sorted(file for found in beside for file in found if file.resolve() not in given)


def _convert(source: CyborgFiles, root: Path | None, database: str | None) -> str:
    try:
        selectors = Selectors(source, Bus(Sysfs(root)) if root else None)
    except CannotLook as error:
        raise ConfigError(f"--root {root} is not a host's root directory: {error}") from None
    options = _special(source, database)
    options = {**_plain(source), **options}
    while True:
        text, origins = _render(options, selectors.options())
        try:
            conf = _load(text)
            scanner = Scanner(conf, conf.agent.enabled_drivers)
            break
        except ConfigError as error:
            # If our services would refuse or warn of a line, drop that option and try again. A line
            # that selects devices is never dropped, since more devices would then be offered.
            found = re.match(r"\S+, line (\d+): (.*)", str(error), re.DOTALL)
            if not found or not (key := origins.get(int(found[1]))):
                raise ConfigError(f"the devices cannot be selected here: {error}") from None
            source.lose(options.pop(key)[1] or key[1], found[2])
    if root:
        selectors.exclude_extra(scanner.scan(root))
        text, _ = _render(options, selectors.options())
        selectors.name_missing(Scanner(_load(text), conf.agent.enabled_drivers).scan(root))
    return text


def _plain(source: CyborgFiles) -> Options:
    """Convert the options that neither Selectors nor `_special` has handled."""
    logging_options = cfg.ConfigOpts()
    log.register_options(logging_options)
    borrowed = {s.value.lower() for s in source.settings if s.name == "auth_section"}
    options: Options = {}
    for setting in source.untaken():
        group, name = key = setting.section, setting.name
        is_default = group == "DEFAULT" and (
            name in logging_options or _SAME_DEFAULTS.fullmatch(name)
        )
        if _POINTLESS.fullmatch(f"{group}.{name}") and group not in borrowed:
            continue
        if cyborg_names.selecting(setting) and key != ("pci", "device_spec"):
            source.notes.append(f"{setting} is left out, as its driver or type is not in use")
            continue
        try:
            if not (
                key in _MOVED or is_default or group in borrowed or _SAME_GROUPS.fullmatch(group)
            ):
                if setting.value:
                    raise CannotCarry("there is no such option here")
            elif not re.fullmatch(r"[a-z][a-z0-9_]*", name):
                raise CannotCarry("Cyborg ignored it, since names are in lower case, with `_`")
            elif group == "database" and name.endswith("connection"):
                raise CannotCarry("that is Cyborg's database")
            else:
                every = source.every(*key) if key in _REPEATABLE else [source.last(*key) or setting]
                values = [_written(one, source.text(one)) for one in every if one.value]
                options[_MOVED.get(key, key)] = values, setting
        except CannotCarry as error:
            source.lose(setting, error)
    return options


def _special(source: CyborgFiles, database: str | None) -> Options:
    """Convert the options that need a rule of their own, such as the database's URL."""
    options: Options = {}

    @contextlib.contextmanager
    def about(group: str, name: str) -> Iterator[Setting | None]:
        setting = source.last(group, name)
        try:
            yield setting
        except CannotCarry as error:
            source.lose(setting or name, error)

    with about("database", "connection") as setting:
        if setting and setting.value:
            url = _other_database(source.text(setting), database)
            options["database", "connection"] = [_written(setting, url)], setting
    with about("DEFAULT", "auth_strategy") as setting:
        if setting and setting.value.lower() != "keystone":
            raise CannotCarry("Cyborg ignored it, so tokens are still checked with Keystone")
    with about("keystone_authtoken", "auth_type") as setting:
        if setting and (plugin := source.text(setting).lower()):
            if plugin not in get_available_plugin_names():
                raise CannotCarry("it is unknown: the usual one is password")
            options["keystone_authtoken", "auth_type"] = [plugin], setting
    with about("api", "enable_ssl_api") as setting:
        if setting and cyborg_names.misnamed(setting):
            source.last("api", "host_ip")
            raise CannotCarry("the API speaks plain HTTP, so it stays on loopback: add a TLS proxy")
    with about("oslo_policy", "enforce_new_defaults") as setting:
        if setting and source.flag(setting):
            raise CannotCarry("here [api] service_users may also read profiles and requests")
    if _has_policy(source):
        # Name the file, so that the API refuses to start until the converted policy is saved.
        # Otherwise it would run with its default rules.
        options["oslo_policy", "policy_file"] = ["policy.yaml"], None
    return options


def _has_policy(source: CyborgFiles) -> bool:
    named = [source.last("oslo_policy", "policy_file"), *source.every("oslo_policy", "policy_dirs")]
    beside = (
        directory / name
        for directory in source.directories
        for name in ("policy.yaml", "policy.json")
    )
    found = [*beside, *(file for d in source.directories for file in d.glob("policy.d/*"))]
    places = [*filter(None, named), *filter(_has_rules, found)]
    for place in places:
        source.lose(str(place), "give Cyborg's policy files to this command, and save policy.yaml")
    return bool(places)


def _has_rules(path: Path) -> bool:
    try:
        return os.path.lexists(path) and bool(policy.overrides(path))
    except ConfigError:
        return True


def _other_database(url: str, name: str | None) -> str:
    if not name:
        raise CannotCarry("that is Cyborg's database. Make another, and give it as --database NAME")
    try:
        theirs = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise CannotCarry("it is not a database URL") from None
    if theirs.get_backend_name() == "sqlite" or {"database", "db", "dbname"} & set(theirs.query):
        raise CannotCarry("it does not end in a database's name, so write it by hand")
    if name.lower() == (theirs.database or theirs.username or "").lower():
        raise ConfigError(f"--database {name} is Cyborg's own: make a new one")
    return theirs.set(database=name).render_as_string(hide_password=False)


def _written(setting: Setting, value: str) -> str:
    """The value, quoted and escaped so that our reader gets exactly this text back."""
    value = value.replace(",\n", ",").replace("$", "$$")
    if "\n" in value:
        raise CannotCarry("it runs over several lines")
    if not file_reader.SECRET.search(setting.name) and re.search(r"(^|\s)[#;]", value):
        raise CannotCarry("Cyborg took the comment after it for a part of its value")
    if re.fullmatch(r"[\w/%$](\S*[\w/=])?", value):
        return value
    if quote := next((quote for quote in "\"'" if quote not in value), None):
        return f"{quote}{value}{quote}"
    if re.fullmatch(r"[^\s\"'\u201c\u2018]\S*(?<![,;])", value):
        return value
    raise CannotCarry("it has both kinds of quote")


def _render(
    options: Options, lists: Mapping[tuple[str, str], Sequence[str]]
) -> tuple[str, dict[int, tuple[str, str]]]:
    """The text of our file, and for each line number the key in `options` that it came from."""
    lines = ["# Converted from Cyborg's configuration."]
    origins = {}
    keys = [*(key for key, (values, _) in options.items() if values), *lists]
    for group in dict.fromkeys(group for group, _ in keys):
        lines += ["", f"[{group}]"]
        for key in (key for key in keys if key[0] == group):
            if key in lists:
                line = f"{key[1]} = {', '.join(lists[key])}"
                lines += textwrap.wrap(
                    line,
                    100,
                    subsequent_indent="    ",
                    break_long_words=False,
                    break_on_hyphens=False,
                )
                continue
            for value in options[key][0]:
                lines.append(f"{key[1]} = {value}")
                origins[len(lines)] = key
    return "\n".join([*lines, ""]), origins


def _load(text: str) -> cfg.ConfigOpts:
    """Load the text as an agent would, but fail on a warning too. Its secrets stay in memory."""
    logger, warnings = logging.getLogger(loading.__package__), BufferingHandler(sys.maxsize)
    logger.addHandler(warnings)
    try:
        with os.fdopen(os.memfd_create("converted"), "w", encoding="utf-8") as copy:
            copy.write(text)
            copy.flush()
            conf = loading.read_files([f"/proc/self/fd/{copy.fileno()}"])
    finally:
        logger.removeHandler(warnings)
    if warnings.buffer:
        raise ConfigError(warnings.buffer[0].getMessage())
    return conf
