"""What a handler is given: one HTTP request, and the services that answer it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import falcon
from oslo_context.context import RequestContext
from sqlalchemy.orm import Session

from accel_agent.api.http import device_lookup
from accel_agent.api.http.keystone import Keystone
from accel_agent.api.http.neighbours import Caller, Connections
from accel_agent.api.http.nova import Nova, ShelvedServers
from accel_agent.api.http.policy import Policy
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid
from accel_agent.db.database import Database
from accel_agent.db.paging import Page
from accel_agent.placement.client import Placement
from accel_agent.rpc.interfaces import Operations
from accel_drivers.names import control_in, printable

T = TypeVar("T")
Json = dict[str, Any]

PAGE_SIZE = 1000


@dataclass(frozen=True)
class Call:
    database: Database
    operations: Operations
    placement: Placement
    connections: Connections
    policy: Policy
    max_unbound_requests: int
    #: False where the conductor is in this process, as in `accel standalone`.
    remote_conductor: bool
    #: Raises Unavailable unless the broker takes a message. None where there is no broker.
    check_broker: Callable[[], None] | None
    http: falcon.Request
    context: RequestContext
    #: The microversion's second number: 3 for 2.3.
    minor: int
    query: dict[str, str]

    def transact(self, work: Callable[[Session], T]) -> T:
        return self.database.transact(work)

    def may(self, rule: str) -> bool:
        return self.policy.allows(self.context, rule)

    def require(self, rule: str) -> None:
        self.policy.require(self.context, rule)

    @cached_property
    def warnings(self) -> list[str]:
        """What the answer lacks, as when Nova or Keystone did not tell. The handler returns it."""
        return []

    @cached_property
    def nova(self) -> Nova:
        return Nova(self.connections, self._caller)

    @cached_property
    def shelved(self) -> ShelvedServers:
        """This asks as the user in [nova] if there is one, so it is only for operators' routes."""
        return ShelvedServers(self.connections, self._caller, as_service=True)

    @cached_property
    def keystone(self) -> Keystone:
        return Keystone(self.connections, self._caller)

    @cached_property
    def _caller(self) -> Caller:
        auth, project = self.http.env.get("keystone.token_auth"), self.context.project_id
        is_operator = self.may("usage:any_project")
        return Caller(auth, project, self.context.project_name, is_operator, self.warnings)

    def device_uuid(self, identifier: str) -> str:
        return self.transact(lambda session: device_lookup.identify(session, identifier))

    def page(self, most: int = PAGE_SIZE) -> Page:
        limit = min(inputs.number(self.query.get("limit", most), "limit"), most)
        marker = self.query.get("marker")
        if marker is None or inputs.is_uuid(marker):
            return Page(limit, marker and marker.lower())
        if not inputs.is_number(marker):
            raise Invalid("marker must be a UUID, or taken from the `next` link")
        return Page(limit, inputs.number(marker, "marker"))

    def paged(
        self, key: str, entries: list[Json], next_marker: int | str | None, **more: Any
    ) -> Json:
        body = {key: entries, **more}
        if next_marker is not None:
            path = quote(self.http.path.removeprefix("/v2"))
            body["next"] = (
                f"{self.base_url}{path}?{urlencode(self.query | {'marker': next_marker})}"
            )
        return body

    @cached_property
    def base_url(self) -> str:
        """The API's address as the caller sees it, through any proxy."""
        prefix = self.http.get_header("X-Forwarded-Prefix") or self.http.root_path
        return f"{self.http.forwarded_scheme}://{self.http.forwarded_host}{prefix.rstrip('/')}/v2"

    def common_fields(self, collection: str, row: Any) -> Json:
        """The fields that every resource of Cyborg's API has."""
        return {
            "uuid": row.uuid,
            "created_at": timestamp(row.created_at),
            "updated_at": timestamp(row.updated_at),
            "links": [{"rel": "self", "href": f"{self.base_url}/{collection}/{row.uuid}"}],
        }


def timestamp(moment: datetime | None) -> str | None:
    return f"{moment.isoformat()}+00:00" if moment else None


def harmless(text: str) -> str:
    """Escape control characters, which python-cyborgclient would send to the terminal unchanged."""
    return printable(text, inputs.MAX_TEXT_LENGTH) if control_in(text) else text
