"""In Nova's environment: time the scheduler filter on 1,000 candidates for four GPUs of eight.

Prints the CPU seconds of each repeat as JSON, by case. Placement's answers are prepared, so the
time is the filter's own, up to and including the claims that it puts together.
"""

import itertools
import json
import time
import uuid
from unittest import mock

import nova.conf
from nova import objects
from nova.scheduler.host_manager import HostState
from numa_host import topology

from accel_agent_nova import placement, scheduler, tree

HOSTS, CANDIDATES, REPEATS = 8, 1000, 31
GROUPS = [f"device_profile_{number}" for number in range(4)]
summaries = {}


def make_host(number, has_nodes):
    host = HostState(f"host-{number}", f"node-{number}", str(uuid.uuid4()))
    host.uuid, cards = str(uuid.uuid4()), [str(uuid.uuid4()) for _ in range(8)]
    host.cpu_allocation_ratio = host.ram_allocation_ratio = 1.0
    host.numa_topology = topology() if has_nodes else None
    own = {"VCPU": 1, "MEMORY_MB": 64}
    for chosen in itertools.islice(itertools.permutations(cards, 4), CANDIDATES // HOSTS):
        held = {host.uuid: own} | {card: {"PGPU": 1} for card in chosen}
        mappings = {group: [card] for group, card in zip(GROUPS, chosen, strict=True)}
        allocations = {provider: {"resources": held[provider]} for provider in held}
        candidate = {"allocations": allocations, "mappings": {"": [host.uuid], **mappings}}
        host.allocation_candidates.append(candidate)
    summaries[host.uuid] = {host.uuid: summary(own, [], None)} | {
        card: summary({"PGPU": 1}, [f"CUSTOM_ACCEL_NUMA_{n // 4}"], host.uuid)
        for n, card in enumerate(cards)
    }
    return host


def summary(amounts, traits, parent):
    resources = {name: {"capacity": amount, "used": 0} for name, amount in amounts.items()}
    return {"resources": resources, "traits": traits, "parent_provider_uuid": parent}


def make_spec(aligned):
    specs = {"accel:device_profile": "four", "group_policy": "none"}
    specs |= {"hw:pci_numa_affinity_policy": "required"} if aligned else {}
    flavor = objects.Flavor(
        extra_specs=specs, vcpus=1, memory_mb=64, root_gb=0, ephemeral_gb=0, swap=0
    )
    cell = objects.InstanceNUMACell(id=0, cpuset={0}, pcpuset=set(), memory=64)
    return objects.RequestSpec(
        flavor=flavor,
        instance_uuid=str(uuid.uuid4()),
        numa_topology=objects.InstanceNUMATopology(cells=[cell]) if aligned else None,
        pci_requests=None,
        request_level_params=objects.RequestLevelParams(),
        requested_resources=[
            objects.RequestGroup(requester_id=name, resources={"PGPU": 1}) for name in GROUPS
        ],
    )


def measure(tries, aligned=False):
    hosts, spec = [make_host(n, aligned) for n in range(HOSTS)], make_spec(aligned)
    for _ in range(REPEATS):
        started = time.process_time()
        for entry in scheduler.AcceleratorFilter().filter_all(hosts, spec)[:tries]:
            assert entry.allocation_candidates[0]
        yield time.process_time() - started


objects.register_all()
nova.conf.CONF([], default_config_files=[], default_config_dirs=[])
nova.conf.CONF.set_override("enabled_filters", ["AcceleratorFilter"], "filter_scheduler")
with mock.patch.object(placement, "read_tree", lambda root: tree.parse(summaries[root])):
    cases = {"first": measure(1), "refused": measure(2), "aligned": measure(1, aligned=True)}
    print(json.dumps({name: list(seconds) for name, seconds in cases.items()}))
