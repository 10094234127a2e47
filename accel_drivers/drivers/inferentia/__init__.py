"""AWS Inferentia and Trainium chips, as groups of linked devices."""

import dataclasses
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from oslo_config import cfg

from accel_drivers import cards, catalog, commands, linked, vendor_health
from accel_drivers.cards import Card
from accel_drivers.driver import Machine, PciBusDriver
from accel_drivers.drivers.inferentia import neuron
from accel_drivers.errors import ConfigError, NoAnswer
from accel_drivers.health import Finding
from accel_drivers.model import PROCESS, Device, Link, Skipped, all_reasons
from accel_drivers.names import custom
from accel_drivers.pci import Function
from accel_drivers.selection import by_address
from accel_drivers.sysfs import Sysfs
from accel_drivers.usage import Usage


@dataclasses.dataclass(frozen=True)
class _Family:
    name: str
    model: str
    resource_class: str
    topology: str
    #: The numbers of chips that AWS's machines of this family have.
    sizes: tuple[int, ...]
    cores: int = 0
    memory_gib: int = 0


_INFERENTIA, _TRAINIUM = "CUSTOM_INFERENTIA", "CUSTOM_TRAINIUM"
_FAMILIES = (
    _Family("inf1", "Inferentia", _INFERENTIA, linked.CHAIN, (1, 4, 16), 4, 8),
    _Family("inf2", "Inferentia2", _INFERENTIA, linked.CHAIN, (1, 6, 12), 2, 32),
    _Family("trn1", "Trainium1", _TRAINIUM, linked.TORUS, (1, 16), 2, 32),
    _Family("trn2", "Trainium2", _TRAINIUM, linked.TORUS, (1, 16), 8, 96),
    _Family("trn3", "Trainium3", _TRAINIUM, linked.SWITCH, (1, 4, 16), 8, 144),
    # For any other device that `include` names.
    _Family("other", "Neuron device", _INFERENTIA, "unknown", ()),
)
_OPTION = "[inferentia] indices"
_DEFAULT_TOOL = "neuron-ls"
#: What neuron-ls said, or why it said nothing.
_Answer = neuron.Listing | NoAnswer
#: Where AWS's package installs neuron-ls.
_TOOL_FOLDER = "/opt/aws/neuron/bin"


class InferentiaDriver(PciBusDriver):
    options = (
        cfg.ListOpt(
            "indices",
            default=[],
            help="Each chip's logical index, as address=index pairs. Needed where the chips are "
            "bound to vfio-pci, since the host then has no index. `accel discover` prints the "
            "value while neuron-ls can still see the chips. Without it the indices come from "
            "neuron-ls or, on Inf1, from the order of the addresses.",
        ),
        cfg.StrOpt(
            "neuron_ls",
            default=_DEFAULT_TOOL,
            help=f"The neuron-ls program. A bare name is looked for on the PATH, and then in "
            f"{_TOOL_FOLDER}. Empty never runs it.",
        ),
        cfg.FloatOpt(
            "neuron_ls_timeout", default=10.0, min=0.1, help="Seconds to wait for neuron-ls."
        ),
    )

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        configured = by_address(_OPTION, settings["indices"], "0000:10:1c.0=0")
        for address, text in configured.items():
            if not re.fullmatch(r"[0-9]{1,2}", text) or int(text) > neuron.MAX_INDEX:
                raise ConfigError(
                    f"{_OPTION}: {address}={text} is not an index; use 0 to {neuron.MAX_INDEX}"
                )
        self._configured = {address: int(text) for address, text in configured.items()}
        if len(set(self._configured.values())) < len(configured):
            raise ConfigError(f"{_OPTION}: two chips have the same index; give each its own")

    def discover(self, machine: Machine) -> Iterator[Device | Skipped]:
        found = []
        for card in cards.find_cards(
            machine, noun="a Neuron chip", default=_known, plausible=_fits
        ):
            if isinstance(card, Skipped):
                yield card
                continue
            if card.refusal:
                yield Skipped(card.function.key, card.refusal)
            # An excluded chip still counts in its group, so that the others keep their indices.
            if not card.refusal or _known(card.function):
                found.append(card)
        machine.warnings.extend(
            f"{_OPTION}: {address} matches nothing"
            for address in sorted(self._configured.keys() - {c.function.address for c in found})
        )
        by_family = (
            (f, [c for c in found if catalog.NEURON_CHIPS.get(c.function.ids, "other") == f.name])
            for f in _FAMILIES
        )
        for number, (family, members) in enumerate(pair for pair in by_family if pair[1]):
            chips = [card.function for card in members]
            listing = self._ask_neuron_ls(machine, chips)
            size, indices = self._place(machine, family, chips, listing)
            for card in members:
                index = indices.get(card.function.address)
                link = Link(f"{machine.driver}_group{number}", family.topology, size, index)
                if not card.refusal:
                    device = _describe(machine, card, family, link, indices.values())
                    if use := _use_of(card.function, listing):
                        in_use = all_reasons(device.in_use, use.reason)
                        device = device.but(in_use=in_use, users=(*device.users, *use.users))
                    yield device

    def _place(
        self, machine: Machine, family: _Family, chips: Sequence[Function], listing: _Answer
    ) -> tuple[int, dict[str, int]]:
        """The size of the complete group, and the index of each address that has a known one."""
        addresses = [chip.address for chip in chips]
        source, given = _OPTION, self._configured
        if given.keys().isdisjoint(addresses):
            if isinstance(listing, NoAnswer):
                source, given = str(listing), {}
            else:
                source, given = _DEFAULT_TOOL, listing.indices
        least = max(len(chips), neuron.known_count(machine.sysfs), *(i + 1 for i in given.values()))
        sizes = [size for size in family.sizes if size >= least] or [least]
        size = sizes[0]
        if family.name == "inf1" and source != _OPTION and len(given) < size:
            # Inf1's driver numbers only the chips that it sees, so after a missing chip its numbers
            # are too low. Use the order of the addresses instead.
            size, order = neuron.by_address(machine.pci, chips, sizes)
            source = "address order" if order else "a chip is missing, and its place is unclear"
            given = dict(zip(addresses, order, strict=False))
        indices = {address: given[address] for address in addresses if address in given}
        unplaced = [address for address in addresses if address not in indices]
        vacant = set(range(size)) - set(given.values())
        if len(unplaced) == len(vacant) == 1:
            indices[unplaced.pop()] = vacant.pop()
        if unplaced:
            why = f"{source} does not list them" if given else source
            value = ",".join(f"{address}={indices.get(address, '?')}" for address in addresses)
            machine.warnings.append(
                f"the indices of {len(unplaced)} of {len(chips)} {family.model} chips are unknown "
                f"({why}), so they are offered only singly; run `accel discover` with the chips on "
                f"the Neuron driver to get the indices for {_OPTION} = {value}"
            )
        elif size > 1 and source == _DEFAULT_TOOL and family.name != "inf1":
            value = ",".join(f"{a}={indices[a]}" for a in sorted(indices, key=indices.__getitem__))
            machine.warnings.append(
                f"under vfio-pci the host has no indices; to keep these, set {_OPTION} = {value}"
            )
        return size, indices

    def _ask_neuron_ls(self, machine: Machine, chips: Sequence[Function]) -> _Answer:
        addresses = [chip.address for chip in chips]
        program, timeout = self.settings["neuron_ls"], self.settings["neuron_ls_timeout"]

        def run() -> str:
            # The program costs more than the rest of a pass. With the indices configured, it is
            # needed only to tell which chip a process has.
            on_host = any(chip.driver == neuron.DRIVER for chip in chips)
            idle = not on_host or neuron.open_count(machine.sysfs) == 0
            if idle and not self._configured.keys().isdisjoint(addresses):
                raise NoAnswer("neuron-ls is not needed")
            if not program:
                raise NoAnswer("[inferentia] neuron_ls is empty")
            folders = os.pathsep.join((*os.get_exec_path(), _TOOL_FOLDER))
            path = program if "/" in program else shutil.which(program, path=folders)
            if path is None:
                raise NoAnswer(
                    f"{program} is not installed on the PATH or in {_TOOL_FOLDER}; "
                    "give its path in [inferentia] neuron_ls"
                )
            return commands.output_of(_DEFAULT_TOOL, [path, "--json-output"], timeout)

        try:
            output = machine.sysfs.ask(_DEFAULT_TOOL, run, unless_here=f"/{neuron.CLASS}")
            listing = neuron.parse_listing(output)
        except NoAnswer as error:
            return error
        if listing.indices.keys().isdisjoint(addresses):
            return NoAnswer("neuron-ls lists none of them")
        return listing


def _use_of(chip: Function, listing: _Answer) -> Usage | None:
    if chip.parked:
        return None
    if not isinstance(listing, NoAnswer):
        busy = chip.address in listing.busy
        return Usage("neuron-ls shows a process on it", (PROCESS,)) if busy else None
    if chip.driver == neuron.DRIVER and neuron.open_count(chip.sysfs):
        return Usage(f"a process has some Neuron chip open, and {listing}, so it may be this one")
    return None


def _known(function: Function) -> bool:
    return function.vendor == catalog.AMAZON and function.ids in catalog.NEURON_CHIPS


def _fits(function: Function) -> bool:
    return function.vendor == catalog.AMAZON and function.pci_class == "0880"


def _describe(
    machine: Machine, card: Card, family: _Family, link: Link, placed: Collection[int]
) -> Device:
    chip, sysfs = card.function, machine.sysfs
    extras: dict[str, object] = {"cores": family.cores, "memory_mib": family.memory_gib * 1024}
    findings: list[Finding] = []
    directory = f"{neuron.CLASS}/neuron{link.index}"
    if link.index is None:
        findings.append("its index is unknown, so it is offered only singly")
        findings += _unplaced_faults(sysfs, placed)
    # Inf1's directories are numbered in probe order. That equals the index only while no chip is
    # missing.
    elif sysfs.exists(directory) and (
        family.name != "inf1" or len(sysfs.names(neuron.CLASS, r"neuron\d+")) == link.size
    ):
        extras["chip_serial"] = cards.meaningful(sysfs.text(f"{directory}/info/serial_number"))
        extras["connected_to"] = " ".join(map(str, neuron.neighbours(sysfs, link.index)))
        findings += () if chip.asleep else vendor_health.neuron(sysfs, directory)
    device = cards.describe(
        machine,
        chip,
        kind="AICHIP",
        resource_class=family.resource_class,
        traits=["CUSTOM_AWS_NEURON", custom("AWS", family.name if family.sizes else chip.product)],
        model=family.model,
        findings=findings,
    )
    return dataclasses.replace(
        device,
        link=link,
        attributes={**device.attributes, **{k: str(v) for k, v in extras.items() if v}},
    )


def _unplaced_faults(sysfs: Sysfs, placed: Collection[int]) -> Iterator[str]:
    for name in sysfs.names(neuron.CLASS, r"neuron\d\d?"):
        if int(name.removeprefix("neuron")) not in placed:
            findings = vendor_health.neuron(sysfs, f"{neuron.CLASS}/{name}")
            if any(finding and finding.state == "failed" for finding in findings):
                yield f"it may be {name}, which reports a fault; set {_OPTION} to find out"
