"""How the API's values are shown. Every function escapes the text that it is given."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from django.template.defaultfilters import date
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html, format_html_join

from accel_agent_horizon.client import Json


class State(NamedTuple):
    """A state has a word and an icon besides its colour, which not everyone can tell."""

    #: One of Bootstrap's contexts, to which the theme gives a colour.
    context: str
    icon: str
    text: str

    def saying(self, text: str) -> State:
        return self._replace(text=text)

    @property
    def badge(self) -> str:
        html = (
            '<span class="accel-badge bg-{0} text-{0}"><span class="fa fa-{1}"></span> {2}</span>'
        )
        return str(format_html(html, *self))


FREE = State("success", "check", "Free")
IN_USE = State("info", "user", "In use")
WITHHELD = State("warning", "pause", "Withheld")
DISABLED = State("default", "ban", "Disabled")
PROBLEM = State("danger", "exclamation-triangle", "Needs a person")
UNKNOWN = State("default", "question", "Unknown")


def device_state(device: Json) -> State:
    if device["state"] == "missing":
        return (PROBLEM if device["needs_operator"] else DISABLED).saying("Missing")
    if device["needs_operator"]:
        return PROBLEM
    if device["state"] == "disabled":
        return DISABLED
    if used := sum(each["units"] for each in device["holders"] if each["source"] == "binding"):
        is_shared = device["total"] > 1
        return IN_USE.saying(f"{used} of {device['total']} in use") if is_shared else IN_USE
    if device["holders"]:
        return IN_USE.saying("Claimed")
    return FREE if device["state"] == "available" else WITHHELD


def health(word: str) -> str:
    known = {"ok": FREE.saying("Healthy"), "failed": PROBLEM.saying("Failed")}
    return known.get(word, UNKNOWN).badge


def prose(text: str | None) -> str:
    """The API's sentences put commands between backticks."""
    parts = (text or "").split("`")
    if len(parts) % 2 == 0:
        parts = [text or ""]
    return joined(
        (format_html("<code>{}</code>", part) if n % 2 else part for n, part in enumerate(parts)),
        "",
    )


def sentence(text: str | None) -> str:
    """For the API's own sentences, which start in lower case and have no full stop."""
    if not text:
        return ""
    first = text.partition(" ")[0]
    # A name such as gpu_0000:3b:00.0 or accel-conductor must keep its case.
    text = text[0].upper() + text[1:] if first.isalpha() else text
    return prose(text if text.endswith((".", "?")) else f"{text}.")


def joined(parts: Iterable[str], separator: str = ", ") -> str:
    return str(format_html_join(separator, "{}", ((part,) for part in parts)))


def lines(parts: Iterable[str | None]) -> str:
    return str(format_html_join("", "<div>{}</div>", ((part,) for part in parts if part)))


def link(url_name: str, subject: str, text: str | None = None) -> str:
    url = reverse(f"horizon:{url_name}", args=[subject])
    return str(format_html('<a href="{}">{}</a>', url, text or subject))


def host(name: str) -> str:
    return link("admin:accel_hosts:detail", name)


def device(name: str | None, text: str | None = None) -> str:
    return link("admin:accel_devices:detail", name, text) if name else ""


def project(row: Json) -> str:
    """A project has no name if Keystone does not give one, as after its deletion."""
    return str(row.get("project_name") or row.get("project_id") or "")


def instance(row: Json, dashboard: str = "admin") -> str:
    """An instance has no name if Nova does not give one."""
    if not (uuid := row["instance_uuid"]):
        return ""
    return link(f"{dashboard}:accel_instances:detail", uuid, row.get("instance_name") or uuid)


def holders(device: Json) -> str:
    def one(holder: Json) -> str:
        units = f" ({holder['units']} units)" if holder["units"] > 1 else ""
        claimed = "" if holder["source"] == "binding" else ", not bound yet"
        owner = f" of {project(holder)}" if project(holder) else ""
        return joined([instance(holder), owner, units, claimed], "")

    return lines(map(one, device["holders"]))


def product(row: Json) -> str:
    """The model, with the vGPU's size if the unit is a part of a card."""
    part = row["vgpu_type"] or row["mdev_type"]
    return f"{row['model']} ({part})" if part else str(row["model"])


def time(text: str | None) -> str:
    """In the zone that the user has set in Horizon."""
    moment = text and timezone.localtime(datetime.fromisoformat(text))
    return str(date(moment, "Y-m-d H:i:s T")) if moment else ""


def number(value: float, decimals: int = 0) -> str:
    return f"{value:,.{decimals}f}"


def bar(shares: Iterable[tuple[State, int]]) -> str:
    """A stacked bar. The numbers that it draws must be beside it too."""
    parts = [(state, count) for state, count in shares if count]
    html = '<div class="progress-bar progress-bar-{}" style="flex-grow: {}" title="{}: {}"></div>'
    inner = format_html_join("", html, ((s.context, int(n), s.text, n) for s, n in parts))
    outer = '<div class="progress accel-bar" aria-hidden="true">{}</div>'
    return str(format_html(outer, inner)) if parts else ""
