"""The usage of all projects."""

from accel_agent_horizon import usage

urlpatterns = usage.patterns()
