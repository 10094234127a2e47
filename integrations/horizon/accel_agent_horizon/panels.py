"""The entries of Horizon's menu. `urls` names the module that has the panel's pages."""

import horizon
from openstack_auth import utils


class _Panel(horizon.Panel):
    # Horizon hides the panel, and refuses its pages, unless the user's region has this service.
    permissions: tuple[object, ...] = ("openstack.services.accelerator",)


class _AdminPanel(_Panel):
    # Horizon opens its Admin dashboard to anyone if one of the policy rules for it is undefined.
    # Our API would still refuse, but members would have a menu of pages that only show errors.
    permissions = (*_Panel.permissions, tuple(utils.get_admin_permissions()))


class ProjectFlavors(_Panel):
    name, slug, urls = "Flavors", "accel_flavors", "project.flavors"


class ProjectInstances(_Panel):
    name, slug, urls = "Instances", "accel_instances", "project.instances"


class ProjectUsage(_Panel):
    name, slug, urls = "Usage", "accel_usage", "project.usage"


class AdminStatus(_AdminPanel):
    name, slug, urls = "Status", "accel_status", "admin.status"


class AdminCapacity(_AdminPanel):
    name, slug, urls = "Capacity", "accel_capacity", "admin.capacity"


class AdminHosts(_AdminPanel):
    name, slug, urls = "Hosts", "accel_hosts", "admin.hosts"


class AdminDevices(_AdminPanel):
    name, slug, urls = "Devices", "accel_devices", "admin.devices"


class AdminInstances(_AdminPanel):
    name, slug, urls = "Instances", "accel_instances", "admin.instances"


class AdminProfiles(_AdminPanel):
    name, slug, urls = "Profiles", "accel_profiles", "admin.profiles"


class AdminUsage(_AdminPanel):
    name, slug, urls = "Usage", "accel_usage", "admin.usage"
