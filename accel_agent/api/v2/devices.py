"""Devices, as Cyborg's clients know them."""

import json

import sqlalchemy as sa

from accel_agent.api.holders import Holders, Reader
from accel_agent.api.http.call import Call, Json, harmless
from accel_agent.common.errors import NotFound
from accel_agent.db import listings
from accel_agent.db.models import DeviceRow, Host
from accel_agent.db.paging import Page
from accel_agent.records.holds import DISABLING

FILTERS = ("type", "vendor", "hostname")
#: On a page with more hosts than this, Placement is not asked, so only bound holders are shown.
#: Each host costs a call to Placement, and Cyborg's clients always list the whole cloud.
MOST_HOSTS_ASKED = 32
_PLACEMENT_SECONDS = 5


def index(call: Call) -> Json:
    page = call.page()
    given = call.query
    conditions = [Host.name == given["hostname"]] if "hostname" in given else []
    # People type `gpu` for GPU, and paste vendors as 0x10DE.
    if "type" in given:
        conditions.append(sa.func.lower(DeviceRow.kind) == given["type"].lower())
    if "vendor" in given:
        vendor = given["vendor"].lower()
        conditions.append(
            sa.func.lower(DeviceRow.vendor_id).in_([vendor, vendor.removeprefix("0x")])
        )
    listing = call.transact(lambda session: listings.devices(session, page, *conditions))
    return call.paged("devices", _views(call, listing), listing.next_marker)


def show(call: Call, device: str) -> Json:
    return _views(call, only(call, device))[0]


def disable(call: Call, device: str) -> None:
    call.operations.set_device_disabled(call.device_uuid(device), default_reason(call))


def enable(call: Call, device: str) -> None:
    call.operations.set_device_disabled(call.device_uuid(device), None)


def default_reason(call: Call) -> str:
    return f"no reason given by {harmless(call.context.user_name or call.context.user_id or '?')}"


def only(call: Call, device: str) -> listings.Listing:
    """A listing that holds just this device. Raises NotFound if there is no such device."""
    uuid = call.device_uuid(device)
    listing = call.transact(
        lambda session: listings.devices(session, Page(), DeviceRow.uuid == uuid)
    )
    if not listing.devices:
        raise NotFound(f"the device {uuid} has just been purged")
    return listing


def _views(call: Call, listing: listings.Listing) -> list[Json]:
    holders, reader = Holders(listing), Reader(_PLACEMENT_SECONDS)
    asked = len({listed.host for listed in listing.devices}) <= MOST_HOSTS_ASKED
    if asked:
        holders.read(call.placement, reader)
    sees_all = call.may("request:any_project")
    views = []
    for listed in listing.devices:
        spec = listed.device.spec
        board: Json = {
            "address": spec.address,
            "product_id": spec.product_id,
            "state": listed.device.state,
            "holders": [
                holder.instance_uuid
                if sees_all or holder.project_id == call.context.project_id
                else "hidden"
                for holder in holders.of(listed)
            ],
        }
        if reader.problem or not asked:
            board["holders_from"] = "bindings only"
        views.append(_view(call, listed, board))
    return views


def _view(call: Call, listed: listings.Listed, board: Json) -> Json:
    device, spec = listed.device, listed.device.spec
    more = {
        "name": listed.name,
        "numa_node": spec.numa_node,
        "resource_class": listed.resource_class,
    }
    view = call.common_fields("devices", device) | {
        "type": harmless(device.kind),
        "vendor": harmless(device.vendor_id),
        "model": harmless(spec.model),
        "hostname": harmless(listed.host),
        "std_board_info": json.dumps(board),
        "vendor_board_info": json.dumps(more),
    }
    if call.minor >= 3:
        disabled = not DISABLING.isdisjoint(device.holds)
        view["status"] = "maintaining" if disabled else "enabled"
    return view
