"""The project's own options, by group. Drivers and libraries declare theirs."""

import socket
from pathlib import Path

from oslo_config import cfg, types

from accel_drivers import BUILT_IN
from accel_drivers.names import control_in


class _Directory(types.ConfigType):  # type: ignore[type-arg]  # Generic from oslo.config 10.8.
    def __init__(self) -> None:
        super().__init__(type_name="directory")

    def __call__(self, value: str | Path) -> Path:
        return Path(value)

    def _formatter(self, value: object) -> str:
        return str(value)


class _HostName(types.String):
    def __call__(self, value: object) -> str:
        name = str(value)
        if control := control_in(name):
            raise ValueError(f"a host's name has no control characters, such as {control}")
        if not 0 < len(name) <= 255 or "@" in name or " " in name or name != name.strip():
            raise ValueError("a host's name has 1 to 255 characters, and no spaces or '@'")
        return name


DEFAULT: list[cfg.Opt] = [
    cfg.Opt(
        "host",
        type=_HostName(),
        default=socket.gethostname(),
        sample_default="<the machine's host name>",
        help="This host's name, unique in the cloud. It is the `host` of `device@host`.",
    ),
    cfg.IntOpt(
        "bind_timeout",
        default=240,
        min=1,
        help="Seconds that a bind may take, FPGA programming included. Give all services the "
        "same value, and let any proxy in front of the API wait longer. An FPGA's download and "
        "tool together, or a driver's `prepare`, get 85% of it. If its conductor dies, a bind "
        "is given up a minute after this time.",
    ),
]

AGENT: list[cfg.Opt] = [
    cfg.ListOpt(
        "enabled_drivers",
        default=list(BUILT_IN),
        help="The drivers that look for devices.",
    ),
    cfg.Opt(
        "root",
        type=_Directory(),
        default="/",
        help="The directory that holds `sys/`. Change it only to work from a captured tree. "
        "Hardware work then runs in the agent with its own rights and with the real tools on "
        "PATH, so put stand-ins there.",
    ),
    cfg.FloatOpt(
        "interval",
        default=60,
        min=0.1,
        max=86400,
        help="Seconds between passes. A udev event or the conductor starts one sooner.",
    ),
    cfg.StrOpt(
        "root_provider",
        help="The name of this node's provider in Placement, which Nova creates. By default "
        "`host` is tried, then the machine's full and short names.",
    ),
    cfg.FloatOpt(
        "scan_timeout",
        default=30,
        min=0.1,
        help="Seconds after which a driver's scan counts as hung, and so as failed.",
    ),
    cfg.FloatOpt(
        "bind_probe_timeout",
        default=0.5,
        min=0,
        help="Seconds for which a bind waits for a fresh answer about its cards from a probe, "
        "such as NVML. A slower probe is stopped, and the bind goes by its last answer.",
    ),
    cfg.ListOpt(
        "hotplug_subsystems",
        default=["pci", "usb", "mdev", "accel", "fpga", "fpga_region", "neuron_device"],
        help="A udev event in one of these starts a pass. Add the bus of any driver of your own. "
        "With none, changes are seen only every `interval`.",
    ),
    cfg.FloatOpt(
        "settle_time",
        default=2,
        min=0,
        max=30,
        help="Seconds to wait for a device that leaves the bus in normal use, such as an Edge "
        "TPU loading its firmware, before it counts as missing.",
    ),
]

CONDUCTOR: list[cfg.Opt] = [
    cfg.IntOpt(
        "audit_interval",
        default=21600,
        min=1,
        help="Seconds between full audits of a host, which read every provider in Placement "
        "whatever its generation says. Only an audit, or `host sync --full`, finds a provider "
        "that was deleted and made again up to the same generation.",
    ),
    cfg.BoolOpt(
        "pools_by_numa_node",
        default=False,
        help="Offer each pool that spans NUMA nodes by node as well, so that the scheduler filter "
        "of accel-agent-nova can put a guest's CPUs on its cards' nodes. A bind on such a pool "
        "then reads the instance's allocation. Give all conductors the same value.",
    ),
    cfg.IntOpt(
        "probe_passes",
        default=10,
        min=1,
        help="An idle host runs its probes, such as NVML, once in this many passes. A fault that "
        "only a probe shows can go unseen for that long, unless the card is bound or released.",
    ),
    cfg.IntOpt(
        "history_days",
        default=400,
        min=1,
        max=36500,
        help="Days for which the record of an ended attachment is kept. This also limits devices' "
        "histories and `usage list`.",
    ),
    cfg.IntOpt(
        "agent_timeout",
        default=20,
        min=1,
        help="Seconds to wait for an agent before it counts as unreachable. Keep it well below "
        "`rpc_response_timeout`.",
    ),
]

API: list[cfg.Opt] = [
    cfg.HostAddressOpt("bind_host", default="127.0.0.1", help="The address to listen on."),
    cfg.PortOpt(
        "bind_port",
        default=6666,
        help="The port to listen on. The default is Cyborg's. NVIDIA's Fabric Manager has the same "
        "one, so choose another on a host that runs both.",
    ),
    cfg.IntOpt(
        "max_unbound_requests",
        default=1024,
        min=1,
        help="How many unbound accelerator requests one project may have. Each expires after an "
        "hour. Requests that are made at the same moment on several Galera nodes can exceed it.",
    ),
    cfg.FloatOpt(
        "lookup_timeout",
        default=6.0,
        min=0.1,
        help="Seconds for which one answer waits for servers and flavors from Nova. It waits half "
        "as long for projects' names from Keystone. After that it has IDs and a warning.",
    ),
    cfg.StrOpt(
        "transport_url",
        secret=True,
        help="The broker for the API's calls to the conductor; set it for both. With a virtual "
        "host that compute nodes have no access to, they cannot disturb those calls. By default "
        "it is `[DEFAULT] transport_url`.",
    ),
    cfg.StrOpt(
        "auth_strategy",
        default="keystone",
        choices=[
            ("keystone", "Validate tokens as `[keystone_authtoken]` says."),
            (
                "noauth",
                "Trust every caller, for trials. Refused on any address but loopback, and for "
                "proxied requests. The token `admin` is an admin, and `user:project` a member. An "
                "X-Roles header replaces the roles, and any X-Service-Token counts.",
            ),
        ],
        help="How callers are identified.",
    ),
    cfg.ListOpt(
        "service_users",
        default=["nova"],
        help="The Keystone users, by name or ID, whose `service` role counts, in their own token "
        "or in a service token. A name matches in any domain. Any other user's service token gets "
        "a 403.",
    ),
]

METRICS: list[cfg.Opt] = [
    cfg.HostAddressOpt(
        "bind_host",
        default="127.0.0.1",
        help="The address on which Prometheus metrics are served. They need no token, and show "
        "host names.",
    ),
    cfg.PortOpt("conductor_port", help="The conductor's port for metrics. By default, none."),
    cfg.PortOpt("agent_port", help="The agent's port for metrics. By default, none."),
]

_NEEDS_DROP_IN = "Needs the systemd drop-in `hardware.conf`."

HARDWARE: list[cfg.Opt] = [
    cfg.BoolOpt(
        "manage_mdevs",
        default=False,
        help="Create an mdev for each bound vGPU, again after a reboot, and remove it after the "
        "unbind. Otherwise Nova creates mdevs, and nothing removes them. Each unit has a fixed "
        "mdev UUID. An mdev is removed once no guest has it open and, if the agent is in the "
        "group libvirt, so is Nova's definition of it. Other tools' mdevs are never touched, and "
        f"count as reserved. {_NEEDS_DROP_IN}",
    ),
    cfg.BoolOpt(
        "program_fpgas",
        default=False,
        help=f"Load images from Glance into FPGAs. Set `[glance]` too. {_NEEDS_DROP_IN}",
    ),
    cfg.IntOpt(
        "max_image_size",
        default=1024,
        min=1,
        help="The largest FPGA image, in MiB. It is downloaded to the agent's private /tmp, and "
        "must match Glance's hash.",
    ),
    cfg.ListOpt(
        "image_owners",
        default=[],
        help="The IDs of projects whose images may be chosen by `accel:function_id`. Public "
        "images always may. Any tenant can label an image, so no others count. The agent takes "
        "the newest active one whose header has that function and fits the card, and tries at "
        "most 20.",
    ),
    cfg.ListOpt(
        "reset_drivers",
        default=[],
        help="The devices that are reset between tenants. Each entry is a driver (gpu), a "
        "selector (10de:2684), or both (gpu:10de). A selector that matches nothing is no warning, "
        f"so one file can serve a fleet. {_NEEDS_DROP_IN}",
    ),
    cfg.MultiStrOpt(
        "clean_command",
        default=[],
        help="`devices=command`: a command that cleans those devices between tenants, before any "
        "reset. Name the devices as in reset_drivers. The option may be repeated, and the entry "
        "that names a device most closely wins. Two cleaners are shipped: "
        "`builtin:cuda-overwrite` overwrites most of an NVIDIA GPU's memory, and needs the drop-in "
        "`cuda.conf` too; `builtin:load-image PATH` loads that file into an FPGA. Any other "
        "command runs without a shell, with the address as its last argument, and exits with 0 if "
        "the device is clean. Its last line of output goes into history. The address is the "
        "one that the tenant had. The command gets ACCEL_DEVICE (the name), ACCEL_VENDOR_ID, "
        "ACCEL_PRODUCT_ID and ACCEL_ROOT and, like all tools, only PATH, LD_LIBRARY_PATH, TMPDIR "
        "and XILINX_XRT of the agent's environment. If it has a `#`, or ends in `,` or `;`, put "
        f"all of `devices=command` in quotes. {_NEEDS_DROP_IN}",
    ),
    cfg.ListOpt(
        "driver_work",
        default=[],
        help="The drivers that may prepare their devices for each instance and release them "
        "afterwards, as `nvme` erases a drive. A device that needs such work is withheld until "
        "its driver is listed. If the work fails, the device is withheld until an operator clears "
        "it, and the driver's `release` then runs. A bind that the driver refuses without touching "
        "the device withholds nothing. Bound devices are prepared again when the agent starts, and "
        f"a failure then shows as a failed attachment and is retried. {_NEEDS_DROP_IN}",
    ),
    cfg.FloatOpt(
        "clean_timeout",
        default=600,
        min=0.1,
        help="Seconds after which a cleaning command or a driver's release is killed, and counts "
        "as failed.",
    ),
    cfg.StrOpt(
        "libvirt_uri",
        sample_default="qemu:///system",
        help="Where the agent finds the devices that domains name, attaches USB devices, and "
        "removes the definitions that Nova leaves for mdevs. By default it uses qemu:///system "
        "where libvirt-python and the socket allow it, and only if `[agent] root` is /.",
    ),
]

GROUPS: dict[str, list[cfg.Opt]] = {
    "DEFAULT": DEFAULT,
    "agent": AGENT,
    "hardware": HARDWARE,
    "conductor": CONDUCTOR,
    "api": API,
    "metrics": METRICS,
}
