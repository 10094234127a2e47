# Alerts for accel-agent. Scrape every conductor; they report the same fleet, hence max.
# The conductors decide what needs a person, as `openstack accel status` does. That includes the
# grace for holds that a slow build or delete causes, so `for` only passes over a short flicker.
groups:
  - name: accel-agent
    rules:
      - alert: AccelAgentSilent
        expr: max by (host) (accel_host_needing_operator{cause=~"silent|failing"}) > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: The agent on {{ $labels.host }} has stopped reporting.
          action: openstack accel host show {{ $labels.host }}

      - alert: AccelDriverFailed
        expr: max by (host, driver) (accel_driver_failed) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.driver }} driver cannot look for devices on {{ $labels.host }}.
          action: openstack accel host show {{ $labels.host }}

      - alert: AccelHostNeedsOperator
        expr: >-
          max by (host, cause)
          (accel_host_needing_operator{cause!~"silent|failing|driver-failed"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The host {{ $labels.host }} needs an operator ({{ $labels.cause }}).
          action: openstack accel host show {{ $labels.host }}

      - alert: AccelDeviceNeedsOperator
        expr: max by (host, hold) (accel_devices_needing_operator{hold!="narrow-link"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A device on {{ $labels.host }} needs an operator ({{ $labels.hold }}).
          action: openstack accel device list --host {{ $labels.host }} --problem {{ $labels.hold }}

      # The wait passes over a link that retrains, as when a card is reset between guests.
      - alert: AccelLinkDegraded
        expr: max by (host) (accel_devices_with_narrow_link) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A card on {{ $labels.host }} runs on fewer PCIe lanes than it could.
          action: openstack accel device list --host {{ $labels.host }} --problem narrow-link

      - alert: AccelBindsFailing
        expr: max(accel_instances_failing_binds) > 0
        labels:
          severity: warning
        annotations:
          summary: Instances are failing to get their devices.
          action: openstack accel status

      # No agent counts as silent meanwhile, since none could be heard.
      - alert: AccelBrokerDown
        expr: max(accel_conductor_listening) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No conductor reaches the broker, or can write its heartbeat.
          action: openstack accel status

      - alert: AccelConductorDown
        expr: absent(accel_database_up == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No conductor that can reach the database is being scraped.
          action: systemctl status accel-conductor
