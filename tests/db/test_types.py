"""Whatever is stored must be readable, or one row would break every list of devices."""

import dataclasses

import msgspec
import pytest

from accel_agent.db.types import DeviceJson
from accel_drivers import Health
from tests.db.samples import GPU


def test_text_that_is_not_unicode_survives():
    column, device = DeviceJson(), dataclasses.replace(GPU, model="\udcff")
    assert column.process_result_value(column.process_bind_param(device, None), None) == device


def test_a_device_that_could_not_be_read_back_is_not_stored():
    with pytest.raises(msgspec.ValidationError, match=r"health\.state"):
        DeviceJson().process_bind_param(dataclasses.replace(GPU, health=Health("odd")), None)
