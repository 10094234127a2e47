"""In Nova's environment: a host of two NUMA nodes, which have the scheduler filter's networks."""

from nova import objects


def topology():
    return objects.NUMATopology(cells=[_cell(node) for node in (0, 1)])


def _cell(node):
    cpus = range(node * 32, node * 32 + 32)
    return objects.NUMACell(
        id=node,
        socket=node,
        cpuset=set(cpus),
        pcpuset=set(),
        pinned_cpus=set(),
        siblings=[{cpu} for cpu in cpus],
        cpu_usage=0,
        memory=262144,
        memory_usage=0,
        # Nova charges a guest's memory to the smallest page size, and fails the build without one.
        mempages=[objects.NUMAPagesTopology(size_kb=4, total=262144 * 256, used=0, reserved=0)],
        network_metadata=objects.NetworkMetadata(physnets={f"accel-numa{node}"}, tunneled=False),
    )
