"""`openstack accel server move` and `host drain`, which move guests by shelving them."""
