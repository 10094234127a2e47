"""Horizon's table, for the API's entries and the API's way of paging."""

from __future__ import annotations

from typing import Any
from urllib.parse import parse_qsl, urlsplit

from django.http import HttpRequest
from horizon import tables
from horizon.utils import functions

from accel_agent_horizon import cells
from accel_agent_horizon.client import ApiError, Json
from accel_agent_horizon.pages import is_admin_page

#: Users choose their page size in Horizon's settings, up to 1,000. Such a page would be slow.
_MOST_ROWS = 200
#: The API's markers only lead forward, so a link carries those of earlier pages, for "Prev".
_MOST_MARKERS = 50


def next_query(answer: Json) -> dict[str, str]:
    """The query of the API's next page. The link's own address may be one behind a proxy."""
    return dict(parse_qsl(urlsplit(answer.get("next", "")).query))


class Paging:
    """Where in a list the user is. Pass `query` to the API, and its answer to `follow`."""

    def __init__(self, request: HttpRequest, size: int | None = None) -> None:
        self._given = request.GET
        self._markers: list[str] = request.GET.getlist("marker")
        self._size = size or max(1, min(functions.get_page_size(request), _MOST_ROWS))
        self.query = {"limit": self._size, "marker": self._markers[-1] if self._markers else None}
        #: The query strings of the neighbouring pages, or None where there is none.
        self.previous = self._link(self._markers[:-1]) if self._markers else None
        self.next: str | None = None

    def follow(self, answer: Json) -> Paging:
        if query := next_query(answer):
            self._lead_to(query["marker"])
        return self

    def cut(self, rows: list[Json]) -> list[Json]:
        """This page's part of a list that the API gives whole. The marker is then an offset."""
        marker = str(self.query["marker"] or 0)
        if not (marker.isdecimal() and len(marker) < 10):
            raise ApiError("The marker in this page's address is not a number.")
        end = int(marker) + self._size
        if len(rows) > end:
            self._lead_to(str(end))
        return rows[int(marker) : end]

    def _lead_to(self, marker: str) -> None:
        self.next = self._link([*self._markers, marker][-_MOST_MARKERS:])

    def _link(self, markers: list[str]) -> str:
        query = self._given.copy()
        query.setlist("marker", markers)
        return str(query.urlencode())


class Table(tables.DataTable):
    """Its rows are dictionaries. It keeps its paging itself, since all threads share `_meta`."""

    empty = ""
    #: The columns that are left out below Project.
    for_admins: tuple[str, ...] = ()

    def __init__(
        self, request: HttpRequest, rows: list[Json], paging: Paging | None = None
    ) -> None:
        super().__init__(request, rows, needs_form_wrapper=False)
        for name in () if is_admin_page(request) else self.for_admins:
            del self.columns[name]
        self.paging = paging
        self._numbers = {id(row): str(number) for number, row in enumerate(rows)}
        # Horizon caches the cells. Fill them here, where `pages.loaded` reports a missing field.
        for column in self.get_columns():
            for row in () if column.auto else rows:
                column.get_data(row)

    def get_object_id(self, datum: Json) -> str:
        return self._numbers[id(datum)]

    def get_empty_message(self) -> str:
        return self.empty

    def has_prev_data(self) -> bool:
        return self.get_prev_pagination_string() is not None

    def has_more_data(self) -> bool:
        return self.get_pagination_string() is not None

    def get_prev_pagination_string(self) -> str | None:
        return self.paging.previous if self.paging else None

    def get_pagination_string(self) -> str | None:
        return self.paging.next if self.paging else None


def column(title: str, cell: Any, **options: Any) -> Any:
    """`cell` is a field's name, or a function of the row. An empty cell shows a dash."""

    def value(row: Json) -> Any:
        found = cell(row) if callable(cell) else row[cell]
        return None if found == "" else found

    # Sorting in the browser would sort only one page, and so hide the true first row.
    return tables.Column(value, verbose_name=title, sortable=False, **options)


def count(title: str, field: str, decimals: int = 0, **options: Any) -> Any:
    """A column of numbers."""
    return column(
        title, lambda row: cells.number(row[field], decimals), classes=["accel-number"], **options
    )
