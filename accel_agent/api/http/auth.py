"""Authenticate the caller, by Keystone or by noauth, and set the headers for oslo.context."""

import copy
import ipaddress
import re
from collections.abc import Iterable
from http import HTTPStatus
from typing import cast
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from keystoneauth1 import exceptions
from oslo_config import cfg
from oslo_log import log

from accel_agent.api.http.errors import Forbidden, Unauthorized, error_body
from accel_agent.common.clients import ODD_ANSWER
from accel_agent.common.errors import AccelError
from accel_drivers import ConfigError
from accel_drivers.names import control_in, printable

LOG = log.getLogger(__name__)

_KEYSTONE_ID = re.compile(r"[0-9a-f]{32}|[0-9a-f]{64}")
_GROUP = "keystone_authtoken"
_DEFAULTS = {
    "http_connect_timeout": 15,
    "service_token_roles_required": True,
    "service_type": "accelerator",
}
_IDENTITY_HEADER = re.compile(
    r"HTTP_(X_(SERVICE_)?(USER|PROJECT|TENANT|DOMAIN|ROLE)|OPENSTACK_SYS)"
)


def authenticated(conf: cfg.ConfigOpts, app: WSGIApplication) -> WSGIApplication:
    return _NoAuth(app) if conf.api.auth_strategy == "noauth" else _keystone(conf, app)


def keystone_options() -> tuple[str, list[cfg.Opt]]:
    from keystonemiddleware import opts

    options = copy.deepcopy(dict(opts.list_auth_token_opts())[_GROUP])
    cfg.set_defaults(options, **_DEFAULTS)
    return _GROUP, options


def _keystone(conf: cfg.ConfigOpts, app: WSGIApplication) -> WSGIApplication:
    # Imported here because it takes most of a second, which noauth need not pay.
    from keystonemiddleware import auth_token
    from webob.exc import HTTPException, HTTPServiceUnavailable

    class Tokens(auth_token.AuthProtocol):  # type: ignore[misc]
        def process_request(self, request: object) -> object:
            """Give keystonemiddleware's refusals the same JSON body as the API's other errors."""
            try:
                return super().process_request(request)
            except HTTPException as error:
                refusal = error
            except (exceptions.ClientException, *ODD_ANSWER) as error:
                LOG.warning("Keystone's answer cannot be used: %s", printable(repr(error), 200))
                refusal = HTTPServiceUnavailable()
            status = refusal.status_int
            problem = "give a valid token" if status == 401 else "Keystone cannot be used"
            refusal.content_type, refusal.body = "application/json", error_body(status, problem)
            raise refusal

    for group, options in auth_token.list_opts():
        conf.register_opts(options, group)
    for name, default in _DEFAULTS.items():
        conf.set_default(name, default, _GROUP)
    if not (conf[_GROUP].auth_type or conf[_GROUP].auth_section):
        raise ConfigError(
            f"[{_GROUP}] auth_type is not set: give the credentials with which to validate tokens"
        )
    try:
        app = _ServiceUsers(app, conf.api.service_users)
        return cast(WSGIApplication, Tokens(app, {"oslo_config_config": conf}))
    except (exceptions.ClientException, cfg.Error, TypeError) as error:
        raise ConfigError(f"[{_GROUP}]: {error}") from None


def is_loopback(address: str) -> bool:
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return False
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_loopback


def _refuse(error: AccelError, start_response: StartResponse) -> Iterable[bytes]:
    status = f"{error.status} {HTTPStatus(error.status).phrase}"
    start_response(status, [("Content-Type", "application/json")])
    return [error_body(error.status, str(error))]


class _ServiceUsers:
    """Honour the service role only for the users in [api] service_users.

    The agents' user has that role too, to write to Placement. Its password is on every compute
    node, and must not be enough to bind devices.
    """

    def __init__(self, app: WSGIApplication, users: Iterable[str]) -> None:
        self._app = app
        self._ids = {user.lower() for user in users}
        # An entry that looks like an ID is never matched as a name. Otherwise a user whose name is
        # a service user's ID would pass as that user.
        self._names = {user for user in self._ids if not _KEYSTONE_ID.fullmatch(user)}

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # An unlisted user's service token is refused. If it were only ignored, Nova would not see
        # the requests that an admin made for an instance, and would start it without its devices.
        if "HTTP_X_SERVICE_USER_ID" in environ and not self._lists(environ, "HTTP_X_SERVICE_USER"):
            user = printable(environ.get("HTTP_X_SERVICE_USER_NAME"))
            problem = f"the service token's user, {user}, is not in [api] service_users"
            LOG.warning("Refusing a call, because %s", problem)
            return _refuse(Forbidden(problem), start_response)
        if not self._lists(environ, "HTTP_X_USER"):
            roles = environ.get("HTTP_X_ROLES", "").split(",")
            environ["HTTP_X_ROLES"] = ",".join(r for r in roles if r.strip().lower() != "service")
        return self._app(environ, start_response)

    def _lists(self, environ: WSGIEnvironment, user: str) -> bool:
        user_id, name = (environ.get(f"{user}_{part}", "").lower() for part in ("ID", "NAME"))
        return user_id in self._ids or name in self._names


class _NoAuth:
    """Trusts the caller: the token is `user` or `user:project`, and X-Roles gives the roles."""

    def __init__(self, app: WSGIApplication) -> None:
        self._app = app

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            identity = _believed_identity(environ)
        except AccelError as error:
            return _refuse(error, start_response)
        for name in list(filter(_IDENTITY_HEADER.match, environ)):
            del environ[name]
        environ.update(identity)
        return self._app(environ, start_response)


def _believed_identity(environ: WSGIEnvironment) -> dict[str, str]:
    proxied = "HTTP_FORWARDED" in environ or "HTTP_X_FORWARDED_FOR" in environ
    if proxied or not is_loopback(environ.get("REMOTE_ADDR", "")):
        raise Forbidden("with [api] auth_strategy = noauth, only callers on loopback are served")
    token = environ.get("HTTP_X_AUTH_TOKEN", "")
    if not token or len(token) > 255 or control_in(token):
        raise Unauthorized("give a token in X-Auth-Token: `admin`, or `user:project`")
    user, _, project = token.partition(":")
    return {
        "HTTP_X_USER_ID": user,
        "HTTP_X_PROJECT_ID": project or user,
        "HTTP_X_ROLES": environ.get("HTTP_X_ROLES", "admin" if user == "admin" else "member"),
        "HTTP_X_SERVICE_ROLES": "service" if environ.get("HTTP_X_SERVICE_TOKEN") else "",
    }
