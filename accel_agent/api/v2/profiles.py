"""Device profiles. Each is stored as given. The keys that pools need are added when it is read."""

import contextlib
import re
from collections.abc import Sequence
from typing import Annotated, Any
from uuid import uuid4

import sqlalchemy as sa
from msgspec import Meta
from sqlalchemy.orm import Session

from accel_agent.api.http import bodies, parameters
from accel_agent.api.http.call import PAGE_SIZE, Call, Json
from accel_agent.common import inputs
from accel_agent.common.errors import AccelError, Conflict, Invalid, NotFound, Unavailable
from accel_agent.db import paging, pool_features, queries
from accel_agent.db.models import Profile, Request
from accel_agent.units import matching, profile_groups, profile_keys
from accel_drivers.names import counted, printable

_NAME = re.compile(r"[a-zA-Z0-9_-]+")
_SERVERS_NAMED = 20
_HOW_TO_FORCE = "use `openstack accel profile delete --force`, or add force=true to the query"


def checked_name(value: str, what: str) -> str:
    if not _NAME.fullmatch(name := inputs.line(value, what)):
        raise Invalid(f"{what} may hold only letters, digits, - and _, unlike {inputs.shown(name)}")
    return name


ProfileName = Annotated[
    str,
    bodies.checked_by(checked_name, pattern=f"^{_NAME.pattern}$", maxLength=inputs.MAX_NAME_LENGTH),
]
GROUPS_SCHEMA = {
    "minItems": 1,
    "maxItems": profile_groups.MAX_GROUPS,
    "items": {
        "type": "object",
        "maxProperties": profile_groups.MAX_KEYS,
        "additionalProperties": {"type": ["string", "integer"]},
        "description": "The keys are resources:CLASS, trait:NAME and accel:NAME.",
    },
    "examples": [[{"resources:PGPU": "1", "trait:CUSTOM_NVIDIA_1EB8": "required"}]],
}
Groups = Annotated[
    list[Any], bodies.checked_by(lambda groups, _: profile_groups.checked(groups), **GROUPS_SCHEMA)
]


class NewProfile(bodies.Body):
    name: ProfileName
    groups: Groups
    description: bodies.Prose | None = None
    uuid: bodies.Uuid | None = None


#: Cyborg's clients send a list that holds the one profile.
OneNewProfile = NewProfile | Annotated[list[NewProfile], Meta(min_length=1, max_length=1)]


def index(call: Call) -> Json:
    page, query = call.page(), sa.select(Profile)
    if "name" in call.query:
        query = query.where(Profile.name.in_(inputs.names(call.query["name"], "name", PAGE_SIZE)))
    rows, next_marker = call.transact(lambda session: paging.fetch(session, query, Profile, page))
    return call.paged("device_profiles", views(call, [row[0] for row in rows]), next_marker)


def show(call: Call, profile: str) -> Json:
    found = call.transact(lambda session: find(session, profile))
    return {"device_profile": views(call, [found])[0]}


def create(call: Call, body: OneNewProfile) -> Json:
    new = body[0] if isinstance(body, list) else body
    name, uuid, groups = new.name, new.uuid or str(uuid4()), new.groups

    def add(session: Session) -> Profile:
        same = sa.select(Profile.name).where(sa.or_(Profile.name == name, Profile.uuid == uuid))
        if (other := session.scalar(same)) == name:
            raise Conflict(f"a device profile named {name} exists already", "duplicate")
        if other:
            raise Conflict(f"the device profile {other} has the UUID {uuid} already", "duplicate")
        profile = Profile(uuid=uuid, name=name, description=new.description, groups=groups)
        session.add(profile)
        return profile

    return views(call, [call.transact(add)])[0]


def delete(call: Call, profile: str) -> None:
    _delete(call, [profile])


def delete_and_tell(call: Call, profile: str) -> Json:
    """For `openstack accel`, whose routes all answer with a body."""
    return {"name": _delete(call, [profile])[0]}


def delete_many(call: Call) -> None:
    if "value" not in call.query:
        raise Invalid("name the device profile in the path, or several in ?value=a,b")
    _delete(call, inputs.names(call.query["value"], "value", PAGE_SIZE))


def find(session: Session, identifier: str, *, lock: bool = False) -> Profile:
    """The profile with this name or, if there is none, with this UUID."""
    for condition in (Profile.name == identifier, Profile.uuid == identifier.lower()):
        query = sa.select(Profile).where(condition)
        if profile := session.scalar(query.with_for_update() if lock else query):
            return profile
    raise NotFound(f"no device profile has the name or UUID {inputs.shown(identifier)}")


def _delete(call: Call, identifiers: list[str]) -> list[str]:
    """Delete the profiles, and return their names.

    Their unbound requests are deleted too. Otherwise any member could block the deletion, by
    creating a request.
    """
    force = parameters.flag(call.query.get("force", False), "force")

    def unused(session: Session) -> list[Profile]:
        found = [find(session, identifier) for identifier in identifiers]
        for profile in found:
            bound = Request.profile_id == profile.id, ~queries.is_unbound()
            if count := session.scalar(sa.select(sa.func.count(Request.id)).where(*bound)):
                raise Conflict(
                    f"the device profile {profile.name} is in use by "
                    f"{counted(count, 'accelerator request')}",
                    "profile_in_use",
                )
        return found

    def remove_all(session: Session) -> list[str]:
        names = {profile.id: profile.name for profile in unused(session)}
        queries.delete_unbound(session, Request.profile_id.in_(names))
        session.execute(sa.delete(Profile).where(Profile.id.in_(names)))
        return list(names.values())

    # Look for bound requests, ask Nova for shelved servers, and then look for bound requests
    # again. A server that is shelved or unshelved meanwhile shows up in one of the three.
    if not force:
        _refuse_if_shelved(call, [profile.name for profile in call.transact(unused)])
    return call.transact(remove_all)


def _refuse_if_shelved(call: Call, names: Sequence[str]) -> None:
    """Unshelving a server whose profile is gone fails, and Nova does not say why."""
    try:
        shelved = call.shelved.by_profile()
    except Unavailable as error:
        raise Conflict(
            f"shelved servers may need {', '.join(names)}, and only Nova knows: {error}. To delete "
            f"regardless, {_HOW_TO_FORCE}",
            "profile_shelved",
        ) from None
    for name in names:
        if servers := shelved.get(name):
            named = printable(", ".join(servers[:_SERVERS_NAMED]), 1000)
            raise Conflict(
                f"without the device profile {name}, {counted(len(servers), 'shelved server')} "
                f"could not be unshelved: {named}{', ...' * (len(servers) > _SERVERS_NAMED)}. To "
                f"delete it regardless, {_HOW_TO_FORCE}",
                "profile_shelved",
            )


def views(call: Call, found: Sequence[Profile]) -> list[Json]:
    pools = call.transact(pool_features.read)
    listed, added = [], set[str]()
    for profile in found:
        groups = matching.as_read(profile.groups, pools)
        for stored, group in zip(profile.groups, groups, strict=True):
            added |= profile_keys.traits(group, "forbidden") - profile_keys.traits(
                stored, "forbidden"
            )
        fields = {"name": profile.name, "description": profile.description, "groups": groups}
        listed.append(call.common_fields("device_profiles", profile) | fields)
    # Placement refuses a search that forbids an unknown trait, so create the forbidden traits that
    # `as_read` added. An error is ignored: while Placement is down, Nova cannot search anyway.
    with contextlib.suppress(AccelError):
        for trait in call.placement.missing_traits(added) if added else ():
            call.placement.create_trait(trait)
    return listed
