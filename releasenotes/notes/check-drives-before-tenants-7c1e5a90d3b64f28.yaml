---
features:
  - |
    A drive that could not be erased is found before a tenant gets it, and has the new hold
    ``precheck`` with the remedy. The check covers nvme-cli, the agent's privilege, the drive's
    erase methods and a second port. Other drivers can have such a check, by the methods of
    ``accel_drivers.actions.Prechecks``.
  - |
    A dual-port drive is used while none of its namespaces is attached to its other controller.
    ``[nvme] single_ported`` declares that no other machine is wired to the host's drives.
upgrade:
  - |
    Drives need nvme-cli 1.11 or newer, since the log of a sanitize cannot be read with 1.10.
  - |
    A free drive that is on vfio-pci cannot be checked, and is withheld until it has passed a check
    once. Bind it to the ``nvme`` driver, or run ``openstack accel device clean`` with its name.
fixes:
  - |
    An erase no longer deletes the only namespace of a drive that allocates in large steps, such as
    Intel's P4510. To mend a drive that was left with no namespace, run
    ``openstack accel device clear``, which erases it again and makes one.
  - |
    When an erase replaces a drive's namespace, the new one has the same block size, unless the old
    one had metadata.
  - |
    With nvme-cli 2.2 to 2.4, a format of more than a minute no longer ends in a controller reset,
    nor with 2.16 one of more than ten minutes.
  - |
    Erases work with nvme-cli 3 when it is built without the deprecated command names, or is
    configured to print JSON.
