"""Inferentia and Trainium: Placement offers only sets that can be bound."""

import os
import random
from collections import Counter

import pytest

from tests.support.api import message_of
from tests.support.cloud import new_uuid, unique
from tests.support.constants import GROUP
from tests.support.hosts import offered, provider_of, taken

INFERENTIA, TRAINIUM = "CUSTOM_INFERENTIA", "CUSTOM_TRAINIUM"
STEPS = int(os.environ.get("ACCEL_TEST_STEPS", "40"))


def chips(amount, resource_class=INFERENTIA):
    return {f"resources:{resource_class}": amount}


def indices(api, node, instance):
    return [node.chips.index(address) for address in api.addresses(instance)]


def take_only(api, node, *wanted):
    for instance in [node.boot(GROUP) for _ in node.chips]:
        if indices(api, node, instance)[0] not in wanted:
            node.delete(instance)


def candidates(node, amount):
    query = {"in_tree": node.root_uuid, "resources": f"{INFERENTIA}:{amount}"}
    return node.cloud.placement.candidates(query)


def test_with_index_1_taken_two_chips_are_2_and_3(api, neuron_node):
    node = neuron_node()
    take_only(api, node, 1)
    assert candidates(node, 3) == []
    assert indices(api, node, node.boot(GROUP, 2)) == [2, 3]


def test_with_0_and_2_taken_placement_has_no_candidate_for_two(api, neuron_node):
    node = neuron_node()
    take_only(api, node, 0, 2)
    assert (len(candidates(node, 1)), candidates(node, 2)) == (1, [])
    response = api.bind_new(new_uuid(), node, GROUP, chips(2))
    assert "no free set of 2 connected devices" in message_of(response)


@pytest.mark.parametrize(("family", "count"), [("inf1", 4), ("inf2", 6)])
def test_all_groups_of_a_profile_bind_as_one_set_in_index_order(api, neuron_node, family, count):
    node, instance = neuron_node(family, count), new_uuid()
    requests = api.create(chips(1), chips(count - 1))
    providers = dict.fromkeys(reversed(requests), provider_of(node, GROUP))
    assert api.bind(instance, node.name, providers).status_code == 202
    assert api.addresses(instance) == node.chips


def test_a_set_cannot_be_bound_piecemeal_or_by_its_members(api, neuron_node):
    node, instance = neuron_node(), new_uuid()
    assert api.bind_new(instance, node, GROUP, chips(1)).status_code == 202
    assert "together" in message_of(api.bind_new(instance, node, GROUP, chips(1)))
    member = f"inferentia_{node.chips[3]}"
    assert api.bind_new(new_uuid(), node, member, chips(1)).status_code == 404
    assert len(taken(node)) == 1


def test_a_withheld_chip_breaks_the_chain(cloud, api, neuron_node):
    node = neuron_node()
    cloud.operations.set_device_disabled(provider_of(node, f"inferentia_{node.chips[1]}"), "hot")
    assert candidates(node, 3) == []
    assert "disabled: hot" in message_of(api.bind_new(new_uuid(), node, GROUP, chips(3)))
    assert indices(api, node, node.boot(GROUP, 2)) == [2, 3]


def test_chips_of_unknown_index_are_given_out_singly(api, neuron_node):
    node = neuron_node("inf2", 6, indexed=False)
    assert candidates(node, 2) == []
    assert "indices are unknown" in message_of(api.bind_new(new_uuid(), node, GROUP, chips(2)))
    given = [api.addresses(node.boot(GROUP))[0] for _ in range(2)]
    assert len(set(given)) == 2
    assert offered(node, GROUP) == 6


def test_trainium_goes_in_aligned_sets(api, neuron_node):
    node = neuron_node("trn1", 16)

    def bind(amount):
        instance = new_uuid()
        assert api.bind_new(instance, node, GROUP, chips(amount, TRAINIUM)).status_code == 202
        return indices(api, node, instance), offered(node, GROUP) - len(taken(node))

    assert bind(1) == ([0], 8)
    assert bind(4) == ([4, 5, 6, 7], 8)
    assert bind(8) == (list(range(8, 16)), 1)
    assert api.bind_new(new_uuid(), node, GROUP, chips(4, TRAINIUM)).status_code == 409


def test_a_profile_that_no_set_can_meet_is_refused(api):
    for groups, status in [
        ([chips(16), chips(1)], 400),
        ([chips(1, TRAINIUM), chips(1, TRAINIUM)], 400),
        ([chips(2, TRAINIUM), chips(2, TRAINIUM)], 201),
    ]:
        api.expect(status, "POST", "/device_profiles", [{"name": unique(), "groups": groups}])


class Traffic:
    """Instances in all stages of Nova's life cycle, each advanced one stage at a time."""

    def __init__(self, api, node, resource_class, amounts, seed):
        self.api, self.node, self.placement = api, node, node.cloud.placement
        self.resource_class, self.amounts = resource_class, amounts
        self.provider = provider_of(node, GROUP)
        self.random = random.Random(seed)
        self.claimed, self.bound, self.unbound = {}, {}, {}
        self.done = Counter()
        self.refused = self.intruded = 0

    def step(self):
        stages = {self.bind: self.claimed, self.unbind: self.bound, self.release: self.unbound}
        possible = [action for action, instances in stages.items() if instances]
        action = self.random.choice([self.claim, self.claim, *possible])
        # Releases are held back half the time, so that the chain fills and breaks up.
        if action != self.unbind or self.random.random() < 0.5:
            action()

    def intrude(self, request):
        """A claim between a pass's reading and its writing."""
        if request.method == "PUT" and self.random.random() < 0.3:
            self.intruded += self.claim()

    def claim(self):
        instance, amount = new_uuid(), self.random.choice(self.amounts)
        granted = self.placement.claim(instance, {self.provider: {self.resource_class: amount}})
        if granted:
            self.claimed[instance] = amount
            self.done["claims"] += 1
        self.refused += not granted
        return granted

    def bind(self):
        instance, amount = self._pop(self.claimed)
        response = self.api.bind_new(instance, self.node, GROUP, chips(amount, self.resource_class))
        assert response.status_code == 202, message_of(response)
        given = indices(self.api, self.node, instance)
        assert given == list(range(given[0], given[0] + amount))
        assert self.resource_class == INFERENTIA or given[0] % amount == 0
        assert all(set(given).isdisjoint(other) for other in self.bound.values())
        self.bound[instance] = given
        self.done["binds"] += 1
        self.check_offer()

    def unbind(self):
        instance, given = self._pop(self.bound)
        self.api.delete(instance)
        self.unbound[instance] = given
        self.check_offer()

    def check_offer(self):
        """Beyond what is bound, Placement offers exactly the largest set that is free."""
        used = {index for given in self.bound.values() for index in given}
        chain = self.resource_class == INFERENTIA
        fitting = [
            size
            for size in (range(1, 17) if chain else (1, 4, 8, 16))
            for first in range(0, 17 - size, 1 if chain else size)
            if used.isdisjoint(range(first, first + size))
        ]
        assert offered(self.node, GROUP) - len(used) == max(fitting, default=0)

    def release(self):
        self.placement.release(self._pop(self.unbound)[0])
        self.done["releases"] += 1

    def finish(self):
        for action, instances in [
            (self.bind, self.claimed),
            (self.unbind, self.bound),
            (self.release, self.unbound),
        ]:
            while instances:
                action()

    def _pop(self, instances):
        instance = self.random.choice(list(instances))
        return instance, instances.pop(instance)


@pytest.mark.timeout(600 + STEPS)
@pytest.mark.parametrize(
    ("family", "resource_class", "amounts"),
    [("inf1", INFERENTIA, (1, 1, 2, 2, 3, 4, 5, 8)), ("trn1", TRAINIUM, (1, 1, 1, 4, 4, 8))],
    ids=["inferentia", "trainium"],
)
def test_every_granted_claim_binds(cloud, api, neuron_node, family, resource_class, amounts):
    node = neuron_node(family, 16)
    traffic = Traffic(api, node, resource_class, amounts, seed=1)
    cloud.proxy.hook = traffic.intrude
    while traffic.done.total() < STEPS:
        traffic.step()
    cloud.proxy.reset()
    traffic.finish()

    print(dict(traffic.done), f"{traffic.refused} refused, {traffic.intruded} within a pass")
    assert traffic.refused
    assert (taken(node), offered(node, GROUP)) == ([], 16)
