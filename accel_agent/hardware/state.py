"""A pass's scan and directives, put side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from accel_agent.rpc.messages import Directive
from accel_drivers.model import Device, Scan


@dataclass(frozen=True)
class Slot:
    directive: Directive
    #: None if it is out of sight, or if what is there may be another card.
    device: Device | None


#: By device UUID.
Slots = Mapping[str, Slot]


def slots(scan: Scan, directives: Sequence[Directive]) -> Slots:
    devices = {device.key: device for device in scan.devices}
    return {d.uuid: Slot(d, None if d.changed else devices.get(d.key)) for d in directives}
