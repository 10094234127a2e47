"""Who used how much, and what a project holds now. No answer here names a host or a device."""

from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Session

from accel_agent.api.http import parameters
from accel_agent.api.http.call import Call, Json, timestamp
from accel_agent.common.errors import Invalid
from accel_agent.db import charges, paging
from accel_agent.db.charges import Charge
from accel_agent.db.listings import Condition
from accel_agent.db.models import Attachment, DeviceRow, now
from accel_agent.records import guest_start

FILTERS = ("start", "end", "project")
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
    of_project = _of_project(call, Charge)

    def read(session: Session) -> Json:
        start, end = _period(call, charges.kept_since(session))
        usage = _add_up(session, start, end, of_project)
        return {"usage": usage, "start": timestamp(start), "end": timestamp(end)}

    return call.transact(read)


def _add_up(session: Session, start: datetime, end: datetime, more: list[Condition]) -> list[Json]:
    # A use that has not ended counts only until now, even if the period ends later.
    cut = min(end, now())
    since = sa.case((Charge.began_at > start, Charge.began_at), else_=start)
    until = sa.case((Charge.ended_at < cut, Charge.ended_at), else_=cut)
    keys = [getattr(Charge, name) for name in _KEYS]
    query = sa.select(*keys, sa.func.sum(_Seconds(since, until))).group_by(*keys)
    query = query.where(
        Charge.began_at <= cut,
        Charge.began_at < end,
        Charge.ended_at.is_(None) | (Charge.ended_at > start),
        *more,
    )
    rows = session.execute(query).all() if start <= cut else []
    return [
        dict(zip(_KEYS, key, strict=True))
        | {"unit_seconds": int(seconds), "unit_hours": round(int(seconds) / 3600, 2)}
        for *key, seconds in sorted(rows, key=lambda row: list(map(str, row)))
    ]


def held(call: Call) -> Json:
    page = call.page()
    query = sa.select(Attachment, DeviceRow).join(DeviceRow)
    query = query.where(Attachment.request_id > 0, Attachment.pending.is_(None))
    query = query.where(*_of_project(call, Attachment))
    rows, next_marker = call.transact(lambda s: paging.fetch(s, query, Attachment, page))
    views = [
        {
            "instance_uuid": each.instance_uuid,
            **{name: getattr(each, name) for name in _KEYS},
            "bound_at": timestamp(each.bound_at),
            "health": guest_start.assess(each, device).health,
        }
        for each, device, _ in rows
    ]
    return call.paged("instances", views, next_marker)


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


def _of_project(call: Call, table: type[Attachment | Charge]) -> list[Condition]:
    project = call.query.get("project")
    if not call.may("usage:any_project"):
        project = project or call.context.project_id
    if project != call.context.project_id:
        call.require("usage:any_project")
    return [] if project is None else [table.project_id == project]
