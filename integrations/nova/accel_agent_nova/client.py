"""The compute driver's calls to accel-agent's API."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from keystoneauth1 import exceptions, loading
from oslo_config import cfg

#: An accelerator request, as the API shows it to this driver.
Request = dict[str, Any]

_REQUESTS = "/accelerator_requests"
_HEADER = "X-Accel-Compute-Driver"
_CONNECT_SECONDS, _ANSWER_SECONDS = 5, 60
#: A bind may take accel-agent's `bind_timeout`, which is 240 s by default, and a minute more.
_BIND_SECONDS = 300
#: The refusals that end by themselves, apart from those with a status of 500 or more.
_PASSING = ("accel.concurrent_update", "accel.bind_in_progress")


class Refused(Exception):
    """A call failed. The message may name hosts and devices, so tenants get only the `code`."""

    def __init__(self, message: str, code: str, passing: bool) -> None:
        super().__init__(message)
        self.code = code
        #: Whether trying again later may help, as after an outage.
        self.passing = passing


def connect(conf: cfg.ConfigOpts) -> Any:
    """Log in as [service_user], because no user's token exists when the host boots."""
    auth = loading.load_auth_from_conf_options(conf, "service_user")
    if auth is None:
        raise cfg.RequiredOptError("auth_type", cfg.OptGroup("service_user"))
    session = loading.load_session_from_conf_options(
        conf, "cyborg", auth=auth, timeout=_ANSWER_SECONDS
    )
    return loading.load_adapter_from_conf_options(conf, "cyborg", session=session, raise_exc=False)


class Client:
    """All calls are about one compute node, and raise Refused."""

    def __init__(self, conf: cfg.ConfigOpts, node: str) -> None:
        self._adapter = connect(conf)
        self._bind_seconds = conf.cyborg.timeout or _BIND_SECONDS
        self._path = f"/accel/compute_drivers/{node}"
        self.node = node

    def announce(self, libvirt_version: str, stopping: bool = False) -> None:
        body = {"libvirt_version": libvirt_version, "stopping": stopping}
        # A stop must not wait long for an API that hangs.
        self._call("PUT", self._path, _CONNECT_SECONDS if stopping else _ANSWER_SECONDS, json=body)

    def requests(self, instance: str) -> list[Request]:
        answer = self._call("GET", _REQUESTS, _ANSWER_SECONDS, params={"instance": instance})
        return _listed(answer)

    def bind(self, instance: str, profile: str | None, migration: str | None) -> list[Request]:
        path, body = (
            f"{self._path}/instances/{instance}",
            {"profile": profile, "migration": migration},
        )
        return _listed(self._call("PUT", path, self._bind_seconds, json=body))

    def release(self, requests: Iterable[Request]) -> None:
        if uuids := [each["uuid"] for each in requests if "companion_of" not in each]:
            self._call("DELETE", _REQUESTS, _ANSWER_SECONDS, params={"arqs": ",".join(uuids)})

    def release_everywhere(self, instance: str) -> None:
        self._call("DELETE", _REQUESTS, _ANSWER_SECONDS, params={"instance": instance})

    def _call(self, method: str, path: str, seconds: float, **arguments: Any) -> Any:
        arguments.update(headers={_HEADER: self.node}, timeout=(_CONNECT_SECONDS, seconds))
        try:
            response = self._adapter.request(path, method, **arguments)
        except exceptions.ClientException as error:
            is_login = isinstance(error, exceptions.Unauthorized)
            raise Refused(str(error), "accel.unavailable", passing=not is_login) from error
        status = response.status_code
        if status < 300:
            return response
        try:
            body = response.json()["error"]
            message, code = body["message"], body["error_code"]
        except (ValueError, KeyError, TypeError):  # The answer is a proxy's.
            message, code = "it gave no reason", "accel.unavailable"
        passing = status >= 500 or code in _PASSING
        raise Refused(f"accel-agent's API answered {status}: {message}", code, passing)


def _listed(response: Any) -> list[Request]:
    requests: list[Request] = response.json()["arqs"]
    # An API of release 2.0 ignores our header, and lists requests without their cards' identities.
    if any("card_lost" not in each for each in requests):
        problem = f"accel-agent's API is too old, or a proxy drops the header {_HEADER}"
        raise Refused(problem, "accel.unsupported_version", passing=False)
    return requests
