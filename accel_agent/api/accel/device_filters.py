"""The filters that choose devices, for a list or for maintenance."""

import fnmatch
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any

import msgspec
import sqlalchemy as sa
from msgspec import UNSET, UnsetType
from sqlalchemy.orm import Session

from accel_agent.api.http import bodies, parameters
from accel_agent.api.http.call import Call
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid, NotFound
from accel_agent.db import listings
from accel_agent.db.listings import Condition
from accel_agent.db.models import Attachment, Attribute, DeviceRow, Host
from accel_agent.db.queries import TRAIT_PREFIX
from accel_agent.records import problems
from accel_agent.records.holds import Hold, State
from accel_drivers.scanning.loader import BUILT_IN

_Filter = Annotated[str, bodies.line(inputs.MAX_TEXT_LENGTH)] | UnsetType


class DeviceFilters(bodies.Body):
    """The same filters as in the query of GET /v2/accel/devices. A device must fit them all."""

    host: _Filter = UNSET
    driver: _Filter = UNSET
    model: _Filter = UNSET
    trait: _Filter = UNSET
    state: _Filter = UNSET
    hold: _Filter = UNSET
    health: _Filter = UNSET
    project: _Filter = UNSET
    free: bodies.Flag | UnsetType = UNSET
    tagged: _Filter = UNSET
    problem: _Filter = UNSET
    needs_operator: bodies.Flag | UnsetType = UNSET

    def as_query(self) -> dict[str, str]:
        return {name: str(value) for name, value in msgspec.to_builtins(self).items()}


FILTERS = DeviceFilters.__struct_fields__
_HEALTHS = ("ok", "unknown", "failed")
_MOST_VALUES = 32


def with_project_id(call: Call, given: dict[str, str]) -> dict[str, str]:
    """The filters with a project's name replaced by its ID, which is all that the database has."""
    project = given.get("project")
    return given | ({"project": call.keystone.project_id(project)} if project else {})


def conditions(given: Mapping[str, str], session: Session) -> list[Condition]:
    """The filters as SQL conditions on devices and hosts.

    An unknown host, driver, model or trait raises NotFound, so that a typing mistake does not look
    like an empty list.
    """
    found = list(_by_name(given, session))
    if "state" in given:
        found.append(DeviceRow.state.in_(_some_of(given["state"], "state", list(State))))
    if "hold" in given:
        holds = _some_of(given["hold"], "hold", list(Hold))
        found.append(sa.or_(*(_text(DeviceRow.holds).contains(f'"{hold}": "') for hold in holds)))
    if "problem" in given:
        causes = _some_of(given["problem"], "problem", problems.OF_DEVICES)
        found.append(problems.device_has(*causes))
    if "needs_operator" in given:
        wanted = parameters.flag(given["needs_operator"], "needs_operator")
        found.append(problems.device_has() if wanted else ~problems.device_has())
    if "health" in given:
        # A device with the hold `fault` counts as failed, even if its driver reports it healthy.
        faulty = _text(DeviceRow.holds).contains(f'"{Hold.FAULT}": "')
        health = sa.case((faulty, "failed"), else_=DeviceRow.health)
        found.append(health.in_(_some_of(given["health"], "health", _HEALTHS)))
    if "project" in given:
        own = (Attachment.project_id == given["project"]) & (Attachment.request_id > 0)
        found.append(DeviceRow.attachments.any(own))
    if "tagged" in given:
        key = f'"{parameters.tag(given["tagged"])}": "'
        found.append(_text(DeviceRow.tags).contains(key, autoescape=True))
    if "free" in given:
        unused = ~DeviceRow.attachments.any() & (DeviceRow.state == State.AVAILABLE)
        found.append(unused if parameters.flag(given["free"], "free") else ~unused)
    return found


def _by_name(given: Mapping[str, str], session: Session) -> Iterator[Condition]:
    def known(condition: Condition, what: str) -> Condition:
        if not session.scalar(sa.select(DeviceRow.id).where(condition).limit(1)):
            raise NotFound(f"no device has {what}")
        return condition

    if "host" in given:
        yield Host.name.in_(_hosts(session, given["host"]))
    if "driver" in given:
        driver = given["driver"].lower()
        own = DeviceRow.driver == driver
        yield own if driver in BUILT_IN else known(own, f"the driver {inputs.shown(driver)}")
    if "model" in given:
        by_name = DeviceRow.model_name.in_(models_like(session, given["model"]))
        by_ids = DeviceRow.product == given["model"].strip().lower()
        yield known(by_name | by_ids, f"the model {inputs.shown(given['model'])}")
    for trait in (
        inputs.names(given["trait"].upper(), "trait", _MOST_VALUES) if "trait" in given else ()
    ):
        added = sa.select(Attribute.device_id).filter_by(by_operator=True, value=trait)
        by_operator = DeviceRow.id.in_(added.where(Attribute.key.startswith(TRAIT_PREFIX)))
        by_driver = DeviceRow.traits.contains(f" {trait} ", autoescape=True)
        yield known(by_driver | by_operator, f"the trait {inputs.shown(trait)}")


def models_like(session: Session, text: str) -> list[str]:
    return [
        model
        for model in session.scalars(sa.select(DeviceRow.model_name).distinct())
        if has_words(model, text)
    ]


def has_words(model: str, text: str) -> bool:
    """Whole words only, so that `a10` is not an A100."""
    return bool(text.strip()) and f" {' '.join(text.lower().split())} " in f" {model.lower()} "


def _hosts(session: Session, pattern: str) -> list[str]:
    if not set("*?[") & set(pattern):
        return [listings.host_named(session, pattern).name]
    names = fnmatch.filter(session.scalars(sa.select(Host.name)), inputs.line(pattern, "host"))
    if not names:
        raise NotFound(f"no host's name matches {inputs.shown(pattern)}")
    return names


def _some_of(text: str, what: str, allowed: Collection[str]) -> list[str]:
    values = inputs.names(text.lower(), what, _MOST_VALUES)
    if not set(values) <= set(allowed):
        raise Invalid(f"{what} must be one of {', '.join(allowed)}, not {inputs.shown(text)}")
    return values


def _text(column: Any) -> sa.ColumnElement[str]:
    """A JSON column as text. `"key": "` matches only a key, as a value's quotes are escaped."""
    return sa.type_coerce(column, sa.Text)
