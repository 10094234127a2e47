"""Read the command line and the configuration files into a ConfigOpts of the caller's own."""

import argparse
import contextlib
import locale
import os
import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from oslo_config import cfg

import accel_agent
from accel_agent.config import file_reader, options
from accel_agent.config.checks import all_settings, values
from accel_agent.config.file_reader import Setting
from accel_drivers import ConfigError

PROJECT = "accel-agent"
_DEFAULT_DIRECTORY = Path("/etc/accel-agent")
_ANY_CASE = frozenset({"auth_strategy", "auth_type", "enabled_drivers", "hotplug_subsystems"})
_LISTS = {
    (group, opt.dest)
    for group, opts in options.GROUPS.items()
    for opt in opts
    if isinstance(opt, cfg.ListOpt)
}


class Conf(cfg.ConfigOpts):
    """A ConfigOpts that looks for files, such as the policy, beside the real configuration files.

    oslo.config itself sees only a cleaned copy of them, which it reads from a pipe.
    """

    directories: Sequence[Path] = ()

    def find_file(self, name: str) -> str | None:
        places = (directory / name for directory in (*self.directories, _DEFAULT_DIRECTORY))
        return next((str(place) for place in places if place.exists()), None)


def new_conf() -> Conf:
    conf = Conf()
    for group, opts in options.GROUPS.items():
        conf.register_opts(opts, None if group == "DEFAULT" else group)
    return conf


def split_sources(argv: Sequence[str], prog: str = PROJECT) -> tuple[list[Path], list[str]]:
    """The files that `--config-file` and `--config-dir` name, in order, and the other arguments.

    With neither, they are /etc/accel-agent/accel-agent.conf and accel-agent.conf.d/*.conf there.
    """
    parser = argparse.ArgumentParser(prog=prog, add_help=False, allow_abbrev=False)
    parser.add_argument("--config-file", dest="paths", action="append", type=_file)
    parser.add_argument("--config-dir", dest="paths", action="append", type=_directory)
    known, rest = parser.parse_known_args(argv)
    if known.paths is None:
        usual = {f"{PROJECT}.conf": _file, f"{PROJECT}.conf.d": _directory}
        places = {str(_DEFAULT_DIRECTORY / name): expand for name, expand in usual.items()}
        known.paths = [expand(name) for name, expand in places.items() if os.path.lexists(name)]
    return [path for paths in known.paths for path in paths], rest


def parse(conf: Conf, argv: Sequence[str], prog: str = PROJECT) -> cfg.ConfigOpts:
    paths, rest = split_sources(argv, prog)
    return load(conf, paths, rest, prog)


def read_files(names: Sequence[str] | None) -> cfg.ConfigOpts:
    return parse(new_conf(), [f"--config-file={name}" for name in names or ()])


def load(conf: Conf, paths: Sequence[Path], argv: Sequence[str], prog: str) -> cfg.ConfigOpts:
    settings = [_plain(setting) for path in paths for setting in file_reader.read(path)]
    values.check_variables(settings, set(conf))
    with _as_file(b"".join(map(_encoded, settings))) as name:
        try:
            conf(
                list(argv),
                project=PROJECT,
                prog=prog,
                version=accel_agent.__version__,
                default_config_files=[name],
                default_config_dirs=[],
            )
        except cfg.Error as error:
            raise ConfigError(str(error).replace(name, "the configuration")) from None
    conf.directories = [path.resolve().parent for path in reversed(paths)]
    all_settings.check(conf, settings, prog)
    return conf


def _encoded(setting: Setting) -> bytes:
    """The setting as lines for oslo.config, in the locale's encoding, which it reads them in."""
    # oslo.config strips one pair of quotes from the first line. Add a pair, so that any quotes in
    # the value itself survive.
    first, *more = setting.value.split("\n")
    lines = [f"[{setting.section}]", f'{setting.name} = "{first}"', *(f" {line}" for line in more)]
    try:
        return "\n".join([*lines, ""]).encode(locale.getpreferredencoding(False))
    except UnicodeEncodeError:
        raise ConfigError(f"{setting} needs a UTF-8 locale, such as C.UTF-8") from None


@contextlib.contextmanager
def _as_file(content: bytes) -> Iterator[str]:
    """A path that can be read once. It is a pipe, so that the secrets reach no disk."""
    reader, writer = os.pipe()

    def feed() -> None:
        with contextlib.suppress(BrokenPipeError), os.fdopen(writer, "wb") as pipe:
            pipe.write(content)

    feeder = threading.Thread(target=feed, name="config")
    feeder.start()
    try:
        yield f"/proc/self/fd/{reader}"
    finally:
        os.close(reader)
        feeder.join()


def _file(name: str) -> list[Path]:
    return [Path(name).expanduser()]


def _directory(name: str) -> list[Path]:
    # Avoid glob(), which would treat an unreadable directory as an empty one.
    try:
        return sorted(p for p in Path(name).expanduser().iterdir() if p.name.endswith(".conf"))
    except OSError as error:
        raise ConfigError(f"cannot list the directory {name}: {error.strerror}") from None


def _plain(setting: Setting) -> Setting:
    value = setting.value.lower() if setting.name in _ANY_CASE else setting.value
    if (setting.section, setting.name) in _LISTS:
        value = ",".join(re.findall(r"[^\s,;\"'\[\]]+", value))
    return replace(setting, value=value)
