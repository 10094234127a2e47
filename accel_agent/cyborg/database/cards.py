"""Match Cyborg's rows with Placement, to find each row's host and the rows that are one card."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from accel_agent.common import names
from accel_agent.common.names import MAX_LENGTH
from accel_agent.cyborg.database import expected_devices
from accel_agent.cyborg.database.progress import Tally
from accel_agent.cyborg.database.source import Deployable
from accel_agent.db.queries import CLASS_KEY, TRAIT_PREFIX
from accel_agent.placement.client import Placement, Provider, Stock
from accel_agent.records.holds import Hold
from accel_drivers import model
from accel_drivers.names import class_problem, trait_problem

_DIRTY_STATES = ("pending_cleaning", "cleaning", "error")
_LONGEST_KEY = 255


@dataclass(frozen=True)
class CyborgCard:
    """One of our devices, with all of Cyborg's rows for it. The first row's provider is adopted."""

    spec: model.Device
    rows: Sequence[Deployable]
    has_provider: bool = False
    attributes: Mapping[str, str] = field(default_factory=dict)
    holds: Mapping[Hold, str] = field(default_factory=dict)

    @property
    def uuid(self) -> str:
        return self.rows[0].provider_uuid

    @property
    def awaits_cleaning(self) -> bool:
        return any(row.device_state in _DIRTY_STATES for row in self.rows)

    @property
    def handles(self) -> dict[str, model.Handle]:
        """The handles of all rows, by UUID.

        A handle's position in the dict is its unit's number.
        """
        return {uuid: handle for row in self.rows for uuid, handle in row.handles.items()}


class Survey:
    """Looks up Cyborg's rows in Placement, and never writes there."""

    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self._providers: dict[str, Provider] = {}

    def root_of(self, row: Deployable) -> Provider | None:
        if row.provider_uuid not in self._providers:
            tree = self._placement.find(in_tree=row.provider_uuid)
            self._providers.update({provider.uuid: provider for provider in tree})
        provider = self._providers.get(row.provider_uuid)
        if provider is None:
            named = self._placement.find(name=row.hostname[:MAX_LENGTH])
            return next((provider for provider in named if not provider.parent), None)
        while provider.parent:
            provider = self._providers[provider.parent]
        return provider

    def cards(
        self, rows: Iterable[Deployable], imported: set[str], tally: Tally
    ) -> list[CyborgCard]:
        """Merge one host's rows into cards.

        `imported` has the providers that are already adopted.
        """
        by_key = defaultdict(list)
        for row in rows:
            if spec := expected_devices.stand_in(row):
                by_key[spec.key].append((spec, row))
            else:
                tally.problems.append(f"{row.name} has no PCI address, and was left out")
        cards = []
        for same in by_key.values():
            if len(same) > 1:
                same.sort(key=lambda pair: self._rank(pair[1], imported), reverse=True)
            card = CyborgCard(same[0][0], [row for _, row in same])
            tally.problems += [self._about_duplicate(card, row) for row in card.rows[1:]]
            cards.append(card if card.uuid in imported else self._complete(card, tally))
        return cards

    def _rank(self, row: Deployable, imported: set[str]) -> tuple[bool, ...]:
        """A sort key for duplicate rows. The highest is the one whose provider is adopted."""
        uuid = row.provider_uuid
        exists = uuid in self._providers
        allocated = exists and bool(self._placement.allocations(uuid))
        return uuid in imported, allocated, exists, bool(row.handles)

    def _about_duplicate(self, card: CyborgCard, row: Deployable) -> str:
        text = f"{row.name} is a duplicate row for {card.spec.name}, and was merged into it"
        if row.provider_uuid == card.uuid or row.provider_uuid not in self._providers:
            return text
        return (
            f"{text}. Its provider offers the card a second time, so the card is withheld until "
            f"you run `openstack resource provider delete {row.provider_uuid}`, once it is free"
        )

    def _complete(self, card: CyborgCard, tally: Tally) -> CyborgCard:
        """Add the traits, attributes and holds that operators set, in Cyborg or in Placement."""
        spec, has_provider = card.spec, card.uuid in self._providers
        placed = self._placement.traits(card.uuid)[1] if has_provider else frozenset()
        inventory = self._placement.inventory(card.uuid)[1] if has_provider else {}
        if inventory and spec.resource_class not in inventory:
            spec = replace(spec, resource_class=min(inventory))
        stock = inventory.get(spec.resource_class)
        lost = [f"its inventory of {name}" for name in inventory if name != spec.resource_class]
        if problem := class_problem(spec.resource_class):
            lost.append(f"its resource class ({problem})")
            spec = replace(spec, resource_class="CUSTOM_PCI")
        if stock and 0 < stock.reserved < stock.total:
            lost.append(f"the reservation of {stock.reserved} of its {stock.total} units")

        listed = set[str]().union(*map(expected_devices.listed_traits, card.rows))
        invalid = {trait for trait in listed - placed if trait_problem(trait)}
        lost += [f"the invalid trait {trait}" for trait in sorted(invalid)]
        traits = {trait for trait in (listed | placed) - invalid if not trait.startswith(names.OWN)}
        drivers = expected_devices.drivers_traits(spec, listed, placed) & traits
        attributes = {
            f"{TRAIT_PREFIX}-cyborg{number}": trait
            for number, trait in enumerate(sorted(traits - drivers))
        }
        if not expected_devices.keeps_class_anyway(spec):
            attributes[CLASS_KEY] = spec.resource_class
        for key, value in (pair for row in card.rows for pair in row.attributes):
            if key == CLASS_KEY or key.startswith(TRAIT_PREFIX):
                continue
            if len(key) > _LONGEST_KEY or attributes.setdefault(key, value) != value:
                lost.append(f"the attribute {key[:40]}, whose key is repeated or too long")

        tally.problems += [f"{spec.name} was imported without {what}" for what in lost]
        spec = replace(spec, traits=tuple(sorted(drivers)))
        return CyborgCard(spec, card.rows, has_provider, attributes, _holds(card.rows, stock))


def _holds(rows: Sequence[Deployable], stock: Stock | None) -> dict[Hold, str]:
    holds = {}
    states = {row.device_state for row in rows}
    # Cyborg itself reserves a device that it cleans, from the bind until it is clean.
    reserved_by_cyborg = not states.isdisjoint(("allocated", *_DIRTY_STATES))
    # Cyborg can wrongly mark one device as disabled and reserve another. So either sign disables.
    if any(row.disabled for row in rows):
        holds[Hold.DISABLED] = "disabled: in Cyborg"
    elif stock and stock.reserved >= stock.total and not reserved_by_cyborg:
        holds[Hold.DISABLED] = "disabled: it was reserved in Placement under Cyborg"
    if "error" in states:
        holds[Hold.FAULT] = "its state in Cyborg was error: check and clear it"
    return holds
