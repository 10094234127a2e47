"""The tables. Nothing about a device is unique beyond its host, except its UUID."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any, Generic, TypeVar
from uuid import UUID, uuid4, uuid5

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from accel_agent.db import products
from accel_agent.db.types import DeviceJson, Json
from accel_drivers import linked, retention
from accel_drivers.model import Device, Handle
from accel_drivers.names import printable

T = TypeVar("T")

#: MariaDB's default collation would ignore case in unique keys, as the other engines do not.
MYSQL = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}
_UUID = sa.String(36)
_NAME = sa.String(255)

#: The identity of a record that no driver made. It matches whichever card turns up.
UNKNOWN_CARD = "unknown"
#: Of a device's faults, the first is kept and this many of the latest.
_LATEST_FAULTS = 7


def now() -> datetime:
    """UTC, in the whole seconds that every engine keeps."""
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)


def silence_limit(pass_interval: int) -> timedelta:
    """How long an agent may say nothing before it counts as silent."""
    return timedelta(seconds=3 * pass_interval + 10)


def model_name(spec: Device) -> str:
    return printable(spec.model or f"{spec.vendor_id}:{spec.product_id}", 512)


class Base(DeclarativeBase):
    metadata = sa.MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uniq_%(table_name)s0%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
        }
    )

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime | None] = mapped_column(onupdate=now)


class _Fact(Generic[T]):
    """An attribute of a device that is kept in its column `facts`. Most devices have none."""

    def __init__(self, default: T) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, row: "DeviceRow | None", owner: type) -> T:
        value: T = row.facts.get(self._name, self._default) if row and row.facts else self._default
        return value

    def __set__(self, row: "DeviceRow", value: T) -> None:
        facts = {name: old for name, old in (row.facts or {}).items() if name != self._name}
        row.facts = (facts if value == self._default else facts | {self._name: value}) or None


class Host(Base):
    """Its row is also the lock for its devices and their bindings."""

    __tablename__ = "hosts"
    __table_args__ = (MYSQL,)

    name: Mapped[str] = mapped_column(_NAME, unique=True)
    machine_id: Mapped[str | None] = mapped_column(sa.String(64), index=True)
    #: None until the agent has found its root provider.
    root_uuid: Mapped[str | None] = mapped_column(_UUID, unique=True)
    root_name: Mapped[str | None] = mapped_column(_NAME)
    disabled_reason: Mapped[str | None] = mapped_column(sa.Text)
    #: Set while nobody has said whether it is a renamed host or a clone of one.
    duplicate_reason: Mapped[str | None] = mapped_column(sa.Text)

    agent_version: Mapped[str | None] = mapped_column(sa.String(64))
    protocol: Mapped[str | None] = mapped_column(sa.String(16))
    #: Seconds between the agent's passes.
    pass_interval: Mapped[int] = mapped_column(default=60)
    #: When the agent last said anything, and when it last made a report.
    last_seen: Mapped[datetime | None]
    last_report: Mapped[datetime | None]
    #: When a conductor last returned after none had listened. Its agent's time starts again then.
    awaited_since: Mapped[datetime | None]
    last_error: Mapped[str | None] = mapped_column(sa.Text)
    last_error_at: Mapped[datetime | None]
    #: Whether `last_error` is the last thing that the agent said.
    failing: Mapped[bool] = mapped_column(default=False)
    #: Whether a conductor has withheld its devices for want of reports.
    silent: Mapped[bool] = mapped_column(default=False)
    #: When the agent last checked its bound cards although it could not report. None otherwise.
    last_sighting: Mapped[datetime | None]
    #: The agent's own clock as it sent its last report.
    report_sent_at: Mapped[float | None] = mapped_column(sa.Double)
    #: Whether another machine's report under its name was refused, since its own last report.
    contested: Mapped[bool] = mapped_column(default=False)

    #: Counts reports, so that one which arrives late is recognised.
    ticket: Mapped[int] = mapped_column(sa.BigInteger, default=0)
    digest: Mapped[str | None] = mapped_column(sa.String(64))
    #: Those of the last scan: `{driver, status, detail, warnings}` and `{key, reason, driver}`.
    verdicts: Mapped[list[dict[str, Any]]] = mapped_column(Json, default=list, deferred=True)
    skipped: Mapped[list[dict[str, Any]]] = mapped_column(Json, default=list, deferred=True)
    cleaned_drivers: Mapped[list[str]] = mapped_column(Json, default=list)
    erased_drivers: Mapped[list[str]] = mapped_column(Json, default=list, nullable=True)
    #: Allocations without a binding, as `<provider> <instance>`; see `records.unbound_claims`.
    unbound_claims: Mapped[dict[str, float | None] | None] = mapped_column(Json)
    confirmed: Mapped[dict[str, str]] = mapped_column(Json, default=dict)
    audit_due_at: Mapped[datetime | None]

    @property
    def alive(self) -> bool:
        return self.was_alive(now())

    def was_alive(self, moment: datetime) -> bool:
        """A time too far ahead was set by a clock that has been corrected since."""
        limit = silence_limit(self.pass_interval)
        times = (self.last_seen, self.awaited_since) if self.last_seen else ()
        return any(time and abs(moment - time) <= limit for time in times)


class DeviceRow(Base):
    """Also the API's deployable, with the same ID and UUID."""

    __tablename__ = "devices"
    __table_args__ = (
        sa.UniqueConstraint("host_id", "key"),
        sa.UniqueConstraint("host_id", "name"),
        MYSQL,
    )

    #: Its provider's UUID too.
    uuid: Mapped[str] = mapped_column(_UUID, unique=True)
    host_id: Mapped[int] = mapped_column(sa.ForeignKey("hosts.id"))
    key: Mapped[str] = mapped_column(_NAME)
    name: Mapped[str] = mapped_column(_NAME)

    #: What its driver last said. Set it with `describe`.
    spec: Mapped[Device] = mapped_column(DeviceJson)
    #: What it becomes when its hold `moving` ends.
    next_spec: Mapped[Device | None] = mapped_column(DeviceJson)
    # Copies from the spec, to filter by.
    driver: Mapped[str] = mapped_column(_NAME)
    kind: Mapped[str] = mapped_column(_NAME)
    vendor_id: Mapped[str] = mapped_column(_NAME)
    total: Mapped[int]
    #: The class that it is offered as: `operators_class`, or else its driver's.
    resource_class: Mapped[str] = mapped_column(_NAME)
    #: Its IDs, if its driver names no model.
    model_name: Mapped[str] = mapped_column(sa.String(512))
    #: See `products`. A pool's sizes have their types in the spec.
    product: Mapped[str | None] = mapped_column(_NAME)
    vgpu_type: Mapped[str | None] = mapped_column(_NAME)
    mdev_type: Mapped[str | None] = mapped_column(_NAME)
    #: Sorted, with a space before and after each.
    traits: Mapped[str] = mapped_column(sa.Text, nullable=True)
    #: The classes of its shapes, and the sizes of its fabric's sets, each sorted and spaced.
    shape_classes: Mapped[str] = mapped_column(sa.Text, nullable=True)
    set_sizes: Mapped[str] = mapped_column(sa.Text, nullable=True)
    health: Mapped[str] = mapped_column(sa.String(16))
    #: Units that are neither bound nor free, so that whole clouds are counted without the specs.
    blocked_units: Mapped[int] = mapped_column(default=0)
    #: The class from the attribute `rc` that is in force. A new one waits until the card is free.
    operators_class: Mapped[str | None] = mapped_column(_NAME)
    #: The turns that failed builds hold on its pool. One card has the whole pool's count.
    stale_turns: Mapped[int] = mapped_column(default=0)
    #: Counts the binds and doubts that a restore must not lose; see `placement.revisions`. None
    #: for a record from an earlier release or from Cyborg, until it is compared with Placement.
    revision: Mapped[int | None]
    #: Since when its driver has failed to look.
    unseen_since: Mapped[datetime | None]
    #: The provider that holds its inventory, while it is scheduled as part of a group.
    group_uuid: Mapped[str | None] = mapped_column(_UUID, index=True)

    #: Each hold's reason, and their sum. Only `records.holds.derive` sets these.
    holds: Mapped[dict[str, str]] = mapped_column(Json, default=dict)
    state: Mapped[str] = mapped_column(sa.String(16), default="available")

    # The facts that holds follow from, apart from those of the spec, the host and the attachments.
    facts: Mapped[dict[str, Any] | None] = mapped_column(Json)
    #: The operator's reason for disabling the device.
    disabled = _Fact[str | None](None)
    #: Why its driver does not report the device.
    missing = _Fact[str | None](None)
    #: How the card came to be another, or in another slot, while an instance held it.
    changed = _Fact[str | None](None)
    #: Why the card may hold data that no tenant's record accounts for.
    doubt = _Fact[str | None](None)
    #: Says that its provider was withheld when the record was made anew.
    recovered = _Fact[str | None](None)
    #: Names an instance that may hold the device, although no binding says so.
    unknown_holder = _Fact[str | None](None)
    #: What the agent last found wrong with the device's provider.
    placement_problem = _Fact[str | None](None)
    #: The faults that no operator has cleared yet.
    faults = _Fact[Sequence[str]](())
    #: An operator has said, during its host's present silence, that the card is in place.
    presence_vouched = _Fact(False)
    #: Its driver has failed for so long that the device is withheld.
    unseen_too_long = _Fact(False)
    #: The attribute `rc` while it differs from `operators_class`, or "" if it was deleted.
    next_class = _Fact[str | None](None)
    #: The operator's reason under each tag with which the device is disabled.
    tags: Mapped[dict[str, str] | None] = mapped_column(Json)
    #: The lasting faults that a hold has named already, until its driver reports it healthy.
    shown_fault: Mapped[str | None] = mapped_column(sa.Text)
    #: Set while Placement awaits a change to the device. Each change puts a new random value here.
    withhold_due: Mapped[str | None] = mapped_column(_UUID, index=True)
    #: While no report shows the card: whether the agent sees it at its address all the same.
    in_place: Mapped[bool | None]
    #: Whether a guest may have loaded its own design since the card was last programmed.
    design_unknown: Mapped[bool] = mapped_column(default=False)
    #: The fields of a Programming message, while one is under way, and when it began.
    programming: Mapped[dict[str, Any] | None] = mapped_column(Json)
    programming_since: Mapped[datetime | None] = mapped_column(index=True)
    #: The image that was last loaded.
    bitstream_id: Mapped[str | None] = mapped_column(_UUID)
    #: By unit, the mdev UUIDs that were taken over and not derived from the device's UUID.
    adopted_mdevs: Mapped[dict[str, str]] = mapped_column(Json, default=dict)

    host: Mapped[Host] = relationship(lazy="raise_on_sql")
    #: Those that have not ended.
    attachments: Mapped[list["Attachment"]] = relationship(
        lazy="raise_on_sql", back_populates="device", order_by="Attachment.id"
    )

    @property
    def bindings(self) -> list["Attachment"]:
        """The attachments that are bound, or being bound."""
        return [each for each in self.attachments if each.request_id is not None]

    @property
    def released(self) -> list["Attachment"]:
        return [each for each in self.attachments if each.request_id is None]

    def describe(self, spec: Device) -> None:
        self.spec = spec
        self.driver, self.kind, self.vendor_id = spec.driver, spec.kind, spec.vendor_id
        self.total, self.resource_class = spec.total, self.operators_class or spec.resource_class
        self.model_name, self.health = model_name(spec), spec.health.state
        self.product = products.product(spec)
        self.vgpu_type, self.mdev_type = products.own_vgpu(spec)
        self.traits = f" {' '.join(sorted(spec.traits))} "
        self.shape_classes = " ".join(sorted(shape.resource_class for shape in spec.shapes))
        sizes = {len(each) for each in spec.link.sets} if spec.link else set()
        self.set_sizes = " ".join(map(str, sorted(sizes)))

    def add_fault(self, fault: str) -> None:
        """Earlier faults stay in the list, so that an operator sees all that a clear accepts."""
        first, *later = dict.fromkeys([*self.faults, fault])
        self.faults = [first, *later[-_LATEST_FAULTS:]]

    def raise_revision(self) -> None:
        """Something has happened to the device that a restore of the database must not lose."""
        if self.revision is not None:
            self.revision += 1

    def note_in_place(self, seen: bool) -> None:
        """The agent's look at the IDs. It cannot tell a drive that returns from another one."""
        self.in_place = seen and not (self.in_place is False and retention.is_drive(self.spec))

    def publish_soon(self) -> None:
        """Have its provider brought up to date by its agent or, failing that, withheld."""
        self.withhold_due = str(uuid4())

    def handle_uuid(self, unit: int) -> str:
        """Stable, since it is the UUID of a vGPU's mdev, and tells ours from other tools'."""
        return self.adopted_mdevs.get(str(unit)) or str(uuid5(UUID(self.uuid), str(unit)))

    def reasons(self, *ignoring: str) -> str | None:
        """Why the device is withheld, apart from the holds in `ignoring`. None if it is not."""
        texts = [text for hold, text in self.holds.items() if hold not in ignoring]
        return "; ".join(texts) or None

    @property
    def card_gone(self) -> bool:
        """Whether another card, or none, may be at the address that its guest would be given."""
        if self.changed or self.in_place is False:
            return True
        # No driver here may know a card that came from Cyborg, so it is there unless seen gone.
        return bool(self.missing) and not (self.in_place or self.spec.identity == UNKNOWN_CARD)

    @property
    def delays_move(self) -> list["Attachment"]:
        """The attachments that must end before the card's offer can change.

        Outside a pool a released one waits only for a cleaning, which the new terms may bring.
        """
        links = (spec.link for spec in (self.spec, self.next_spec) if spec and spec.link)
        pooled = any(link.topology in linked.POOLS for link in links)
        return self.attachments if pooled or self.spec.driver_work else self.bindings

    @property
    def function_in_doubt(self) -> bool:
        """A guest can load its own design under any function ID."""
        return self.design_unknown and not self.spec.reuse_uncleaned

    @property
    def provider_uuid(self) -> str:
        """The provider that instances are allocated from."""
        return self.group_uuid or self.uuid


class Attribute(Base):
    """Drivers' attributes follow the reports. Operators' stay, and two kinds of them act:
    `rc` replaces the resource class, and a key that starts with `trait` adds a trait.
    """

    __tablename__ = "attributes"
    __table_args__ = (sa.UniqueConstraint("device_id", "by_operator", "key"), MYSQL)

    uuid: Mapped[str] = mapped_column(_UUID, unique=True)
    device_id: Mapped[int] = mapped_column(sa.ForeignKey("devices.id", ondelete="CASCADE"))
    by_operator: Mapped[bool]
    key: Mapped[str] = mapped_column(_NAME)
    value: Mapped[str] = mapped_column(sa.Text)


class Profile(Base):
    __tablename__ = "device_profiles"
    __table_args__ = (MYSQL,)

    uuid: Mapped[str] = mapped_column(_UUID, unique=True)
    name: Mapped[str] = mapped_column(_NAME, unique=True)
    description: Mapped[str | None] = mapped_column(sa.Text)
    #: As in the API: `resources:X` to an amount, `trait:Y` to required or forbidden, `accel:*`.
    groups: Mapped[list[dict[str, str]]] = mapped_column(Json)


class RequestState(StrEnum):
    INITIAL = "Initial"
    BIND_STARTED = "BindStarted"
    BOUND = "Bound"
    UNBOUND = "Unbound"


class Request(Base):
    """An accelerator request, for one unit. Listed by ID, linked chips come in index order."""

    __tablename__ = "accelerator_requests"
    __table_args__ = (MYSQL,)

    uuid: Mapped[str] = mapped_column(_UUID, unique=True)
    project_id: Mapped[str | None] = mapped_column(_NAME, index=True)
    profile_id: Mapped[int] = mapped_column(sa.ForeignKey("device_profiles.id"), index=True)
    group_index: Mapped[int]
    #: When it last lost an attachment.
    unbound_at: Mapped[datetime | None]
    #: Its deletion was asked for while no conductor answered, so a sweep is to delete it.
    delete_due: Mapped[bool] = mapped_column(default=False, index=True)

    profile: Mapped[Profile] = relationship(lazy="raise_on_sql")
    attachment: Mapped["Attachment | None"] = relationship(lazy="raise_on_sql", viewonly=True)

    @property
    def state(self) -> RequestState:
        if self.attachment:
            return RequestState.BIND_STARTED if self.attachment.pending else RequestState.BOUND
        return RequestState.UNBOUND if self.unbound_at else RequestState.INITIAL


class Attachment(Base):
    """One use of one unit, which outlives its request.

    With a `pending` token it is being bound, and with a request it is bound. With only a device
    it is released, and its unit stays taken until it is clean. With no device it has ended.
    """

    __tablename__ = "attachments"
    # This is what gives a unit one holder. NULLs do not collide, on any engine.
    __table_args__ = (sa.UniqueConstraint("device_id", "unit"), MYSQL)

    # As the sentinel, it lets one statement insert a whole set.
    uuid: Mapped[str] = mapped_column(
        _UUID, unique=True, default=lambda: str(uuid4()), insert_sentinel=True
    )
    request_id: Mapped[int | None] = mapped_column(
        sa.ForeignKey("accelerator_requests.id"), unique=True
    )
    device_id: Mapped[int | None] = mapped_column(sa.ForeignKey("devices.id"))
    pending: Mapped[str | None] = mapped_column(_UUID, index=True)

    # None of these is known of a use whose record was lost.
    unit: Mapped[int | None]
    instance_uuid: Mapped[str | None] = mapped_column(_UUID, index=True)
    project_id: Mapped[str | None] = mapped_column(_NAME)
    hostname: Mapped[str | None] = mapped_column(_NAME)
    provider_uuid: Mapped[str | None] = mapped_column(_UUID)
    resource_class: Mapped[str | None] = mapped_column(_NAME)
    #: The profile's `accel:*` keys.
    properties: Mapped[dict[str, str] | None] = mapped_column(Json)
    handle_type: Mapped[str | None] = mapped_column(_NAME)
    handle_uuid: Mapped[str | None] = mapped_column(_UUID)
    handle_address: Mapped[str | None] = mapped_column(_NAME)
    mdev_type: Mapped[str | None] = mapped_column(_NAME)
    physical_network: Mapped[str | None] = mapped_column(_NAME)
    #: The other PCI functions that its guest gets.
    companions: Mapped[list[str] | None] = mapped_column(Json)
    #: The first slice that it covers, where shapes share a card.
    start: Mapped[int | None]

    # The card, as it was at the bind.
    device_uuid: Mapped[str] = mapped_column(_UUID, index=True)
    device_name: Mapped[str] = mapped_column(sa.String(512))
    identity: Mapped[str] = mapped_column(_NAME)
    model: Mapped[str | None] = mapped_column(sa.String(512))
    product: Mapped[str | None] = mapped_column(_NAME)
    vgpu_type: Mapped[str | None] = mapped_column(_NAME)
    serial: Mapped[str | None] = mapped_column(_NAME, index=True)
    path: Mapped[str | None] = mapped_column(_NAME)

    #: The card keeps data, so only an erase or an operator ends it.
    keeps_data: Mapped[bool] = mapped_column(default=False)
    #: Its host was set up to clean the card, so only a cleaning or an operator ends it.
    needs_cleaning: Mapped[bool] = mapped_column(default=False)
    #: Its instance has no allocation for it.
    unallocated: Mapped[bool] = mapped_column(default=False)
    #: Since when each pass has found that the instance has no domain either.
    domainless_since: Mapped[datetime | None]
    #: Another card took its card's place before a cleaning. It never expires, so that the dirty
    #: card is held as `new` wherever it turns up.
    card_left: Mapped[bool] = mapped_column(default=False, index=True)
    #: Why its running guest lacks the unit, or cannot use it.
    failure: Mapped[str | None] = mapped_column(sa.Text)
    #: An operator has ordered the card's cleaning, with `device clean`.
    ordered: Mapped[bool] = mapped_column(default=False)

    #: None if the bind failed.
    bound_at: Mapped[datetime | None]
    unbound_at: Mapped[datetime | None]
    #: The end of the last period that was announced. None until its project is known to be right.
    audited_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None] = mapped_column(index=True)

    device: Mapped[DeviceRow | None] = relationship(
        lazy="raise_on_sql", back_populates="attachments"
    )

    @property
    def place(self) -> tuple[str, str]:
        """Its provider and its instance, by which it is compared with the allocations."""
        return self.provider_uuid or "", self.instance_uuid or ""

    @property
    def never_bound(self) -> bool:
        """Its bind has not succeeded, so no guest has had the unit in this use."""
        return bool(self.instance_uuid and not self.bound_at)

    @property
    def handle(self) -> Handle:
        return Handle(
            self.handle_type or "", self.handle_address or "", self.mdev_type, self.physical_network
        )

    @handle.setter
    def handle(self, handle: Handle) -> None:
        self.handle_type, self.handle_address = handle.type, handle.address
        self.mdev_type, self.physical_network = handle.mdev_type, handle.physical_network


class Secret(Base):
    """What the API and the conductors share, and compute nodes cannot read."""

    __tablename__ = "secrets"
    __table_args__ = (MYSQL,)

    name: Mapped[str] = mapped_column(sa.String(64), unique=True)
    value: Mapped[str] = mapped_column(_NAME)


class Nonce(Base):
    """Of a signed call that a conductor has taken, or that the API has given up."""

    __tablename__ = "nonces"
    __table_args__ = (MYSQL,)

    value: Mapped[str] = mapped_column(sa.String(32), unique=True)
    expires_at: Mapped[datetime] = mapped_column(index=True)


class Heartbeat(Base):
    """A conductor's last sign that it takes calls."""

    __tablename__ = "heartbeats"
    __table_args__ = (MYSQL,)

    #: Random, and new at each start.
    conductor: Mapped[str] = mapped_column(_UUID, unique=True)
    #: In seconds since 1970, by the database's clock.
    beat_at: Mapped[int] = mapped_column(sa.BigInteger)


class Imported(Base):
    """A record that came from Cyborg. This outlives it, so that no import brings it back."""

    __tablename__ = "imported"
    __table_args__ = (sa.UniqueConstraint("kind", "uuid"), MYSQL)

    kind: Mapped[str] = mapped_column(sa.String(16))
    uuid: Mapped[str] = mapped_column(_UUID)
