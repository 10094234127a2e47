"""Write a device profile's groups from the inventory, for a model and a count."""

from collections import defaultdict
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.api.accel import device_filters
from accel_agent.api.http.call import Call, Json
from accel_agent.api.v2 import profiles
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid, NotFound
from accel_agent.common.names import FUNCTION
from accel_agent.db import listings
from accel_agent.db.models import DeviceRow
from accel_agent.db.paging import Page
from accel_agent.units.profile_groups import MAX_GROUPS


class _Choice(NamedTuple):
    model: str
    ids: str
    resource_class: str
    #: The one that tells it from other models.
    trait: str


def create(call: Call) -> Json:
    optional = ["count", "resource_class", "description"]
    body = inputs.fields(call.body(), "the body", ["name", "model"], optional)
    model = inputs.line(body["model"], "model").lower()
    count = inputs.number(body.get("count", 1), "count", MAX_GROUPS)
    choices = call.transact(_choices)
    wanted = _named(model, choices)
    if body.get("resource_class") is not None:
        name = inputs.resource_class(body["resource_class"])
        if not (of_class := [choice for choice in wanted if choice.resource_class == name]):
            raise NotFound(f"that model has no class {name}; it has {_listed(wanted)}")
        wanted = of_class
    if len({(choice.resource_class, choice.trait) for choice in wanted}) > 1:
        raise Invalid(
            f"{inputs.shown(model)} fits several: {_listed(wanted)}. Give the IDs or the trait as "
            "the model, or a resource class"
        )
    choice = wanted[0]
    # One group is served by one provider, so cards that are not linked need a group each.
    together = all(choices[each] >= count for each in wanted)
    group = {f"resources:{choice.resource_class}": count if together else 1}
    traits = {f"trait:{choice.trait}": "required"} if choice.trait else {}
    groups = [group | traits] * (1 if together else count)
    return profiles.store(
        call, {"name": body["name"], "description": body.get("description"), "groups": groups}
    )


def _choices(session: Session) -> dict[_Choice, int]:
    """Each with the most units that one group can ask of its smallest provider."""
    alike = (DeviceRow.model_name, DeviceRow.resource_class, DeviceRow.traits, DeviceRow.total)
    alone = DeviceRow.group_uuid.is_(None)
    samples = sa.select(sa.func.min(DeviceRow.id)).group_by(*alike, alone)
    chosen = DeviceRow.id.in_(set(session.scalars(samples)))
    amounts = defaultdict(list)
    for listed in listings.devices(session, Page(), chosen).devices:
        row, spec = listed.device, listed.device.spec
        traits = [trait for trait in spec.traits if not trait.startswith(FUNCTION)]
        # A vGPU type's trait is the model's, made longer.
        by_id = [trait for trait in traits if spec.product_id.upper() in trait.split("_")]
        by_name = [
            trait for trait in traits if set(trait.split("_")) & set(spec.model.upper().split())
        ]
        trait = max(by_id or by_name, key=len, default="")
        shapes = [shape.resource_class for shape in spec.shapes if row.group_uuid]
        for name in shapes or [listed.resource_class]:
            choice = _Choice(row.model_name, f"{spec.vendor_id}:{spec.product_id}", name, trait)
            amounts[choice].append(MAX_GROUPS if row.group_uuid else spec.total)
    return {choice: min(found) for choice, found in amounts.items()}


def _named(model: str, choices: dict[_Choice, int]) -> list[_Choice]:
    named = [
        choice
        for choice in choices
        if model in (choice.ids, choice.trait.lower())
        or device_filters.has_words(choice.model, model)
    ]
    if not named:
        known = ", ".join(sorted({choice.model for choice in choices})[:30]) or "none"
        raise NotFound(f"no device has the model {inputs.shown(model)}; the models are {known}")
    return sorted(named)


def _listed(choices: list[_Choice]) -> str:
    return "; ".join(f"{c.model} ({c.ids}, {c.trait}) as {c.resource_class}" for c in choices[:20])
