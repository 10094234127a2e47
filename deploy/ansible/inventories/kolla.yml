---
# Give this after kolla-ansible's own inventory, with its globals.yml and passwords.yml as extra
# variables: see docs/kolla-ansible.md. Each `default` below is kolla-ansible's.
accel_controllers:
  children:
    control:

accel_nodes:
  children:
    compute:

# The hosts whose addresses the variables below need.
accel_addressed:
  children:
    control:
    rabbitmq:

all:
  vars:
    _kolla_directory: "{{ node_config | default(CONFIG_DIR | default('/etc/kolla')) }}"
    _kolla_interface: "{{ api_interface | default(network_interface | default('eth0')) }}"
    _kolla_address: "{{ ansible_facts[_kolla_interface | replace('-', '_')].ipv4.address }}"
    _kolla_internal_name: "{{ kolla_internal_fqdn | default(kolla_internal_vip_address) }}"
    _kolla_internal_tls: "{{ kolla_enable_tls_internal | default(false) | bool }}"
    _kolla_internal: "http{{ 's' if _kolla_internal_tls else '' }}://{{ _kolla_internal_name }}"
    _kolla_one_vip: >-
      {{ kolla_external_vip_address | default(kolla_internal_vip_address)
         == kolla_internal_vip_address }}
    _kolla_external_name: >-
      {{ kolla_external_fqdn
         | default(_kolla_internal_name if _kolla_one_vip else kolla_external_vip_address) }}
    _kolla_external_tls: >-
      {{ kolla_enable_tls_external | default(_kolla_one_vip and _kolla_internal_tls) | bool }}
    _kolla_proxysql: "{{ enable_proxysql | default(enable_mariadb | default(true)) | bool }}"
    _kolla_shard: "{{ mariadb_default_database_shard_id | default(0) | int }}"

    accel_clouds_file: "{{ _kolla_directory }}/clouds.yaml"
    accel_cloud: kolla-admin-internal
    accel_interface: internal
    accel_region: "{{ openstack_region_name | default('RegionOne') }}"
    accel_keystone_url: "{{ _kolla_internal }}:{{ keystone_internal_port | default(5000) }}/v3"
    accel_ca_file: >-
      {{ _kolla_directory ~ '/certificates/ca/root.crt'
         if kolla_copy_ca_into_containers | default(false) | bool else '' }}

    accel_api_address: "{{ _kolla_address if 'control' in group_names else '127.0.0.1' }}"
    accel_api_url: "{{ _kolla_internal }}:{{ accel_api_port }}"
    accel_api_public_url: >-
      http{{ 's' if _kolla_external_tls else '' }}://{{ _kolla_external_name }}:{{ accel_api_port }}

    accel_database_host: "{{ database_address | default(_kolla_internal_name) }}"
    accel_database_port: "{{ database_port | default(3306) }}"
    accel_database_tls: >-
      {{ database_enable_tls_internal | default(_kolla_internal_tls and _kolla_proxysql) | bool }}
    accel_database_admin_user: >-
      {{ 'root_shard_' ~ _kolla_shard if _kolla_proxysql else database_user | default('root') }}
    accel_database_admin_password: "{{ database_password }}"

    accel_broker_hosts: "{{ groups.rabbitmq | map('extract', hostvars, '_kolla_address') }}"
    accel_broker_tls: "{{ rabbitmq_enable_tls | default(false) | bool }}"
    accel_broker_port: "{{ rabbitmq_port | default(5671 if accel_broker_tls | bool else 5672) }}"
    accel_broker_quorum_queues: true
    accel_broker_management_url: "\
      http{{ 's' if accel_broker_tls | bool else '' }}://\
      {{ accel_broker_hosts[0] }}:{{ rabbitmq_management_port | default(15672) }}"
    accel_broker_admin_user: "{{ rabbitmq_user | default('openstack') }}"
    accel_broker_admin_password: "{{ rabbitmq_password }}"

    # kolla-ansible's inventory may name a node by its address, and Nova uses the machine's name.
    accel_host: "{{ _accel_found.hostname | default(inventory_hostname) }}"
