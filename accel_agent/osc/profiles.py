"""`openstack accel profile`."""

import argparse
import shlex

from accel_agent.osc import display
from accel_agent.osc.client import Client, Json

_FIELDS = ("name", "uuid", "groups")


class List(display.ListCommand):
    """List device profiles, and how many instances of each could boot now."""

    columns = ("name", "fits", "problems", "description", "flavors")

    def entries(self, args: argparse.Namespace) -> list[Json]:
        return sorted(self.client.everything("profiles", "profiles"), key=lambda one: one["name"])


class Check(display.ShowCommand):
    """Show how many instances of a device profile could boot now, and if none, why.

    Nova's own limits, such as memory, quotas and disabled services, are not counted. The causes are
    an unknown class or trait, an amount that no provider has, and devices that are all in use or
    withheld. For withheld devices it gives the commonest reasons.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("profile", metavar="<profile>", help="Its name or UUID")

    def entry(self, args: argparse.Namespace) -> Json:
        answer = self.client.call("GET", "profiles", args.profile, "fit")
        shown: Json = {n: answer[n] for n in ("name", "fits", "problems", "hosts") if n in answer}
        shown["cause"] = answer.get("cause")
        # The other formats leave `withheld` out, since `problems` has the same in words.
        if args.formatter in ("json", "yaml"):
            shown["withheld"] = answer.get("withheld", [])
        return shown


class Show(display.ShowCommand):
    """Show a device profile as Nova reads it. `added` names the keys that the cloud's pools need.

    With -f json, the API's PUT takes the output back unchanged.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("profile", metavar="<profile>", help="Its name or UUID")

    def entry(self, args: argparse.Namespace) -> Json:
        answer = self.client.call("GET", "profiles", args.profile)
        fields = (*_FIELDS, "description", "added", "created_at", "updated_at")
        return {name: answer[name] for name in fields}


class Create(display.ShowCommand):
    """Create a device profile for a number of one model, and show commands for its flavor."""

    needs_terms = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("name", metavar="<name>", help="The profile's name")
        terms = parser.add_mutually_exclusive_group(required=self.needs_terms)
        terms.add_argument(
            "--model",
            metavar="<model>",
            help="Words of it, such as h100; or its vendor:product IDs, or its trait",
        )
        terms.add_argument(
            "--group",
            dest="groups",
            metavar="<key=value,...>",
            type=_group,
            action="append",
            help="In place of a model, a group such as resources:PGPU=1,trait:CUSTOM_A=required. "
            "It can be repeated",
        )
        parser.add_argument("--count", metavar="<count>", help="Of the model. By default, 1")
        parser.add_argument(
            "--resource-class", metavar="<class>", help="If the model is offered in several"
        )
        parser.add_argument("--description", metavar="<text>", help="For its users")

    def entry(self, args: argparse.Namespace) -> Json:
        made = self.client.call("POST", "profiles", json={"name": args.name} | _body(args))
        return {name: made[name] for name in _FIELDS} | _outlook(self.client, made["name"])


class Set(Create):
    """Create a device profile, or change it. It can be repeated: see `changed`.

    The model or the groups replace all that the profile asked for. Running servers keep their
    devices. `will_differ` lists those, shelved ones too, that get something else when they are next
    unshelved or evacuated.
    """

    #: --description can be given alone.
    needs_terms = False

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--dry-run", action="store_true", help="Only show what it would change")

    def entry(self, args: argparse.Namespace) -> Json:
        body = _body(args)
        if body.keys() == {"description"}:
            body["groups"] = self.client.call("GET", "profiles", args.name)["groups"]
        query = {"dry_run": args.dry_run}
        answer = self.client.call("PUT", "profiles", args.name, json=body, params=query)
        fields = (*_FIELDS, "description", "created", "changed", "will_differ")
        shown = {name: answer[name] for name in fields}
        return shown if args.dry_run else shown | _outlook(self.client, answer["name"])


def _group(text: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in text.split(",") if part.strip()]
    group = {key.strip(): value for key, equals, value in pairs if equals}
    if len(group) != len(pairs):
        raise argparse.ArgumentTypeError(
            f"{text!r} must be key=value pairs with different keys, as in resources:PGPU=1"
        )
    return group


def _body(args: argparse.Namespace) -> Json:
    fields = ("model", "groups", "count", "resource_class", "description")
    return {name: value for name in fields if (value := getattr(args, name)) is not None}


def _outlook(client: Client, profile: str) -> Json:
    """Whether the profile can boot, and how a flavor asks for it."""
    fit = client.call("GET", "profiles", profile, "fit")
    return {name: fit[name] for name in ("fits", "problems")} | _flavor_commands(client, profile)


class Flavor(display.ShowCommand):
    """Show the two commands with which a flavor can ask for a device profile. Use one of them.

    The first works on any Nova. Servers of the second can be resized and migrated, and run only on
    hosts that have accel-agent-nova's compute driver.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("profile", metavar="<profile>", help="Its name or UUID")

    def entry(self, args: argparse.Namespace) -> Json:
        return _flavor_commands(self.client, args.profile)


def _flavor_commands(client: Client, profile: str) -> Json:
    def command(specs: Json) -> str:
        words = (word for pair in specs.items() for word in ("--property", "=".join(pair)))
        return f"openstack flavor set {shlex.join(words)} FLAVOR"

    flavors = client.call("GET", "profiles", profile, "flavors")
    return {
        "flavor_command": command(flavors["stock"]),
        "resizable_flavor_command": command(flavors["resizable"]),
    }


class Delete(display.BaseCommand):
    """Delete a device profile, unless a server has it or a shelved one needs it to return."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("profile", metavar="<profile>", help="Its name or UUID")
        parser.add_argument(
            "--force",
            action="store_true",
            help="Even if shelved servers use it. They stay shelved until a profile has that name",
        )

    def take_action(self, parsed_args: argparse.Namespace) -> None:
        query = {"force": parsed_args.force}
        deleted = self.client.call("DELETE", "profiles", parsed_args.profile, params=query)
        print(f"{deleted['name']}: deleted.", file=self.app.stdout)
