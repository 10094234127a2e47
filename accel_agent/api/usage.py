"""Who used how much, and what a project holds now. No answer here names a host or a device."""

from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles

from accel_agent.api import parameters
from accel_agent.api.call import Call, Json, timestamp
from accel_agent.db import paging
from accel_agent.db.holds import Hold
from accel_agent.db.listings import Condition
from accel_agent.db.models import Attachment, DeviceRow, now
from accel_agent.errors import Invalid

FILTERS = ("start", "end", "project")
_DEFAULT_PERIOD = timedelta(days=30)


class _Seconds(sa.FunctionElement[int]):
    """From one time to another. No two engines have the same function for it."""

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
    start, end = _period(call)
    # A use that is still open has lasted until now, and no longer.
    cut = min(end, now())
    since = sa.case((Attachment.bound_at > start, Attachment.bound_at), else_=start)
    until = sa.case((Attachment.unbound_at < cut, Attachment.unbound_at), else_=cut)
    keys = (Attachment.project_id, Attachment.resource_class, Attachment.model)
    query = sa.select(*keys, sa.func.sum(_Seconds(since, until))).group_by(*keys)
    query = query.where(
        Attachment.bound_at <= cut,
        Attachment.bound_at < end,
        Attachment.unbound_at.is_(None) | (Attachment.unbound_at > start),
        # It follows from the line above, and has an index.
        Attachment.ended_at.is_(None) | (Attachment.ended_at > start),
        *_of_project(call),
    )
    rows = call.transact(lambda session: session.execute(query).all()) if start <= cut else []
    usage = [
        {"project_id": project, "resource_class": name, "model": model}
        | {"unit_seconds": int(seconds), "unit_hours": round(int(seconds) / 3600, 2)}
        for project, name, model, seconds in sorted(rows, key=lambda row: list(map(str, row)))
    ]
    return {"usage": usage, "start": timestamp(start), "end": timestamp(end)}


def held(call: Call) -> Json:
    page = call.page()
    query = sa.select(Attachment, DeviceRow).join(DeviceRow)
    query = query.where(Attachment.request_id > 0, Attachment.pending.is_(None), *_of_project(call))
    rows, next_marker = call.transact(lambda s: paging.fetch(s, query, Attachment, page))
    views = [
        {
            "instance_uuid": each.instance_uuid,
            "project_id": each.project_id,
            "resource_class": each.resource_class,
            "model": each.model,
            "bound_at": timestamp(each.bound_at),
            "health": health(device),
        }
        for each, device, _ in rows
    ]
    return call.paged("instances", views, next_marker)


def health(device: DeviceRow) -> str:
    """For the tenant: a card that is gone, swapped or cannot be attached counts as failed."""
    if device.card_gone or Hold.FAULT in device.holds or Hold.ATTACHMENT in device.holds:
        return "failed"
    return "unknown" if Hold.SILENT in device.holds or device.unseen_since else device.health


def _period(call: Call) -> tuple[datetime, datetime]:
    given = {
        name: parameters.time(call.query[name], name) for name in FILTERS[:2] if name in call.query
    }
    # The present second counts too, so that a use which has just begun is listed.
    end = given.get("end", now() + timedelta(seconds=1))
    start = given.get("start", min(end, now()) - _DEFAULT_PERIOD)
    if start >= end:
        raise Invalid(f"start ({timestamp(start)}) must be before end ({timestamp(end)})")
    return start, end


def _of_project(call: Call) -> list[Condition]:
    project = call.query.get("project")
    if not call.may("usage:any_project"):
        project = project or call.context.project_id
    if project != call.context.project_id:
        call.require("usage:any_project")
    return [] if project is None else [Attachment.project_id == project]
