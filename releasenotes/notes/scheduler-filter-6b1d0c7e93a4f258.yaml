---
features:
  - |
    The optional package ``accel-agent-nova``, for Nova 31 to 34, has a scheduler filter. With it,
    creates that arrive together and ``server create --min N`` boot all that fits, and
    ``hw:pci_numa_affinity_policy`` puts a guest's CPUs and memory on its cards' NUMA nodes. See
    ``docs/nova-scheduler.md``.
  - |
    Each card's provider has the trait ``CUSTOM_ACCEL_NUMA_<n>``, if the card reports a node. So
    has a group whose cards are all on one node.
  - |
    With ``[conductor] pools_by_numa_node``, a pool that spans NUMA nodes offers each node's share
    as a resource class too, so that the filter can align guests on it. Upgrade the pool's agent
    first.
  - |
    ``openstack accel host show`` lists under ``scheduler_problems`` what the filter found missing
    from the host's set-up.
upgrade:
  - |
    The first pass of an upgraded agent adds ``CUSTOM_ACCEL_NUMA_<n>`` to its providers. No step is
    needed.
