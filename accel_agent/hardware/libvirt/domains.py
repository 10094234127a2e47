"""What libvirt's domains mean for a scan: which cards they name, and whether USB can work."""

import threading
from collections.abc import Callable, Mapping, Sequence

from accel_agent.common.deadlines import Bounded
from accel_agent.common.errors import Unavailable
from accel_agent.common.service import attempt
from accel_agent.hardware.jobs import BackgroundJobs
from accel_agent.hardware.libvirt.connection import JOIN_GROUP, Hypervisor, NoLibvirt
from accel_agent.hardware.libvirt.domain_xml import Domain, labels_of, mdev_label, pci_labels
from accel_agent.hardware.libvirt.omissions import find_omissions, is_omitted
from accel_agent.hardware.state import HostState
from accel_agent.rpc.messages import Binding
from accel_drivers.model import Board, Device
from accel_drivers.names import printable

#: How long a pass waits for libvirt. A later answer starts another pass.
PASS_TIMEOUT = 3.0
#: How long a bind or a background job waits.
WORK_TIMEOUT = 30.0

_UNANSWERED = "libvirt has not answered since the agent started, so a domain may have it"


class Domains:
    """The agent's view of libvirt's domains.

    While libvirt fails, its last answer is used, so that an outage changes no device's offer.
    Before its first answer any card may belong to a domain, so all cards count as in use.
    """

    def __init__(
        self,
        hypervisor: Hypervisor | None,
        state: HostState,
        jobs: BackgroundJobs,
        wake: Callable[[], None],
    ) -> None:
        self._hypervisor = hypervisor
        self._state = state
        self._jobs = jobs
        #: Set once an mdev has had to be undefined, which needs write access to libvirt.
        self._undefines_mdevs = False
        self._wake = wake
        self._for_passes = Bounded("libvirt", most_stuck=1)
        self._for_work = Bounded("libvirt", most_stuck=4)
        self._reading = threading.Lock()
        self._domains: Mapping[str, Domain] | None = None
        self._may_write = False
        #: Why the agent cannot change domains, where that is known.
        self._obstacle = None if hypervisor else "[hardware] libvirt_uri is not set"
        #: `_scanned` has the last scan's devices. `_told` and `_told_omissions` are what `mark` and
        #: `omissions` gave the last pass. If libvirt's domains change either, another pass starts.
        self._scanned: Sequence[Device] = ()
        self._told: Sequence[Device] = ()
        self._told_omissions: Mapping[str, str] = {}
        #: Why the last pass got no answer from libvirt, if it got none.
        self.problem: str | None = None

    @property
    def absent(self) -> bool:
        return self._domains is None and self._obstacle is not None

    def mark(self, devices: Sequence[Device]) -> list[Device]:
        """Ask libvirt, and return the devices with the domains that use each filled in."""
        self._scanned, self.problem = devices, None
        error = self._ask() if any(map(is_assignable, devices)) else None
        self._told = told = self._marked()
        if error and not self.absent:
            self.problem = f"cannot tell which devices libvirt's domains name: {printable(error)}"
            self.refresh()
        return told

    def mark_again(self, devices: Sequence[Device]) -> list[Device]:
        """Like `mark`, but by the answer that libvirt has just given."""
        self._scanned = devices
        self._told = told = self._marked()
        return told

    def omissions(self) -> Mapping[str, str]:
        """By device key, which running guests lack the device. Only a pass may call this."""
        self._told_omissions = found = self._omissions()
        return found

    def omits(self, binding: Binding) -> bool:
        return is_omitted(binding, self._domains or {})

    def reconcile(self) -> None:
        """Start a pass if the latest directives or domains change the omissions."""
        if self._omissions() != self._told_omissions:
            self._wake()

    def without_domain(self, instances: set[str]) -> set[str]:
        if self._ask() or self._domains is None:
            return set()
        return {instance for instance in instances if instance.lower() not in self._domains}

    def refresh(self) -> None:
        """Read the domains in a background job, and start a pass if a device is affected."""

        def job() -> None:
            self._read()
            if self._marked() != self._told:
                self._wake()
            else:
                self.reconcile()

        self._jobs.ask("", "read libvirt's domains", job)

    def call(self, work: Callable[[], None]) -> None:
        self._for_work.call(WORK_TIMEOUT, work)

    def undefine_mdev(self, uuid: str) -> None:
        """Delete libvirt's definition of an mdev. Does nothing without write access to libvirt."""
        if not (hypervisor := self._hypervisor):
            return
        self._undefines_mdevs = True
        if not (self._may_write or self._obstacle):
            self.call(self._read)  # This finds out whether the agent has write access.
        if not self._obstacle:
            self.call(lambda: hypervisor.undefine_mdev(uuid))

    def _omissions(self) -> dict[str, str]:
        return find_omissions(self._state.slots, self._domains or {})

    def _ask(self) -> Exception | None:
        if self._hypervisor is None:
            return None
        return attempt(lambda: self._for_passes.call(PASS_TIMEOUT, self._read))

    def _read(self) -> None:
        assert self._hypervisor
        # Only one thread reads at a time, so that an older answer never replaces a newer one.
        with self._reading:
            try:
                domains = self._hypervisor.domains()
            except Unavailable as error:
                if self._domains is not None:
                    raise
                self._obstacle = str(error) if isinstance(error, NoLibvirt) else None
                if self._obstacle:
                    return
                raise
            obstacle = None
            if not self._may_write and (self._undefines_mdevs or any(map(_is_usb, self._scanned))):
                try:
                    self._hypervisor.check_write_access()
                    self._may_write = True
                except Unavailable:
                    obstacle = f"its access to libvirt is read-only: {JOIN_GROUP}"
            self._domains, self._obstacle = domains, obstacle

    def _marked(self) -> list[Device]:
        return list(map(self._mark, self._scanned))

    def _mark(self, device: Device) -> Device:
        in_use, users, open_mdevs = device.in_use, {*device.users}, set()
        if self._domains is None and not self.absent and is_assignable(device):
            in_use = in_use or _UNANSWERED
        elif self._domains and is_assignable(device):
            mdevs = {mdev_label(uuid): uuid for uuid in device.instances}
            # A VF counts even without a type, since the domain would get its next tenant's vGPU.
            mdevs |= {label: vf for vf in device.vgpu_vfs for label in pci_labels([vf])}
            labels, names = labels_of(device) - mdevs.keys(), []
            for domain in self._domains.values():
                if not domain.labels.isdisjoint(labels):
                    names.append(domain.name)
                    users.add(domain.uuid.lower())
                # A domain that names a vGPU takes only that unit, so the card is not `in_use`.
                for label in domain.labels.intersection(mdevs):
                    open_mdevs.add(mdevs[label])
                    users.add(domain.uuid.lower())
            if names and not in_use:
                in_use = f"the libvirt domain {printable(min(names), 100)} names it"
        return device.withholding(self._usb_obstacle() if _is_usb(device) else None).but(
            in_use=in_use,
            users=tuple(sorted(users)),
            open_mdevs=tuple(sorted(open_mdevs)),
            board=device.board and self._unless_taken(device.board),
        )

    def _unless_taken(self, board: Board) -> Board | None:
        """None if a domain has the board's NVSwitches but no GPU, as Fabric Manager's VM does."""
        functions, cards = pci_labels(board.functions), pci_labels(board.devices)
        named = (domain.labels for domain in (self._domains or {}).values())
        return None if any(each & functions and not each & cards for each in named) else board

    def _usb_obstacle(self) -> str | None:
        start = "only the agent can attach a USB device, through libvirt, and"
        return self._obstacle and f"{start} {self._obstacle}"


def is_assignable(device: Device) -> bool:
    """Whether a libvirt domain can name the device."""
    return device.bus in ("pci", "usb") or any(h.on_pci_bus for h in device.handles)


def _is_usb(device: Device) -> bool:
    return any(handle.is_usb for handle in device.handles)
