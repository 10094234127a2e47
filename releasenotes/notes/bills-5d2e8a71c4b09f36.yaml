---
features:
  - |
    ``usage list``, ``capacity list``, ``instance list``, the ``attachment.*``
    notifications and Ceilometer's meters have the fields ``product``, such as
    ``10de:1eb8``, ``vgpu_type``, such as ``T4-1Q``, and ``mdev_type``. Stored
    attachments get them where the records can tell.
upgrade:
  - |
    The payload of the ``attachment.*`` notifications has version 1.1, which
    only adds fields. A consumer that checks the version must accept it. Copy
    ``etc/ceilometer-meters.yaml`` again to get the new fields in the meters.
  - |
    Usage and capacity have one row for each product and vGPU type, so several
    rows can have the same project, class and model. A program that keys rows
    by those three must add the rows up, or add ``product``, ``vgpu_type`` and
    ``mdev_type`` to its key. The CLI's columns keep their positions, the new
    ones come last, and ``usage list`` shows ``unit_seconds`` without ``--long``.
  - |
    ``GET /v2/accel/usage`` answers 400, with the code ``period_expired``, for a
    period that starts before ``[conductor] history_days``. Give a later start,
    or raise the option before the records expire.
  - |
    A date with a zone and no time, such as ``2026-11-01+02:00``, is refused.
    Write ``2026-11-01T00:00+02:00``. ``2026-11-01 02:00`` is refused too,
    because a URL turns the former into it: write ``2026-11-01T02:00``.
  - |
    One attachment can be announced by several pairs of ``attachment.bind`` and
    ``attachment.release``, one for each stretch of time that is billed, and
    their ``bound_at`` and ``unbound_at`` are that stretch's. A notification can
    arrive twice, so a consumer should drop a ``message_id`` that it has seen.
    Each use that is running at the upgrade has its ``attachment.bind`` sent
    again, with a new ``message_id``, before its next notification.
  - |
    The hours of leftover requests end at ``accel-manage db sync``, and no
    ``attachment.release`` is sent for them. If you bill from notifications, run
    ``openstack accel audit --free`` before the upgrade.
  - |
    A use that is imported from Cyborg is billed from when the conductor has
    read its project from Placement, and not from Cyborg's bind. Bill the time
    before the import from Nova's records.
fixes:
  - |
    A use's hours end when its allocation is seen gone, even if Nova leaves its
    request behind. If the allocation returns, they resume from then.
  - |
    Past hours never change. When a swapped card is accepted, or the project of
    a use from release 1.0 is corrected, the change counts from then on.
  - |
    Notifications wait in the database until the broker has confirmed them, so
    they outlast an outage and a restart. Those of one use are sent in order,
    and a release is never announced without its bind.
  - |
    The record of a card that was swapped out while dirty does not expire.
