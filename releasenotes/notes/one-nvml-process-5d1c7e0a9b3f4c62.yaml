---
features:
  - |
    For driver authors, ``cards.describe`` takes ``attributes``, which are added
    to the usual ones, and any further field of ``Device``, such as
    ``keeps_data=False``. A ``Handle`` has the properties ``is_function``,
    ``is_mdev``, ``is_usb``, ``on_pci_bus`` and ``whole_card``.
upgrade:
  - |
    A plug-in's device that offers mdevs, and leaves ``keeps_data`` unset, counts
    as a card of vGPUs if it is NVIDIA's or has the attribute ``vgpu_type``. It
    then keeps no data, as under the ``gpu`` driver. If such a device does keep
    data, have its driver set ``keeps_data=True``.
