---
# What controllers and nodes have in common. On a host that is both, this runs once.
- name: Prepare the host
  when: _accel_prepared is not defined
  block:
    - name: Install the distribution's packages
      ansible.builtin.package:
        name: "{{ accel_packages }}"
        update_cache: true
      when:
        - accel_packages | difference(_accel_found.applied.packages | default([])) | length > 0
        # Ansible cannot ask apt on a machine without python3-apt, and only a real run installs that.
        - not ansible_check_mode

    - name: Install the release
      ansible.builtin.include_tasks: "{{ accel_runtime }}.yml"
      when: _accel_found.applied.package | default({}) != _accel_package

    - name: Write the configuration, and note what is installed
      accel_files:
        private_directories:
          - /etc/accel-agent
          - /etc/accel-agent/accel-agent.conf.d
          - /etc/accel-agent/ansible
        files: >-
          {{ _accel_plan.files
             | combine({'/etc/accel-agent/ansible/package.json': _accel_package | to_json,
                        '/etc/accel-agent/ansible/packages.json': accel_packages | to_json}) }}
        group: "{{ _accel_runtime.group }}"
        mode: "0640"

    - name: Note that the host is prepared
      ansible.builtin.set_fact:
        _accel_prepared: true
