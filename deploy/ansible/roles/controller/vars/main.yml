---
_accel_part: controller
_accel_services: [accel-conductor, accel-api]
_accel_installed: "{{ _accel_services | intersect(_accel_found.units[accel_runtime]) }}"
