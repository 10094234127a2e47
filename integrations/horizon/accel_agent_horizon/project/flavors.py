"""The flavors that give accelerators, and which of them can boot now."""

from __future__ import annotations

from django.urls import path
from horizon.templatetags.sizeformat import mb_float_format

from accel_agent_horizon import cells
from accel_agent_horizon.client import Api, Json
from accel_agent_horizon.pages import Page
from accel_agent_horizon.tables import Paging, Table, column, count


def _can_boot(row: Json) -> str:
    return (cells.FREE.saying("Yes") if row["can_boot"] else cells.WITHHELD.saying("No")).badge


class _Flavors(Table):
    empty = "No flavor that this project can use gives accelerators."
    flavor = column("Flavor", "name", classes=["accel-nowrap"])
    accelerators = column("Accelerators", "accelerators")
    vcpus = count("VCPUs", "vcpus")
    ram = column("RAM", lambda row: mb_float_format(row["ram"]), classes=["accel-number"])
    can_boot = column("Can boot now", _can_boot)
    reason = column("Why not", lambda row: cells.sentence(row["reason"]), classes=["accel-wide"])

    class Meta:
        name = "flavors"


class _Index(Page):
    page_title = "Flavors with Accelerators"
    intro = (
        "Choose one of these flavors when you launch an instance. This page looks only at "
        "accelerators: a launch also needs quota, and a host with enough CPUs and memory."
    )

    def load(self, api: Api, filters: Json) -> Json:
        paging = Paging(self.request)
        answer = api.get("flavors", **paging.query)
        if api.warnings and not answer["flavors"]:
            # Nova did not tell, so an empty table would wrongly say that there is no such flavor.
            return {}
        return {"tables": [_Flavors(self.request, answer["flavors"], paging.follow(answer))]}


urlpatterns = [path("", _Index.as_view(), name="index")]
