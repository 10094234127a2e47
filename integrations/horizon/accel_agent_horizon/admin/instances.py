"""The instances of all projects."""

from accel_agent_horizon import instances

urlpatterns = instances.patterns()
