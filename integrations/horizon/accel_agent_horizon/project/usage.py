"""The usage of the current project."""

from accel_agent_horizon import usage

urlpatterns = usage.patterns()
