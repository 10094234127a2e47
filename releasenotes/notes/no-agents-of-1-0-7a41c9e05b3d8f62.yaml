---
upgrade:
  - |
    Agents of release 1.0 are no longer served, since they erase nothing. Upgrade everything to 2.0
    first. ``accel-manage db sync`` changes nothing while a host last ran 1.0, and names those
    hosts. With ``--force`` it upgrades anyway, and their devices are withheld until their agents
    are upgraded. A database of 1.0 still opens.
