"""What tools/dashboard runs: Horizon on loopback, over the sample hosts and a real Keystone."""

import argparse
import contextlib
import logging
import signal
import socket
import tempfile
from pathlib import Path

from tests.horizon.sample_cloud import SampleCloud
from tests.support.horizon import Horizon
from tests.support.keystone import PASSWORD, Keystone
from tests.support.placement import Placement
from tests.support.processes import LOOPBACK


def main():
    parser = argparse.ArgumentParser(prog="tools/dashboard", description=__doc__.partition(": ")[2])
    parser.add_argument("--port", type=int, default=0, help="Horizon's port; by default a free one")
    parser.add_argument("--empty", action="store_true", help="start with no host and no profile")
    args = parser.parse_args()
    try:
        socket.create_server((LOOPBACK, args.port)).close()
    except (OSError, OverflowError) as error:
        parser.error(f"cannot listen on port {args.port}: {error}")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)

    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="accel-")))
        logging.basicConfig(filename=directory / "accel.log", level=logging.INFO)
        print("Starting Keystone and Placement.", flush=True)
        keystone = stack.enter_context(Keystone("dashboard"))
        placement = stack.enter_context(Placement())
        cloud = stack.enter_context(SampleCloud(keystone, placement, directory))
        cloud.start(keystone.accelerator_port)
        if not args.empty:
            cloud.fill()
        cloud.run_in_background()
        print("Starting Horizon, which first compiles its styles.", flush=True)
        horizon = stack.enter_context(Horizon(keystone, port=args.port))
        print(
            f"\nHorizon is at {horizon.url}/\n"
            f"  As an operator, sign in as admin with the password {PASSWORD}\n"
            f"  As a tenant, sign in as demo with the password {PASSWORD}\n\n"
            "The hosts, flavors and instances are made up, and there is no Nova.\n"
            f"Keystone is at {keystone.url}, and the API at {keystone.accelerator_url}.\n"
            "Press Ctrl-C to stop. Nothing is kept.",
            flush=True,
        )
        while True:
            signal.pause()


if __name__ == "__main__":
    main()
