# Alerts for accel-agent. Scrape every conductor; they report the same fleet, hence min and max.
groups:
  - name: accel-agent
    rules:
      - alert: AccelAgentSilent
        expr: >-
          min by (host) (accel_host_report_age_seconds)
          > 3 * max by (host) (accel_host_interval_seconds) + 10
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

      # The metric leaves out the routine holds:
      # - any disable, `programming` and `unprobed`;
      # - `silent` and `unverified`, since the host has AccelAgentSilent;
      # - `dirty`, while its instance has the device or a cleaner will take it;
      # - `new`, once an operator has ordered its erase;
      # - `moving`, while the device is in use or being cleaned.
      # An `unseen` device's driver has failed, and `host show` has that driver's error.
      - alert: AccelDeviceNeedsOperator
        expr: >-
          max by (host, hold)
          (accel_devices_needing_operator{hold!~"leftover|allocated|in-use|moving"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A device on {{ $labels.host }} is withheld ({{ $labels.hold }}).
          action: >-
            openstack accel
            {{ if eq $labels.hold "unseen" }}host show{{ else }}device list --host{{ end }}
            {{ $labels.host }}{{ if eq $labels.hold "new" }} --hold new{{ end }}

      # These also appear for a while when a build or a delete is slow.
      - alert: AccelDeviceNeedsOperator
        expr: >-
          max by (host, hold)
          (accel_devices_needing_operator{hold=~"leftover|allocated|in-use|moving"}) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A device on {{ $labels.host }} is withheld ({{ $labels.hold }}).
          action: >-
            openstack accel {{ if eq $labels.hold "in-use" }}device list{{ else }}audit{{ end }}
            --host {{ $labels.host }}

      # The wait passes over a link that retrains, as when a card is reset between guests.
      - alert: AccelLinkDegraded
        expr: max by (host) (accel_devices_with_narrow_link) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A card on {{ $labels.host }} runs on fewer PCIe lanes than it could.
          action: openstack accel device list --host {{ $labels.host }}

      - alert: AccelBindsFailing
        expr: sum(increase(accel_bind_seconds_count{result!="ok"}[15m])) > 3
        labels:
          severity: warning
        annotations:
          summary: Instances are failing to get their devices.
          action: openstack accel audit

      - alert: AccelConductorDown
        expr: absent(accel_database_up == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No conductor that can reach the database is being scraped.
          action: systemctl status accel-conductor
