"""For how long projects and instances held accelerators, as a table and as CSV."""

from __future__ import annotations

import csv
from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from horizon import forms

from accel_agent_horizon import cells
from accel_agent_horizon.client import Api, ApiError, Json
from accel_agent_horizon.pages import Filters, Page, loaded, project_of
from accel_agent_horizon.tables import Paging, Table, column, count, next_query

#: The most pages of the API, each of 1,000 rows, that one file may have.
_CSV_PAGES = 100
_CSV_FIELDS = (
    *("project_id", "project_name", "resource_class", "model", "product", "vgpu_type"),
    *("mdev_type", "unit_seconds", "unit_hours"),
)


def _day(label: str) -> forms.DateField:
    widget = forms.DateInput({"type": "date"})
    return forms.DateField(label=label, input_formats=["%Y-%m-%d"], widget=widget)


class _Filters(Filters):
    for_admins = ("project",)
    start = _day("From")
    end = _day("To")
    project = forms.CharField(
        label="Project", widget=forms.TextInput({"placeholder": "name or ID"})
    )
    by = forms.ChoiceField(label="Rows", choices=[("", "By model"), ("instance", "By instance")])

    def clean_end(self) -> Any:
        """The user's last day counts, whereas the API's period stops short of its `end`."""
        try:
            return (day := self.cleaned_data["end"]) and day + timedelta(days=1)
        except OverflowError:
            raise forms.ValidationError("Enter an earlier date.") from None


class _Usage(Table):
    empty = "No accelerator was held in this period."
    for_admins = ("project",)
    project = column("Project", cells.project)
    model = column("Model", cells.product)
    resource_class = column("Resource class", "resource_class")
    hours = count("Unit-hours", "unit_hours", 2)

    class Meta:
        name = "accel_usage"


class _UsageByInstance(_Usage):
    instance = column("Instance", "link")

    class Meta:
        name, columns = "accel_usage", ("instance", "project", "model", "resource_class", "hours")


class _Index(Page):
    page_title = "Accelerator Usage"
    filters_class = _Filters
    offers_csv = True

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = _Filters(request)
        if request.GET.get("format") != "csv" or not form.is_valid():
            return super().get(request, *args, **kwargs)
        outcome = loaded(request, lambda api: {"file": _csv(request, api, form.cleaned_data)})
        return outcome.get("file") or self.render_to_response(self.frame(form) | outcome)

    def load(self, api: Api, filters: Json) -> Json:
        paging, query = Paging(self.request), filters | project_of(self.request)
        table: Table
        if filters["by"]:
            answer = api.get("usage", **query, **paging.query)
            dashboard = self.request.horizon["dashboard"].slug
            rows = [row | {"link": cells.instance(row, dashboard)} for row in answer["usage"]]
            table = _UsageByInstance(self.request, rows, paging.follow(answer))
        else:
            answer = api.get("usage", **query)
            rows = sorted(answer["usage"], key=lambda row: (cells.project(row), cells.product(row)))
            table = _Usage(self.request, paging.cut(rows), paging)
        return {
            "intro": f"From {cells.time(answer['start'])} to {cells.time(answer['end'])}. Two "
            "cards or vGPUs that are held for one hour are two unit-hours. Days begin in UTC.",
            "tables": [table],
        }


def _csv(request: HttpRequest, api: Api, filters: Json) -> HttpResponse:
    """The whole period. It is read to its end first, since a file cut short would look whole."""
    answers = [api.get("usage", **filters | project_of(request))]
    while query := next_query(answers[-1]):
        if len(answers) == _CSV_PAGES:
            raise ApiError("That is too much for one file: choose fewer days, or one project.")
        # Each further call has a deadline of its own, as a large file takes longer than a page.
        answers.append(Api(request).get("usage", **query))
    start, end = answers[0]["start"], answers[0]["end"]
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    name = f"accelerator-usage-{start[:10]}.csv"
    response["Content-Disposition"] = f'attachment; filename="{name}"'
    fields = (*(("instance_uuid", "instance_name") if filters["by"] else ()), *_CSV_FIELDS)
    writer = csv.writer(response, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*fields, "start", "end"])
    for answer in answers:
        writer.writerows([*(_text(row[f]) for f in fields), start, end] for row in answer["usage"])
    return response


def _text(value: object) -> object:
    """A spreadsheet would run a name such as =1+2 as a formula, but not after an apostrophe."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def patterns() -> list[URLPattern]:
    """A new list for each panel, since Horizon wraps the views in place with its checks."""
    return [path("", _Index.as_view(), name="index")]
