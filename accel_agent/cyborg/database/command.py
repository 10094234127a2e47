"""`accel-manage cyborg import`."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from oslo_config import cfg
from sqlalchemy.orm import Session

from accel_agent.common.errors import Conflict, Unavailable
from accel_agent.cyborg import config_file
from accel_agent.cyborg.database import hosts, progress, requests, source
from accel_agent.cyborg.database.cards import Survey
from accel_agent.cyborg.database.progress import RecordKind, Tally
from accel_agent.db import schema
from accel_agent.db.database import Database
from accel_agent.db.models import RequestState
from accel_agent.placement.client import Placement, Provider
from accel_drivers.names import counted, printable

_TRANSACTION_TIMEOUT = 600
_UNBOUND_BATCH = 1000


def run(conf: cfg.ConfigOpts, args: argparse.Namespace) -> int:
    url = args.cyborg_database
    records = source.read(config_file.database_url(args.cyborg_config) if url is None else url)
    database = Database(conf)
    try:
        schema.require_current(database)
        return _Import(database, Survey(Placement(conf)), records, args.dry_run).run()
    except Unavailable as error:
        raise Unavailable(f"{error}. Run the import again, and it will carry on") from None
    finally:
        database.engine.dispose()


class _RollBack(Exception):
    """Ends a dry run's transaction, and carries its Tally."""


class _Import:
    def __init__(
        self, database: Database, survey: Survey, records: source.Records, dry_run: bool
    ) -> None:
        self._database = database
        self._survey = survey
        self._dry_run = dry_run
        imported = database.transact(progress.read, _TRANSACTION_TIMEOUT)
        self._adopted = imported[RecordKind.DEVICE]
        self._deployables = records.deployables
        self._profiles = [p for p in records.profiles if p.uuid not in imported[RecordKind.PROFILE]]
        self._requests = [r for r in records.requests if r.uuid not in imported[RecordKind.REQUEST]]
        self._counts = Counter[RecordKind]()
        self._problems: list[str] = []

    def run(self) -> int:
        self._store("Profiles", lambda s, tally: requests.store_profiles(s, self._profiles, tally))
        self._import_hosts()
        unbound = [request for request in self._requests if request.state != RequestState.BOUND]
        for start in range(0, len(unbound), _UNBOUND_BATCH):
            self._import_unbound(unbound[start : start + _UNBOUND_BATCH])

        verb = "Would import" if self._dry_run else "Imported"
        _say(f"{verb} {_amounts(self._counts)}.")
        if self._problems:
            _say(f"Could not map {len(self._problems)}:")
            for problem in self._problems:
                _say(f"  {problem}")
        return 1 if self._problems else 0

    def _import_hosts(self) -> None:
        _say(f"Looking for {counted(len(self._deployables), 'device')} in Placement")
        roots: dict[str, Provider] = {}
        rows = defaultdict(list)
        for row in self._deployables:
            if root := self._survey.root_of(row):
                roots[root.uuid] = root
                rows[root.uuid].append(row)
            elif row.provider_uuid not in self._adopted:
                self._problems.append(
                    f"{row.hostname}: {row.name} was left out: Placement has neither its provider "
                    "nor its host"
                )
        root_of = {handle: uuid for uuid in rows for row in rows[uuid] for handle in row.handles}
        bound = defaultdict(list)
        for request in self._requests:
            if request.state == RequestState.BOUND:
                bound[root_of.get(request.handle_uuid or "")].append(request)
        self._problems += map(requests.without_device, bound[None])

        for number, root in enumerate(sorted(roots.values(), key=lambda root: root.name), 1):
            title = f"[{number}/{len(roots)}] {root.name}"
            self._import_host(title, root, rows[root.uuid], bound[root.uuid])

    def _import_host(
        self,
        title: str,
        root: Provider,
        rows: Iterable[source.Deployable],
        bound: Sequence[source.CyborgRequest],
    ) -> None:
        surveyed = Tally()
        cards = self._survey.cards(rows, self._adopted, surveyed)

        def work(session: Session, tally: Tally) -> None:
            tally.problems += surveyed.problems
            hosts.store(session, root, cards, bound, self._adopted, tally)
            tally.problems = [f"{root.name}: {problem}" for problem in tally.problems]

        self._store(title, work, needs_profiles=bool(bound))

    def _import_unbound(self, batch: Sequence[source.CyborgRequest]) -> None:
        def work(session: Session, tally: Tally) -> None:
            requests.store_unbound(session, batch, tally)

        self._store("Unbound requests", work, needs_profiles=True)

    def _store(
        self, title: str, work: Callable[[Session, Tally], None], needs_profiles: bool = False
    ) -> None:
        """Run `work` in one transaction. A dry run does the same, and then rolls it back."""

        def attempt(session: Session) -> Tally:
            if self._dry_run and needs_profiles:
                requests.store_profiles(session, self._profiles, Tally())
            tally = Tally()
            work(session, tally)
            session.flush()
            if self._dry_run:
                raise _RollBack(tally)
            return tally

        try:
            tally = self._database.transact(attempt, _TRANSACTION_TIMEOUT)
        except _RollBack as rehearsal:
            [tally] = rehearsal.args
        except Conflict as error:
            tally = Tally(problems=[f"{title} was left out: {error}"])
        self._counts += tally.counts
        self._problems += tally.problems
        _say(f"{title}: {_amounts(tally.counts)}")
        for advice in tally.advice:
            _say(f"  {advice}")


def _amounts(counts: Counter[RecordKind]) -> str:
    return (
        ", ".join(counted(counts[kind], kind) for kind in RecordKind if counts[kind])
        or "nothing new"
    )


def _say(line: str) -> None:
    print(printable(line, 100_000), flush=True)
