"""Is all well? The verdict, and each problem with its next step."""

from __future__ import annotations

from django.urls import path, reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from accel_agent_horizon import cells
from accel_agent_horizon.client import Api, Json
from accel_agent_horizon.pages import Page
from accel_agent_horizon.tables import Table, column

#: Each total's label, and the list and filters that show what it counts.
_TOTALS: dict[str, tuple[str, str, dict[str, str]]] = {
    "hosts": ("Hosts", "hosts", {}),
    "devices": ("Devices", "devices", {}),
    "in_use": ("In use", "instances", {}),
    "free": ("Free", "devices", {"show": "free=true"}),
    "withheld": ("Withheld", "devices", {"show": "state=withheld"}),
    "disabled": ("Disabled", "devices", {"show": "state=disabled"}),
    "missing": ("Missing", "devices", {"show": "state=missing"}),
}
_SERVICE_STATES = {
    "ok": cells.FREE.saying("Working"),
    "unknown": cells.UNKNOWN,
    "unused": cells.DISABLED.saying("Not used"),
}


def _list_url(panel: str, filters: dict[str, str]) -> str:
    return f"{reverse(f'horizon:admin:accel_{panel}:index')}?{urlencode(filters)}"


def _where(problem: Json) -> str:
    names = problem["devices"] or problem["hosts"]
    links = list(map(cells.device if problem["devices"] else cells.host, names))
    # A problem without hosts is one of a service or of instances, which have no such list.
    if problem["hosts"] and problem["count"] > len(names):
        devices = _list_url("devices", {"problem": problem["cause"]})
        url = devices if problem["devices"] else _list_url("hosts", {"needs_operator": "true"})
        links.append(format_html('<a href="{}">All {}</a>', url, cells.number(problem["count"])))
    return cells.lines(links)


def _what(problem: Json) -> str:
    summary = format_html("<strong>{}</strong>", cells.sentence(problem["summary"]))
    return cells.lines([summary, *map(cells.prose, problem["reasons"])])


class _Problems(Table):
    problem = column("Problem", _what, classes=["accel-wide"])
    where = column("Where", _where, classes=["accel-nowrap"])
    next_step = column("Next step", lambda row: cells.prose(row["next_step"]))

    class Meta:
        name, verbose_name, hidden_title, footer = "problems", "What needs a person", False, False


class _Index(Page):
    template_name = "accel_agent_horizon/status.html"
    page_title = "Accelerator Status"

    def load(self, api: Api, filters: Json) -> Json:
        status = api.get("status")
        totals = [
            (label, status["totals"][name], _list_url(panel, shown))
            for name, (label, panel, shown) in _TOTALS.items()
        ]
        return {
            "ok": status["ok"],
            "is_empty": status["totals"]["hosts"] == 0,
            "count": len(status["problems"]),
            "totals": [(a, "?" if n is None else cells.number(n), url) for a, n, url in totals],
            "services": {
                name.capitalize(): _SERVICE_STATES.get(state, cells.PROBLEM.saying(state.title()))
                for name, state in status["services"].items()
            },
            "tables": [] if status["ok"] else [_Problems(self.request, status["problems"])],
        }


urlpatterns = [path("", _Index.as_view(), name="index")]
