PANEL = "accel_hosts"
PANEL_DASHBOARD = "admin"
PANEL_GROUP = "accelerators"
ADD_PANEL = "accel_agent_horizon.panels.AdminHosts"
