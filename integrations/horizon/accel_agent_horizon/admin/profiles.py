"""Device profiles: how many instances of each could boot, and their dialogs."""

from __future__ import annotations

import shlex

from django.urls import path
from horizon import forms

from accel_agent_horizon import cells, confirmations
from accel_agent_horizon.client import Api, Json
from accel_agent_horizon.confirmations import Confirmation
from accel_agent_horizon.pages import QUICK_NOTE, Page
from accel_agent_horizon.tables import Paging, Table, column

_GROUPS_FORM = (
    "Write one group on each line, such as `resources:PGPU=1 trait:CUSTOM_NVIDIA_1EB8=required`."
)


class _Groups(forms.CharField):
    """A profile's groups as text: a line for each group, with its KEY=VALUE pairs."""

    widget = forms.Textarea({"rows": 4})

    @staticmethod
    def written(groups: list[Json]) -> str:
        return "\n".join(shlex.join(f"{k}={v}" for k, v in group.items()) for group in groups)

    def clean(self, value: str | None) -> list[Json]:
        lines = super().clean(value).lstrip("\ufeff").split("\n")
        return [self._group(line) for line in lines if line.strip()]

    @staticmethod
    def _group(line: str) -> Json:
        try:
            pairs = [word.partition("=") for word in shlex.split(line)]
        except ValueError as error:
            raise forms.ValidationError(f"{error}: {line}") from None
        if not all(key and equals for key, equals, _ in pairs):
            raise forms.ValidationError(f"Write KEY=VALUE, with no space around the =: {line}")
        if len({key for key, _, _ in pairs}) < len(pairs):
            raise forms.ValidationError(f"A group can have each key only once: {line}")
        return {key: value for key, _, value in pairs}


def _description() -> forms.CharField:
    return forms.CharField(
        label="Description", required=False, max_length=4000, widget=forms.Textarea({"rows": 2})
    )


class _Create(Confirmation):
    slug, label = "create", "Create Profile"
    name = forms.CharField(label="Name", max_length=255, help_text="Letters, digits, - and _")
    description = _description()
    model = forms.CharField(label="Model", required=False, max_length=255)
    count = forms.IntegerField(label="Count", required=False, min_value=1, help_text="1 if empty")
    resource_class = forms.CharField(
        label="Resource class",
        required=False,
        help_text="Needed only if the model is offered in several ways, such as sizes of vGPU",
    )
    groups = _Groups(label="Groups", required=False)

    def explain(self, api: Api) -> list[str]:
        return [
            "A flavor asks for a profile with the extra spec `accel:device_profile=NAME`.",
            f"Give either a model, such as `h100`, and a count, or else groups. {_GROUPS_FORM}",
        ]

    def perform(self, api: Api, data: Json) -> tuple[str, Json]:
        answer = api.post("profiles", **{name: value for name, value in data.items() if value})
        return f"Created the profile {answer['name']}.", answer


class _Edit(Confirmation):
    slug, label = "edit", "Edit Profile"
    description = _description()
    groups = _Groups(label="Groups")

    def explain(self, api: Api) -> list[str]:
        self.heading = f"{self.label}: {self.subject}"
        profile = api.get("profiles", self.subject)
        self.initial = profile | {"groups": _Groups.written(profile["groups"])}
        return [
            "Running instances keep what they have. New ones get the new groups, and so does an "
            "instance that is unshelved or evacuated.",
            _GROUPS_FORM,
        ]

    def perform(self, api: Api, data: Json) -> tuple[str, Json]:
        body = data | {"description": data["description"] or None}
        answer = api.call("PUT", "accel", "profiles", self.subject, json=body)
        if differing := [each["instance_uuid"] for each in answer["will_differ"]]:
            more = f", and {len(differing) - 5} more" if len(differing) > 5 else ""
            answer["note"] = (
                "these instances get other accelerators at their next unshelve: "
                f"{', '.join(differing[:5])}{more}"
            )
        return f"Saved the profile {answer['name']}.", answer


class _Delete(Confirmation):
    slug, label, is_dangerous = "delete", "Delete Profile", True
    force = forms.BooleanField(
        label="Delete it even if a shelved instance needs it, which then cannot be unshelved",
        required=False,
    )

    def explain(self, api: Api) -> list[str]:
        self.heading = f"{self.label}: {self.subject}"
        return [
            "No instance can boot from a flavor that asks for this profile, until you create it "
            "again. The deletion is refused while an instance holds accelerators through it."
        ]

    def perform(self, api: Api, data: Json) -> tuple[str, Json]:
        answer = api.call("DELETE", "accel", "profiles", self.subject, params=data)
        return f"Deleted the profile {answer['name']}.", answer


def _fits(row: Json) -> str:
    state = cells.FREE if row["fits"] else cells.WITHHELD
    return state.saying(cells.number(row["fits"]) if row["fits"] else "None").badge


class _Profiles(Table):
    empty = "There are no profiles. Create one for each kind of accelerator that a flavor may give."
    profile = column("Name", "name", classes=["accel-nowrap"])
    description = column("Description", "description")
    flavors = column("Flavors", lambda row: ", ".join(row["flavors"]))
    fits = column("Can boot now", _fits)
    notes = column(
        "Notes",
        lambda row: cells.lines(map(cells.sentence, [*row["problems"], *row.get("warnings", ())])),
        classes=["accel-wide"],
    )

    class Meta:
        name = "profiles"
        table_actions = (confirmations.link(_Create, "accel_profiles"),)
        row_actions = tuple(
            confirmations.link(form, "accel_profiles", "name") for form in (_Edit, _Delete)
        )


class _Index(Page):
    page_title = "Device Profiles"
    intro = "A profile says which accelerators an instance gets. A flavor asks for one by name."

    def load(self, api: Api, filters: Json) -> Json:
        paging = Paging(self.request)
        answer = api.get("profiles", quick=True, **paging.query)
        table = _Profiles(self.request, answer["profiles"], paging.follow(answer))
        return {"tables": [table], "note": QUICK_NOTE if table.data else ""}


urlpatterns = [
    path("", _Index.as_view(), name="index"),
    confirmations.route(_Create, "index", subject=""),
    confirmations.route(_Edit, "index"),
    confirmations.route(_Delete, "index"),
]
