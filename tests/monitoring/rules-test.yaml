rule_files:
  - ../../etc/prometheus-rules.yaml

tests:
  - name: an agent goes silent, seen by two conductors
    interval: 1m
    input_series:
      - series: accel_host_needing_operator{host="silent", cause="silent", instance="a"}
        values: _x5 1x15
      - series: accel_host_needing_operator{host="silent", cause="silent", instance="b"}
        values: _x5 1x15
    alert_rule_test:
      - {eval_time: 6m, alertname: AccelAgentSilent, exp_alerts: []}
      - eval_time: 9m
        alertname: AccelAgentSilent
        exp_alerts:
          - exp_labels: {host: silent, severity: warning}
            exp_annotations:
              summary: The agent on silent has stopped reporting.
              action: openstack accel host show silent

  - name: a fault alerts and a drain does not
    interval: 1m
    input_series:
      - series: accel_devices_needing_operator{host="a", hold="fault"}
        values: 1x10
      - series: accel_device_holds{host="b", hold="disabled"}
        values: 8x10
      - series: accel_driver_failed{host="a", driver="gpu"}
        values: 1x10
      - series: accel_driver_failed{host="a", driver="usb"}
        values: 0x10
    alert_rule_test:
      - eval_time: 6m
        alertname: AccelDeviceNeedsOperator
        exp_alerts:
          - exp_labels: {host: a, hold: fault, severity: warning}
            exp_annotations:
              summary: A device on a needs an operator (fault).
              action: openstack accel device list --host a --problem fault
      - eval_time: 6m
        alertname: AccelDriverFailed
        exp_alerts:
          - exp_labels: {host: a, driver: gpu, severity: warning}
            exp_annotations:
              summary: The gpu driver cannot look for devices on a.
              action: openstack accel host show a

  - name: the broker is down once no conductor listens
    interval: 1m
    input_series:
      - series: accel_conductor_listening{instance="a"}
        values: 1x2 0x10
      - series: accel_conductor_listening{instance="b"}
        values: 1x6 0x6
    alert_rule_test:
      - {eval_time: 6m, alertname: AccelBrokerDown, exp_alerts: []}
      - eval_time: 10m
        alertname: AccelBrokerDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No conductor reaches the broker, or can write its heartbeat.
              action: openstack accel status

  - name: binds fail, and then the database does
    interval: 1m
    input_series:
      - series: accel_instances_failing_binds
        values: 0x5 4x15
      - series: accel_database_up
        values: 1x15 0x5
    alert_rule_test:
      - {eval_time: 5m, alertname: AccelBindsFailing, exp_alerts: []}
      - eval_time: 15m
        alertname: AccelBindsFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Instances are failing to get their devices.
              action: openstack accel status
      - {eval_time: 15m, alertname: AccelConductorDown, exp_alerts: []}
      - eval_time: 20m
        alertname: AccelConductorDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No conductor that can reach the database is being scraped.
              action: systemctl status accel-conductor

  - name: a narrow link alerts only if it lasts
    interval: 1m
    input_series:
      - series: accel_devices_with_narrow_link{host="a"}
        values: 1x12
      - series: accel_devices_with_narrow_link{host="retrained"}
        values: 1x2 stale
    alert_rule_test:
      - {eval_time: 9m, alertname: AccelLinkDegraded, exp_alerts: []}
      - eval_time: 11m
        alertname: AccelLinkDegraded
        exp_alerts:
          - exp_labels: {host: a, severity: warning}
            exp_annotations:
              summary: A card on a runs on fewer PCIe lanes than it could.
              action: openstack accel device list --host a --problem narrow-link
