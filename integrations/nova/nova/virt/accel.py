"""The module in which Nova looks for `[DEFAULT] compute_driver = accel.Driver`."""
