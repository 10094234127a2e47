---
# Copy this file, and change it for your cloud. roles/settings/defaults/main.yml has all variables.
accel_controllers:
  hosts:
    controller-1.example.com:
      accel_api_address: 192.0.2.11

accel_nodes:
  hosts:
    # The names are those of `openstack hypervisor list`.
    compute-1.example.com:
    compute-2.example.com:
      accel_config: |
        [nvme]
        include = 144d:a80a

        [hardware]
        driver_work = nvme

all:
  vars:
    ansible_pipelining: true
    accel_keystone_url: https://keystone.example.com:5000/v3
    accel_api_url: https://accel.example.com
    accel_database_host: db.example.com
    accel_broker_hosts: [rabbit.example.com]
    accel_broker_management_url: https://rabbit.example.com:15671
    accel_broker_admin_user: admin
    # Or encrypt these two with ansible-vault.
    accel_database_admin_password: "{{ lookup('env', 'DATABASE_ADMIN_PASSWORD') }}"
    accel_broker_admin_password: "{{ lookup('env', 'BROKER_ADMIN_PASSWORD') }}"
