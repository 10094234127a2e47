"""The list of devices, and one device's page with its history."""

from __future__ import annotations

from django.urls import path
from horizon import forms

from accel_agent_horizon import cells, confirmations
from accel_agent_horizon.admin.maintenance import DEVICE_ACTIONS
from accel_agent_horizon.client import Api, Json
from accel_agent_horizon.pages import SUBJECT, Filters, Page
from accel_agent_horizon.tables import Paging, Table, column

_HISTORY_ROWS = 50


class _Filters(Filters):
    host = forms.CharField(label="Host", widget=forms.TextInput({"placeholder": "gpu-*"}))
    model = forms.CharField(label="Model", widget=forms.TextInput({"placeholder": "h100"}))
    show = forms.ChoiceField(
        label="State",
        # Each value is a filter of the API.
        choices=[
            ("", "Any"),
            ("needs_operator=true", "Needs a person"),
            ("free=true", "Free"),
            ("state=withheld", "Withheld"),
            ("state=disabled", "Disabled"),
            ("state=missing", "Missing"),
        ],
    )
    problem = forms.CharField(label="Problem", widget=forms.TextInput({"placeholder": "a cause"}))


class _Devices(Table):
    empty = "There are no such devices. A device appears once its host's agent has reported it."
    device = column(
        "Device",
        lambda row: cells.device(row["name"], row["name"].rpartition("@")[0]),
        classes=["accel-nowrap"],
    )
    host = column("Host", lambda row: cells.host(row["host"]), classes=["accel-nowrap"])
    model = column("Model", "model", classes=["accel-nowrap"])
    state = column("State", lambda row: cells.device_state(row).badge)
    holders = column("Held by", cells.holders, classes=["accel-nowrap"])
    reason = column("Reason", lambda row: cells.prose(row["reason"]))

    class Meta:
        name = "devices"
        row_actions = tuple(confirmations.link(f, "accel_devices", "uuid") for f in DEVICE_ACTIONS)


class History(Table):
    empty = "Nothing has happened yet."
    time = column("Time", lambda row: cells.time(row["time"]), classes=["accel-nowrap"])
    event = column("Event", "event")
    instance = column("Instance", cells.instance)
    project = column("Project", cells.project)
    user = column("By", "user")
    detail = column("Detail", lambda row: cells.prose(row["detail"]))

    class Meta:
        name, verbose_name, hidden_title = "history", "History", False


class _Index(Page):
    page_title = "Accelerator Devices"
    filters_class = _Filters

    def load(self, api: Api, filters: Json) -> Json:
        paging = Paging(self.request)
        name, _, value = filters.pop("show").partition("=")
        answer = api.get("devices", **filters, **{name: value}, names=True, **paging.query)
        return {"tables": [_Devices(self.request, answer["devices"], paging.follow(answer))]}


class _Detail(Page):
    template_name = "accel_agent_horizon/device.html"

    def load(self, api: Api, filters: Json) -> Json:
        device = api.get("devices", self.kwargs["subject"], names=True)["device"]
        state, paging = cells.device_state(device), Paging(self.request, _HISTORY_ROWS)
        latest_first = api.get("devices", device["uuid"], "history")["history"][::-1]
        return {
            "page_title": device["name"],
            "state": state,
            "actions": _Devices(self.request, [device]).get_row_actions(device),
            "reasons": list(map(cells.sentence, [*device["holds"].values(), *device["warnings"]])),
            "reason_context": "danger" if device["needs_operator"] else "info",
            "facts": _facts(device),
            "tables": [History(self.request, paging.cut(latest_first), paging)],
        }


def _facts(device: Json) -> Json:
    sizes = device["shapes"] or {device["resource_class"]: device["total"]}
    return {
        "Model": f"{device['model']} ({device['vendor_id']}:{device['product_id']})",
        "Host": cells.host(device["host"]),
        "Held by": cells.holders(device),
        "Health": device["health"],
        "Units": ", or ".join(f"{count} of {name}" for name, count in sizes.items()),
        "NUMA node": "" if device["numa_node"] is None else str(device["numa_node"]),
        "Group": device["group"],
        "Serial": device["serial"],
        "Keeps data": "Yes" if device["keeps_data"] else "No",
        "Traits": ", ".join(device["traits"]),
        "UUID": device["uuid"],
    }


urlpatterns = [
    path("", _Index.as_view(), name="index"),
    path(f"detail/{SUBJECT}", _Detail.as_view(), name="detail"),
    *(confirmations.route(form, "detail") for form in DEVICE_ACTIONS),
]
