---
_accel_checkout: "{{ (role_path ~ '/../../../..') | realpath }}"
_accel_is_controller: "{{ 'accel_controllers' in group_names }}"
_accel_is_node: "{{ 'accel_nodes' in group_names }}"
_accel_controllers: "{{ groups.accel_controllers | select('in', ansible_play_hosts) }}"
# A node that is also a controller has one configuration, and so the controller's user.
_accel_user: "accel-{{ 'controller' if _accel_is_controller else accel_host }}"

_accel_runtimes:
  systemd:
    group: accel
    manage: /opt/accel-agent/bin/accel-manage
  podman:
    group: "42466"
    manage: >-
      podman run --rm --network=host --cap-drop=all --security-opt=label=disable
      --volume=/etc/accel-agent:/etc/accel-agent:ro localhost/accel-agent accel-manage
_accel_runtime: "{{ _accel_runtimes[accel_runtime] }}"

_accel_openstack_environment: >-
  {{ {'OS_CLOUD': accel_cloud, 'OS_CLIENT_CONFIG_FILE': accel_clouds_file | expanduser}
     | dict2items | selectattr('value') | items2dict }}
