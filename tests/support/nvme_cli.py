"""Drives of a made-up machine, and an `nvme` on the PATH that reaches them.

The drives are `nvme_controller`'s model. `install` puts a stand-in for nvme-cli in front of it, and
`RealNvmeCli` the machine's own.
"""

import json
import os
import shutil
import socketserver
import struct
import subprocess
import sys
import threading
import uuid
from pathlib import Path

from tests.support import nvme_controller
from tests.support.nvme_controller import DEFAULTS, READ_ONLY
from tests.support.processes import MissingService

_HERE = Path(__file__).parent
#: The two structures of nvme_ioctl.c.
_REQUEST, _REPLY = struct.Struct("=7I4096s4096s"), struct.Struct("=i4096s")


class Drive:
    """The test's side. State is kept apart from the node, which comes and goes with the driver."""

    def __init__(self, tree, serial, **state):
        self._tree, self._file = tree, tree.path / f"drives/{serial}.json"
        tree.write(self._file, json.dumps({**DEFAULTS, "sn": serial, **state}))

    def connect(self, number):
        for node in (f"nvme{number}", f"nvme{number}n1"):
            self._tree.write(f"dev/{node}", self._file)

    def __getitem__(self, name):
        return json.loads(self._file.read_text())[name]

    def set(self, **state):
        with nvme_controller.state_of(self._file) as stored:
            stored.update(state)

    def fill(self):
        """Write to all of it, as a tenant could before it rearranged the namespaces."""
        self.set(dirty=list(range(self["extents"])), log={**self["log"], "unwritten": 0})

    @property
    def writes(self):
        return [call for call in self["calls"] if call.split()[0] not in READ_ONLY]


def install(directory, monkeypatch, release="2.3"):
    """Make `nvme` a stand-in for this release of nvme-cli."""
    program = f'"{sys.executable}" -SE "{_HERE}/nvme_stand_in.py" {release}'
    install_script(directory, monkeypatch, f'exec {program} "$@"')


def install_script(directory, monkeypatch, line):
    directory.mkdir(exist_ok=True)
    (new := directory / "nvme.new").write_text(f"#!/bin/sh\n{line}\n")
    new.chmod(0o755)
    new.replace(directory / "nvme")
    monkeypatch.setenv("PATH", str(directory), prepend=":")
    # Even on a loaded machine, an operator's call then waits for each check that it starts.
    monkeypatch.setattr("accel_agent.agent.agent._PROBE_WAIT", 120)


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        admin, *fields, node, data = _REQUEST.unpack(self.rfile.read(_REQUEST.size))
        path = os.fsdecode(node.partition(b"\0")[0])
        self.wfile.write(_REPLY.pack(*nvme_controller.submit(path, *fields, data, bool(admin))))


class RealNvmeCli:
    """The installed nvme-cli, with a preloaded library that sends its ioctls to the model."""

    def __init__(self, directory):
        self._program = shutil.which("nvme", path=f"{os.environ['PATH']}:/usr/sbin")
        if not (self._program and shutil.which("gcc")):
            raise MissingService(
                "needs nvme-cli and a compiler: apt install nvme-cli gcc libc6-dev"
            )
        self._library, self._name = directory / "nvme_ioctl.so", f"nvme-model-{uuid.uuid4()}"
        source = _HERE / "nvme_ioctl.c"
        subprocess.run(["gcc", "-shared", "-fPIC", "-o", self._library, source], check=True)

    def __enter__(self):
        self._server = socketserver.UnixStreamServer(f"\0{self._name}", _Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.1], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def install(self, directory, monkeypatch):
        variables = f'LD_PRELOAD="{self._library}" NVME_MODEL={self._name}'
        install_script(directory, monkeypatch, f'{variables} exec "{self._program}" "$@"')
