"""`openstack accel device`."""

import argparse
from typing import ClassVar

from osc_lib.exceptions import CommandError

from accel_agent.osc import display
from accel_agent.osc.client import Json
from accel_drivers.names import counted

#: Each filter's metavar and help.
_FILTERS = {
    "host": ("<host>", "Only this host's, or those that a pattern such as 'gpu-*' matches"),
    "driver": ("<driver>", "Only this driver's, such as gpu"),
    "model": ("<model>", "Only models with these words, such as h100"),
    "project": ("<project>", "Only those that this project holds, by name or ID"),
    "tagged": ("<tag>", "Only those that are disabled with this tag"),
}
_REPEATABLE_FILTERS = {
    "trait": ("<trait>", "Only those with this trait. Repeat it to ask for several"),
    "state": ("<state>", "Only available, disabled, missing or withheld ones. It can be repeated"),
    "hold": ("<hold>", "Only those with this hold, such as new or dirty. It can be repeated"),
    "problem": ("<cause>", "Only those with this problem of `accel status`. It can be repeated"),
    "health": ("<health>", "Only those that are ok, unknown or failed. It can be repeated"),
}


def _add_filters(parser: argparse.ArgumentParser) -> None:
    for name, (metavar, text) in _FILTERS.items():
        parser.add_argument(f"--{name}", metavar=metavar, help=text, action=display.Once)
    for name, (metavar, text) in _REPEATABLE_FILTERS.items():
        parser.add_argument(f"--{name}", metavar=metavar, help=text, action="append")
    parser.add_argument("--free", action="store_true", help="Only those on offer that nobody holds")
    parser.add_argument(
        "--needs-operator",
        action="store_true",
        help="Only those with a problem that needs a person",
    )


def _filters(args: argparse.Namespace) -> dict[str, str]:
    given = {name: value for name in _FILTERS if (value := getattr(args, name)) is not None}
    lists = {
        name: ",".join(value) for name in _REPEATABLE_FILTERS if (value := getattr(args, name))
    }
    flags = {name: "true" for name in ("free", "needs_operator") if getattr(args, name)}
    return given | lists | flags


class List(display.ListCommand):
    """List accelerators, their states and who holds them.

    A holder is an instance that is bound to the device, and `x2` counts its units. `(claimed, not
    bound)` marks an instance that has only an allocation in Placement, as during a build. An
    instance that has claimed a pool or linked chips may get any of their free devices, so it is
    shown beside each as `(claimed from the group)`.

    To stay quick, a plain list asks Placement who has claimed a device only if Placement counts
    another number of used units than are bound. --instance, `device show` and `audit` always ask.
    If Placement does not answer, the command warns and shows the bindings. A misspelt host, driver,
    model or trait is an error.
    """

    columns = ("name", "model", "resource_class", "total", "state", "holders", "reason", "warnings")
    more_columns = (
        *("uuid", "host", "driver", "type", "address", "vendor_id", "product_id", "serial"),
        *("health", "tags", "numa_node", "group", "index", "needs_operator", "problems"),
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_filters(parser)
        parser.add_argument("--instance", metavar="<uuid>", help="Only those this instance holds")

    def entries(self, args: argparse.Namespace) -> list[Json]:
        devices = self.client.everything(
            "devices", "devices", instance=args.instance, **_filters(args)
        )
        return sorted(devices, key=lambda device: (device["host"], device["name"]))


class Show(display.ShowCommand):
    """Show all that is known about an accelerator.

    Its state is `missing` or `disabled` if it has such a hold, in that order, and `withheld` with
    any other, except for `dirty` while its instance still has it.

    `path` is the root bus and each slot on the way, which survives renumbering behind
    bridges but not of the root bus. `serial` is an NVMe controller's serial, AMD's unique_id, or
    else the function's serial_number, which few kernels have. A blank or shared serial is dropped.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("device", metavar="<device>", help=display.DEVICE_HELP)

    def entry(self, args: argparse.Namespace) -> Json:
        return dict(self.client.call("GET", "devices", args.device)["device"])


class _Maintain(display.ChangeCommand):
    """A command that changes devices, given by name or by filters, in a single request."""

    subject = "device"
    action: ClassVar[str]
    how_many = "*"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        _add_filters(parser)
        parser.add_argument("--dry-run", action="store_true", help="Only show what it would change")

    def outcomes(self, args: argparse.Namespace) -> list[Json]:
        return self._send(args, args.names, args.dry_run)

    def _send(self, args: argparse.Namespace, names: list[str], dry_run: bool) -> list[Json]:
        body = self.body(args) | {"devices": names, "filters": _filters(args), "dry_run": dry_run}
        if not (names or body["filters"]):
            raise CommandError("name a device or give a filter; --host '*' chooses all")
        answer = self.client.call("POST", "maintenance", self.action, json=body)
        if not (answer["devices"] or answer["unknown"]):
            print(f"No device has anything to {self.action}.", file=self.app.stderr)
        return [
            *(
                device | {"error": device["note"]}
                if device.get("error_code")
                else self._worded(device, answer.get("tag"), dry_run)
                for device in answer["devices"]
            ),
            *({"name": name, "error": error} for name, error in answer["unknown"].items()),
        ]

    def _worded(self, device: Json, tag: str | None, dry_run: bool) -> Json:
        former, notes = device["former_reason"], [] if dry_run else [device["note"]]
        result = f"would be {self.done}" if dry_run else self.done
        if self.action == "enable" and tag and former is None:
            result = "has no hold"
        elif self.action == "enable" and tag:
            result = "would no longer be disabled" if dry_run else "no longer disabled"
        elif self.action == "disable" and former is not None:
            notes.append(f'in place of "{former}"')
        result += f" with the tag {tag}" if tag else ""
        return device | {"result": result, "note": "; ".join(filter(None, notes))}


class Disable(_Maintain):
    """Stop offering accelerators. Instances that hold them keep them.

    A device can have one plain hold and 16 with tags. A second disable of the same hold replaces
    its reason. Filters choose up to 2,000 devices. Without --tag they use the tag `bulk`, so they
    never touch a hold that was put on a card by its name.
    """

    action, done = "disable", "disabled"


class Enable(_Maintain):
    """Offer disabled accelerators again. It ends one hold: the plain one, or a tag's.

    It says which holds are left. --tagged ends that tag, and other filters without --tag end the
    tag `bulk`.
    """

    action, done = "enable", "enabled"


class Clear(_Maintain):
    """End accelerators' faults, accept replaced cards, or vouch for their data.

    A plain clear ends the holds that wait for an operator's check: fault, recovered and unverified,
    and on a device that is named also changed and allocated. It never ends `new` or `dirty`, so it
    can be repeated safely. It says so if a device is still withheld, or if its driver still reports
    the fault.
    """

    action, done = "clear", "cleared"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--data-erased",
            action="store_true",
            help="Vouch that the devices hold nobody's data. With a filter, this ends only the "
            "hold `new`. For a device that is named, it also ends `dirty` for the uses that are "
            "already released",
        )

    def body(self, args: argparse.Namespace) -> Json:
        return {"data_erased": args.data_erased}

    def _worded(self, device: Json, tag: str | None, dry_run: bool) -> Json:
        result = "would be cleared" if dry_run else "cleared"
        result += f" ({', '.join(device['ended'])} ended)" if device["ended"] else ""
        return device | {"result": result if device["changed"] else "nothing to clear"}


class Clean(_Maintain):
    """Erase accelerators with their hosts' cleaners. All data on them is destroyed.

    It names the devices and asks first. Filters choose only devices with the hold `new`, so `--host
    NAME` erases a new host's devices, and can be repeated. Erasing goes on in the background, and
    each device is offered once it has been erased. A device that an instance or the host uses is
    refused.
    """

    action, done = "clean", "being cleaned"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("-y", "--yes", action="store_true", help="Do not ask first")

    def outcomes(self, args: argparse.Namespace) -> list[Json]:
        planned = self._send(args, args.names, dry_run=True)
        doomed = [device for device in planned if device.get("changed")]
        if args.dry_run or not doomed:
            return planned
        lines = "".join(f"  {device['name']}  {_card(device)}\n" for device in doomed)
        print(f"This destroys all data on:\n{lines}", end="", file=self.app.stderr)
        self.confirm(args, f"Erase {counted(len(doomed), 'device')}?")
        # Send UUIDs and not the filters, so that only the devices that the user confirmed are
        # erased, even if another has become `new` meanwhile.
        done = self._send(args, [device["uuid"] for device in doomed], dry_run=False)
        return [*done, *(device for device in planned if device not in doomed)]

    def _worded(self, device: Json, tag: str | None, dry_run: bool) -> Json:
        if not device["changed"]:
            return device | {"result": "left as it is", "applied": True}
        return device | {"result": f"would be erased ({_card(device)})" if dry_run else self.done}


def _card(device: Json) -> str:
    return ", ".join(
        filter(None, [device["model"], device["serial"] and f"serial {device['serial']}"])
    )


class Purge(display.ChangeCommand):
    """Forget accelerators that are gone for good, and delete their resource providers."""

    subject, action, done = "device", None, "purged"
