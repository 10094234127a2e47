---
features:
  - |
    A driver raises ``accel_drivers.actions.NotReady`` for work that cannot be done yet. A
    ``release`` or ``reset`` is then tried again, with no fault on the device. The ``gpu`` driver
    does so while Fabric Manager or NVML is down.
  - |
    A card has the hold ``attachment`` while its holder's running domain does not name it, as after
    ``resume_guests_state_on_host_boot``. So have a pooled guest's cards while Fabric Manager does
    not answer. Both end by themselves.
upgrade:
  - |
    The agent never cleans, resets or releases a device that the host uses, even if its serial is
    the one that the tenant had. The work waits. If udev assembles a tenant's LVM or RAID volumes,
    deactivate them, and keep the host from assembling them. If a drive of the ``pci`` driver
    returns to the host's ``nvme`` driver after its guest, name its address in ``[pci] include``, or
    keep it on vfio-pci.
  - |
    A process that ``[hardware] clean_command`` or an FPGA's tool leaves running inherits the
    device's lock, and the device is not bound until that process ends. Have a command start
    daemons through the service manager.
  - |
    ``Device.keeps_data`` in a scan is None where the driver cannot tell. Programs that use the
    library must call ``accel_drivers.retention.keeps_data(device)`` in its place. The output of
    ``accel discover`` has the same answers as before.
  - |
    A plug-in's ``in_use`` counts as a process that was seen using the device, so a device that
    keeps data is then held as ``new``. Give a mere precaution in ``withheld``.
  - |
    A plug-in whose ``release`` erases must read the new field ``Unit.ordered``. It says that an
    operator has ordered the erase, which must then run even if no guest had the unit.
fixes:
  - |
    A cleaning command that outlived its agent could still run while the next tenant had the card.
  - |
    A bind no longer succeeds on a card that the agent did not see because its driver had failed.
  - |
    After a bind that failed, no drive is erased, and no cleaning command or reset runs.
  - |
    A vGPU that a libvirt domain still names is no longer removed or given to another instance.
    Removing an mdev no longer warns that its node device was not found.
  - |
    After a change of ``vgpu_types``, a stopped guest's mdev of the old type is made again after a
    reboot, and a claim for the old type still binds.
