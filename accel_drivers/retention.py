"""Which devices keep a guest's data after the guest has gone.

A reset does not erase a drive, an FPGA's DRAM or a GPU's memory. A GPU with ECC has to
initialise its memory, and that overwrites it. QuickAssist and the AI chips on PCI can hold keys
or models, and nothing shows that a reset removes those, so they count as keeping data.
"""

from accel_drivers import catalog
from accel_drivers.model import Device


def is_drive(device: Device) -> bool:
    """Whether the device is a drive, which may hold the host's data with no sign in a scan."""
    return device.kind == "NVME" or device.attributes.get("pci_class", "").startswith("01")


def is_stateful(device: Device) -> bool:
    """Whether a guest may store data on the device, and so loses it when it gets another.

    A GPU's memory can leak to the next tenant, but no guest counts on it after a power-off. A
    device of an unknown kind, such as a USB token, may be a store.
    """
    computes = device.kind in ("GPU", "FPGA", "AICHIP", "QAT", "NIC", "MDEV")
    return is_drive(device) or (keeps_data(device) and not computes)


def keeps_data(device: Device) -> bool:
    """What the driver says or, if it says nothing, what the IDs say. An unknown device keeps data.

    Migration 0002 also asks this about devices that release 1.0 stored, which lack the field.
    """
    if device.keeps_data is not None:
        return device.keeps_data
    ids = f"{device.vendor_id}:{device.product_id}".lower()
    if device.bus == "usb":
        forgetful = catalog.FORGETFUL_USB_ACCELERATORS.values()
        return not any(ids in model or device.identity in model for model in forgetful)
    if _offers_vgpus(device):
        return False  # The host's vGPU manager clears a vGPU's memory.
    return not (device.bus == "pci" and (ids in catalog.ECC_GPUS or ids in catalog.NEURON_CHIPS))


def _offers_vgpus(device: Device) -> bool:
    """Known by `vgpu_type` or, as a card imported from Cyborg lacks that, by NVIDIA's ID."""
    is_vgpu_card = "vgpu_type" in device.attributes or device.vendor_id == catalog.NVIDIA
    return is_vgpu_card and any(not handle.whole_card for handle in device.handles)
