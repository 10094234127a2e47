"""The cost of one scan with all five drivers, by the number of PCI functions.

python benchmarks/scan.py [FUNCTIONS ...] [--root DIR]
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from accel_drivers import Scanner, open_root
from accel_drivers.testing import Tree, make_scanner

ROUNDS = 21


def build(path: Path, functions: int) -> Path:
    """A server with 8 GPUs, 2 FPGAs, 4 Inferentia chips and a Coral stick, among other things."""
    tree = Tree(path)
    for bus in range(0x10, 0x18):
        tree.set_aer(tree.add_gpu(f"0000:{bus:02x}:00.0"))
    tree.add_fpga("0000:5e:00.0")
    tree.add_fpga("0000:5f:00.0")
    tree.add_neuron("inf1", 4)
    tree.add_edge_tpu()
    tree.add_filler(functions - count_functions(path))
    return path


def count_functions(root: Path) -> int:
    return len(list((root / "sys/bus/pci/devices").iterdir()))


def measure(scanner: Scanner, root: Path) -> None:
    devices = len(scanner.scan(root).devices)
    cpu, wall = [], []
    for _ in range(ROUNDS):
        started = time.process_time(), time.perf_counter()
        scanner.scan(root)
        cpu.append((time.process_time() - started[0]) * 1000)
        wall.append((time.perf_counter() - started[1]) * 1000)
    functions, median = count_functions(root), statistics.median(cpu)
    print(
        f"{functions:9} {devices:8} {median:8.1f} {statistics.median(wall):8.1f} "
        f"{median * 1000 / max(functions, 1):17.1f}"
    )


def import_cost() -> float:
    code = (
        "import time; t = time.process_time(); import accel_drivers; print(time.process_time()-t)"
    )
    runs = (subprocess.check_output([sys.executable, "-c", code]) for _ in range(5))
    return statistics.median(map(float, runs)) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", type=int, default=[600, 6000])
    parser.add_argument("--root", help="measure this root or capture instead of made-up ones")
    args = parser.parse_args()
    scanner = make_scanner()
    print(f"Medians of {ROUNDS} scans.\nfunctions  devices   CPU ms  wall ms  CPU us a function")
    if args.root:
        with open_root(args.root) as root:
            measure(scanner, root)
        return
    for functions in args.functions:
        with tempfile.TemporaryDirectory() as directory:
            measure(scanner, build(Path(directory), functions))
    print(f"import accel_drivers: {import_cost():.0f} ms of CPU")


if __name__ == "__main__":
    main()
