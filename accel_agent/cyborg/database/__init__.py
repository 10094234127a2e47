"""`accel-manage cyborg import`: take over Cyborg's records and providers."""
