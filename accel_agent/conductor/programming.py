"""The record of an FPGA being programmed. The card is withheld from `begin` until `end`."""

from dataclasses import asdict

from accel_agent.db.holds import Hold
from accel_agent.db.models import Device, now
from accel_agent.errors import Conflict, HardwareFailed, NoAnswer
from accel_agent.rpc.messages import Programming


def begin(row: Device, image: Programming, instance: str | None = None) -> None:
    if any(request.instance_uuid != instance for request in row.requests):
        raise Conflict(f"{row.name} cannot be programmed while another instance holds it")
    if row.programming not in (None, asdict(image)):
        raise Conflict(f"{row.name} is already being programmed with another image")
    row.programming, row.programming_since = asdict(image), now()
    name = image.bitstream_id or image.function_id
    row.set_hold(Hold.PROGRAMMING, f"it is being programmed with {name}")


def end(row: Device, token: str, error: Exception | None) -> bool:
    """Returns whether the device was being programmed under this token."""
    if not row.programming or row.programming["token"] != token:
        return False
    if error is None:
        row.bitstream_id = row.programming["bitstream_id"]
    elif isinstance(error, HardwareFailed | NoAnswer):
        row.bitstream_id = None
        row.set_hold(Hold.FAULT, f"programming failed: {error}; check the card, then clear it")
    row.programming = row.programming_since = None
    row.set_hold(Hold.PROGRAMMING, None)
    return True
