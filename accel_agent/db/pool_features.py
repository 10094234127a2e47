"""Read what each pool or linked group can offer, which is needed whenever Nova reads a profile.

One statement returns a row for each different sort of card, however many hosts have it.
"""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.common import names
from accel_agent.db.models import Attribute, DeviceRow
from accel_agent.db.queries import TRAIT_PREFIX
from accel_agent.units.matching import Features


def read(session: Session) -> set[Features]:
    """For each sort of card, the features that a pool of such cards would have.

    The query does not read which cards share a pool. So all cards of a model are assumed to share
    one, which at worst makes a profile forbid a trait that no pool has.
    """
    card = (
        *(DeviceRow.model_name, DeviceRow.resource_class, DeviceRow.traits),
        *(DeviceRow.shape_classes, DeviceRow.set_sizes),
    )
    is_added_trait = sa.and_(
        Attribute.device_id == DeviceRow.id,
        Attribute.by_operator,
        Attribute.key.startswith(TRAIT_PREFIX),
    )
    query = sa.select(*card, Attribute.device_id, Attribute.value).distinct()
    query = query.outerjoin_from(DeviceRow, Attribute, is_added_trait)
    added: dict[tuple[Any, ...], set[str]] = defaultdict(set)
    for *columns, trait in session.connection().execute(query.where(DeviceRow.group_uuid > "")):
        added[tuple(columns)].update(filter(None, [trait]))
    sorts = {
        (model, name, frozenset({*traits.split(), *more, names.MANAGED}), shapes, sizes)
        for (model, name, traits, shapes, sizes, _), more in added.items()
    }
    of_model: dict[str, set[str]] = defaultdict(set)
    for model, _, traits, _, _ in sorts:
        # A pool is wholly on a fabric or wholly off it, so FABRIC is never among the mixed traits.
        of_model[model] |= traits - {names.FABRIC}
    found = set()
    for model, name, traits, shapes, sizes in sorts:
        shaped, sets = frozenset(shapes.split()), frozenset(map(int, sizes.split()))
        classes = frozenset((each, max(sets, default=1)) for each in shaped or [name])
        found.add(Features(classes, traits, shaped, sets, frozenset(of_model[model] - traits)))
    return found
