"""How many units of each model are in use, withheld and free."""

from __future__ import annotations

from django.urls import path, reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from accel_agent_horizon import cells
from accel_agent_horizon.client import Api, Json
from accel_agent_horizon.pages import QUICK_NOTE, Page
from accel_agent_horizon.tables import Paging, Table, column, count


def _model(row: Json) -> str:
    query = urlencode({"model": row["product"] or row["model"]})
    url = reverse("horizon:admin:accel_devices:index")
    return str(format_html('<a href="{}?{}">{}</a>', url, query, cells.product(row)))


def _bar(row: Json) -> str:
    states = {"used": cells.IN_USE, "withheld": cells.WITHHELD, "free": cells.FREE}
    return cells.bar((state, row[name]) for name, state in states.items())


class _Capacity(Table):
    empty = "No host has reported an accelerator yet."
    model = column("Model", _model)
    resource_class = column("Resource class", "resource_class")
    share = column("", _bar)
    used = count(cells.IN_USE.badge, "used")
    withheld = count(cells.WITHHELD.badge, "withheld")
    free = count(cells.FREE.badge, "free")
    total = count("Total", "total")
    largest = count(
        "Largest set",
        "largest",
        help_text="The most units that one instance can get now from one card, pool or board",
    )

    class Meta:
        name = "capacity"


class _Index(Page):
    page_title = "Accelerator Capacity"
    intro = (
        "A unit is a whole card or a vGPU. A pool's cards count under each size that they offer. "
        "Disabled and missing units count as withheld, and so do the sizes that a card cannot "
        "offer while it serves another size."
    )

    def load(self, api: Api, filters: Json) -> Json:
        paging, rows = Paging(self.request), api.get("capacity", sum=True, quick=True)["capacity"]
        table = _Capacity(self.request, paging.cut(sorted(rows, key=cells.product)), paging)
        return {"tables": [table], "note": QUICK_NOTE if rows else ""}


urlpatterns = [path("", _Index.as_view(), name="index")]
