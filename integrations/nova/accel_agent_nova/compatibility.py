"""Keeps a Nova service from starting with this package, unless it is a Nova that we know.

Nova promises stability only for its REST API. If a private method that we override were renamed,
guests would start without their cards and nothing would say so. So each module that Nova loads
calls `require` with its table as it is imported.
"""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Iterable
from typing import NamedTuple

from nova import version

#: The releases of Nova that this package was tested on, or that lie between two such.
RELEASES = range(31, 35)


class UnsupportedNova(RuntimeError):
    """The installed Nova is a release that we do not know, or lacks something that we use."""


class Use(NamedTuple):
    """One private name of Nova's that we call, read or override."""

    #: Such as "nova.virt.libvirt.driver:LibvirtDriver.spawn".
    name: str
    #: The function's parameters that we pass or read by name.
    parameters: tuple[str, ...] = ()
    #: Attributes that the function must still read or set, because we work through them.
    attributes: tuple[str, ...] = ()


_MANAGER = "nova.scheduler.manager:SchedulerManager"
_HOST = "nova.scheduler.host_manager:HostState"
_ASKED = "nova.scheduler.utils:ResourceRequest"

SCHEDULER = (
    Use("nova.filters:BaseFilterHandler.get_filtered_objects", attributes=("filter_all",)),
    Use(f"{_MANAGER}._schedule", attributes=("allocation_candidates", "instance_uuid")),
    Use(f"{_MANAGER}._consume_selected_host", attributes=("consume_from_request",)),
    Use(f"{_MANAGER}._get_alternate_hosts", attributes=("allocation_candidates",)),
    Use(f"{_HOST}.__init__", attributes=("uuid", "nodename", "numa_topology", "pci_stats")),
    Use(f"{_HOST}.__init__", attributes=("cpu_allocation_ratio", "ram_allocation_ratio")),
    Use(f"{_HOST}._locked_consume_from_request", attributes=("limits",)),
    *(Use(f"{_ASKED}.{name}") for name in ("from_request_spec", "get_request_group")),
    *(Use(f"{_ASKED}.{name}") for name in ("group_policy", "XS_KEYPAT")),
    Use("nova.scheduler.utils:request_is_rebuild"),
    Use("nova.scheduler.client.report:report_client_singleton"),
    Use("nova.scheduler.client.report:SchedulerReportClient.get", ("version",)),
    Use("nova.scheduler.client.report:SchedulerReportClient.put", ("version",)),
    Use("nova.objects.selection:Selection.from_host_state", attributes=("limits",)),
    Use("nova.objects.numa:NUMACell.network_metadata"),
    Use("nova.objects.numa:NUMATopologyLimits.network_metadata"),
    Use("nova.objects.network_metadata:NetworkMetadata.physnets"),
    Use("nova.virt.hardware:get_pci_numa_policy_constraint"),
    Use(
        "nova.virt.hardware:numa_fit_instance_to_host",
        ("provider_mapping", "limits", "pci_requests", "pci_stats"),
        attributes=("network_metadata",),
    ),
)

_LIBVIRT = "nova.virt.libvirt.driver:LibvirtDriver"
COMPUTE_DRIVER: tuple[Use, ...] = (
    Use(f"{_LIBVIRT}._get_guest_xml", ("context", "instance", "mdevs")),
    # Each of these must still get its domain from the method that we override.
    *(
        Use(f"{_LIBVIRT}.{method}", attributes=("_get_guest_xml",))
        for method in (
            *("spawn", "_hard_reboot", "rescue"),
            *("finish_migration", "finish_revert_migration"),
        )
    ),
    *(Use(f"{_LIBVIRT}.{method}", ("accel_info",)) for method in ("spawn", "reboot", "power_on")),
    Use(f"{_LIBVIRT}.destroy", attributes=("cleanup",)),
    Use(f"{_LIBVIRT}.cleanup", ("destroy_disks",)),
    Use(f"{_LIBVIRT}.update_provider_tree", attributes=("update_inventory",)),
    Use(f"{_LIBVIRT}._create_mdev", ("dev_name", "mdev_type", "uuid")),
    Use(f"{_LIBVIRT}.get_available_resource", attributes=("_get_host_numa_topology",)),
    Use("nova.objects.numa:NUMACell.network_metadata"),
    Use(f"{_LIBVIRT}.__init__", attributes=("_host",)),
    Use("nova.virt.libvirt.host:Host.get_connection"),
    Use("nova.compute.task_states:rebuild_states"),
    Use("nova.objects.migration:Migration.get_by_id"),
    Use("nova.exception:InstanceFaultRollback"),
    Use("nova.exception:ForbiddenWithAccelerators"),
)


def require(uses: Iterable[Use]) -> None:
    """Raise UnsupportedNova, naming all that is wrong, unless this Nova has what `uses` lists."""
    release = version.version_string()
    problems = [problem for use in uses for problem in _problems(use)]
    if int(release.partition(".")[0]) not in RELEASES:
        problems.insert(0, f"it knows only Nova {RELEASES[0]} to {RELEASES[-1]}")
    if problems:
        raise UnsupportedNova(
            f"accel-agent-nova cannot run on Nova {release}: {'; '.join(problems)}. Install the "
            "release of accel-agent-nova that supports this Nova, or take its filter, weigher and "
            "compute driver out of nova.conf."
        )


def _problems(use: Use) -> list[str]:
    try:
        found = pkgutil.resolve_name(use.name)
    except (ImportError, AttributeError):
        return [f"{use.name} is missing"]
    if not (use.parameters or use.attributes):
        return []
    if not inspect.isroutine(found):
        return [f"{use.name} is not a function"]
    parameters = inspect.signature(found).parameters
    names = inspect.unwrap(found).__code__.co_names
    return [
        *(f"{use.name} has no parameter {one}" for one in use.parameters if one not in parameters),
        *(f"{use.name} does not use {one}" for one in use.attributes if one not in names),
    ]
