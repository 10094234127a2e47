---
# Starts _accel_services, in that order. They are the host's _accel_part: controller or agent.
- name: Install the units and their drop-ins
  accel_files:
    files: "{{ _accel_plan.units[_accel_part] }}"
    mode: "0644"
    backup: true
  register: _accel_units

- name: Start the services, or restart those that have changed
  vars:
    _accel_wanted:
      release: "{{ _accel_plan.release }}"
      fingerprint: "{{ _accel_plan.fingerprints[_accel_part] }}"
      libvirt_group: "{{ _accel_part == 'agent' and accel_libvirt_group | bool }}"
    _accel_is_stale: >-
      {{ _accel_units is changed or _accel_found.applied[_accel_part] | default({}) != _accel_wanted }}
  block:
    - name: Start or restart the services
      ansible.builtin.systemd_service:
        name: "{{ item }}"
        daemon_reload: "{{ _accel_is_stale }}"
        # Podman enables its units by itself.
        enabled: "{{ true if accel_runtime == 'systemd' else omit }}"
        state: "{{ 'restarted' if _accel_is_stale else 'started' }}"
      loop: "{{ _accel_services }}"
      # One controller at a time, so that the others serve meanwhile.
      throttle: "{{ 1 if _accel_part == 'controller' else 0 }}"
      when: not ansible_check_mode or item in _accel_found.units[accel_runtime]

    - name: Note what the services were started with
      accel_files:
        files: "{{ {'/etc/accel-agent/ansible/' ~ _accel_part ~ '.json': _accel_wanted | to_json} }}"
        mode: "0600"
      when: _accel_is_stale
