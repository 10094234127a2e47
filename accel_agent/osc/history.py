"""`openstack accel device history` and `openstack accel instance explain`."""

import argparse

from accel_agent.osc import display
from accel_agent.osc.client import Json


class Device(display.ListCommand):
    """Show what has happened to an accelerator and, by its serial, to its card on other hosts.

    It lists when the device appeared, who held, disabled or cleared it, why it was withheld, and
    when it was cleaned or swapped. A purged device keeps its history. Entries last for [conductor]
    history_days, and apart from its uses a device keeps the latest 100 of each kind and cause.
    Within one second, binds and releases are listed first.
    """

    columns = ("time", "event", "device", "instance_uuid", "user", "detail")
    more_columns = ("project_id", "serial", "project_name")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "device", metavar="<device>", help=f"{display.DEVICE_HELP}, or serial:<its serial>"
        )
        parser.add_argument("--limit", metavar="<count>", help="Only the latest entries")
        parser.add_argument("--end", metavar="<time>", help="Only those before this, in UTC")

    def entries(self, args: argparse.Namespace) -> list[Json]:
        query = {"limit": args.limit, "end": args.end}
        return list(
            self.client.call("GET", "devices", args.device, "history", params=query)["history"]
        )


class Instance(display.ListCommand):
    """Show what accelerators a server has, what happened to them, and what is wrong now.

    For a server that found no valid host, it says why its flavor's accelerators cannot be had now.
    Without the admin role, it takes only your project's servers, and names no device.
    """

    columns = ("time", "event", "device", "detail")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("instance", metavar="<server>", help="Its name or UUID")

    def entries(self, args: argparse.Namespace) -> list[Json]:
        answer = self.client.call("GET", "instances", args.instance)
        claims = [
            {"event": "claim", "device": claim["provider"]}
            | {"detail": f"{claim['units']} allocated, {claim['bound']} bound"}
            for claim in answer["claims"]
        ]
        problems = [{"event": "problem", "detail": problem} for problem in answer["problems"]]
        summary = {"event": "summary", "detail": answer["summary"]}
        return [*answer["history"], *claims, summary, *problems]
