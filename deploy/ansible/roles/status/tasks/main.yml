---
- name: Ask the API from this machine
  delegate_to: localhost
  run_once: true
  environment: "{{ _accel_openstack_environment }}"
  vars:
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    _accel_command:
      - "{{ ansible_playbook_python }}"
      - -m
      - openstackclient.shell
      - --os-interface={{ accel_interface }}
      - --os-region-name={{ accel_region }}
      - accel
    _accel_names: >-
      {{ groups.accel_nodes | intersect(ansible_play_hosts) | map('extract', hostvars, '_accel_name') }}
  when: not ansible_check_mode
  block:
    # The status cannot tell of an agent that has never reported. This call goes through the API, a
    # conductor and each agent.
    - name: Wait until each agent answers
      ansible.builtin.command:
        argv: "{{ _accel_command + ['host', 'sync'] + _accel_names }}"
      register: _accel_sync
      until: _accel_sync.rc == 0
      retries: 8
      delay: 15
      changed_when: false
      when: _accel_names | length > 0

    - name: Run openstack accel status
      ansible.builtin.command:
        argv: "{{ _accel_command + ['status'] }}"
      register: _accel_status
      until: _accel_status.rc == 0
      retries: 3
      delay: 15
      changed_when: false

    - name: Show the status
      ansible.builtin.debug:
        var: _accel_status.stdout_lines
