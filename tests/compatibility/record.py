"""Record this release's fixtures: python -m tests.compatibility.record tests/compatibility/X.Y

Once released, they are never changed: every later release must open them.
"""

import json
import sqlite3
import sys
import tempfile
from pathlib import Path

from accel_agent.db.models import Attribute
from tests.compatibility import surface
from tests.support.cloud import Cloud, new_uuid
from tests.support.placement import Placement

HOST = "released-host"
CONFIG = "[gpu]\nvgpu_types = 0000:d8:00.0=nvidia-222\n"


def build_hardware(tree):
    """The tests build it again, so it too must stay as it is."""
    tree.set_machine_id("1" * 32)
    for bus in ("3b", "5e", "86"):
        tree.add_gpu(f"0000:{bus}:00.0")
    tree.add_vgpu_parent("0000:d8:00.0")
    tree.add_fpga("0000:18:00.0")
    tree.add_edge_tpu()
    tree.add_neuron("inf1", 4)


def record(destination):
    with (
        tempfile.TemporaryDirectory() as scratch,
        Placement() as placement,
        Cloud(placement, f"sqlite:///{scratch}/accel.db", scratch) as cloud,
    ):
        exchanges = []

        def note(method, deliver):
            envelope, arguments = json.loads(cloud.reports.calls[-1][1])
            reply = deliver()
            exchanges.append([method, envelope, arguments, reply])
            return reply

        node = cloud.add_node(HOST, config=CONFIG)
        build_hardware(node.tree)
        node.tree.add_gpu("0000:af:00.0")
        cloud.reports.hook = note
        node.sync()
        cloud.reports.hook = None

        node.tree.remove("0000:af:00.0")
        node.tree.set_aer("0000:86:00.0", fatal=1)
        devices = node.devices()
        trait = Attribute(
            uuid=new_uuid(),
            device_id=devices["fpga_0000:18:00.0"].id,
            by_operator=True,
            key="trait_rack",
            value="CUSTOM_RACK_7",
        )
        cloud.database.transact(lambda session: session.add(trait))
        cloud.operations.set_device_disabled(devices["gpu_0000:5e:00.0"].uuid, "fan")
        node.boot("gpu_0000:3b:00.0")
        node.boot("gpu_0000:d8:00.0")
        node.boot("inferentia_group0", 2)
        node.sync()
        cloud.reports.hook = note
        node.sync()

        destination.mkdir(exist_ok=True)
        dump = sqlite3.connect(f"{scratch}/accel.db").iterdump()
        _write(destination / "database.sql", dump)
        _write(destination / "exchanges.jsonl", map(json.dumps, exchanges))
        _write(destination / "rpc.txt", surface.describe())
        _write(destination / "notifications.txt", surface.describe_payloads())


def _write(file, lines):
    file.write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
