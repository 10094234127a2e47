---
features:
  - |
    NVML runs once in ten idle passes, and at each bind and release, instead of in every scan. A
    bind waits half a second for it at most, and it does not run while a guest is about to take its
    card. A card that NVML has yet to look at has the hold ``unprobed``, which ends by itself.
  - |
    ``[gpu] pool`` takes selectors as well as ``true`` and ``false``.
  - |
    On a GPU board with NVSwitches that is not pooled, the devices and ``profile check`` warn that
    a guest with a part of the board has no NVLink.
upgrade:
  - |
    A fault or a process that only NVML shows can go unseen for ten passes. For a run in every
    pass, set ``[conductor] probe_passes = 1``. To make binds wait for a slow NVML, raise
    ``[agent] bind_probe_timeout``. ``host sync --full`` asks NVML at once.
  - |
    ``[gpu] nvml_timeout`` is 25 s by default, not 10, and covers all that is asked in one process.
    If NVML fails, its last answer stands.
  - |
    The GPUs of HGX-2 and HGX A100 boards, behind the switches ``10de:1ac2`` and ``10de:1af1``, are
    no longer pooled, because a pool's guests had dead NVLinks. Guests keep running, and each card
    leaves the pool once it is free. Keep Fabric Manager and ``[hardware] driver_work = gpu`` until
    the last card has left. Then stop Fabric Manager on the host, so that a guest can have the
    switches. Replace profiles such as ``resources:PGPU=8`` with eight groups of one, which
    ``profile create --count 8`` makes.
  - |
    The extra ``nvidia`` needs nvidia-ml-py 12.570.86 or newer, since older releases break pools.
  - |
    Install the drop-in ``sriov.conf`` again. It now keeps ``nvidia-modprobe`` from taking away the
    agent's right to list MIG placements.
fixes:
  - |
    A MIG-backed type in ``[gpu] vgpu_types`` has one unit for each GPU instance of its profile. It
    had one for each VF, up to the type's maximum, and the guests beyond the instances failed.
  - |
    After a reboot has turned MIG off, as it does from Hopper on, the agent turns it on again for
    the MIG-backed guests of a pool with sizes.
