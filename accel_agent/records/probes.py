"""What the conductor keeps of a host's probes, such as NVML, and when each must run.

The agent has no memory, so a pass that runs no probe goes by the answers that are kept here. A card
that the kept answer does not cover is *awaited*, and has the hold `unprobed`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

import msgspec

from accel_agent.db.models import DeviceRow, Host, now
from accel_agent.rpc.messages import Inventory, ProbeOrder
from accel_drivers.probes import Answer


@dataclass
class _Kept:
    """One entry of `Host.probes`."""

    answer: Answer
    #: The cards that the probe looks at, by the last scan.
    cards: dict[str, str] = field(default_factory=dict)
    #: By address, the earliest ticket under which a run must begin for its answer to count.
    earliest: dict[str, int] = field(default_factory=dict)
    #: The ticket under which the probe was last ordered. None makes a routine run due.
    ordered: int | None = None
    #: A release has asked for a run, which does not wait for the pause after a vGPU's bind.
    wanted: bool = False

    def looks_at(self, row: DeviceRow) -> bool:
        return not self.cards.keys().isdisjoint((row.spec.address, *row.spec.aliases))

    def awaits(self, row: DeviceRow) -> bool:
        # A card that a guest has whole can wait for its release. It returns to its vendor's driver
        # for a moment in a hard reboot, and a run would then keep libvirt from taking it back.
        lacking = self.cards.keys() - self.answer.cards.keys()
        lacking -= {each.handle_address or "" for each in row.bindings if each.handle.is_function}
        return not (self.answer.absent or lacking.isdisjoint((row.spec.address, *row.spec.aliases)))


def _read(host: Host) -> list[_Kept]:
    return msgspec.convert(host.probes, list[_Kept]) if host.probes else []


def _store(host: Host, probes: Sequence[_Kept]) -> None:
    host.probes = msgspec.to_builtins(probes) or None


def record(host: Host, inventory: Inventory) -> None:
    """Store the scan's probes, and any new answers. Call this before the holds are derived."""
    known = {kept.answer.name: kept for kept in _read(host)}
    fresh = {answer.name: answer for answer in inventory.answers}
    probes = []
    for probe in inventory.probes:
        kept = known.get(probe.name) or _Kept(Answer(name=probe.name), ordered=host.ticket)
        kept.cards = dict(probe.cards)
        kept.earliest = {at: ticket for at, ticket in kept.earliest.items() if at in kept.cards}
        kept.answer = (
            fresh.get(probe.name, kept.answer).about(kept.cards).unless_older(kept.earliest)
        )
        probes.append(kept)
    _store(host, probes)
    host.completed_digest = inventory.completed_digest


def note_use(host: Host, row: DeviceRow, *, whole: bool) -> None:
    """Have the card looked at afresh, since a guest or a cleaner has finished with it.

    If that one had the `whole` card, it could change anything, such as the ECC mode. The kept
    answer about the card is then void, and so is the answer of a run that has already begun.
    """
    probes = _read(host)
    for kept in (kept for kept in probes if kept.looks_at(row)):
        kept.wanted = True
        if whole and (address := row.spec.address) in kept.cards:
            kept.answer, kept.earliest[address] = kept.answer.without([address]), host.ticket + 1
    _store(host, probes)


def why_unprobed(host: Host, row: DeviceRow) -> str | None:
    names = [kept.answer.name for kept in _read(host) if kept.awaits(row)]
    if not names or row.missing:
        return None
    return (
        f"{names[0]} has not checked it since it arrived or a guest had it. This ends by itself: "
        "the check only waits while a guest is about to take another card of the same driver"
    )


def orders(
    host: Host, rows: Sequence[DeviceRow], passes: int, bind_timeout: timedelta, *, may_run: bool
) -> tuple[ProbeOrder, ...]:
    """The order for each of the host's probes. A routine run is due once in so many `passes`.

    `may_run` is False for a reply that only asks for the scan, since the agent does not act on it.
    """
    probes, found = _read(host), []
    for kept in probes:
        cards = [row for row in rows if kept.looks_at(row)]
        for row in (row for row in cards if not row.was_probed):
            row.was_probed = True
        bindings = [each for row in cards for each in row.bindings]
        recent = [b for b in bindings if b.bound_at and abs(now() - b.bound_at) <= bind_timeout]
        # libvirt cannot take a card from its vendor's driver while the vendor's tool has it open.
        # The card drops out of `kept.cards` once libvirt has taken it.
        barred = any(b.handle.is_function and b.handle_address in kept.cards for b in recent)
        if recent:
            # The bind may have cut a run short, so one is due as soon as the pause is over.
            kept.ordered = None
        is_routine = not recent and (kept.ordered is None or host.ticket - kept.ordered >= passes)
        is_free = may_run and not barred and not any(each.pending for each in bindings)
        due = is_free and (is_routine or kept.wanted or any(map(kept.awaits, cards)))
        if due:
            kept.ordered, kept.wanted = host.ticket, False
        found.append(ProbeOrder(answer=kept.answer, earliest=kept.earliest, due=due, barred=barred))
    _store(host, probes)
    return tuple(found)
