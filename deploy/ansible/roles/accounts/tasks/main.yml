---
- name: Call the cloud's services from this machine
  delegate_to: localhost
  vars:
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    # The controllers share one user, so only the first of them makes it.
    _accel_leads: "{{ [inventory_hostname] == _accel_controllers[:1] }}"
    _accel_has_own_user: "{{ _accel_leads or not _accel_is_controller }}"
  module_defaults:
    group/openstack.cloud.openstack:
      interface: "{{ accel_interface }}"
      region_name: "{{ accel_region }}"
  block:
    - name: Set up the catalog
      ansible.builtin.import_tasks: catalog.yml
      environment: "{{ _accel_openstack_environment }}"
      when: _accel_leads
      any_errors_fatal: true

    - name: Set up the database
      ansible.builtin.import_tasks: database.yml
      when: _accel_leads
      any_errors_fatal: true

    - name: Set up the broker
      ansible.builtin.import_tasks: broker.yml
      environment: "{{ {'REQUESTS_CA_BUNDLE': accel_ca_file | expanduser} if accel_ca_file else {} }}"
      when: _accel_has_own_user
      any_errors_fatal: true

    - name: Set up Keystone's users
      ansible.builtin.import_tasks: keystone.yml
      environment: "{{ _accel_openstack_environment }}"
      any_errors_fatal: true
