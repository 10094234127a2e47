---
features:
  - |
    ``openstack accel profile delete [--force]`` deletes a device profile.
upgrade:
  - |
    Set ``allocation_conflict_retry_count = 1`` in the ``[placement]`` section of
    ``placement.conf``, and restart Placement. Without it, Placement can grant one card to several
    builds that start together. A bind that then finds no unit names the setting, as does the
    audit's new finding ``overage``.
  - |
    Deleting a profile that a shelved server needs is refused with ``accel.profile_shelved``. The
    API asks Nova, as the user in ``[nova]`` or else with the caller's token, and also refuses if
    Nova does not tell. Add ``force=true`` to the query to delete regardless.
  - |
    A bind that would give a server both a flavor's profile and a port's is refused with
    ``accel.flavor_and_port``, because such a server cannot start after a hard reboot. Servers
    that have both already are not changed. Build new ones with only one of the two.
  - |
    A profile that is older than a pool with sizes asks for turns too, and so no longer matches
    cards outside pools. If ``resource_classes`` gives such cards the class of a pool's size or of
    its whole cards, give one of the two another class.
  - |
    A page of ``GET /v2/accel/profiles`` can have fewer entries than its limit. Follow ``next``.
fixes:
  - |
    Turns and ``CUSTOM_ACCEL_FABRIC`` are added when a profile is read, so a profile that is older
    than a pool or a fabric boots there, or keeps off it. None needs to be created again.
  - |
    Placement no longer splits a profile's groups between a fabric and another GPU of its host in a
    way that cannot be bound. Agents give such GPUs the trait ``CUSTOM_ACCEL_BESIDE_FABRIC``.
  - |
    A profile never gets a card of a pool whose trait it forbids. Agents mark a pool in which only
    some cards have a trait with ``CUSTOM_ACCEL_SOME_<trait>``, and the profile keeps off it.
  - |
    Unbound accelerator requests no longer stop the deletion of their profile, and go with it.
  - |
    ``attach_handle_uuid`` is new for each use of a device, except that of an mdev.
