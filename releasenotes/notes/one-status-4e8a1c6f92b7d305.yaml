---
features:
  - |
    ``openstack accel status`` and ``GET /v2/accel/status`` say whether all is well. They list what
    needs a person by cause, each with its next step, and cover the database, the broker, the
    conductor and Placement. The command exits with 1 unless all is well.
  - |
    Hosts and devices have the fields ``needs_operator`` and ``problems``. ``host list`` and
    ``device list`` take ``--needs-operator``, and ``device list`` also takes ``--problem``.
  - |
    The metric ``accel_device_holder_info`` joins a card to its instance and project, for DCGM's
    figures. ``accel_project_units``, ``accel_largest_free_set``, ``accel_host_needing_operator``
    and ``accel_conductor_listening`` are new too. The dashboard shows use by host and by project,
    and the largest free set.
upgrade:
  - |
    A healthy card that an instance has is ``available`` even if it will need cleaning, and its
    ``reason`` is null. It was ``withheld``, which it now becomes at its release. A program that
    looked for such cards by their state should use ``device list --hold dirty``. The same cards
    leave ``accel_device_holds``, and count as ``available`` in ``accel_devices``.
  - |
    A host's ``devices`` counts the available devices that instances have under ``in-use``. Add
    ``in-use`` to ``available`` for the former number.
  - |
    Load the new ``etc/prometheus-rules.yaml`` and ``etc/grafana-dashboard.json`` after upgrading
    the conductors, and route the new alerts ``AccelHostNeedsOperator``, ``AccelBrokerDown`` and
    ``AccelLinkDegraded``. No alert is renamed. These have changed:

    * A host with another's machine ID raises ``AccelHostNeedsOperator`` with
      ``cause="duplicate-host"``, in place of ``AccelDeviceNeedsOperator``.
    * The label ``hold`` of ``AccelDeviceNeedsOperator`` is ``fabric-manager`` while Fabric Manager
      is down. It is ``programming`` or ``unprobed`` if one of those holds lasts for 30 minutes.
    * The conductors apply the 30 minutes' grace for ``leftover``, ``allocated``, ``in-use`` and
      ``moving``, so those alert after 35 minutes. ``in-use`` has the grace only on a card that is
      changing hands.
    * ``AccelBindsFailing`` counts instances and not attempts, from the new metric
      ``accel_instances_failing_binds``.
    * An outage of the broker raises ``AccelBrokerDown``, in place of ``AccelAgentSilent`` for every
      host. A disabled host without guests raises no ``AccelAgentSilent``.
fixes:
  - |
    ``host list`` shows a card that has fallen off the bus, and a Fabric Manager that is down, under
    ``problems``. A full and healthy board no longer looks like a withheld one.
  - |
    ``promtool check rules`` no longer reports a duplicate rule.
