"""The files to copy into Horizon's openstack_dashboard/local/enabled/."""
