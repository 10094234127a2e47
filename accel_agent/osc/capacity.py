"""`openstack accel capacity`."""

import argparse

from accel_agent.osc import display
from accel_agent.osc.client import Json


class List(display.ListCommand):
    """List free capacity by resource class, model, product, vGPU type and host.

    `used` is bound or claimed, `withheld` is neither used nor on offer, and `free` is the rest.
    `largest` is the most that one instance can get now from one device, a pool or a board: three
    free Inferentia chips with a gap between them give 2. `sets` says how many sets of each size
    there is room for. A GPU board that is not pooled has one set, which is all of it. Beyond 100
    hosts, --sum counts an unbound claim on a withheld device as withheld.
    """

    columns = (
        "resource_class",
        "model",
        "host",
        "total",
        "used",
        "withheld",
        "free",
        "largest",
        "sets",
        "product",
        "vgpu_type",
    )
    more_columns = ("mdev_type",)

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--host", metavar="<host>", help="Only this host's")
        parser.add_argument("--resource-class", metavar="<class>", help="Only this, such as PGPU")
        parser.add_argument(
            "--model",
            metavar="<text>",
            help="Only models with these words or IDs or, if there is none, with this text",
        )
        parser.add_argument("--sum", action="store_true", help="Add up the hosts")

    def entries(self, args: argparse.Namespace) -> list[Json]:
        filters = {name: getattr(args, name) for name in ("host", "resource_class", "model")}
        rows = self.client.everything("capacity", "capacity", sum=args.sum, **filters)
        order = ("resource_class", "model", "product", "vgpu_type", "host")
        return sorted(rows, key=lambda row: [row.get(name) or "" for name in order])
