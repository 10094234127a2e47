---
prelude: >
  Release 3.0 adds optional plug-ins for Nova and Horizon, an Ansible playbook, vGPUs with NVIDIA's
  vendor-specific VFIO, and commands that give the cloud's status, move guests and drain hosts. A
  drive is offered only once it has been erased or vouched for, and hours that were billed never
  change. The database's schema changes, Placement needs a new setting, and agents of release 1.0
  are refused. To upgrade from 2.0, read the upgrade notes and follow ``docs/upgrading.md``.
upgrade:
  - |
    The database's schema is revision 0003, and the RPC protocol is 1.2. Back up the database, stop
    the API and the conductors, and run ``accel-manage db sync`` and ``accel-manage upgrade check``.
    Start the conductors and then the API. Agents of 2.0 keep working, and can be upgraded afterwards
    at any pace. To go back, restore the backup.
  - |
    Upgrade ``openstack accel`` together with the API. The new ``device clear`` uses a route that
    the API of 2.0 lacks, and the command of 2.0 cannot end the holds ``new`` and ``dirty``.
  - |
    The holds ``new``, ``unseen``, ``precheck``, ``unprobed`` and ``compute-driver`` are new. A
    program that reads holds from the API, the metrics or the notifications must accept them.
  - |
    ``host list --long`` has the new column ``needs_operator`` before ``last_seen``.
    ``device list --long`` and ``request list --long`` have new columns at the end. In
    ``instance list --long``, ``project_id`` moves two places to the right. Scripts that read by
    position should name their columns with ``-c``.
  - |
    The modules of ``accel_agent`` have moved into packages, and their loggers' names have changed
    with them. Update any such name in ``default_log_levels``, a logging configuration or a log
    filter. ``accel_agent.api.wsgi:application`` and the public names of ``accel_drivers`` stay.
other:
  - |
    The manual is rearranged. ``docs/drives-nics-mdevs.md`` is now ``docs/drives.md`` and
    ``docs/nics-mdevs.md``, and ``docs/instances.md`` is gone: see ``docs/profiles.md`` and
    ``docs/tenants.md``. vGPUs are in ``docs/vgpus.md``, and HGX boards in ``docs/hgx.md``.
