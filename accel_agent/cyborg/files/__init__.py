"""`accel-manage cyborg config`: convert Cyborg's configuration and policy files."""
