"""USB accelerators, known by their socket, whatever IDs their firmware gives them."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from oslo_config import cfg

from accel_drivers import catalog, disks, usb
from accel_drivers.cards import UNREADABLE, meaningful
from accel_drivers.driver import Driver, Machine
from accel_drivers.errors import ConfigError
from accel_drivers.model import Device, Handle, Health, Skipped
from accel_drivers.names import custom
from accel_drivers.pci import ADDRESS
from accel_drivers.selection import Precision, Target, pairs, parse_ids
from accel_drivers.usage import Usage


@dataclasses.dataclass(frozen=True)
class _Model:
    name: str
    #: Every `vendor:product` that the model shows. The first is from before its firmware loads.
    ids: tuple[str, ...]
    resource_class: str = "CUSTOM_USB"
    kind: str = "AICHIP"
    #: The names that `[usb] models` gives to this built-in model.
    other_names: tuple[str, ...] = ()


_CLASSES = {"Edge TPU": "CUSTOM_EDGE_TPU", "Myriad": "CUSTOM_MYRIAD"}
_MODELS = tuple(
    _Model(name, ids, _CLASSES.get(name, "CUSTOM_USB"))
    for name, ids in catalog.USB_ACCELERATORS.items()
)
_EXAMPLE = "my_npu=1234:0001+1234:0002"


class UsbDriver(Driver):
    selects = True
    options = (
        cfg.ListOpt(
            "models",
            default=[],
            help="Models to add to the built-in list, as name=vendor:product pairs. Join the IDs "
            f"that one device shows before and after its firmware loads with +, as in {_EXAMPLE}. "
            "A pair that has a built-in model's name, such as kneron_kl720, or one of its IDs adds "
            "IDs to that model. The other names are edge_tpu and myriad; all Myriads are one "
            "model, since they share their running ID. A selector that names one of a model's IDs "
            "names all of them.",
        ),
    )

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        models = list(_MODELS)
        for name, text in pairs("[usb] models", settings["models"], _EXAMPLE):
            every = tuple(parse_ids(part) or "" for part in text.split("+"))
            if not re.fullmatch(r"[\w.-]{1,64}", name, re.ASCII) or not all(
                ":" in ids for ids in every
            ):
                raise ConfigError(f"[usb] models: cannot read {name}={text}; write {_EXAMPLE}")
            _declare(models, name, every)
        self._models: dict[str, _Model] = {}
        for model in models:
            for ids in model.ids:
                if (known := self._models.setdefault(ids, model)) != model:
                    raise ConfigError(f"[usb] models: {ids} is already {known.name}; remove it")

    def parse_address(self, text: str) -> str:
        return usb.parse_address(text)

    def discover(self, machine: Machine) -> Iterator[Device | Skipped]:
        selection = machine.selection
        sockets: dict[str, list[tuple[usb.UsbDevice, _Model]]] = defaultdict(list)
        for plugged in usb.devices(machine.sysfs):
            key = f"usb:{plugged.address or plugged.name}"
            if plugged.is_hub:
                continue
            if plugged.ids is None:
                yield Skipped(key, UNREADABLE)
                continue
            model = self._models.get(plugged.ids) or _Model("", (plugged.ids,), kind="USB")
            target = Target((plugged.address or "",), model.ids)
            if not (model.name or selection.included(target)):
                if vendor := catalog.USB_VENDORS.get(plugged.ids[:4]):
                    advice = f"to offer it, add {plugged.ids} to [usb] models"
                    yield Skipped(key, f"not a known {vendor} model; {advice}")
                continue
            if plugged.address is None:
                yield Skipped(key, "its controller is unknown, so it has no stable address")
            elif refusal := selection.refusal(target):
                yield Skipped(key, refusal)
            else:
                sockets[plugged.address].append((plugged, model))
        for address, ((plugged, model), *rest) in sockets.items():
            device = _describe(machine, address, plugged, model)
            if rest:
                names = f"{plugged.name} and {rest[0][0].name}"
                problem = f"{names} are on one socket: it is changing speed, or ports pair wrongly"
                device = device.withholding(problem)
            yield device


def _declare(models: list[_Model], name: str, every: tuple[str, ...]) -> None:
    """Extend the built-in model that has this name or one of these IDs, or add a model."""
    for number, model in enumerate(models[: len(_MODELS)]):
        added = tuple(ids for ids in every if ids not in model.ids)
        # An entry of `[usb] models` that shares an ID with a built-in model extends that model. The
        # exception is an entry that adds no ID to a model with its own resource class. It becomes a
        # second model, which `UsbDriver.__init__` refuses for its duplicate ID.
        joins = len(added) < len(every) and (added or model.resource_class == "CUSTOM_USB")
        if joins or custom(name) == custom(model.name):
            names = (*model.other_names, name)
            models[number] = dataclasses.replace(model, ids=model.ids + added, other_names=names)
            return
    models.append(_Model(name, every, kind="USB"))


def _describe(machine: Machine, address: str, plugged: usb.UsbDevice, model: _Model) -> Device:
    sysfs, directory = machine.sysfs, plugged.directory
    vendor, _, product = (plugged.ids or "").partition(":")
    changes_ids = len(model.ids) > 1
    serial = sysfs.text(f"{directory}/serial")
    authorized = sysfs.text(f"{directory}/authorized") != "0"
    attributes = {
        "sysfs_name": plugged.name,
        "busnum": int(plugged.name.partition("-")[0]),
        "devnum": sysfs.number(f"{directory}/devnum"),
        "speed_mbps": sysfs.number(f"{directory}/speed"),
        "other_ids": " ".join(ids for ids in model.ids if ids != plugged.ids),
        "physical_path": plugged.path,
        "serial": serial,
    }
    controller = re.match(ADDRESS, address)
    node = sysfs.number(f"sys/bus/pci/devices/{controller[0]}/numa_node") if controller else None
    use = _host_use(machine, address, plugged, model)
    return Device(
        driver=machine.driver,
        bus="usb",
        address=address,
        kind=model.kind,
        vendor_id=vendor,
        product_id=product,
        resource_class=model.resource_class,
        traits=tuple(custom("USB", n) for n in (model.name or model.ids[0], *model.other_names)),
        numa_node=node if node is not None and 0 <= node < 65536 else None,
        model=model.name or sysfs.text(f"{directory}/product") or f"USB device {plugged.ids}",
        identity=model.ids[0],
        # Firmware that changes the IDs changes the serial too.
        serial=None if changes_ids else meaningful(serial),
        path=plugged.path,
        withheld=None if authorized else "the host has not authorized it",
        host_use=use.reason if use else None,
        users=use.users if use else (),
        health=Health("unknown", "no health data"),
        warnings=plugged.warnings,
        handles=(Handle("USB", address),),
        reenumerates=changes_ids,
        attributes={name: str(value) for name, value in attributes.items() if value},
    )


def _host_use(
    machine: Machine, address: str, plugged: usb.UsbDevice, model: _Model
) -> Usage | None:
    sysfs = machine.sysfs
    if model.kind == "AICHIP":
        return None
    if use := disks.use_of(sysfs, plugged.name):
        return use
    if model.name or machine.selection.included(Target((address,), ())) is Precision.ADDRESS:
        return None
    for interface in sysfs.find(plugged.directory, rf"{re.escape(plugged.name)}:\d+\.\d+"):
        # usbfs means that a program has opened it, which is what QEMU does for a guest.
        if (driver := sysfs.link_name(f"{interface}/driver")) not in (None, "usbfs"):
            return Usage(
                f"the host uses it through {driver}; to offer it anyway, "
                f"name {address} in [{machine.driver}] include"
            )
    return None
