"""Read the command line and the configuration files into a ConfigOpts of the caller's own."""

from collections.abc import Sequence

from oslo_config import cfg

import accel_agent
from accel_agent.config import options
from accel_agent.errors import ConfigError

PROJECT = "accel-agent"


def new_conf() -> cfg.ConfigOpts:
    conf = cfg.ConfigOpts()
    for group, opts in options.GROUPS.items():
        conf.register_opts(opts, None if group == "DEFAULT" else group)
    return conf


def parse(conf: cfg.ConfigOpts, argv: Sequence[str], prog: str = PROJECT) -> cfg.ConfigOpts:
    """Without `--config-file`, /etc/accel-agent/accel-agent.conf is read if it exists."""
    try:
        conf(
            list(argv),
            project=PROJECT,
            prog=prog,
            version=accel_agent.__version__,
            validate_default_values=True,
        )
    except (cfg.Error, OSError, UnicodeError) as error:
        raise ConfigError(str(error)) from None
    check(conf)
    return conf


def read_files(files: Sequence[str] | None) -> cfg.ConfigOpts:
    return parse(new_conf(), [f"--config-file={file}" for file in files or ()])


def check(conf: cfg.ConfigOpts) -> None:
    """oslo.config converts a value when it is first used, which would be too late to refuse it."""
    for group, opts in options.GROUPS.items():
        values = conf if group == "DEFAULT" else conf[group]
        for opt in opts:
            try:
                values[opt.dest]
            except (cfg.Error, ValueError) as error:
                raise ConfigError(f"[{group}] {opt.dest}: {error}") from None
