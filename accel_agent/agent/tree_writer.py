"""Make a host's tree in Placement match the plan, writing only the difference."""

import contextlib
from collections.abc import Callable, Iterable, Mapping

from oslo_log import log

from accel_agent.common import names
from accel_agent.placement import plan, revisions
from accel_agent.placement.client import Placement, PlacementError, Provider, Stock
from accel_agent.placement.plan import Wanted
from accel_agent.placement.withholding import withhold
from accel_agent.rpc.messages import Directives
from accel_drivers.model import Scan
from accel_drivers.names import printable

LOG = log.getLogger(__name__)

_OLD_NOVA = "Nova on this host is older than 34, and would start the guest without this device"
_HELD_IN_GROUP = "its former group has an allocation with no binding, which may be for this device"


class _Outdated(Exception):
    """This provider cannot be written until the pass has reported and has new directives."""


class TreeWriter:
    """Writes the tree once, from one set of directives and a listing that was taken before them.

    Writes carry the listed generations. So if the conductor has withheld a provider since,
    the write fails, and `outdated` says that fresh directives are needed.
    """

    def __init__(
        self,
        placement: Placement,
        host: str,
        tree: Mapping[str, Provider],
        directives: Directives,
        audit: bool,
        progress: Callable[[], None],
    ) -> None:
        self._placement = placement
        self._host = host
        self._tree = dict(tree)
        self._directives = directives
        self._audit = audit
        self._progress = progress
        self._created: set[str] = set()
        self._planned_traits: set[str] = set()
        self._missing_traits: set[str] | None = None
        self._classes_made: set[str] = set()

        self.confirmed: dict[str, str] = {}
        #: Why each device's provider cannot be offered, by device UUID.
        self.problems = plan.rivals(directives.devices, tree.values())
        #: The errors from Placement, by provider name. Each is also among `problems`.
        self.failures: dict[str, str] = {}
        #: The devices that may have a tenant whom the conductor does not know. The pass does not
        #: let them be cleaned or moved.
        self.held: set[str] = set()
        #: The UUIDs that we wanted for new providers, and that unrelated providers already have.
        self.taken: list[str] = []
        #: The devices whose providers show a later revision than the conductor's record, which
        #: means that the database was restored from a backup.
        self.ahead: list[str] = []
        self.outdated = False

    def write(self, root_provider: Provider, scan: Scan) -> None:
        root = root_provider.uuid
        devices, by_node = self._directives.devices, self._directives.pools_by_node
        root_stamp = self._check_nova(root_provider, scan)
        singles = plan.plan_devices(self._host, root, devices, self.problems)
        groups = plan.plan_groups(self._host, root, devices, self.problems, by_node)
        planned = {wanted.uuid for wanted in (*groups, *singles)}
        self._planned_traits = {trait for wanted in (*groups, *singles) for trait in wanted.traits}
        former = self._directives.confirmed
        self.confirmed = {uuid: "" for uuid in former if uuid in planned} | root_stamp

        self._withhold_strays(p for p in self._tree.values() if p.parent and p.uuid not in planned)
        placed = {wanted.uuid for wanted in groups if self._attempt(self._place, wanted)}
        for wanted in singles:
            if wanted.parent == root and self._may_be_held_in_group(wanted, root):
                self.problems[wanted.uuid] = _HELD_IN_GROUP
                self.held.add(wanted.uuid)
            elif wanted.parent in (root, *placed) and self._attempt(self._place, wanted):
                self._attempt(self._fill, wanted)
        if self.outdated:
            return
        # Groups are planned again and written last, so that a group's inventory leaves out any
        # member whose provider could not be written above.
        for wanted in plan.plan_groups(self._host, root, devices, self.problems, by_node):
            if wanted.uuid in placed:
                self._attempt(self._fill, wanted)

    def _check_nova(self, root: Provider, scan: Scan) -> dict[str, str]:
        """Withhold the devices that give mdevs if this host's Nova is too old to attach them.

        Returns a stamp for the root provider, such as `7:old`. The stamp remembers the answer, so
        Placement is asked again only when the root's generation changes.
        """
        keys = {
            device.key
            for device in scan.devices
            for handles in (device.handles, *(shape.handles for shape in device.shapes))
            if handles and handles[0].type == "MDEV"
        }
        # Our compute driver attaches mdevs on every Nova.
        if not keys or any(names.NOVA_DRIVER in d.traits for d in self._directives.devices):
            return {}
        generation, _, release = self._directives.confirmed.get(root.uuid, "").partition(":")
        if self._audit or generation != str(root.generation):
            release = "old" if self._placement.has_old_nova(root.uuid) else "new"
        if release == "old":
            self.problems |= {d.uuid: _OLD_NOVA for d in self._directives.devices if d.key in keys}
        return {root.uuid: f"{root.generation}:{release}"}

    def _may_be_held_in_group(self, wanted: Wanted, root: str) -> bool:
        """Whether Placement has this single device in a group with an unexplained allocation.

        After the database is restored or lost, the conductor may not know that the device was in a
        group. The group's allocation may then belong to a guest that has this device.
        """
        group = self._tree[wanted.uuid].parent if wanted.uuid in self._tree else None
        if not group or group == root or not names.local_name(self._tree[group].name):
            return False
        if members := [d for d in self._directives.devices if d.group_uuid == group]:
            return any(member.awaits_release for member in members)
        return bool(self._placement.allocations(group))

    def _attempt(self, step: Callable[[Wanted], None], wanted: Wanted) -> bool:
        self._progress()
        try:
            step(wanted)
        except _Outdated:
            self.outdated = True
            return False
        except PlacementError as error:
            if error.code == "concurrent_update" or error.http_status == 404:
                self.outdated = True
                return False
            reason = f"its provider cannot be written: {error}"
            if error.code == "inventory.inuse":
                reason = "it is still allocated under its former resource class"
                self.held.update(wanted.devices)
            self.failures[wanted.name] = reason
            self.problems.update(dict.fromkeys(wanted.devices, reason))
            if wanted.uuid in self._tree:
                with contextlib.suppress(PlacementError):
                    withhold(self._placement, wanted.uuid)
            return False
        return True

    def _place(self, wanted: Wanted) -> None:
        provider = self._tree.get(wanted.uuid) or self._create(wanted)
        self._tree[wanted.uuid] = provider
        self.confirmed.setdefault(wanted.uuid, "")
        if (provider.name, provider.parent) != (wanted.name, wanted.parent):
            self._placement.move(wanted.uuid, wanted.name, wanted.parent)
            LOG.info("Renamed or moved %s; it was %s", wanted.name, printable(provider.name))

    def _create(self, wanted: Wanted) -> Provider:
        if self._directives.confirmed.get(wanted.uuid):
            # The provider was deleted. Have the conductor drop its stamp first: a new provider
            # counts generations from 0 again, and could match the old stamp by chance.
            raise _Outdated
        try:
            provider = self._placement.create(wanted.uuid, wanted.name, wanted.parent)
        except PlacementError as error:
            if error.code != "duplicate_name":
                raise
            for elsewhere in self._placement.find(uuid=wanted.uuid):
                if elsewhere.name == wanted.name or wanted.uuid in self._directives.confirmed:
                    self._placement.move(wanted.uuid, wanted.name, wanted.parent)
                    LOG.info("Moved %s back from another tree", wanted.name)
                    # A safe write needs a generation that was listed before the directives came.
                    # The listing lacked this provider, so the pass must start over.
                    raise _Outdated from None
                self.taken.append(wanted.uuid)
            raise
        self._created.add(wanted.uuid)
        return provider

    def _fill(self, wanted: Wanted) -> None:
        uuid = wanted.uuid
        generation = self._tree[uuid].generation
        stamp = self._directives.confirmed.get(uuid, "")
        if uuid in self._created:
            traits, inventory, read_at = frozenset[str](), dict[str, Stock](), {generation}
        elif not self._audit and stamp == wanted.stamp(generation):
            self.confirmed[uuid] = stamp
            return
        else:
            traits_at, traits = self._placement.traits(uuid)
            inventory_at, inventory = self._placement.inventory(uuid)
            read_at = {traits_at, inventory_at}
            recorded = revisions.shown(wanted.traits) or 0
            writes = revisions.writes_since(stamp, generation)
            if revisions.is_ahead(revisions.shown(traits), recorded, writes):
                # If the generation has changed since the listing, the later revision may just be
                # from a bind that has finished meanwhile, and is no sign of a restore.
                if traits_at == generation:
                    self.ahead.append(uuid)
                raise _Outdated

        stocks = wanted.inventory_over(inventory)
        if (traits, inventory) == (wanted.traits, stocks):
            self.confirmed[uuid] = wanted.stamp(min(read_at)) if len(read_at) == 1 else ""
            return
        # Traits come first, so that a half-made provider cannot be scheduled.
        if traits != wanted.traits:
            self._create_traits(wanted.traits)
            generation = self._placement.set_traits(uuid, generation, wanted.traits)
            # Warn only of traits that someone else added. If the generation is still that of our
            # last write, we wrote the removed traits ourselves.
            if not stamp.startswith(f"{self._tree[uuid].generation}:"):
                removed = traits - wanted.traits
                _log_removed(wanted.name, {t for t in removed if not t.startswith(names.OWN)})
        if inventory != stocks:
            self._create_classes(wanted.inventory.keys() - inventory.keys())
            generation = self._placement.set_inventory(uuid, generation, stocks)
            for name, stock in wanted.inventory.items():
                LOG.info("%s: %d %s, %d reserved", wanted.name, stock.total, name, stock.reserved)
        self.confirmed[uuid] = wanted.stamp(generation)

    def _create_traits(self, traits: frozenset[str]) -> None:
        if self._missing_traits is None:
            self._missing_traits = self._placement.missing_traits(self._planned_traits)
        for trait in sorted(traits & self._missing_traits):
            self._placement.create_trait(trait)
            self._missing_traits.remove(trait)

    def _create_classes(self, classes: Iterable[str]) -> None:
        for name in classes:
            if name.startswith("CUSTOM_") and name not in self._classes_made:
                self._placement.create_class(name)
                self._classes_made.add(name)

    def _withhold_strays(self, providers: Iterable[Provider]) -> None:
        """Withhold this host's providers that the plan lacks, such as a group that broke up."""
        for provider in providers:
            was_ours = provider.uuid in self._directives.confirmed
            if not (was_ours or names.belongs_to(provider.name, self._host)):
                continue
            self._progress()
            stamp = f"{provider.generation}:stray"
            try:
                if self._audit or self._directives.confirmed.get(provider.uuid) != stamp:
                    managed = names.MANAGED in self._placement.traits(provider.uuid)[1]
                    if managed and withhold(self._placement, provider.uuid):
                        LOG.warning(
                            "Withheld %s: no device on this host has that provider",
                            printable(provider.name),
                        )
            except PlacementError as error:
                self.failures[printable(provider.name)] = str(error)
                self.confirmed[provider.uuid] = ""
            else:
                self.confirmed[provider.uuid] = stamp


def _log_removed(provider: str, traits: set[str]) -> None:
    if traits:
        LOG.warning(
            "Removed %s from %s: the agent owns its traits. To add one, use the driver's `traits` "
            "option, or give the device an attribute whose key starts with `trait`",
            ", ".join(sorted(traits)),
            provider,
        )
