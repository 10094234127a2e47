---
_accel_part: agent
_accel_services: [accel-agent]
