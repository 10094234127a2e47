---
prelude: >
  Release 2.0 is safe for many tenants by default. It adds GPU pools, drivers for NVMe drives, NICs
  and mdevs, history and usage, and containers. Several defaults have changed, so read the upgrade
  notes first.
features:
  - |
    Running agents can be restarted all at once. A pass that failed slowly is tried again later,
    agents reconnect to a restarted broker at random times, and the reports that a bind or a
    disable waits for go ahead of routine ones. An agent whose first pass takes over 15 s takes
    calls meanwhile.
  - |
    An idle pass makes one call to Placement instead of two.
upgrade:
  - |
    While the broker is down, each agent now waits a time of its own between attempts, of up to
    15 s. If you set ``[oslo_messaging_rabbit] rabbit_retry_interval``, keep it below
    ``[conductor] agent_timeout``, for which a bind waits for its agent.
  - |
    Each service now declares only the queue that it is sent to. Once all agents are upgraded, the
    queues ``accel-agent``, ``accel-reports.HOST`` and ``accel-conductor.HOST`` can be deleted.
fixes:
  - |
    A report that reaches the conductor late no longer hides what a later pass found, such as a
    card that Nova offers too, from the bind or the disable that waited for that pass.
  - |
    An answer from Keystone or Glance that has the wrong form counts as an outage.
  - |
    ``auth_section`` can name any section.
  - |
    A clock that was set ahead and then corrected no longer puts off audits, or keeps a dead agent
    alive. A frozen agent no longer delays other hosts' disables.
  - |
    A network interface that is up without a carrier always counts as the host's.
