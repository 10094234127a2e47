"""After the loss of the database, Placement is the only witness to what was withheld or held."""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy.orm import Session

from accel_agent.conductor import uuids
from accel_agent.db.holds import Hold
from accel_agent.db.models import UNKNOWN_CARD, Device
from accel_agent.placement import names
from accel_agent.rpc.messages import FoundProvider
from accel_drivers import model

_WAS_WITHHELD = "it was withheld when its record was lost: enable or clear it"
_WAS_ALLOCATED = "it was allocated when its record was lost: withheld until that ends"


class Witness:
    """The providers that an agent found and no record accounts for, by device or group name."""

    def __init__(self, session: Session, found: Sequence[FoundProvider]) -> None:
        recorded = uuids.in_use(session, [provider.uuid for provider in found])
        self._providers = {
            names.local_name(provider.name) or "": provider
            for provider in found
            if provider.uuid not in recorded
        }

    @property
    def uuids(self) -> dict[str, str]:
        return {name: provider.uuid for name, provider in self._providers.items()}

    def restore_holds(self, row: Device) -> None:
        for name in (row.name, row.spec.link and row.spec.link.group):
            if provider := self._providers.get(name or ""):
                if provider.withheld:
                    row.set_hold(Hold.RECOVERED, _WAS_WITHHELD)
                if provider.allocated:
                    row.set_hold(Hold.ALLOCATED, _WAS_ALLOCATED)

    def absent_devices(self, known_names: Collection[str]) -> Iterator[model.Device]:
        """Stand-ins for cards that left meanwhile, so that they can be seen and purged."""
        groups = {provider.parent for provider in self._providers.values()}
        for name, provider in self._providers.items():
            driver, _, address = name.partition("_")
            is_device = address and not address.startswith("group") and provider.uuid not in groups
            if is_device and provider.resource_class and name not in known_names:
                yield model.Device(
                    driver=driver,
                    bus=f"unknown-{driver}",
                    address=address,
                    kind="UNKNOWN",
                    vendor_id="",
                    product_id="",
                    identity=UNKNOWN_CARD,
                    resource_class=provider.resource_class,
                    total=provider.total,
                    traits=provider.traits,
                )
