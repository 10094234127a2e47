---
# Writes what kolla-ansible's services need for accel-agent. Run it with inventories/kolla.yml,
# and then `kolla-ansible reconfigure`: see docs/kolla-ansible.md.

- name: Write kolla-ansible's overrides
  hosts: accel_controllers:accel_nodes:loadbalancer
  gather_facts: false
  any_errors_fatal: true
  roles: [kolla]
