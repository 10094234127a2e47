"""The product and the vGPU type, as a spec tells them."""

from dataclasses import replace

import pytest

from accel_agent.db import products
from accel_drivers.model import Shape
from tests.db.samples import GPU

NAMED = replace(GPU, attributes={"vgpu_type": "nvidia-230", "vgpu_name": "GRID T4-1Q"})
POOLED = replace(GPU, shapes=(Shape("PGPU", 1, "whole"),))
VF = replace(GPU, traits=("CUSTOM_NVIDIA_26B9_TYPE_1147",))


@pytest.mark.parametrize(
    ("spec", "resource_class", "mdev_type", "vgpu_type"),
    [
        (GPU, "PGPU", None, None),
        (NAMED, "VGPU", "nvidia-230", "T4-1Q"),
        (NAMED, "CUSTOM_VGPU_CHEAP", "nvidia-230", "T4-1Q"),
        (NAMED, "VGPU", "nvidia-234", "nvidia-234"),
        (POOLED, "PGPU", None, None),
        (POOLED, "CUSTOM_VGPU_A100_1_5C", "nvidia-474", "A100-1-5C"),
        (POOLED, "CUSTOM_VGPU_NVIDIA_232", "nvidia-232", "nvidia-232"),
        (VF, "VGPU", None, "nvidia-1147"),
    ],
)
def test_a_vgpu_has_its_name_or_else_its_mdev_type(spec, resource_class, mdev_type, vgpu_type):
    assert products.vgpu(spec, resource_class, mdev_type) == (vgpu_type, mdev_type)


@pytest.mark.parametrize(
    ("identity", "product"), [("1a6e:089a", "1a6e:089a"), ("10ee:u250", "10de:1eb8")]
)
def test_the_product_is_an_identity_that_is_a_pair_of_ids(identity, product):
    assert products.product(replace(GPU, identity=identity)) == product
