#!/usr/bin/env python3
"""Check whether Placement grants one unit to several claims that arrive together.

It needs only Python and a Placement that may be written to, so use a test instance. It deletes
what it creates. The exit status is 1 if a unit was granted twice, and 2 if the check failed.
"""

import argparse
import json
import os
import sys
import threading
import urllib.error
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from uuid import uuid4


class Placement:
    def __init__(self, url: str, token: str) -> None:
        self._url = url.rstrip("/")
        self._headers = {
            "X-Auth-Token": token,
            "OpenStack-API-Version": "placement 1.39",
            "Content-Type": "application/json",
            "Accept": "application/json",
        }

    def call(self, method: str, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self._url + path, data, self._headers, method=method)
        with urllib.request.urlopen(request, timeout=120) as response:
            return json.loads(response.read() or "null")

    def add_provider(self, resource_class: str, total: int, parent: str | None = None) -> str:
        uuid = str(uuid4())
        provider = {"name": f"double-grant-{uuid}", "uuid": uuid, "parent_provider_uuid": parent}
        self.call("POST", "/resource_providers", provider)
        body = {
            "resource_provider_generation": 0,
            "inventories": {resource_class: {"total": total}},
        }
        self.call("PUT", f"/resource_providers/{uuid}/inventories", body)
        return uuid

    def claim(self, resources: dict[str, dict[str, int]]) -> str | None:
        """Claim as a new consumer, as Nova's scheduler does. Returns it, or None after a 409."""
        consumer = str(uuid4())
        body = {
            "allocations": {uuid: {"resources": amounts} for uuid, amounts in resources.items()},
            "consumer_generation": None,
            "consumer_type": "INSTANCE",
            "project_id": "double-grant",
            "user_id": "double-grant",
        }
        try:
            self.call("PUT", f"/allocations/{consumer}", body)
        except urllib.error.HTTPError as error:
            if error.code == 409:
                return None
            raise
        return consumer


def race(placement: Placement, host: str, claims: int) -> int:
    """How many units of a new card with one unit are in use after the simultaneous claims."""
    card = placement.add_provider("PGPU", 1, parent=host)
    together = threading.Barrier(claims)

    def claim(_: int) -> str | None:
        together.wait()
        return placement.claim({host: {"VCPU": 1}, card: {"PGPU": 1}})

    try:
        with ThreadPoolExecutor(claims) as pool:
            list(pool.map(claim, range(claims)))
        return int(placement.call("GET", f"/resource_providers/{card}/usages")["usages"]["PGPU"])
    finally:
        remove(placement, card)


def remove(placement: Placement, provider: str) -> None:
    path = f"/resource_providers/{provider}"
    for consumer in placement.call("GET", f"{path}/allocations")["allocations"]:
        placement.call("DELETE", f"/allocations/{consumer}")
    placement.call("DELETE", path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="The token is read from OS_TOKEN.")
    parser.add_argument("url", help="Placement's endpoint, such as http://127.0.0.1:8778")
    parser.add_argument("--rounds", type=int, default=25, help="By default, 25")
    parser.add_argument("--claims", type=int, default=4, help="In each round. By default, 4")
    args = parser.parse_args()
    if args.rounds < 1 or args.claims < 2:
        parser.error("a race needs at least 1 round and 2 claims")
    placement = Placement(args.url, os.environ.get("OS_TOKEN", "admin"))
    try:
        host = placement.add_provider("VCPU", 1024)
        try:
            # This creates the project and the user, so that the claims race only for the card.
            placement.claim({host: {"VCPU": 1}})
            used = Counter(race(placement, host, args.claims) for _ in range(args.rounds))
        finally:
            remove(placement, host)
    except (OSError, ValueError) as error:
        print(f"A call to {args.url} failed: {error}", file=sys.stderr)
        return 2
    for units, rounds in sorted(used.items()):
        print(f"{units} of 1 in use: {rounds} of {args.rounds} rounds")
    return int(max(used) > 1)


if __name__ == "__main__":
    sys.exit(main())
