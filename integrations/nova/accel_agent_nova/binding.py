"""Get an instance's accelerators before each start, and keep them in step with its moves.

A flavor with `accel:device_profile` is bound by Nova's conductor, and we only read its requests. A
flavor with `accel_agent:profile` looks like any other to Nova, so we bind and release it here.
This module overrides only the public methods of a compute driver, and knows nothing of libvirt.
"""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import nova.conf
import nova.context
from nova import exception, objects
from nova.compute import task_states
from nova.virt import driver
from oslo_config import cfg
from oslo_log import log

from accel_agent_nova import DRIVER_PROFILE, NOVA_PROFILE
from accel_agent_nova.client import Client, Refused, Request

LOG = log.getLogger(__name__)
CONF = nova.conf.CONF
T = TypeVar("T")

#: We add this resource class to the root provider's inventory, and Nova's own driver removes it as
#: it starts. That tells accel-agent a change of driver from an outage, in which we also go silent.
MARK = "CUSTOM_ACCEL_NOVA_DRIVER"
#: Seconds between the calls that say that we run, and between tries of anything that has failed.
ANNOUNCE_INTERVAL, RETRY_INTERVAL = 60, 5

CONF.register_opt(
    cfg.IntOpt(
        "wait_time",
        default=300,
        min=0,
        help="Seconds for which a guest's start waits for accel-agent's API, and for its vGPUs to "
        "exist. At the host's boot, all guests share this time.",
    ),
    "accel_agent",
)


class AcceleratorsUnavailable(exception.NovaException):
    """The instance's owner sees this message, so it names no host or device."""

    msg_fmt = (
        "The server's accelerators are not available (%(cause)s). nova-compute's log says why."
    )


class BindsAccelerators(driver.ComputeDriver):
    """Goes before a compute driver in a class's bases. That class calls `accelerators`."""

    def libvirt_version(self) -> str:
        raise NotImplementedError

    def prepare_accelerators(self, requests: list[Request]) -> None:
        """Raise Refused unless the guest can be given these now."""

    def accelerators(self, instance: Any) -> list[Request]:
        """The requests that the guest must start with. It has none unless its flavor says so."""
        fetched = self._fetched.get(instance.uuid)
        return self._fetch(instance) if fetched is None else fetched

    def init_host(self, host: str) -> None:
        super().init_host(host)
        self._client = Client(CONF, self.get_available_nodes()[0])
        #: The requests of the instances that are being started right now.
        self._fetched: dict[str, list[Request]] = {}
        self._boot_deadline = _deadline()
        self._stopped = threading.Event()
        threading.Thread(target=self._keep_announcing, name="accel-agent", daemon=True).start()

    def cleanup_host(self, host: str) -> None:
        if hasattr(self, "_stopped"):  # Nova calls this even if `init_host` has failed.
            self._stopped.set()
            with contextlib.suppress(Exception):
                self._client.announce(self.libvirt_version(), stopping=True)
        super().cleanup_host(host)

    def update_provider_tree(self, provider_tree: Any, nodename: str, *a: Any, **k: Any) -> None:
        super().update_provider_tree(provider_tree, nodename, *a, **k)
        mark = {"total": 1, "reserved": 1, "min_unit": 1, "max_unit": 1, "step_size": 1}
        inventory = provider_tree.data(nodename).inventory
        provider_tree.update_inventory(
            nodename, {**inventory, MARK: {**mark, "allocation_ratio": 1.0}}
        )

    # Nova's own list of requests, `accel_info`, is dropped below. It has false addresses wherever
    # Nova's own driver must not start the guest.

    def spawn(self, context: Any, instance: Any, *a: Any, accel_info: Any = None, **k: Any) -> None:
        # A resize to another cell also starts the guest with `spawn`.
        migration = _migration(context, instance) if _binds(instance.flavor) else None
        try:
            with self._starting(instance, bind=True, migration=migration and migration.uuid):
                super().spawn(context, instance, *a, **k)
        except Exception:
            # After a failed unshelve or evacuation, Nova frees the allocation without telling us.
            if _binds(instance.flavor) and not self._is_rebuilt_here(instance):
                self._release(instance, _is_current)
            raise

    def reboot(self, context: Any, instance: Any, *a: Any, accel_info: Any = None, **k: Any) -> Any:
        with self._starting(instance):
            return super().reboot(context, instance, *a, **k)

    def power_on(
        self,
        context: Any,
        instance: Any,
        network_info: Any,
        block_device_info: Any = None,
        accel_info: Any = None,
        *a: Any,
        **k: Any,
    ) -> None:
        with self._starting(instance):
            super().power_on(context, instance, network_info, block_device_info, None, *a, **k)

    def resume_state_on_host_boot(self, context: Any, instance: Any, *a: Any, **k: Any) -> None:
        # Nova resumes one guest after another. A wait for each could keep the host down for hours.
        with self._starting(instance, deadline=self._boot_deadline):
            super().resume_state_on_host_boot(context, instance, *a, **k)

    def migrate_disk_and_power_off(self, context: Any, instance: Any, *a: Any, **k: Any) -> Any:
        if _binds(instance.flavor):
            self._leave(instance, _migration(context, instance))
        return super().migrate_disk_and_power_off(context, instance, *a, **k)

    def power_off(self, instance: Any, *a: Any, **k: Any) -> None:
        """A resize to another cell begins here, and not in `migrate_disk_and_power_off`."""
        if instance.task_state == task_states.RESIZE_MIGRATING and _binds(instance.flavor):
            migration = _migration(nova.context.get_admin_context(), instance)
            if migration.cross_cell_move:
                self._leave(instance, migration)
        super().power_off(instance, *a, **k)

    def finish_migration(
        self, context: Any, migration: Any, instance: Any, *a: Any, **k: Any
    ) -> None:
        with self._starting(instance, bind=True, migration=migration.uuid):
            super().finish_migration(context, migration, instance, *a, **k)

    def finish_revert_migration(
        self, context: Any, instance: Any, network_info: Any, migration: Any, *a: Any, **k: Any
    ) -> None:
        with self._starting(instance, bind=True, migration=migration.uuid):
            super().finish_revert_migration(context, instance, network_info, migration, *a, **k)

    def confirm_migration(
        self, context: Any, migration: Any, instance: Any, *a: Any, **k: Any
    ) -> None:
        super().confirm_migration(context, migration, instance, *a, **k)
        if _binds(instance.old_flavor):
            self._release(instance, lambda each: each["migration_uuid"] == migration.uuid)

    def cleanup(
        self,
        context: Any,
        instance: Any,
        network_info: Any,
        block_device_info: Any = None,
        destroy_disks: bool = True,
        *a: Any,
        **k: Any,
    ) -> None:
        """Nova calls this whenever it has destroyed a guest, even for a hard reboot."""
        super().cleanup(context, instance, network_info, block_device_info, destroy_disks, *a, **k)
        if not any(map(_binds, (instance.flavor, instance.old_flavor, instance.new_flavor))):
            return
        if instance.task_state == task_states.DELETING:
            # A resize that the delete has cut short may have bindings on another host too.
            with _leaving_leftovers(instance):
                self._client.release_everywhere(instance.uuid)
        elif instance.task_state == task_states.RESIZE_REVERTING:
            self._release(instance, _is_current)
        elif instance.node != self._client.node or (
            destroy_disks and not self._is_rebuilt_here(instance)
        ):
            self._release(instance, lambda each: True)

    def check_can_live_migrate_source(self, context: Any, instance: Any, *a: Any, **k: Any) -> Any:
        if _binds(instance.flavor):
            raise exception.MigrationPreCheckError(reason="the server has accelerators")
        return super().check_can_live_migrate_source(context, instance, *a, **k)

    def suspend(self, context: Any, instance: Any) -> None:
        if _binds(instance.flavor):
            # The wrapper keeps the server ACTIVE. Any other error would put it in ERROR.
            raise exception.InstanceFaultRollback(exception.ForbiddenWithAccelerators())
        super().suspend(context, instance)

    @contextlib.contextmanager
    def _starting(self, instance: Any, **how: Any) -> Iterator[None]:
        """Fetch the requests first, so that a failure leaves a running guest alone."""
        self._fetched[instance.uuid] = self._fetch(instance, **how)
        try:
            yield
        finally:
            self._fetched.pop(instance.uuid, None)

    def _fetch(
        self,
        instance: Any,
        bind: bool = False,
        migration: str | None = None,
        deadline: float | None = None,
    ) -> list[Request]:
        """`bind` says that the allocation may be new. Other starts need only our API's database."""
        # If a resize fails at its destination, Nova goes back to the old flavor, but keeps the new
        # one's allocation. It sets `old_flavor` only once the guest has left its source.
        keeps_allocation = not bind or self._is_rebuilt_here(instance)
        is_half_resized = keeps_allocation and instance.old_flavor and instance.new_flavor
        flavor = instance.new_flavor if is_half_resized else instance.flavor
        specs = flavor.extra_specs
        profile = specs[DRIVER_PROFILE].strip() if _binds(flavor) else None
        if profile is None and not specs.get(NOVA_PROFILE):
            return []

        def fetch() -> list[Request]:
            found = [] if bind and profile else self._client.requests(instance.uuid)
            if profile is not None and not _are_settled(found):
                found = self._client.bind(instance.uuid, profile, migration)
            # A guest has only a migration's units if nova-compute crashed as its resize began.
            found = [each for each in found if not each["migration_uuid"]] or found
            if not found or any(each["state"] != "Bound" for each in found):
                problem = "no accelerator of this node is bound to it: shelve and unshelve it"
                raise Refused(problem, "accel.not_found", passing=False)
            return found

        deadline = deadline or _deadline()
        requests = _patiently(instance, fetch, deadline)
        _patiently(instance, lambda: self.prepare_accelerators(requests), deadline)
        return requests

    def _leave(self, instance: Any, migration: Any) -> None:
        """Hand the guest's units to its migration, or refuse the resize while nothing has moved."""
        try:
            _patiently(instance, lambda: self._client.bind(instance.uuid, None, migration.uuid), 0)
        except AcceleratorsUnavailable as error:
            is_drive = error.kwargs["cause"] == "accel.stateful_device"
            reason = "the server has a drive, whose data would be lost" if is_drive else str(error)
            raise exception.InstanceFaultRollback(exception.ResizeError(reason=reason)) from error

    def _release(self, instance: Any, chosen: Callable[[Request], bool]) -> None:
        with _leaving_leftovers(instance):
            own = (each for each in self._client.requests(instance.uuid) if each["from_allocation"])
            self._client.release(filter(chosen, own))

    def _is_rebuilt_here(self, instance: Any) -> bool:
        """An evacuation has the same task states, but its instance still names the former node."""
        is_rebuilt = instance.task_state in task_states.rebuild_states
        return is_rebuilt and instance.node == self._client.node

    def _keep_announcing(self) -> None:
        last_problem = None
        while not self._stopped.is_set():
            problem = None
            try:
                self._client.announce(self.libvirt_version())
            except Exception as error:  # libvirt may be down too, and the thread must go on.
                problem = str(error)
            if problem and problem != last_problem:
                LOG.warning("accel-agent was not told that this node runs its driver: %s", problem)
            # The first failure is usually a restart of the API. But a node without an agent fails
            # for ever, and must not keep the API busy.
            self._stopped.wait(
                RETRY_INTERVAL if problem and not last_problem else ANNOUNCE_INTERVAL
            )
            last_problem = problem


def _binds(flavor: Any) -> bool:
    """Whether we bind this flavor. If it has both keys, Nova does."""
    specs = flavor.extra_specs if flavor else {}
    return bool(specs.get(DRIVER_PROFILE)) and not specs.get(NOVA_PROFILE)


def _is_current(request: Request) -> bool:
    return not request["migration_uuid"]


def _are_settled(requests: list[Request]) -> bool:
    """Whether the requests are bound, and no failed resize or lost release has left any over."""
    return bool(requests) and all(
        each["state"] == "Bound" and _is_current(each) and not each["unallocated"]
        for each in requests
    )


def _migration(context: Any, instance: Any) -> Any:
    """The migration of the resize that is under way, or None."""
    if (instance.task_state or "").startswith("resize") and instance.migration_context:
        return objects.Migration.get_by_id(context, instance.migration_context.migration_id)
    return None


def _deadline() -> float:
    return time.monotonic() + float(CONF.accel_agent.wait_time)


def _patiently(instance: Any, step: Callable[[], T], deadline: float) -> T:
    """Try the step until it succeeds, is refused for good, or the deadline has passed."""
    last_problem = None
    while True:
        try:
            return step()
        except Refused as error:
            if not error.passing or time.monotonic() >= deadline:
                LOG.error("Its accelerators are not available: %s", error, instance=instance)
                raise AcceleratorsUnavailable(cause=error.code) from None
            if str(error) != last_problem:
                LOG.warning("Waiting for its accelerators: %s", error, instance=instance)
            last_problem = str(error)
        time.sleep(RETRY_INTERVAL)


@contextlib.contextmanager
def _leaving_leftovers(instance: Any) -> Iterator[None]:
    """A delete must work while accel-agent is down. It later finds what has no allocation."""
    try:
        yield
    except Exception as error:
        LOG.warning("Its accelerators were not released: %s", error, instance=instance)
