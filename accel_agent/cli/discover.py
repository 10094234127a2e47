"""`accel discover`: what the drivers find on this machine, with no service running."""

import argparse
import contextlib
import dataclasses
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from oslo_config import cfg

from accel_agent.config.loading import read_files
from accel_drivers import (
    CannotLook,
    ConfigError,
    Device,
    Scan,
    Scanner,
    Sysfs,
    open_root,
    retention,
)
from accel_drivers.drivers.gpu.vgpus import VgpuType, types_of
from accel_drivers.model import all_reasons, each_reason
from accel_drivers.pci import Bus

#: Each card's vGPU types, by its key.
TypesByCard = Mapping[str, Sequence[VgpuType]]
_NO_TYPES: TypesByCard = {}
#: By key, why the agent would withhold a device for want of a setting in `[hardware]`, or of
#: something that the work which it turns on needs.
Unset = Mapping[str, str]
_NONE_UNSET: Unset = {}

_TYPES_HEADER = ("CARD", "IDS", "TYPE", "NAME", "CAPACITY", "AVAILABLE")
_HEADER = (
    "NAME",
    "MODEL",
    "IDS",
    "CLASS",
    "TOTAL",
    "NUMA",
    "INDEX",
    "KEEPS DATA",
    "HEALTH",
    "STATE",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A vGPU type's CAPACITY is how many fit an empty card, or ? where sysfs does not tell; -f "
        "json has the types in each device's vgpu_types. --root refuses an archive that unpacks "
        "to more than 128 MiB or 200,000 entries, or that has a hard link, a special file, or "
        "anything that leads outside it. neuron-ls and NVML are never run for an archive, and for "
        "another directory only if its sys/ is a mount point or this machine lacks that vendor's "
        "driver. The exit status is 1 if a driver could not look."
    )
    add_root_argument(parser)
    parser.add_argument("-f", "--format", choices=("table", "json"), default="table")


def add_root_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--root",
        metavar="DIR",
        help="a directory that holds sys/, or an archive from `accel capture` "
        "(default: [agent] root)",
    )


@contextlib.contextmanager
def scanner_and_root(args: argparse.Namespace) -> Iterator[tuple[Scanner, Path, cfg.ConfigOpts]]:
    conf = read_files(args.config_file)
    scanner = Scanner(conf, conf.agent.enabled_drivers, timeout=conf.agent.scan_timeout)
    if args.root == "":
        raise ConfigError("--root is empty; give a directory that holds sys/")
    with open_root(args.root or conf.agent.root) as root:
        yield scanner, root, conf


def run(args: argparse.Namespace) -> int:
    with scanner_and_root(args) as (scanner, root, conf):
        scan = scanner.scan(root)
        shown = scan, _vgpu_types(scan, root), _unset(conf, scanner, root, scan)
    print(json.dumps(as_json(*shown), indent=2) if args.format == "json" else as_text(*shown))
    return 1 if scan.failed_drivers else 0


def _unset(conf: cfg.ConfigOpts, scanner: Scanner, root: Path, scan: Scan) -> Unset:
    has_work = any(device.driver_work or device.kind == "MDEV" for device in scan.devices)
    if not (has_work or conf.hardware.clean_command or conf.hardware.program_fpgas):
        return {}
    # Imported late, since they bring in the agent's libraries, and most hosts do not need them.
    from accel_agent.hardware import obstacles
    from accel_agent.hardware.settings import read_settings

    settings = read_settings(conf)
    bare = (device.but(withheld=None) for device in scan.devices)
    marked = (obstacles.mark(root, settings, scanner.drivers, device) for device in bare)
    return {d.key: why for d in marked if (why := all_reasons(d.withheld, d.cleaning_obstacle))}


def _vgpu_types(scan: Scan, root: Path) -> TypesByCard:
    cards = [device for device in scan.devices if device.kind in ("GPU", "MDEV")]
    try:
        bus = Bus(Sysfs(root))
    except CannotLook:
        return {}
    return {card.key: types_of(bus, pf) for card in cards if (pf := bus.get(card.address))}


def as_json(
    scan: Scan, by_card: TypesByCard = _NO_TYPES, unset: Unset = _NONE_UNSET
) -> dict[str, object]:
    return {
        "devices": [
            _device_json(d, by_card.get(d.key, ())) | {"withheld_by_agent": unset.get(d.key)}
            for d in scan.devices
        ],
        "skipped": [dataclasses.asdict(skipped) for skipped in scan.skipped],
        "drivers": {
            v.driver: {"status": v.status, "detail": v.detail, "warnings": v.warnings}
            for v in scan.verdicts
        },
    }


def _device_json(device: Device, types: Sequence[VgpuType]) -> dict[str, object]:
    return {
        "key": device.key,
        "name": device.name,
        **dataclasses.asdict(device),
        "withheld": device.unusable,
        "keeps_data": retention.keeps_data(device),
        "group": device.link.group if device.link else None,
        "index": device.link.index if device.link else None,
        "vgpu_types": [dataclasses.asdict(kind) for kind in types],
    }


def as_text(scan: Scan, by_card: TypesByCard = _NO_TYPES, unset: Unset = _NONE_UNSET) -> str:
    """The scan as tables. Nothing is escaped, since the scanner has made its text printable."""
    rows = [_HEADER, *map(_row, scan.devices)]
    devices_by_warning: dict[str, list[str]] = {}
    for device in scan.devices:
        for warning in device.warnings:
            devices_by_warning.setdefault(warning, []).append(device.name)
    warnings = [(v.driver, warning) for v in scan.verdicts for warning in v.warnings]
    warnings += [(_some(names), warning) for warning, names in devices_by_warning.items()]
    keys_by_reason: dict[str, list[str]] = {}
    for skipped in scan.skipped:
        keys_by_reason.setdefault(skipped.reason, []).append(skipped.key)
    sections: dict[str, Sequence[Sequence[str]]] = {
        "Traits": [(d.name, " ".join(d.traits)) for d in scan.devices if d.traits],
        "vGPU types": _type_rows(scan, by_card),
        "Withheld": [(d.name, why) for d in scan.devices for why in each_reason(d.unusable)],
        "The agent would withhold": [
            (d.name, why) for d in scan.devices for why in each_reason(unset.get(d.key))
        ],
        "Skipped": [(_some(keys), reason) for reason, keys in keys_by_reason.items()],
        "Warnings": warnings,
        "Drivers": [(v.driver, v.status, v.detail) for v in scan.verdicts],
    }
    nothing = "No devices found" + " by the drivers that could look" * bool(scan.failed_drivers)
    blocks = [_columns(rows) if scan.devices else nothing + "."]
    blocks += [f"{title}:\n{_columns(lines, '  ')}" for title, lines in sections.items() if lines]
    return "\n\n".join(blocks)


def _row(device: Device) -> tuple[str, ...]:
    index = "-" if device.link is None else "?" if device.link.index is None else device.link.index
    keeps_data = retention.keeps_data(device)
    return (
        device.name,
        device.model or "-",
        f"{device.vendor_id}:{device.product_id}",
        device.resource_class,
        str(device.total),
        "-" if device.numa_node is None else str(device.numa_node),
        str(index),
        ("yes, reused" if device.reuse_uncleaned else "yes") if keeps_data else "no",
        device.health.state,
        "withheld" if device.unusable else "offered",
    )


def _type_rows(scan: Scan, by_card: TypesByCard) -> list[tuple[str, ...]]:
    """The rows of the vGPU table. Cards with the same IDs and types share their rows."""
    alike: dict[tuple[str, tuple[VgpuType, ...]], list[str]] = {}
    for device in scan.devices:
        ids = f"{device.vendor_id}:{device.product_id}"
        alike.setdefault((ids, tuple(by_card.get(device.key, ()))), []).append(device.name)
    rows = [
        (_some(names), ids, kind.type, kind.name, _count(kind.capacity), _count(kind.available))
        for (ids, types), names in alike.items()
        for kind in types
    ]
    return [_TYPES_HEADER, *rows] if rows else []


def _count(number: int | None) -> str:
    return "?" if number is None else str(number)


def _some(names: Sequence[str]) -> str:
    """The first name and a count of the rest, so that 64 VFs take one line. JSON lists all."""
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"


def _columns(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join((indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)
