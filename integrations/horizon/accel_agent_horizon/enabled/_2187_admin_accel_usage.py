PANEL = "accel_usage"
PANEL_DASHBOARD = "admin"
PANEL_GROUP = "accelerators"
ADD_PANEL = "accel_agent_horizon.panels.AdminUsage"
