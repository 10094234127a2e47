"""The checks of `accel-manage upgrade check`."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

import sqlalchemy as sa
from oslo_config import cfg
from oslo_upgradecheck.upgradecheck import Code, Result, UpgradeCommands
from oslo_utils import versionutils
from sqlalchemy.orm import Session, selectinload, undefer

from accel_agent.api.http import policy
from accel_agent.common import names
from accel_agent.common.errors import AccelError
from accel_agent.db import pool_features, queries, schema
from accel_agent.db.database import Database
from accel_agent.db.models import Attachment, DeviceRow, Host, Profile, Request
from accel_agent.records import attachments
from accel_agent.records.holds import Hold
from accel_agent.rpc import objects
from accel_agent.rpc.messages import PROTOCOL
from accel_agent.units import matching, profile_keys
from accel_drivers import ConfigError, retention
from accel_drivers.names import counted, printable

T = TypeVar("T")

_MOST_NAMED = 50
_SPLIT_ROWS = "These get a row in usage and capacity for each product and vGPU type"


def _reported(check: Callable[["Checks"], Result]) -> Callable[["Checks"], Result]:
    @functools.wraps(check)
    def run(checks: "Checks") -> Result:
        try:
            return check(checks)
        except (AccelError, ConfigError) as error:
            return Result(Code.FAILURE, str(error))

    return run


class Checks(UpgradeCommands):
    """To be run with the new release's code, after `db sync` and before its services start."""

    display_title = "accel-agent upgrade check"

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        self._conf = conf
        self._database = Database(conf)

    def _read(self, work: Callable[[Session], T]) -> T:
        schema.require_current(self._database)
        return self._database.transact(work)

    @_reported
    def _schema(self) -> Result:
        schema.require_current(self._database)
        return Result(Code.SUCCESS)

    @_reported
    def _agents(self) -> Result:
        query = sa.select(Host).where(Host.protocol.is_not(None)).order_by(Host.name)
        hosts = self._read(lambda session: session.scalars(query).all())
        if newer := [
            h.name for h in hosts if not versionutils.is_compatible(h.protocol or "", PROTOCOL)
        ]:
            details = f"This release speaks RPC {PROTOCOL}, and cannot serve the agents on"
            return Result(Code.FAILURE, f"{details} {_named(newer)}. Upgrade conductors first.")
        silent = "These hosts' agents are silent, so their devices are withheld unless they report"
        too_old = "These hosts' agents are too old to be served, so upgrade them"
        return _warn(
            {
                too_old: [h.name for h in hosts if not objects.is_served(h.protocol or "")],
                silent: [host.name for host in hosts if not host.alive],
            }
        )

    @_reported
    def _work_in_progress(self) -> Result:
        def count(session: Session) -> int:
            conditions = (Attachment.pending.is_not(None), DeviceRow.programming_since.is_not(None))
            return sum(session.scalar(sa.select(sa.func.count()).where(c)) or 0 for c in conditions)

        if number := self._read(count):
            jobs = counted(number, "bind or programming job")
            return Result(Code.WARNING, f"{jobs} in progress will fail if the conductors stop.")
        return Result(Code.SUCCESS)

    @_reported
    def _devices(self) -> Result:
        query = sa.select(Host, DeviceRow).join(DeviceRow).order_by(Host.name, DeviceRow.name)
        query = query.options(undefer(Host.verdicts), selectinload(DeviceRow.attachments))
        rows = self._read(lambda session: session.execute(query).all())
        findings = defaultdict(list)
        findings[_SPLIT_ROWS] = _split_models([row for _, row in rows])
        for host, row in rows:
            for change in _changes(host, row):
                findings[change].append(f"{row.name}@{host.name}")
        return _warn(findings)

    @_reported
    def _profiles_and_requests(self) -> Result:
        unbound = sa.select(Request.project_id).where(queries.is_unbound())
        full = unbound.group_by(Request.project_id).having(
            sa.func.count() >= self._conf.api.max_unbound_requests
        )
        profiles = self._read(lambda session: session.scalars(sa.select(Profile)).all())
        projects = self._read(lambda session: session.scalars(full).all())
        misspelt = [p.name for p in profiles if any(map(profile_keys.problem, p.groups))]
        pools = self._read(pool_features.read)
        amended = [p.name for p in profiles if matching.as_read(p.groups, pools) != p.groups]
        return _warn(
            {
                "These profiles are read with the turns or traits that pools need, and match only "
                "what can be bound; see `openstack accel profile check`": amended,
                "These profiles misspell accel:bitstream_id or accel:function_id, so their binds "
                "are refused": misspelt,
                "These projects are at [api] max_unbound_requests, so they can create no requests "
                "until some expire": [str(project) for project in projects],
            }
        )

    @_reported
    def _policy(self) -> Result:
        policy.validate(self._conf)
        return Result(Code.SUCCESS)

    _upgrade_checks = (
        ("Database schema", _schema),
        ("Agents", _agents),
        ("Work in progress", _work_in_progress),
        ("Devices", _devices),
        ("Profiles and requests", _profiles_and_requests),
        ("Policy files", _policy),
    )


def _changes(host: Host, row: DeviceRow) -> Iterator[str]:
    """A warning for each way in which this release treats the device differently from the last."""
    spec = row.spec
    whole = any(handle.whole_card for handle in spec.handles)
    erased = spec.driver_work or spec.reuse_uncleaned or attachments.can_erase(host, row)
    if retention.keeps_data(spec) and whole and not erased:
        yield (
            "These keep a tenant's data and have no cleaner, and a plain `openstack accel device "
            "clear` does not offer them after a use. Add --data-erased to it, set [hardware] "
            "clean_command, or name them in their driver's reuse_uncleaned"
        )
    if any(each.unallocated for each in row.bindings):
        yield "These are bound to instances that have no allocation, whose hours ended at `db sync`"
    if Hold.NEW in row.holds:
        yield (
            "These are held as `new`, since nothing proves them clean. Run `openstack accel device "
            "clean` or `openstack accel device clear --data-erased`"
        )
    if row.released and spec.host_use:
        yield "These are dirty, and are not erased while the host uses them"
    if any(
        verdict["driver"] == row.driver and verdict["status"] != "ok" for verdict in host.verdicts
    ):
        yield "These cannot be bound, and will be withheld, because their driver fails"
    if row.function_in_doubt and any(trait.startswith(names.FUNCTION) for trait in spec.traits):
        yield "These lose their function's trait until [hardware] program_fpgas loads it again"


def _split_models(rows: Sequence[DeviceRow]) -> list[str]:
    """The models whose one row in usage and capacity becomes several in this release.

    That happens where one model name covers several products or vGPU types.
    """
    kinds = defaultdict(set)
    for row in rows:
        spec = row.spec
        kind = spec.vendor_id, spec.product_id, spec.attributes.get("vgpu_type")
        kinds[row.resource_class, row.model_name].add(kind)
    return [f"{model} as {name}" for (name, model), found in kinds.items() if len(found) > 1]


def _warn(findings: Mapping[str, Sequence[str]]) -> Result:
    details = [f"{text}: {_named(subjects)}." for text, subjects in findings.items() if subjects]
    return Result(Code.WARNING, "\n".join(details)) if details else Result(Code.SUCCESS)


def _named(subjects: Sequence[str]) -> str:
    more = len(subjects) - _MOST_NAMED
    return ", ".join(map(printable, subjects[:_MOST_NAMED])) + f" and {more} more" * (more > 0)
