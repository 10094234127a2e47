---
prelude: >
  The first release of accel-agent: an accelerator agent, conductor, API and driver library that
  can take the place of Cyborg.
features:
  - |
    The ``gpu``, ``fpga``, ``usb``, ``inferentia`` and ``pci`` drivers find devices from sysfs, and
    say what they skipped and why. ``accel discover`` shows this without any service.
  - |
    A stateless agent keeps a provider named ``device@host`` in Placement for each device, and
    withholds one that is missing, disabled or failed.
  - |
    The API serves Cyborg's v2 API up to microversion 2.3, so Nova and the stock clients work
    unchanged. ``openstack accel`` shows holders, hosts and capacity.
  - |
    Inferentia and Trainium chips are bound as connected sets, in index order.
  - |
    The agent can program FPGAs, manage mdevs, keep USB devices attached to their guests, and
    clean devices between tenants. Each is off until it is enabled.
  - |
    The conductor and the agent can serve Prometheus metrics, and ``etc/`` has alert rules.
  - |
    ``accel standalone`` runs the whole system on one machine, on made-up hosts if it has no
    accelerators.
upgrade:
  - |
    ``accel-manage cyborg import`` takes over from Cyborg while instances keep running.
