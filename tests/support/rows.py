"""Hosts and devices as rows that no database has, for the tables that test `records`."""

from dataclasses import replace

from accel_agent.db.models import DeviceRow, Host, now
from accel_agent.records import attachments, holds
from accel_drivers.model import Device, Handle

HANDLE = Handle("PCI", "0000:3b:00.0")
TENANT = "11111111-1111-4111-8111-111111111111"
FPGA = Device(
    driver="fpga",
    bus="pci",
    address=HANDLE.address,
    kind="FPGA",
    vendor_id="8086",
    product_id="09c4",
    resource_class="FPGA",
    handles=(HANDLE,),
    keeps_data=True,
)
#: The fields of an attachment at each stage of its life.
_USE = {"handle": HANDLE, "unit": 0, "instance_uuid": TENANT, "resource_class": "FPGA"}
PENDING = _USE | {"request_id": 1, "pending": "token"}
BOUND = _USE | {"request_id": 1, "bound_at": now()}
RELEASED = _USE | {"bound_at": now(), "unbound_at": now()}
#: The fields of a host that erases FPGAs, and of one that only resets them.
ERASES = {"cleaned_drivers": ["fpga"], "erased_drivers": ["fpga"]}
RESETS = {"cleaned_drivers": ["fpga"]}


def device(*uses, host=None, spec=None, **facts):
    """Returns a living host and its FPGA, with these attachments and facts and its holds."""
    defaults = {
        "cleaned_drivers": [],
        "erased_drivers": [],
        "last_seen": now(),
        "pass_interval": 60,
    }
    owner = Host(name="node", **defaults | (host or {}))
    row = DeviceRow(uuid=TENANT, name="fpga_0", attachments=[], holds={}, adopted_mdevs={})
    row.describe(replace(FPGA, **spec or {}))
    for use in uses:
        attachment = attachments.add(owner, row)
        for name, value in use.items():
            setattr(attachment, name, value)
    for name, value in facts.items():
        setattr(row, name, value)
    holds.derive(owner, row)
    return owner, row
