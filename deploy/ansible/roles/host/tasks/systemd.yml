---
- name: Install the checkout's wheel
  when: not ansible_check_mode
  vars:
    _accel_dist: "{{ _accel_checkout }}/dist/{{ _accel_plan.release }}"
    _accel_wheel: "{{ query('fileglob', _accel_dist ~ '/*.whl') | first }}"
  block:
    - name: Build the wheel on this machine
      ansible.builtin.command:
        argv:
          - "{{ ansible_playbook_python }}"
          - -m
          - build
          - --no-isolation
          - --outdir={{ _accel_dist }}
          - "{{ _accel_checkout }}"
        creates: "{{ _accel_dist }}/*.whl"
      delegate_to: localhost
      # The first host builds it, and the others find it there.
      throttle: 1
      vars:
        ansible_become: false
        ansible_python_interpreter: "{{ ansible_playbook_python }}"

    - name: Copy the wheel to the host
      ansible.builtin.copy:
        src: "{{ _accel_wheel }}"
        dest: /opt/accel-agent/
        mode: "0644"
        directory_mode: "0755"

    # pip keeps an installed package of the same version, even if it is another build. So where
    # there is one, it is replaced afterwards.
    - name: Install the wheel, its commands and its users
      ansible.builtin.shell:
        cmd: |
          set -e
          umask 022
          cd /opt/accel-agent
          test -x bin/pip || {{ accel_python | quote }} -m venv /opt/accel-agent
          bin/pip install {{ _accel_index }} './{{ _accel_wheel | basename }}[{{ _accel_package.extras }}]'
          {% if _accel_found.has_package %}
          bin/pip install --no-index --no-deps --force-reinstall ./{{ _accel_wheel | basename }}
          {% endif %}
          for command in accel accel-agent accel-api accel-conductor accel-manage; do
              ln -sf "/opt/accel-agent/bin/$command" /usr/local/bin/
          done
          rm ./*.whl
          install -D -m 0644 /dev/stdin /etc/sysusers.d/accel-agent.conf <<'END'
          {{ lookup('file', _accel_checkout ~ '/etc/systemd/sysusers.conf') }}
          END
          systemd-sysusers /etc/sysusers.d/accel-agent.conf
      vars:
        _accel_index: "{{ '--no-index --find-links ' ~ accel_wheelhouse | quote if accel_wheelhouse else '' }}"
      changed_when: true
