"""NICs for Neutron ports that have a device profile: each VF, or a PF that has none."""

import dataclasses
import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from oslo_config import cfg

from accel_drivers import cards, host_use, network
from accel_drivers.driver import Machine, PciBusDriver
from accel_drivers.errors import ConfigError
from accel_drivers.model import Device, Handle, Skipped
from accel_drivers.names import custom, trait_problem
from accel_drivers.pci import Bus, Function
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
        physnet = self._networks.get(pf_address)
        traits = ["CUSTOM_VF" if nic.physfn else "CUSTOM_PF"]
        if physnet:
            # A port's profile asks for the network's trait, and libvirt refuses a PF for a port. So
            # a PF has a trait of another name, for flavors.
            traits.append(custom(physnet) if nic.physfn else custom("PF", physnet))
        device = cards.describe(
            machine,
            nic,
            companions,
            given=(),  # Nova turns a request into one port, so no companions.
            kind="NIC",
            resource_class="CUSTOM_NIC",
            traits=traits,
        )
        # A NIC without a network is withheld altogether. A Neutron port needs the network, and
        # Placement cannot offer the NIC to flavors while keeping it from ports.
        unmapped = f"Nova cannot plug a port into it; add {pf_address}=<network> to {_OPTION}"
        reasons = (None if physnet else unmapped, *_obstacles_to_ports(machine.pci, nic))
        return dataclasses.replace(
            device.withholding(*reasons),
            handles=(Handle("PCI", nic.address, physical_network=physnet),),
            # In other drivers, naming an address in `include` overrides the host's use. Here it
            # must not. Operators name a PF to offer its VFs, and just after a reboot, before the
            # VFs exist, the PF itself would be offered although the host uses it.
            host_use=_host_use(nic),
            # A guest can write the flash of a PF. A VF has none, and is reset between guests.
            keeps_data=not nic.physfn,
        )


def _check_networks(names: Sequence[str]) -> None:
    by_trait = {"CUSTOM_PF": "every PF"} | {custom("PF", name): f"{name}'s PFs" for name in names}
    for name in names:
        trait = custom(name)
        if not _NETWORK.fullmatch(name):
            raise ConfigError(f"{_OPTION}: {name!r} is not the name of a physical network")
        if problem := trait_problem(trait):
            raise ConfigError(f"{_OPTION}: {problem}")
        if (other := by_trait.setdefault(trait, name)) != name:
            raise ConfigError(
                f"{_OPTION}: {other} and {name} would share the trait {trait}, "
                "so a port could get the wrong NIC"
            )


def _host_use(nic: Function) -> str | None:
    use = network.use_of(nic)
    return host_use.through_driver(nic) or (use and f"the host uses {nic.address} {use}")


def _obstacles_to_ports(bus: Bus, nic: Function) -> Iterator[str | None]:
    """Why libvirt could not set a VF up for a port, although a flavor's guest could have it."""
    if pf := bus.get(nic.physfn):
        yield bus.once(network.why_down, pf)
        if bus.once(network.representors, pf):
            yield network.switchdev_reason(pf)
