---
features:
  - |
    ``accel-agent-horizon`` is an optional plug-in for Horizon. Admins get the
    status, capacity by model, hosts drawn as their cards, devices with their
    history and actions, instances, profiles and usage. Tenants get the flavors
    that can boot now, their instances and their usage, and each instance's page
    gets a tab "Accelerators". ``tools/dashboard`` runs it over the sample
    hosts. See ``docs/horizon.md``.
  - |
    ``GET /v2/accel/hosts`` takes the filters ``named`` and ``needs_operator``.
    A device has its group's ``topology``, and with ``names=true`` its holders
    have ``instance_name``. With ``quick=true``, ``/capacity`` and ``/profiles``
    do not search Placement for unbound claims in a cloud of more than 100 hosts.
