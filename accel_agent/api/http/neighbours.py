"""Ask Nova and Keystone for a caller: with the caller's own token, and for a limited time."""

import contextlib
import functools
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, TypeVar

from keystoneauth1 import exceptions, token_endpoint
from oslo_config import cfg
from oslo_log import log
from requests import Response

from accel_agent.common import clients, responses
from accel_agent.common.deadlines import Bounded
from accel_agent.common.errors import Unavailable

LOG = log.getLogger(__name__)

T = TypeVar("T")
Entry = TypeVar("Entry", covariant=True)

#: A list is read for this many pages at most, so the calls do not grow with the cloud.
MOST_PAGES = 5
#: How many calls to one service may still hang after their deadlines, before others fail at once.
_MOST_STUCK = 16


class Absent(Unavailable):
    """The cloud has no such service for this caller, as in `accel standalone`."""


class Listing(Protocol[Entry]):
    """One page of a service's list."""

    @property
    def entries(self) -> Sequence[Entry]: ...

    @property
    def marker(self) -> str | None:
        """Where the next page starts, or None on the last."""


@dataclass(frozen=True)
class Caller:
    #: keystonemiddleware's plug-in for the request's token, or None without Keystone.
    auth: Any
    project_id: str | None
    project_name: str | None
    #: Whether the caller may see all projects, and errors that have a service's address.
    is_operator: bool
    #: Collects what the answer lacks because a service did not tell.
    warnings: list[str]


class Connections:
    """The clients that all calls of one API process share."""

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        self.conf = conf
        self.client = functools.cache(self._new_client)
        self.bounds = {name: Bounded(name, _MOST_STUCK) for name in ("Nova", "Keystone")}
        #: The services with a section of their own. The others use the settings of [placement].
        self.sections = defaultdict(lambda: "placement")
        if clients.is_configured(conf, "nova"):
            self.sections["Nova"] = "nova"

    def _new_client(self, name: str) -> clients.ServiceClient:
        client = clients.ServiceClient(self.conf, self.sections[name])
        client.name = name
        return client


class Neighbour:
    """One service during one call of our API. Its errors are fit to be shown to that caller.

    Without Keystone nobody has a token, so an operator's questions go out as the user in the
    service's own section. With `as_service` they do so under Keystone too.
    """

    name: ClassVar[str]
    service_type: ClassVar[str]
    #: How long all of one call's questions may take, as a multiple of [api] lookup_timeout.
    patience: ClassVar[float] = 1
    headers: ClassVar[dict[str, str]] = {}

    def __init__(
        self, connections: Connections, caller: Caller, *, as_service: bool = False
    ) -> None:
        self._connections, self._caller = connections, caller
        self._section = connections.sections[self.name]
        has_user = self._section != "placement"
        self._as_service = has_user and (as_service or (caller.is_operator and not caller.auth))

    @contextlib.contextmanager
    def or_warn(self, consequence: str, *, if_absent: bool = False) -> Iterator[None]:
        """If the service does not tell, end the block and add a warning to the answer."""
        try:
            yield
        except Unavailable as error:
            if if_absent or not isinstance(error, Absent):
                self._caller.warnings.append(f"{consequence}: {error}")

    def get(self, path: str, form: type[T], **query: Any) -> T | None:
        """None if the service has no such thing. Raises Unavailable if it does not tell."""
        url, arguments = self._access()
        client = self._connections.client(self.name)

        def ask() -> Response:
            headers = dict(self.headers)
            return client.request("GET", url + path, params=query, headers=headers, **arguments)

        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise self.failure("does not answer in time")
        try:
            response = self._connections.bounds[self.name].call(seconds, ask)
            if response.status_code not in (401, 403, 404):
                return responses.read(self.name, response, form)
        except Unavailable as error:
            if self._caller.is_operator:
                raise Unavailable(str(error), "unavailable") from None
            # The error may hold the service's internal address, which tenants must not see.
            LOG.warning("%s", error)
            raise self.failure("does not answer") from None
        if response.status_code != 404:
            raise self.failure(f"refuses to show that to this user (HTTP {response.status_code})")
        return None

    def each(
        self, path: str, form: type[Listing[T]], pages: int = MOST_PAGES, **query: Any
    ) -> Iterator[T]:
        """The entries of a list. A further page is asked for only when the last is used up."""
        for _ in range(pages):
            if (page := self.get(path, form, **query)) is None:
                raise self.failure(f"has no {path} at its address in the catalog")
            yield from page.entries
            if not page.marker:
                return
            query["marker"] = page.marker
        raise self.failure(f"has more than {pages} pages of {path}")

    def failure(self, what: str) -> Unavailable:
        return Unavailable(f"{self.name} {what}", "unavailable")

    @functools.cached_property
    def _deadline(self) -> float:
        seconds: float = self._connections.conf.api.lookup_timeout
        return time.monotonic() + self.patience * seconds

    def _base(self, url: str) -> str:
        return url.rstrip("/")

    def _access(self) -> tuple[str, dict[str, Any]]:
        """The service's URL, and the arguments with which a request is authenticated."""
        if self._as_service:
            return "", {}
        if not self._caller.auth:
            raise Absent(f"this cloud has no {self.name}")
        token = self._caller.auth.get_auth_ref(None)
        settings = clients.settings_of(self._connections.conf, self._section)
        override = settings.endpoint_override if self._section != "placement" else None
        try:
            url = override or token.service_catalog.url_for(
                service_type=self.service_type,
                interface=settings.valid_interfaces,
                region_name=settings.region_name,
            )
        except exceptions.EmptyCatalog:
            raise self.failure("cannot be found, because the token has no catalog") from None
        except exceptions.EndpointNotFound:
            raise Absent(f"this cloud has no {self.name}") from None
        # Only the token is passed on. keystonemiddleware's plug-in would add our own service token,
        # for which a service may show more than it shows to the caller.
        return self._base(url), {"auth": token_endpoint.Token(url, token.auth_token)}
