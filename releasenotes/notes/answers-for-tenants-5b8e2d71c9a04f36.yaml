---
features:
  - |
    ``openstack accel instance explain`` takes a server's name, and says why a server found no valid
    host. A member can ask about the project's own servers, and is told no host or device.
  - |
    ``openstack accel flavor list`` shows the flavors with accelerators, what each gives, and
    whether one can boot now. ``profile list`` names each profile's flavors.
  - |
    ``usage list --by instance`` gives usage by server. ``instance list --stopped`` lists the
    accelerators of stopped servers, with how long they have been stopped.
  - |
    Usage, instances, holders and history have projects' names, and ``--project`` takes a name.
upgrade:
  - |
    ``GET /v2/accel/instances/{instance}`` has the new policy rule ``accel:instance:explain``, which
    readers pass. To keep it for admins, set that rule to ``rule:admin``. ``accel:history:read``
    still decides who sees all projects' servers, with their devices.
  - |
    ``accel-api`` calls Nova and Keystone at their addresses in the catalog, with the caller's
    token. Let it reach them. If it cannot, answers have IDs in place of names, and a warning. The
    new option ``[api] lookup_timeout`` says how long it waits, which is 6 s by default.
  - |
    With Keystone, ``--project`` gives 404 for a value that is neither 32 hexadecimal digits nor a
    project's name or ID. ``usage list``, ``instance list`` and ``profile list`` have new columns at
    the end, and ``instance explain`` has a row ``summary``. Scripts that count columns should choose
    them with ``-c``.
