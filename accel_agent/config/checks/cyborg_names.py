"""Cyborg's names for its drivers, and for the options that must not be silently ignored here."""

from accel_agent.config.file_reader import Setting

DRIVERS = {
    "huawei_ascend_driver": "pci",
    "inspur_fpga_driver": "fpga",
    "inspur_nvme_ssd_driver": "nvme",
    "intel_fpga_driver": "fpga",
    "intel_nic_driver": "nic",
    "intel_qat_driver": "pci",
    "mdev_driver": "mdev",
    "nvidia_gpu_driver": "gpu",
    "nvme_driver": "nvme",
    "pci_driver": "pci",
    "xilinx_fpga_driver": "fpga",
}
#: Cyborg's options that have another name here, and whose values mean the same.
RENAMED = {
    ("api", "host_ip"): "bind_host",
    ("api", "port"): "bind_port",
    ("agent", "resource_provider_name"): "root_provider",
}
#: Cyborg's options that select devices, and ours for each. They are matched in any section, because
#: in Cyborg the operator chooses the names of some sections.
_SELECTING = {
    "passthrough_whitelist": "[pci] include",
    "exclude_list": "[pci] exclude",
    "enabled_vgpu_types": "[gpu] vgpu_types",
    "enabled_nic_types": "[nic] include",
    "physical_device_mappings": "[nic] physical_networks",
    "function_device_mappings": "[nic] traits",
}
_CONVERT = "`accel-manage cyborg config` converts a whole file"


def misnamed(setting: Setting) -> str | None:
    """The error for a Cyborg option that no service may ignore, such as `[api] port`."""
    if ours := RENAMED.get((setting.section, setting.name)):
        return _refusal(setting, f"[{setting.section}] {ours}")
    is_off = setting.value.lower() in ("false", "no", "off", "0", "")
    if (setting.section, setting.name) == ("api", "enable_ssl_api") and not is_off:
        return f"{setting} is Cyborg's option. accel-api speaks plain HTTP: put a proxy in front"
    return None


def selecting(setting: Setting) -> str | None:
    """The error for a Cyborg option that selects devices, which an agent must not ignore."""
    section, name = setting.section, setting.name
    if (section, name) == ("agent", "enabled_drivers"):
        theirs = next((word for word in setting.value.split(",") if word in DRIVERS), None)
        return theirs and f"{setting}: {theirs} is Cyborg's name for {DRIVERS[theirs]}. {_CONVERT}"
    ours = _SELECTING.get(name)
    if name == "device_addresses":
        ours = "[gpu] vgpu_types" if section.startswith("vgpu_") else "[nic] include"
    elif name == "device_spec":
        ours = {"mdev": "[mdev] types", "nvme": "[nvme] include"}.get(section, "[pci] include")
    # An empty whitelist matters, since it means "offer nothing". Other empty lists have no effect.
    if not ours or not (setting.value or name in ("passthrough_whitelist", "device_spec")):
        return None
    return _refusal(setting, ours)


def _refusal(setting: Setting, ours: str) -> str:
    return f"{setting} is Cyborg's option. Here it is {ours}; {_CONVERT}"
