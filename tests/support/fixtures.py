"""For fixtures whose neighbour this machine may lack."""

import contextlib
import os

import pytest

from tests.support.processes import MissingService

IN_CI = os.environ.get("CI") == "true"


@contextlib.contextmanager
def skip_if_missing():
    try:
        yield
    except MissingService as missing:
        if IN_CI:
            pytest.fail(f"{missing}; CI may not skip a service", pytrace=False)
        pytest.skip(str(missing))


def serve(server_class, *args):
    with skip_if_missing(), server_class(*args) as server:
        yield server
