---
security:
  - |
    A signed call that is delivered twice is carried out once, by any number of conductors and
    across their restarts. Before, an old ``enable`` could end a later ``disable``.
  - |
    A client without a token can no longer make ``accel-api`` use much memory. Each connection may
    hold 8 KiB of requests that are not answered yet, and all share 16 MiB for more than that.
    Past that, large requests get 503. There are also limits of 100 blank bytes before a request,
    100 headers, 1 KiB for a chunk's size line or a trailer, and 16 pipelined requests.
upgrade:
  - |
    Upgrade the API together with the conductors. Each refuses the signatures of the other's
    earlier release. Agents are not affected.
  - |
    ``accel-manage health`` exits with 1 while one of the agent's drivers fails. Give ``--live`` to
    any probe that restarts the agent, as the shipped quadlet does. Where a readiness probe gates a
    rolling update, first mend each driver that ``openstack accel host list`` names, or leave it
    out of ``[agent] enabled_drivers``.
  - |
    A host's ``agent`` is ``unknown`` while no conductor answers. Programs that expect only
    ``alive``, ``failing`` and ``silent`` must accept it.
  - |
    One ``accel-api`` takes 256 binds and deletions at a time, of which 64 run, and answers 503 to
    more. Before, any number waited. Other kinds of call have limits of 64 to 128. If your bursts
    are larger, run more API processes.
  - |
    The services do not start, and name the release to install, if waitress, oslo.messaging or kombu
    lacks one of the undocumented parts that they rely on.
fixes:
  - |
    While no conductor answers, ``host list``, ``host show``, ``profile list`` and ``profile check``
    say so. They no longer blame the agents or promise capacity. After a conductor's return, agents
    get their usual time to report before they count as silent, so the first binds succeed.
  - |
    A call that the API has given up, such as a bind that waited for an absent conductor, is not
    carried out later. The exception is the deletion of bound accelerator requests: it still gets
    503, and the next conductor's sweep finishes it, however long the outage was.
