"""The Ansible module that reads what a host has of accel-agent. Its result holds passwords."""

import json
import socket
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

CONFIG = Path("/etc/accel-agent")
SERVICES = ("accel-api", "accel-conductor", "accel-agent")
UNITS = {
    "systemd": "/etc/systemd/system/%s.service",
    "podman": "/etc/containers/systemd/%s.container",
}


def main():
    module = AnsibleModule({}, supports_check_mode=True)
    files = [*CONFIG.glob("accel-agent.conf"), *CONFIG.glob("accel-agent.conf.d/*.conf")]
    vendors = Path("/sys/bus/pci/devices").glob("*/vendor")
    module.exit_json(
        hostname=socket.gethostname(),
        files={str(f.relative_to(CONFIG)): f.read_text("utf-8", "replace") for f in files},
        applied={file.stem: json.loads(file.read_text()) for file in CONFIG.glob("ansible/*.json")},
        units={
            runtime: [name for name in SERVICES if Path(unit % name).exists()]
            for runtime, unit in UNITS.items()
        },
        drop_ins={
            runtime: sorted(file.name for file in Path(unit % "accel-agent" + ".d").glob("*.conf"))
            for runtime, unit in UNITS.items()
        },
        has_package=Path("/opt/accel-agent/bin/accel-agent").exists(),
        vendors=sorted({file.read_text().strip()[2:] for file in vendors}),
    )


if __name__ == "__main__":
    main()
