"""The module in which Nova looks for `[DEFAULT] compute_driver = accel.Driver`."""

from accel_agent_nova.driver import Driver as Driver
