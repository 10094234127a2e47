"""Find a PCIe link that runs on fewer lanes than both of its ends allow.

Speed is not judged, because most cards lower it at idle.
"""

import re
from typing import NamedTuple

from accel_drivers import catalog
from accel_drivers.pci import Bus, Function

#: Other numbers mean that there is no link: 0 or 255 on a VF or an integrated endpoint, and 63 on a
#: card that does not answer.
_WIDTHS = (1, 2, 4, 8, 12, 16, 32)


class NarrowLink(NamedTuple):
    port: str
    lanes: int
    possible: int

    @property
    def warning(self) -> str:
        return (
            f"its PCIe link at the port {self.port} runs at x{self.lanes}, although both ends "
            f"allow x{self.possible}; reseat the card, and check its riser and its slot's wiring"
        )


def narrow_link(bus: Bus, card: Function) -> NarrowLink | None:
    """The nearest narrow link between the card and the CPU. `card` must not be a VF.

    The links above a switch count too. Radeon and Arc cards have a switch on board, so the GPU's
    own link is inside the chip, and the slot's link is the next one up.
    """
    path = [card, *filter(None, map(bus.get, card.bridges))]
    # A switch is a pair of bridges with no link between them, so every second hop is a link.
    for lower, port in zip(path[::2], path[1::2], strict=False):
        # Linux wakes both ends to read a width.
        if lower.asleep or not (lanes := _width(lower, "current")):
            continue
        if lanes < (own := _width(lower, "max")) and not port.asleep:
            possible = min(own, _width(port, "max"))
            if lanes < possible and not _narrows_at_idle(card, lower):
                return NarrowLink(port.address, lanes, possible)
    return None


def _width(function: Function, which: str) -> int:
    lanes = function.number(f"{which}_link_width")
    return lanes if lanes and lanes in _WIDTHS else 0


def _narrows_at_idle(card: Function, lower: Function) -> bool:
    """Whether the link above `lower` is one that amdgpu may have narrowed to save power."""
    if not (card.vendor == lower.vendor == catalog.AMD and card.pci_class == "0300"):
        return False
    if card.is_open:
        return True  # The guest's driver may do so, and the host cannot see its power levels.
    # This file has a line for each power level, such as "0: 2.5GT/s, x1 310Mhz".
    levels = None if card.asleep else card.text("pp_dpm_pcie")
    return len(set(re.findall(r", x(\d+)", levels or ""))) > 1
