"""Device profiles. They are stored as given, and read with what the cloud's pools need."""

import contextlib
import re
from collections.abc import Sequence
from uuid import uuid4

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.api.http import parameters
from accel_agent.api.http.call import PAGE_SIZE, Call, Json
from accel_agent.common import inputs
from accel_agent.common.errors import AccelError, Conflict, Invalid, NotFound, Unavailable
from accel_agent.db import paging, pool_terms, queries
from accel_agent.db.models import Profile, Request
from accel_agent.units import matching, profile_groups, profile_keys
from accel_drivers.names import counted, printable

_NAME = re.compile(r"[a-zA-Z0-9_-]+")
_SERVERS_NAMED = 20
_HOW_TO_FORCE = "use `openstack accel profile delete --force`, or add force=true to the query"


def index(call: Call) -> Json:
    page, query = call.page(), sa.select(Profile)
    if "name" in call.query:
        query = query.where(Profile.name.in_(inputs.names(call.query["name"], "name", PAGE_SIZE)))
    rows, next_marker = call.transact(lambda session: paging.fetch(session, query, Profile, page))
    return call.paged("device_profiles", _views(call, [row[0] for row in rows]), next_marker)


def show(call: Call, profile: str) -> Json:
    found = call.transact(lambda session: find(session, profile))
    return {"device_profile": _views(call, [found])[0]}


def create(call: Call) -> Json:
    body = call.body()
    (body,) = [body] if isinstance(body, dict) else inputs.items(body, "the list of profiles", 1)
    return store(call, body)


def store(call: Call, given: object) -> Json:
    body = inputs.fields(given, "the profile", ["name", "groups"], ["description", "uuid"])
    name = inputs.line(body["name"], "name")
    if not _NAME.fullmatch(name):
        raise Invalid(f"name may hold only letters, digits, - and _, unlike {inputs.shown(name)}")
    uuid = str(uuid4()) if body.get("uuid") is None else inputs.uuid(body["uuid"], "uuid")
    groups = profile_groups.checked(body["groups"])
    description = body.get("description")
    if description is not None:
        description = inputs.prose(description, "description")

    def add(session: Session) -> Profile:
        same = sa.select(Profile.name).where(sa.or_(Profile.name == name, Profile.uuid == uuid))
        if (other := session.scalar(same)) == name:
            raise Conflict(f"a device profile named {name} exists already", "duplicate")
        if other:
            raise Conflict(f"the device profile {other} has the UUID {uuid} already", "duplicate")
        if problem := matching.impossible(groups, pool_terms.read(session)):
            raise Invalid(problem)
        profile = Profile(uuid=uuid, name=name, description=description, groups=groups)
        session.add(profile)
        return profile

    return _views(call, [call.transact(add)])[0]


def delete(call: Call, profile: str) -> None:
    _delete(call, [profile])


def delete_and_tell(call: Call, profile: str) -> Json:
    """For `openstack accel`, whose routes all answer with a body."""
    return {"name": _delete(call, [profile])[0]}


def delete_many(call: Call) -> None:
    if "value" not in call.query:
        raise Invalid("name the device profile in the path, or several in ?value=a,b")
    _delete(call, inputs.names(call.query["value"], "value", PAGE_SIZE))


def find(session: Session, identifier: str) -> Profile:
    """By name, or else by UUID."""
    for condition in (Profile.name == identifier, Profile.uuid == identifier.lower()):
        if profile := session.scalar(sa.select(Profile).where(condition)):
            return profile
    raise NotFound(f"no device profile has the name or UUID {inputs.shown(identifier)}")


def _delete(call: Call, identifiers: list[str]) -> list[str]:
    """Returns their names. Unbound requests go with their profile: any member can make some."""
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

    # Requests are checked before Nova is asked and after, so a server that is being shelved or
    # unshelved meanwhile is seen by one of the three.
    if not force:
        _refuse_if_shelved(call, [profile.name for profile in call.transact(unused)])
    return call.transact(remove_all)


def _refuse_if_shelved(call: Call, names: Sequence[str]) -> None:
    """Nova reads a server's profile again to unshelve it, and does not say why that fails."""
    try:
        shelved = call.shelved.by_profile(call.http.env.get("keystone.token_auth"))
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


def _views(call: Call, found: Sequence[Profile]) -> list[Json]:
    pools = call.transact(pool_terms.read)
    views, added = [], set[str]()
    for profile in found:
        groups = matching.as_read(profile.groups, pools)
        for stored, group in zip(profile.groups, groups, strict=True):
            added |= profile_keys.traits(group, "forbidden") - profile_keys.traits(
                stored, "forbidden"
            )
        fields = {"name": profile.name, "description": profile.description, "groups": groups}
        views.append(call.common_fields("device_profiles", profile) | fields)
    # Placement refuses a search that forbids a trait which it has never heard of. If it does not
    # answer now, Nova cannot search either.
    with contextlib.suppress(AccelError):
        for trait in call.placement.missing_traits(added) if added else ():
            call.placement.create_trait(trait)
    return views
