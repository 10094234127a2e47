---
features:
  - |
    A card that runs on fewer PCIe lanes than both it and its port allow gets a warning, is counted
    in ``accel_devices_with_narrow_link``, and raises ``AccelLinkDegraded``. Install the new
    ``prometheus-rules.yaml``.
  - |
    ``accel discover`` and the hold ``driver`` give every reason at once, joined by ``; also,``.
  - |
    Common GeForce, RTX, Radeon and Arc cards have names, so ``--model 4090`` works.
upgrade:
  - |
    A NIC without VFs has the trait ``CUSTOM_PF_<NETWORK>`` in place of ``CUSTOM_<NETWORK>``, so that
    no port is scheduled onto it. Change each flavor's profile that asks for a PF by its network.
    Profiles that ask for ``CUSTOM_NIC`` or ``CUSTOM_PF`` alone need no change. A network may no
    longer be called ``pf``, or ``pf_`` and another network's name.
  - |
    The ``nic`` driver withholds VFs whose PF is down or in switchdev mode. Bring the PF up at boot,
    and use legacy mode. The ``pci`` driver offers switchdev VFs once their representors are in a
    bridge, and withholds a NIC that is in a bond, a bridge or another namespace, or carries a VLAN.
  - |
    These are now withheld: a function on a UIO driver, which you must bind to another driver to offer
    it; a VF whose PF is on vfio-pci, until that PF is on its own driver or ``pci-pf-stub``; a Neuron
    chip or a Coral that a host's process has; and the GPU of a GH200, GB200 or GB300, for which Nova
    cannot make a working guest. Running guests keep their devices.
  - |
    The management functions of Alveos, BlueFields and Blackwell boards' NVSwitches are no longer
    devices. To keep offering one, name its address in ``include``. Otherwise purge its record.
fixes:
  - |
    A bound USB accelerator that returned at another address after loading its firmware was offered
    as a new device. It now stays with its guest.
  - |
    A guest gets every function of an FPGA design that has no management function, such as QDMA.
