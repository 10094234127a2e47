"""Run the `openstack` command many times for the price of importing it once.

Each line of input is JSON: the arguments, the environment, and the files for the two output
streams. A fork runs the command's own entry point, and its exit status is printed.
"""

import gc
import json
import os
import sys
from importlib.metadata import entry_points


def run(main, arguments, variables, outputs):
    os.environ.update(variables)
    for descriptor, path in enumerate([os.devnull, *outputs]):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT | os.O_TRUNC), descriptor)
    sys.argv = ["openstack", *arguments]
    try:
        status = main()
    except SystemExit as stop:
        status = stop.code
    sys.stdout.flush()
    os._exit(status or 0)


if __name__ == "__main__":
    main = entry_points(group="console_scripts")["openstack"].load()
    gc.freeze()
    for line in sys.stdin:
        if not (child := os.fork()):
            run(main, *json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
