---
features:
  - |
    With ``[gpu] pool = true`` on an NVSwitch board, the agent offers only Fabric Manager's
    partitions. It activates one for each instance, and again after a restart of the host or of
    Fabric Manager.
  - |
    ``[gpu] shapes`` lets each request choose a vGPU size or the whole card. The agent creates and
    removes the mdevs and, on a card in MIG mode, their GPU instances. It brings them back after
    a reboot.
  - |
    A driver may have ``is_prepared``. The agent then calls ``prepare`` again whenever that says
    the work is lost.
upgrade:
  - |
    Pools are off by default. Fabrics and shapes need ``gpu`` in ``[hardware] driver_work`` and the
    drop-in ``hardware.conf``. Shapes on cards from Ampere on also need ``sriov.conf``. See
    ``docs/pools.md``.
