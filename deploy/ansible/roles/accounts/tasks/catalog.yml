---
- name: List the catalog's services
  openstack.cloud.catalog_service_info:
  register: _accel_catalog

- name: Refuse a cloud that has another accelerator service
  ansible.builtin.assert:
    that: _accel_others == []
    fail_msg: >-
      The catalog has the accelerator service {{ _accel_others | join(', ') }}. Take over from it by
      hand, as docs/from-cyborg.md says, and then rename it to accel-agent.
    quiet: true
  vars:
    _accel_others: >-
      {{ _accel_catalog.services | selectattr('type', '==', 'accelerator') | map(attribute='name')
         | reject('==', 'accel-agent') }}

- name: Add the service to the catalog
  openstack.cloud.catalog_service:
    name: accel-agent
    type: accelerator
  register: _accel_service

- name: Add the endpoints to the catalog
  openstack.cloud.endpoint:
    service: accel-agent
    endpoint_interface: "{{ item.key }}"
    # Nova does no version discovery, so the URL must end in /v2.
    url: "{{ item.value | regex_replace('(/v2)?/*$', '') }}/v2"
    region: "{{ accel_region }}"
  loop: "{{ {'internal': accel_api_url, 'public': accel_api_public_url} | dict2items }}"
  when: not (ansible_check_mode and _accel_service is changed)
