"""Runs in the guest: execute each command that arrives on the virtio port, and send the result."""

import json
import subprocess
from pathlib import Path

with Path("/dev/virtio-ports/shell").open("r+b", buffering=0) as port:
    while line := port.readline():
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", json.loads(line)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        answer = json.dumps([done.returncode, done.stdout.decode(errors="replace")]) + "\n"
        unsent = answer.encode()
        while unsent:
            unsent = unsent[port.write(unsent) :]
