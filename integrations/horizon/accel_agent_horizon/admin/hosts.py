"""The list of hosts, and one host drawn as its cards."""

from __future__ import annotations

import glob

from django.urls import path
from horizon import forms

from accel_agent_horizon import cells, confirmations, drawing
from accel_agent_horizon.admin.maintenance import HOST_ACTIONS
from accel_agent_horizon.client import Api, Json
from accel_agent_horizon.pages import SUBJECT, Filters, Page
from accel_agent_horizon.tables import Paging, Table, column

#: Far more than most hosts have, so that a group is drawn whole.
_CARDS_A_PAGE = 256
_COUNTED = {
    "in-use": cells.IN_USE,
    "withheld": cells.WITHHELD,
    "disabled": cells.DISABLED,
    "missing": cells.PROBLEM.saying("Missing"),
    "available": cells.FREE,
}


def _state(host: Json) -> cells.State:
    if host["needs_operator"]:
        return cells.PROBLEM
    if host["disabled_reason"] is not None:
        return cells.DISABLED
    return cells.FREE.saying("Working") if host["agent"] == "alive" else cells.UNKNOWN


def _counts(host: Json) -> list[tuple[cells.State, int]]:
    return [(state, n) for name, state in _COUNTED.items() if (n := host["devices"].get(name))]


def _devices(host: Json) -> str:
    badges = (state.saying(f"{n} {state.text.lower()}").badge for state, n in _counts(host))
    return cells.lines([cells.joined(badges, " "), cells.bar(_counts(host))])


def _reasons(host: Json) -> str:
    return cells.lines([*map(cells.sentence, host["problems"]), host["disabled_reason"]])


class _Filters(Filters):
    named = forms.CharField(label="Name contains")
    needs_operator = forms.ChoiceField(
        label="State", choices=[("", "Any"), ("true", "Needs a person")]
    )


class _Hosts(Table):
    empty = "There are no such hosts. A host appears once accel-agent runs on it."
    host = column("Host", lambda row: cells.host(row["name"]), classes=["accel-nowrap"])
    state = column("State", lambda row: _state(row).badge)
    devices = column("Devices", _devices, classes=["accel-nowrap"], empty_value="None")
    reason = column("Reason", _reasons, classes=["accel-wide"])

    class Meta:
        name = "hosts"
        row_actions = tuple(confirmations.link(f, "accel_hosts", "name") for f in HOST_ACTIONS)


class _Skipped(Table):
    key = column("Device", "key", classes=["accel-nowrap"])
    reason = column("Why it is not offered", lambda row: cells.sentence(row["reason"]))

    class Meta:
        name, verbose_name, hidden_title, footer = "skipped", "Skipped devices", False, False


class _Index(Page):
    page_title = "Accelerator Hosts"
    filters_class = _Filters

    def load(self, api: Api, filters: Json) -> Json:
        paging = Paging(self.request)
        answer = api.get("hosts", **filters, **paging.query)
        return {"tables": [_Hosts(self.request, answer["hosts"], paging.follow(answer))]}


class _Detail(Page):
    template_name = "accel_agent_horizon/host.html"

    def load(self, api: Api, filters: Json) -> Json:
        host = api.get("hosts", self.kwargs["subject"])["host"]
        paging = Paging(self.request, _CARDS_A_PAGE)
        # The filter takes a pattern, in which a name's own brackets and stars must not count.
        pattern = glob.escape(host["name"])
        answer = api.get("devices", host=pattern, names=True, **paging.query)
        problems = [*host["problems"], *host["compute_driver_problems"]]
        skipped = host["skipped"][:_CARDS_A_PAGE]
        return {
            "state": _state(host),
            "actions": _Hosts(self.request, [host]).get_row_actions(host),
            "problems": list(map(cells.sentence, problems)),
            "nodes": drawing.numa_nodes(answer["devices"]),
            "groups": drawing.groups(answer["devices"]),
            "paging": paging.follow(answer),
            "facts": {
                "Disabled because": host["disabled_reason"],
                "Agent": f"{host['agent']}, version {host['agent_version']}",
                "Last report": cells.time(host["last_report"]),
                "Last error": host["last_error"]
                and f"{cells.time(host['last_error_at'])}: {host['last_error']}",
                "Compute driver": host["compute_driver"],
                "Root provider": host["root_provider"],
            },
            "tables": [_Skipped(self.request, skipped)] if skipped else [],
        }


urlpatterns = [
    path("", _Index.as_view(), name="index"),
    path(f"detail/{SUBJECT}", _Detail.as_view(), name="detail"),
    *(confirmations.route(form, "detail") for form in HOST_ACTIONS),
]
