"""How the `openstack` command finds `openstack accel`.

`openstack` imports this module for every command, so nothing slow may be imported here.
"""

import argparse
from typing import Any

#: The name `accelerator` is taken by the stock commands of python-cyborgclient.
API_NAME = "accel"
API_VERSION_OPTION = "os_accel_api_version"
DEFAULT_API_VERSION = "2"
API_VERSIONS = {DEFAULT_API_VERSION: "accel_agent.osc.client.Client"}


def make_client(manager: Any) -> object:
    from accel_agent.osc.client import Client

    return Client(manager.sdk_connection.accelerator)


def build_option_parser(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    return parser
