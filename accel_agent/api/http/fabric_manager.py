"""Keep the API off the port of NVIDIA's Fabric Manager, whose default is 127.0.0.1:6666 too."""

import re
from collections.abc import Collection
from pathlib import Path

CONFIG = Path("/usr/share/nvidia/nvswitch/fabricmanager.cfg")
DEFAULT_PORT = 6666
REMEDY = "set [api] bind_port to another port, and change the catalog's endpoint or proxy to match"


def needs(addresses: Collection[str], port: int) -> bool:
    """Whether this host's Fabric Manager is set up to serve partitions on this port.

    If the API took the port first, Fabric Manager would fail, and every pooled GPU with it.
    """
    try:
        text = CONFIG.read_text(errors="replace")
    except OSError:
        return False
    options = dict(re.findall(r"^[ \t]*(\w+)[ \t]*=[ \t]*(\S+)", text, re.MULTILINE))
    if options.get("FABRIC_MODE", "0") == "0" or "FM_CMD_UNIX_SOCKET_PATH" in options:
        return False
    overlapping = {options.get("FM_CMD_BIND_INTERFACE", "127.0.0.1"), "0.0.0.0", "::"}
    is_same_port = options.get("FM_CMD_PORT_NUMBER", str(DEFAULT_PORT)) == str(port)
    return is_same_port and not overlapping.isdisjoint(addresses)
