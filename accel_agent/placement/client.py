"""The calls that the project makes to Placement."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from oslo_config import cfg
from requests import Response

from accel_agent.common import responses
from accel_agent.common.clients import ServiceClient
from accel_agent.common.errors import AccelError, Conflict, Refusing, Unavailable
from accel_agent.common.names import NOVA_DRIVER, TURN, parse_node_class
from accel_agent.placement import schemas
from accel_agent.placement.schemas import Stock as Stock
from accel_drivers.names import printable

T = TypeVar("T")

MICROVERSION = "1.39"
_LONGEST_QUERY = 4000
_NO_PROVIDER = "00000000-0000-0000-0000-000000000000"


class PlacementError(AccelError):
    """Placement was reached, and answered the call with an error."""

    def __init__(self, http_status: int, code: str, detail: str) -> None:
        super().__init__(f"Placement answered {http_status}: {detail}")
        self.http_status = http_status
        self.code = code.removeprefix("placement.")


class _Refused(PlacementError, Conflict):
    """Placement refused the call with a 4xx status, as for an outdated generation."""


class _Failed(PlacementError, Unavailable):
    """Placement answered this call with a 500, although it still answers others."""


@contextlib.contextmanager
def if_it_exists() -> Iterator[None]:
    """Leave the block quietly if Placement has no such provider."""
    try:
        yield
    except PlacementError as error:
        if error.http_status != 404:
            raise


@dataclass(frozen=True)
class Provider:
    uuid: str
    name: str
    parent: str | None
    generation: int


class Placement:
    def __init__(self, conf: cfg.ConfigOpts) -> None:
        self._service = ServiceClient(conf, "placement", MICROVERSION)

    def find(self, **filters: str) -> list[Provider]:
        """Providers by Placement's filters, such as `name`, `uuid` or `in_tree`."""
        found = self._call("GET", "/resource_providers", schemas.Providers, params=filters)
        return [_provider(body) for body in found.resource_providers]

    def check(self) -> None:
        """Make the cheapest call that reads Placement's database. Raises Unavailable on failure."""
        self.find(uuid=_NO_PROVIDER)

    def create(self, uuid: str, name: str, parent: str | None) -> Provider:
        body = {"uuid": uuid, "name": name} | ({"parent_provider_uuid": parent} if parent else {})
        return _provider(self._call("POST", "/resource_providers", schemas.ProviderBody, json=body))

    def move(self, uuid: str, name: str, parent: str) -> None:
        body = {"name": name, "parent_provider_uuid": parent}
        self._call("PUT", f"/resource_providers/{uuid}", schemas.ProviderBody, json=body)

    def delete(self, uuid: str) -> None:
        self._order("DELETE", f"/resource_providers/{uuid}")

    def inventory(self, uuid: str) -> tuple[int, dict[str, Stock]]:
        """The generation, and the inventory by resource class."""
        body = self._call("GET", f"/resource_providers/{uuid}/inventories", schemas.Inventories)
        return body.resource_provider_generation, body.inventories

    def set_inventory(self, uuid: str, generation: int, inventory: Mapping[str, Stock]) -> int:
        stocks = {name: asdict(stock) for name, stock in inventory.items()}
        return self._replace(uuid, generation, "inventories", stocks)

    def traits(self, uuid: str) -> tuple[int, frozenset[str]]:
        body = self._call("GET", f"/resource_providers/{uuid}/traits", schemas.ProviderTraits)
        return body.resource_provider_generation, body.traits

    def set_traits(self, uuid: str, generation: int, traits: Iterable[str]) -> int:
        return self._replace(uuid, generation, "traits", sorted(traits))

    def missing_traits(self, traits: Iterable[str]) -> set[str]:
        missing = set(traits)
        names = ",".join(sorted(missing))
        query = f"in:{names}" if len(names) < _LONGEST_QUERY else None
        return missing - self._call("GET", "/traits", schemas.Traits, params={"name": query}).traits

    def create_trait(self, name: str) -> None:
        self._order("PUT", f"/traits/{name}")

    def create_class(self, name: str) -> None:
        self._order("PUT", f"/resource_classes/{name}")

    def allocations(self, uuid: str) -> dict[str, int]:
        """How many units each consumer holds of a provider. An unknown provider has none."""
        with if_it_exists():
            body = self._call("GET", f"/resource_providers/{uuid}/allocations", schemas.Allocations)
            return _units(body)
        return {}

    def usage_by_class(self, uuid: str) -> dict[str, int]:
        with if_it_exists():
            return self._call("GET", f"/resource_providers/{uuid}/usages", schemas.Usages).usages
        return {}

    def has_old_nova(self, root: str) -> bool:
        """Whether Nova 33 or older made this root provider.

        Such a Nova attaches no vGPU, and drops a guest's PCI devices if it has other kinds too.
        """
        traits = self.traits(root)[1]
        return "COMPUTE_NODE" in traits and "OWNER_NOVA" not in traits

    def has_our_driver(self, root: str) -> bool:
        """Whether our compute driver was the last to write this root provider's inventory."""
        with if_it_exists():
            return NOVA_DRIVER in self.inventory(root)[1]
        return False

    def allocation(self, consumer: str) -> schemas.Allocations:
        """A consumer's project, and all that it holds by provider and resource class."""
        return self._call("GET", f"/allocations/{consumer}", schemas.Allocations)

    def claims(self, consumer: str) -> dict[str, int]:
        """How many units a consumer holds of each provider."""
        return _units(self.allocation(consumer))

    def resources(self, consumer: str) -> dict[str, dict[str, int]]:
        """All that a consumer holds, by provider and resource class."""
        return {uuid: e.resources for uuid, e in self.allocation(consumer).allocations.items()}

    def owner(self, consumer: str) -> str | None:
        """The project of a consumer that has allocations."""
        return self.allocation(consumer).project_id

    def usage(self, root: str) -> dict[str, int] | None:
        """The units in use on each provider of a tree, or None if the tree yields no candidate.

        Placement has no call for this. But an allocation candidate comes with the usage of its
        whole tree, so this asks for one candidate with a resource that the root is unlikely to
        lack.
        """
        for resource_class in ("MEMORY_MB", "VCPU", "DISK_GB"):
            query = {"in_tree": root, "resources": f"{resource_class}:1", "limit": "1"}
            found = self._call("GET", "/allocation_candidates", schemas.Candidates, params=query)
            if summaries := found.provider_summaries:
                return {
                    uuid: _count({name: r.used for name, r in summary.resources.items()})
                    for uuid, summary in summaries.items()
                }
        return None

    def room(self, root: str, amounts: Mapping[str, int], traits: Iterable[str]) -> dict[str, int]:
        """What is free on a root provider, by class. Empty if it would not grant the amounts.

        The root must also have the traits, and lack those that start with `!`.
        """
        query = {"in_tree": root, "limit": "1"}
        query["resources"] = ",".join(f"{name}:{amount}" for name, amount in amounts.items())
        query |= {"root_required": required} if (required := ",".join(traits)) else {}
        found = self._call("GET", "/allocation_candidates", schemas.Candidates, params=query)
        own = found.provider_summaries.get(root)
        return {name: r.capacity - r.used for name, r in own.resources.items()} if own else {}

    def _replace(self, uuid: str, generation: int, part: str, value: object) -> int:
        body = {"resource_provider_generation": generation, part: value}
        answer = self._call(
            "PUT", f"/resource_providers/{uuid}/{part}", schemas.Generation, json=body
        )
        return answer.resource_provider_generation

    def _call(self, method: str, path: str, form: type[T], **arguments: Any) -> T:
        return responses.read("Placement", self._request(method, path, **arguments), form)

    def _order(self, method: str, path: str) -> None:
        """Make a call whose answer has no body."""
        response = self._request(method, path)
        if response.status_code not in (201, 204):
            raise responses.odd("Placement", response)

    def _request(self, method: str, path: str, **arguments: Any) -> Response:
        response = self._service.request(method, path, **arguments)
        status = response.status_code
        if status < 300:
            return response
        if status in (401, 403):
            raise Refusing(
                f"Placement answered {status}: the user in [placement] needs the service role"
            )
        error = responses.read("Placement", response, schemas.Errors).errors[0]
        detail = printable(" ".join(error.detail.rpartition("\n\n")[2].split()), 300)
        is_list = (method, path) == ("GET", "/resource_providers")
        if status == 404 and is_list:
            raise Unavailable(
                "Placement's address answered 404 for the list of providers: check the path of "
                "its endpoint, in the catalog or in [placement]"
            )
        if status == 429 or status > 500 or (status == 500 and is_list):
            raise Unavailable(f"Placement answered {status}: {detail}")
        if status in (404, 500):
            # A 404 or 500 may concern only this provider, or all of Placement. Listing providers
            # tells which: in the second case that call raises Unavailable.
            self.check()
        raise (_Failed if status == 500 else _Refused)(status, error.code, detail)


def _provider(body: schemas.ProviderBody) -> Provider:
    return Provider(body.uuid, body.name, body.parent_provider_uuid, body.generation)


def _units(body: schemas.Allocations) -> dict[str, int]:
    return {uuid: _count(entry.resources) for uuid, entry in body.allocations.items()}


def _count(resources: Mapping[str, int]) -> int:
    """The units among these resources. Turns and the nodes' classes count the same units again."""
    return sum(n for name, n in resources.items() if name != TURN and not parse_node_class(name))
