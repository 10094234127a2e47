---
- name: Find or make the controllers' passwords
  ansible.builtin.set_fact:
    _accel_shared_secrets: >-
      {{ _accel_controllers | map('extract', hostvars, '_accel_found')
         | accel_secrets('accel-controller') }}
  run_once: true
  no_log: true

- name: Find or make each node's passwords
  ansible.builtin.set_fact:
    _accel_secrets: >-
      {{ _accel_shared_secrets if _accel_is_controller
         else [_accel_found] | accel_secrets(_accel_user) }}
  no_log: true

- name: Note what the other roles need to know
  ansible.builtin.set_fact:
    _accel_name: "{{ accel_host }}"
    _accel_programs_fpgas: "{{ _accel_is_node and _accel_found | accel_programs_fpgas(accel_config) }}"
    _accel_ca: "{{ lookup('file', accel_ca_file | expanduser, rstrip=false) if accel_ca_file else '' }}"

- name: Choose the files and drop-ins
  ansible.builtin.set_fact:
    _accel_plan: >-
      {{ _accel_found | accel_plan(
           generated=lookup('template', 'ansible.conf.j2'), options=accel_config, ca=_accel_ca,
           runtime=accel_runtime, image=accel_image,
           is_node=_accel_is_node, more_drop_ins=accel_drop_ins) }}
  no_log: true

- name: Refuse a configuration that would not work
  ansible.builtin.assert:
    that: _accel_plan.problems is not defined
    fail_msg: "{{ _accel_plan.problems | default('') }}"
    quiet: true
  any_errors_fatal: true

# The controllers share their passwords and their release, so a run has all of them or none.
- name: Require all controllers together
  ansible.builtin.assert:
    that: _accel_absent == [] or groups.accel_controllers | intersect(ansible_play_hosts_all) == []
    fail_msg: "These controllers failed, or --limit leaves them out: {{ _accel_absent | join(', ') }}"
    quiet: true
  run_once: true
  vars:
    _accel_absent: "{{ groups.accel_controllers | difference(ansible_play_hosts) }}"

# Two hosts of one name would share a user, and reset each other's password.
- name: Refuse nodes that have the same name
  ansible.builtin.assert:
    that: _accel_repeated == []
    fail_msg: >-
      The user accel-{{ _accel_repeated | first | default('') }} would belong to two hosts.
      Give each node an accel_host of its own, other than 'controller'.
    quiet: true
  run_once: true
  vars:
    _accel_only_nodes: "{{ groups.accel_nodes | difference(groups.accel_controllers) }}"
    # The nodes that this run leaves out have users too, and only the inventory gives their names.
    _accel_left_out: "{{ _accel_only_nodes | difference(ansible_play_hosts) }}"
    _accel_repeated: >-
      {{ (_accel_only_nodes | intersect(ansible_play_hosts) | map('extract', hostvars, '_accel_name')
          + _accel_left_out | map('extract', hostvars) | selectattr('accel_host', 'defined')
            | map(attribute='accel_host')
          + _accel_left_out | map('extract', hostvars) | rejectattr('accel_host', 'defined')
            | map(attribute='inventory_hostname')
          + ['controller'])
         | map('lower') | groupby(none) | selectattr('1.1', 'defined') | map('first') }}
