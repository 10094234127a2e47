"""HTTP to other OpenStack services, through openstacksdk."""

from typing import Any

import openstack.connection
import openstack.proxy
from keystoneauth1 import exceptions, loading
from oslo_config import cfg
from oslo_context import context
from requests import RequestException, Response

import accel_agent
from accel_agent.common.errors import Refusing, Unavailable
from accel_drivers import ConfigError
from accel_drivers.names import printable

#: Option group to service type.
SERVICE_TYPES = {"placement": "placement", "nova": "compute", "glance": "image"}
DEFAULT_TIMEOUT = 15
#: What Keystone's libraries raise when a token or a version document has an unexpected form.
ODD_ANSWER = (LookupError, TypeError, ValueError, AttributeError, RecursionError)


def options(group: str) -> list[cfg.Opt]:
    opts = [
        *loading.get_session_conf_options(),
        *loading.get_auth_common_conf_options(),
        *loading.get_adapter_conf_options(include_deprecated=False),
    ]
    cfg.set_defaults(
        opts,
        timeout=DEFAULT_TIMEOUT,
        service_type=SERVICE_TYPES[group],
        valid_interfaces=["internal", "public"],
    )
    # The API versions are fixed in our code, so they are not offered as options.
    return [opt for opt in opts if opt.dest not in ("version", "min_version", "max_version")]


def settings_of(conf: cfg.ConfigOpts, group: str) -> Any:
    if group not in conf:
        conf.register_opts(options(group), group)
    return conf[group]


def is_configured(conf: cfg.ConfigOpts, group: str) -> bool:
    settings = settings_of(conf, group)
    return bool(settings.auth_type or settings.auth_section)


class ServiceClient:
    """An HTTP client for one service. Creating it sends no request, so the service may be down."""

    def __init__(self, conf: cfg.ConfigOpts, group: str, microversion: str | None = None) -> None:
        self.name = group.capitalize()
        if not is_configured(conf, group):
            raise ConfigError(
                f"[{group}] auth_type is not set: give the credentials for {self.name} there"
            )
        try:
            loading.register_auth_conf_options(conf, group)  # In the auth_section too, if set.
            session = loading.load_session_from_conf_options(
                conf,
                group,
                auth=loading.load_auth_from_conf_options(conf, group),
                app_name="accel-agent",
                app_version=accel_agent.__version__,
            )
        except (exceptions.ClientException, cfg.Error, TypeError) as error:
            raise ConfigError(f"[{group}]: {error}") from None
        # Keep the connection alive here, since the proxy has only a weak reference to it.
        self._connection = openstack.connection.Connection(session=session)
        settings = conf[group]
        # Make our own proxy: the connection's ready-made ones send a version discovery request.
        self._proxy = openstack.proxy.Proxy(
            self._connection.session,
            service_type=settings.service_type,
            service_name=settings.service_name,
            interface=settings.valid_interfaces,
            region_name=settings.region_name,
            endpoint_override=settings.endpoint_override,
            default_microversion=microversion,
            connect_retries=settings.connect_retries,
            connect_retry_delay=settings.connect_retry_delay,
            status_code_retries=settings.status_code_retries,
            status_code_retry_delay=settings.status_code_retry_delay,
            retriable_status_codes=settings.retriable_status_codes,
        )

    def request(self, method: str, path: str, **arguments: Any) -> Response:
        """Return the response, whatever its status. Raise Unavailable if there is no response."""
        request = context.get_current()
        try:
            return self._proxy.request(
                path, method, global_request_id=request.global_id if request else None, **arguments
            )
        except (exceptions.ConnectionError, RequestException) as error:
            # Use the root cause. The library's own message differs with each try, so the same
            # outage would be logged again and again.
            raise Unavailable(f"{self.name} cannot be reached: {_root_cause(error)}") from error
        except exceptions.ClientException as error:
            is_refusal = isinstance(error, exceptions.Unauthorized | exceptions.Forbidden)
            kind = Refusing if is_refusal else Unavailable
            raise kind(f"{self.name} cannot be used: {_without_id(error)}") from error
        except ODD_ANSWER as error:
            raise Unavailable(
                f"{self.name} cannot be used: Keystone's address answered, but not as Keystone does"
            ) from error


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return printable(getattr(error, "strerror", None) or error, 200)


def _without_id(error: Exception) -> str:
    return printable(str(error).partition(" (Request-ID")[0], 300)
