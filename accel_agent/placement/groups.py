"""What a group of linked devices can give out. The plan and the binder must agree on this."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence

from accel_agent.rpc.messages import Directive
from accel_drivers import linked


class Group:
    def __init__(self, members: Sequence[Directive], troubled: Container[str] = ()) -> None:
        """`troubled` holds the UUIDs of members that are not free, whatever their directive."""
        self.members = members
        # A missing member's record may be out of date.
        present = [member for member in members if not member.missing] or members
        links = [member.link for member in present if member.link]
        self._link = links[0]
        self.name = self._link.group
        self.resource_class = present[0].resource_class
        self.traits = frozenset.intersection(*(frozenset(member.traits) for member in present))
        self.indexed = all(link.index is not None for link in links)
        self.bound = sum(1 for member in members if member.bindings)
        self._free = [m for m in members if not (m.bindings or m.withheld or m.uuid in troubled)]

    @property
    def available(self) -> int:
        """How many devices may be promised now, in one claim or in several."""
        if not self.indexed:
            return len(self._free)
        return linked.largest_free(self._link.topology, self._link.size, set(self._by_index()))

    def pick(self, count: int) -> list[Directive] | None:
        """Free members that work together, in index order."""
        if not self.indexed:
            return self._free[:1] if count == 1 and self._free else None
        free = self._by_index()
        indices = linked.pick(self._link.topology, self._link.size, set(free), count)
        return [free[index] for index in indices] if indices else None

    def _by_index(self) -> dict[int, Directive]:
        return {m.link.index: m for m in self._free if m.link and m.link.index is not None}


def groups_of(devices: Iterable[Directive], troubled: Container[str] = ()) -> dict[str, Group]:
    """By the UUID of the group's provider."""
    members = defaultdict(list)
    for device in devices:
        if device.group_uuid:
            members[device.group_uuid].append(device)
    return {uuid: Group(devices, troubled) for uuid, devices in members.items()}
