---
- name: Find the addresses that kolla-ansible's services listen on
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", network]
  loop: "{{ groups.accel_addressed | default([]) }}"
  delegate_to: "{{ item }}"
  delegate_facts: true
  run_once: true

- name: Refuse missing and misspelt variables
  ansible.builtin.assert:
    that: _accel_problems == []
    fail_msg: "{{ _accel_problems | join(' ') }}"
    quiet: true
  any_errors_fatal: true
  vars:
    _accel_defaults: "{{ lookup('file', role_path ~ '/../settings/defaults/main.yml') | from_yaml }}"
    _accel_problems: >-
      {{ _accel_defaults | accel_variable_problems(
           dict(_accel_defaults | zip(query('vars', *_accel_defaults))), query('varnames', '.')) }}
