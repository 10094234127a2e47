"""Free capacity, by resource class, model and host."""

from collections import defaultdict
from dataclasses import asdict, dataclass

from accel_agent.api import holders
from accel_agent.api.call import Call, Json
from accel_agent.api.holders import Holders, Reader
from accel_agent.db import listings
from accel_agent.db.listings import Listed, Listing
from accel_drivers import linked

FILTERS = ("host", "resource_class", "model")
#: Each host costs a call to Placement.
HOSTS_A_PAGE = 100


@dataclass
class Capacity:
    total: int = 0
    #: Bound, or allocated in Placement.
    used: int = 0
    #: Not used, and not on offer.
    withheld: int = 0
    free: int = 0
    #: The most that one group of a profile can get: units of a device, or a linked set.
    largest: int = 0


def index(call: Call) -> Json:
    page, host = call.page(HOSTS_A_PAGE), call.query.get("host")
    listing = call.transact(lambda session: listings.devices_by_host(session, page, host))
    providers: dict[str, list[Listed]] = defaultdict(list)
    for listed in listing.devices:
        providers[listed.device.provider_uuid].append(listed)
    wanted = [members for members in providers.values() if _matches(call, members[0])]

    held, reader = (
        Holders(Listing([members[0] for members in wanted], listing.bound, None)),
        Reader(),
    )
    held.read(call.placement, reader)
    sums: dict[tuple[str, str, str], Capacity] = defaultdict(Capacity)
    for members in wanted:
        first = members[0]
        claimed = sum(held.unbound_claims(first.device.provider_uuid).values())
        _add(sums[first.resource_class, _model(first), first.host], members, claimed)
    rows = [
        {"resource_class": resource_class, "model": model, "host": host, **asdict(capacity)}
        for (resource_class, model, host), capacity in sorted(sums.items())
    ]
    return call.paged("capacity", rows, listing.next_marker, warnings=holders.warnings(reader))


def _model(listed: Listed) -> str:
    spec = listed.device.spec
    return spec.model or f"{spec.vendor_id}:{spec.product_id}"


def _matches(call: Call, listed: Listed) -> bool:
    return (
        call.query.get("resource_class", listed.resource_class).upper() == listed.resource_class
        and call.query.get("model", "").lower() in _model(listed).lower()
    )


def _add(capacity: Capacity, members: list[Listed], claimed: int) -> None:
    """Count one provider: a device, or a group of them."""
    total = sum(member.device.spec.total for member in members)
    used = sum(len(member.bindings) for member in members) + claimed
    offered = sum(map(_units_on_offer, members))
    free = max(offered - claimed, 0)
    largest = free
    link = members[0].device.spec.link
    if link and members[0].device.group_uuid:
        links = [member.device.spec.link for member in members if _units_on_offer(member)]
        indices = {one.index for one in links if one and one.index is not None}
        best = linked.largest_free(link.topology, link.size, indices) if indices else offered
        largest = min(max(best - claimed, 0), best if indices else 1)
    capacity.total += total
    capacity.used += used
    capacity.free += free
    capacity.withheld += max(total - used - free, 0)
    capacity.largest = max(capacity.largest, largest)


def _units_on_offer(listed: Listed) -> int:
    if listed.device.holds:
        return 0
    spec = listed.device.spec
    others_mdevs = spec.instances.keys() - {request.handle_uuid for request in listed.bindings}
    return max(spec.total - len(listed.bindings) - len(others_mdevs), 0)
