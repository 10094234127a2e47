"""What the services say to each other, as plain frozen data.

To add a field, raise the minor number of PROTOCOL and give the field a default and
`metadata={"since": "1.N"}`. It is then left out for older peers. Never remove one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from accel_drivers.model import SINCE_1_1, SINCE_1_2, Handle, Link, Scan, Shape

#: The version of every RPC interface and object.
PROTOCOL = "1.2"
#: That of the last release, whose agents are served during an upgrade.
OLDEST_PROTOCOL = "1.1"


@dataclass(frozen=True, kw_only=True)
class Sender:
    host: str
    #: A hash of etc/machine-id, where there is one.
    machine_id: str | None
    version: str
    protocol: str
    #: Seconds until the conductor should hear from the agent again.
    interval: int
    #: The agent's clock as it sent this, which shows a complaint that a later report overtook.
    sent_at: float | None = field(default=None, metadata=SINCE_1_2)


@dataclass(frozen=True, kw_only=True)
class FoundProvider:
    """A provider of ours that the conductor does not know, as after the loss of its database."""

    uuid: str
    name: str
    parent: str
    resource_class: str | None
    total: int
    traits: tuple[str, ...]
    withheld: bool
    allocated: bool


@dataclass(frozen=True, kw_only=True)
class Inventory:
    """The part of a report that is sent only on request."""

    #: From the directives that asked for it. Any report in between makes this one stale.
    ticket: int
    scan: Scan
    #: The drivers whose devices are cleaned between tenants.
    cleaned_drivers: tuple[str, ...] = ()
    #: The devices, among those whose card changed or left, that have allocations.
    allocated: tuple[str, ...] = ()
    found: tuple[FoundProvider, ...] = ()
    #: Those of the directives' `former_roots` that Placement no longer has.
    deleted_roots: tuple[str, ...] = ()
    #: Those of `cleaned_drivers` whose cleaning removes data, as a reset of the bus does not.
    erased_drivers: tuple[str, ...] = field(default=(), metadata=SINCE_1_1)
    #: By device key, why the agent cannot give a bound device to its running guest.
    failed_attachments: Mapping[str, str] = field(default_factory=dict, metadata=SINCE_1_1)
    #: On a shared device, the UUIDs of the bindings that this affects. With none, it affects all.
    failed_bindings: tuple[str, ...] = field(default=(), metadata=SINCE_1_2)


@dataclass(frozen=True, kw_only=True)
class Report:
    sender: Sender
    root_uuid: str
    root_name: str
    digest: str
    inventory: Inventory | None = None


@dataclass(frozen=True, kw_only=True)
class Binding:
    """One unit that an instance holds, is being given, or has released."""

    instance_uuid: str
    handle: Handle
    handle_uuid: str
    #: The token of the bind, until it has succeeded.
    pending: str | None = None
    #: The attachment's own.
    uuid: str = field(default="", metadata=SINCE_1_1)
    project_id: str = field(default="", metadata=SINCE_1_1)
    resource_class: str = field(default="", metadata=SINCE_1_1)
    #: The profile's `accel:*` keys.
    properties: Mapping[str, str] = field(default_factory=dict, metadata=SINCE_1_1)
    #: Those of the card that the instance was given.
    identity: str = field(default="", metadata=SINCE_1_1)
    serial: str | None = field(default=None, metadata=SINCE_1_1)
    #: Its bind has not succeeded, so no guest has had it in this use.
    never_bound: bool = field(default=False, metadata=SINCE_1_1)
    #: The instance has no allocation for it, so it may be gone.
    unallocated: bool = field(default=False, metadata=SINCE_1_1)
    #: The other PCI functions that its guest gets.
    companions: tuple[str, ...] = field(default=(), metadata=SINCE_1_1)
    #: Its driver works on it, even if the configuration has changed since the bind.
    driver_work: bool = field(default=False, metadata=SINCE_1_1)
    #: The device's index in its group, and the first slice that the unit covers.
    index: int | None = field(default=None, metadata=SINCE_1_1)
    start: int | None = field(default=None, metadata=SINCE_1_1)
    #: An operator has ordered its cleaning, so it is erased whatever it holds.
    ordered: bool = field(default=False, metadata=SINCE_1_2)


@dataclass(frozen=True, kw_only=True)
class Use:
    """The place that a unit takes on its card, from its bind until it is clean."""

    resource_class: str
    #: Its first slice, where shapes share a card.
    start: int | None = None


@dataclass(frozen=True, kw_only=True)
class Programming:
    """An image to load into an FPGA, named by one of the two IDs."""

    token: str
    bitstream_id: str | None = None
    function_id: str | None = None
    #: A guest has had the card, and may have loaded its own design under any function ID.
    reload: bool = field(default=False, metadata=SINCE_1_1)


@dataclass(frozen=True, kw_only=True)
class Directive:
    """All that the conductor remembers about one device."""

    key: str
    name: str
    uuid: str
    driver: str
    resource_class: str
    total: int
    traits: tuple[str, ...]
    identity: str
    serial: str | None = None
    path: str | None = None
    aliases: tuple[str, ...] = ()
    reenumerates: bool = False
    missing: bool = False
    #: Another card may be in its place, so its holder must not be given what is there.
    changed: bool = False
    #: Why it is withheld, apart from `problem`.
    withheld: str | None = None
    #: What the agent last said was wrong with its provider.
    problem: str | None = None
    link: Link | None = None
    group_uuid: str | None = None
    bindings: tuple[Binding, ...] = ()
    #: How many units are neither bound nor free, such as those with other tools' mdevs.
    foreign_units: int = 0
    #: The mdevs that exist on it, are ours, and belong to no binding.
    spare_mdevs: tuple[str, ...] = ()
    #: It is withheld until its provider has no allocations, so the agent should look.
    awaits_release: bool = False
    #: A token, when the whole device is to be cleaned now.
    cleaning: str | None = None
    programming: Programming | None = None
    #: The units to be cleaned now: all at once under `cleaning` or, on a device with
    #: `driver_work`, each with its own UUID as the token.
    released: tuple[Binding, ...] = field(default=(), metadata=SINCE_1_1)
    #: For a missing card that an instance holds, the `vendor:product` to look for at its address.
    sought_ids: str | None = field(default=None, metadata=SINCE_1_1)
    #: What the agent last said of that.
    in_place: bool | None = field(default=None, metadata=SINCE_1_1)
    #: Without their handles.
    shapes: tuple[Shape, ...] = field(default=(), metadata=SINCE_1_1)
    #: It joins or leaves a pool, so it is not offered. Claims that were granted still bind.
    moving: bool = field(default=False, metadata=SINCE_1_1)
    #: Only of a card that has shapes, or is moving.
    uses: tuple[Use, ...] = field(default=(), metadata=SINCE_1_1)
    #: Only of a card in a group.
    numa_node: int | None = field(default=None, metadata=SINCE_1_1)
    #: The turns that failed builds hold on its pool. One card has the whole pool's count.
    stale_turns: int = field(default=0, metadata=SINCE_1_2)

    @property
    def address(self) -> str:
        return self.key.partition(":")[2]


@dataclass(frozen=True, kw_only=True)
class Directives:
    ticket: int
    #: If true, nothing else here may be acted on. Report again, with an Inventory.
    needs_inventory: bool = False
    #: Other root providers that this host may have had.
    former_roots: tuple[str, ...] = ()
    audit: bool = False
    devices: tuple[Directive, ...] = ()
    #: For each provider that this host has had, a stamp of its generation and content when they
    #: last matched the plan. An empty stamp matches nothing.
    confirmed: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What a pass made of the directives with this ticket."""

    host: str
    ticket: int
    confirmed: Mapping[str, str]
    #: Device UUID to what is wrong with its provider.
    problems: Mapping[str, str] = field(default_factory=dict)
    #: The devices that awaited release, and have no allocations now.
    released: tuple[str, ...] = ()
    #: The UUIDs that could not be used, because some other provider has them.
    taken: tuple[str, ...] = ()
    audited: bool = False
    machine_id: str | None = field(default=None, metadata=SINCE_1_1)
    #: By the UUID of each sought device, whether its card is still at its address.
    in_place: Mapping[str, bool] = field(default_factory=dict, metadata=SINCE_1_1)
    #: The instances with unallocated bindings for which the hypervisor has no domain.
    gone_instances: tuple[str, ...] = field(default=(), metadata=SINCE_1_1)
    #: The moving devices that are unused, and on whose providers no claim waits for its bind.
    movable: tuple[str, ...] = field(default=(), metadata=SINCE_1_1)
    #: The devices whose providers show a later revision than their records, as after a restore.
    ahead: tuple[str, ...] = field(default=(), metadata=SINCE_1_2)


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """From an agent that cannot report, because Placement does not serve it."""

    sender: Sender
    #: By the UUID of each bound device, whether its card is at its address. The first call has
    #: none, and only asks which devices are bound.
    in_place: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Target:
    """Where one accelerator request is to be bound."""

    request_uuid: str
    instance_uuid: str
    provider_uuid: str
    #: The root provider's name, as Nova sends it, or the agent's `host`.
    hostname: str
    project_id: str | None = None
    #: The caller may be acting on another project's instance, as in an evacuation.
    by_admin: bool = field(default=False, metadata=SINCE_1_1)


@dataclass(frozen=True, kw_only=True)
class Effect:
    """How far a stored change has come."""

    applied: bool
    #: In words, when it is not applied yet or there is more to know.
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Change:
    """What a clear or a clean did to one device or, in a dry run, would do."""

    #: Whether the device's records changed. A call that is repeated changes nothing.
    changed: bool = False
    #: The holds that ended.
    ended: tuple[str, ...] = ()
    effect: Effect = Effect(applied=False)
    #: If the device was refused, the permanent error code. The effect's note says why.
    refusal: str | None = None
