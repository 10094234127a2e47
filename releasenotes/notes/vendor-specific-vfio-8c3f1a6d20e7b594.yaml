---
features:
  - |
    NVIDIA cards whose host driver uses vendor-specific VFIO instead of mdevs can be offered as
    vGPUs, with a fixed type in ``[gpu] vgpu_types`` or with sizes on demand in ``[gpu] shapes``. The
    agent writes a VF's type at the bind, clears it at the release, and brings it back after a
    reboot. The host needs ``[hardware] driver_work = gpu``, the compute driver of accel-agent-nova,
    and libvirt 10. Where the agent cannot ask NVML, the new option ``[gpu] vgpu_capacity`` says how
    many vGPUs fit a card. This has met stand-ins and a stub kernel module, and no real GPU.
upgrade:
  - |
    A VF that has an alias in ``modules.alias`` and is named in ``[gpu] include`` is offered as
    before. To do without the alias, wait until the VF is free, write 0 to its
    ``nvidia/current_vgpu_type``, take its address out of ``include``, and follow
    ``docs/vgpus.md``. Profiles then need the trait of the type's name, such as
    ``CUSTOM_NVIDIA_26B9_L40S_24Q``, in place of ``CUSTOM_NVIDIA_26B9_TYPE_1150``.
  - |
    If ``[gpu] vgpu_types`` also matches the card of such a VF, and ``include`` has the card, the
    card appears as a device too. It is withheld until the host has all that is listed above. To
    keep it out, take its model out of ``vgpu_types`` on that host.
