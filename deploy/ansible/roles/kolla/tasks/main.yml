---
- name: Check the variables
  ansible.builtin.import_role:
    name: plan
    tasks_from: variables.yml

- name: Require the password that ProxySQL is to know
  ansible.builtin.assert:
    that: not _kolla_proxysql or accel_database_password != ''
    fail_msg: "Add the line `accel_database_password:` to passwords.yml, and run kolla-genpwd."
    quiet: true
  run_once: true

# kolla-ansible has no override for ProxySQL's users, so this goes beside its own files on the host.
- name: Let the database's user through ProxySQL
  ansible.builtin.template:
    src: proxysql-user.yaml.j2
    dest: "{{ node_config_directory | default('/etc/kolla') }}/proxysql/users/accel.yaml"
    mode: "0660"
  become: true
  diff: false
  when: _kolla_proxysql and 'loadbalancer' in group_names

- name: Write the overrides on this machine
  delegate_to: localhost
  vars:
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    _kolla_overrides: "{{ node_custom_config | default(_kolla_directory ~ '/config') }}"
  block:
    - name: Add the API to HAProxy
      ansible.builtin.copy:
        src: accel-api.cfg
        dest: "{{ _kolla_overrides }}/haproxy/services.d/"
        mode: "0644"
      run_once: true

    # Each is a marked block at the end of the file, so your own overrides stay.
    - name: Set the options of Placement and Nova
      ansible.builtin.blockinfile:
        path: "{{ _kolla_overrides }}/{{ item.path }}"
        block: "{{ item.text }}"
        marker: "# {mark} accel-agent"
        create: true
        mode: "0640"
        state: "{{ 'present' if item.text else 'absent' }}"
      loop:
        - { path: placement.conf, text: "{{ lookup('file', 'placement.conf') }}" }
        - { path: nova.conf, text: "{{ lookup('file', 'nova.conf') }}" }
        - path: nova/nova-scheduler.conf
          text: "{{ lookup('template', 'nova-scheduler.conf.j2') if accel_nova_filters else '' }}"
      loop_control:
        label: "{{ item.path }}"
      # The lines around a block may hold your passwords.
      diff: false
      run_once: true

    - name: Choose each node's compute driver
      ansible.builtin.blockinfile:
        path: "{{ _kolla_overrides }}/nova/{{ inventory_hostname }}/nova-compute.conf"
        block: |
          [DEFAULT]
          compute_driver = accel.Driver
        marker: "# {mark} accel-agent"
        create: true
        mode: "0640"
        state: "{{ 'present' if accel_nova_driver | bool else 'absent' }}"
      diff: false
      when: _accel_is_node
