"""Rebuild what was held or dirty from Placement, after the database was lost or restored."""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy.orm import Session

from accel_agent import units
from accel_agent.common import names
from accel_agent.db.models import UNKNOWN_CARD, DeviceRow, Host
from accel_agent.placement import revisions
from accel_agent.records import attachments, doubts, uuids
from accel_agent.rpc.messages import FoundProvider
from accel_drivers import model, retention

_WAS_WITHHELD = (
    "it was withheld when the database lost its record, and the reason is unknown: check the card, "
    "and then enable or clear it with `openstack accel device enable` or `clear`"
)
_WAS_ALLOCATED = (
    "an instance had it when the database lost its record, and may still use it: it is withheld "
    "until that instance's allocation ends"
)
#: The resource class in a record that is rebuilt from a provider without inventory. This class is
#: never written to Placement.
_NO_CLASS = "CUSTOM_UNKNOWN"


def may_be_dirty(host: Host, row: DeviceRow) -> bool:
    """Whether a tenant would leave the device dirty."""
    spec = row.spec
    whole = any(units.handle_type(handle.type).cleaned for handle in spec.handles)
    cleaned = whole and attachments.is_cleaned(host, row)
    return spec.driver_work or cleaned or bool(spec.handles and retention.keeps_data(spec))


def believe_traits(host: Host, row: DeviceRow, traits: Collection[str]) -> None:
    """Restore from its provider's traits whether the device is dirty or `new`.

    This is for a device whose record is missing or is older than its provider.
    """
    row.revision = revisions.after(revisions.shown(traits), row.revision or 0)
    attachments.cancel_orders(row)
    bound = any(not each.unallocated for each in row.bindings)
    if names.DIRTY in traits and not (bound and row.spec.total == 1):
        attachments.add_unknown(host, row)
        if retention.is_drive(row.spec):
            doubts.doubt(row, "no record shows who used it last")
    if names.NEW in traits:
        doubts.doubt(row, "it had not been cleaned when the database lost its record")
    if any(trait.startswith(names.FUNCTION) and trait not in traits for trait in row.spec.traits):
        row.design_unknown = True
    if row.design_unknown:
        host.digest = None


class UnrecordedProviders:
    """The providers that an agent found and no record accounts for, by device or group name."""

    def __init__(self, session: Session, found: Sequence[FoundProvider]) -> None:
        recorded = uuids.in_use(session, [provider.uuid for provider in found])
        self._providers = {
            names.local_name(provider.name) or "": provider
            for provider in found
            if provider.uuid not in recorded
        }
        self._by_uuid = {provider.uuid: provider for provider in self._providers.values()}

    @property
    def uuids(self) -> dict[str, str]:
        return {name: provider.uuid for name, provider in self._providers.items()}

    @property
    def in_service(self) -> bool:
        return any(p.allocated or (p.total and not p.withheld) for p in self._providers.values())

    def restore_holds(self, host: Host, row: DeviceRow) -> None:
        """Give a new record the facts that its provider, and its group's provider, still show."""
        own = self._providers.get(row.name)
        if row.spec.link:
            group = self._providers.get(row.spec.link.group)
        else:
            group = self._by_uuid.get(own.parent) if own else None
        if any(provider and provider.withheld for provider in (own, group)):
            row.recovered = _WAS_WITHHELD
        if own and own.allocated:
            row.unknown_holder = _WAS_ALLOCATED
        if own:
            believe_traits(host, row, own.traits)
        if own and own.allocated and may_be_dirty(host, row):
            attachments.add_unknown(host, row)

    def hold_allocated_groups(self, rows: Sequence[DeviceRow]) -> None:
        """Withhold all members of an allocated group, since nothing says which the instance has."""
        # A provider with a revision and no record belongs to a device that was added after the
        # backup, and may have been bound. Its group is withheld even if that group has records.
        used = {p.parent for p in self._providers.values() if revisions.shown(p.traits) is not None}
        for row in rows:
            group = self._providers.get(row.spec.link.group) if row.spec.link else None
            if row.group_uuid in used or (group and group.allocated and not row.group_uuid):
                row.unknown_holder = _WAS_ALLOCATED

    def absent_devices(
        self, known_names: Collection[str], drivers: Collection[str]
    ) -> Iterator[model.Device]:
        """Make up a spec for each provider whose card left while the database was lost.

        The card then has a record, so an operator can see it as `missing` and purge it.
        """
        groups = {provider.parent for provider in self._providers.values()}
        for name, provider in self._providers.items():
            driver = names.driver_of(name, drivers) or name.partition("_")[0]
            address = name[len(driver) + 1 :]
            is_device = address and not address.startswith("group") and provider.uuid not in groups
            # A provider with no inventory and no traits gets no record. An agent may have been
            # interrupted while creating it, but another tool may just as well own it.
            is_ours = provider.resource_class or provider.traits or provider.withheld
            if is_device and is_ours and name not in known_names:
                group = self._by_uuid.get(provider.parent, provider)
                yield model.Device(
                    driver=driver,
                    bus=f"unknown-{driver}",
                    address=address,
                    kind="UNKNOWN",
                    vendor_id="",
                    product_id="",
                    identity=UNKNOWN_CARD,
                    resource_class=provider.resource_class or group.resource_class or _NO_CLASS,
                    total=provider.total,
                    traits=tuple(
                        trait
                        for trait in provider.traits
                        if not names.is_mark(trait)
                        if not trait.startswith((names.NOVA_DRIVER, names.NUMA))
                    ),
                )
