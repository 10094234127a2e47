"""The tables. A device's key and name are unique only within its host; its UUID is global."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any, Generic, TypeVar
from uuid import UUID, uuid4, uuid5

import sqlalchemy as sa
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from accel_agent.db import products
from accel_agent.db.types import DeviceJson, Json
from accel_drivers import linked, retention
from accel_drivers.model import Device, Handle
from accel_drivers.names import printable

T = TypeVar("T")

#: Table options for MariaDB. The binary collation makes unique keys case-sensitive, as they are on
#: SQLite and PostgreSQL.
MYSQL = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}
_UUID = sa.String(36)
_NAME = sa.String(255)

#: The `identity` in a record that no driver made, such as one imported from Cyborg or rebuilt from
#: Placement. Such a record matches whichever card turns up in its slot.
UNKNOWN_CARD = "unknown"
#: The remedy at the end of most faults.
CHECK_AND_CLEAR = "check the card, and then run `openstack accel device clear`"
#: A device keeps its first fault, and this many of its latest ones.
_LATEST_FAULTS = 7


def now() -> datetime:
    """The time in UTC, cut to whole seconds, which every supported database stores exactly."""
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
    """An attribute of DeviceRow that is stored under its name in the JSON column `facts`.

    A default value is not stored, so that column is NULL for most devices.
    """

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
    """A compute node with an agent. Its row is also the lock for its devices and their bindings."""

    __tablename__ = "hosts"
    __table_args__ = (MYSQL,)

    name: Mapped[str] = mapped_column(_NAME, unique=True)
    #: A hash of the node's /etc/machine-id, which tells two machines with one name apart.
    machine_id: Mapped[str | None] = mapped_column(sa.String(64), index=True)
    #: The UUID and name of Nova's root provider for this node. None until the agent has found it.
    root_uuid: Mapped[str | None] = mapped_column(_UUID, unique=True)
    root_name: Mapped[str | None] = mapped_column(_NAME)
    #: The reason for the hold `host-disabled` on all its devices. None while the host is enabled.
    disabled_reason: Mapped[str | None] = mapped_column(sa.Text)
    #: The reason for the hold `duplicate-host`. Set while the host has another host's machine ID,
    #: until an operator says whether it is that host renamed or a clone.
    duplicate_reason: Mapped[str | None] = mapped_column(sa.Text)

    agent_version: Mapped[str | None] = mapped_column(sa.String(64))
    #: The RPC version that the agent speaks, such as "1.2". None if it has never been heard.
    protocol: Mapped[str | None] = mapped_column(sa.String(16))
    #: Seconds between the agent's passes.
    pass_interval: Mapped[int] = mapped_column(default=60)
    #: When the agent last sent a report or an error.
    last_seen: Mapped[datetime | None]
    #: When the conductor last accepted a report from the agent.
    last_report: Mapped[datetime | None]
    #: When a conductor came back after all had been down, or last told the agent to wait. The agent
    #: could not report until then, so its silence is counted from this time.
    awaited_since: Mapped[datetime | None]
    #: The latest problem to show operators: the agent's own error, a refused report, or a problem
    #: with a provider. It stays after the problem has ended.
    last_error: Mapped[str | None] = mapped_column(sa.Text)
    last_error_at: Mapped[datetime | None]
    #: Whether the agent has sent an error since its last accepted report.
    failing: Mapped[bool] = mapped_column(default=False)
    #: Whether a conductor has withheld the host's devices because its reports have stopped.
    silent: Mapped[bool] = mapped_column(default=False)
    #: When the agent last checked that its bound cards are in place, which it does while it cannot
    #: reach Placement and so cannot report. None while the agent reports, or once these checks
    #: stop.
    last_sighting: Mapped[datetime | None]
    #: The time on the agent's clock when it sent its last report. An error that was sent earlier
    #: but arrives later is ignored.
    report_sent_at: Mapped[float | None] = mapped_column(sa.Double)
    #: Whether another machine has tried to report under this host's name since the host's own last
    #: report. `host clear` then lets that machine take over the name.
    contested: Mapped[bool] = mapped_column(default=False)
    #: When a report for this host was last refused. None once a whole scan has been accepted.
    refused_at: Mapped[datetime | None]

    #: The number of accepted reports. A message from the agent that quotes a lower one is late.
    ticket: Mapped[int] = mapped_column(sa.BigInteger, default=0)
    #: The hash of the last recorded scan. Setting it to None makes the agent send its whole scan.
    digest: Mapped[str | None] = mapped_column(sa.String(64))
    #: The hash of that scan with its probes' answers, which `digest` leaves out.
    completed_digest: Mapped[str | None] = mapped_column(sa.String(64))
    #: The last answer of each probe, and when it must run again. See `records.probes`.
    probes: Mapped[list[dict[str, Any]] | None] = mapped_column(Json)
    #: How each driver fared in the last scan, as `{driver, status, detail, warnings}`.
    verdicts: Mapped[list[dict[str, Any]]] = mapped_column(Json, default=list, deferred=True)
    #: The hardware that the last scan saw but made no device of, as `{key, reason, driver}`.
    skipped: Mapped[list[dict[str, Any]]] = mapped_column(Json, default=list, deferred=True)
    #: For an agent of release 2.0, the drivers whose devices it cleans between tenants. Ask
    #: `records.attachments.is_cleaned`, since later agents say so in each device's spec.
    cleaned_drivers: Mapped[list[str]] = mapped_column(Json, default=list)
    #: The drivers in `cleaned_drivers` whose cleaning erases data, which a bus reset does not.
    erased_drivers: Mapped[list[str]] = mapped_column(Json, default=list, nullable=True)
    #: The allocations without a binding: `"<provider> <instance>"` to the time when each was first
    #: seen, or to None if its binding may have been lost. See `records.unbound_claims`.
    unbound_claims: Mapped[dict[str, float | None] | None] = mapped_column(Json)
    #: The stamp of each of the host's providers, by UUID. An empty stamp matches nothing.
    confirmed: Mapped[dict[str, str]] = mapped_column(Json, default=dict)
    #: When the agent must next read all its providers in full, even those whose stamps match.
    audit_due_at: Mapped[datetime | None]

    #: The version of libvirt, such as "10.0.0", as our compute driver reports it. None unless
    #: nova-compute runs that driver. See `conductor.compute_driver`.
    libvirt_version: Mapped[str | None] = mapped_column(sa.String(32))
    #: When that driver's next call is due. None if it has never called.
    driver_due_at: Mapped[datetime | None]

    @hybrid_property
    def has_our_driver(self) -> bool:
        return self.libvirt_version is not None

    @has_our_driver.inplace.expression
    @classmethod
    def _has_our_driver_in_sql(cls) -> sa.ColumnElement[bool]:
        return cls.libvirt_version.is_not(None)

    @property
    def alive(self) -> bool:
        return self.was_alive(now())

    def was_alive(self, moment: datetime) -> bool:
        """Whether the agent was heard within the silence limit of `moment`.

        A time far after `moment` does not count: it came from a clock that has been corrected.
        """
        limit = silence_limit(self.pass_interval)
        times = (self.last_seen, self.awaited_since) if self.last_seen else ()
        return any(time and abs(moment - time) <= limit for time in times)


class DeviceRow(Base):
    """One slot of a host, and the card in it. The API also shows this row as a deployable."""

    __tablename__ = "devices"
    __table_args__ = (
        sa.UniqueConstraint("host_id", "key"),
        sa.UniqueConstraint("host_id", "name"),
        MYSQL,
    )

    #: The UUID of the device, and of its own provider in Placement.
    uuid: Mapped[str] = mapped_column(_UUID, unique=True)
    host_id: Mapped[int] = mapped_column(sa.ForeignKey("hosts.id"))
    #: Where the device is plugged in, such as `pci:0000:3b:00.0`.
    key: Mapped[str] = mapped_column(_NAME)
    #: The name within the host, such as `gpu_0000:3b:00.0`. The provider is `<name>@<host>`.
    name: Mapped[str] = mapped_column(_NAME)

    #: The device as its driver last described it. Set it with `describe`, which also updates the
    #: copies below.
    spec: Mapped[Device] = mapped_column(DeviceJson)
    #: The spec that replaces `spec` when the hold `moving` ends. None if no such change waits.
    next_spec: Mapped[Device | None] = mapped_column(DeviceJson)
    # The columns from here to `health` are copied from the spec, so that SQL can filter by them.
    driver: Mapped[str] = mapped_column(_NAME)
    #: The sort of hardware, such as GPU or NVME.
    kind: Mapped[str] = mapped_column(_NAME)
    vendor_id: Mapped[str] = mapped_column(_NAME)
    #: How many units the device has: 1 for a whole card, or its number of vGPUs.
    total: Mapped[int]
    #: The class that the device is offered as: `operators_class`, or else its driver's choice.
    resource_class: Mapped[str] = mapped_column(_NAME)
    #: The model as the driver names it or, if it names none, `<vendor ID>:<product ID>`.
    model_name: Mapped[str] = mapped_column(sa.String(512))
    #: The card's `<vendor ID>:<product ID>`, by which bills tell models apart. See `products`.
    product: Mapped[str | None] = mapped_column(_NAME)
    #: The type of the device's vGPUs, such as T4-1Q, and its mdev type, such as nvidia-222. A
    #: pool's card has a type for each shape, and those are only in the spec.
    vgpu_type: Mapped[str | None] = mapped_column(_NAME)
    mdev_type: Mapped[str | None] = mapped_column(_NAME)
    #: The driver's traits, sorted, with a space before and after each, so that LIKE finds one.
    traits: Mapped[str] = mapped_column(sa.Text, nullable=True)
    #: The resource classes of the card's shapes, sorted and separated by spaces.
    shape_classes: Mapped[str] = mapped_column(sa.Text, nullable=True)
    #: The sizes of the sets of cards that its fabric allows, such as "1 2 4 8".
    set_sizes: Mapped[str] = mapped_column(sa.Text, nullable=True)
    #: What a guest lacks if it takes fewer than `board_size` GPUs of the card's board, which is not
    #: pooled. The size is None if no guest can have the whole board with its switches.
    board_caveat: Mapped[str | None] = mapped_column(sa.Text)
    board_size: Mapped[int | None]
    #: Whether the card's PCIe link runs on fewer lanes than it could.
    narrow_link: Mapped[bool] = mapped_column(default=False)
    #: The state of health that the driver reports, such as "ok" or "failed".
    health: Mapped[str] = mapped_column(sa.String(16))
    #: How many units are neither bound nor free, such as dirty ones. This is stored so that a whole
    #: cloud's capacity can be counted without parsing every spec.
    blocked_units: Mapped[int] = mapped_column(default=0)
    #: The resource class that an operator set with the attribute `rc`, once it is in force. A newly
    #: set class waits in `next_class` until the card is free.
    operators_class: Mapped[str | None] = mapped_column(_NAME)
    #: How many of the pool's turns the allocations of failed builds still hold. One card of the
    #: pool stores the whole count, and the others have 0.
    stale_turns: Mapped[int] = mapped_column(default=0)
    #: Counts the binds and doubts that a restore must not lose; see `placement.revisions`. None
    #: for a record from an earlier release or from Cyborg, until it is compared with Placement.
    revision: Mapped[int | None]
    #: Since when the scans of the device's driver have been failing. None while they work.
    unseen_since: Mapped[datetime | None]
    #: The UUID of the group's provider, which has the inventory while the device is in a group.
    group_uuid: Mapped[str | None] = mapped_column(_UUID, index=True)

    #: The reason for each of the device's holds, by name. Only `records.holds.derive` sets this.
    holds: Mapped[dict[str, str]] = mapped_column(Json, default=dict)
    #: The holds in one word, a `records.holds.State`. Only `records.holds.derive` sets this.
    state: Mapped[str] = mapped_column(sa.String(16), default="available")
    #: The causes for which the device needs a person, separated by spaces, and from when it does.
    #: Only `records.problems.derive` sets these.
    problems: Mapped[str | None] = mapped_column(_NAME)
    problems_due_at: Mapped[datetime | None]

    # The values of the `_Fact` attributes below. Holds are derived from these facts, and from the
    # spec, the host and the attachments.
    facts: Mapped[dict[str, Any] | None] = mapped_column(Json)
    #: The operator's reason for disabling the device.
    disabled = _Fact[str | None](None)
    #: Why the last scan does not have the device. Gives the hold `missing`.
    missing = _Fact[str | None](None)
    #: The key under which scans show a USB device that has re-enumerated at another address.
    seen_at = _Fact[str | None](None)
    #: How the card was swapped, or changed slots, while an instance held it. Gives `changed`.
    changed = _Fact[str | None](None)
    #: Why the card may hold data that no tenant's record accounts for. Gives the hold `new`.
    doubt = _Fact[str | None](None)
    #: Set if the record was rebuilt after the loss of the database, and Placement showed the device
    #: as withheld. Gives the hold `recovered`.
    recovered = _Fact[str | None](None)
    #: Says why an instance may be using the device without a binding. Gives the hold `allocated`.
    unknown_holder = _Fact[str | None](None)
    #: What the agent last found wrong with the device's provider.
    placement_problem = _Fact[str | None](None)
    #: The faults that no operator has cleared yet.
    faults = _Fact[Sequence[str]](())
    #: Whether an operator has said, with `device clear`, that the card is in place. This ends the
    #: hold `unverified`, and lasts until the agent next looks at the card.
    presence_vouched = _Fact(False)
    #: Whether the driver's scans have failed for long enough to give the hold `unseen`.
    unseen_too_long = _Fact(False)
    #: The class that replaces `operators_class` once the card is free: the new value of the
    #: attribute `rc`, or "" if that attribute was deleted. None if no change waits.
    next_class = _Fact[str | None](None)
    #: The number of the typed VF that was last given to a bind. The next bind takes a later one.
    last_vf = _Fact(-1)
    #: Whether a probe, such as NVML, has ever looked at this slot. Each release then starts a pass.
    was_probed = _Fact(False)
    #: Whether the card is on a fabric whose partitions the last scan could not get.
    lacks_partitions = _Fact(False)
    #: When a tenant last released the card while something still had it open, in ISO 8601.
    left_open_at = _Fact[str | None](None)
    #: For each problem that has a grace, when that grace began. See `records.problems`.
    graces_began = _Fact[Mapping[str, str]]({})
    #: The last result of the driver's precheck. See `records.prechecks`.
    precheck = _Fact[dict[str, Any] | None](None)
    #: The operator's reason under each tag with which the device is disabled.
    tags: Mapped[dict[str, str] | None] = mapped_column(Json)
    #: The driver's lasting failures that have been added to `faults` already, joined by "; ". They
    #: are not added again after an operator's clear. Reset when the driver reports "ok".
    shown_fault: Mapped[str | None] = mapped_column(sa.Text)
    #: Set while a stored change to the device is not yet published. Each change writes a new random
    #: value, by which the publisher notices a change that came while it was publishing.
    withhold_due: Mapped[str | None] = mapped_column(_UUID, index=True)
    #: For a bound card that no scan reports: whether the agent still sees the card's PCI IDs at its
    #: address. None if the agent has not been asked, or a scan reports the card.
    in_place: Mapped[bool | None]
    #: Whether a guest may have loaded its own design since the FPGA was last programmed.
    design_unknown: Mapped[bool] = mapped_column(default=False)
    #: While an FPGA is being programmed: the fields of the Programming message, and when it began.
    programming: Mapped[dict[str, Any] | None] = mapped_column(Json)
    programming_since: Mapped[datetime | None] = mapped_column(index=True)
    #: The ID of the image that was last loaded into the FPGA. None if that is unknown.
    bitstream_id: Mapped[str | None] = mapped_column(_UUID)
    #: By unit number, the UUIDs of mdevs that were taken over from Cyborg. The other units' mdev
    #: UUIDs are derived from the device's UUID.
    adopted_mdevs: Mapped[dict[str, str]] = mapped_column(Json, default=dict)

    host: Mapped[Host] = relationship(lazy="raise_on_sql")
    #: The device's attachments that have not ended: those being bound, bound, or waiting for a
    #: cleaning.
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
        self.product, self.narrow_link = products.product(spec), spec.narrow_link
        self.vgpu_type, self.mdev_type = products.own_vgpu(spec)
        self.traits = f" {' '.join(sorted(spec.traits))} "
        self.shape_classes = " ".join(sorted(shape.resource_class for shape in spec.shapes))
        sizes = {len(each) for each in spec.link.sets} if spec.link else set()
        self.set_sizes = " ".join(map(str, sorted(sizes)))
        self.board_caveat = spec.board_caveat
        self.board_size = len(spec.board.devices) if spec.board else None

    def add_fault(self, fault: str) -> None:
        """Add a fault. Earlier ones stay, so an operator sees all that `device clear` would end."""
        first, *later = dict.fromkeys([*self.faults, fault])
        self.faults = [first, *later[-_LATEST_FAULTS:]]

    def raise_revision(self) -> None:
        """Count an event, such as a bind, that a restore of the database must not hide."""
        if self.revision is not None:
            self.revision += 1

    def note_in_place(self, seen: bool) -> None:
        """Store whether the agent saw the card's PCI IDs at its address.

        A drive that was once seen to be gone stays gone, because the IDs cannot tell that drive
        from another of its model.
        """
        self.in_place = seen and not (self.in_place is False and retention.is_drive(self.spec))

    def publish_soon(self) -> None:
        """Mark the device, so that its agent updates its provider or the conductor withholds it."""
        self.withhold_due = str(uuid4())

    def handle_uuid(self, unit: int) -> str:
        """The UUID of the unit's handle, which is the same for every tenant.

        A vGPU's mdev is created with this UUID, which tells it from the mdevs of other tools.
        """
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
        # A card imported from Cyborg may be `missing` only because no driver of ours knows it. Such
        # a card counts as present until the agent sees that it is gone.
        return bool(self.missing) and not (self.in_place or self.spec.identity == UNKNOWN_CARD)

    @property
    def delays_move(self) -> list["Attachment"]:
        """The attachments that must end before the card's offer can change.

        In a pool, or where the driver has work to undo, released attachments count too. Elsewhere
        they do not: they only wait for a cleaning, which may be possible only on the new terms.
        """
        links = (spec.link for spec in (self.spec, self.next_spec) if spec and spec.link)
        pooled = any(link.topology in linked.POOLS for link in links)
        return self.attachments if pooled or self.spec.driver_work else self.bindings

    @property
    def function_in_doubt(self) -> bool:
        """Whether the FPGA's function ID is untrusted, since a guest's design can have any ID."""
        return self.design_unknown and not self.spec.reuse_uncleaned

    @property
    def provider_uuid(self) -> str:
        """The provider that instances are allocated from."""
        return self.group_uuid or self.uuid


class Attribute(Base):
    """A key and value of a device, from its driver or from an operator.

    Drivers' attributes are replaced by each scan, and operators' stay. Two of an operator's keys
    affect scheduling: `rc` replaces the resource class, and one that starts with `trait` adds a
    trait.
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
    #: The profile's request groups, as in the API. Each maps `resources:<class>` to an amount,
    #: `trait:<name>` to "required" or "forbidden", and `accel:<key>` to a value.
    groups: Mapped[list[dict[str, str]]] = mapped_column(Json)
    #: Every different value that `groups` has had, oldest first. None until the groups change.
    #: Running guests, and the flavors that copy the groups, still go by the earlier ones.
    all_groups: Mapped[list[list[dict[str, str]]] | None] = mapped_column(Json)

    @property
    def versions(self) -> list[list[dict[str, str]]]:
        """The groups of each version. A version's number is its position, and never changes."""
        return self.all_groups or [self.groups]

    @property
    def version(self) -> int:
        """The number of the current version."""
        return self.versions.index(self.groups)

    @property
    def newest_first(self) -> list[int]:
        """The numbers of all versions: the current one, and then from the last to the first."""
        return list(dict.fromkeys([self.version, *reversed(range(len(self.versions)))]))

    def change_groups(self, groups: list[dict[str, str]]) -> None:
        if self.groups and groups not in self.versions:
            self.all_groups = [*self.versions, groups]
        self.groups = groups


class RequestState(StrEnum):
    INITIAL = "Initial"
    BIND_STARTED = "BindStarted"
    BOUND = "Bound"
    UNBOUND = "Unbound"


class Request(Base):
    """An accelerator request, for one unit.

    Linked chips are given out so that requests in the order of their IDs have the chips in the
    order of their indices.
    """

    __tablename__ = "accelerator_requests"
    __table_args__ = (MYSQL,)

    uuid: Mapped[str] = mapped_column(_UUID, unique=True)
    project_id: Mapped[str | None] = mapped_column(_NAME, index=True)
    profile_id: Mapped[int] = mapped_column(sa.ForeignKey("device_profiles.id"), index=True)
    #: The version of the profile that this request was made from. See `Profile.versions`.
    profile_version: Mapped[int] = mapped_column(default=0)
    #: The position, in that version's groups, of the group that this request was made for.
    group_index: Mapped[int]
    #: When the request was last unbound, or a bind of it was undone. None if neither has happened.
    unbound_at: Mapped[datetime | None]
    #: Whether the request's deletion was asked for while no conductor answered. A sweep deletes it.
    delete_due: Mapped[bool] = mapped_column(default=False, index=True)

    profile: Mapped[Profile] = relationship(lazy="raise_on_sql")
    attachment: Mapped["Attachment | None"] = relationship(lazy="raise_on_sql", viewonly=True)

    @property
    def group(self) -> dict[str, str]:
        """What the request asks for, whatever has become of its profile since."""
        return self.profile.versions[self.profile_version][self.group_index]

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
    # This constraint gives a unit one holder. Ended attachments have a NULL `device_id`, and NULLs
    # do not collide on any supported database.
    __table_args__ = (sa.UniqueConstraint("device_id", "unit"), MYSQL)

    # `insert_sentinel` lets SQLAlchemy match inserted rows to objects by this UUID, so that all
    # attachments of a bind are inserted in one statement.
    uuid: Mapped[str] = mapped_column(
        _UUID, unique=True, default=lambda: str(uuid4()), insert_sentinel=True
    )
    #: The request that has the unit. None once the attachment is released.
    request_id: Mapped[int | None] = mapped_column(
        sa.ForeignKey("accelerator_requests.id"), unique=True
    )
    #: None once the attachment has ended. `device_uuid` still names the device then.
    device_id: Mapped[int | None] = mapped_column(sa.ForeignKey("devices.id"))
    #: The token of the bind, while that bind is under way.
    pending: Mapped[str | None] = mapped_column(_UUID, index=True)

    # The columns from here to `start` describe the use. They are None in an attachment that only
    # marks a card as dirty, as for a use whose record was lost.
    #: The unit's number on its device, from 0.
    unit: Mapped[int | None]
    instance_uuid: Mapped[str | None] = mapped_column(_UUID, index=True)
    project_id: Mapped[str | None] = mapped_column(_NAME)
    #: The host's name as the caller of the bind gave it, which the API shows back.
    hostname: Mapped[str | None] = mapped_column(_NAME)
    #: The provider of the instance's allocation: the device's own, or its group's.
    provider_uuid: Mapped[str | None] = mapped_column(_UUID)
    resource_class: Mapped[str | None] = mapped_column(_NAME)
    #: The request's `profile_version`, which tells what a shelved server had. None counts as 0.
    profile_version: Mapped[int | None]
    #: The profile's `accel:*` keys.
    properties: Mapped[dict[str, str] | None] = mapped_column(Json)
    #: Whether our compute driver asked for this bind, for a flavor with `accel_agent:profile`.
    from_allocation: Mapped[bool] = mapped_column(default=False)
    #: While the instance is being resized away from this unit, the UUID of Nova's migration, which
    #: holds the unit's allocation in the instance's place. See `records.resizes`.
    migration_uuid: Mapped[str | None] = mapped_column(_UUID)
    #: The NUMA node, if the allocation has the unit in that node's class too. See `units.nodes`.
    claimed_node: Mapped[int | None]
    #: The next six columns are the handle: its type, such as PCI or MDEV, and where the unit is.
    handle_type: Mapped[str | None] = mapped_column(_NAME)
    handle_uuid: Mapped[str | None] = mapped_column(_UUID)
    handle_address: Mapped[str | None] = mapped_column(_NAME)
    mdev_type: Mapped[str | None] = mapped_column(_NAME)
    physical_network: Mapped[str | None] = mapped_column(_NAME)
    unmanaged: Mapped[bool] = mapped_column(default=False)
    #: The addresses of the other PCI functions that the guest gets, such as a GPU's audio function.
    companions: Mapped[list[str] | None] = mapped_column(Json)
    #: The first slice of the card that the unit covers, where units of several shapes share a card.
    start: Mapped[int | None]

    # The columns from here to `path` describe the card as it was at the bind. They outlive the
    # device's record, and show whether another card has taken the slot.
    device_uuid: Mapped[str] = mapped_column(_UUID, index=True)
    device_name: Mapped[str] = mapped_column(sa.String(512))
    #: The card's model as its driver identifies it, usually `<vendor ID>:<product ID>`.
    identity: Mapped[str] = mapped_column(_NAME)
    model: Mapped[str | None] = mapped_column(sa.String(512))
    product: Mapped[str | None] = mapped_column(_NAME)
    vgpu_type: Mapped[str | None] = mapped_column(_NAME)
    serial: Mapped[str | None] = mapped_column(_NAME, index=True)
    #: Where the card is physically plugged in, if its driver knows. Unlike its address, this stays
    #: the same when the bus is renumbered.
    path: Mapped[str | None] = mapped_column(_NAME)

    #: Whether the card keeps this tenant's data. If so, only an erase or an operator ends the
    #: attachment after its release.
    keeps_data: Mapped[bool] = mapped_column(default=False)
    #: Whether a cleaner or the driver's `release` must run after this use. If so, only that
    #: cleaning or an operator ends the attachment after its release.
    needs_cleaning: Mapped[bool] = mapped_column(default=False)
    #: Whether the attachment is bound although its instance has no allocation for the unit.
    unallocated: Mapped[bool] = mapped_column(default=False)
    #: For an unallocated attachment, since when every pass has found no libvirt domain for the
    #: instance. See `records.leftovers`.
    domainless_since: Mapped[datetime | None]
    #: Whether the card left its slot while it was dirty or `new`. Such an attachment never expires,
    #: so that the card is held as `new` wherever it turns up.
    card_left: Mapped[bool] = mapped_column(default=False, index=True)
    #: Why the running guest lacks the unit, or cannot use it. Gives the hold `attachment`.
    failure: Mapped[str | None] = mapped_column(sa.Text)
    #: Whether an operator has ordered the card's cleaning, with `device clean`.
    ordered: Mapped[bool] = mapped_column(default=False)

    #: When the bind succeeded. None while it is under way, and if it failed.
    bound_at: Mapped[datetime | None]
    #: When the attachment was released from its request.
    unbound_at: Mapped[datetime | None]
    #: The end of the last period that an `attachment.exists` notification covered or, before the
    #: first, the start of billing. None for an imported attachment until its project is checked.
    audited_at: Mapped[datetime | None]
    #: When the attachment gave up its unit, which is after any cleaning.
    ended_at: Mapped[datetime | None] = mapped_column(index=True)

    device: Mapped[DeviceRow | None] = relationship(
        lazy="raise_on_sql", back_populates="attachments"
    )

    @property
    def place(self) -> tuple[str, str]:
        """The provider and the consumer of the allocation that the attachment should have."""
        return self.provider_uuid or "", self.migration_uuid or self.instance_uuid or ""

    @property
    def never_bound(self) -> bool:
        """Whether the bind is under way or has failed, so that no guest has had the unit."""
        return bool(self.instance_uuid and not self.bound_at)

    @property
    def handle(self) -> Handle:
        kind, address = self.handle_type or "", self.handle_address or ""
        return Handle(kind, address, self.mdev_type, self.physical_network, not self.unmanaged)

    @handle.setter
    def handle(self, handle: Handle) -> None:
        self.handle_type, self.handle_address = handle.type, handle.address
        self.mdev_type, self.physical_network = handle.mdev_type, handle.physical_network
        self.unmanaged = not handle.managed


class Secret(Base):
    """A secret that compute nodes cannot read, such as the key that signs the API's calls."""

    __tablename__ = "secrets"
    __table_args__ = (MYSQL,)

    name: Mapped[str] = mapped_column(sa.String(64), unique=True)
    value: Mapped[str] = mapped_column(_NAME)


class Nonce(Base):
    """The random ID of a signed call from the API, stored so that the call runs at most once.

    A conductor stores it on taking the call. The API stores it on giving up, so that the call
    cannot run later.
    """

    __tablename__ = "nonces"
    __table_args__ = (MYSQL,)

    value: Mapped[str] = mapped_column(sa.String(32), unique=True)
    expires_at: Mapped[datetime] = mapped_column(index=True)


class Heartbeat(Base):
    """A conductor's last sign that it takes calls."""

    __tablename__ = "heartbeats"
    __table_args__ = (MYSQL,)

    #: A random ID, which the conductor makes anew each time that it starts.
    conductor: Mapped[str] = mapped_column(_UUID, unique=True)
    #: The time of the heartbeat, in seconds since 1970 by the database's clock.
    beat_at: Mapped[int] = mapped_column(sa.BigInteger)


class Imported(Base):
    """Notes that a device, profile or request was imported from Cyborg.

    The note stays when that object is deleted, so that a second import does not bring it back.
    """

    __tablename__ = "imported"
    __table_args__ = (sa.UniqueConstraint("kind", "uuid"), MYSQL)

    kind: Mapped[str] = mapped_column(sa.String(16))
    uuid: Mapped[str] = mapped_column(_UUID)
