---
- name: Install the distribution's packages
  ansible.builtin.package:
    name: "{{ accel_packages }}"
    update_cache: true
  # Ansible cannot ask apt on a machine without python3-apt, and only a real run installs that.
  when: accel_packages | length > 0 and not ansible_check_mode
