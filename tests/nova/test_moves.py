"""`server move` and `host drain` on unmodified Nova, run by an admin of another project."""

import contextlib
import io
import itertools
import json
import shlex
from types import SimpleNamespace

import openstack
import pytest
from osc_lib.exceptions import CommandError

from accel_agent.osc.client import Client
from accel_agent.osc.moves.commands import Drain, Move
from tests.cli.conftest import OpenStack
from tests.nova.support import allocated, boot, handed_over
from tests.support.cloud import unique
from tests.support.constants import FPGA, PGPU, THIRD_GPU, VGPU
from tests.support.processes import VENV_BIN, wait_until
from tests.support.tools import Tool

CHIPS = {"resources:CUSTOM_INFERENTIA": 3}
slow = pytest.mark.slow


def run(nova, command, line, after=lambda call: None):
    """Run a command in this process. `after` sees each call that changed something."""
    connection = openstack.connection.Connection(session=nova.keystone.session("admin"))

    def watch(proxy):
        def request(url, method, **arguments):
            response = send(url, method, **arguments)
            if method != "GET" and not url.endswith("/plan"):
                is_action = url.endswith("/action")
                after(next(iter(arguments["json"])) if is_action else f"{method} {url}")
            return response

        send, proxy.request = proxy.request, request

    for proxy in (connection.compute, connection.placement, connection.accelerator):
        watch(proxy)
    clients = SimpleNamespace(sdk_connection=connection, accel=Client(connection.accelerator))
    app = SimpleNamespace(client_manager=clients, stdout=io.StringIO(), stderr=io.StringIO())
    instance, error = command(app, None), None
    try:
        instance.take_action(instance.get_parser("").parse_args([*shlex.split(line), "-f", "json"]))
    except CommandError as raised:
        error = str(raised)
    rows = json.loads(app.stdout.getvalue() or "[]")
    results, notes = {r["id"]: r["result"] for r in rows}, " ".join(r["note"] for r in rows)
    return SimpleNamespace(results=results, notes=notes, error=error, said=app.stderr.getvalue())


def never(call):
    pytest.fail(f"nothing was to be changed, but there was {call}")


def once(wanted, do):
    """An `after` that acts at the first such call."""
    pending = [do]
    return lambda call: call == wanted and pending and pending.pop()()


def switch(accel, host, action, tag="test"):
    accel.call("POST", f"/accel/hosts/{host.name}/{action}", {"tag": tag})


def tags(accel, host):
    devices = accel.call("GET", f"/accel/devices?host={host.name}")["devices"]
    return {tag for device in devices for tag in device["tags"]}


@pytest.fixture
def tenant(nova, accel):
    """Boots a tenant's servers on the first host, and deletes them afterwards."""
    source, target = accel.hosts
    servers = []

    def boot_on_source(*groups, flavor=None, **fields):
        [service] = nova.call("GET", f"/os-services?host={target.compute.host}")["services"]
        path = f"/os-services/{service['id']}"
        nova.call("PUT", path, {"status": "disabled"})
        server = nova.boot(flavor, **fields) if flavor else boot(nova, accel, *groups, **fields)
        nova.call("PUT", path, {"status": "enabled"})
        servers.append(server["id"])
        assert (server["status"], accel.host_of(server)) == ("ACTIVE", source)
        return server["id"]

    yield boot_on_source
    for server_id in servers:
        if nova.request("GET", f"/servers/{server_id}").ok:
            nova.delete(server_id, "admin")
    for host in accel.hosts:
        for tag in tags(accel, host):
            switch(accel, host, "enable", tag)


def assert_settled(nova, accel, server_id, host, status="ACTIVE"):
    """The server has this host's devices alone, and nothing of its move is left."""
    server = nova.server(server_id)
    assert (server["status"], accel.host_of(server), server["tags"]) == (status, host, [])
    handed_over(nova, accel, server | {"status": "ACTIVE"})
    assert len(nova.placement.allocations(server_id)) == 1 + len(allocated(nova, server_id, host))
    assert not any(f"move-{server_id}" in tags(accel, each) for each in accel.hosts)


def test_a_host_is_drained_with_the_real_command(nova, accel, tenant, tmp_path):
    source, target = accel.hosts
    running, stopped = tenant(PGPU, name="trainer"), tenant(CHIPS, name="night job")
    nova.act(stopped, "os-stop", until="SHUTOFF")

    with contextlib.closing(OpenStack(VENV_BIN, {}, tmp_path)) as command:
        command.cloud = nova.keystone.variables()
        done = command.run(f"accel host drain {source.name}")

    assert sorted(done.stdout.splitlines()) == [
        f"night job ({stopped}): moved to {target.compute.host}.",
        f"trainer ({running}): moved to {target.compute.host}.",
    ]
    assert "[2/2] " in done.stderr
    assert_settled(nova, accel, running, target)
    assert_settled(nova, accel, stopped, target, "SHUTOFF")
    assert (tags(accel, source), source.candidates("PGPU")) == ({"drain"}, [])
    assert handed_over(nova, accel, nova.act(running, "reboot", {"type": "HARD"}))


@slow
def test_a_drain_changes_nothing_unless_all_fit_together(nova, accel, tenant):
    source, target = accel.hosts
    first, second, plain = tenant(PGPU), tenant(PGPU), tenant(flavor=nova.create_flavor())
    assert run(nova, Move, f"{first} --dry-run", never).results == {first: "would move"}
    assert run(nova, Move, f"{second} --dry-run", never).results == {second: "would move"}

    done = run(nova, Drain, f"{source.compute.node} --dry-run", never)
    assert sorted(done.results.values()) == ["left", "refused", "would move"]
    done = run(nova, Drain, source.compute.host.upper(), never)
    assert sorted(done.results.values()) == ["left", "not tried", "refused"]
    assert done.error == "1 guest could not be moved"
    assert "together with the other guests" in done.notes
    assert f"openstack server migrate --live-migration --wait {plain}" in done.notes

    done = run(nova, Drain, f"{source.name} --keep-going")
    assert (sorted(done.results.values()), bool(done.error)) == (["left", "moved", "refused"], True)
    [moved] = (each for each in (first, second) if done.results[each] == "moved")
    assert_settled(nova, accel, moved, target)
    nova.delete(moved)
    done = run(nova, Drain, source.name)
    assert (sorted(done.results.values()), done.error) == (["left", "moved"], None)


@slow
def test_what_a_move_refuses_and_what_force_allows(nova, accel, tenant):
    source, target = accel.hosts
    body = {"name": unique(), "vcpus": 1, "ram": 64, "disk": 1, "OS-FLV-EXT-DATA:ephemeral": 2}
    flavor = nova.call("POST", "/flavors", {"flavor": body})["flavor"]["id"]
    specs = {"extra_specs": {"accel:device_profile": accel.create_profile(PGPU)}}
    nova.call("POST", f"/flavors/{flavor}/os-extra_specs", specs)
    name = "a (b)* [é"
    server, twin = tenant(flavor=flavor, name=name), tenant(VGPU, name=name)

    assert f"give one of {twin} {server}" in run(nova, Move, f"'{name}'", never).error
    assert "no server has the name" in run(nova, Move, "a", never).error
    assert "no compute node" in run(nova, Move, f"{server} --host nowhere", never).error
    done = run(nova, Move, f"{server} --host {source.name}", never)
    assert (done.results, done.error) == ({server: "unchanged"}, None)
    nova.delete(twin)
    nova.act(server, "pause", until="PAUSED")
    nova.call("POST", f"/servers/{server}/action", {"lock": None}, "demo")
    done = run(nova, Move, f"'{name}'", never)
    assert "would lose its ephemeral disk of 2 GB and its memory" in done.notes

    assert run(nova, Move, f"{server} --force --host {target.name}").results == {server: "moved"}
    assert_settled(nova, accel, server, target, "SHUTOFF")
    assert nova.server(server)["locked"]


@slow
def test_a_pinned_zone_and_a_server_group_are_checked_first(nova, accel, tenant):
    source, target = accel.hosts
    body = {"server_group": {"name": "pair", "policy": "affinity"}}
    group = nova.call("POST", "/os-server-groups", body, "demo")["server_group"]["id"]
    flavor = nova.create_flavor(accel.create_profile(VGPU))
    body = {"name": "pair", "flavorRef": flavor, "imageRef": nova.image_id, "networks": "none"}
    body = {"server": body, "os:scheduler_hints": {"group": group}}
    pair = []
    for _ in range(2):
        pair.append(nova.call("POST", "/servers", body, "demo")["server"]["id"])
        nova.wait_for(pair[-1], "ACTIVE")
    assert "with the other members" in run(nova, Move, pair[0], never).notes
    for server in pair:
        nova.delete(server)

    pinned = tenant(PGPU, availability_zone="nova")
    body = {"aggregate": {"name": unique(), "availability_zone": "west"}}
    path = f"/os-aggregates/{nova.call('POST', '/os-aggregates', body)['aggregate']['id']}"
    nova.call("POST", f"{path}/action", {"add_host": {"host": target.compute.host}})
    done = run(nova, Move, pinned, never)
    nova.call("POST", f"{path}/action", {"remove_host": {"host": target.compute.host}})
    nova.call("DELETE", path)
    assert f"pinned to the zone nova, and {target.compute.host} is in west" in done.notes
    assert accel.host_of(nova.server(pinned)) is source


def cut_off_after(count, also=lambda call: None):
    calls = itertools.count(1)

    def after(call):
        also(call)
        if next(calls) == count:
            raise KeyboardInterrupt

    return after


@slow
def test_a_move_that_is_cut_off_after_any_call_is_finished_by_the_next(nova, accel, tenant):
    server = tenant(PGPU)
    nova.act(server, "os-stop", until="SHUTOFF")
    # A stopped guest's move marks, disables, shelves, unshelves, stops, enables and unmarks.
    for count, host in zip(range(1, 8), itertools.cycle(accel.hosts[::-1])):
        line = f"{server} --host {host.name}"
        with pytest.raises(KeyboardInterrupt):
            run(nova, Move, line, cut_off_after(count))
        assert run(nova, Move, f"{line} --dry-run", never).error is None
        assert run(nova, Move, line).error is None
        assert_settled(nova, accel, server, host, "SHUTOFF")


@slow
def test_a_drain_finds_the_guest_that_it_left_on_no_host(nova, accel, tenant):
    source, target = accel.hosts
    server = tenant(PGPU)
    with pytest.raises(KeyboardInterrupt):
        run(nova, Drain, source.name, cut_off_after(4))
    wait_until(lambda: not nova.server(server)["OS-EXT-SRV-ATTR:host"], 60, "the offload")
    assert tags(accel, source) == {"drain", f"move-{server}"}

    assert run(nova, Drain, source.name).results == {server: "moved"}
    assert_settled(nova, accel, server, target)


@slow
def test_a_guest_that_its_tenant_has_unshelved_meanwhile_is_not_stopped(nova, accel, tenant):
    server = tenant(PGPU)
    nova.act(server, "os-stop", until="SHUTOFF")
    with pytest.raises(KeyboardInterrupt):
        run(nova, Move, server, cut_off_after(3))
    wait_until(lambda: not nova.server(server)["OS-EXT-SRV-ATTR:host"], 60, "the offload")
    switch(accel, accel.hosts[0], "disable")
    nova.act(server, "unshelve")

    assert run(nova, Move, server).results == {server: "moved"}
    assert_settled(nova, accel, server, accel.hosts[1])


@slow
@pytest.mark.parametrize("cut", [None, 7, 8, 9])
def test_a_guest_that_no_host_takes_returns_to_the_drained_one(nova, accel, tenant, cut):
    """Calls 7 to 9 enable its card, enable its host, and unshelve it there."""
    source, target = accel.hosts
    server = tenant(PGPU)
    nova.act(server, "os-stop", until="SHUTOFF")
    lose_target = once("shelve", lambda: switch(accel, target, "disable"))
    if cut:
        with pytest.raises(KeyboardInterrupt):
            run(nova, Drain, source.name, cut_off_after(cut, lose_target))

    done = run(nova, Drain, source.name, (lambda call: None) if cut else lose_target)
    assert done.results[server] in ("returned", "refused")
    assert done.error
    assert_settled(nova, accel, server, source, "SHUTOFF")
    assert cut or (done.results[server], tags(accel, source)) == ("returned", {"drain"})


@slow
def test_a_failed_bind_leaves_no_claim_on_the_other_host(nova, accel, tenant):
    source, target = accel.hosts
    server = tenant(PGPU, VGPU)
    done = run(
        nova,
        Move,
        f"{server} --host {target.name}",
        once("shelve", lambda: target.tree.remove(THIRD_GPU)),
    )
    target.tree.add_gpu(THIRD_GPU)
    accel.sync(target)

    assert done.results == {server: "returned"}
    assert_settled(nova, accel, server, source)


@slow
def test_a_guest_whose_card_nobody_cleans_stays_shelved_until_a_later_run(nova, accel, tenant):
    source, target = accel.hosts
    server, card = tenant({"resources:FPGA": 1}), f"fpga_{FPGA}"
    assert "no cleaner will erase" in run(nova, Move, f"{server} --dry-run", never).notes

    done = run(nova, Move, server, once("shelve", lambda: switch(accel, target, "disable")))
    assert (done.results, bool(done.error)) == ({server: "shelved"}, True)
    assert "--data-erased" in done.notes
    assert tags(accel, source) == {f"move-{server}"}

    accel.clear(source, card, data_erased=True)
    assert source.candidates("FPGA") == []
    assert run(nova, Move, server).results == {server: "returned"}
    assert_settled(nova, accel, server, source)
    nova.delete(server)
    accel.clear(source, card, data_erased=True)


@slow
def test_a_return_waits_for_the_cleaner(nova, accel, tenant):
    source, target = accel.hosts
    cleaner = Tool(accel.fpgaconf.path.parent, "blank-fpga")
    source.agent.kill()
    source.start_agent(sections={"hardware": {"clean_command": f"fpga={cleaner.path}"}})
    source.agent.wait_for_log("Serving RPC")
    server, card = tenant({"resources:FPGA": 1}), f"fpga_{FPGA}"
    cleaner.stall()
    lose_target = once("shelve", lambda: switch(accel, target, "disable"))

    done = run(nova, Move, f"{server} --timeout 15", lose_target)
    assert "still waiting for its cards to be cleaned after 15 s" in done.notes
    cleaner.go_on()
    assert run(nova, Move, server).results == {server: "returned"}

    assert_settled(nova, accel, server, source)
    nova.delete(server)
    wait_until(lambda: not accel.holds(source, card), 60, "the cleaning")
    source.agent.kill()
    source.start_agent()
    source.agent.wait_for_log("Serving RPC")


@slow
def test_a_flavor_that_asks_for_its_cards_directly_moves_too(nova, accel, tenant):
    specs = {"accel_agent:profile": accel.create_profile(PGPU), "resources_accel0:PGPU": "1"}
    server = tenant(flavor=nova.create_flavor(extra_specs=specs))

    assert run(nova, Drain, accel.hosts[0].name).results == {server: "moved"}
    assert allocated(nova, server, accel.hosts[1]) == {f"gpu_{THIRD_GPU}": {"PGPU": 1}}


@slow
def test_a_guest_that_is_deleted_while_it_moves_leaves_no_hold(nova, accel, tenant):
    server = tenant(PGPU)

    def delete():
        nova.wait_for(server, "SHELVED_OFFLOADED")
        nova.delete(server)

    done = run(nova, Move, server, once("shelve", delete))
    assert (done.results, tags(accel, accel.hosts[0])) == ({server: "unchanged"}, set())


@slow
def test_a_drain_offloads_where_nova_would_not(nova, accel, tenant):
    source, target = accel.hosts
    settings = nova.directory / source.compute.host / "host.conf"
    usual = settings.read_text()

    def restart(text):
        settings.write_text(text)
        source.compute.kill()
        source.compute.revive()

    restart(f"{usual}\nshelved_offload_time = -1\n")
    try:
        running, resting = tenant(PGPU), tenant(PGPU)
        nova.act(resting, "shelve", until="SHELVED")
        done = run(nova, Drain, source.name)
    finally:
        restart(usual)

    assert done.results == {running: "moved", resting: "offloaded"}
    assert_settled(nova, accel, running, target)
    assert (nova.server(resting)["status"], accel.requests(resting)) == ("SHELVED_OFFLOADED", [])
