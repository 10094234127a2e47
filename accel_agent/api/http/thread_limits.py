"""Give each kind of call its own share of the server's threads, which is called a lane.

While the conductor is slow, for example, binds fill only their lane, and reads are still answered.
"""

import threading
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from oslo_context import context
from oslo_log import log

from accel_agent.api.http.errors import error_body
from accel_agent.api.http.route import PUBLIC_PATHS

LOG = log.getLogger(__name__)

#: For each lane, how many calls run at once and how many more may wait. A waiting call holds a
#: thread too. Binds get the most, because one that programs an FPGA takes minutes.
LIMITS = {
    "public": (4, 60),
    "requests": (16, 112),
    "binds": (64, 192),
    "reads": (16, 64),
    "changes": (32, 48),
}
#: Four more threads than the lanes can hold, to send refusals when every lane is full.
THREADS = sum(map(sum, LIMITS.values())) + 4


def limited(app: WSGIApplication) -> WSGIApplication:
    running = {lane: threading.Semaphore(limits[0]) for lane, limits in LIMITS.items()}
    admitted = {lane: threading.Semaphore(sum(limits)) for lane, limits in LIMITS.items()}

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        lane = _lane(environ["REQUEST_METHOD"], environ["PATH_INFO"])
        if not admitted[lane].acquire(blocking=False):
            return _refuse(lane, start_response)
        try:
            with running[lane]:
                return app(environ, start_response)
        finally:
            admitted[lane].release()

    return application


def _lane(method: str, path: str) -> str:
    if path.rstrip("/") in PUBLIC_PATHS:
        return "public"
    # Nova and Neutron call only these paths. Of their calls, just those that bind and unbind
    # wait for the conductor.
    path = path.lstrip("/").removeprefix("v2/")
    if path.startswith(("accelerator_requests", "device_profiles", "accel/compute_drivers")):
        return "binds" if method in ("PATCH", "DELETE", "PUT") else "requests"
    return "reads" if method == "GET" else "changes"


def _refuse(lane: str, start_response: StartResponse) -> list[bytes]:
    request_id = context.RequestContext().request_id
    problem = f"{sum(LIMITS[lane])} calls of this kind are under way already: try again"
    LOG.warning("Refused a call in the lane %r: %s", lane, problem)
    headers = [("Content-Type", "application/json"), ("X-OpenStack-Request-ID", request_id)]
    start_response("503 Service Unavailable", headers)
    return [error_body(503, problem)]
