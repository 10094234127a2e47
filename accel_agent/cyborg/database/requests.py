"""Store Cyborg's device profiles and accelerator requests."""

import itertools
from collections.abc import Iterable, Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent.common.errors import Invalid
from accel_agent.cyborg.database import source
from accel_agent.cyborg.database.cards import CyborgCard
from accel_agent.cyborg.database.progress import RecordKind, Tally
from accel_agent.db.models import DeviceRow, Host, Profile, Request, RequestState, now
from accel_agent.records import attachments
from accel_agent.units import profile_groups, profile_keys


def store_profiles(
    session: Session, profiles: Iterable[source.CyborgProfile], tally: Tally
) -> None:
    here = _Profiles(session)
    for profile in profiles:
        groups, fault = _groups(profile)
        if groups is None:
            tally.problems.append(f"the profile {profile.name} was left out: {fault}")
            continue
        tally.record(session, RecordKind.PROFILE, profile.uuid)
        if here.find(profile):
            continue
        name = profile.name
        if name in here.by_name:
            name = f"{name[:200]}-{profile.uuid}"
            tally.problems.append(
                f"the profile {profile.name} differs from the one here, which flavors now get; "
                f"Cyborg's is {name}"
            )
        if fault:
            tally.problems.append(f"the profile {name} was imported, but cannot be met: {fault}")
        session.add(
            Profile(
                uuid=profile.uuid,
                name=name,
                description=profile.description,
                groups=groups,
                created_at=profile.created_at or now(),
            )
        )


def store_unbound(session: Session, requests: Sequence[source.CyborgRequest], tally: Tally) -> None:
    for request, row in store(session, requests, tally):
        # Cyborg has several states for a request whose bind failed or ended. Here they are all just
        # unbound.
        if request.state != RequestState.INITIAL:
            row.unbound_at = request.updated_at or now()
        if request.state == RequestState.BIND_STARTED:
            tally.problems.append(
                f"the request {request.uuid} was still being bound, and is now unbound: "
                f"build the instance {request.instance_uuid} again"
            )


def store(
    session: Session, requests: Sequence[source.CyborgRequest], tally: Tally
) -> list[tuple[source.CyborgRequest, Request]]:
    """Add the requests, still unbound. Their order is kept, since it orders a guest's devices."""
    if not requests:
        return []
    profiles = _Profiles(session)
    stored = []
    for request in requests:
        profile = profiles.find(request.profile) if request.profile else None
        groups = _groups(request.profile)[0] if request.profile else None
        version = profile.versions.index(groups) if profile and groups in profile.versions else 0
        if profile is None or not 0 <= request.group_index < len(profile.versions[version]):
            tally.problems.append(_left_out(request, "its profile or group was not imported"))
            continue
        row = Request(
            uuid=request.uuid,
            project_id=request.project_id,
            profile=profile,
            profile_version=version,
            group_index=request.group_index,
            created_at=request.created_at or now(),
            updated_at=request.updated_at,
        )
        session.add(row)
        tally.record(session, RecordKind.REQUEST, request.uuid)
        stored.append((request, row))
    session.flush()
    return stored


def bind(
    request: source.CyborgRequest,
    row: Request,
    host: Host,
    device: DeviceRow,
    card: CyborgCard,
    tally: Tally,
) -> None:
    """Bind an imported request, with the handle that its guest has, even if ours would differ."""
    handles = card.handles
    handle = handles[request.handle_uuid or ""]
    unit = list(handles).index(request.handle_uuid or "")
    taken = {other.unit for other in device.attachments}
    if unit in taken:
        unit = next(number for number in itertools.count(len(handles)) if number not in taken)
    for other in device.bindings:
        if other.handle_uuid == request.handle_uuid or (
            handle.type == "PCI" and other.handle == handle
        ):
            tally.problems.append(
                f"{device.name} is bound to both {other.instance_uuid} and "
                f"{request.instance_uuid}: see which of them has it, with `openstack accel audit`"
            )
    attachments.add(
        host,
        device,
        request_id=row.id,
        unit=unit,
        instance_uuid=request.instance_uuid,
        project_id=request.project_id,
        hostname=request.hostname,
        provider_uuid=request.provider_uuid,
        resource_class=card.spec.resource_class,
        profile_version=row.profile_version,
        properties=profile_keys.properties(row.group),
        handle=handle,
        handle_uuid=request.handle_uuid,
        bound_at=request.updated_at or now(),
    )


def without_device(request: source.CyborgRequest) -> str:
    return _left_out(request, "its device was not imported")


def _left_out(request: source.CyborgRequest, why: str) -> str:
    holder = f" of the instance {request.instance_uuid}" if request.instance_uuid else ""
    return f"the request {request.uuid}{holder} was left out: {why}"


class _Profiles:
    def __init__(self, session: Session) -> None:
        rows = session.scalars(sa.select(Profile)).all()
        self._by_uuid = {row.uuid: row for row in rows}
        self.by_name = {row.name: row for row in rows}

    def find(self, profile: source.CyborgProfile) -> Profile | None:
        """Our copy of Cyborg's profile: the imported one, or one with the same name and groups."""
        if row := self._by_uuid.get(profile.uuid):
            return row
        row = self.by_name.get(profile.name)
        return row if row and _groups(profile)[0] in row.versions else None


def _groups(profile: source.CyborgProfile) -> tuple[list[dict[str, str]] | None, str | None]:
    """The profile's groups, and why our API would refuse them, if it would.

    Such groups are still returned if they can be read, since instances may depend on them.
    """
    try:
        return profile_groups.checked(profile.groups), None
    except Invalid as error:
        fault = str(error)
    given = profile.groups
    if not (isinstance(given, list) and all(isinstance(group, dict) for group in given)):
        return None, fault
    groups = [{key: str(value) for key, value in group.items()} for group in given]
    try:
        units = sum(profile_keys.amounts(group).total() for group in groups)
    except ValueError:
        return None, fault
    return (groups if units <= profile_groups.MAX_UNITS else None), fault
