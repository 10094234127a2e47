"""`openstack accel status`."""

import argparse
import json
import textwrap
from collections.abc import Iterator

from keystoneauth1.exceptions import ClientException
from openstack.exceptions import SDKException
from osc_lib.exceptions import CommandError

from accel_agent.osc import display
from accel_agent.osc.client import Json, NotAllowed
from accel_drivers.names import counted, printable
from accel_drivers.scanning.deadline import Attempt, Overdue

#: The seconds in which the API must list its versions, for which it needs no other service.
_SECONDS = 8
#: The seconds for the status itself. The API waits for the services behind it, and reads the cloud.
_STATUS_SECONDS = 30
_TOTALS = ("hosts", "devices", "in_use", "free", "withheld", "disabled", "missing")
_IF_NO_API = (
    "On each controller, run `systemctl status accel-api`. If it runs, check the load balancer, "
    "and the address in `openstack catalog show accelerator`."
)


class Status(display.BaseCommand):
    """Say whether all is well, and list what needs a person, with the next step for each cause.

    It covers the API, the database, the broker, the conductor, Placement, the hosts and their
    devices. It exits with 1 unless all is well. A device that is in use, being cleaned or disabled
    is no problem.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "-f", "--format", choices=("text", "json"), default="text", help="By default, text"
        )

    def take_action(self, parsed_args: argparse.Namespace) -> int:
        status = self._ask()
        as_json = parsed_args.format == "json"
        text = json.dumps(status, indent=2) if as_json else "\n".join(_lines(status))
        print(text, file=self.app.stdout)
        return 0 if status["ok"] else 1

    def _ask(self) -> Json:
        try:
            # Creating the client asks the API for its versions.
            client = Attempt(self, lambda: self.client, _SECONDS).result()
            return Attempt(self, lambda: client.call("GET", "status"), _STATUS_SECONDS).result()
        except NotAllowed:
            raise
        except Overdue as error:
            return _without_api("slow", "is slow or hangs", f"the call {error}")
        except (CommandError, ClientException, SDKException) as error:
            return _without_api("down", "is down", printable(error))


def _without_api(state: str, trouble: str, reason: str) -> Json:
    """The verdict, in the form that the API gives it, when the API gives none."""
    problem = {"cause": f"api-{state}", "summary": f"The API {trouble}", "next_step": _IF_NO_API}
    return {
        "ok": False,
        "problems": [problem | {"count": 1, "hosts": [], "devices": [], "reasons": [reason]}],
        "services": dict.fromkeys(("database", "broker", "conductor", "placement"), "unknown"),
        "totals": dict.fromkeys(_TOTALS),
    }


def _lines(status: Json) -> Iterator[str]:
    problems, totals = status["problems"], status["totals"]
    yield f"NOT OK: {counted(len(problems), 'problem')}." if problems else "OK: nothing to do."
    if totals["hosts"] == 0:
        yield "No host has reported yet: start accel-agent on a compute node, and read its log."
    elif totals["hosts"]:
        rest = (name for name in ("withheld", "disabled", "missing") if totals[name])
        counts = (f"{totals[name]} {name.replace('_', ' ')}" for name in ("in_use", "free", *rest))
        size = f"{counted(totals['devices'], 'device')} on {counted(totals['hosts'], 'host')}"
        yield f"{size}: {', '.join(counts)}."
    yield "Services: " + ", ".join(f"{name} {state}" for name, state in status["services"].items())
    for problem in problems:
        yield f"\n{problem['summary']} ({problem['cause']})"
        if names := problem["devices"] or problem["hosts"]:
            more = problem["count"] - len(names)
            yield _wrapped("Where:", ", ".join(names) + f" and {more} more" * (more > 0))
        yield from (_wrapped("Why:", reason) for reason in problem["reasons"])
        # The next step is not wrapped, so that its commands can be copied whole.
        yield f"  Next:  {problem['next_step']}"


def _wrapped(label: str, text: str) -> str:
    lines = textwrap.wrap(text, 90, break_long_words=False, break_on_hyphens=False)
    return f"  {label:7}" + "\n         ".join(lines)
