---
# Installs or upgrades accel-agent: see docs/install.md, and roles/settings/defaults/main.yml for
# the variables.

- name: Check the inventory
  hosts: all
  gather_facts: false
  tasks:
    - name: Require both groups
      ansible.builtin.assert:
        that:
          - groups.accel_controllers | default([]) | length > 0
          - groups.accel_nodes is defined
        fail_msg: The inventory needs the groups accel_controllers, with a host, and accel_nodes.
        quiet: true
      run_once: true

- name: Work out what each host needs, and change nothing
  hosts: accel_controllers:accel_nodes
  gather_facts: false
  become: true
  roles: [plan]
  tags: [always]

- name: Make the database, the users and the catalog's entries
  hosts: accel_controllers:accel_nodes
  gather_facts: false
  roles: [accounts]
  tags: [accounts]

- name: Install or upgrade the controllers
  hosts: accel_controllers
  gather_facts: false
  become: true
  any_errors_fatal: true
  # Without this, Ansible goes on to the agents after a controller has become unreachable.
  max_fail_percentage: 0
  roles: [controller]
  tags: [controllers]

- name: Install or upgrade the agents
  hosts: accel_nodes
  gather_facts: false
  become: true
  roles: [agent]
  tags: [nodes]

- name: Check that all is well
  hosts: accel_controllers:accel_nodes
  gather_facts: false
  roles: [status]
  tags: [status]
