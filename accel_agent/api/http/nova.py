"""Servers and flavors, as Nova shows them to the caller."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import Any, ClassVar

import msgspec

from accel_agent.api.http.neighbours import Absent, Neighbour
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid, NotFound
from accel_agent.common.names import DRIVER_PROFILE, NOVA_PROFILE

#: Nova is slow to list servers with their details. Short pages keep what has come in time.
_DETAILS_A_PAGE = 250
#: The actions after which a guest runs.
_STARTS = ("create", "start", "reboot", "unshelve", "unrescue", "resume", "restore")


class Flavor(msgspec.Struct):
    """A flavor, or a server's own copy of one, which has an `original_name` and no ID."""

    id: str = ""
    name: str = ""
    original_name: str | None = None
    vcpus: int = 0
    ram: int = 0
    disk: int = 0
    disabled: bool = msgspec.field(default=False, name="OS-FLV-DISABLED:disabled")
    #: None if Nova's policy hides the extra specs from the caller.
    extra_specs: dict[str, str] | None = None

    @property
    def profile(self) -> str | None:
        specs = self.extra_specs or {}
        return (specs.get(NOVA_PROFILE) or specs.get(DRIVER_PROFILE) or "").strip() or None

    @property
    def resizable(self) -> bool:
        """Whether our compute driver binds its servers, so that they need a host which has it."""
        return bool(self.profile) and not (self.extra_specs or {}).get(NOVA_PROFILE)


class _Fault(msgspec.Struct):
    message: str = ""


class Server(msgspec.Struct):
    """A list without details gives only the ID and the name."""

    id: str
    name: str | None = None
    status: str | None = None
    project_id: str | None = msgspec.field(default=None, name="tenant_id")
    #: A hash of the server's host. Empty if it has none.
    host_id: str | None = msgspec.field(default=None, name="hostId")
    flavor: Flavor = msgspec.field(default_factory=Flavor)
    fault: _Fault | None = None

    @property
    def found_no_host(self) -> bool:
        """Nova has no code for this. A server that was over its quota has no host either."""
        return not self.host_id and bool(self.fault and "No valid host" in self.fault.message)


class Action(msgspec.Struct):
    action: str
    start_time: datetime
    #: None unless the action has failed.
    message: str | None = None


class _OneServer(msgspec.Struct):
    server: Server


class _Servers(msgspec.Struct):
    entries: list[Server] = msgspec.field(name="servers")
    servers_links: list[object] = []

    @property
    def marker(self) -> str | None:
        return self.entries[-1].id if self.entries and self.servers_links else None


class _Flavors(msgspec.Struct):
    entries: list[Flavor] = msgspec.field(name="flavors")
    flavors_links: list[object] = []

    @property
    def marker(self) -> str | None:
        return self.entries[-1].id if self.entries and self.flavors_links else None


class _Actions(msgspec.Struct):
    entries: list[Action] = msgspec.field(name="instanceActions")


class Nova(Neighbour):
    """Where a method takes a `project`, None stands for all projects."""

    name, service_type = "Nova", "compute"
    #: The first microversion that shows the extra specs both in flavors and in servers.
    headers: ClassVar[dict[str, str]] = {"OpenStack-API-Version": "compute 2.61"}

    def server(self, uuid: str) -> Server | None:
        found = self.get(f"/servers/{uuid}", _OneServer)
        return found.server if found else None

    def server_named(self, name: str, project: str | None) -> Server:
        """The one server with this name or, if there is none, with it in another letter case."""
        listed = self.each("/servers/detail", _Servers, name=pattern(name), **self._of(project))
        alike = [each for each in listed if (each.name or "").casefold() == name.casefold()]
        found = [each for each in alike if each.name == name] or alike
        if not found:
            raise no_such_server(name)
        if len(found) > 1:
            raise Invalid(
                f"{len(found)} servers have the name {inputs.shown(name)}, so give one of their "
                f"UUIDs: {', '.join(f'{each.id} ({each.status})' for each in found[:10])}"
            )
        return found[0]

    def servers(self, uuids: Collection[str], project: str | None) -> dict[str, Server]:
        """Those of the servers that Nova tells of, with their details where it gives those too."""
        found: dict[str, Server] = {}
        with self.or_warn("Some servers have no name or status here"):
            if len(uuids) == 1:
                return {each.id: each for each in filter(None, map(self.server, uuids))}
            # Nova cannot filter by several UUIDs. Its list of names is quick, so that comes first.
            found.update(self._among(uuids, "/servers", project))
            found.update(self._among(found, "/servers/detail", project, limit=_DETAILS_A_PAGE))
        return found

    def names(
        self, uuids: Collection[str], project: str | None, since: datetime | None = None
    ) -> dict[str, str]:
        """The names of the servers, also of those that were deleted after `since`."""
        found: dict[str, Server] = {}
        with self.or_warn("Some servers have no name here"):
            found.update(self._among(uuids, "/servers", project))
            if since:
                changed = {"changes-since": since.isoformat()}
                found.update(self._among({*uuids} - found.keys(), "/servers", project, **changed))
        return {uuid: server.name for uuid, server in found.items() if server.name}

    def stopped(self, project: str | None) -> dict[str, Server]:
        found = {}
        with self.or_warn("Stopped servers are missing here", if_absent=True):
            for server in self.each("/servers", _Servers, status="SHUTOFF", **self._of(project)):
                found[server.id] = Server(server.id, server.name, "SHUTOFF")
        return found

    def stopped_since(self, uuid: str) -> datetime | None:
        found = self.get(f"/servers/{uuid}/os-instance-actions", _Actions)
        return stop_time(found.entries) if found else None

    def flavors(self) -> list[Flavor]:
        """The flavors that name a device profile, by name. An admin gets private ones too."""
        found = list(self.each("/flavors/detail", _Flavors, is_public="None"))
        return sorted(filter(self.profile_of, found), key=lambda flavor: flavor.name)

    def flavor_names(self) -> dict[str | None, list[str]]:
        """The names of the flavors that ask for each profile. Any profile's name is a key."""
        names = defaultdict(list)
        with self.or_warn("The profiles' flavors are missing here"):
            for flavor in self.flavors():
                names[flavor.profile].append(flavor.name)
        return names

    def profile_of(self, flavor: Flavor) -> str | None:
        if flavor.extra_specs is None:
            raise self.failure("hides the extra specs of flavors from this user")
        return flavor.profile

    def _of(self, project: str | None) -> dict[str, Any]:
        if project and project == self._caller.project_id and not self._as_service:
            return {}
        return {"all_tenants": "1"} | ({"project_id": project} if project else {})

    def _among(
        self, uuids: Iterable[str], path: str, project: str | None, **query: Any
    ) -> Iterator[tuple[str, Server]]:
        """Read a list of servers until it has given all of these."""
        missing = set(uuids)
        for server in self.each(path, _Servers, **self._of(project), **query) if missing else ():
            if server.id in missing:
                missing.remove(server.id)
                yield server.id, server
                if not missing:
                    return


class ShelvedServers(Nova):
    """The shelved servers that use a profile. They have no requests, so only Nova knows of them."""

    #: A part of this list proves nothing, so it is read to its end.
    patience = 10

    def by_profile(self) -> dict[str, list[str]]:
        """Servers' UUIDs by the name of their profile. Raises Unavailable if Nova does not tell."""
        found = defaultdict(list)
        # SHELVED is listed too, since Nova deletes a server's requests before it is offloaded.
        query = {"status": ["SHELVED", "SHELVED_OFFLOADED"], **self._of(None)}
        with contextlib.suppress(Absent):
            for server in self.each("/servers/detail", _Servers, 1000, **query):
                if name := self.profile_of(server.flavor):
                    found[name].append(server.id)
        return dict(found)


def no_such_server(identifier: str) -> NotFound:
    return NotFound(f"no server has the name or UUID {inputs.shown(identifier)}")


def pattern(name: str) -> str:
    """A regular expression for Nova's name filter, which matches the name in any letter case.

    Nova hands it to its database, and databases differ in how they escape. So each punctuation mark
    becomes a dot, and the caller must compare the names that come back.
    """

    def part(character: str) -> str:
        cases = character.lower(), character.upper()
        if character.isalpha() and all(len(each) == 1 for each in cases):
            return f"[{''.join(dict.fromkeys((character, *cases)))}]"
        return character if character.isalnum() or not character.isascii() else "."

    return f"^{''.join(map(part, name))}$"


def stop_time(actions: Iterable[Action]) -> datetime | None:
    """When a server that is shut off was stopped, by Nova's log of its actions.

    The server's own `updated` would be wrong, since a new name or tag changes that too. Nova also
    logs a stop when it finds that a guest has shut itself down.
    """
    stops: list[datetime] = []
    evacuated = None
    for each in sorted(actions, key=lambda each: each.start_time):
        if each.message:
            continue
        if each.action in _STARTS:
            stops, evacuated = [], None
        elif each.action == "stop":
            stops.append(each.start_time)
        elif each.action == "evacuate":
            # From microversion 2.95 on, an evacuation leaves the server stopped, and logs no stop.
            evacuated = each.start_time
    since = stops[0] if stops else evacuated
    return since and since.replace(tzinfo=None, microsecond=0)
