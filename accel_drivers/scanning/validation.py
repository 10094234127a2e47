"""Check what a driver returned, before anything else relies on it."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sized

import msgspec

from accel_drivers import linked, names
from accel_drivers.model import HOST, MAX_ATTRIBUTES, MAX_NAME_LENGTH, PROCESS, VOLUMES, Device

#: Placement keeps amounts in 32-bit integers.
_MAX_TOTAL = 2**31 - 1
_MAX_GROUP_SIZE = 1024
_MAX_TEXT = 255
#: One field may give a dozen reasons, each with its remedy.
_MAX_REASONS = 3000
_BUS = re.compile(r"[a-z][a-z0-9_-]{0,31}")
# Printable ASCII, without the space or the "@" that joins a name to its host.
_ADDRESS = re.compile(r"[!-?A-~]+")


def checked(driver: str, device: Device) -> Device:
    """The device with the types that the model declares. ValueError says what is wrong with it."""
    for name in ("attributes", "traits", "warnings"):
        if isinstance(many := getattr(device, name), Sized) and len(many) > MAX_ATTRIBUTES:
            raise ValueError(f"it has {len(many)} {name}, and the limit is {MAX_ATTRIBUTES}")
    try:
        device = msgspec.convert(msgspec.to_builtins(device, enc_hook=_as_dict), Device)
    except (msgspec.ValidationError, TypeError) as error:
        raise ValueError(error) from None
    if problem := _problem(driver, device):
        raise ValueError(problem)
    return device


def _as_dict(value: object) -> dict[object, object]:
    if not isinstance(value, Mapping):
        raise TypeError(f"no field can hold a {type(value).__name__}")
    return dict(value)


def _problem(driver: str, device: Device) -> str | None:
    if device.driver != driver:
        return f"its driver is {device.driver!r}, not {driver!r}"
    if not _BUS.fullmatch(device.bus):
        return f"the bus {device.bus!r} is not a short lower-case word"
    if not device.address or not _ADDRESS.fullmatch(device.name):
        return "the address must be printable ASCII, without spaces or '@'"
    if len(device.name) > MAX_NAME_LENGTH:
        return f"the name is longer than {MAX_NAME_LENGTH} characters"
    for name in ("kind", "vendor_id", "product_id", "identity"):
        text = getattr(device, name)
        if not (0 < len(text) <= _MAX_TEXT and not names.control_in(text)):
            return f"{name} must be 1 to {_MAX_TEXT} printable characters"
    for text in _references(device):
        if len(text) > _MAX_TEXT or not _ADDRESS.fullmatch(text):
            return f"{text[:80]!r} must be short printable ASCII, without spaces or '@'"
    for network in (handle.physical_network for handle in device.handles):
        if network is not None and not (
            0 < len(network) <= _MAX_TEXT and not names.control_in(network)
        ):
            return f"physical_network must be 1 to {_MAX_TEXT} printable characters, or None"
    if not {HOST, VOLUMES, PROCESS}.issuperset(device.users):
        return f"users may hold only {HOST!r}, {VOLUMES!r} and {PROCESS!r}"
    for name in ("open_mdevs", "cleaning", "cleaning_obstacle", "precheck_stamp"):
        if getattr(device, name):
            return f"{name} is for the agent to set"
    if not 0 <= (device.numa_node or 0) <= _MAX_TOTAL:
        return "numa_node must be a node's number, or None if that is unknown"
    if not 1 <= device.total <= _MAX_TOTAL:
        return f"total is {device.total}, and must be from 1 to {_MAX_TOTAL}"
    if device.handles and len(device.handles) < device.total:
        return "it has fewer handles than units"
    if link := device.link:
        ending = "(_[0-9a-z]{1,16}){1,4}" if link.topology in linked.POOLS else "[0-9]{1,4}"
        if not re.fullmatch(f"{re.escape(driver)}_group{ending}", link.group):
            form = "_<vendor>_<product>" if link.topology in linked.POOLS else "<N>"
            return f"the group {link.group!r} is not named {driver}_group{form}"
        if device.total != 1 or not 0 <= (link.index or 0) < link.size <= _MAX_GROUP_SIZE:
            return "a linked device needs a total of 1 and an index within its group's size"
        if problem := linked.sets_problem(link.sets):
            return problem
    problems = (
        _shapes_problem(device),
        names.class_problem(device.resource_class),
        *(names.class_problem(shape.resource_class) for shape in device.shapes),
        *map(names.trait_problem, device.traits),
    )
    return next(filter(None, problems), None)


def _shapes_problem(device: Device) -> str | None:
    if not device.shapes:
        return None
    if not (device.driver_work and device.link and device.link.topology == linked.NEARBY):
        return "a device with shapes needs driver_work, and a link of the topology nearby"
    if len({shape.resource_class for shape in device.shapes}) < len(device.shapes):
        return "two of its shapes have one resource class"
    families = defaultdict(list)
    for shape in device.shapes:
        if not 0 <= shape.total <= len(shape.handles):
            return f"the shape {shape.resource_class} has fewer handles than units"
        if not all(0 <= start < start + shape.size <= _MAX_GROUP_SIZE for start in shape.starts):
            return f"the slices of {shape.resource_class} must lie from 0 to {_MAX_GROUP_SIZE}"
        if shape.total:
            families[shape.family].append(shape)
    for family, shapes in families.items():
        addresses = {tuple(handle.address for handle in shape.handles) for shape in shapes}
        if len(shapes) > 1 and (len(addresses) > 1 or not all(shape.starts for shape in shapes)):
            return f"the shapes of the family {family!r} need starts, and the same addresses"
    return None


def _references(device: Device) -> Iterator[str]:
    """The device's addresses and names that programs act on. `tidy` must not alter these."""
    for handle in (*device.handles, *(h for shape in device.shapes for h in shape.handles)):
        yield from (handle.type, handle.address, handle.mdev_type or "-")
    yield from (*device.aliases, *device.instances, *device.instances.values())
    yield from (*device.companions, *device.switches, *device.vgpu_vfs)
    if device.board:
        yield from (*device.board.devices, *device.board.functions)
    if device.link:
        yield from (device.link.topology, *(device.link.peers or ()))


def set_problem(devices: list[Device]) -> str | None:
    """The first way in which one driver's devices contradict each other, if any."""
    seen: set[str] = set()
    groups: dict[str, tuple[str, int, str]] = {}
    for device in devices:
        labels = [f"key {device.key}", f"name {device.name}"]
        if link := device.link:
            kind = (link.topology, link.size, device.resource_class)
            if groups.setdefault(link.group, kind) != kind:
                return f"the members of {link.group} differ in topology, size or class"
            if link.index is not None:
                labels.append(f"index {link.index} in {link.group}")
        if repeated := next((label for label in labels if label in seen), None):
            return f"returned a duplicate {repeated}"
        seen.update(labels)
    return None


def tidy(device: Device) -> Device:
    """The device with sorted traits and users, and with free text made short and printable."""

    def short(text: str | None) -> str | None:
        return names.printable(text, _MAX_TEXT) if text else None

    def reason(text: str | None) -> str | None:
        return names.printable(text, _MAX_REASONS) if text else None

    return device.but(
        traits=tuple(sorted(set(device.traits))),
        model=short(device.model) or "",
        serial=short(device.serial),
        board_caveat=reason(device.board_caveat),
        path=short(device.path),
        withheld=reason(device.withheld),
        unknown_total=reason(device.unknown_total),
        host_use=reason(device.host_use),
        in_use=reason(device.in_use),
        users=tuple(sorted(set(device.users))),
        health=dataclasses.replace(device.health, reason=names.printable(device.health.reason)),
        warnings=tuple(map(names.printable, device.warnings)),
        instances=dict(sorted(device.instances.items())),
        error_counts={
            names.printable(name, _MAX_TEXT): count
            for name, count in sorted(device.error_counts.items())
        },
        attributes={
            names.printable(name, _MAX_TEXT): names.printable(value, _MAX_TEXT)
            for name, value in sorted(device.attributes.items())
        },
    )
