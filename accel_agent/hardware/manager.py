"""The agent's entry to this package: add to its scans, and make the hardware follow directives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from oslo_config import cfg

from accel_agent.hardware import bind_steps, cleaners, driver_work, obstacles, prechecks
from accel_agent.hardware.cleaning import Cleaner, Report
from accel_agent.hardware.fpga import Fpgas
from accel_agent.hardware.images import Images
from accel_agent.hardware.jobs import BackgroundJobs
from accel_agent.hardware.libvirt.connection import Hypervisor
from accel_agent.hardware.libvirt.domains import Domains, is_assignable
from accel_agent.hardware.libvirt.usb import UsbAttacher
from accel_agent.hardware.mdevs import Mdevs
from accel_agent.hardware.privileged import launcher
from accel_agent.hardware.settings import read_settings
from accel_agent.hardware.state import HostState, Slots
from accel_agent.rpc.messages import Directive, PrecheckResult
from accel_drivers import Scanner
from accel_drivers.model import Scan, Verdict


class Attacher(Protocol):
    """One kind of work that makes a bound unit usable."""

    def steps(self, slots: Slots, token: str) -> Iterator[bind_steps.Step]:
        """The steps that this work adds to the bind with this token."""

    def reconcile(self) -> None:
        """Start background jobs wherever the hardware differs from the latest directives."""


class Hardware:
    def __init__(
        self,
        conf: cfg.ConfigOpts,
        root: Path,
        scanner: Callable[[], Scanner],
        report: Report,
        wake: Callable[[], None],
        guests: bool = True,
    ) -> None:
        self._settings = settings = read_settings(conf)
        cleaners.check_built_in(settings, scanner)
        self._bind_timeout = conf.bind_timeout
        self._root = root
        self._scanner = scanner
        self._wake = wake
        self._guests = guests
        self._state = state = HostState()
        self._jobs = jobs = BackgroundJobs()
        self._writer = writer = launcher.writer_for(settings, root, scanner)

        uri = settings.libvirt_uri if guests else None
        self._hypervisor = Hypervisor(uri, self._domain_changed)
        use_libvirt = guests and (uri or launcher.is_this_machine(root))
        self._domains = Domains(self._hypervisor if use_libvirt else None, state, jobs, wake)
        undefine = self._domains.undefine_mdev
        self._usb = UsbAttacher(state, jobs, self._hypervisor, self._domains, wake)
        seconds = conf.bind_timeout * bind_steps.SHARE_FOR_WORK
        self._driver_work = driver_work.DriverWork(
            state, jobs, writer, root, scanner, settings.driver_work, seconds, wake
        )
        self._cleaner = Cleaner(
            root, state, jobs, writer, report, self._usb.take_back, undefine, wake
        )
        images = Images(conf, settings) if settings.program_fpgas else None
        self._fpgas = Fpgas(writer, images, scanner)
        # A bind's steps run in the order of `_attachers`. The driver's work comes before the mdevs,
        # because a card may need setting up before an mdev can be made on it.
        mdevs = Mdevs(state, jobs, writer, undefine, settings)
        self._attachers: list[Attacher] = [self._usb, self._driver_work, mdevs]

    def close(self) -> None:
        self._jobs.close()
        self._hypervisor.close()

    def amend(self, scan: Scan, *, again: bool = False) -> Scan:
        """Add what drivers cannot know: libvirt's domains, `[hardware]`, and failing jobs.

        `again` says that this pass has amended a scan already, so libvirt need not be asked.
        """
        listed, drivers = self._settings.driver_work, self._scanner().drivers
        devices = [obstacles.mark(self._root, self._settings, drivers, d) for d in scan.devices]
        devices = self._cleaner.overlook(devices)
        devices = prechecks.stamp(self._root, self._writer, listed, drivers, devices)
        if self._guests:
            devices = (self._domains.mark_again if again else self._domains.mark)(devices)
        assignable = {device.driver for device in devices if is_assignable(device)}

        def with_problems(verdict: Verdict) -> Verdict:
            problems = self._jobs.problems(verdict.driver)
            if self._domains.problem and verdict.driver in assignable:
                problems.append(self._domains.problem)
            return replace(verdict, warnings=(*verdict.warnings, *problems))

        verdicts = tuple(map(with_problems, scan.verdicts))
        return replace(scan, devices=tuple(devices), verdicts=verdicts)

    def failed_attachments(self) -> dict[str, str]:
        """Why a guest lacks a device that is bound to it, or cannot use it, by device key."""
        found = {
            **self._domains.omissions(),
            **self._usb.failures(),
            **self._driver_work.failures(),
        }
        return dict(sorted(found.items()))

    def failed_bindings(self) -> tuple[str, ...]:
        """The bindings behind `failed_attachments`, only for devices with several bindings."""
        shared = (s.directive.bindings for s in self._state.slots.values())
        return tuple(
            each.uuid
            for bindings in shared
            for each in (bindings if len(bindings) > 1 else ())
            if self._domains.omits(each) or self._driver_work.has_failed(each)
        )

    def without_domain(self, instances: set[str]) -> set[str]:
        """The instances for which libvirt surely has no domain, running or stopped."""
        return self._domains.without_domain(instances)

    def reconcile(self, scan: Scan, directives: Sequence[Directive]) -> None:
        """Take a pass's result and start background jobs. Calls must be in the passes' order."""
        self._state.update(scan, directives)
        for attacher in self._attachers:
            attacher.reconcile()
        self._cleaner.reconcile()
        self._domains.reconcile()

    def precheck(self, driver: str, devices: Sequence[Directive]) -> tuple[PrecheckResult, ...]:
        return prechecks.run(self._writer, driver, devices)

    def prepare(self, token: str) -> bool:
        """Do the work of one bind or programming. Returns whether a device changed."""
        slots = self._state.slots
        steps = [step for attacher in self._attachers for step in attacher.steps(slots, token)]
        # Programming comes last, because it is the only step that cannot be undone.
        steps += self._fpgas.steps(slots, token)
        try:
            # The Bind starts the clock, so the time that a card takes to wake counts too.
            bind = bind_steps.Bind(self._root, self._state, slots, token, self._bind_timeout)
            bind_steps.require_alive(self._root, slots, token)
            return bind.run(steps)
        except Exception:
            # Ask for a pass: even a failed bind can leave an FPGA with a new image, and new traits.
            self._wake()
            raise

    def _domain_changed(self, domain: str | None) -> None:
        self._domains.refresh()
        self._usb.domain_changed(domain)
