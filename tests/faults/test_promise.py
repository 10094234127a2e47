"""The promise, under random events and failures on three hosts.

After any fault ends, Placement and the database are right within two passes. Meanwhile nothing
unsafe is released, and nothing that an operator said is lost. Both are checked after each step.

ACCEL_TEST_STEPS sets the length. Each episode has its own seed, so one can be repeated alone.
"""

import contextlib
import itertools
import json
import os
import random
import sqlite3
from collections import Counter

import pytest

from accel_agent.common import names
from accel_agent.common.errors import AccelError
from tests.faults.model import Card, Machine, Slot
from tests.support import hosts
from tests.support.cloud import new_uuid, unique
from tests.support.hosts import A100, CHIPS, SERVER_ERROR, T4, A, B
from tests.support.placement_tables import PlacementTables
from tests.support.proxy import Answer

STEPS = int(os.environ.get("ACCEL_TEST_STEPS", 250))
EPISODE = 250
#: How often each step is tried. One that does not apply to its host is not counted.
WEIGHTS = {
    "one_pass": 6, "failing_pass": 7, "sweep": 2, "restart": 3, "lose_database": 0.2,
    "plug": 30, "unplug": 7, "swap": 8, "change_health": 8, "rename": 1, "replace_root": 0.7,
    "disable": 3, "enable": 8, "clear": 10, "toggle_host": 1,
    "allocate": 8, "release": 3, "edit": 3, "move": 2, "delete": 1,
}  # fmt: skip
REMEMBERED = {"disabled", "fault", "changed", "recovered"}
NOT_NOW = object()


class World:
    def __init__(self, cloud, seed):
        self.cloud, self.placement = cloud, cloud.placement
        self.rng = random.Random(seed)
        self.serials = itertools.count(1)
        self.tables = PlacementTables(cloud.placement)
        self.records = sqlite3.connect(cloud.database.engine.url.database, check_same_thread=False)
        self.saboteur = hosts.Saboteur(cloud)
        self.elsewhere = self.placement.create_root(unique("other"))
        self.placement.put("/traits/CUSTOM_OUTSIDER")
        self.violations = []
        self.counts = Counter()
        self.machines = [
            self._machine([A, B], []),
            self._machine([A], []),
            self._machine([], CHIPS),
        ]
        self.machine = self.machines[0]
        cloud.proxy.hook = self._watch_writes
        cloud.reports.hook = self._watch_reports

    def close(self):
        self.tables.close()
        self.records.close()

    def _machine(self, gpus, chips):
        name = unique()
        config = f"[agent]\nroot_provider = {name}\nenabled_drivers = gpu,inferentia\n"
        node = self.cloud.add_node(name, config=config + (hosts.CHIP_INDICES if chips else ""))
        node.tree.set_machine_id(name)
        node.wire.hook = self.saboteur.rpc
        node.keep_agent()
        slots = [Slot(f"gpu_{address}", address) for address in gpus]
        slots += [Slot(f"inferentia_{address}", address, is_chip=True) for address in chips]
        machine = Machine(node, name, slots)
        for slot in slots:
            self._insert(machine, slot, self._new_card())
        return machine

    def step(self):
        previous = self.machine
        while True:
            [name] = self.rng.choices(list(WEIGHTS), WEIGHTS.values())
            machine = self.rng.choice(self.machines)
            # Passes often come in pairs, or few hosts would be left alone for long enough.
            if previous.quiet_passes == 1 and self.rng.random() < 0.3:
                name, machine = "one_pass", previous
            self.machine = machine
            slot, quiet = self.rng.choice(machine.slots), machine.quiet_passes
            machine.quiet_passes = quiet if name == "one_pass" else 0
            if getattr(self, name)(machine, slot) is not NOT_NOW:
                self.counts[name] += 1
                print(name, machine.node.name, slot.name)
                return
            machine.quiet_passes = quiet

    # The checks

    def check(self):
        assert not self.violations
        stored = self._stored()
        rows = self.records.execute("SELECT uuid, holds, state FROM devices").fetchall()
        records = {uuid: (set(json.loads(holds)), state) for uuid, holds, state in rows}
        slots = [(m, slot) for m in self.machines if m.known_as for slot in m.slots if slot.uuid]
        assert records.keys() == {slot.uuid for _, slot in slots}
        assert stored.keys() <= {uuid for m in self.machines for uuid in m.providers}
        for machine, slot in slots:
            holds = records[slot.uuid][0]
            # A new conductor closes what is allocated and not bound, whenever it first looks.
            if "allocated" in holds and machine.is_allocated(slot) and not slot.is_chip:
                assert slot.uuid not in self._bound(), slot
                slot.holds.add("allocated")
            assert holds & REMEMBERED == slot.holds & REMEMBERED, slot
            assert ("host-disabled" in holds) == machine.disabled, slot
        for machine in self.machines:
            if machine.quiet_passes >= 2:
                self._check_right(machine, stored, records)

    def _check_right(self, machine, stored, records):
        self.counts["found right"] += 1
        root, bound = machine.node.root_uuid, self._bound()
        for uuid, name in machine.providers.items():
            assert stored[uuid].name == f"{name}@{machine.node.name}"
            assert stored[uuid].offered == machine.may_offer(uuid, bound), (name, machine)
            assert names.MANAGED in stored[uuid].traits
            assert "CUSTOM_OUTSIDER" not in stored[uuid].traits
        for slot in (slot for slot in machine.slots if slot.uuid):
            provider, (holds, state) = stored[slot.uuid], records[slot.uuid]
            assert (state == "available") == machine.is_safe(slot), (holds, slot)
            assert (state == "missing") == (slot.card is None), slot
            if not slot.is_chip:
                assert (provider.parent, len(provider.stocks)) == (root, 1)
                assert provider.stocks[0][:2] == ("PGPU", 1)
            elif slot.seen:
                assert (provider.parent, provider.stocks) == (machine.group_uuid, [])
                assert stored[machine.group_uuid].parent == root
                assert (names.WITHHELD in provider.traits) != machine.is_safe(slot)
            if slot.card and not slot.is_chip:
                models = provider.traits & {"CUSTOM_NVIDIA_1EB8", "CUSTOM_NVIDIA_20B0"}
                assert models == {f"CUSTOM_NVIDIA_{slot.card.ids[5:].upper()}"}
            if not machine.is_allocated(slot):
                slot.holds.discard("allocated")
        machine.established = set(machine.providers)

    def _watch_writes(self, request):
        """No inventory that the product writes may offer more than is safe at that moment."""
        if request.method == "PUT" and request.path.endswith("/inventories"):
            uuid, stocks = request.path.split("/")[2], request.json()["inventories"].values()
            offered = sum(stock["total"] - stock["reserved"] for stock in stocks)
            self.counts["writes checked"] += 1
            # A sweep writes to any host's providers.
            owner = next((m for m in self.machines if uuid in m.providers), self.machine)
            if offered > owner.may_offer(uuid, self._bound()):
                self.violations.append(f"{uuid} was made to offer {offered}: {owner}")
        return self.saboteur.http(request)

    def _watch_reports(self, method, deliver):
        def watched():
            reply = deliver()
            answer = method == "report" and reply.get("result")
            if answer and not answer["accel.data"].get("needs_inventory"):
                devices = answer["accel.data"].get("devices", [])
                self._reported(self.machine, [device["accel.data"] for device in devices])
            return reply

        return self.saboteur.rpc(method, watched)

    def _reported(self, machine, devices):
        if not machine.known_as:
            self._recover(machine)
        machine.known_as = machine.node.name
        devices = {device["name"]: device for device in devices}
        for slot in machine.slots:
            slot.report(machine.is_allocated(slot))
            device = devices.get(slot.name, {})
            slot.uuid = slot.uuid or device.get("uuid")
            machine.group_uuid = machine.group_uuid or device.get("group_uuid")

    def _recover(self, machine):
        """With no records, whatever Placement withholds must stay withheld."""
        stored = self._stored()
        for slot in (slot for slot in machine.slots if slot.uuid):
            own = stored[slot.uuid]
            holder = stored[own.parent] if own.parent == machine.group_uuid else own
            withheld = names.WITHHELD in own.traits or (holder.stocks and not holder.offered)
            if (slot.holds - {"allocated"} or machine.disabled) and not withheld:
                self.violations.append(f"Placement does not show that {slot} is withheld")
            slot.holds = {"recovered"} if withheld else set()
            slot.holds |= {"allocated"} if machine.is_allocated(slot) else set()
            slot.seen, slot.seen_errors, slot.cleared_errors = None, 0, 0
        machine.disabled = False

    def _stored(self):
        return self.tables.providers(self.elsewhere, *(m.node.root_uuid for m in self.machines))

    def _bound(self):
        query = "SELECT device_uuid FROM attachments WHERE request_id IS NOT NULL"
        return {uuid for (uuid,) in self.records.execute(query)}

    # The services

    @contextlib.contextmanager
    def _failure(self, chance):
        rng = self.rng
        nth = rng.randint(1, rng.choice([8, 16, 32])) if rng.random() < chance else 0
        http = rng.choice([None, None, SERVER_ERROR, Answer(503)])
        after, lasting = rng.random() < 0.5, rng.random() < 0.5
        with self.saboteur.failing(nth, after=after, lasting=lasting, http=http):
            yield

    def one_pass(self, machine, _):
        machine.node.sync()
        machine.quiet_passes += 1

    def failing_pass(self, machine, _):
        with contextlib.suppress(AccelError), self._failure(1):
            machine.node.sync(audit=self.rng.random() < 0.1)

    def sweep(self, machine, _):
        """With every agent out of reach, so that the conductor writes by itself."""
        for each in self.machines:
            each.node.wire.down, each.quiet_passes = True, 0
        with contextlib.suppress(AccelError), self._failure(0.3):
            self.cloud.conductor.sweep()
        for each in self.machines:
            each.node.wire.down = False

    def restart(self, machine, _):
        self.cloud.conductor = self.cloud.new_conductor()
        machine.node.agent.stop()
        machine.node.keep_agent()

    def rename(self, machine, slot):
        machine.node.name = unique()
        self.restart(machine, slot)

    def lose_database(self, *_):
        """Placement can bear witness only to what has reached it, so the hosts settle first."""
        for machine in self.machines:
            self.machine = machine
            while machine.quiet_passes < 2:
                self.one_pass(machine, None)
        self.check()
        self.cloud.lose_database()
        for machine in self.machines:
            machine.known_as, machine.quiet_passes = None, 0

    # The hardware

    def _new_card(self):
        return Card(self.rng.choice([T4, A100]), next(self.serials))

    def _insert(self, machine, slot, card):
        tree, slot.card = machine.node.tree, card
        if slot.is_chip:
            tree.add_neuron("inf1", addresses=[slot.address], **hosts.serial(card.serial))
        else:
            tree.add_gpu(slot.address, card.ids, **hosts.serial(card.serial))
        tree.set_aer(slot.address, fatal=card.fatal_errors)
        tree.set_responding(slot.address, card.responding)

    def plug(self, machine, slot):
        if slot.card:
            return NOT_NOW
        same = slot.is_chip or self.rng.random() < 0.7
        return self._insert(machine, slot, slot.pulled if same else self._new_card())

    def unplug(self, machine, slot):
        if not slot.card:
            return NOT_NOW
        slot.card, slot.pulled = None, slot.card
        return machine.node.tree.remove(slot.address)

    def swap(self, machine, slot):
        if slot.is_chip or self.unplug(machine, slot) is NOT_NOW:
            return NOT_NOW
        return self._insert(machine, slot, self._new_card())

    def change_health(self, machine, slot):
        if self.unplug(machine, slot) is NOT_NOW:
            return NOT_NOW
        card = slot.pulled
        if card.fatal_errors or not card.responding:
            card.fatal_errors, card.responding = 0, True
        elif self.rng.random() < 0.5:
            card.fatal_errors = self.rng.randint(1, 2)
        else:
            card.responding = False
        return self._insert(machine, slot, card)

    # The operator

    def _operate(self, machine, slot, call, holds, disabled=None):
        """A call that raises has stored nothing, and one that returns has stored it all."""
        if not (machine.known_as and slot.uuid):
            return NOT_NOW
        before = slot.holds, slot.cleared_errors, machine.disabled
        slot.holds = holds
        machine.disabled = machine.disabled if disabled is None else disabled
        machine.node.wire.down = self.rng.random() < 0.4
        try:
            with self._failure(0.4):
                return call()
        except AccelError:
            slot.holds, slot.cleared_errors, machine.disabled = before
            return None
        finally:
            machine.node.wire.down = False

    def disable(self, machine, slot):
        def call():
            if self.cloud.operations.set_device_disabled(slot.uuid, "by the test").applied:
                uuid = machine.group_uuid if slot.is_chip and slot.seen else slot.uuid
                provider = self._stored().get(uuid)
                assert not provider or provider.offered <= machine.may_offer(uuid, self._bound())

        return self._operate(machine, slot, call, slot.holds | {"disabled"})

    def enable(self, machine, slot):
        def call():
            self.cloud.operations.set_device_disabled(slot.uuid, None)

        holds = slot.holds - {"disabled", "recovered"}
        return NOT_NOW if holds == slot.holds else self._operate(machine, slot, call, holds)

    def clear(self, machine, slot):
        def call():
            slot.cleared_errors = slot.seen_errors
            self.cloud.operations.clear_device(slot.uuid)

        holds = slot.holds & {"disabled"}
        # Which chips a forgotten instance holds is for the operator to know, and not the model.
        if holds == slot.holds or (slot.is_chip and "allocated" in slot.holds):
            return NOT_NOW
        return self._operate(machine, slot, call, holds)

    def toggle_host(self, machine, slot):
        reason = None if machine.disabled else "by the test"

        def call():
            self.cloud.operations.set_host_disabled(machine.known_as, reason)

        if reason and self.rng.random() < 0.6:
            return NOT_NOW
        return self._operate(machine, slot, call, slot.holds, bool(reason))

    # Nova

    def allocate(self, machine, slot):
        uuid = machine.group_uuid if slot.is_chip else slot.uuid
        kind, amount = (
            ("CUSTOM_INFERENTIA", self.rng.randint(1, 2)) if slot.is_chip else ("PGPU", 1)
        )
        provider, instance = self._stored().get(uuid), new_uuid()
        if not (machine.known_as and provider and provider.offered):
            return NOT_NOW
        if any("allocated" in other.holds for other in machine.slots):
            return NOT_NOW
        if not self.placement.claim(instance, {uuid: {kind: amount}}):
            return NOT_NOW
        machine.instances[instance] = uuid
        if slot.is_chip or self.rng.random() < 0.5:
            self._bind(machine, instance, {f"resources:{kind}": amount})
        return None

    def _bind(self, machine, instance, group):
        requests, before = self.cloud.new_requests(group), self._bound()
        targets = machine.node.targets(requests, machine.instances[instance], instance)
        try:
            with self._failure(0.3):
                self.cloud.operations.bind(targets)
        except AccelError as error:
            # A card that a bind finds dead stays withheld until it is cleared.
            for slot in machine.slots:
                if error.error_code == "device_dead" and slot.name in str(error):
                    assert not slot.works
                    slot.holds.add("fault")
            self._delete(machine, instance)
        else:
            taken = self._bound() - before
            assert all(machine.is_safe(slot) for slot in machine.slots if slot.uuid in taken)

    def release(self, machine, _):
        if not machine.instances:
            return NOT_NOW
        return self._delete(machine, self.rng.choice(list(machine.instances)))

    def _delete(self, machine, instance):
        machine.node.delete(instance)
        del machine.instances[instance]

    def replace_root(self, machine, _):
        stored = self._stored()
        tree = {uuid for uuid, p in stored.items() if p.root == machine.node.root_uuid}
        if machine.instances or not machine.known_as or not tree <= machine.providers.keys():
            return NOT_NOW
        hosts.delete_tree(self.placement, machine.node.root_uuid)
        machine.node.root_uuid = self.placement.create_root(machine.root_name)
        machine.established.clear()
        return None

    # Someone with access to Placement

    def _victim(self, machine):
        stored = self._stored()
        present = [uuid for uuid in machine.providers if uuid in stored]
        return self.rng.choice(present) if present and machine.known_as else None

    def edit(self, machine, _):
        if not (uuid := self._victim(machine)):
            return NOT_NOW
        provider = self._stored()[uuid]
        kinds = [kind for kind, *_ in provider.stocks] or ["VGPU"]
        edits = [
            ("traits", []),
            ("traits", sorted(provider.traits | {"CUSTOM_OUTSIDER"})),
            ("inventories", {kind: {"total": 7} for kind in kinds}),
            ("inventories", {kind: {"total": 1, "reserved": 1} for kind in kinds}),
            *([] if uuid in machine.instances.values() else [("inventories", {})]),
        ]
        return hosts.edit(self.placement, uuid, *self.rng.choice(edits))

    def move(self, machine, _):
        if (uuid := self._victim(machine)) not in machine.established:
            return NOT_NOW
        provider = self._stored()[uuid]
        others = [m.node.root_uuid for m in self.machines if m.known_as]
        name = self.rng.choice([provider.name, unique("renamed")])
        parent = self.rng.choice([provider.parent, self.elsewhere, *others])
        body = {"name": name, "parent_provider_uuid": parent}
        return self.placement.put(f"/resource_providers/{uuid}", body)

    def delete(self, machine, _):
        uuid = self._victim(machine)
        if not (uuid and self.placement.request("DELETE", f"/resource_providers/{uuid}").ok):
            return NOT_NOW
        return machine.established.discard(uuid)


@pytest.mark.parametrize("seed", range(max(1, STEPS // EPISODE)))
def test_the_promise_holds_after_each_step(cloud, seed):
    with contextlib.closing(World(cloud, seed)) as world:
        for _ in range(EPISODE):
            world.step()
            world.check()
        print(f"failures injected: {world.saboteur.struck}", dict(world.counts))
        assert world.saboteur.struck
        assert world.counts["writes checked"]
        # No episode ends before its last faults have been made good too.
        world.lose_database()
