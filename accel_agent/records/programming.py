"""The record of an FPGA being programmed. The card is withheld from `begin` until `end`."""

from collections.abc import Iterable
from dataclasses import asdict, replace

from accel_agent.common.errors import Conflict, HardwareFailed, NoAnswer, Unavailable
from accel_agent.db.models import CHECK_AND_CLEAR, DeviceRow, Host, now
from accel_agent.rpc.messages import Programming


def begin(host: Host, row: DeviceRow, image: Programming, instance: str | None = None) -> None:
    if any(each.instance_uuid != instance for each in row.bindings):
        raise Conflict(f"{row.name} cannot be programmed while another instance holds it")
    image = replace(image, reload=row.function_in_doubt)
    if row.programming not in (None, asdict(image)):
        raise Conflict(f"{row.name} is already being programmed with another image")
    row.programming, row.programming_since = asdict(image), now()


def end(host: Host, rows: Iterable[DeviceRow], token: str, error: Exception | None) -> bool:
    """End the programming with this token. Returns whether any of the cards had it.

    The agent gives one answer for all cards of a bind, so a failure counts against each.
    """
    images = {r: r.programming for r in rows if r.programming and r.programming["token"] == token}
    for row, image in images.items():
        if error is None:
            row.bitstream_id = image["bitstream_id"]
            if row.design_unknown:
                row.design_unknown, host.digest = False, None
        elif len(images) > 1 or isinstance(error, HardwareFailed | Unavailable):
            # The loaded image is now unknown. The old one is sure to be there only if the agent
            # refused the work before it began, and this was the only card.
            row.bitstream_id = None
        if isinstance(error, HardwareFailed | NoAnswer):
            row.add_fault(f"programming failed: {error}; {CHECK_AND_CLEAR}")
        row.programming = row.programming_since = None
    return bool(images)
