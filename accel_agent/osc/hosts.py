"""`openstack accel host`."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from osc_lib.exceptions import CommandError

from accel_agent.osc import display
from accel_agent.osc.client import Json, show_progress


def _add_host(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", metavar="<host>", help="Its name, as `host list` shows it")


class List(display.ListCommand):
    """List the hosts that have reported, and whether their agents are alive.

    An agent is `alive` if it reports, `failing` if it runs and cannot finish a pass, and `silent`
    if nothing was heard for three intervals and 10 s. While no conductor answers, it is `unknown`.
    `problems` has what needs a person, as in `openstack accel status`.
    """

    columns = ("name", "agent", "last_report", "devices", "problems", "disabled_reason")
    more_columns = (
        *("needs_operator", "last_seen", "last_error", "last_error_at", "drivers"),
        *("agent_version", "root_provider", "root_provider_uuid"),
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--needs-operator", action="store_true", help="Only those that have a problem"
        )

    def entries(self, args: argparse.Namespace) -> Iterator[Json]:
        for host in sorted(self.client.everything("hosts", "hosts"), key=lambda one: one["name"]):
            if host["needs_operator"] or not args.needs_operator:
                unheard = ["no conductor answers"] * (host["agent"] == "unknown")
                yield host | {"problems": [*unheard, *host["problems"]]}


class Show(display.ShowCommand):
    """Show each driver's verdict on a host, what was skipped and why, and the last error."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_host(parser)

    def entry(self, args: argparse.Namespace) -> Json:
        return dict(self.client.call("GET", "hosts", args.host)["host"])


class Sync(display.ShowCommand):
    """Make hosts' agents scan now. One host is shown in full, and several by their devices."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("hosts", nargs="+", metavar="<host>", help="As `host list` shows it")
        parser.add_argument(
            "--full",
            action="store_true",
            help="Also read every provider in Placement, whatever its generation says",
        )

    def entry(self, args: argparse.Namespace) -> Json:
        hosts, failures = {}, []
        for number, name in enumerate(args.hosts):
            show_progress(f"{number} of {len(args.hosts)} hosts")
            try:
                answer = self.client.call("POST", "hosts", name, "sync", json={"full": args.full})
                hosts[name] = answer["host"]
            except CommandError as error:
                failures.append(f"{name}: {error}")
        show_progress("")
        if failures:
            raise CommandError("\n".join(failures))
        if len(args.hosts) == 1:
            return dict(hosts[args.hosts[0]])
        return {name: host["devices"] for name, host in hosts.items()}


class Tree(display.ListCommand):
    """Show a host's NUMA nodes, its groups, which of their devices are linked, and the holders.

    Chips are in the order of their runtime's indices. `linked_to` has a pooled card's links,
    partitions and PCIe switch. A group that spans NUMA nodes, and a device whose node is unknown,
    hang from the host. With --long, each row names its parent.
    """

    columns = ("name", "kind", "index", "numa_node", "model", "state", "holders", "linked_to")
    more_columns = ("parent", "uuid", "resource_class", "total", "reason")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_host(parser)

    def entries(self, args: argparse.Namespace) -> Iterator[Json]:
        devices = self.client.everything("devices", "devices", host=args.host)
        return _rows({"name": args.host, "kind": "host", "children": _branches(devices)})


def _branches(devices: list[Json]) -> list[Json]:
    """The children of the host's row: NUMA nodes, then the groups and devices that have none.

    A group that spans two NUMA nodes counts as having none.
    """
    groups: dict[str | None, list[Json]] = defaultdict(list)
    for device in sorted(
        devices, key=lambda one: (one["index"] is None, one["index"], one["name"])
    ):
        groups[device["group"]].append(device | {"kind": "device"})
    things = groups.pop(None, [])
    for name, chips in groups.items():
        nodes = {chip["numa_node"] for chip in chips}
        node = nodes.pop() if len(nodes) == 1 else None
        children = [chip | {"linked_to": _links(chip, chips)} for chip in chips]
        things.append({"name": name, "kind": "group", "numa_node": node, "children": children})
    by_node: dict[Any, list[Json]] = defaultdict(list)
    for thing in sorted(things, key=lambda one: one["name"]):
        by_node[thing["numa_node"]].append(thing)
    loose = by_node.pop(None, [])
    return [
        {"name": f"NUMA node {node}", "kind": "numa", "numa_node": node, "children": children}
        for node, children in sorted(by_node.items())
    ] + loose


def _links(device: Json, group: list[Json]) -> list[str]:
    """A line for each way in which the device is linked to others of its group, closest first."""
    others = [other for other in group if other is not device]
    address, hops = device["address"], (device["path"] or "").split("/")
    ties = {
        "direct": [o for o in others if o["address"] in device["peers"] or address in o["peers"]]
    }
    for members in sorted(device["sets"], key=len):
        ties[f"partition of {len(members)}"] = [o for o in others if o["index"] in members]
    for depth in range(2, len(hops)):
        if near := [o for o in others if (o["path"] or "").split("/")[:depth] == hops[:depth]]:
            ties["PCIe switch"] = near
    return [f"{how}: {' '.join(o['address'] for o in tied)}" for how, tied in ties.items() if tied]


def _rows(node: Json, own_line: str = "", below: str = "") -> Iterator[Json]:
    yield node | {"name": display.Cell(node["name"], own_line + node["name"])}
    children = node.get("children", [])
    for child in children:
        branch, trunk = ("`- ", "   ") if child is children[-1] else ("|- ", "|  ")
        yield from _rows(child | {"parent": node["name"]}, below + branch, below + trunk)


class Disable(display.ChangeCommand):
    """Stop offering all accelerators of hosts. Instances that hold them keep them.

    A tag goes on the devices that each host has now.
    """

    subject, action, done = "host", "disable", "disabled"


class Enable(display.ChangeCommand):
    """Offer hosts' accelerators again, except those that were disabled one by one."""

    subject, action, done = "host", "enable", "enabled"


class Clear(display.ChangeCommand):
    """Vouch for a silent host's cards, or accept that a host was reinstalled.

    On a silent host with guests, it says that their cards are in place, so that they can start,
    and the host's machine ID is kept. On any other host, or once another machine's report has been
    refused, the next machine to report under the name becomes the host.
    """

    subject, action, done = "host", "clear", "cleared"


class Identify(display.BaseCommand):
    """Say whether a host with another's machine ID is that host renamed, or a clone of it."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_host(parser)
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument(
            "--same-as",
            metavar="<former host>",
            help="It was renamed from this host, whose devices and bindings it keeps",
        )
        which.add_argument("--distinct", action="store_true", help="It is a machine of its own")

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        body = {"same_as": parsed_args.same_as}
        effect = self.client.call("POST", "hosts", parsed_args.host, "identify", json=body)
        note = f"; {effect['note']}" if effect["note"] else "."
        print(f"{parsed_args.host}: identified{note}", file=self.app.stdout)


class Delete(display.ChangeCommand):
    """Forget hosts that are gone for good, and delete their accelerators' resource providers."""

    subject, action, done = "host", None, "deleted"
