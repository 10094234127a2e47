"""What a list of flavors costs, which any member may ask for. tests/nova has real flavors."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from accel_agent.api.accel import unbound_allocations
from accel_agent.api.http.nova import Flavor, Nova
from tests.support.api import GPU, user


@pytest.fixture
def can_boot(api, monkeypatch):
    flavor = Flavor(id="1", name="gpu", extra_specs={"accel:device_profile": api.new_profile()})
    monkeypatch.setattr(Nova, "flavors", lambda _: [flavor])
    return lambda: api.get("/accel/flavors", user("project"))["flavors"][0]["can_boot"]


def test_placement_is_asked_only_about_the_last_free_cards(api, can_boot, monkeypatch):
    monkeypatch.setattr(unbound_allocations, "FEW_HOSTS", 1)
    first, last, asked = api.add_node(), api.add_node(), []
    api.cloud.proxy.hook = asked.append
    assert (can_boot(), asked) == (True, [])

    first.boot(GPU), last.claim(GPU)
    asked.clear()
    assert (can_boot(), len(asked)) == (False, 1)


def test_a_list_that_waits_for_placement_holds_up_no_other(api, can_boot, monkeypatch):
    api.add_node()
    others, usage = [], api.cloud.placement_client.usage_by_class

    def ask_again_meanwhile(provider):
        monkeypatch.setattr(api.cloud.placement_client, "usage_by_class", usage)
        others.append(pool.submit(can_boot).result(120))
        return usage(provider)

    monkeypatch.setattr(api.cloud.placement_client, "usage_by_class", ask_again_meanwhile)
    with ThreadPoolExecutor() as pool:
        assert can_boot()
    assert others == [True]
