"""Who used how much, and what a project holds now. Only operators are told a device's name."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Session

from accel_agent.api.holders import Reader
from accel_agent.api.http import parameters
from accel_agent.api.http.call import PAGE_SIZE, Call, Json, timestamp
from accel_agent.api.http.nova import Server
from accel_agent.common import inputs
from accel_agent.common.errors import Invalid
from accel_agent.db import charges, paging
from accel_agent.db.charges import Charge
from accel_agent.db.listings import Condition
from accel_agent.db.models import Attachment, DeviceRow, now
from accel_agent.records import guest_start

FILTERS = ("start", "end", "project", "by")
HELD_FILTERS = ("project", "instance", "stopped")
#: Nova tells when a server was stopped only in a call about that server, so these pages are short.
_STOPPED_A_PAGE = 50
_DEFAULT_PERIOD = timedelta(days=30)
#: Usage has one row for each combination of these fields, because each can change the price.
_KEYS = ("project_id", "resource_class", "model", "product", "vgpu_type", "mdev_type")


class _Seconds(sa.FunctionElement[int]):
    """The seconds between two times, in SQL. MariaDB needs another function than the rest."""

    inherit_cache = True


@compiles(_Seconds)
def _compile_seconds(element: _Seconds, compiler: Any, **options: Any) -> str:
    start, end = element.clauses
    if compiler.dialect.name in ("mysql", "mariadb"):
        seconds: Any = sa.func.timestampdiff(sa.text("SECOND"), start, end)
    else:
        seconds = sa.extract("epoch", end) - sa.extract("epoch", start)
    return str(compiler.process(seconds, **options))


def index(call: Call) -> Json:
    by = call.query.get("by", "project").lower()
    if by not in ("project", "instance"):
        raise Invalid(f"by must be project or instance, not {inputs.shown(call.query['by'])}")
    if by == "project" and call.query.keys() & {"limit", "marker"}:
        raise Invalid("usage is paged only with by=instance")
    project, page = _project(call), call.page()
    start, end = _period(call, call.transact(charges.kept_since))
    # A use that has not ended counts only until now, even if the period ends later.
    cut = min(end, now())
    counted = [
        Charge.began_at <= cut,
        Charge.began_at < end,
        Charge.ended_at.is_(None) | (Charge.ended_at > start),
        *_of_project(project, Charge),
        *([sa.false()] if start > cut else []),
    ]
    add_up = partial(_add_up, start, cut)
    if by == "project":
        rows, next_marker = call.transact(partial(add_up, _KEYS, counted)), None
    else:
        rows, next_marker = call.transact(partial(_by_instance, add_up, counted, page))
        uuids = {row["instance_uuid"] for row in rows} - {None}
        names = call.nova.names(uuids, _only_project(rows), start)
        for row in rows:
            row["instance_name"] = names.get(row["instance_uuid"])
        # The next pages must cover the same seconds, although they are read later.
        call.query.update(start=start.isoformat(), end=(cut if cut > start else end).isoformat())
    call.keystone.add_names(rows)
    period = {"start": timestamp(start), "end": timestamp(end)}
    return call.paged("usage", rows, next_marker, **period, warnings=call.warnings)


def _add_up(
    start: datetime, cut: datetime, by: Sequence[str], counted: list[Condition], session: Session
) -> list[Json]:
    since = sa.case((Charge.began_at > start, Charge.began_at), else_=start)
    until = sa.case((Charge.ended_at < cut, Charge.ended_at), else_=cut)
    keys = [getattr(Charge, name) for name in by]
    query = sa.select(*keys, sa.func.sum(_Seconds(since, until))).where(*counted).group_by(*keys)
    return [
        dict(zip(by, key, strict=True))
        | {"unit_seconds": int(seconds), "unit_hours": round(int(seconds) / 3600, 2)}
        for *key, seconds in sorted(session.execute(query), key=lambda row: list(map(str, row)))
    ]


def _by_instance(
    add_up: Callable[..., list[Json]], counted: list[Condition], page: paging.Page, session: Session
) -> tuple[list[Json], str | None]:
    """One page, in the order of the instances' UUIDs. An instance's rows are never split.

    The page's instances are found first, from an index, so that only their charges are added up.
    """
    if isinstance(page.marker, int):
        raise Invalid("marker must be an instance's UUID")
    limit, instance = page.limit or PAGE_SIZE, Charge.instance_uuid
    query = sa.select(instance).distinct().where(*counted, instance > (page.marker or ""))
    uuids = session.scalars(query.order_by(instance).limit(limit + 1)).all()
    # A charge from an earlier release's records may name no instance. It goes on the first page.
    chosen = instance.in_(uuids[:limit]) | (sa.false() if page.marker else instance.is_(None))
    found = defaultdict(list)
    for row in add_up(("instance_uuid", *_KEYS), [*counted, chosen], session):
        found[row["instance_uuid"]].append(row)
    rows, last = found[None], None
    for number, uuid in enumerate(uuids):
        if last and (number == limit or len(rows) + len(found[uuid]) > limit):
            return rows, last
        rows, last = rows + found[uuid], uuid
    return rows, None


def held(call: Call) -> Json:
    only_stopped = parameters.flag(call.query.get("stopped", False), "stopped")
    project, page = _project(call), call.page(_STOPPED_A_PAGE if only_stopped else PAGE_SIZE)
    query = sa.select(Attachment, DeviceRow).join(DeviceRow)
    query = query.where(Attachment.request_id > 0, Attachment.pending.is_(None))
    query = query.where(*_of_project(project, Attachment))
    if "instance" in call.query:
        query = query.where(
            Attachment.instance_uuid == inputs.uuid(call.query["instance"], "instance")
        )
    if only_stopped:
        servers = call.nova.stopped(project)
        query = query.where(Attachment.instance_uuid.in_(servers))
    rows, next_marker = call.transact(lambda s: paging.fetch(s, query, Attachment, page))
    with_device = call.may("inventory:read")
    views = [unit(each, device, with_device=with_device) for each, device, _ in rows]
    uuids = {view["instance_uuid"] for view in views}
    if only_stopped:
        _add_stop_times(call, views, uuids)
    else:
        servers = call.nova.servers(uuids, _only_project(views))
    for view in views:
        server = servers.get(view["instance_uuid"]) or Server(view["instance_uuid"])
        view.update(instance_name=server.name, instance_status=server.status)
    call.keystone.add_names(views)
    return call.paged("instances", views, next_marker, warnings=call.warnings)


def unit(attachment: Attachment, device: DeviceRow, *, with_device: bool) -> Json:
    """A bound unit as its tenant sees it. An operator gets the device's name too."""
    return {
        "instance_uuid": attachment.instance_uuid,
        **{name: getattr(attachment, name) for name in _KEYS},
        "bound_at": timestamp(attachment.bound_at),
        "health": guest_start.assess(attachment, device).health,
        **({"device": attachment.device_name} if with_device else {}),
    }


def _add_stop_times(call: Call, views: list[Json], uuids: set[str]) -> None:
    reader = Reader()
    times = reader.ask(call.nova.stopped_since, uuids)
    if reader.problem:
        call.warnings.append(f"Some servers have no time of their stop here: {reader.problem}")
    for view in views:
        since = times.get(view["instance_uuid"])
        seconds = max(int((now() - since).total_seconds()), 0) if since else None
        view.update(stopped_since=timestamp(since), stopped_seconds=seconds)


def _period(call: Call, kept_since: datetime | None) -> tuple[datetime, datetime]:
    given = {
        name: parameters.time(call.query[name], name) for name in FILTERS[:2] if name in call.query
    }
    # The present second counts too, so that a use which has just begun is listed.
    end = given.get("end", now() + timedelta(seconds=1))
    start = given.get("start", min(end, now()) - _DEFAULT_PERIOD)
    if start >= end:
        raise Invalid(f"start ({timestamp(start)}) must be before end ({timestamp(end)})")
    if kept_since and start < kept_since:
        # The caller named no period, so shorten the default one. The answer's `start` shows that.
        if not given:
            return kept_since, end
        raise Invalid(
            f"the period starts at {timestamp(start)}, but usage is kept only from "
            f"{timestamp(kept_since)} on, because of [conductor] history_days: give a later start",
            "period_expired",
        )
    return start, end


def _project(call: Call) -> str | None:
    """The ID of the project that the answer is about, or None for all projects."""
    given = call.query.get("project")
    if call.may("usage:any_project"):
        return given and call.keystone.project_id(given)
    # The refusal must not tell whether the project exists, so Keystone is not asked.
    if given and not call.keystone.is_own(given):
        call.require("usage:any_project")
    return call.context.project_id


def _of_project(project: str | None, table: type[Attachment | Charge]) -> list[Condition]:
    return [] if project is None else [table.project_id == project]


def _only_project(rows: list[Json]) -> str | None:
    """The project of all these rows, if they have just one. Nova then has fewer servers to list."""
    projects = {row["project_id"] for row in rows}
    return projects.pop() if len(projects) == 1 else None
