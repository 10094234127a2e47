"""Only who can read the database can make the API's calls to the conductor."""

import functools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

from accel_agent.common.errors import Conflict, Unavailable
from accel_agent.config import loading
from accel_agent.db import secrets
from accel_agent.db.models import Secret
from accel_agent.rpc import interfaces
from accel_agent.rpc.messages import PROTOCOL
from accel_agent.rpc.signing import MAX_AGE, Signatures
from accel_agent.rpc.transport import OPERATIONS_TOPIC, Broker, Caller, Endpoint
from accel_drivers.testing import Tree
from tests.support.cloud import unique
from tests.support.services import Services


class Link:
    """An API and a conductor, which notes what it does. `sent` has each call as JSON."""

    def __init__(self):
        self.key, self.reads, self.now = "first", 0, 1000
        self.sent, self.done, self.spent = [], [], {}
        self.start_api()
        self.start_conductor()

    def start_api(self):
        signatures = Signatures(self._read_key, self._spend, lambda: 1000)
        self.api = Caller(functools.partial(signatures.send, self.deliver), PROTOCOL)

    def start_conductor(self):
        signatures = Signatures(self._read_key, self._spend, lambda: self.now)
        self._endpoint = Endpoint(interfaces.Operations, self, signatures)

    def deliver(self, *call):
        self.sent.append(json.dumps(call))
        method, *rest = json.loads(self.sent[-1])
        return getattr(self._endpoint, method)(*rest)

    def __getattr__(self, method):
        return lambda *arguments: self.done.append((method, *arguments))

    def _spend(self, nonce, keep_until):
        is_new = nonce not in self.spent
        self.spent[nonce] = keep_until
        return is_new

    def _read_key(self):
        self.reads += 1
        return self.key


def test_each_side_reads_the_key_once_and_not_at_its_start():
    link = Link()
    assert link.reads == 0
    for _ in range(3):
        link.api.set_host_disabled("a", "風扇")
    assert (link.reads, link.done) == (2, [("set_host_disabled", "a", "風扇")] * 3)


@pytest.mark.parametrize("restart", [Link.start_api, Link.start_conductor])
def test_the_side_that_kept_running_finds_a_new_key(restart):
    link = Link()
    link.api.clear_host("a")
    link.key = "second"
    restart(link)

    link.api.clear_host("b")
    link.api.clear_host("c")

    assert ([host for _, host in link.done], link.reads) == (["a", "b", "c"], 4)


@pytest.mark.parametrize(
    "change",
    [
        {"method": "delete_host"},
        {"arguments": ["b"]},
        {"nonce": "another"},
        {"nonce": None},
        *({"signed_at": time} for time in (1001, None, "1000")),
        *({"signature": signature} for signature in (None, "", "\xe9", 7, ["a"])),
    ],
    ids=str,
)
def test_a_changed_call_is_refused(change):
    link = Link()
    link.api.clear_host("a")
    method, envelope, arguments = json.loads(link.sent[0])
    call = {"method": method, "arguments": arguments, **envelope} | change

    reply = link.deliver(call.pop("method"), call, call.pop("arguments"))

    assert (reply["error_code"], len(link.done)) == ("bad_signature", 1)


@pytest.mark.parametrize(("sign", "word"), [(1, "ago"), (-1, "ahead")])
def test_clocks_may_differ_but_a_call_goes_stale(sign, word):
    link = Link()
    link.now += sign * MAX_AGE
    link.api.clear_host("a")
    link.now += sign

    assert link.deliver(*json.loads(link.sent[0]))["error"] == "Unavailable"
    with pytest.raises(Unavailable, match=f"{MAX_AGE + 1} s {word}.*clocks"):
        link.api.clear_host("a")
    assert len(link.done) == 1


def test_an_error_keeps_its_code_and_one_from_rpc_1_0_has_none():
    def refuse(host):
        raise Conflict("no", "some_code")

    link = Link()
    link.clear_host = refuse
    link.start_conductor()
    older = Caller(lambda *call: {"error": "Conflict", "message": "no"}, "1.0")

    for caller, code in [(link.api, "some_code"), (older, None)]:
        with pytest.raises(Conflict) as caught:
            caller.clear_host("a")
        assert caught.value.error_code == code


def test_all_who_ask_at_once_get_one_key(database_url, tmp_path):
    together = threading.Barrier(4)

    def ask(database):
        together.wait()
        return secrets.signing_key(database)

    with Services(tmp_path, "", database_url, "") as services, ThreadPoolExecutor(4) as pool:
        [key] = set(pool.map(ask, [services.database] * 4))
    assert len(bytes.fromhex(key)) == 32


def test_a_node_s_configuration_cannot_disable_a_host(placement, transport_url, tmp_path):
    host, tree = unique(), Tree(tmp_path / "root")
    root = placement.create_root(host)
    tree.add_gpu("0000:3b:00.0")

    def reserved():
        return placement.tree(root)[f"gpu_0000:3b:00.0@{host}"].inventories["PGPU"]["reserved"]

    with Services(tmp_path, transport_url, f"sqlite:///{tmp_path}/db", placement.url) as services:
        conductor = services.conductor()
        agent = services.agent(host, tree.path)
        agent.wait_for_log("Serving RPC")
        api = services.operations()
        api.sync_host(host, False)

        with closing(Broker(loading.read_files([str(agent.config_file)]))) as node:
            unsigned = Caller(node._sender("the conductor", OPERATIONS_TOPIC, 60), PROTOCOL)
            for caller in (unsigned, node.operations(Signatures(lambda: "a guess", None))):
                with pytest.raises(Unavailable, match="not signed with the database's key"):
                    caller.set_host_disabled(host, "mischief")
        api.sync_host(host, False)
        assert reserved() == 0
        assert "refused a call of set_host_disabled" in conductor.log

        # A second API makes a new key, which the conductor and then the first API must find.
        services.database.transact(lambda session: session.execute(sa.delete(Secret)))
        services.operations().sync_host(host, False)
        api.set_host_disabled(host, "repairs")
        assert reserved() == 1
