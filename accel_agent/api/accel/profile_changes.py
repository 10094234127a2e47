"""Show a device profile, create or change it, and say which servers a change concerns.

A change never reaches a running guest: its requests name the version of the groups that they were
made from. Nova reads the profile again only to create, unshelve or evacuate a server.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from uuid import uuid4

import sqlalchemy as sa
from msgspec import UNSET, UnsetType
from sqlalchemy.orm import Session

from accel_agent.api.accel import profile_writer
from accel_agent.api.http import bodies, parameters
from accel_agent.api.http.call import Call, Json
from accel_agent.api.v2 import profiles
from accel_agent.common.errors import Invalid, NotFound, Unavailable
from accel_agent.common.names import DRIVER_PROFILE
from accel_agent.db import pool_features
from accel_agent.db.models import Attachment, Host, Profile, Request, now
from accel_agent.units import matching, profile_groups, profile_keys
from accel_agent.units.matching import Group


class WantedProfile(profile_writer.Terms):
    """Give either `groups` or `model`. Without `description`, the profile keeps the one it has.

    The fields from `name` to `updated_at` are taken so that a profile can be sent back as read.
    """

    description: bodies.Prose | UnsetType | None = UNSET
    name: bodies.Name | None = None
    uuid: Any = None
    added: Any = None
    links: Any = None
    created_at: Any = None
    updated_at: Any = None


def show(call: Call, profile: str) -> Json:
    return _view(call, call.transact(lambda session: profiles.find(session, profile)))


def put(call: Call, profile: str, body: WantedProfile) -> Json:
    dry_run = parameters.flag(call.query.get("dry_run", False), "dry_run")
    given = profile_writer.groups_of(call, body)

    def change(session: Session) -> tuple[Profile, Json]:
        pools = pool_features.read(session)
        has_our_driver = session.scalar(sa.select(sa.exists().where(Host.has_our_driver)))
        try:
            row, created = profiles.find(session, profile, lock=True), False
        except NotFound:
            # If another call creates this name first, the transaction starts over and finds it.
            name = profiles.checked_name(profile, "the profile's name")
            row, created = Profile(uuid=str(uuid4()), name=name, groups=[], created_at=now()), True
            session.add(row)
        if body.name not in (None, row.name):
            raise Invalid(f"a profile cannot be renamed, so the body's name must be {row.name}")
        before, warnings = (row.groups, row.description), list[str]()
        # Groups that are sent back as they were read need no check. An import may have stored some
        # that the check would refuse.
        current = matching.as_read(row.groups, pools)
        if created or not (given == current or (body.model and row.groups == _singly(given))):
            groups, left_out = profile_groups.checked_without_additions(given)
            wanted = matching.as_read(groups, pools)
            if wanted != current:
                row.change_groups(groups)
            warnings += [
                f"{key} was left out: the API adds it by itself where a pool needs it"
                for key in sorted(left_out.difference(*wanted))
            ]
        if has_our_driver and not created and row.groups != before[0]:
            warnings.append(
                f"a flavor with {DRIVER_PROFILE}={row.name} keeps its copy of the earlier groups: "
                "make a new flavor with the keys that `openstack accel profile flavor` prints"
            )
        if body.description is not UNSET:
            row.description = body.description
        changed = before != (row.groups, row.description)
        if dry_run:
            session.expunge(row)
        return row, {"created": created, "changed": changed, "warnings": warnings}

    row, outcome = call.transact(change)
    servers = list(_differing(call, row, outcome["warnings"]))
    return _view(call, row) | outcome | {"will_differ": servers}


def _singly(groups: Sequence[Group]) -> list[Group]:
    """The groups for a model and a count as they are written while its cards are not pooled.

    That form suits a pool too. So a profile keeps it, and a repeated PUT changes nothing.
    """
    one = {**groups[0], profile_keys.RESOURCES + profile_keys.resource_class(groups[0]): "1"}
    return [one] * _units(groups).total()


def _view(call: Call, profile: Profile) -> Json:
    [view] = profiles.views(call, [profile])
    pairs = zip(view["groups"], profile.groups, strict=True)
    added = {key for read, stored in pairs for key in read.keys() - stored.keys()}
    return view | {"added": sorted(added)}


def _differing(call: Call, profile: Profile, warnings: list[str]) -> Iterator[Json]:
    """The servers that have or had other groups, and get these at their next unshelve."""
    if not profile.all_groups:
        return
    query = sa.select(
        Attachment.instance_uuid, Attachment.profile_version, Attachment.from_allocation
    ).order_by(Attachment.id)

    def latest(which: sa.Executable) -> dict[str, Any]:
        return call.transact(lambda s: {use.instance_uuid: use for use in s.execute(which)})

    bound = latest(query.join(Request).where(Request.profile_id == profile.id))
    try:
        by_profile = call.shelved.by_profile()
    except Unavailable as error:
        by_profile = {}
        warnings.append(f"shelved servers may differ too, and only Nova knows of them: {error}")
    shelved = set(by_profile.get(profile.name, ()))
    uses = latest(query.where(Attachment.instance_uuid.in_(shelved))) | bound
    for instance in sorted(shelved | bound.keys()):
        use = uses.get(instance)
        if not use or will_differ(profile, use.profile_version, use.from_allocation):
            yield {"instance_uuid": instance, "shelved": instance in shelved}


def will_differ(profile: Profile, version: int | None, from_allocation: bool) -> bool:
    """Whether a server that was bound with this version gets something else at an unshelve."""
    had = dict(enumerate(profile.versions)).get(version or 0, [])
    if not from_allocation:
        return had != profile.groups
    # A resizable flavor has its own copy of the resources and traits, which its servers keep. Only
    # the `accel:` keys, such as an FPGA's image, come from the profile. The bind takes them from
    # the first version that suits the allocation, which one with other traits may or may not do.
    for groups in (profile.versions[number] for number in profile.newest_first):
        if _units(groups) == _units(had):
            if _properties(groups) != _properties(had):
                return True
            if _traits(groups) <= _traits(had):
                break
    return False


def _units(groups: Sequence[Group]) -> Counter[str]:
    return sum(map(profile_keys.amounts, groups), Counter[str]())


def _properties(groups: Sequence[Group]) -> list[dict[str, str]]:
    return list(filter(None, map(profile_keys.properties, groups)))


def _traits(groups: Sequence[Group]) -> set[tuple[str, str]]:
    return {pair for group in groups for pair in group.items() if pair[0].startswith("trait:")}
