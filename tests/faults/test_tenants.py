"""No tenant gets what another left or holds, under random events and failures on five hosts.

The model knows only the truth: which card is where, who has it, and whose data is on it.
ACCEL_TEST_STEPS sets the length. Each episode has its own seed, so one can be repeated alone.
"""

import contextlib
import functools
import itertools
import os
import random
import shutil
from collections import Counter
from dataclasses import dataclass, field

import pytest
import sqlalchemy as sa

from accel_agent.common.errors import AccelError
from accel_agent.db.models import Host
from accel_agent.hardware import jobs
from accel_drivers.drivers.fpga import FpgaDriver
from accel_drivers.drivers.gpu import GpuDriver
from accel_drivers.drivers.inferentia import InferentiaDriver
from accel_drivers.drivers.pci import PciDriver
from accel_drivers.testing import peripherals
from tests.support import hosts
from tests.support.api import REQUESTS, Api, address_of
from tests.support.cloud import new_uuid, unique
from tests.support.constants import GROUP, NOWHERE
from tests.support.hosts import CHIPS, SERVER_ERROR, A, B
from tests.support.placement_tables import PlacementTables
from tests.support.steps import fall_silent

STEPS = int(os.environ.get("ACCEL_TEST_STEPS", 250))
EPISODE = 250
#: How often each step is tried. One that does not apply is not counted.
WEIGHTS = {
    "boot": 12, "delete": 14, "leave_request": 2, "lose_allocation": 1, "free_leftovers": 3,
    "start_builds": 3, "finish_build": 16,
    "one_pass": 4, "failing_pass": 4, "sweep": 2, "restart": 2, "settle": 3,
    "backup": 2, "restore": 1, "rename": 1, "identify": 12, "silence": 1, "wake": 8,
    "fail_drivers": 1, "mend_drivers": 8, "reconfigure": 8,
    "swap": 3, "unplug": 1, "plug": 16,
    "pull_drive": 4, "insert_drive": 24, "swap_drive": 8, "show_serial": 8, "mount": 4,
    "unmount": 12,
    "clear": 3, "vouch": 16, "enrol": 8, "toggle": 2,
}  # fmt: skip
NOT_NOW = object()
HOST, SHARED_SERIAL = "the host", "JUNK"
#: The ways in which one host's GPU is offered.
GPU_OFFERS = [
    *(f"[gpu]\nvgpu_types = {A}=nvidia-{number}\n" for number in (222, 234)),
    *("", "[gpu]\nresource_classes = 10de=CUSTOM_OTHER\n"),
]
#: The holds that a card's leaving or arriving may cause.
AFTER_MOVES = {"missing", "changed", "new", "dirty"}


@dataclass(eq=False)
class Card:
    #: A drive's may be shared with others, or blank.
    serial: int | str
    #: Whose data it holds: an instance's UUID, or HOST.
    data: str | None = None
    #: A tenant has been given it in its present slot, or an operator has ordered its cleaning.
    erasable: bool = False
    #: Only of a drive: whether it is on the host's driver, where its serial shows.
    visible: bool = False
    mounted: bool = False


@dataclass(eq=False)
class Slot:
    driver: str
    address: str
    resource_class: str
    card: Card | None = None
    #: The cards that were in it before, oldest first.
    pulled: list = field(default_factory=list)
    #: Whether a pass has seen the card that is in it.
    seen: bool = False
    #: The holds for which it has had a cause since it last had none, and ever.
    causes: set = field(default_factory=set)
    all_causes: set = field(default_factory=set)

    def allow(self, holds):
        self.causes |= holds
        self.all_causes |= holds

    @property
    def is_drive(self):
        return self.driver == "pci"

    @property
    def name(self):
        return f"{self.driver}_{self.address}"

    @property
    def provider(self):
        return GROUP if self.driver == "inferentia" else self.name


@dataclass(eq=False)
class Machine:
    node: object
    slots: list
    config: str
    roots: list
    silent: bool = False
    failing: bool = False
    #: The part of its configuration that changes.
    offer: str = ""
    root_name: str = ""

    @property
    def looks(self):
        return not (self.silent or self.failing)


@dataclass(eq=False)
class Guest:
    machine: Machine
    #: Empty if its build failed. The unit is an address, or an mdev's UUID.
    units: dict = field(default_factory=dict)
    #: Slot to the card that it has there.
    cards: dict = field(default_factory=dict)
    allocated: bool = True
    #: Its claim's provider, by name and as a record, until its build goes on to the bind.
    building: tuple | None = None
    #: Something has happened since its claim that may rightly fail its bind.
    excused: bool = False
    #: Slot to the mdev type that it has there, or None for the whole card.
    kinds: dict = field(default_factory=dict)


class World:
    def __init__(self, cloud, seed):
        self.cloud, self.placement, self.api = cloud, cloud.placement, Api(cloud)
        self.rng = random.Random(seed)
        self.serials = itertools.count(1)
        self.tables = PlacementTables(cloud.placement)
        self.saboteur = hosts.Saboteur(cloud)
        cloud.proxy.hook, cloud.reports.hook = self.saboteur.http, self.saboteur.rpc
        self.counts = Counter()
        #: The agents' background work, which runs between steps so that a seed repeats.
        self.jobs = []
        self.guests = {}
        self.backups = []
        #: The drives that are in no slot.
        self.shelf = [self._new_drive() for _ in range(3)]
        chips = [Slot("inferentia", address, "CUSTOM_INFERENTIA") for address in CHIPS]
        drives = f"[pci]\ninclude = {A}, {B}\n"
        self.machines = [
            self._machine([Slot("gpu", A, "PGPU"), Slot("fpga", B, "FPGA")], "", "fpga"),
            self._machine(
                [Slot("gpu", A, "VGPU"), Slot("fpga", B, "FPGA")], "", offer=GPU_OFFERS[0]
            ),
            self._machine(chips, hosts.CHIP_INDICES),
            self._machine([Slot("pci", at, "CUSTOM_PCI") for at in (A, B)], drives, "pci"),
            self._machine([Slot("pci", A, "CUSTOM_PCI")], drives),
        ]
        for machine in self.machines:
            self.one_pass(machine, None)
        self.backup()

    def close(self):
        self.tables.close()

    def _machine(self, slots, config, cleaned_driver=None, offer=""):
        node = self.cloud.add_node()
        node.tree.set_machine_id(node.name)
        node.wire.hook = self.saboteur.rpc
        config += f"[agent]\nenabled_drivers = {','.join({slot.driver for slot in slots})}\n"
        if cleaned_driver:
            command = f"sh -c 'touch {node.tree.path}/erased-$0'"
            config += f"[hardware]\nclean_command = {cleaned_driver}={command}\n"
        machine = Machine(node, slots, config, [node.root_uuid], offer=offer)
        self._start(machine, node.name)
        for slot in slots:
            card = self._new_drive() if slot.is_drive else Card(next(self.serials))
            self._insert(machine, slot, card)
            slot.causes, slot.all_causes = set(), set()
            slot.allow({"new"} if slot.is_drive else set())
        return machine

    def _start(self, machine, root_name):
        if machine.node.agent:
            machine.node.agent.stop()
        machine.node.config = (
            f"{machine.config}{machine.offer}[agent]\nroot_provider = {root_name}\n"
        )
        machine.root_name = root_name
        machine.node.keep_agent()

    def step(self):
        while True:
            [name] = self.rng.choices(list(WEIGHTS), WEIGHTS.values())
            machine = self.rng.choice(self.machines)
            slot = self.rng.choice(machine.slots)
            if getattr(self, name)(machine, slot) is not NOT_NOW:
                self.counts[name] += 1
                print(name, machine.node.name, slot.name)
                return

    # The checks

    def check(self):
        self._run_jobs()
        for machine in self.machines:
            dirty = {s.name for s in machine.slots if s.seen and s.card and s.card.data}
            for name, _, offer in self._offers(machine):
                assert not (offer and name in dirty), f"{name} is dirty and on offer"
                assert not (offer and machine.silent), f"{name} is on offer on a silent host"

    def _run_jobs(self):
        while self.jobs:
            # One that fails is asked for again by the next pass.
            with contextlib.suppress(AccelError):
                self.jobs.pop(0)()
        for machine, slot in ((m, slot) for m in self.machines for slot in m.slots):
            if (mark := machine.node.tree.path / f"erased-{slot.address}").exists():
                mark.unlink()
                card = slot.card
                assert not card.mounted, "a cleaner ran on what the host uses"
                assert card.erasable or not card.data, "a cleaner ran where no tenant had the card"
                assert not self._holders(slot), "a cleaner ran on a card that a tenant has"
                card.data = None
                self.counts["cleanings"] += 1

    def _holders(self, slot):
        """The instances that were given the card which is in the slot."""
        return [uuid for uuid, g in self.guests.items() if g.cards.get(slot, NOT_NOW) is slot.card]

    def _excuse(self, machine):
        for guest in self.guests.values():
            guest.excused |= guest.machine is machine

    def _offers(self, machine):
        """Under all roots that it has had: each provider's name, record and unclaimed offer."""
        return [
            (p.name.partition("@")[0], p, max(p.offered - self.tables.used(p.uuid), 0))
            for p in self.tables.providers(*machine.roots).values()
            if p.stocks
        ]

    def settle(self, machine, _):
        """Placement's offer, the capacity route and what binds must then agree."""
        if not machine.looks:
            return NOT_NOW
        while instance := self._guest(machine, lambda guest: guest.building):
            self._finish_build(instance)
        self._silence_former_names()
        for _ in range(3):
            self.one_pass(machine, None)
        self.counts["settled"] += 1
        self._check_starts(machine)
        self._check_holds(machine)
        capacity = self.api.get("/accel/capacity", host=machine.node.name)["capacity"]
        largest, offered = Counter(), Counter()
        for row in capacity:
            largest |= Counter({row["resource_class"]: row["largest"]})
        for _, provider, offer in self._offers(machine):
            offered |= Counter({provider.stocks[0][0]: offer})
        assert offered == largest
        for name, provider, offer in self._offers(machine):
            if offer:
                instance = self._claim(machine, provider, self.rng.choice([1, offer]))
                self._bind(machine, instance, name, provider)
                self.counts["granted claims bound"] += 1
                if self.rng.random() < 0.7:
                    self._delete(instance)
            elif provider.offered == self.tables.used(provider.uuid) and self._all_bound(machine):
                requests = self.cloud.new_requests({f"resources:{provider.stocks[0][0]}": 1})
                with pytest.raises(AccelError):
                    self.cloud.operations.bind(
                        machine.node.targets(requests, provider.uuid, new_uuid())
                    )
        return None

    def _check_holds(self, machine):
        """Each hold has a cause, and a card that has neither a hold nor a user is on offer."""
        rows, host = machine.node.devices(), self.cloud.host(machine.node.name)
        offered = {name for name, _, offer in self._offers(machine) if offer}
        claimed = {name for name, p, _ in self._offers(machine) if self.tables.used(p.uuid)}
        for slot in machine.slots:
            if not (row := rows.get(slot.name)):
                assert not slot.card
                continue
            reasons = {
                "dirty": row.bindings or (slot.card and slot.card.data),
                "driver": slot.card and slot.card.mounted,
                "moving": row.bindings or slot.provider in claimed,
                "leftover": any(each.unallocated for each in row.bindings),
                "duplicate-host": len(machine.roots) > 1 and host.duplicate_reason,
                # After a restore, a card's record may have another class than its allocation.
                "placement": slot.provider in claimed and "former resource" in str(row.reasons()),
            }
            uncaused = row.holds.keys() - slot.causes - {h for h, why in reasons.items() if why}
            assert not uncaused, f"{slot.name} has no cause for {row.reasons()}"
            if not (row.holds or row.bindings or slot.provider in claimed):
                assert slot.provider in offered, f"{slot.name} is free and not on offer"
                self.counts["free cards on offer"] += 1
            slot.causes &= row.holds.keys() | ({"new", "changed"} if row.holds else set())

    def _all_bound(self, machine):
        """A claim without a binding leaves a unit that only the binder takes to be free."""
        own = (uuid for uuid, guest in self.guests.items() if guest.machine is machine)
        return all(self.cloud.requests(instance_uuid=uuid) for uuid in own)

    def _check_starts(self, machine):
        """A guest that starts now gets its own cards, or fails."""
        for instance, guest in self.guests.items():
            if guest.machine is machine:
                answer = self.api.send("GET", REQUESTS, params={"instance": instance})
                for request in answer.json["arqs"] if answer.status_code == 200 else ():
                    if (address := address_of(request)) != NOWHERE:
                        [slot] = (slot for slot in machine.slots if slot.address == address)
                        if slot.is_drive:
                            assert slot.card.data in (instance, None), "it gets another's data"
                        else:
                            assert slot.card is guest.cards[slot]

    # Nova

    def boot(self, machine, slot):
        found = [(p, n) for name, p, n in self._offers(machine) if n and name == slot.provider]
        if not found:
            return NOT_NOW
        provider, offer = found[0]
        instance = self._claim(machine, provider, self.rng.randint(1, min(offer, 2)))
        try:
            with self._failure(machine, 0.3):
                self._bind(machine, instance, slot.provider, provider)
        except AccelError:
            # A bind whose answer was lost has succeeded, as far as the conductor knows.
            slot.allow({"dirty"})
            self._fail_build(instance)
        return None

    def _fail_build(self, instance):
        self._unbind(instance)
        # A server in ERROR keeps its allocation until it is deleted.
        if self.rng.random() < 0.7:
            self._delete(instance)

    def start_builds(self, machine, slot):
        """Claims whose binds come later, after whatever happens meanwhile."""
        if not (machine.looks and self._record(machine, slot)):
            return NOT_NOW
        self.one_pass(machine, None)
        for _ in range(2):
            for name, provider, offer in self._offers(machine):
                if offer and name == slot.provider:
                    guest = self.guests[self._claim(machine, provider, 1)]
                    guest.building, guest.excused = (name, provider), len(machine.roots) > 1
        return self.restart() if self.rng.random() < 0.5 else None

    def finish_build(self, machine, _):
        instance = self._guest(machine, lambda guest: guest.building)
        return self._finish_build(instance) if instance else NOT_NOW

    def _finish_build(self, instance):
        guest = self.guests[instance]
        place, guest.building = guest.building, None
        try:
            self._bind(guest.machine, instance, *place)
            self.counts["builds finished"] += 1
        except AccelError:
            assert guest.excused, "a granted claim did not bind"
            self._fail_build(instance)

    def _claim(self, machine, provider, amount):
        instance = new_uuid()
        assert self.placement.claim(instance, {provider.uuid: {provider.stocks[0][0]: amount}})
        self.guests[instance] = Guest(machine)
        return instance

    def _bind(self, machine, instance, name, provider):
        [(resource_class, amount)] = self.placement.allocations(instance)[provider.uuid].items()
        with self.saboteur.resting():
            requests = self.cloud.new_requests({f"resources:{resource_class}": amount})
        slots = {slot.address: slot for slot in machine.slots if slot.provider == name}
        self.cloud.operations.bind(machine.node.targets(requests, provider.uuid, instance))
        with self.saboteur.resting():
            bound = self.cloud.requests(instance_uuid=instance)
        guest = self.guests[instance]
        for attachment in (request.attachment for request in bound):
            slot, kind = slots[attachment.handle_address], attachment.mdev_type
            unit = attachment.handle_uuid if kind else slot.address
            others = [g for g in self.guests.values() if g.machine is machine and unit in g.units]
            assert not others, f"{unit} has two holders"
            kinds = {g.kinds.get(slot, kind) for g in self.guests.values()}
            assert kinds == {kind}, f"{slot.name} is given out in two ways at once"
            assert not slot.card.data, f"{slot.name} was handed on with data"
            guest.units[unit], guest.kinds[slot] = slot, kind
            self._give(instance, slot)

    def _give(self, instance, slot):
        self.guests[instance].cards[slot] = slot.card
        if slot.driver in ("fpga", "pci"):
            slot.card.data, slot.card.erasable = instance, True
            # An operator who erases the card by hand has still to say so.
            slot.allow({"dirty"})

    def _guest(self, machine, condition=lambda guest: True):
        own = [uuid for uuid, g in self.guests.items() if g.machine is machine and condition(g)]
        return self.rng.choice(own) if own else None

    def _unbind(self, instance):
        requests = self.cloud.requests(instance_uuid=instance)
        self.cloud.operations.unbind(tuple(request.uuid for request in requests), True)

    def _delete(self, instance):
        guest = self.guests.pop(instance)
        self._unbind(instance)
        if guest.allocated:
            self.placement.release(instance)

    def delete(self, machine, _):
        return self._delete(instance) if (instance := self._guest(machine)) else NOT_NOW

    def leave_request(self, machine, _):
        """The guest and its allocation go. Until a sweep, only a bind would see that."""
        if not (instance := self._guest(machine, lambda guest: guest.allocated)):
            return NOT_NOW
        del self.guests[instance]
        self._excuse(machine)
        self.placement.release(instance)
        return self.sweep()

    def lose_allocation(self, machine, _):
        """The guest goes on running."""
        instance = self._guest(machine, lambda guest: guest.allocated and guest.units)
        # With neither a binding nor an allocation, only the real machine would know of it.
        if not (instance and self.cloud.requests(instance_uuid=instance)):
            return NOT_NOW
        self.guests[instance].allocated = False
        self._excuse(machine)
        self.placement.release(instance)
        return self.sweep()

    # The services

    def _failure(self, machine, chance):
        rng = self.rng
        nth = rng.randint(1, rng.choice([8, 16, 32])) if rng.random() < chance else 0
        if nth:
            self._excuse(machine)
        after, lasting = rng.random() < 0.5, rng.random() < 0.5
        http = rng.choice([None, SERVER_ERROR])
        return self.saboteur.failing(nth, after=after, lasting=lasting, http=http)

    def one_pass(self, machine, _):
        if machine.silent:
            return NOT_NOW
        machine.node.sync()
        for slot in machine.slots:
            slot.seen |= not machine.failing
        return self._run_jobs()

    def failing_pass(self, machine, _):
        if machine.silent:
            return NOT_NOW
        with contextlib.suppress(AccelError), self._failure(machine, 1):
            machine.node.sync()
        return None

    def sweep(self, *_):
        self.cloud.conductor.sweep()
        self._run_jobs()

    def restart(self, *_):
        self.cloud.conductor = self.cloud.new_conductor()

    def backup(self, *_):
        self.backups = [*self.backups[-2:], self.cloud.backup()]

    def restore(self, *_):
        if not all(guest.allocated for guest in self.guests.values()):
            return NOT_NOW
        running = self.rng.random() < 0.5
        self.cloud.restore(self.rng.choice(self.backups), restart=not running)
        self.counts["restores under a running conductor"] += running
        for machine in self.machines:
            self._excuse(machine)
            for slot in machine.slots:
                slot.allow(slot.all_causes | {"allocated", "recovered"})
                # A restore that undoes `identify` can leave two providers that want one name.
                slot.allow({"placement"} if len(machine.roots) > 1 else set())
        return self._silence_former_names()

    def fail_drivers(self, machine, _):
        machine.failing = True
        self._excuse(machine)

    def mend_drivers(self, machine, _):
        if not machine.failing:
            return NOT_NOW
        machine.failing = False
        return None

    def discover(self, real, driver, scanned):
        """Stands in for each driver's `discover`."""
        if any(m.failing and m.node.tree.path == scanned.sysfs.root for m in self.machines):
            raise RuntimeError("the driver is broken")
        return real(driver, scanned)

    def reconfigure(self, machine, slot):
        """No guest has its card open, so all of them are as good as stopped."""
        if slot.resource_class != "VGPU":
            return NOT_NOW
        machine.offer = self.rng.choice([each for each in GPU_OFFERS if each != machine.offer])
        return self._start(machine, machine.root_name)

    def silence(self, machine, _):
        self._excuse(machine)
        machine.silent = machine.node.wire.down = True
        self._silence_former_names()

    def wake(self, machine, _):
        if not machine.silent:
            return NOT_NOW
        machine.silent = machine.node.wire.down = False
        return self.one_pass(machine, None)

    def _silence_former_names(self):
        """Time passes for each record that no running agent reports to."""
        heard = [machine.node.name for machine in self.machines if not machine.silent]
        fall_silent(self.cloud, Host.name.not_in(heard))
        self._run_jobs()

    def rename(self, machine, slot):
        """Half of the time Nova makes a new root provider, and the old one remains."""
        record = self.cloud.host(machine.node.name)
        if machine.silent or not (record and record.root_name) or record.duplicate_reason:
            return NOT_NOW
        # The record under a host's former name sees no drive come and go.
        if slot.is_drive:
            return NOT_NOW
        self._excuse(machine)
        for each in machine.slots:
            each.allow({"new"} if each.driver == "fpga" else set())
        machine.node.name, root_name = unique(), record.root_name
        if self.rng.random() < 0.5:
            root_name = machine.node.name
            machine.node.root_uuid = self.placement.create_root(root_name)
            machine.roots.append(machine.node.root_uuid)
        self._start(machine, root_name)
        return None

    # The hardware

    def _insert(self, machine, slot, card):
        tree = machine.node.tree
        self._note_move(machine, slot, card)
        if slot.is_drive:
            card.erasable = False
            peripherals.add_drive(tree, slot.address, card.serial, machine.slots.index(slot))
            if not card.visible:
                peripherals.park_drive(tree, slot.address)
        elif slot.driver == "inferentia":
            tree.add_neuron("inf1", addresses=[slot.address], **hosts.serial(card.serial))
        else:
            add = {"PGPU": tree.add_gpu, "VGPU": tree.add_vgpu_parent, "FPGA": tree.add_fpga}
            add[slot.resource_class](slot.address, **hosts.serial(card.serial))
            if slot.resource_class == "VGPU":
                tree.add_mdev_type(slot.address, "nvidia-234", "GRID T4-16Q", 1)

    def _note_move(self, machine, slot, card):
        slot.card, slot.seen = card, False
        slot.allow(AFTER_MOVES)
        self._excuse(machine)

    def unplug(self, machine, slot):
        if not slot.card or slot.is_drive:
            return NOT_NOW
        slot.pulled.append(slot.card)
        self._note_move(machine, slot, None)
        return machine.node.tree.remove(slot.address)

    def plug(self, machine, slot):
        if slot.card or slot.is_drive:
            return NOT_NOW
        return self._insert(machine, slot, slot.pulled.pop())

    def swap(self, machine, slot):
        """For a new card, or for the one before."""
        if self.unplug(machine, slot) is NOT_NOW:
            return NOT_NOW
        back = len(slot.pulled) > 1 and self.rng.random() < 0.3
        return self._insert(
            machine, slot, slot.pulled.pop(-2) if back else Card(next(self.serials))
        )

    # Drives go from host to host. Each swap is visible: a pass sees an empty slot or a new serial.

    def _new_drive(self):
        """It has the host's data, of which a scan sees no sign."""
        own = f"S{next(self.serials)}"
        serial = self.rng.choice([own, own, own, SHARED_SERIAL, SHARED_SERIAL, "0000"])
        return Card(serial, HOST, visible=self.rng.random() < 0.6)

    def _has_drive(self, machine, slot):
        return slot.is_drive and slot.card and machine.looks and not slot.card.mounted

    def _take_out(self, machine, slot):
        if slot.card.visible:
            peripherals.park_drive(machine.node.tree, slot.address)
        machine.node.tree.remove(slot.address)
        self.shelf.append(slot.card)
        self._note_move(machine, slot, None)

    def pull_drive(self, machine, slot):
        if not self._has_drive(machine, slot):
            return NOT_NOW
        self._take_out(machine, slot)
        return self.one_pass(machine, None)

    def insert_drive(self, machine, slot):
        if slot.card or not slot.is_drive:
            return NOT_NOW
        card = self.shelf.pop(self.rng.randrange(len(self.shelf)))
        card.visible = self.rng.random() < 0.6
        return self._insert(machine, slot, card)

    def swap_drive(self, machine, slot):
        spares = [card for card in self.shelf if card.serial.startswith("S")]
        if not (self._has_drive(machine, slot) and spares and slot.card.visible):
            return NOT_NOW
        if not slot.card.serial.startswith("S"):
            return NOT_NOW
        self.one_pass(machine, None)
        self._take_out(machine, slot)
        self.shelf.remove(card := self.rng.choice(spares))
        card.visible = True
        self._insert(machine, slot, card)
        return self.one_pass(machine, None)

    def show_serial(self, machine, slot):
        if not self._has_drive(machine, slot) or slot.card.visible:
            return NOT_NOW
        slot.card.visible, number = True, machine.slots.index(slot)
        # The serial may show that the record is of a drive that was here before.
        slot.allow(AFTER_MOVES)
        self._excuse(machine)
        peripherals.start_drive(machine.node.tree, slot.address, slot.card.serial, number)
        return None

    def mount(self, machine, slot):
        in_use = any(slot in guest.cards for guest in self.guests.values())
        if in_use or not (self._has_drive(machine, slot) and slot.card.visible):
            return NOT_NOW
        disk = f"nvme{machine.slots.index(slot)}n1"
        peripherals.add_partition(machine.node.tree, disk, mounted=True)
        slot.card.mounted, slot.card.data, slot.card.erasable = True, HOST, False
        slot.allow({"new", "changed"})
        self._excuse(machine)
        self._run_jobs()
        return self.one_pass(machine, None)

    def unmount(self, machine, slot):
        if not (slot.card and slot.card.mounted):
            return NOT_NOW
        slot.card.mounted, tree = False, machine.node.tree
        partition = f"nvme{machine.slots.index(slot)}n1p1"
        link = tree.path / "sys/class/block" / partition
        shutil.rmtree(link.resolve())
        link.unlink()
        return shutil.rmtree(tree.path / "sys/fs/ext4" / partition)

    # The operator

    def _record(self, machine, slot):
        """As the operator sees it after a pass, on a host whose identity is not in doubt."""
        host = self.cloud.host(machine.node.name)
        if machine.silent or not host or host.duplicate_reason:
            return None
        return machine.node.devices().get(slot.name)

    def identify(self, machine, _):
        host = self.cloud.host(machine.node.name)
        if not (host and host.duplicate_reason):
            return NOT_NOW
        # The former record's holds return.
        for slot in machine.slots:
            slot.allow(slot.all_causes)
        first = sa.select(Host.name).where(Host.machine_id == host.machine_id).order_by(Host.id)
        former = self.cloud.database.transact(lambda session: session.scalar(first))
        return self.cloud.operations.identify_host(host.name, former)

    def _after_a_look(self, machine, slot, holds):
        """The record, if it has one of these holds after a pass, and no unknown holder."""
        row = self._record(machine, slot)
        if not (machine.looks and row and row.holds.keys() & holds):
            return None
        self.one_pass(machine, None)
        row = self._record(machine, slot)
        # Who holds what was allocated is not for the operator to guess.
        return row if row and "allocated" not in row.holds else None

    def clear(self, machine, slot):
        """Twice and without a look, as when two operators answer one alert."""
        row = self._record(machine, slot)
        if not row or row.holds.keys() & {"changed", "allocated"}:
            return NOT_NOW
        self.cloud.operations.clear_device(row.uuid)
        # That call's pass may have found something that the next operator must look at.
        if not self._record(machine, slot).holds.keys() & {"changed", "allocated"}:
            self.cloud.operations.clear_device(row.uuid)
        return None

    def vouch(self, machine, slot):
        """The operator erases by hand what is no present tenant's, and says so, twice."""
        row = self._after_a_look(machine, slot, {"changed", "dirty", "new", "recovered"})
        if not row or (slot.card and slot.card.mounted):
            return NOT_NOW
        holder = next((uuid for uuid, g in self.guests.items() if slot in g.cards), None)
        for card in filter(None, [slot.card, *slot.pulled]):
            card.data = card.data if card.data == holder else None
        for instance, guest in self.guests.items():
            if slot.card and slot in guest.cards:
                self._give(instance, slot)
        for _ in range(2):
            [change] = self.cloud.operations.clear_devices((row.uuid,), True, True, False)
            assert not change.refusal
        return None

    def enrol(self, machine, slot):
        """`device clean --host`, twice."""
        if not self._after_a_look(machine, slot, {"new"}):
            return NOT_NOW
        for _ in range(2):
            body = {"filters": {"host": machine.node.name}}
            answer = self.api.expect(200, "POST", "/accel/maintenance/clean", body)
            ordered = {
                each["name"].partition("@")[0] for each in answer["devices"] if each["changed"]
            }
            for each in (each for each in machine.slots if each.name in ordered):
                each.card.erasable = True
                each.allow({"dirty"})
                self.counts["cleanings ordered"] += 1
        return None

    def toggle(self, machine, slot):
        if not (row := self._record(machine, slot)):
            return NOT_NOW
        reason = "by the test" if "disabled" not in row.holds and self.rng.random() < 0.5 else None
        slot.allow({"disabled"})
        self._excuse(machine)
        return self.cloud.operations.set_device_disabled(row.uuid, reason)

    def free_leftovers(self, machine, _):
        bound = self.cloud.requests(state="Bound")
        gone = [r.uuid for r in bound if r.attachment.instance_uuid not in self.guests]
        return self.cloud.operations.unbind(tuple(gone), True) if gone else NOT_NOW


@pytest.mark.parametrize("seed", range(max(1, STEPS // EPISODE)))
def test_no_tenant_gets_what_another_left_or_holds(cloud, seed, monkeypatch):
    with contextlib.closing(World(cloud, seed)) as world:
        monkeypatch.setattr(jobs.BackgroundJobs, "ask", lambda *args: world.jobs.append(args[-1]))
        for driver in (FpgaDriver, GpuDriver, InferentiaDriver, PciDriver):
            failing = functools.partial(world.discover, driver.discover)
            monkeypatch.setattr(driver, "discover", lambda *args, failing=failing: failing(*args))
        for _ in range(EPISODE):
            world.step()
            world.check()
        print(f"failures injected: {world.saboteur.struck}", dict(world.counts))
        assert world.saboteur.struck
        assert world.counts["granted claims bound"] + world.counts["builds finished"]
