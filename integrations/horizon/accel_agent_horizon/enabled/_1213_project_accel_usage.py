PANEL = "accel_usage"
PANEL_DASHBOARD = "project"
PANEL_GROUP = "accelerators"
ADD_PANEL = "accel_agent_horizon.panels.ProjectUsage"
