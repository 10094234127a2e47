"""The handlers below /v2/accel, which `openstack accel` calls."""
