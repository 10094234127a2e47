---
features:
  - |
    ``openstack accel server move`` and ``openstack accel host drain`` move guests with accelerators
    on stock Nova 31 and later, by shelving and unshelving them. They check first that all guests
    fit together, refuse a guest that would lose data unless it is forced, and can be interrupted
    and run again. Upgrade ``accel-api`` before you use them. See ``docs/maintenance.md``.
  - |
    ``POST /v2/accel/capacity/plan`` says on which hosts instances of several profiles would fit
    together. ``device show`` has the fields ``stateful`` and ``needs_manual_cleaning``.
other:
  - |
    ``docs/from-passthrough.md`` takes a cloud from Nova's PCI passthrough to accel-agent, and
    ``examples/placement_double_grant.py`` checks whether a Placement grants one unit twice.
