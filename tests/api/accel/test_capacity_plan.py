"""`POST /accel/capacity/plan`, against real Placement."""

from tests.support.api import GPU, message_of

PATH = "/accel/capacity/plan"


def test_a_plan_counts_claims_cpus_and_traits(api):
    small, large = api.add_node(gpus=2), api.add_node(gpus=2)
    small.claim(GPU)
    entry = {"profile": api.new_profile(), "roots": [small.root_uuid, large.root_uuid]}

    def places(cpus=1, **more):
        body = {"instances": [entry | {"resources": {"VCPU": cpus}} | more]}
        answer = api.expect(200, "POST", PATH, body)
        return [place["root"] or place["shortage"] for place in answer["places"]]

    assert places(count=4) == [small.root_uuid, large.root_uuid, large.root_uuid, "together"]
    assert places(600, count=3) == [small.root_uuid, large.root_uuid, "together"]
    assert places(2000) == ["host_resources"]
    assert places(required_traits=["HW_CPU_X86_AVX2"]) == ["host_resources"]
    assert places(forbidden_traits=["HW_CPU_X86_AVX2"]) == [small.root_uuid]
    assert places(roots=[]) == ["accelerators"]

    for wrong, status, words in [
        ({"profile": "nothing"}, 404, "no device profile"),
        ({"count": 501}, 400, "at most 500"),
        ({"resources": {"VCPU:1&in_tree": 1}}, 400, "resources"),
        ({"resources": {"CUSTOM_UNHEARD_OF": 1}}, 409, "CUSTOM_UNHEARD_OF"),
    ]:
        body = {"instances": [entry | {"resources": {"VCPU": 1}} | wrong]}
        response = api.send("POST", PATH, body)
        assert (response.status_code, words in message_of(response)) == (status, True)
