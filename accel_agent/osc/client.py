"""Calls to the routes under /v2/accel."""

import logging
import sys
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from osc_lib.exceptions import CommandError

from accel_drivers.names import control_in, printable

LOG = logging.getLogger(__name__)

Json = dict[str, Any]

_LONGEST_TEXT = 10_000


class NotAllowed(CommandError):
    """The API works, and its policy does not let this user make the call."""


class Client:
    """The client of the API. It escapes control characters, so its answers are safe to print."""

    def __init__(self, proxy: Any) -> None:
        self._proxy = proxy
        self._warned: set[str] = set()

    def call(self, method: str, *path: str, **arguments: Any) -> Json:
        url = "/".join(["/accel", *(quote(part.strip(), safe="@:") for part in path)])
        response = self._proxy.request(url, method, **arguments)
        try:
            body: Json = escaped(response.json())
            if not response.ok:
                kind = NotAllowed if response.status_code in (401, 403) else CommandError
                raise kind(f"{body['error']['message']} (HTTP {response.status_code})")
        except (ValueError, LookupError, TypeError):
            raise CommandError(
                f"{response.url} answered HTTP {response.status_code}, but not as accel-api does: "
                "check the catalog's accelerator endpoint, and any proxy in front of it"
            ) from None
        for warning in body.get("warnings", ()):
            if warning not in self._warned:
                self._warned.add(warning)
                LOG.warning("%s", warning)
        return body

    def everything(self, path: str, key: str, **filters: object) -> list[Json]:
        """The entries of all pages."""
        entries: list[Json] = []
        query = {name: value for name, value in filters.items() if value is not None}
        while True:
            page = self.call("GET", path, params=query)
            entries += page[key]
            show_progress(f"{len(entries)} {key}" if "next" in page else "")
            if "next" not in page:
                return entries
            query = dict(parse_qsl(urlsplit(page["next"]).query))


def show_progress(text: str) -> None:
    """Overwrite the progress line, if standard error is a terminal. Empty text clears it."""
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def escaped(value: Any) -> Any:
    """Decoded JSON with the control characters of all its strings escaped."""
    if isinstance(value, str):
        return printable(value, _LONGEST_TEXT) if control_in(value) else value
    if isinstance(value, dict):
        return {escaped(key): escaped(member) for key, member in value.items()}
    return [escaped(member) for member in value] if isinstance(value, list) else value
