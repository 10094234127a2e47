---
features:
  - |
    A fleet no longer needs to be started in batches. When many agents start together, or return
    from silence, the conductors let them update Placement a few at a time, and as fast as Placement
    answers. Binds, operators' commands and ``accel-agent --once`` never wait. Neither does a
    hot-plug, unless its host is new or silent. A host that waits is not counted as silent, and its
    guests can start.
  - |
    A conductor withholds silent hosts for up to 10 s in each sweep, instead of ten hosts a sweep.
    It still makes one call to Placement at a time.
upgrade:
  - |
    Agents of release 2.0 are not paced. Until they are upgraded, start a large fleet of them in
    batches of about 150.
  - |
    An agent that waits to be admitted is ready, and its status line says that it waits. A script
    that needs the host's providers must wait for them in Placement, or run
    ``openstack accel host sync``, and cannot rely on ``systemctl start`` alone.
  - |
    ``[oslo_messaging_rabbit] rabbit_retry_backoff`` now defaults to 0 for the conductor and the API,
    as it did for agents, so that they return within seconds of the broker. Set it to 2 for the
    earlier pauses, which grew to 30 s.
fixes:
  - |
    Four calls to agents that were stuck in the broker no longer make a conductor fail every bind
    at once, unless those calls were binds themselves.
