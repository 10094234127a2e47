"""Calls accel-agent's API with the user's own token, and never keeps a page waiting for long."""

from __future__ import annotations

import logging
import threading
import time
from concurrent import futures
from typing import Any
from urllib.parse import quote

import requests
from django.conf import settings
from django.http import HttpRequest
from horizon import exceptions
from openstack_dashboard.api import base

LOG = logging.getLogger(__name__)

Json = dict[str, Any]

SERVICE_TYPE = "accelerator"
#: How long all calls for one page may take together. It leaves time to show the page within 10 s.
SECONDS = 8


class ApiError(Exception):
    """A call failed. The message is for the user, and never has the API's address."""


class Api:
    """The API as the user of one page sees it. A path is given in parts, below `/accel`."""

    def __init__(self, request: HttpRequest) -> None:
        self._request = request
        self._deadline = time.monotonic() + SECONDS
        #: What the answers so far have warned of, such as that Placement did not answer.
        self.warnings: list[str] = []

    def get(self, *path: str, **query: object) -> Json:
        """Parameters that are None or empty are left out."""
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return self.call("GET", "accel", *path, params=given)

    def post(self, *path: str, **body: object) -> Json:
        return self.call("POST", "accel", *path, json=body)

    def call(self, method: str, *path: str, **arguments: Any) -> Json:
        """Unlike in `get` and `post`, the path starts at the catalog's endpoint."""
        url = "/".join([self._endpoint(), *(quote(part, safe="") for part in path)])
        try:
            response = self._send(method, url, arguments)
        except (futures.TimeoutError, requests.Timeout):
            LOG.warning("%s %s had no answer within %d s", method, url, SECONDS)
            message = f"The accelerator service did not answer within {SECONDS} seconds."
            if method != "GET" and not arguments.get("json", {}).get("dry_run"):
                message += " It may still make the change: reload the page before you try again."
            raise ApiError(message) from None
        except OSError as error:  # Among them are all of requests' errors.
            LOG.warning("%s %s failed: %s", method, url, error)
            is_tls = isinstance(error, requests.exceptions.SSLError)
            cause = "has a certificate that Horizon does not trust" if is_tls else "is unreachable"
            raise ApiError(
                f"The accelerator service {cause}. An operator finds the cause in Horizon's log."
            ) from None
        answer = _decoded(response)
        self.warnings += [each for each in answer.get("warnings", ()) if each not in self.warnings]
        return answer

    def _endpoint(self) -> str:
        try:
            return str(base.url_for(self._request, SERVICE_TYPE)).rstrip("/")
        except exceptions.ServiceCatalogException:
            raise ApiError(
                f"The catalog has no {settings.OPENSTACK_ENDPOINT_TYPE} for the accelerator "
                "service in this region. An operator must add that endpoint."
            ) from None

    def _send(self, method: str, url: str, arguments: Json) -> requests.Response:
        """Wait in this thread while another makes the call.

        The timeout of requests applies to each read, so it would never end an answer that arrives
        one byte at a time.
        """
        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise futures.TimeoutError
        token = self._request.user.token.id
        verify = not settings.OPENSTACK_SSL_NO_VERIFY and (settings.OPENSTACK_SSL_CACERT or True)
        outcome: futures.Future[requests.Response] = futures.Future()

        def send() -> None:
            try:
                response = requests.request(
                    method,
                    url,
                    headers={"X-Auth-Token": token, "Accept": "application/json"},
                    verify=verify,
                    timeout=seconds,
                    allow_redirects=False,  # A redirect would take the token to another server.
                    **arguments,
                )
            except Exception as error:
                outcome.set_exception(error)
            else:
                outcome.set_result(response)

        threading.Thread(target=send, name="accel-api-call", daemon=True).start()
        return outcome.result(seconds)


def _decoded(response: requests.Response) -> Json:
    status = response.status_code
    try:
        body = response.json()
    except ValueError:
        body = None
    if 200 <= status < 300 and isinstance(body, dict):
        return body
    if status == 401:
        raise ApiError("The accelerator service refused your token. Sign out, and sign in again.")
    error = body.get("error") if isinstance(body, dict) else None
    if not (isinstance(error, dict) and "error_code" in error):
        # It came from a proxy, or from another service that the catalog names, such as Cyborg.
        raise ApiError(
            f"The accelerator service gave an answer that is not accel-api's (HTTP {status}). An "
            "operator must check that accel-api runs at the catalog's endpoint."
        )
    verb = "failed" if status >= 500 else "refused"
    raise ApiError(f"The accelerator service {verb}: {error['message']}")
