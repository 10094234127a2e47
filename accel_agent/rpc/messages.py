"""What the services say to each other, as plain frozen data.

To add a field, raise the minor number of PROTOCOL and give the field a default and
`metadata={"since": "1.N"}`. It is then left out for older peers. Never remove one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from accel_drivers.model import SINCE_1_1, SINCE_1_2, Handle, Health, Link, Scan, Shape
from accel_drivers.probes import Answer, Probe

#: The version of every RPC interface and object.
PROTOCOL = "1.2"
#: The last release's version. Its agents are still served, so that hosts can upgrade one by one.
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
    #: The agent's time of sending. The conductor uses it to ignore a complaint that arrives after a
    #: newer report.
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
    """The part of a report with the whole scan. The agent sends it only if the conductor asks."""

    #: The ticket of the directives that asked for this inventory. If another report has come since,
    #: the conductor discards the inventory as stale.
    ticket: int
    scan: Scan
    #: The drivers whose devices are cleaned between tenants. Only agents of release 2.0 send this
    #: and `erased_drivers`. Later ones set `Device.cleaning`.
    cleaned_drivers: tuple[str, ...] = ()
    #: The devices, among those whose card changed or left, that have allocations.
    allocated: tuple[str, ...] = ()
    found: tuple[FoundProvider, ...] = ()
    #: The UUIDs from the directives' `former_roots` that Placement no longer has.
    deleted_roots: tuple[str, ...] = ()
    #: The `cleaned_drivers` whose cleaning erases data. A mere reset of the device does not.
    erased_drivers: tuple[str, ...] = field(default=(), metadata=SINCE_1_1)
    #: By device key, why the agent cannot give a bound device to its running guest.
    failed_attachments: Mapping[str, str] = field(default_factory=dict, metadata=SINCE_1_1)
    #: If several guests share a device in `failed_attachments`, the UUIDs of the bindings whose
    #: guests lack it. If none of that device's bindings is listed, all its guests lack it.
    failed_bindings: tuple[str, ...] = field(default=(), metadata=SINCE_1_2)
    #: The probes that the drivers use, and any answers that the conductor does not have yet.
    probes: tuple[Probe, ...] = field(default=(), metadata=SINCE_1_2)
    answers: tuple[Answer, ...] = field(default=(), metadata=SINCE_1_2)
    #: If there are probes, the digest of `scan`, which has their answers. The report's own digest
    #: is of the scan without them, because the agent has only that when it first reports.
    completed_digest: str | None = field(default=None, metadata=SINCE_1_2)


@dataclass(frozen=True, kw_only=True)
class Report:
    sender: Sender
    root_uuid: str
    root_name: str
    digest: str
    inventory: Inventory | None = None
    #: Nobody waits for this pass and it was not admitted, so the conductor may answer MustWait.
    may_wait: bool = field(default=False, metadata=SINCE_1_2)


@dataclass(frozen=True, kw_only=True)
class Admission:
    """Whether an agent may pass now. If it may not, a conductor calls its `sync` later."""

    granted: bool
    #: The host has bound devices, which its agent must check meanwhile so that guests can start.
    has_guests: bool = False


@dataclass(frozen=True, kw_only=True)
class Binding:
    """One unit that an instance holds, is being given, or has released."""

    #: The UUID of Nova's migration instead, while a resize keeps the unit for a revert. No domain
    #: has that UUID, so the agent neither attaches the unit nor misses it in the resized guest.
    instance_uuid: str
    handle: Handle
    handle_uuid: str
    #: The token of the bind, until it has succeeded.
    pending: str | None = None
    #: The UUID of the attachment that this describes.
    uuid: str = field(default="", metadata=SINCE_1_1)
    project_id: str = field(default="", metadata=SINCE_1_1)
    resource_class: str = field(default="", metadata=SINCE_1_1)
    #: The profile's `accel:*` keys.
    properties: Mapping[str, str] = field(default_factory=dict, metadata=SINCE_1_1)
    #: The identity and serial of the card that was in the slot when the instance was bound.
    identity: str = field(default="", metadata=SINCE_1_1)
    serial: str | None = field(default=None, metadata=SINCE_1_1)
    #: The bind did not succeed, so no guest got the unit through this attachment.
    never_bound: bool = field(default=False, metadata=SINCE_1_1)
    #: The instance has no allocation for this unit in Placement, so the instance may be gone.
    unallocated: bool = field(default=False, metadata=SINCE_1_1)
    #: The card's other PCI functions that the guest gets too, such as a GPU's audio function.
    companions: tuple[str, ...] = field(default=(), metadata=SINCE_1_1)
    #: The driver prepares and releases this unit. That was decided at the bind, and holds even if
    #: `[hardware] driver_work` has changed since.
    driver_work: bool = field(default=False, metadata=SINCE_1_1)
    #: The device's index in its group, and the first slice that the unit covers.
    index: int | None = field(default=None, metadata=SINCE_1_1)
    start: int | None = field(default=None, metadata=SINCE_1_1)
    #: An operator has ordered this cleaning, so the unit is erased even if no guest had it.
    ordered: bool = field(default=False, metadata=SINCE_1_2)
    #: The NUMA node, if the instance's allocation has the unit in that node's class too.
    node: int | None = field(default=None, metadata=SINCE_1_2)


@dataclass(frozen=True, kw_only=True)
class Use:
    """The room that a unit occupies on its card, from the bind until the unit is clean."""

    resource_class: str
    #: The first slice of the card that the unit covers, if units of several sizes share the card.
    start: int | None = None


@dataclass(frozen=True, kw_only=True)
class Programming:
    """An image to load into an FPGA, named by one of the two IDs."""

    token: str
    bitstream_id: str | None = None
    function_id: str | None = None
    #: Load the image even if the card shows the right function ID. A guest has had the card, and
    #: may have loaded a design of its own under that ID.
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
    #: Another card may have been put in the slot, so the bound guest must not be started with it.
    changed: bool = False
    #: Why the conductor withholds the device. The agent's own reason is in `problem`.
    withheld: str | None = None
    #: What the agent last said was wrong with the device's provider.
    problem: str | None = None
    link: Link | None = None
    group_uuid: str | None = None
    bindings: tuple[Binding, ...] = ()
    #: How many units are neither bound nor free, such as those with other tools' mdevs.
    foreign_units: int = 0
    #: The UUIDs of the mdevs that we created on the device and that no binding uses.
    spare_mdevs: tuple[str, ...] = ()
    #: The device has the hold `allocated`, which ends when its provider has no allocations. The
    #: agent checks that, and answers in `Outcome.released`. No attachment is involved.
    awaits_release: bool = False
    #: The token of a cleaning of the whole device, if one is to run now.
    cleaning: str | None = None
    programming: Programming | None = None
    #: The released units that are to be cleaned now. Usually one cleaning covers them all, with the
    #: token in `cleaning`. With `driver_work`, each is cleaned alone, with its UUID as the token.
    released: tuple[Binding, ...] = field(default=(), metadata=SINCE_1_1)
    #: For a missing card that an instance holds, the `vendor:product` to look for at its address.
    sought_ids: str | None = field(default=None, metadata=SINCE_1_1)
    #: The key under which the scan has the device, if it has re-enumerated at another address.
    seen_at: str | None = field(default=None, metadata=SINCE_1_2)
    #: Whether the agent found those IDs at the address, when it last looked.
    in_place: bool | None = field(default=None, metadata=SINCE_1_1)
    #: The ways in which the card can be offered. Their handles are left out.
    shapes: tuple[Shape, ...] = field(default=(), metadata=SINCE_1_1)
    #: The card is about to join or leave a pool, so it is not offered. Claims that Placement has
    #: already granted can still be bound.
    moving: bool = field(default=False, metadata=SINCE_1_1)
    #: The units that occupy the card. It is filled in only if the card has shapes, or is moving.
    uses: tuple[Use, ...] = field(default=(), metadata=SINCE_1_1)
    #: The card's NUMA node, if that is known.
    numa_node: int | None = field(default=None, metadata=SINCE_1_1)
    #: How many turns of the card's pool are still allocated to failed builds. One card of the pool
    #: carries the whole count, and the others have 0.
    stale_turns: int = field(default=0, metadata=SINCE_1_2)
    #: The device is withheld only because it will need cleaning after the guest that has it now.
    in_service: bool = field(default=False, metadata=SINCE_1_2)
    #: The token for a result of the device's precheck, if one may run now, and whether one must.
    precheck: str | None = field(default=None, metadata=SINCE_1_2)
    precheck_due: bool = field(default=False, metadata=SINCE_1_2)

    @property
    def address(self) -> str:
        return self.key.partition(":")[2]


@dataclass(frozen=True, kw_only=True)
class PrecheckResult:
    device_uuid: str
    token: str
    #: The state is "unknown" if the device cannot be checked as it is, as on vfio-pci.
    finding: Health
    #: False if the driver could not even be asked, as when its scan failed.
    ran: bool = True


@dataclass(frozen=True, kw_only=True)
class ProbeOrder:
    """What the conductor keeps of one probe, such as NVML, and whether it is to run."""

    answer: Answer
    #: By address, the earliest ticket under which a run must begin for its answer to count.
    earliest: Mapping[str, int] = field(default_factory=dict)
    due: bool = False
    #: A guest is about to take one of the probe's cards, so it must not run even for a bind.
    barred: bool = False


@dataclass(frozen=True, kw_only=True)
class Directives:
    ticket: int
    #: The conductor wants the whole scan. The agent must not write or clean by these directives,
    #: and must report again with an Inventory.
    needs_inventory: bool = False
    #: The root providers, other than the reported one, that the conductor has on record for this
    #: host or its machine ID. The agent says in `Inventory.deleted_roots` which of them are gone.
    former_roots: tuple[str, ...] = ()
    audit: bool = False
    devices: tuple[Directive, ...] = ()
    #: For each provider that this host has had, a stamp of its generation and content when they
    #: last matched the plan. An empty stamp matches nothing.
    confirmed: Mapping[str, str] = field(default_factory=dict)
    #: Pools that span NUMA nodes are to be offered by node too.
    pools_by_node: bool = field(default=False, metadata=SINCE_1_2)
    probes: tuple[ProbeOrder, ...] = field(default=(), metadata=SINCE_1_2)
    #: `Inventory.completed_digest` of the recorded scan.
    completed_digest: str | None = field(default=None, metadata=SINCE_1_2)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The result of a pass that followed the directives with this ticket."""

    host: str
    ticket: int
    confirmed: Mapping[str, str]
    #: What is wrong with each device's provider, by device UUID.
    problems: Mapping[str, str] = field(default_factory=dict)
    #: The devices with `Directive.awaits_release` whose providers have no allocations now, so that
    #: their hold `allocated` can end. Despite its name, which older agents send, this has nothing
    #: to do with released attachments or `Directive.released`.
    released: tuple[str, ...] = ()
    #: The UUIDs that the agent could not give to new providers, because unrelated providers have
    #: them. The conductor then chooses random ones.
    taken: tuple[str, ...] = ()
    audited: bool = False
    machine_id: str | None = field(default=None, metadata=SINCE_1_1)
    #: Whether the card of each device with `sought_ids` is still at its address, by device UUID.
    in_place: Mapping[str, bool] = field(default_factory=dict, metadata=SINCE_1_1)
    #: The instances with unallocated bindings for which the hypervisor has no domain.
    gone_instances: tuple[str, ...] = field(default=(), metadata=SINCE_1_1)
    #: The moving devices that are unused, and on whose providers no claim waits for its bind.
    movable: tuple[str, ...] = field(default=(), metadata=SINCE_1_1)
    #: The devices whose providers show a later revision than their records, as after a restore.
    ahead: tuple[str, ...] = field(default=(), metadata=SINCE_1_2)


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """What an agent sees of its bound cards while it cannot report, as when Placement is down."""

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
    #: The caller is an admin or a service, so the instance may be another project's, as in an
    #: evacuation. The conductor then asks Placement who owns the instance.
    by_admin: bool = field(default=False, metadata=SINCE_1_1)
    #: The conductor made the request for our compute driver, and Nova knows nothing of it.
    from_allocation: bool = field(default=False, metadata=SINCE_1_2)


@dataclass(frozen=True, kw_only=True)
class Effect:
    """Whether an operator's change, which is already stored, has also reached Placement."""

    applied: bool
    #: A sentence for the operator: why the change is not applied yet, or what else to know.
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
