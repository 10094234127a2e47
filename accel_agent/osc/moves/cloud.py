"""The calls that a move makes to Nova, Placement and our API. Nothing here is remembered."""

import contextlib
import functools
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from keystoneauth1.exceptions import EndpointNotFound
from osc_lib.exceptions import CommandError
from oslo_utils.uuidutils import is_uuid_like

from accel_agent.osc.client import Client, Json, escaped
from accel_agent.osc.moves.guests import Guest, Host, Mark, ServerGroup

#: Nova 31 has 2.98, the first that shows whether a server's image asks for a vTPM. From 1.38,
#: Placement gives Nova's allocations the consumer type `unknown`, which it then refuses in a PUT.
_MICROVERSIONS = {"compute": "2.98", "placement": "1.37"}
#: A guest is down while it moves, so a read outlasts an API's restart: about a minute in all.
_RETRIES = {"connect_retries": 7, "status_code_retries": 7, "retriable_status_codes": [502, 503]}


class Refused(CommandError):
    """Nova or Placement answered with an error."""


class Gone(Refused):
    """The answer was 404."""


class Cloud:
    def __init__(self, connection: Any, accel: Client) -> None:
        self._connection, self.accel = connection, accel

    @functools.cached_property
    def hosts(self) -> dict[str, Host]:
        """Nova's compute nodes by root provider, as they were when the command first asked."""
        ours = {h["root_provider_uuid"]: h for h in self.accel.everything("hosts", "hosts")}
        services = self._nova("GET", "/os-services", params={"binary": "nova-compute"})
        zones = {service["host"]: service.get("zone", "") for service in services["services"]}
        return {
            node["id"]: Host(
                name=node["service"]["host"],
                node=node["hypervisor_hostname"],
                accel_name=ours.get(node["id"], {}).get("name"),
                root=node["id"],
                zone=zones.get(node["service"]["host"], ""),
                up=node["state"] == "up",
                enabled=node["status"] == "enabled",
                has_our_driver=bool(ours.get(node["id"], {}).get("libvirt_version")),
            )
            for node in self._pages("/os-hypervisors/detail", "hypervisors")
        }

    def host_of(self, guest: Guest) -> Host | None:
        return next((host for host in self.hosts.values() if host.name == guest.host), None)

    def guest(self, server_id: str) -> Guest:
        return Guest.of(self._nova("GET", f"/servers/{server_id}")["server"], self.hosts)

    def guest_named(self, name: str) -> Guest:
        name = name.strip()
        if is_uuid_like(name):
            with contextlib.suppress(Gone):
                return self.guest(quote(name.lower()))
        # Nova takes the name as a regular expression, in the dialect of its database.
        similar = self._servers(name=re.sub(r"[^A-Za-z0-9]+", ".*", name)) if name else ()
        found = [server["id"] for server in similar if server["name"] == escaped(name)]
        if len(found) > 1:
            raise CommandError(
                f"several servers are called {name!r}: give one of {' '.join(found)}"
            )
        if not found:
            raise CommandError(f"no server has the name or ID {name!r}")
        return self.guest(found[0])

    def guests_on(self, host: Host, holders: Iterable[str]) -> list[Guest]:
        """`holders` adds the soft-deleted guests, which keep their cards and are not listed."""
        listed = [server["id"] for server in self._servers(host=host.name)]
        found = self._existing(dict.fromkeys([*listed, *holders]))
        return [guest for guest in found if guest.host == host.name]

    def guests_moving_from(self, host: Host) -> list[Guest]:
        tags = ",".join(Mark(host.root, stopped).tag for stopped in (False, True))
        return self._existing(server["id"] for server in self._servers(**{"tags-any": tags}))

    def server_groups(self, guest: Guest) -> list[ServerGroup]:
        found = []
        for group_id in guest.group_ids:
            group = self._nova("GET", f"/os-server-groups/{group_id}")["server_group"]
            others = self._existing(each for each in group["members"] if each != guest.id)
            most = int(group["rules"].get("max_server_per_host", 1))
            found.append(ServerGroup(group["policy"], [o.host for o in others if o.host], most))
        return found

    def act(self, guest: Guest, action: str, arguments: Json | None = None) -> None:
        self._nova("POST", f"/servers/{guest.id}/action", json={action: arguments})

    def mark(self, guest: Guest, mark: Mark) -> None:
        self._nova("PUT", f"/servers/{guest.id}/tags/{mark.tag}")

    def unmark(self, guest: Guest, mark: Mark) -> None:
        # The tenant can remove tags too.
        with contextlib.suppress(Gone):
            self._nova("DELETE", f"/servers/{guest.id}/tags/{mark.tag}")

    def last_action(self, guest: Guest) -> Json:
        path = f"/servers/{guest.id}/os-instance-actions"
        return next(iter(self._nova("GET", path, params={"limit": 1})["instanceActions"]), {})

    def is_by_operator(self, guest: Guest, action: Json) -> bool:
        """Whether an operator started the action, as opposed to the guest's tenant."""
        by_caller = action["user_id"] == self._connection.current_user_id
        return bool(by_caller or action["project_id"] != guest.project_id)

    def allocation(self, guest: Guest) -> Json:
        return self._call("placement", "GET", f"/allocations/{guest.id}")

    def free(self, guest: Guest, allocation: Json) -> None:
        """Delete the allocation. Placement refuses if it has changed since it was read."""
        body: Json = allocation | {"allocations": {}}
        self._call("placement", "PUT", f"/allocations/{guest.id}", json=body)

    def devices(self, **filters: str) -> list[Json]:
        """The devices that the filters of `device list` choose, as `device show` has them."""
        listed = self.accel.everything("devices", "devices", **filters)
        return [self.accel.call("GET", "devices", each["uuid"])["device"] for each in listed]

    def _existing(self, server_ids: Iterable[str]) -> list[Guest]:
        found = []
        for server_id in server_ids:
            with contextlib.suppress(Gone):
                found.append(self.guest(server_id))
        return found

    def _servers(self, **filters: str) -> Iterator[Json]:
        return self._pages("/servers", "servers", all_tenants="1", **filters)

    def _pages(self, path: str, key: str, **query: str) -> Iterator[Json]:
        while True:
            page = self._nova("GET", path, params=query)
            yield from page[key]
            if not (page[key] and page.get(f"{key}_links")):
                return
            query["marker"] = page[key][-1]["id"]

    def _nova(self, method: str, path: str, **arguments: Any) -> Json:
        return self._call("compute", method, path, **arguments)

    def _call(self, service: str, method: str, path: str, **arguments: Any) -> Json:
        name = "Nova" if service == "compute" else "Placement"
        arguments |= _RETRIES if method == "GET" else {}
        try:
            proxy = getattr(self._connection, service)
            response = proxy.request(
                path, method, microversion=_MICROVERSIONS[service], **arguments
            )
        except EndpointNotFound:
            raise CommandError(f"the cloud's catalog has no {name}, which a move needs") from None
        try:
            body: Json = escaped(response.json()) if response.content else {}
        except ValueError:
            raise Refused(f"{name} answered HTTP {response.status_code} without JSON") from None
        if response.ok:
            return body
        # Nova's errors are {"badRequest": {"message": ...}}, and Placement's {"errors": [...]}.
        error = next(iter(body.get("errors") or body.values()), None)
        text = error.get("message") or error.get("detail") if isinstance(error, dict) else error
        kind = Gone if response.status_code == 404 else Refused
        raise kind(f"{name} answered: {text} (HTTP {response.status_code})")
