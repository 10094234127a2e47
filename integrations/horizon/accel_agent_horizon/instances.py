"""The instances that hold accelerators, and the explanation of one. Both dashboards have them."""

from __future__ import annotations

from collections import defaultdict
from datetime import timedelta

from django.http import HttpRequest
from django.template.defaultfilters import timesince_filter
from django.urls import URLPattern, path, reverse
from django.utils import timezone
from horizon import forms

from accel_agent_horizon import cells
from accel_agent_horizon.client import Api, Json
from accel_agent_horizon.pages import SUBJECT, Filters, Page, is_admin_page, project_of
from accel_agent_horizon.tables import Paging, Table, column

#: The API pages by units, and an instance may have 8 or more.
_UNITS_A_PAGE = 200
_HISTORY_ROWS = 50
_WORST_FIRST = ("failed", "unknown", "ok")


def _by_instance(units: list[Json], dashboard: str) -> list[Json]:
    found = defaultdict(list)
    for unit in units:
        found[unit["instance_uuid"]].append(unit)
    return [
        own[0]
        | {
            "link": cells.instance(own[0], dashboard),
            "products": [cells.product(unit) for unit in own],
            "hosts": sorted({u["device"].rpartition("@")[2] for u in own if "device" in u}),
            "health": min((unit["health"] for unit in own), key=_WORST_FIRST.index),
        }
        for own in found.values()
    ]


def _accelerators(row: Json) -> str:
    products = row["products"]
    return cells.lines(
        f"{products.count(each)} \N{MULTIPLICATION SIGN} {each}" for each in dict.fromkeys(products)
    )


def _status(row: Json) -> str:
    status = str(row["instance_status"] or "").replace("_", " ").capitalize()
    if (seconds := row.get("stopped_seconds")) is None:
        return status
    return f"{status} for {timesince_filter(timezone.now() - timedelta(seconds=seconds))}"


class _Instances(Table):
    empty = "No such instance holds an accelerator."
    for_admins = ("project", "host")
    instance = column("Instance", "link")
    project = column("Project", cells.project)
    status = column("Status", _status)
    accelerators = column("Accelerators", _accelerators)
    health = column("Health", lambda row: cells.health(row["health"]))
    host = column("Host", lambda row: cells.lines(map(cells.host, row["hosts"])))
    since = column("Since", lambda row: cells.time(row["bound_at"]), classes=["accel-nowrap"])

    class Meta:
        name = "accel_instances"


class _Units(Table):
    for_admins = ("device",)
    model = column("Accelerator", cells.product)
    health = column("Health", lambda row: cells.health(row["health"]))
    device = column("Device", lambda row: cells.device(row.get("device")))
    since = column("Since", lambda row: cells.time(row["bound_at"]))

    class Meta:
        name, footer = "accel_units", False


class _History(Table):
    for_admins = ("device",)
    time = column("Time", lambda row: cells.time(row["time"]))
    event = column("Event", "event")
    device = column("Device", lambda row: cells.device(row.get("device")))
    detail = column("Detail", lambda row: cells.prose(row["detail"]))

    class Meta:
        name, verbose_name, hidden_title, footer = "accel_history", "Latest events", False, False


def explanation(request: HttpRequest, api: Api, uuid: str) -> Json:
    """The context of `_explanation.html`, which an instance's page and Horizon's tab both show."""
    answer = api.get("instances", uuid)
    parts = {_Units: answer["accelerators"], _History: answer["history"][::-1][:_HISTORY_ROWS]}
    return {
        "instance": answer["instance"],
        "summary": answer["summary"],
        "problems": answer["problems"],
        "tables": [table(request, rows) for table, rows in parts.items() if rows],
    }


class _Filters(Filters):
    for_admins = ("project",)
    project = forms.CharField(
        label="Project", widget=forms.TextInput({"placeholder": "name or ID"})
    )
    stopped = forms.ChoiceField(label="Status", choices=[("", "Any"), ("true", "Shut off")])


class _Index(Page):
    page_title = "Instances with Accelerators"
    intro = "An instance that is shut off keeps its accelerators. Shelve or delete it to free them."
    filters_class = _Filters

    def load(self, api: Api, filters: Json) -> Json:
        paging = Paging(self.request, _UNITS_A_PAGE)
        answer = api.get("instances", **filters | project_of(self.request), **paging.query)
        rows = _by_instance(answer["instances"], self.request.horizon["dashboard"].slug)
        table = _Instances(self.request, rows, paging.follow(answer))
        is_paged = table.has_more_data() or table.has_prev_data()
        note = "The first or last instance may have more accelerators on the neighbouring page."
        return {"tables": [table], "note": note if is_paged else ""}


class _Detail(Page):
    template_name = "accel_agent_horizon/instance.html"

    def load(self, api: Api, filters: Json) -> Json:
        context = explanation(self.request, api, self.kwargs["subject"])
        instance, is_admin = context["instance"], is_admin_page(self.request)
        in_nova = instance["status"] and self.request.user.has_perm("openstack.services.compute")
        page = f"horizon:{'admin' if is_admin else 'project'}:instances:detail"
        return context | {
            "page_title": instance["name"] or instance["uuid"],
            "nova_url": in_nova and reverse(page, args=[instance["uuid"]]),
            "facts": {
                "ID": instance["uuid"],
                "Project": cells.project(instance),
                "Status": instance["status"],
                "Flavor": instance["flavor"],
                "Device profile": instance["profile"],
                "Nova's fault": instance.get("fault") if is_admin else None,
            },
        }


def patterns() -> list[URLPattern]:
    """A new list for each panel, since Horizon wraps the views in place with its checks."""
    return [
        path("", _Index.as_view(), name="index"),
        path(f"detail/{SUBJECT}", _Detail.as_view(), name="detail"),
    ]
