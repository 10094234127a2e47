"""Boots, resizes, reverts, drains and deletes on two hosts, while our services fail and restart.

Each of Nova's operations is a generator of its steps, so operations overlap as they do in a cloud.
ACCEL_TEST_STEPS sets the length. Each episode has its own seed, so one can be repeated alone.
"""

import contextlib
import os
import random
from collections import Counter, defaultdict
from datetime import timedelta

import pytest
import sqlalchemy as sa

from accel_agent.common.errors import AccelError
from accel_agent.db.charges import Charge
from accel_agent.db.models import Attachment, now
from accel_agent.records import billing
from tests.support import hosts
from tests.support.as_driver import Guest, Refused, start_driver
from tests.support.constants import GROUP, PGPU, VGPU

STEPS = int(os.environ.get("ACCEL_TEST_STEPS", 80))
EPISODE = min(STEPS, 250)
CHIP, HOUR = "resources:CUSTOM_INFERENTIA", timedelta(hours=1)
PROFILES = [[PGPU], [PGPU, PGPU], [{CHIP: 1}], [{CHIP: 2}], [VGPU], [VGPU, PGPU]]
MOST_GUESTS = 4


class GaveUp(Exception):
    pass


class World:
    def __init__(self, api, seed):
        self.api, self.cloud, self.rng = api, api.cloud, random.Random(seed)
        self.saboteur = hosts.Saboteur(self.cloud)
        self.cloud.proxy.hook, self.cloud.reports.hook = self.saboteur.http, self.saboteur.rpc
        self.nodes = [self._add_node() for _ in range(2)]
        self.profiles = [api.new_profile(*groups) for groups in PROFILES]
        #: The guests that have an operation under way, and the others.
        self.busy, self.idle = {}, []
        #: By guest, the requests that its domain has, and those that a revert must give back.
        self.running, self.kept = {}, {}
        #: The bills' clock, on which each step takes an hour.
        self.time = now() - timedelta(days=25)
        self.hours_billed = 0
        self.counts = Counter()
        self.calm = False

    def _add_node(self):
        config = f"{hosts.CHIP_INDICES}[gpu]\nvgpu_types = {hosts.C}=nvidia-222\n"
        node = self.cloud.add_node(config=config)
        for address in (hosts.A, hosts.B):
            node.tree.add_gpu(address)
        node.tree.add_vgpu_parent(hosts.C)
        node.tree.add_neuron("inf1", 4)
        node.keep_agent()
        node.sync()
        start_driver(self.api, node)
        node.wire.hook = self.saboteur.rpc
        return node

    def step(self):
        roll = self.rng.random()
        if roll < 0.12:
            self.failing(self.cloud.conductor.sweep)
        elif roll < 0.15:
            self.failing(self.rng.choice(self.nodes).sync)
        elif roll < 0.17:
            self.let_time_pass()
        elif self.busy and (roll < 0.8 or len(self.busy) == MOST_GUESTS):
            self.advance(self.rng.choice(list(self.busy)))
        elif len(self.busy) + len(self.idle) < self.rng.randint(1, MOST_GUESTS) or not self.idle:
            self.begin(Guest(self.api), self.boot)
        else:
            operation = self.rng.choice([*[self.resize] * 8, self.drain, self.delete])
            self.begin(self.idle.pop(self.rng.randrange(len(self.idle))), operation)
        self.check()

    def begin(self, guest, operation):
        self.busy[guest] = operation(guest)
        self.advance(guest)

    def advance(self, guest):
        try:
            next(self.busy[guest])
        except StopIteration:
            del self.busy[guest]
            self.idle += [guest] * (guest in self.running)
        except GaveUp:
            self.counts["servers in error"] += 1
            self.busy[guest] = self.delete(guest)

    def failing(self, action):
        """Returns the error, if any. If a fault strikes the action, the conductor restarts."""
        rng, struck = self.rng, self.saboteur.struck
        fault = contextlib.nullcontext()
        if not self.calm and rng.random() < 0.3:
            options = {"after": rng.random() < 0.5, "lasting": rng.random() < 0.8}
            fault = self.saboteur.failing(rng.randint(1, rng.choice([8, 60])), **options)
        try:
            with fault:
                action()
        except (AccelError, Refused) as error:
            return error
        finally:
            if self.saboteur.struck > struck:
                self.cloud.conductor = self.cloud.new_conductor()
        return None

    def let_time_pass(self):
        """More than a build may take."""
        self.cloud.clock.advance(1000)
        self.cloud.execute(sa.update(Attachment).values(created_at=now() - HOUR))

    # Nova's operations.

    def start(self, guest, migration=None):
        """The driver tries again after an outage. Any other refusal puts the server in ERROR."""
        while error := self.failing(lambda: guest.start(migration)):
            code = error.args[0].removeprefix("accel.")
            if code not in ("unavailable", "agent_silent", "concurrent_update"):
                # Placement offers a unit whose release was lost, until a sweep has seen that.
                assert self.counts["lost releases"] or self.saboteur.struck, error
                assert code in ("no_free_unit", "device_withheld"), error
                raise GaveUp
            yield
        self.running[guest] = guest.requests

    def release(self, call):
        self.counts["lost releases"] += bool(self.failing(call))

    def boot(self, guest):
        if guest.claim(self.rng.choice(self.nodes), self.rng.choice(self.profiles)):
            yield
            yield from self.start(guest)
            self.counts["boots"] += 1

    def resize(self, guest):
        guest.begin_resize()
        profile = self.rng.choice([guest.profile, *self.profiles])
        yield
        is_placed = any(guest.claim(node, profile) for node in self.rng.sample(self.nodes, 2))
        yield
        # Nova itself may refuse after we have agreed, as for a smaller disk.
        if not is_placed or self.failing(guest.leave) or self.rng.random() < 0.1:
            yield
            guest.restore_allocation()
            self.counts["failed resizes"] += 1
            return
        self.kept[guest] = self.running.pop(guest)
        yield
        if self.rng.random() < 0.1:
            yield from self.delete(guest)
            return
        yield from self.start(guest)
        yield
        if self.rng.random() < 0.5:
            del self.kept[guest]
            self.release(guest.release_source)
            yield
            guest.end_migration()
            self.counts["confirms"] += 1
        else:
            del self.running[guest]
            self.release(guest.release_destination)
            yield
            migration = guest.restore_allocation()
            yield
            yield from self.start(guest, migration)
            assert guest.requests == self.kept.pop(guest)
            self.counts["reverts"] += 1

    def drain(self, guest):
        del self.running[guest]
        self.release(guest.release)
        yield
        self.cloud.placement.release(guest.uuid)
        yield
        elsewhere_first = sorted(self.nodes, key=lambda node: node is guest.node)
        if any(guest.claim(node, guest.profile) for node in elsewhere_first):
            yield
            yield from self.start(guest)
            self.counts["drains"] += 1

    def delete(self, guest):
        self.running.pop(guest, None)
        self.kept.pop(guest, None)
        self.release(guest.release_everywhere)
        yield
        for consumer in filter(None, (guest.uuid, guest.migration)):
            if self.cloud.placement.allocations(consumer):
                self.cloud.placement.release(consumer)

    # The checks.

    def check(self):
        requests = {each.uuid: each for each in self.cloud.requests() if each.attachment}
        units = []
        for guest, uuids in (*self.running.items(), *self.kept.items()):
            own = [requests[uuid].attachment for uuid in uuids]
            assert {each.instance_uuid for each in own} == {guest.uuid}
            units += [(each.hostname, each.handle_address, each.unit) for each in own]
        assert len(units) == len(set(units))

        # An instance pays for the units of one bind, and so for one flavor on one host.
        by_attachment = {each.attachment.uuid: each for each in requests.values()}
        binds = defaultdict(list)
        for charge in self.charges():
            request = by_attachment[charge.attachment_uuid]
            binds[charge.instance_uuid].append((request.profile_id, request.attachment.hostname))
        for paid in binds.values():
            [(profile_id, _)] = set(paid)
            assert len(paid) <= sum(sum(group.values()) for group in PROFILES[profile_id - 1])
        self.hours_billed += sum(map(len, binds.values()))
        self.time += HOUR

    def charges(self):
        query = sa.select(Charge).where(Charge.ended_at.is_(None))
        return self.cloud.database.transact(lambda session: session.scalars(query).all())

    def settle(self):
        """With no more faults, all work ends, and exactly the running guests have units and pay."""
        self.calm = True
        while self.busy:
            self.advance(next(iter(self.busy)))
        self.let_time_pass()
        for _ in range(2):
            self.cloud.conductor.sweep()
        # The conductor frees such leftovers once libvirt has no domain, but here is no libvirt.
        if leftovers := self.api.findings():
            assert {each["problem"] for each in leftovers} == {"leftover"}
            body = {"requests": [each["request_uuid"] for each in leftovers]}
            assert self.api.expect(200, "POST", "/accel/audit/free", body)["kept"] == []
        self.check()
        bound = {each.uuid: each.attachment for each in self.cloud.requests() if each.attachment}
        assert bound.keys() == {uuid for uuids in self.running.values() for uuid in uuids}
        assert {c.attachment_uuid for c in self.charges()} == {a.uuid for a in bound.values()}
        self.calm = False


@pytest.mark.parametrize("seed", range(STEPS // EPISODE))
def test_no_unit_has_two_holders_none_leaks_and_each_hour_is_billed_once(api, seed, monkeypatch):
    world = World(api, seed)
    monkeypatch.setattr(billing, "now", lambda: world.time)
    for _ in range(EPISODE):
        world.step()
    # The seed does not fix the steps, since a fault's place depends on what Placement has already.
    for _ in range(250):
        if world.saboteur.struck and world.counts["confirms"] + world.counts["reverts"]:
            break
        world.step()
    world.settle()
    while world.idle:
        guest = world.idle.pop()
        world.busy[guest] = world.delete(guest)
    world.settle()

    print(f"failures injected: {world.saboteur.struck}", dict(world.counts))
    assert world.saboteur.struck
    assert world.counts["confirms"] + world.counts["reverts"]
    usage = api.get("/accel/usage")["usage"]
    assert sum(row["unit_seconds"] for row in usage) == world.hours_billed * 3600
    for node in world.nodes:
        node.sync()
        assert hosts.holds(node) == {}
        assert node.offered() == {hosts.GPU_A: 1, hosts.GPU_B: 1, hosts.GPU_C: 4, GROUP: 4}
