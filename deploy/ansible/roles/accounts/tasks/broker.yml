---
- name: Log in to RabbitMQ as its admin
  vars:
    _accel_management: "{{ accel_broker_management_url | urlsplit }}"
    _accel_broker_login:
      login_protocol: "{{ _accel_management.scheme }}"
      login_host: "{{ _accel_management.netloc | regex_replace(':[0-9]+$', '') }}"
      login_port: "{{ _accel_management.port or (443 if _accel_management.scheme == 'https' else 80) }}"
      login_user: "{{ accel_broker_admin_user }}"
      login_password: "{{ accel_broker_admin_password }}"
  module_defaults:
    community.rabbitmq.rabbitmq_vhost: "{{ _accel_broker_login }}"
    community.rabbitmq.rabbitmq_user: "{{ _accel_broker_login }}"
  block:
    # Agents use the first. The API's calls go through the second, out of their reach.
    - name: Make the virtual hosts
      community.rabbitmq.rabbitmq_vhost:
        name: "{{ item }}"
      loop: [accel, accel-api]
      when: _accel_is_controller

    # The next task revokes what it does not list, such as a virtual host for notifications.
    - name: Read the permissions that the controllers' user has
      ansible.builtin.uri:
        url: "{{ _accel_management.scheme }}://{{ _accel_management.netloc }}/api/users/{{ _accel_user }}/permissions"
        url_username: "{{ accel_broker_admin_user }}"
        url_password: "{{ accel_broker_admin_password }}"
        force_basic_auth: true
        ca_path: "{{ accel_ca_file or omit }}"
        status_code: [200, 404]
      register: _accel_granted
      check_mode: false
      when: _accel_is_controller

    - name: Make the controllers' user in RabbitMQ
      community.rabbitmq.rabbitmq_user:
        user: "{{ _accel_user }}"
        password: "{{ _accel_secrets.broker }}"
        # Over HTTP, the module can change a password only by making the user anew.
        force: "{{ _accel_secrets.are_new }}"
        permissions: "{{ _accel_ours + _accel_others }}"
      vars:
        _accel_ours:
          - { vhost: accel, configure: .*, write: .*, read: .* }
          - { vhost: accel-api, configure: .*, write: .*, read: .* }
        _accel_others: >-
          {{ (_accel_granted.json if _accel_granted.status == 200 else [])
             | rejectattr('vhost', 'in', ['accel', 'accel-api'])
             | map('dict2items') | map('rejectattr', 'key', '==', 'user') | map('items2dict') }}
      when: _accel_is_controller

    - name: Make each node's user in RabbitMQ, which reads only that node's queues
      community.rabbitmq.rabbitmq_user:
        user: "{{ _accel_user }}"
        password: "{{ _accel_secrets.broker }}"
        force: "{{ _accel_secrets.are_new }}"
        permissions:
          - vhost: accel
            configure_priv: ^({{ _accel_own }})$
            write_priv: ^({{ _accel_own }}|amq\.default)$
            read_priv: ^({{ _accel_own }})$
        topic_permissions:
          - vhost: accel
            exchange: accel-agent
            write_priv: ^accel-(reports|probe)$
            read_priv: ^({{ _accel_topic }})$
      vars:
        _accel_topic: \Qaccel-agent.{{ accel_host }}\E
        _accel_own: accel-agent|{{ _accel_topic }}|reply_[0-9a-f]+
      when: not _accel_is_controller
