"""Programs that stand in for vendors' tools, and that a test can stall or break."""

import os
from pathlib import Path

from tests.support.processes import VENV_BIN, wait_until

#: Shows the function's ID from the end of the image, as the card would.
FPGACONF = """
card=$(printf %04x:%02x:%02x.%x "$2" "$4" "$6" "$8")
tail -c 32 "$9" > "$ACCEL_ROOT/sys/bus/pci/devices/$card/fpga_region/region0/dfl-port.0/afu_id"
"""


def install_tool(directory, name, script):
    """Each run adds a line with its name and arguments to the file `calls` beside it."""
    tool = Path(directory, name)
    tool.parent.mkdir(exist_ok=True)
    tool.write_text(f'#!/bin/sh\necho "{name} $*" >> "{tool.parent}/calls"\n{script}\n')
    tool.chmod(0o755)
    return tool


class Tool:
    """A program in `directory`. It waits while it is stalled, and then fails or runs `script`."""

    def __init__(self, directory, name, script=""):
        directory = Path(directory)
        self._stalled, self._broken = directory / f"{name}.stalled", directory / f"{name}.broken"
        self._calls, self._name = directory / "calls", name
        self.path = install_tool(
            directory,
            name,
            f'while [ -e "{self._stalled}" ]; do sleep 0.05; done\n'
            f'if [ -e "{self._broken}" ]; then echo "the card is on fire"; exit 5; fi\n{script}',
        )
        self.search_path = os.pathsep.join([str(directory), str(VENV_BIN), os.environ["PATH"]])
        self._calls.touch()

    @property
    def runs(self):
        """How often it has been started."""
        return sum(line.split()[0] == self._name for line in self._calls.read_text().splitlines())

    def stall(self):
        self._stalled.touch()

    def go_on(self):
        self._stalled.unlink(missing_ok=True)

    def break_down(self):
        self._broken.touch()

    def mend(self):
        self._broken.unlink()

    def wait_for_run(self, number=1):
        wait_until(lambda: self.runs >= number, 60, f"run {number} of {self._name}")
