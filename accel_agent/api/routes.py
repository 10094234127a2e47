"""Every route, with its policy rule, query and body. The OpenAPI description is made from these."""

from accel_agent.api import health, openapi, versions
from accel_agent.api.accel import (
    audit,
    capacity,
    capacity_plan,
    compute_driver,
    explain,
    flavors,
    history,
    hosts,
    inventory,
    maintenance,
    profile_changes,
    profile_check,
    profile_writer,
    status,
    usage,
)
from accel_agent.api.http.call import Call, Json
from accel_agent.api.http.route import Route
from accel_agent.api.v2 import attributes, deployables, devices, profiles, request_patch, requests


def _describe(call: Call) -> Json:
    return openapi.describe([*PUBLIC, *GUARDED], call.base_url.removesuffix("/v2"))


_PAGED = ("limit", "marker")
_REQUESTS = "/accelerator_requests"

# Each route has its method, path, handler and policy rule on one line, and the rest on the next.
# fmt: off

#: The routes that need no token.
PUBLIC = [
    Route("GET", "/", versions.root, None,
          "List the API's versions"),
    Route("GET", "/v2", versions.version, None,
          "Show the range of microversions"),
    Route("GET", "/healthcheck", health.check, None,
          "Check that the database can be written"),
    Route("HEAD", "/healthcheck", health.check, None,
          "Check that the database can be written"),
]

#: The routes that need a token. Each is served with and without `/v2` before its path.
GUARDED = [
    # Cyborg's v2 API.
    Route("GET", "/devices", devices.index, "device:read",
          "List devices", query=(*devices.FILTERS, *_PAGED)),
    Route("GET", "/devices/{device}", devices.show, "device:read",
          "Show a device"),
    Route("POST", "/devices/{device}/disable", devices.disable, "device:disable",
          "Disable a device", 204),
    Route("POST", "/devices/{device}/enable", devices.enable, "device:disable",
          "Enable a device", 204),

    Route("GET", "/deployables", deployables.index, "deployable:read",
          "List deployables", query=(*deployables.FILTERS, *_PAGED)),
    Route("GET", "/deployables/{device}", deployables.show, "deployable:read",
          "Show a deployable"),
    Route("PATCH", "/deployables/{device}/program", deployables.program, "deployable:program",
          "Load an image into an FPGA", body=deployables.ProgramPatch),
    Route("PATCH", "/deployables/{device}/program/{repeated}", deployables.program,
          "deployable:program",
          "Load an image into an FPGA, by openstacksdk's path", body=deployables.ProgramPatch),

    Route("GET", "/attributes", attributes.index, "attribute:read",
          "List attributes", query=(*attributes.FILTERS, *_PAGED)),
    Route("POST", "/attributes", attributes.create, "attribute:write",
          "Give a deployable an attribute", 201, body=attributes.NewAttribute),
    Route("GET", "/attributes/{attribute}", attributes.show, "attribute:read",
          "Show an attribute"),
    Route("DELETE", "/attributes/{attribute}", attributes.delete, "attribute:write",
          "Delete an attribute that an operator created", 204),

    Route("GET", "/device_profiles", profiles.index, "profile:read",
          "List device profiles", query=("name", *_PAGED)),
    Route("POST", "/device_profiles", profiles.create, "profile:write",
          "Create a device profile", 201, body=profiles.OneNewProfile),
    Route("DELETE", "/device_profiles", profiles.delete_many, "profile:write",
          "Delete all of the named device profiles, or none", 204, query=("value", "force")),
    Route("GET", "/device_profiles/{profile}", profiles.show, "profile:read",
          "Show a device profile"),
    Route("DELETE", "/device_profiles/{profile}", profiles.delete, "profile:write",
          "Delete a device profile", 204, query=("force",)),

    Route("GET", _REQUESTS, requests.index, "request:read",
          "List accelerator requests", query=(*requests.FILTERS, *_PAGED)),
    Route("POST", _REQUESTS, requests.create, "request:write",
          "Create a request for each unit of a device profile", 201, body=requests.NewRequests),
    Route("PATCH", _REQUESTS, requests.patch, "request:bind",
          "Bind or unbind accelerator requests", 202, body=request_patch.Patches),
    Route("DELETE", _REQUESTS, requests.delete_many, "request:write",
          "Delete the named requests, or an instance's", 204, query=("arqs", "instance")),
    Route("GET", _REQUESTS + "/{request}", requests.show, "request:read",
          "Show an accelerator request"),
    Route("PATCH", _REQUESTS + "/{request}", requests.patch, "request:bind",
          "Bind or unbind one accelerator request", 202, body=request_patch.Patches),
    Route("DELETE", _REQUESTS + "/{request}", requests.delete, "request:write",
          "Delete an accelerator request", 204),

    # The routes of `openstack accel`.
    Route("GET", "/accel/status", status.show, "inventory:read",
          "Say whether all is well, and list what needs a person"),

    Route("GET", "/accel/devices", inventory.list_devices, "inventory:read",
          "List devices with their holders", query=(*inventory.DEVICE_FILTERS, *_PAGED)),
    Route("GET", "/accel/devices/{device}", inventory.show_device, "inventory:read",
          "Show all that is known of a device", query=("names",)),
    Route("DELETE", "/accel/devices/{device}", inventory.purge, "device:purge",
          "Delete a device and its resource provider"),
    Route("GET", "/accel/devices/{device}/history", history.of_device, "history:read",
          "List what happened to a device", query=history.FILTERS),
    Route("POST", "/accel/devices/{device}/disable", maintenance.disable_device, "device:disable",
          "Disable a device", body=maintenance.DisableOne),
    Route("POST", "/accel/devices/{device}/enable", maintenance.enable_device, "device:disable",
          "Enable a device", body=maintenance.EnableOne),
    Route("POST", "/accel/devices/{device}/clear", maintenance.clear_device, "device:clear",
          "End a device's fault, or vouch for its data", body=maintenance.ClearOne),
    Route("POST", "/accel/devices/{device}/clean", maintenance.clean_device, "device:clean",
          "Erase a device with its host's cleaner", body=maintenance.CleanOne),

    Route("POST", "/accel/maintenance/disable", maintenance.disable_many, "device:disable",
          "Disable the devices that names and filters choose", body=maintenance.DisableMany),
    Route("POST", "/accel/maintenance/enable", maintenance.enable_many, "device:disable",
          "Enable the devices that names and filters choose", body=maintenance.EnableMany),
    Route("POST", "/accel/maintenance/clear", maintenance.clear_many, "device:clear",
          "Clear the devices that names and filters choose", body=maintenance.ClearMany),
    Route("POST", "/accel/maintenance/clean", maintenance.clean_many, "device:clean",
          "Erase the devices that names and filters choose", body=maintenance.ManyDevices),

    Route("GET", "/accel/hosts", hosts.index, "inventory:read",
          "List hosts", query=("named", "needs_operator", *_PAGED)),
    Route("GET", "/accel/hosts/{host}", hosts.show, "inventory:read",
          "Show a host, with what its drivers skipped"),
    Route("DELETE", "/accel/hosts/{host}", hosts.delete, "host:delete",
          "Delete a host, its devices and their resource providers"),
    Route("POST", "/accel/hosts/{host}/disable", maintenance.disable_host, "host:disable",
          "Disable all devices of a host", body=maintenance.DisableOne),
    Route("POST", "/accel/hosts/{host}/enable", maintenance.enable_host, "host:disable",
          "Enable a host", body=maintenance.EnableOne),
    Route("POST", "/accel/hosts/{host}/clear", hosts.clear, "host:clear",
          "Vouch for a silent host's cards, or accept that the host was reinstalled"),
    Route("POST", "/accel/hosts/{host}/identify", hosts.identify, "host:clear",
          "Say whether a host was renamed or is a clone", body=hosts.IdentifyHost),
    Route("POST", "/accel/hosts/{host}/sync", hosts.sync, "host:sync",
          "Make a host's agent run a pass", body=hosts.SyncHost),

    Route("GET", "/accel/capacity", capacity.index, "inventory:read",
          "Count the units that are used, withheld and free", query=(*capacity.FILTERS, *_PAGED)),
    Route("POST", "/accel/capacity/plan", capacity_plan.plan, "inventory:read",
          "Find hosts on which several instances fit together", body=capacity_plan.Wanted),
    Route("GET", "/accel/requests", inventory.list_requests, "inventory:read",
          "List requests with their devices", query=(*inventory.REQUEST_FILTERS, *_PAGED)),
    Route("GET", "/accel/audit", audit.index, "inventory:read",
          "List the requests and allocations that disagree", query=("host", *_PAGED)),
    Route("POST", "/accel/audit/free", audit.free, "audit:free",
          "Delete those of the named requests that are leftovers", body=audit.FreeRequests),

    Route("GET", "/accel/profiles", profile_check.index, "profile:check",
          "List device profiles, with how many instances of each could boot now",
          query=("quick", *_PAGED)),
    Route("POST", "/accel/profiles", profile_writer.create, "profile:write",
          "Create a device profile from groups or a model", 201, body=profile_writer.NamedTerms),
    Route("GET", "/accel/profiles/{profile}", profile_changes.show, "profile:read",
          "Show a device profile, in the form that PUT takes back"),
    Route("PUT", "/accel/profiles/{profile}", profile_changes.put, "profile:write",
          "Create or change a device profile", query=("dry_run",),
          body=profile_changes.WantedProfile),
    Route("DELETE", "/accel/profiles/{profile}", profiles.delete_and_tell, "profile:write",
          "Delete a device profile, and answer with its name", query=("force",)),
    Route("GET", "/accel/profiles/{profile}/flavors", profile_writer.flavors, "profile:read",
          "Show the extra specs with which a flavor asks for a device profile"),
    Route("GET", "/accel/profiles/{profile}/fit", profile_check.show, "profile:check",
          "Say how many instances of a device profile could boot now, or why none could"),

    Route("GET", "/accel/instances", usage.held, "usage:read",
          "List the units that instances hold, with their health",
          query=(*usage.HELD_FILTERS, *_PAGED)),
    Route("GET", "/accel/instances/{instance}", explain.show, "instance:explain",
          "Explain what happened to an instance's accelerators", slashes=True),
    Route("GET", "/accel/usage", usage.index, "usage:read",
          "Add up the time for which projects held units", query=(*usage.FILTERS, *_PAGED)),
    Route("GET", "/accel/flavors", flavors.index, "profile:check",
          "List the flavors with accelerators, and whether each can boot now", query=_PAGED),

    # The routes of accel-agent-nova's compute driver.
    Route("PUT", "/accel/compute_drivers/{node}", compute_driver.note, "compute_driver:call",
          "Say that a compute node runs our compute driver", 204, body=compute_driver.Running),
    Route("PUT", "/accel/compute_drivers/{node}/instances/{instance}", compute_driver.bind,
          "compute_driver:call",
          "Bind what an instance has allocated on a compute node", body=compute_driver.Allocated),

    Route("GET", "/accel/openapi.json", _describe, "openapi:read",
          "Describe this API in OpenAPI 3.1"),
]
# fmt: on
