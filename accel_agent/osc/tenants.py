"""`openstack accel usage list` and `openstack accel instance list`."""

import argparse
from datetime import date, timedelta

from osc_lib.exceptions import CommandError

from accel_agent.osc import display
from accel_agent.osc.client import Json


def _add_project(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--project", metavar="<ID>", help="Only this project's. Without the admin role, your own"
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
        *("product", "vgpu_type"),
    )
    more_columns = ("mdev_type",)

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--start", metavar="<time>", help="By default, 30 days before the end")
        parser.add_argument("--end", metavar="<time>", help="Not included. By default, now")
        parser.add_argument("--month", metavar="<YYYY-MM>", help="In place of --start and --end")
        _add_project(parser)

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
        return self.client.everything("usage", "usage", start=start, end=end, project=args.project)


class Instances(display.ListCommand):
    """List the accelerators that instances hold, with their health."""

    columns = ("instance_uuid", "resource_class", "model", "health", "bound_at")
    more_columns = ("project_id", "product", "vgpu_type", "mdev_type")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_project(parser)

    def entries(self, args: argparse.Namespace) -> list[Json]:
        return self.client.everything("instances", "instances", project=args.project)
