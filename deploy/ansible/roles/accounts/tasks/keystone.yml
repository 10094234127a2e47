---
- name: Make the user in Keystone
  openstack.cloud.identity_user:
    name: "{{ _accel_user }}"
    domain: default
    password: "{{ _accel_secrets.keystone }}"
    # A host that was installed anew has lost the password of its user.
    update_password: "{{ 'always' if _accel_secrets.are_new else 'on_create' }}"
  when: _accel_has_own_user

# Glance needs the role member, which in the project service would expose other services' images.
- name: Make an empty project for the nodes that program FPGAs
  openstack.cloud.project:
    name: accel-images
    domain: default
  register: _accel_project
  throttle: 1
  when: _accel_programs_fpgas

- name: Give the user its roles
  openstack.cloud.role_assignment:
    user: "{{ _accel_user }}"
    user_domain: default
    project: "{{ item.project }}"
    project_domain: default
    role: "{{ item.role }}"
  loop:
    - { project: service, role: service, wanted: "{{ _accel_has_own_user }}" }
    - { project: service, role: admin, wanted: "{{ _accel_leads and accel_events_to_nova | bool }}" }
    - { project: accel-images, role: member, wanted: "{{ _accel_programs_fpgas }}" }
  when:
    - item.wanted
    # --check has made neither the user nor the project.
    - not (ansible_check_mode and (_accel_secrets.are_new or _accel_project is changed))
