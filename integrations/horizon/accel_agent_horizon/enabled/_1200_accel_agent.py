FEATURE = "accel_agent"
ADD_INSTALLED_APPS = ["accel_agent_horizon"]
EXTRA_TABS = {
    "openstack_dashboard.dashboards.project.instances.tabs.InstanceDetailTabs": (
        "accel_agent_horizon.instance_tab.AcceleratorsTab",
    ),
    "openstack_dashboard.dashboards.admin.instances.tabs.AdminInstanceDetailTabs": (
        "accel_agent_horizon.instance_tab.AcceleratorsTab",
    ),
}
