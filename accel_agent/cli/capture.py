"""`accel capture`: save what the drivers read, for a bug report or a test."""

import argparse
import sys
from pathlib import Path

from accel_agent.cli.discover import add_root_argument, scanner_and_root
from accel_drivers import CannotLook, ConfigError
from accel_drivers.names import counted
from accel_drivers.scanning.capture import capture

_DEFAULT_OUTPUT = "accel-capture.tar.gz"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The archive holds what the drivers read under this configuration, the IDs of all other "
        "PCI and USB devices, the names of PCI cards' files in sysfs, and what neuron-ls and NVML "
        "said. Serials and GPU UUIDs are masked. "
        "Addresses, mdev UUIDs, the names of disks, swap files and selected devices' network "
        "interfaces, and the IDs of file systems and of processes on AMD GPUs are not. Read it "
        "with `accel discover --root FILE`."
    )
    add_root_argument(parser)
    output = parser.add_mutually_exclusive_group()
    output.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help=f"the archive to write, which must not exist (default: {_DEFAULT_OUTPUT})",
    )
    output.add_argument("-o", "--output", metavar="FILE", help="the same as FILE")


def run(args: argparse.Namespace) -> int:
    output = Path(args.output or args.file or _DEFAULT_OUTPUT)
    with scanner_and_root(args) as (scanner, root, _):
        try:
            scan = capture(scanner, root, output)
        except OSError as error:
            raise ConfigError(f"cannot write {output}: {error.strerror}; name another") from None
        except CannotLook as error:
            print(f"accel capture: {error}", file=sys.stderr)
            return 1
    print(f"Wrote {output}: {counted(len(scan.devices), 'device')}, serials masked.")
    print(f"Read it with: accel discover --root {output}")
    for verdict in scan.verdicts:
        if verdict.status == "failed":
            print(f"The {verdict.driver} driver {verdict.detail}", file=sys.stderr)
    return 1 if scan.failed_drivers else 0
