---
- name: Compare the release that the controller was started with
  ansible.builtin.set_fact:
    _accel_age: >-
      {{ 'current' if _accel_found.applied.controller.release | default('') == _accel_plan.release
         else 'old' if _accel_installed else 'absent' }}

# The steps of docs/upgrading.md. Adding a controller to current ones takes none of them.
- name: Make or upgrade the schema
  vars:
    _accel_ages: "{{ ansible_play_hosts | map('extract', hostvars, '_accel_age') }}"
  when: "'old' in _accel_ages or 'current' not in _accel_ages"
  block:
    - name: Back up the database
      ansible.builtin.import_tasks: backup.yml
      when: "'old' in _accel_ages and accel_backup_dir != ''"

    - name: Stop the API and the conductors, which cannot run on a newer schema
      ansible.builtin.systemd_service:
        name: "{{ item }}"
        state: stopped
      loop: "{{ _accel_installed | sort }}"

    - name: Run accel-manage db sync
      ansible.builtin.command: "{{ _accel_runtime.manage }} db sync"
      run_once: true
      changed_when: true

    - name: Run accel-manage upgrade check
      ansible.builtin.command: "{{ _accel_runtime.manage }} upgrade check"
      register: _accel_check
      run_once: true
      changed_when: false
      failed_when: _accel_check.rc not in [0, 1]
      when: "'old' in _accel_ages"

    - name: Show what will differ after the upgrade
      ansible.builtin.debug:
        var: _accel_check.stdout_lines
      run_once: true
      when: _accel_check.rc | default(0) == 1

- name: Start the conductor and the API
  ansible.builtin.import_role:
    name: host
    tasks_from: start.yml
