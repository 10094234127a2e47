"""What drivers say about a machine, as plain frozen data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

#: The longest name of a device. It leaves room for "@" and a hash of the host in Placement's 200
#: characters.
MAX_NAME_LENGTH = 160
#: The most attributes, the most traits and the most warnings that a device may have.
MAX_ATTRIBUTES = 1000
#: The most devices that one driver may report on one host.
MAX_DEVICES = 10_000
#: The metadata of a field that RPC 1.0 lacks.
SINCE_1_1 = {"since": "1.1"}
#: The metadata of a field that RPC 1.1 lacks.
SINCE_1_2 = {"since": "1.2"}

# The entries of `Device.users`, apart from the UUIDs of libvirt domains.
#: The host has mounted one of the device's disks, or swaps to it.
HOST = "host"
#: The host has assembled LVM or RAID volumes from the device. udev does that by itself, even with
#: volumes that a guest made.
VOLUMES = "volumes"
#: A process has the device open. That process may be a guest's QEMU.
PROCESS = "process"

#: Stands between reasons that share one text. A reason has a plain semicolon before its remedy.
_ALSO = "; also, "


def each_reason(*texts: str | None) -> list[str]:
    """The separate reasons in texts that `all_reasons` may have made, each once."""
    return list(dict.fromkeys(reason for text in texts if text for reason in text.split(_ALSO)))


def all_reasons(*texts: str | None) -> str | None:
    """One text that gives each reason once, or None if there is no reason."""
    return _ALSO.join(each_reason(*texts)) or None


@dataclass(frozen=True)
class Health:
    state: Literal["ok", "unknown", "failed"] = "unknown"
    #: Put the count in the reason, as in "2 fatal PCIe errors". After an operator has cleared a
    #: lasting fault, the device is withheld again only when these words change.
    reason: str = ""
    #: A lasting failure is held until an operator clears it. A passing one ends by itself.
    lasting: bool = False


@dataclass(frozen=True)
class Handle:
    """Where one unit of a device is given to a guest."""

    #: Nova attaches "PCI" and "MDEV", and the agent "USB". Nobody attaches "TEST_PCI", which is
    #: for fake drivers. Any other type is for `prepare` to attach, and needs `Device.driver_work`.
    type: str
    #: The PCI function, the mdev's parent, or the USB address.
    address: str
    #: The type of the mdev or of the typed VF, such as `nvidia-222`.
    mdev_type: str | None = None
    #: The Neutron network that a NIC is wired to.
    physical_network: str | None = field(default=None, metadata=SINCE_1_1)
    #: False if libvirt must leave the function on its kernel driver, as for a VF that is a vGPU.
    #: Such a device is offered only on a host that runs accel-agent-nova's compute driver.
    managed: bool = field(default=True, metadata=SINCE_1_2)

    @property
    def is_function(self) -> bool:
        """The guest gets the PCI function at `address` through VFIO."""
        return self.type == "PCI"

    @property
    def is_mdev(self) -> bool:
        """The guest gets a mediated device, whose parent is the PCI function at `address`."""
        return self.type == "MDEV"

    @property
    def is_typed_vf(self) -> bool:
        """The guest gets the VF at `address`, which is a vGPU once `prepare` has set its type."""
        return self.is_function and bool(self.mdev_type) and not self.managed

    @property
    def is_usb(self) -> bool:
        return self.type == "USB"

    @property
    def on_pci_bus(self) -> bool:
        """`address` is a PCI address. These are the handles that Nova attaches."""
        return self.is_function or self.is_mdev

    @property
    def whole_card(self) -> bool:
        """The unit is not carved out of a card that serves other guests too, as a vGPU is.

        Ask this, and not the type, before work that would disturb the card's other units.
        """
        return not (self.is_mdev or self.is_typed_vf)

    @property
    def is_whole_function(self) -> bool:
        """The guest takes the function from its host driver, and gets its companions too."""
        return self.is_function and self.whole_card

    def instance_key(self, handle_uuid: str) -> str:
        """The unit's key in `Device.instances` and `Device.open_mdevs`."""
        return self.address if self.is_typed_vf else handle_uuid


@dataclass(frozen=True)
class Link:
    """A device's place among devices that are wired to each other."""

    #: `<driver>_group<N>`, counted from 0, or for a pool `<driver>_group_<vendor>_<product>`.
    group: str
    #: A name from `accel_drivers.linked`, which says which sets of indices work together.
    topology: str
    #: How many indices the complete group has, counting absent devices.
    size: int
    #: The index that the vendor's runtime gives the device, or None if it is unknown.
    index: int | None = None
    #: For `listed`: the sets of indices that work.
    sets: tuple[tuple[int, ...], ...] = field(default=(), metadata=SINCE_1_1)
    #: The addresses of the devices that this one reaches directly, as over NVLink. None if that
    #: cannot be read now, as while a guest has the card. For a pool, the conductor remembers the
    #: last known peers, index and sets.
    peers: tuple[str, ...] | None = field(default=None, metadata=SINCE_1_1)


@dataclass(frozen=True)
class Shape:
    """One way to offer a card of a pool: whole, or as vGPUs of one size."""

    resource_class: str
    #: How many units fit an empty card. 0 means unknown now: the conductor then keeps the shape as
    #: it was last reported.
    total: int
    #: Shapes of one family can share a card. A card never serves two families at once.
    family: str
    #: At least `total` handles. All shapes of a family list the same addresses in the same order.
    handles: tuple[Handle, ...] = ()
    #: Where shapes share a family: how many slices a unit covers, and where it may start.
    size: int = 1
    starts: tuple[int, ...] = ()


@dataclass(frozen=True)
class Board:
    """What goes to an instance that takes all devices of a board, such as its NVSwitches."""

    #: The PCI addresses of all devices on the board, offered or not.
    devices: tuple[str, ...]
    functions: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Device:
    """One accelerator.

    Every field must stay the same from scan to scan while the device does, because any
    difference costs a full report. So no temperatures, clocks or current link speeds.
    """

    driver: str
    bus: str
    #: Where the device is plugged in, never what it calls itself. With the driver's name it has at
    #: most MAX_NAME_LENGTH printable ASCII characters, and no space or "@".
    address: str
    #: The device type in the API: "GPU", "FPGA", "AICHIP" and so on.
    kind: str
    vendor_id: str
    product_id: str
    #: The class and the traits are Placement's names, which `custom` makes. Names that begin with
    #: CUSTOM_ACCEL_ are reserved for the agent.
    resource_class: str
    total: int = 1
    traits: tuple[str, ...] = ()
    numa_node: int | None = None
    #: For display only.
    model: str = ""
    #: What sort of card this is, for devices whose IDs change in normal use. Another value
    #: at the same key means that the card was swapped. The default is `vendor:product`.
    identity: str = ""
    #: Only a serial that belongs to this one card and survives its changes of state.
    serial: str | None = None
    #: The physical position, in a form that survives renumbered buses.
    path: str | None = None
    #: Why the device must not be offered now, apart from its health. Add to it with `withholding`.
    withheld: str | None = None
    health: Health = Health()
    warnings: tuple[str, ...] = ()
    link: Link | None = None
    #: One handle for each unit, in a stable order. There may be more than `total`, or none if the
    #: device cannot be given to a guest.
    handles: tuple[Handle, ...] = ()
    #: The mdevs that exist on the device, whoever made them: UUID to parent address. A typed VF
    #: has no UUID, so it is listed with its address as both.
    instances: Mapping[str, str] = field(default_factory=dict)
    #: Other PCI addresses by which another service could offer this device, such as its PF.
    aliases: tuple[str, ...] = ()
    #: The device leaves the bus for a moment in normal use, as when it loads its firmware.
    reenumerates: bool = False
    #: Free text. Selectors also match the space-separated `vendor:product` pairs in `other_ids`.
    attributes: Mapping[str, str] = field(default_factory=dict)
    #: What the host itself uses the device for. Such a device is withheld, and never erased.
    host_use: str | None = field(default=None, metadata=SINCE_1_1)
    #: Who has the device open. Such a device is withheld, unless an instance is bound to it.
    in_use: str | None = field(default=None, metadata=SINCE_1_1)
    #: Whether a guest's data outlives the guest. None if the driver cannot tell now, so read it
    #: with `accel_drivers.retention.keeps_data`, which then goes by the IDs.
    keeps_data: bool | None = field(default=None, metadata=SINCE_1_1)
    #: The operator lets the device go to the next instance uncleaned. The library sets this.
    reuse_uncleaned: bool = field(default=False, metadata=SINCE_1_1)
    #: The driver's `prepare` and `release` must run for each use of the device.
    driver_work: bool = field(default=False, metadata=SINCE_1_1)
    #: False if `release` only undoes `prepare`, so that data which the device keeps stays on it.
    release_erases: bool = field(default=True, metadata=SINCE_1_1)
    #: The card's other PCI functions that a guest gets with a PCI handle, such as its audio.
    companions: tuple[str, ...] = field(default=(), metadata=SINCE_1_1)
    board: Board | None = field(default=None, metadata=SINCE_1_1)
    #: The addresses of the host's NVSwitches. They are listed even while `board` is None, so that a
    #: guest which already has the switches keeps them.
    switches: tuple[str, ...] = field(default=(), metadata=SINCE_1_1)
    #: Errors over the card's whole life, by a singular name such as "uncorrected ECC error".
    #: The conductor remembers them, and a rise is a lasting fault.
    error_counts: Mapping[str, int] = field(default_factory=dict, metadata=SINCE_1_1)
    #: The ways to offer the card in its pool. They replace its own class, total and handles, and
    #: they need `driver_work`.
    shapes: tuple[Shape, ...] = field(default=(), metadata=SINCE_1_1)
    #: Who was seen using the device: HOST for a mount or swap, VOLUMES for LVM or RAID on a drive,
    #: and PROCESS. The agent adds the UUID of each libvirt domain whose XML has the device.
    #: A device that keeps data is held as `new` if it has a user other than its tenant. So leave
    #: this empty if `host_use` or `in_use` is set only as a precaution, as for a boot display.
    #: For a plug-in, an empty `users` beside `in_use` counts as PROCESS.
    users: tuple[str, ...] = field(default=(), metadata=SINCE_1_2)
    #: The UUIDs of the device's mdevs, and the addresses of its `vgpu_vfs`, that a libvirt domain
    #: names. The agent sets this.
    open_mdevs: tuple[str, ...] = field(default=(), metadata=SINCE_1_2)
    #: What `[hardware]` has the agent do to the device between tenants. A reset by its bus does not
    #: erase data. The agent sets this and `cleaning_obstacle`.
    cleaning: Literal["reset", "erase"] | None = field(default=None, metadata=SINCE_1_2)
    #: Why that cleaning could not start now. Such a device is withheld, unless it is bound.
    cleaning_obstacle: str | None = field(default=None, metadata=SINCE_1_2)
    #: What a guest lacks unless it takes all devices of `board`, or in any case if that is None.
    #: `profile check` repeats it for a profile that would suffer this.
    board_caveat: str | None = field(default=None, metadata=SINCE_1_2)
    #: A text that changes when the driver's `precheck` must run again, or None if it has no such
    #: check. The agent sets this.
    precheck_stamp: str | None = field(default=None, metadata=SINCE_1_2)
    #: The card's PCIe link runs on fewer lanes than both ends allow. A warning has the numbers.
    narrow_link: bool = field(default=False, metadata=SINCE_1_2)
    #: The card's VFs, if each becomes a vGPU by being given a type. A domain that names one of them
    #: takes only that unit.
    vgpu_vfs: tuple[str, ...] = field(default=(), metadata=SINCE_1_2)
    #: Why the driver cannot tell now how many vGPUs of its fixed type fit the card. The device is
    #: withheld for this reason, unless the conductor remembers the number from an earlier scan.
    unknown_total: str | None = field(default=None, metadata=SINCE_1_2)

    def __post_init__(self) -> None:
        if not self.identity:
            object.__setattr__(self, "identity", f"{self.vendor_id}:{self.product_id}")

    def but(self, **changes: Any) -> Self:
        """A changed copy. `dataclasses.replace` checks more, and would take a sixth of a scan."""
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **changes)
        return changed

    def withholding(self, *reasons: str | None) -> Self:
        """A copy that is withheld for these reasons too. None stands for no reason.

        Earlier reasons stay, so that an operator can mend them all in one round. A warning that
        says the same as a reason is dropped.
        """
        if not (added := each_reason(*reasons)):
            return self
        warnings = tuple(warning for warning in self.warnings if warning not in added)
        return self.but(withheld=all_reasons(self.withheld, *added), warnings=warnings)

    @property
    def key(self) -> str:
        return f"{self.bus}:{self.address}"

    @property
    def name(self) -> str:
        return f"{self.driver}_{self.address}"

    @property
    def unusable(self) -> str | None:
        """Every reason why the device cannot be offered to a new instance."""
        return all_reasons(self.defect, self.in_use)

    @property
    def defect(self) -> str | None:
        """Why the device cannot be offered, leaving aside that someone has it open."""
        failure = (self.health.reason or "failed") if self.health.state == "failed" else None
        return all_reasons(self.host_use, self.withheld, self.unknown_total, failure)


@dataclass(frozen=True)
class Skipped:
    """Something that a driver saw and does not offer."""

    key: str
    reason: str
    driver: str = ""


@dataclass(frozen=True)
class Verdict:
    """What one driver concluded. "failed" means that it could not look, not that it saw none."""

    driver: str
    status: Literal["ok", "failed"]
    detail: str
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scan:
    """What all drivers found. Keys and names are unique, and everything is sorted."""

    devices: tuple[Device, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    verdicts: tuple[Verdict, ...] = ()

    @property
    def failed_drivers(self) -> frozenset[str]:
        return frozenset(v.driver for v in self.verdicts if v.status == "failed")
