"""Write a device profile's groups from the inventory, for a model and a count.

Also write the extra specs of the flavors that ask for a profile.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple

import sqlalchemy as sa
from msgspec import Meta
from sqlalchemy.orm import Session

from accel_agent.api.accel import device_filters
from accel_agent.api.http import bodies
from accel_agent.api.http.call import Call, Json
from accel_agent.api.v2 import profiles
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid, NotFound
from accel_agent.common.names import DRIVER_PROFILE, FUNCTION, NOVA_DRIVER, NOVA_PROFILE
from accel_agent.db import listings
from accel_agent.db.models import DeviceRow, Profile
from accel_agent.db.paging import Page
from accel_agent.records.holds import Hold
from accel_agent.units.profile_groups import MAX_GROUPS

_Count = Annotated[
    int | str,
    bodies.checked_by(
        partial(inputs.number, most=MAX_GROUPS), minimum=1, maximum=MAX_GROUPS, pattern="^[0-9]+$"
    ),
]


class Terms(bodies.Body, kw_only=True):
    """What a profile asks for: either `groups`, or a `model` with any count and resource class.

    `model` is words of the model's name, its IDs such as 10de:1eb8, or its trait.
    """

    # The handlers check the groups, which may have keys that only the API adds.
    groups: Annotated[list[Any], Meta(extra_json_schema=profiles.GROUPS_SCHEMA)] | None = None
    model: bodies.Name | None = None
    count: _Count | None = None
    resource_class: bodies.Name | None = None


class NamedTerms(Terms):
    name: profiles.ProfileName
    description: bodies.Prose | None = None


class _Product(NamedTuple):
    model: str
    ids: str
    resource_class: str
    #: The trait that tells this model from other models. Empty if there is none.
    trait: str


def create(call: Call, body: NamedTerms) -> Json:
    groups = groups_of(call, body)
    return profiles.create(call, profiles.NewProfile(body.name, groups, body.description))


def groups_of(call: Call, terms: Terms) -> list[Any]:
    """The groups that were given, unchecked, or else those for the model."""
    if terms.groups is not None and not (terms.model or terms.count or terms.resource_class):
        return terms.groups
    if terms.groups is not None or not terms.model:
        raise Invalid("give either groups, or a model with any count and resource class")
    model, count = terms.model.lower(), int(terms.count or 1)
    products, offered = call.transact(_products)
    wanted = _named(model, products)
    if terms.resource_class is not None:
        name = inputs.resource_class(terms.resource_class)
        if not (of_class := [product for product in wanted if product.resource_class == name]):
            raise NotFound(f"that model has no class {name}; it has {_listed(wanted)}")
        wanted = of_class
    # A card that its driver withholds may not show what it is meant to be, as when it lacks its
    # vGPU type. Beside a card with the same IDs that works, it does not count as another product.
    working = {product.ids for product in wanted if product in offered}
    wanted = [product for product in wanted if product in offered or product.ids not in working]
    if len({(product.resource_class, product.trait) for product in wanted}) > 1:
        raise Invalid(
            f"{inputs.shown(model)} fits several: {_listed(wanted)}. Give the IDs or the trait as "
            "the model, or a resource class"
        )
    product = wanted[0]
    # A profile's group is served by one provider. If that cannot give `count` units, as with cards
    # that are not linked, each unit needs a group of its own.
    together = all(products[each] >= count for each in wanted)
    group: Json = {f"resources:{product.resource_class}": count if together else 1}
    traits = {f"trait:{product.trait}": "required"} if product.trait else {}
    return [group | traits] * (1 if together else count)


def flavors(call: Call, profile: str) -> Json:
    """The extra specs of a flavor that Nova binds, and of one that our compute driver binds.

    The second asks for the profile's resources itself, with the turns and traits that the cloud's
    pools need now. Nova sees no accelerator in such a flavor, and so agrees to resize it.
    """
    found = profiles.show(call, profile)["device_profile"]
    # Nova needs a group_policy when there are several groups. `isolate` would forbid taking them
    # all from the one provider of a pool.
    policy = {"group_policy": "none"} if len(found["groups"]) > 1 else {}
    resources = _as_specs(
        [group | {f"trait:{NOVA_DRIVER}": "required"} for group in found["groups"]]
    )
    return {
        "stock": {NOVA_PROFILE: found["name"]} | policy,
        "resizable": {DRIVER_PROFILE: found["name"]} | policy | resources,
    }


def copied_groups(profile: Profile, extra_specs: Mapping[str, str]) -> list[dict[str, str]]:
    """The version of the groups that a resizable flavor has copied, or else the current one."""
    versions = [profile.groups, *profile.versions]
    copied = [groups for groups in versions if _as_specs(groups).items() <= extra_specs.items()]
    # A flavor for two GPUs also has all the keys of a version that asks for only the first.
    return max(copied, key=lambda groups: len(_as_specs(groups)), default=profile.groups)


def _as_specs(groups: Sequence[Mapping[str, str]]) -> dict[str, str]:
    return {
        f"{kind}_accel{number}:{name}": value
        for number, group in enumerate(groups)
        for key, value in group.items()
        for kind, _, name in [key.partition(":")]
        if kind != "accel"
    }


def _products(session: Session) -> tuple[dict[_Product, int], set[_Product]]:
    """The cloud's products, each with the units that its smallest provider can give one group.

    Also returns those that have a card which its driver does not withhold.
    """
    alike = (DeviceRow.model_name, DeviceRow.resource_class, DeviceRow.traits, DeviceRow.total)
    alone = DeviceRow.group_uuid.is_(None)
    samples = sa.select(sa.func.min(DeviceRow.id)).group_by(*alike, alone)
    working = samples.where(
        ~sa.type_coerce(DeviceRow.holds, sa.Text).contains(f'"{Hold.DRIVER}": "')
    )
    chosen = DeviceRow.id.in_({*session.scalars(samples), *session.scalars(working)})
    amounts, offered = defaultdict(list), set()
    for listed in listings.devices(session, Page(), chosen).devices:
        row, spec = listed.device, listed.device.spec
        traits = [trait for trait in spec.traits if not trait.startswith(FUNCTION)]
        # Take the longest match, which is the most exact: a vGPU type's trait extends its model's.
        by_id = [trait for trait in traits if spec.product_id.upper() in trait.split("_")]
        by_name = [
            trait for trait in traits if set(trait.split("_")) & set(spec.model.upper().split())
        ]
        trait = max(by_id or by_name, key=len, default="")
        shapes = [shape.resource_class for shape in spec.shapes if row.group_uuid]
        for name in shapes or [listed.resource_class]:
            product = _Product(row.model_name, f"{spec.vendor_id}:{spec.product_id}", name, trait)
            amounts[product].append(MAX_GROUPS if row.group_uuid else spec.total)
            if Hold.DRIVER not in row.holds:
                offered.add(product)
    return {product: min(found) for product, found in amounts.items()}, offered


def _named(model: str, products: dict[_Product, int]) -> list[_Product]:
    named = [
        product
        for product in products
        if model in (product.ids, product.trait.lower())
        or device_filters.has_words(product.model, model)
    ]
    if not named:
        known = ", ".join(sorted({product.model for product in products})[:30]) or "none"
        raise NotFound(f"no device has the model {inputs.shown(model)}; the models are {known}")
    # Beside an RTX 4070 Ti, "4070" must still name the plain RTX 4070, which has no other name.
    ending = f" {' '.join(model.split())}"
    return sorted([each for each in named if each.model.lower().endswith(ending)] or named)


def _listed(products: list[_Product]) -> str:
    return "; ".join(f"{c.model} ({c.ids}, {c.trait}) as {c.resource_class}" for c in products[:20])
