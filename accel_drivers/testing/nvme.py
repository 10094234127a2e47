"""A stand-in for nvme-cli, in front of made-up drives that have one namespace and can format it.

A drive's data is the ordinary file that stands for its disk, such as `dev/nvme0n1` in its tree.
"""

import json
import os
import sys
from pathlib import Path

#: The directory, in a made-up tree, that has each drive's serial under its controller's name.
SERIALS = "stand-ins/nvme"

_OACS_FORMAT = 1 << 1
_UNSUPPORTED = ("cmic", "oncs", "fna", "sanicap", "tnvmcap", "unvmcap")


def answer(words: list[str]) -> str:
    """What nvme-cli prints for these arguments. Exits for all that the nvme driver does not ask."""
    match words:
        case ["version"]:
            return "nvme version 2.3 (a stand-in for made-up drives)"
        case ["id-ctrl", node, "--output-format=json"]:
            identity = {"sn": _serial(node), "cntlid": 0, "nn": 1, "oacs": _OACS_FORMAT}
            return json.dumps(identity | dict.fromkeys(_UNSUPPORTED, 0))
        case ["list-ns", node] if _serial(node):
            return "[   0]:0x1"
        case ["id-ns", node, "--namespace-id=1", "--output-format=json"] if _serial(node):
            return json.dumps({"nsze": 1 << 31, "flbas": 0, "lbafs": [{"ms": 0, "ds": 9}]})
        case ["admin-passthru", node, "--opcode=0x80", "--namespace-id=1", *_] if _serial(node):
            # Opcode 0x80 is Format. O_TRUNC empties only an ordinary file, and never a device.
            os.close(os.open(f"{node}n1", os.O_WRONLY | os.O_TRUNC | os.O_NOFOLLOW))
            return ""
    sys.exit("this nvme is a stand-in for made-up drives, and lacks that command")


def _serial(node: str) -> str:
    controller = Path(node)
    file = controller.parent.parent / SERIALS / controller.name
    if not (file.is_file() and controller.is_file()):
        sys.exit(f"{node} is not a sample's drive: start `accel standalone` without --sample")
    return file.read_text().strip()


if __name__ == "__main__":
    print(answer(sys.argv[1:]))
