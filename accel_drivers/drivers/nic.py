"""NICs for Neutron ports that have a device profile: each VF, or a PF that has none."""

import dataclasses
import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from oslo_config import cfg

from accel_drivers import cards, host_use
from accel_drivers.driver import Machine, PciBusDriver
from accel_drivers.errors import ConfigError
from accel_drivers.model import Device, Handle, Skipped
from accel_drivers.names import custom, trait_problem
from accel_drivers.pci import Function
from accel_drivers.selection import by_address

_OPTION = "[nic] physical_networks"
#: Neutron keeps at most 64 characters.
_NETWORK = re.compile(r"\w[\w.:/+-]{0,63}", re.ASCII)


class NicDriver(PciBusDriver):
    options = (
        cfg.ListOpt(
            "physical_networks",
            default=[],
            help="The Neutron physical network that each NIC is wired to, as address=network "
            "pairs such as 0000:18:00.0=physnet1. The address is the physical function's. "
            "An included NIC that has no network is withheld.",
        ),
    )

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self._networks = by_address(_OPTION, settings["physical_networks"], "0000:18:00.0=physnet1")
        _check_networks(sorted(set(self._networks.values())))

    def discover(self, machine: Machine) -> Iterator[Device | Skipped]:
        unused = set(self._networks)
        if machine.selection.replaces_defaults:
            describe = functools.partial(self._describe, machine)
            for card in cards.find_cards(
                machine,
                noun="a NIC",
                default=lambda function: False,
                plausible=lambda function: function.pci_class.startswith("02"),
            ):
                if isinstance(card, Skipped):
                    yield card
                else:
                    unused.discard(card.function.address)
                    yield from cards.pf_or_vfs(machine, card, describe)
        machine.warnings.extend(
            f"{_OPTION}: {address} is not the PF of a NIC that [nic] include names"
            for address in sorted(unused)
        )

    def _describe(self, machine: Machine, nic: Function, companions: Sequence[Function]) -> Device:
        pf_address = nic.physfn or nic.address
        network = self._networks.get(pf_address)
        traits = ["CUSTOM_VF" if nic.physfn else "CUSTOM_PF"]
        device = cards.describe(
            machine,
            nic,
            companions,
            given=(),  # Nova turns a request into one port, so no companions.
            kind="NIC",
            resource_class="CUSTOM_NIC",
            traits=[*traits, custom(network)] if network else traits,
        )
        # A NIC without a network is withheld altogether. A Neutron port needs the network, and
        # Placement cannot offer the NIC to flavors while keeping it from ports.
        unmapped = f"Nova cannot plug a port into it; add {pf_address}=<network> to {_OPTION}"
        return dataclasses.replace(
            device.withholding(None if network else unmapped),
            handles=(Handle("PCI", nic.address, physical_network=network),),
            # In other drivers, naming an address in `include` overrides the host's use. Here it
            # must not. Operators name a PF to offer its VFs, and just after a reboot, before the
            # VFs exist, the PF itself would be offered although the host uses it.
            host_use=_host_use(nic),
            # A guest can write the flash of a PF. A VF has none, and is reset between guests.
            keeps_data=not nic.physfn,
        )


def _check_networks(networks: Sequence[str]) -> None:
    by_trait: dict[str, str] = {}
    for network in networks:
        trait = custom(network)
        if not _NETWORK.fullmatch(network):
            raise ConfigError(f"{_OPTION}: {network!r} is not the name of a physical network")
        if problem := trait_problem(trait):
            raise ConfigError(f"{_OPTION}: {problem}")
        if (other := by_trait.setdefault(trait, network)) != network:
            raise ConfigError(
                f"{_OPTION}: {other} and {network} would share the trait {trait}, "
                "so a port could get a NIC on the wrong one"
            )


def _host_use(nic: Function) -> str | None:
    sysfs = nic.sysfs
    for directory in nic.find("net") + nic.find(r"virtio\d+", "net"):
        # sysfs lists only the interfaces of our own network namespace.
        if not (interfaces := sysfs.names(directory)):
            return f"the host uses {nic.address} in another network namespace"
        for name in interfaces:
            interface = f"{directory}/{name}"
            used = f"the host uses {nic.address} for the network interface {name}"
            if master := sysfs.link_name(f"{interface}/master"):
                return f"{used}, which belongs to {master}"
            if uppers := sysfs.names(interface, "upper_.+"):
                return f"{used}, which carries {uppers[0].removeprefix('upper_')}"
            if host_use.is_up(sysfs, interface):
                return f"{used}, which is up"
    return None
