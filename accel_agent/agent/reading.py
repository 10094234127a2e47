"""One reading of the host's hardware, before and after the probes' answers are known."""

from collections.abc import Mapping
from pathlib import Path

from accel_agent.hardware.manager import Hardware
from accel_drivers import Scanner, Sysfs, probes
from accel_drivers.model import Scan


class Reading:
    """A pass scans before it hears from the conductor, which keeps the probes' last answers."""

    def __init__(self, scanner: Scanner, root: Path, hardware: Hardware) -> None:
        self._sysfs = Sysfs(root)
        self._scan = scanner.reader(self._sysfs)
        self._hardware = hardware
        unanswered = probes.FromMemory(self._sysfs, {})
        #: The scan without any probe's answer. It may be used to withhold, but never to offer.
        self.bare = hardware.amend(self._scan(unanswered))
        #: What the drivers want their probes to find out, by the probe's name.
        self.questions = dict(unanswered.questions)

    def completed(self, answers: Mapping[str, probes.Answer]) -> Scan:
        if not self.questions:
            return self.bare
        return self._hardware.amend(self._scan(probes.FromMemory(self._sysfs, answers)), again=True)
