"""Read CPU time, memory and counters from outside the measured processes."""

import contextlib
import os
import time
from collections import Counter
from pathlib import Path

import psutil

PROBE = Path(__file__).with_name("probe")
MIB = 2**20


class Meter:
    """One role, such as the conductors. Start its processes with `env`, then `watch` them."""

    def __init__(self, directory):
        self._directory = Path(directory)
        self._directory.mkdir(parents=True)
        self.env = {"PYTHONPATH": PROBE, "BENCH_COUNTERS": self._directory}
        self._leaders = set()
        self._seconds = {}

    def watch(self, process):
        self._leaders.add(process.pid)
        return process

    def processes(self):
        """Those that are watched, with their descendants and the daemons that they forked."""
        found = set()
        for process in psutil.process_iter():
            with contextlib.suppress(OSError, psutil.Error):
                if os.getsid(process.pid) in self._leaders:
                    found.add(process)
                if process.pid in self._leaders:
                    # PostgreSQL's backends and Erlang's helpers have sessions of their own.
                    found.update(process.children(recursive=True))
        return found

    def cpu(self):
        """Seconds so far. Call it before killing a process, whose time is then kept."""
        for process in self.processes():
            with contextlib.suppress(OSError, psutil.Error):
                times = process.cpu_times()
                children = times.children_user + times.children_system
                self._seconds[process] = process_time(process.pid) + children
        return sum(self._seconds.values())

    def counts(self):
        return Counter({file.name: file.stat().st_size for file in self._directory.iterdir()})

    def memory(self):
        """In MiB. `pss` shares each page out among the processes that map it."""
        sizes = [process.memory_full_info() for process in self.processes()]
        return {
            "processes": len(sizes),
            "rss": sum(size.rss for size in sizes) / MIB,
            "pss": sum(size.pss for size in sizes) / MIB,
        }


def process_time(pid):
    """From the clock that clock_getcpuclockid(3) names. /proc counts only in steps of 10 ms."""
    return time.clock_gettime(~pid << 3 | 2)


def read(meters):
    """For {role: Meter}, a Counter with keys such as `agent.cpu` and `conductor.sql`."""
    reading = Counter()
    for role, meter in meters.items():
        reading[f"{role}.cpu"] = meter.cpu()
        reading.update({f"{role}.{name}": count for name, count in meter.counts().items()})
    return reading


def total_cpu(cost):
    return cost["agent.cpu"] + cost["conductor.cpu"] + cost["placement.cpu"]
