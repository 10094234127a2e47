"""What Nova says of a guest, and the rules on whether and where it may move. No I/O."""

import re
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from osc_lib.exceptions import CommandError

from accel_agent.common.names import DRIVER_PROFILE, NOVA_DRIVER, NOVA_PROFILE
from accel_agent.osc.client import Json

#: The statuses from which Nova shelves a guest.
SHELVABLE = ("ACTIVE", "SHUTOFF", "PAUSED", "SUSPENDED")
#: A SHELVED guest is still on its host, with its cards. An offloaded one is on no host.
SHELVED, OFFLOADED = "SHELVED", "SHELVED_OFFLOADED"
#: The tag with which a drain disables all devices of its host.
DRAIN_TAG = "drain"

_MARK = re.compile(r"accel-move:([0-9a-f-]{36}):(running|stopped)")
_REMEDIES = {
    "RESCUE": "unrescue it first",
    "ERROR": "mend it first, as with `openstack server reboot --hard`",
    "VERIFY_RESIZE": "confirm or revert its resize first",
    "SOFT_DELETED": "restore it or force its deletion first",
    OFFLOADED: "it is on no host, so use `openstack server unshelve`",
}


class Host(NamedTuple):
    """A compute node, which can have three names."""

    #: The name of its nova-compute service, which an unshelve takes.
    name: str
    #: The name of its hypervisor, and so of its root provider.
    node: str
    #: Its name in `openstack accel host list`. None if it has no agent.
    accel_name: str | None
    root: str
    zone: str
    up: bool = True
    enabled: bool = True
    has_our_driver: bool = False


class Mark(NamedTuple):
    """What a move must remember. It is a tag of the server, so that any machine can go on.

    Tenants can read tags, and Nova hides hosts' names from them. So it has the root provider.
    """

    source_root: str
    stopped: bool

    @property
    def tag(self) -> str:
        return f"accel-move:{self.source_root}:{'stopped' if self.stopped else 'running'}"


@dataclass(frozen=True)
class Guest:
    id: str
    name: str
    status: str
    task: str | None = None
    host: str | None = None
    mark: Mark | None = None
    project_id: str = ""
    profile: str | None = None
    #: Its flavor requires the trait of our compute driver, as a resizable flavor does.
    needs_our_driver: bool = False
    #: The availability zone that Nova keeps it in, if any.
    zone: str | None = None
    group_ids: tuple[str, ...] = ()
    ram_mb: int = 1
    ephemeral_gb: int = 0
    has_vtpm: bool = False
    required_traits: tuple[str, ...] = ()
    forbidden_traits: tuple[str, ...] = ()
    #: The version of the profile that its requests were made from, once the planner has read them.
    profile_version: int | None = None
    #: Its profile has changed since, so that an unshelve would give it something else.
    will_differ: bool = False

    @classmethod
    def of(cls, server: Json, roots: Container[str]) -> "Guest":
        """`roots` are the hosts' root providers. A tenant can add a mark that names any other."""
        flavor = server.get("flavor", {})
        if "OS-EXT-SRV-ATTR:host" not in server or "extra_specs" not in flavor:
            raise CommandError(
                f"Nova does not show the host and the flavor of {server['id']}: moving guests "
                "needs the admin role, and the guest's cell must be up"
            )
        specs, image = flavor["extra_specs"], (server["image"] or {}).get("properties", {})
        marks = (m for m in map(_MARK.fullmatch, server["tags"]) if m and m[1] in roots)
        traits = {k.removeprefix("trait:"): v for k, v in specs.items() if k.startswith("trait:")}
        return cls(
            id=server["id"],
            name=server["name"],
            status=server["status"],
            task=server["OS-EXT-STS:task_state"],
            host=server["OS-EXT-SRV-ATTR:host"],
            mark=next((Mark(each[1], each[2] == "stopped") for each in marks), None),
            project_id=server["tenant_id"],
            profile=specs.get(NOVA_PROFILE) or specs.get(DRIVER_PROFILE),
            needs_our_driver=any(
                key.endswith(f":{NOVA_DRIVER}") and specs[key] == "required" for key in specs
            ),
            zone=server["pinned_availability_zone"],
            group_ids=tuple(server["server_groups"]),
            ram_mb=flavor["ram"],
            ephemeral_gb=flavor["ephemeral"],
            has_vtpm="hw:tpm_version" in specs or "hw_tpm_version" in image,
            required_traits=tuple(name for name in traits if traits[name] == "required"),
            forbidden_traits=tuple(name for name in traits if traits[name] == "forbidden"),
        )

    @property
    def busy(self) -> bool:
        # Nova ends an offload's task a moment before it clears the guest's host.
        return bool(self.task or (self.status == OFFLOADED and self.host))

    @property
    def hold_tag(self) -> str:
        """The tag that disables the guest's cards while it moves."""
        return f"move-{self.id}"


class ServerGroup(NamedTuple):
    policy: str
    #: The host of each of the group's other members.
    hosts: Sequence[str]
    #: How many members anti-affinity allows on one host.
    most: int = 1


def host_named(name: str, hosts: Collection[Host]) -> Host:
    """The host with this as any of its names. An exact match beats one in other letter case."""
    for fold in (str, str.casefold):
        wanted = fold(name.strip())
        found = [h for h in hosts if wanted in map(fold, (h.name, h.node, h.accel_name or h.name))]
        if len(found) == 1:
            return found[0]
        if found:
            nodes = ", ".join(sorted(host.node for host in found))
            raise CommandError(f"{name!r} names several compute nodes: {nodes}")
    raise CommandError(f"Nova has no compute node {name!r}: see `openstack hypervisor list`")


def refusal(guest: Guest, source: Host | None, devices: Sequence[Json], force: bool) -> str | None:
    """Why the guest must not be moved, or None. `devices` are those that it holds."""
    if guest.task:
        return f"Nova is busy with it ({guest.task}): try again when that is over"
    if source is None or guest.status not in (*SHELVABLE, SHELVED):
        return f"it is {guest.status}: {_REMEDIES.get(guest.status, 'Nova cannot shelve it')}"
    if not guest.profile and devices:
        return (
            "its accelerator comes from a port, and Nova neither shelves nor migrates such guests"
        )
    if not guest.profile:
        return "it has no accelerator of this service, so use `openstack server migrate`"
    if not source.up:
        return f"nova-compute on {source.name} is down, so use `openstack server evacuate`"
    if guest.has_vtpm:
        return "it has a vTPM, and Nova does not shelve such guests"
    if (lost := losses(guest, devices)) and not force:
        return f"it would lose {lost}: give --force to move it all the same"
    return None


def losses(guest: Guest, devices: Iterable[Json]) -> str:
    """What a shelve does not keep, in words. Empty if it keeps everything."""
    lost = [f"the data on {device['name']}" for device in devices if device["stateful"]]
    if guest.will_differ and guest.status != SHELVED:
        lost.append(f"what the profile {guest.profile} asked for before it was changed")
    if guest.ephemeral_gb:
        lost.append(f"its ephemeral disk of {guest.ephemeral_gb} GB")
    if guest.status in ("PAUSED", "SUSPENDED"):
        lost.append(f"its memory, as it is {guest.status} and cannot shut down")
    return " and ".join(lost)


def no_way_back(guest: Guest, source: Host, devices: Iterable[Json]) -> str | None:
    """Why the guest could not return to its own cards if no other host took it, or None."""
    if not source.enabled:
        return f"nova-compute on {source.name} is disabled"
    for device in devices:
        if device["needs_manual_cleaning"]:
            return f"no cleaner will erase {device['name']}"
        other_tags = device["tags"].keys() - {DRAIN_TAG, guest.hold_tag}
        if other_tags or device["holds"].keys() - {"tagged", "dirty"}:
            return f"{device['name']} is {device['state']}"
    return None


def unsuitable(guest: Guest, host: Host, groups: Iterable[ServerGroup]) -> str | None:
    """Why Nova would not put the guest on the host, whatever is free there. None if it may."""
    if not (host.up and host.enabled):
        return f"nova-compute on {host.name} is {'disabled' if host.up else 'down'}"
    if guest.needs_our_driver and not host.has_our_driver:
        return f"its flavor needs the compute driver accel.Driver, which {host.name} does not run"
    if guest.zone not in (None, host.zone):
        return f"it is pinned to the zone {guest.zone}, and {host.name} is in {host.zone}"
    for group in groups:
        if group.policy == "affinity" and group.hosts and host.name not in group.hosts:
            return f"its server group keeps it with the other members, on {group.hosts[0]}"
        if group.policy == "anti-affinity" and group.hosts.count(host.name) >= group.most:
            return f"its server group keeps it apart from a member on {host.name}"
    return None
