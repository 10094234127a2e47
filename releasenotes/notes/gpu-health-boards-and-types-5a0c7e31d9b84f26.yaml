---
features:
  - |
    ``accel discover`` lists each card's vGPU types with their capacity. ``[gpu] vgpu_types`` takes a
    model, as in ``10de:1eb8=T4-4Q``, so that one file serves a fleet. An address wins over a model.
  - |
    An instance that takes all GPUs of an HGX or DGX board also gets its NVSwitches.
upgrade:
  - |
    More of a GPU's health is read: NVIDIA's lifetime ECC count, row remapping, retired pages and
    need for a reset; all of amdgpu's RAS blocks and its bad pages; xe's survivability mode; and the
    error counters of Intel's i915. A GPU that shows such a fault is now withheld. Lifetime errors
    from before the upgrade are no fault. Run ``accel discover`` to see what will be withheld, and
    after a repair, ``openstack accel device clear``.
  - |
    A vendor-specific VFIO vGPU that ``[gpu] include`` names is withheld unless libvirt would leave it
    on its driver, since the instance could not start otherwise. ``docs/gpus.md`` has the steps: libvirt
    10, a line in ``modules.alias``, and a drop-in that lets the agent read it.
  - |
    An NVIDIA GPU that has VFs is no longer offered whole, since vfio-pci refuses it. Turn SR-IOV off,
    or set ``[gpu] vgpu_types``.
  - |
    The guest of a new instance with all GPUs of an HGX board must run Fabric Manager. To keep the
    NVSwitches on the host, name them in ``[gpu] exclude``. That is needed if Fabric Manager runs there
    in a container, and not if it is a systemd service.
fixes:
  - |
    An mdev on an excluded VF now counts against its GPU's vGPUs.
