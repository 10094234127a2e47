PANEL = "accel_flavors"
PANEL_DASHBOARD = "project"
PANEL_GROUP = "accelerators"
ADD_PANEL = "accel_agent_horizon.panels.ProjectFlavors"
