"""The instances of the current project."""

from accel_agent_horizon import instances

urlpatterns = instances.patterns()
