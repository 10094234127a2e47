"""What sets a unit's price, beside its resource class: the card's product, and the vGPU type."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from accel_drivers.model import Device
from accel_drivers.names import printable

_LENGTH = 255
_PRODUCT = re.compile(r"[0-9a-f]{4}:[0-9a-f]{4}")
#: A pool names the class of each vGPU size after its type, as in CUSTOM_VGPU_T4_4Q.
_SIZE_CLASS = "CUSTOM_VGPU_"
#: Under NVIDIA's vendor-specific VFIO a vGPU is a VF, and only this trait gives its type.
_VF_TYPE = re.compile(r"CUSTOM_NVIDIA_[0-9A-F]{4}_TYPE_(\d+)")


class Vgpu(NamedTuple):
    """The type of a vGPU or another mdev. Both fields are None for any other unit."""

    #: The name that people know, such as T4-1Q, or else the mdev type.
    vgpu_type: str | None = None
    #: The kernel's name for the type, such as nvidia-222.
    mdev_type: str | None = None


def is_product(identity: str) -> bool:
    return bool(_PRODUCT.fullmatch(identity))


def product(spec: Device) -> str:
    """The card's `vendor:product`, from its identity if that has this form, and else its IDs.

    The identity comes first because an Edge TPU changes its IDs when its firmware loads.
    """
    if is_product(spec.identity):
        return spec.identity
    return printable(f"{spec.vendor_id}:{spec.product_id}", _LENGTH)


def own_vgpu(spec: Device) -> Vgpu:
    """The vGPU type of a device whose units are all alike. For a pool's shapes, use `of_size`."""
    return vgpu(spec, spec.resource_class, spec.handles[0].mdev_type if spec.handles else None)


def vgpu(spec: Device, resource_class: str | None, mdev_type: str | None) -> Vgpu:
    """The vGPU type of a unit that the device gives out under this class and mdev type."""
    if not mdev_type:
        return Vgpu(_type_of_vf(spec.traits))
    if spec.shapes:
        return of_size(resource_class or "", mdev_type)
    # The card's `vgpu_name` applies only if the card has the unit's mdev type. After a swap, a unit
    # that is still bound may have the old card's type.
    name = spec.attributes.get("vgpu_name") if spec.attributes.get("vgpu_type") == mdev_type else ""
    short = (name or "").rpartition(" ")[2]
    return Vgpu(printable(short or mdev_type, _LENGTH), printable(mdev_type, _LENGTH))


def of_size(resource_class: str, mdev_type: str | None) -> Vgpu:
    """The vGPU type of one of a pool's sizes: T4-4Q for the class CUSTOM_VGPU_T4_4Q."""
    mdev_type = mdev_type and printable(mdev_type, _LENGTH)
    if not resource_class.startswith(_SIZE_CLASS):
        return Vgpu(mdev_type, mdev_type)
    name = resource_class.removeprefix(_SIZE_CLASS).replace("_", "-")
    # If `[gpu] shapes` names a size by its mdev type, such as nvidia-222, `name` is NVIDIA-222.
    # Bills then spell it as the kernel does.
    return Vgpu(mdev_type if name == (mdev_type or "").upper() else name, mdev_type)


def _type_of_vf(traits: Iterable[str]) -> str | None:
    found = next(filter(None, map(_VF_TYPE.fullmatch, traits)), None)
    return f"nvidia-{found[1]}" if found else None
