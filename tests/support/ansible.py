"""Runs Ansible from an environment of its own, which also sees the packages of the tests' one."""

import json
import os
import re
import site
import subprocess
import sys
from dataclasses import dataclass

from tests.support.processes import CHECKOUT, LOOPBACK

PLAYBOOKS = CHECKOUT / "deploy/ansible"
#: The first has no collections, and is installed in a fraction of the second's time.
REQUIREMENTS = {
    "ansible-core": ["ansible-core>=2.19,<2.20"],
    "ansible": ["-r", "deploy/ansible/requirements.txt", "ansible-lint"],
}


@dataclass(frozen=True)
class Run:
    status: int
    output: str

    @property
    def changed(self):
        """The number of tasks that changed something, by host."""
        recap = re.findall(r"^(\S+) +: ok=\d+ +changed=(\d+)", self.output, re.MULTILINE)
        return {host: int(count) for host, count in recap}


class Ansible:
    """All that it writes on this machine is in `directory`, which is also its home."""

    def __init__(self, name, directory, checkout=CHECKOUT):
        environment = CHECKOUT / f".venv-{name}"
        command = [sys.executable, CHECKOUT / "tools/make_venv.py", "--no-compile", environment]
        subprocess.run([*command, *REQUIREMENTS[name]], check=True)
        self.bin, self.directory = environment / "bin", directory
        # Its own packages come first, since its pins differ.
        path = [checkout, *environment.glob("lib/python*/site-packages"), *site.getsitepackages()]
        self.variables = {
            "PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(directory),
            "LANG": "C.UTF-8",
            "PYTHONPATH": os.pathsep.join(map(str, path)),
            "ANSIBLE_HOME": str(directory),
            "ANSIBLE_REMOTE_TMP": f"{directory}/tmp",
            "ANSIBLE_ROLES_PATH": f"{checkout}/deploy/ansible/roles",
            "ANSIBLE_PIPELINING": "1",
            # Ansible would otherwise ask its workers for results a thousand times a second.
            "ANSIBLE_CONFIG": str(directory / "ansible.cfg"),
            "no_proxy": f"{LOOPBACK},localhost",
        }
        (directory / "ansible.cfg").write_text("[defaults]\ninternal_poll_interval = 0.05\n")

    def write(self, name, data):
        """JSON is YAML too."""
        (file := self.directory / name).write_text(json.dumps(data, default=str))
        return file

    def run(self, program, *arguments, check=True, cwd=None):
        log = self.directory / f"{len(list(self.directory.glob('*.log')))}.log"
        with log.open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            command = [self.bin / program, *map(str, arguments)]
            status = subprocess.call(
                command, env=self.variables, cwd=cwd or self.directory, **streams
            )
        text = log.read_text()
        assert not (check and status), f"{program} exited with {status}:\n{text[-6000:]}"
        return Run(status, text)
