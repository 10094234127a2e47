"""Devices, paths and commands in the guest."""

from tests.vm.machine import PCI_SLOTS, UNITS, USB_CONTROLLER

DROP_INS = f"{UNITS}/accel-agent.service.d"
GPU, VGPU = (f"gpu_{PCI_SLOTS[slot]}" for slot in (1, 2))
EDGE_TPU = f"usb_{USB_CONTROLLER}-1"
VIRSH = "virsh -qc qemu:///system"
