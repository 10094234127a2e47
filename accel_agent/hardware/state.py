"""A pass's scan and directives, put side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from accel_agent.rpc.messages import Directive
from accel_drivers.model import Device, Scan


@dataclass(frozen=True)
class Slot:
    directive: Directive
    #: What is plugged in there, unless that is nothing or another card than the conductor's.
    device: Device | None
    #: Another card sits where the conductor's should.
    swapped: bool = False


#: By device UUID.
Slots = Mapping[str, Slot]


def slots(scan: Scan, directives: Sequence[Directive]) -> Slots:
    devices = {device.key: device for device in scan.devices}
    return {each.uuid: _slot(each, devices.get(each.key)) for each in directives}


def _slot(directive: Directive, device: Device | None) -> Slot:
    if device is None:
        return Slot(directive, None)
    serials = {directive.serial, device.serial} - {None}
    if device.identity != directive.identity or len(serials) > 1:
        return Slot(directive, None, swapped=True)
    return Slot(directive, device)
