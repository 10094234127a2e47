"""The WSGI application: request IDs, then CORS, then authentication, then the routes."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from types import SimpleNamespace
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import falcon
from oslo_config import cfg
from oslo_context.context import RequestContext
from oslo_log import log
from oslo_policy import opts as policy_options

from accel_agent.api import routes
from accel_agent.api.http import auth, bodies, cors, microversions
from accel_agent.api.http.call import Call
from accel_agent.api.http.errors import error_body
from accel_agent.api.http.neighbours import Connections
from accel_agent.api.http.policy import Policy
from accel_agent.api.http.route import PUBLIC_PATHS, Route
from accel_agent.common import inputs
from accel_agent.common.errors import AccelError, Invalid, Unavailable
from accel_agent.db.database import Database
from accel_agent.placement.client import Placement
from accel_agent.rpc.interfaces import Operations
from accel_drivers.names import printable

LOG = log.getLogger(__name__)

#: The limit for a field of the path or a value of the query. It leaves room for 1,000 UUIDs.
_MAX_ARGUMENT_LENGTH = 40_000
_REQUEST_ID = re.compile(r"req-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
#: The key in the WSGI environment under which an error's message is kept for the log.
_REFUSAL = "accel.refusal"


def list_opts() -> list[tuple[Any, list[cfg.Opt]]]:
    """The options of the libraries that the API uses, for the sample configuration."""
    return [auth.keystone_options(), cors.options(), *policy_options.list_opts()]


def create_app(
    conf: cfg.ConfigOpts,
    database: Database,
    operations: Operations,
    placement: Placement,
    *,
    remote_conductor: bool = False,
    check_broker: Callable[[], None] | None = None,
) -> WSGIApplication:
    """With `remote_conductor`, answers warn when no conductor has written a heartbeat lately."""
    services = database, operations, placement, Connections(conf)
    settings = Policy(conf), conf.api.max_unbound_requests, remote_conductor, check_broker
    new_call = partial(Call, *services, *settings)
    public = _falcon_app(routes.PUBLIC, new_call, [""])
    guarded = auth.authenticated(conf, _falcon_app(routes.GUARDED, new_call, ["/v2", ""]))
    public, guarded = cors.allowing(conf, public), cors.allowing(conf, guarded)

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        is_public = environ.get("PATH_INFO", "").rstrip("/") in PUBLIC_PATHS
        start_response = _traced(environ, start_response, log.DEBUG if is_public else log.INFO)
        return (public if is_public else guarded)(environ, start_response)

    return application


def _traced(environ: WSGIEnvironment, start_response: StartResponse, level: int) -> StartResponse:
    """Give the request its ID, return that to the caller, and log the answer."""
    given = environ.get("HTTP_X_OPENSTACK_REQUEST_ID", "")
    context = RequestContext(global_request_id=given if _REQUEST_ID.fullmatch(given) else None)
    environ["openstack.request_id"] = context.request_id
    environ["openstack.global_request_id"] = context.global_request_id
    path = "?".join(filter(None, [environ.get("PATH_INFO"), environ.get("QUERY_STRING")]))
    line = printable(f"{environ.get('REMOTE_ADDR')} {environ['REQUEST_METHOD']} {path}", 300)
    started = time.monotonic()

    def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
        why = f": {printable(environ[_REFUSAL])}" if _REFUSAL in environ else ""
        loudness = log.WARNING if why and status.startswith("5") else level
        LOG.log(loudness, "%s: %s in %.3f s%s", line, status, time.monotonic() - started, why)
        headers = [*headers, ("X-OpenStack-Request-ID", context.request_id)]
        return start_response(status, headers, *error)

    return start


def _falcon_app(
    table: list[Route], new_call: Callable[..., Call], prefixes: list[str]
) -> WSGIApplication:
    app = falcon.App()
    app.req_options.strip_url_path_trailing_slash = True
    app.add_error_handler(falcon.HTTPError, _answer_error)
    app.add_error_handler(Exception, _answer_error)
    responders: dict[str, dict[str, Any]] = defaultdict(dict)
    for route in table:
        responders[route.template][f"on_{route.method.lower()}"] = partial(_serve, route, new_call)
    for path, by_method in responders.items():
        for prefix in prefixes:
            app.add_route(prefix + path, SimpleNamespace(**by_method))
    return app


def _serve(
    route: Route,
    new_call: Callable[..., Call],
    http: falcon.Request,
    response: falcon.Response,
    /,
    **fields: str,
) -> None:
    response.vary = [microversions.VERSION_HEADER]
    response.set_header("OpenStack-API-Minimum-Version", microversions.VERSIONS[0])
    response.set_header("OpenStack-API-Maximum-Version", microversions.VERSIONS[-1])
    minor = microversions.minor_version(http.get_header(microversions.VERSION_HEADER))
    version = f"{microversions.SERVICE_TYPE} {microversions.VERSIONS[minor]}"
    response.set_header(microversions.VERSION_HEADER, version)

    # Nothing has checked the token on a public route, so headers such as X-Roles may be forged.
    environ = http.env if route.rule else {k: v for k, v in http.env.items() if "HTTP_" not in k}
    call = new_call(http, RequestContext.from_environ(environ), minor, {})
    if route.rule:
        call.require(route.rule)
        call.query.update(_query(route, http))
    arguments: dict[str, Any] = {
        name: _argument(value, f"the {name} in the path") for name, value in fields.items()
    }
    if route.body:
        arguments["body"] = bodies.read(http, route.body)
    try:
        body = route.handler(call, **arguments)
    except Unavailable as error:
        if not route.rule or error.error_code or call.may("request:read_host"):
            raise
        # The error may hold the address of the database or the broker, which tenants must not see.
        http.env[_REFUSAL] = str(error)
        raise Unavailable(
            "a service behind the API did not answer: try again, or give an operator the "
            f"request ID {http.env['openstack.request_id']}"
        ) from None
    response.status = route.status
    if body is not None:
        response.data = json.dumps(body, check_circular=False).encode()


def _query(route: Route, http: falcon.Request) -> dict[str, str]:
    query = {}
    for name, value in http.params.items():
        if name not in route.query:
            known = ", ".join(route.query) or "none"
            raise Invalid(f"unknown query parameter {inputs.shown(name)}; this takes {known}")
        if isinstance(value, list):
            raise Invalid(f"the query parameter {name} is given twice")
        query[name] = _argument(value, name)
    return query


def _argument(value: str, what: str) -> str:
    return inputs.line(value, what, _MAX_ARGUMENT_LENGTH, empty=True)


def _answer_error(
    http: falcon.Request, response: falcon.Response, error: Exception, fields: dict[str, Any]
) -> None:
    if isinstance(error, AccelError):
        status, message = error.status, str(error)
        http.env.setdefault(_REFUSAL, message)
    elif isinstance(error, falcon.HTTPError):
        response.set_headers(error.headers or {})
        status = error.status_code
        message = error.description or printable(f"there is no {http.method} {http.path}", 300)
    else:
        LOG.error("A request failed", exc_info=error)
        status = 500
        message = f"an unexpected error: see {http.env['openstack.request_id']} in the API's log"
    response.status = status
    response.data = error_body(status, message, getattr(error, "error_code", None))
