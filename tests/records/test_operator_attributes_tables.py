from types import SimpleNamespace

import pytest

from accel_agent.common.errors import Conflict, Invalid
from accel_agent.records import operator_attributes


@pytest.mark.parametrize(
    ("key", "value", "stored"),
    [
        ("rack", " b7 ", "b7"),
        ("rack", "", ""),
        ("rc", "custom_t4", "CUSTOM_T4"),
        ("trait1", " custom_gold", "CUSTOM_GOLD"),
        ("trait", "OWNER_CYBORG", "OWNER_CYBORG"),
    ],
)
def test_values_are_tidied(key, value, stored):
    assert operator_attributes.checked_value(key, value) == stored


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("rack", "a\nb", "on one line"),
        ("rc", "VCPU", "not a device's resource class"),
        ("rc", "CUSTOM_ACCEL_X", "the agent's own"),
        ("trait1", "CUSTOM_ACCEL_MANAGED", "the agent's own"),
        ("trait1", "COMPUTE_MANAGED_PCI_DEVICE", "must start with CUSTOM_"),
    ],
)
def test_harmful_values_are_refused(key, value, words):
    with pytest.raises(Invalid, match=words):
        operator_attributes.checked_value(key, value)


@pytest.mark.parametrize(
    ("bound", "key", "value", "code"),
    [
        (True, "rc", "CUSTOM_T4", "device_held"),
        (True, "rc", "PGPU", None),
        (True, "trait1", "CUSTOM_T4", None),
        (False, "rc", "CUSTOM_T4", None),
    ],
)
def test_only_a_bound_device_s_class_cannot_change(bound, key, value, code):
    bindings = [SimpleNamespace(instance_uuid="vm")] * bound
    spec = SimpleNamespace(resource_class="PGPU")
    device, refused = SimpleNamespace(name="gpu", bindings=bindings, spec=spec), None
    try:
        operator_attributes.require_changeable(device, key, value)
    except Conflict as error:
        refused = error.error_code
    assert refused == code
