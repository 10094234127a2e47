"""The agent, conductor and API of accel-agent."""

__version__ = "1.0.0"
