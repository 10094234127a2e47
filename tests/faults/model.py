"""What should be true of a host, worked out without any of the product's code."""

import itertools
from dataclasses import dataclass, field

from tests.support.constants import GROUP


@dataclass
class Card:
    ids: str
    serial: int
    fatal_errors: int = 0
    responding: bool = True


@dataclass
class Slot:
    name: str
    address: str
    is_chip: bool = False
    card: Card | None = None
    #: The card that was last pulled out, which may be put back.
    pulled: Card | None = None

    # The rest is what the conductor has been told, and so must remember.
    uuid: str | None = None
    seen: Card | None = None
    seen_errors: int = 0
    cleared_errors: int = 0
    holds: set = field(default_factory=set)

    def report(self, allocated):
        """The conductor has accepted a report."""
        if not self.card:
            return
        if self.seen and self.seen is not self.card:
            self.cleared_errors = 0
            if allocated:
                self.holds.add("changed")
        self.seen, self.seen_errors = self.card, self.card.fatal_errors
        if self.seen_errors not in (0, self.cleared_errors):
            self.holds.add("fault")
        if self.card.responding and not self.seen_errors:
            self.cleared_errors = 0

    @property
    def works(self):
        return bool(self.card and self.card.responding)


@dataclass
class Machine:
    node: object
    root_name: str
    slots: list
    #: The name that the conductor has for it, if any.
    known_as: str | None = None
    disabled: bool = False
    group_uuid: str | None = None
    #: Instance to the provider that it has a claim on.
    instances: dict = field(default_factory=dict)
    #: The providers that the conductor has been told exist.
    established: set = field(default_factory=set)
    #: How many passes have run undisturbed since anything last happened to it.
    quiet_passes: int = 0

    @property
    def chips(self):
        return [slot for slot in self.slots if slot.is_chip]

    @property
    def providers(self):
        """UUID to name, without the host."""
        named = {slot.uuid: slot.name for slot in self.slots} | {self.group_uuid: GROUP}
        return {uuid: name for uuid, name in named.items() if uuid}

    def is_allocated(self, slot):
        return (self.group_uuid if slot.is_chip else slot.uuid) in self.instances.values()

    def is_safe(self, slot):
        ended = set() if self.is_allocated(slot) else {"allocated"}
        return slot.works and not self.disabled and not slot.holds - ended

    def may_offer(self, uuid, bound):
        """The most that a provider's total may exceed its reserved. `bound` has device UUIDs."""
        if uuid == self.group_uuid:
            free = (self.is_safe(slot) and slot.uuid not in bound for slot in self.chips)
            longest = max(sum(run) for _, run in itertools.groupby(free))
            return longest + sum(slot.uuid in bound for slot in self.chips)
        own = (slot for slot in self.slots if slot.uuid == uuid and not slot.is_chip)
        # A bound card is closed by its allocation.
        return sum(self.is_safe(slot) or uuid in bound for slot in own)
