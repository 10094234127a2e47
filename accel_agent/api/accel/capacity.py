"""Free capacity, by resource class, model, product, vGPU type and host."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import sqlalchemy as sa
from sqlalchemy.orm import Session

from accel_agent import units
from accel_agent.api.accel import unbound_allocations
from accel_agent.api.accel.device_filters import has_words
from accel_agent.api.http import parameters
from accel_agent.api.http.call import Call, Json
from accel_agent.common import inputs
from accel_agent.common.errors import NotFound
from accel_agent.common.names import TURN
from accel_agent.db import listings, paging
from accel_agent.db.models import DeviceRow, Host
from accel_agent.records import capacity

FILTERS = ("host", "resource_class", "model", "sum", "quick")
#: The answer has one row for each combination of these fields.
_KEYS = ("resource_class", "model", "product", "vgpu_type", "mdev_type", "host")


@dataclass
class Capacity:
    total: int = 0
    #: The units that are bound, or allocated in Placement.
    used: int = 0
    #: The units that are neither used nor on offer.
    withheld: int = 0
    free: int = 0
    #: The most units that one instance can get from one device, from linked ones, or as a board.
    largest: int = 0
    #: For linked devices, how many sets of each size fit: {"4": 2} means two sets of four chips.
    sets: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Capacity") -> None:
        self.total += other.total
        self.used += other.used
        self.withheld += other.withheld
        self.free += other.free
        self.largest = max(self.largest, other.largest)
        if other.sets:
            self.sets.update(other.sets)


def index(call: Call) -> Json:
    summed = parameters.flag(call.query.get("sum", False), "sum")
    providers, boards, next_marker = call.transact(functools.partial(_read, call, summed))
    asked = call.query.get("resource_class", "").upper()
    providers = [each for each in providers if not asked or asked in each.kind.classes]
    quick = parameters.flag(call.query.get("quick", False), "quick")
    claims, warnings = unbound_allocations.claims(call, providers, search=not quick)

    unclaimed = functools.cache(lambda kind: list(_count(kind, Counter())))
    sums: dict[tuple[str | None, ...], Capacity] = defaultdict(Capacity)
    free_on_board = Counter[tuple[str, str]]()
    for uuid, host, _, kind in providers:
        for name, part in _count(kind, claims[uuid]) if uuid in claims else unclaimed(kind):
            if asked in ("", name):
                key = name, kind.model, kind.product, *kind.vgpus[name], "all" if summed else host
                sums[key].add(part)
                # Each GPU of a board that is not pooled is a provider of its own. But a guest that
                # takes all of them gets the NVSwitches too, so together they are one set.
                if size := boards.get(uuid):
                    free_on_board[host, name] += part.free
                    whole = int(bool(part.free) and free_on_board[host, name] == size)
                    sums[key].add(Capacity(largest=size * whole, sets=Counter({str(size): whole})))
    rows = [
        dict(zip(_KEYS, key, strict=True)) | vars(sums[key])
        for key in sorted(sums, key=lambda key: [each or "" for each in key])
    ]
    return call.paged("capacity", rows, next_marker, warnings=warnings)


def _read(
    call: Call, summed: bool, session: Session
) -> tuple[list[capacity.RecordedProvider], dict[str, int], int | None]:
    """The providers, the board's size for each GPU of an unpooled board, and the next marker."""
    hosts, next_marker = list[listings.Condition](), None
    if "host" in call.query:
        hosts = [Host.id == listings.host_named(session, call.query["host"]).id]
    elif not summed:
        rows, next_marker = paging.fetch(session, sa.select(Host.id), Host, call.page())
        hosts = [Host.id.in_([row.id for row in rows])]
    boards = {uuid: size for uuid, (_, size) in capacity.on_boards(session, *hosts).items() if size}
    providers = capacity.read(session, *hosts)
    if model := call.query.get("model"):
        wanted = _models(session, model)
        providers = [each for each in providers if (each.kind.model, each.kind.product) in wanted]
    return providers, boards, next_marker


def _models(session: Session, text: str) -> set[tuple[str, str | None]]:
    """The models and their IDs that the text names.

    A part of a word counts only if no whole word matches, so that `a10` is not also an A100.
    """
    known = session.execute(sa.select(DeviceRow.model_name, DeviceRow.product).distinct()).all()
    lower = text.lower()
    whole = {(name, ids) for name, ids in known if ids == lower or has_words(name, text)}
    if found := whole or {(name, ids) for name, ids in known if lower in name.lower()}:
        return found
    raise NotFound(f"no device has a model like {inputs.shown(text)}")


def _count(kind: capacity.ProviderKind, claimed: Counter[str]) -> Iterator[tuple[str, Capacity]]:
    for name, now in kind.classes.items():
        used, free = now.bound + claimed[name], max(now.free - claimed[name], 0)
        largest = kind.largest(name, claimed)
        fitting = units.sets_that_fit(kind.members, name)
        sets = Counter({str(size): min(n, free // size) for size, n in fitting.items()})
        if name != TURN:
            withheld = max(now.total - used - free, 0)
            yield name, Capacity(now.total, used, withheld, free, largest, sets)
