---
fixes:
  - |
    ``accel-manage cyborg import`` reads ``cyborg.conf`` as Cyborg did, as ``cyborg config`` already
    does. It fills in a ``$name`` in ``[database] connection``, and accepts a file in which another
    option, such as a password, has a ``#``.
