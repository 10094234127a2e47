"""A driver with work for each use. Files in its made-up tree say what its hooks do."""

import json
import os
import signal
import sys
import time

from accel_drivers import Device, Driver, actions, commands
from accel_drivers.actions import Refused
from accel_drivers.model import Handle

CHIPS = "sys/bus/platform/devices"


def add_chip(tree, address, units=1):
    tree.write(f"{CHIPS}/{address}/units", str(units))


def script(tree, address, method, order):
    tree.write(f"{CHIPS}/{address}/{method}", order)


def calls(tree):
    """Each call of a hook, as its name and its handles' addresses."""
    return [" ".join([method, *(unit["address"] for unit in units)]) for method, units in log(tree)]


def log(tree):
    file = tree.path / "calls"
    return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []


class HooklessDriver(Driver):
    def discover(self, machine):
        for address in machine.sysfs.names(CHIPS, r"\w+"):
            total = machine.sysfs.number(f"{CHIPS}/{address}/units")
            yield Device(
                driver=machine.driver,
                bus="platform",
                address=address,
                kind="AICHIP",
                vendor_id="acme",
                product_id="chip",
                resource_class="CUSTOM_ACME",
                total=total,
                handles=tuple(Handle("ACME", f"{address}{unit}") for unit in range(total)),
                serial=machine.sysfs.text(f"{CHIPS}/{address}/serial"),
                host_use=machine.sysfs.text(f"{CHIPS}/{address}/host_use"),
                in_use=machine.sysfs.text(f"{CHIPS}/{address}/in_use"),
                driver_work=True,
            )


class AcmeDriver(HooklessDriver):
    def prepare(self, root, units):
        _act(root, "prepare", units)

    def release(self, root, units):
        _act(root, "release", units)


def _act(root, method, units):
    seen = [
        {
            "address": unit.handle.address,
            "instance": unit.instance_uuid,
            "project": unit.project_id,
            "class": unit.resource_class,
            "properties": unit.properties,
        }
        for unit in units
    ]
    with (root / "calls").open("a") as file:
        print(json.dumps([method, seen]), file=file)
    for unit in units:
        file = root / CHIPS / unit.device.address / method
        while file.exists() and file.read_text().strip() == "hang":
            time.sleep(0.02)
        match file.read_text().split() if file.exists() else []:
            case ["refuse"]:
                raise Refused("not today")
            case ["wait"]:
                raise actions.NotReady("its service is down")
            case ["raise"]:
                raise ValueError(f"it broke at {time.time()}")
            case ["exit"]:
                sys.exit(0)
            case ["vanish"]:
                os._exit(0)
            case ["die"]:
                os.kill(os.getpid(), signal.SIGKILL)
            case ["die", "with", "parent"]:
                os.killpg(0, signal.SIGKILL)
            case ["run", *command]:
                commands.run(command, 600)
