"""`openstack accel usage list`, `instance list` and `flavor list`."""

import argparse
from collections.abc import Sequence
from datetime import date, timedelta

from osc_lib.exceptions import CommandError

from accel_agent.osc import display
from accel_agent.osc.client import Json


def _add_project(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--project",
        metavar="<project>",
        help="Only this project's, by name or ID. Without the admin role, your own",
    )


class Usage(display.ListCommand):
    """List unit-hours by project, resource class, model, product and vGPU type. Times are in UTC.

    It counts from each bind until its release, or until its allocation is seen gone, cut at the
    period's edges. Past hours never change. The project is that of the allocation, also after an
    admin's evacuation. A period that starts more than [conductor] history_days ago is refused.
    """

    # Billing scripts read the CSV by position, so a new column goes last.
    columns = (
        *("project_id", "resource_class", "model", "unit_hours", "unit_seconds"),
        *("product", "vgpu_type", "project_name"),
    )
    more_columns = ("mdev_type",)

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--start", metavar="<time>", help="By default, 30 days before the end")
        parser.add_argument("--end", metavar="<time>", help="Not included. By default, now")
        parser.add_argument("--month", metavar="<YYYY-MM>", help="In place of --start and --end")
        parser.add_argument(
            "--by",
            type=str.lower,
            choices=("project", "instance"),
            help="Whose usage a row adds up. By default, a project's",
        )
        _add_project(parser)

    def columns_for(self, args: argparse.Namespace) -> Sequence[str]:
        return (*("instance_uuid", "instance_name") * (args.by == "instance"), *self.columns)

    def entries(self, args: argparse.Namespace) -> list[Json]:
        start, end = args.start, args.end
        if args.month is not None:
            if start or end:
                raise CommandError("give --month, or --start and --end")
            try:
                start = date.fromisoformat(f"{args.month.strip()}-01")
                end = (start + timedelta(days=31)).replace(day=1)
            except (ValueError, OverflowError):
                raise CommandError(f"--month must be like 2026-11, not {args.month!r}") from None
        query = {"start": start, "end": end, "project": args.project, "by": args.by}
        return self.client.everything("usage", "usage", **query)


class Instances(display.ListCommand):
    """List the accelerators that instances hold, with their health.

    A stopped server keeps its accelerators, and is billed for them. The time of its stop is from
    Nova's log of its actions. Only admins are shown the devices.
    """

    columns = (
        *("instance_uuid", "resource_class", "model", "health", "bound_at"),
        *("instance_name", "instance_status"),
    )
    more_columns = ("project_id", "product", "vgpu_type", "mdev_type", "project_name", "device")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_project(parser)
        parser.add_argument("--instance", metavar="<uuid>", help="Only this instance's")
        parser.add_argument(
            "--stopped",
            action="store_true",
            help="Only those of servers that are shut off, the longest stopped first",
        )

    def columns_for(self, args: argparse.Namespace) -> Sequence[str]:
        server = ("instance_uuid", "instance_name", "project_name", "model", "device")
        return (*server, "stopped_since", "stopped_hours") if args.stopped else self.columns

    def entries(self, args: argparse.Namespace) -> list[Json]:
        query = {"project": args.project, "instance": args.instance}
        if not args.stopped:
            return self.client.everything("instances", "instances", **query)
        found = self.client.everything("instances", "instances", stopped=True, **query)
        for each in found:
            seconds = each["stopped_seconds"]
            each["stopped_hours"] = seconds and round(seconds / 3600, 1)
        return sorted(found, key=lambda each: -(each["stopped_seconds"] or 0))


class Flavors(display.ListCommand):
    """List the flavors that give accelerators, and whether a server of each could boot now.

    `can_boot` is about the accelerators alone. It does not cover your quota, the hosts' CPUs and
    memory, availability zones, or hosts that Nova keeps for other projects.
    """

    columns = ("name", "accelerators", "can_boot", "reason")
    more_columns = ("id", "profile", "resizable", "vcpus", "ram", "disk")

    def entries(self, args: argparse.Namespace) -> list[Json]:
        return self.client.everything("flavors", "flavors")
