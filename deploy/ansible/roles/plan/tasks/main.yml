---
- name: Check the variables
  ansible.builtin.import_tasks: variables.yml

- name: Read what the host has
  accel_facts:
  register: _accel_found
  no_log: true

- name: Work out the configuration
  ansible.builtin.import_tasks: configuration.yml
