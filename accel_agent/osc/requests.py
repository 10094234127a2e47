"""`openstack accel request` and `openstack accel audit`."""

import argparse

from accel_agent.osc import display
from accel_agent.osc.client import Json

#: How many requests one call frees.
_FREED_A_CALL = 100
#: More leftovers than this at once suggest that Placement has lost its allocations.
_MOST_FREED_UNASKED = 5


class List(display.ListCommand):
    """List accelerator requests with their devices, whatever state those are in."""

    columns = ("uuid", "state", "device_profile_name", "instance_uuid", "device", "device_state")
    more_columns = (
        *("project_id", "attach_handle_type", "attach_handle_info", "created_at"),
        *("profile_version", "will_differ"),
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--host", metavar="<host>", help="Only those bound on this host")
        parser.add_argument("--instance", metavar="<uuid>", help="Only this instance's")

    def entries(self, args: argparse.Namespace) -> list[Json]:
        return self.client.everything(
            "requests", "requests", host=args.host, instance=args.instance
        )


class Audit(display.ListCommand):
    """List the accelerator requests and the allocations in Placement that disagree.

    A `leftover` request is bound, and its instance has no allocation on that host. A `never-bound`
    one was left unbound for over an hour while no conductor ran. `not-allocated` is bound without
    an allocation, but the instance may still be there or the bind is in progress. `not-bound` is
    allocated without a binding: a build is in progress, or has failed. `not-attached` is bound, but
    its running guest lacks the device. `no-driver` is a guest that needs our compute driver, on a
    host that runs Nova's. An `overage` is a provider of which Placement has granted more units than
    it has.
    """

    columns = ("problem", "device", "instance_uuid", "request_uuid", "detail", "action")
    if_empty = "All is well: the accelerator requests and the allocations agree."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--host", metavar="<host>", help="Only on this host")
        parser.add_argument(
            "--free",
            action="store_true",
            help="Delete the leftover and never-bound requests, after checking each again. "
            "Allocations are never deleted",
        )
        parser.add_argument(
            "-y",
            "--yes",
            action="store_true",
            help=f"Do not ask before freeing more than {_MOST_FREED_UNASKED} leftovers",
        )

    def entries(self, args: argparse.Namespace) -> list[Json]:
        findings = self.client.everything("audit", "findings", host=args.host)
        freeable = [finding["request_uuid"] for finding in findings if finding["freeable"]]
        actions = dict.fromkeys(freeable, "--free deletes it")
        leftovers = sum(finding["problem"] == "leftover" for finding in findings)
        if args.free and leftovers > _MOST_FREED_UNASKED:
            self.confirm(
                args,
                f"{leftovers} bound requests have no allocation. If Placement has lost its "
                "allocations, their guests still exist, and their devices may be erased. "
                "Free them?",
            )
        for start in range(0, len(freeable) if args.free else 0, _FREED_A_CALL):
            body = {"requests": freeable[start : start + _FREED_A_CALL]}
            answer = self.client.call("POST", "audit", "free", json=body)
            actions |= dict.fromkeys(answer["freed"], "freed")
            actions |= dict.fromkeys(answer["kept"], "kept: it is in use now")
        return [finding | {"action": actions.get(finding["request_uuid"])} for finding in findings]
