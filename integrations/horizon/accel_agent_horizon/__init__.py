"""Optional pages for Horizon. They call accel-agent's API, and import nothing of accel-agent."""

__version__ = "3.0.0"
