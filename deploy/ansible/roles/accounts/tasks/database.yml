---
- name: Log in to MariaDB as its admin
  module_defaults:
    group/community.mysql.all:
      login_host: "{{ accel_database_host }}"
      login_port: "{{ accel_database_port }}"
      login_user: "{{ accel_database_admin_user }}"
      login_password: "{{ accel_database_admin_password }}"
      ca_cert: "{{ accel_ca_file if accel_database_tls | bool and accel_ca_file else omit }}"
      check_hostname: "{{ true if accel_database_tls | bool else omit }}"
  block:
    - name: Make the database
      community.mysql.mysql_db:
        name: accel

    - name: Make the database's user
      community.mysql.mysql_user:
        name: accel
        host: "%"
        password: "{{ accel_database_password or _accel_secrets.database }}"
        priv: accel.*:ALL
        column_case_sensitive: true
