---
_accel_package:
  release: "{{ _accel_plan.release }}"
  extras: >-
    {{ (['metrics'] + ['mysql'] * _accel_is_controller + ['libvirt', 'nvidia'] * _accel_is_node)
       | join(',') }}
