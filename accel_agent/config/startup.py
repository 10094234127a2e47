"""What every service does first: read its options, and start logging."""

from collections.abc import Sequence

from oslo_config import cfg
from oslo_log import log

from accel_agent.config import loading
from accel_drivers import ConfigError

#: Quieten the libraries that log every retry. Our services log only once when a connection is lost,
#: and once when it is back.
_QUIET = [
    "alembic=WARN",
    "amqp=CRITICAL",
    "keystoneauth=ERROR",
    "openstack=ERROR",
    "oslo.messaging=CRITICAL",
    "oslo_messaging=CRITICAL",
    "oslo_db=CRITICAL",
    "sqlalchemy=CRITICAL",
    "stevedore=ERROR",
    "urllib3.connectionpool=ERROR",
]


def read_options(prog: str, argv: Sequence[str], *cli_options: cfg.Opt) -> cfg.ConfigOpts:
    conf = loading.new_conf()
    conf.register_cli_opts(list(cli_options))
    log.register_options(conf)
    conf.set_default("default_log_levels", [*log.get_default_log_levels(), *_QUIET])
    conf.set_default("use_stderr", True)
    return loading.parse(conf, argv, prog)


def configure(prog: str, argv: Sequence[str], *cli_options: cfg.Opt) -> cfg.ConfigOpts:
    """Read a service's options, and start its logging."""
    conf = read_options(prog, argv, *cli_options)
    if conf.log_file or conf.log_dir or conf.use_journal or conf.use_syslog:
        conf.set_default("use_stderr", False)
    try:
        log.setup(conf, loading.PROJECT)
    except OSError as error:
        raise ConfigError(f"cannot start logging: {error}") from None
    return conf
