"""What Nova and the operators do meanwhile, through the API. Each device is used only once."""

import contextlib
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import requests

from benchmarks.fleet.cloud import DEVICES, device_name
from tests.support.cloud import new_uuid
from tests.support.placement import PlacementClient

PAUSE = 1.0
PATIENCE = 300
PROFILE = "one-gpu"
#: The last card of each host is left for pulling.
USABLE_CARDS = DEVICES - 1


@dataclass
class Operation:
    kind: str
    phase: str
    host: str
    device: str
    #: From the first try until the API said that it was done.
    seconds: float | None = None
    tries: int = 0
    #: The instance, for a bind.
    instance: str | None = None
    problem: str | None = None


class Traffic:
    """Starts a bind or a disable every second that `phase` is set, however slow the answers."""

    def __init__(self, fleet):
        self._fleet = fleet
        self.phase = None
        self.operations = []
        self._free = [
            (host.name, device_name(at)) for host in fleet.hosts for at in host.cards[:USABLE_CARDS]
        ]
        #: The hosts whose devices Placement offers: those that are neither new nor silent.
        self.open_hosts = set()
        self._futures = []
        self._random = random.Random(0)
        self._pool = ThreadPoolExecutor(PATIENCE)
        self._stopped = threading.Event()
        profile = {"name": PROFILE, "groups": [{"resources:PGPU": "1"}]}
        fleet.api.call("POST", "/device_profiles", [profile])
        self._starter = threading.Thread(target=self._start_operations, daemon=True)
        self._starter.start()

    def busy(self):
        return sum(not future.done() for future in self._futures)

    def close(self):
        self._stopped.set()
        self._starter.join()
        self._pool.shutdown(wait=False)

    def _start_operations(self):
        while not self._stopped.wait(PAUSE):
            offered = [each for each in self._free if each[0] in self.open_hosts]
            if (phase := self.phase) and offered:
                host, device = self._random.choice(offered)
                self._free.remove((host, device))
                kind = ("bind", "disable")[len(self.operations) % 2]
                self.operations.append(operation := Operation(kind, phase, host, device))
                self._futures.append(self._pool.submit(self._carry_out, operation))

    def _carry_out(self, operation):
        # A client of its own, since a requests session is not for several threads.
        placement = PlacementClient(self._fleet.stack.placement.url)
        try:
            name = f"{operation.device}@{operation.host}"
            [provider] = placement.get("/resource_providers", name=name)["resource_providers"]
            work = self._bind if operation.kind == "bind" else self._disable
            work(operation, placement, provider["uuid"])
        except Exception as error:
            operation.problem = repr(error)

    def _bind(self, operation, placement, provider):
        api, instance = self._fleet.api, new_uuid()
        if not placement.claim(instance, {provider: {"PGPU": 1}}):
            raise RuntimeError("Placement does not offer it")
        place = {"hostname": operation.host, "device_rp_uuid": provider, "instance_uuid": instance}
        patch = [{"op": "add", "path": f"/{name}", "value": to} for name, to in place.items()]
        made = []

        def attempt():
            # As Nova does after a failed bind, whose outcome it cannot know.
            if made:
                with _unless_gone():
                    api.call("DELETE", f"/accelerator_requests/{made[-1]}")
            reply = api.call("POST", "/accelerator_requests", {"device_profile_name": PROFILE})
            made.append(reply["arqs"][0]["uuid"])
            api.call("PATCH", "/accelerator_requests", {made[-1]: patch})

        self._insist(operation, attempt)
        operation.instance = instance

    def _disable(self, operation, placement, provider):
        path, body = f"/accel/devices/{provider}/disable", {"reason": "benchmark"}
        effect = self._insist(operation, lambda: self._fleet.api.call("POST", path, body))
        # One that is only stored is checked at the end, as all are.
        if effect["applied"]:
            stock = placement.get(f"/resource_providers/{provider}/inventories/PGPU")
            if stock["reserved"] < stock["total"]:
                raise RuntimeError("the API said that it was applied, and Placement offers it")

    def _insist(self, operation, attempt):
        """Only the answer 503, which says to try again, is excused."""
        started = time.monotonic()
        while True:
            operation.tries += 1
            try:
                result = attempt()
            except requests.HTTPError as error:
                excused = error.response.status_code == 503
                if not excused or time.monotonic() - started > PATIENCE or self._stopped.wait(1):
                    raise
            else:
                operation.seconds = time.monotonic() - started
                return result


@contextlib.contextmanager
def _unless_gone():
    try:
        yield
    except requests.HTTPError as error:
        if error.response.status_code != 404:
            raise
