---
- name: Let the agent attach USB devices
  ansible.builtin.user:
    name: accel-agent
    groups: libvirt
    append: true
  when: accel_libvirt_group | bool and accel_runtime == 'systemd'

- name: Start the agent
  ansible.builtin.import_role:
    name: host
    tasks_from: start.yml
