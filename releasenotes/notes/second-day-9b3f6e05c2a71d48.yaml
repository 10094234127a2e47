---
features:
  - |
    New ``openstack accel`` commands: ``profile check``, ``profile list`` and ``profile create`` say
    whether a profile will boot, and write one for a model. ``instance explain`` says why a boot
    failed, ``device history`` what happened to a card, and ``usage list`` who used how much.
  - |
    ``device list``, ``disable`` and ``enable`` filter by model, trait, health, project and a pattern
    of hosts. Holds can have tags, so that one campaign does not end another's.
  - |
    The conductor sends versioned notifications of binds, releases and holds, and an hourly
    ``attachment.exists``, if ``[oslo_messaging_notifications] driver`` is set.
upgrade:
  - |
    A project's readers can see how many instances of each profile fit, and their own project's usage
    and devices' health. To prevent that, set the rules ``accel:profile:check`` and
    ``accel:usage:read`` to ``rule:admin``.
  - |
    ``openstack accel`` refuses an unknown column, ``capacity list`` a model that no device has, and
    ``device list`` a driver that is neither built in nor any device's.
    With ``-f value`` an empty field is blank, and no longer ``None``. ``device list`` has a new last
    column, ``warnings``. Scripts that read by position should name their columns with ``-c``.
fixes:
  - |
    A repeated ``--state`` lists all the states named, ``host sync`` takes several hosts, and
    ``device clear`` says when the card still reports its fault.
  - |
    ``openstack accel`` escapes ``$``, backquotes and backslashes under ``-f shell``. A reason or a
    device's text could run a command in a script that evaluated the output.
