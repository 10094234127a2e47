"""The shelved servers that use a profile. They have no requests, so only Nova knows of them."""

from collections import defaultdict
from typing import Any

import msgspec
from keystoneauth1 import exceptions
from oslo_config import cfg

from accel_agent.common import clients, responses
from accel_agent.common.errors import Unavailable
from accel_agent.common.names import DRIVER_PROFILE, NOVA_PROFILE

#: Nova's first microversion that shows a server's own copy of its flavor, with the extra specs.
_MICROVERSION = {"OpenStack-API-Version": "compute 2.47"}
#: SHELVED is listed too, since Nova deletes a server's requests before it is SHELVED_OFFLOADED.
_SHELVED = {"all_tenants": "1", "status": ["SHELVED", "SHELVED_OFFLOADED"]}


class _Flavor(msgspec.Struct):
    #: None if Nova's policy hides the extra specs from the caller.
    extra_specs: dict[str, str] | None = None


class _Server(msgspec.Struct):
    id: str
    flavor: _Flavor


class _Servers(msgspec.Struct):
    servers: list[_Server]
    servers_links: list[object] = []


class ShelvedServers:
    """Asks Nova as the user in [nova] or, without that section, with the caller's own token."""

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        self._conf = conf

    def by_profile(self, caller: Any) -> dict[str, list[str]]:
        """Servers' UUIDs by the name of their profile. Raises Unavailable if Nova does not tell.

        `caller` is keystonemiddleware's plug-in for the request's token, or None without Keystone.
        """
        if clients.is_configured(self._conf, "nova"):
            return _list(clients.ServiceClient(self._conf, "nova"), "")
        if not (url := caller and self._url_of_nova(caller)):
            return {}
        # Without a [nova] section, the settings for TLS and timeouts come from [placement].
        client = clients.ServiceClient(self._conf, "placement")
        client.name = "Nova"
        return _list(client, url.rstrip("/"), auth=caller)

    def _url_of_nova(self, caller: Any) -> str | None:
        """Nova's URL from the catalog of the caller's token, or None if the cloud has no Nova."""
        settings = clients.settings_of(self._conf, "placement")
        try:
            url: str = caller.get_auth_ref(None).service_catalog.url_for(
                service_type="compute",
                interface=settings.valid_interfaces,
                region_name=settings.region_name,
            )
        except exceptions.EmptyCatalog:
            raise Unavailable("the token has no catalog, and [nova] is not configured") from None
        except exceptions.EndpointNotFound:
            return None
        return url


def _list(nova: clients.ServiceClient, url: str, **arguments: Any) -> dict[str, list[str]]:
    found, query = defaultdict(list), dict(_SHELVED)
    while True:
        response = nova.request(
            "GET", f"{url}/servers/detail", params=query, headers=dict(_MICROVERSION), **arguments
        )
        if response.status_code in (401, 403):
            raise Unavailable("Nova lists all projects' servers only to an admin")
        page = responses.read("Nova", response, _Servers)
        for server in page.servers:
            if server.flavor.extra_specs is None:
                raise Unavailable("Nova's policy hides the extra specs of its servers' flavors")
            specs = server.flavor.extra_specs
            if name := specs.get(NOVA_PROFILE) or specs.get(DRIVER_PROFILE):
                found[name].append(server.id)
        if not (page.servers and page.servers_links):
            return dict(found)
        query["marker"] = page.servers[-1].id
