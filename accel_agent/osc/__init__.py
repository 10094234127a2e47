"""The plugin behind `openstack accel`."""
