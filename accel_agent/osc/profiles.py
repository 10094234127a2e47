"""`openstack accel profile`."""

import argparse
import shlex

from accel_agent.osc import display
from accel_agent.osc.client import Client, Json


class List(display.ListCommand):
    """List device profiles, and how many instances of each could boot now."""

    columns = ("name", "fits", "problems", "description", "flavors")

    def entries(self, args: argparse.Namespace) -> list[Json]:
        return sorted(self.client.everything("profiles", "profiles"), key=lambda one: one["name"])


class Check(display.ShowCommand):
    """Show how many instances of a device profile could boot now, and if none, why.

    Nova's own limits, such as memory, quotas and disabled services, are not counted. The causes are
    an unknown class or trait, an amount that no provider has, and devices that are all in use or
    withheld.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("profile", metavar="<profile>", help="Its name or UUID")

    def entry(self, args: argparse.Namespace) -> Json:
        answer = self.client.call("GET", "profiles", args.profile, "fit")
        return {name: value for name, value in answer.items() if name != "warnings"}


class Create(display.ShowCommand):
    """Create a device profile for a number of one model, and show commands for its flavor."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("name", metavar="<name>", help="The new profile's name")
        parser.add_argument(
            "--model",
            metavar="<model>",
            required=True,
            help="Words of it, such as h100; or its vendor:product IDs, or its trait",
        )
        parser.add_argument("--count", metavar="<count>", default="1", help="By default, 1")
        parser.add_argument(
            "--resource-class", metavar="<class>", help="If the model is offered in several"
        )
        parser.add_argument("--description", metavar="<text>", help="For its users")

    def entry(self, args: argparse.Namespace) -> Json:
        fields = ("name", "model", "count", "resource_class", "description")
        made = self.client.call("POST", "profiles", json={f: getattr(args, f) for f in fields})
        fit = self.client.call("GET", "profiles", made["name"], "fit")
        return {
            **{name: made[name] for name in ("name", "uuid", "groups")},
            **{name: fit[name] for name in ("fits", "problems")},
            **_flavor_commands(self.client, made["name"]),
        }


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
