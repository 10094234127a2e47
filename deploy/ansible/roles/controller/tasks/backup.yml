---
- name: Save the database on this machine
  delegate_to: localhost
  run_once: true
  vars:
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    # The database holds the key that signs the API's calls.
    - name: Make a private directory for backups
      ansible.builtin.file:
        path: "{{ accel_backup_dir }}"
        state: directory
        mode: "0700"

    - name: Dump the database
      community.mysql.mysql_db:
        name: accel
        state: dump
        target: "{{ accel_backup_dir }}/accel-{{ now(utc=true, fmt='%Y%m%dT%H%M%SZ') }}.sql"
        single_transaction: true
        login_host: "{{ accel_database_host }}"
        login_port: "{{ accel_database_port }}"
        login_user: accel
        login_password: "{{ accel_database_password or _accel_secrets.database }}"
        ca_cert: "{{ accel_ca_file if accel_database_tls | bool and accel_ca_file else omit }}"
      when: not ansible_check_mode
