---
features:
  - |
    The optional wheel ``accel-agent-nova`` has a compute driver for Nova 31 to 34,
    ``compute_driver = accel.Driver``. With it a guest keeps its cards through a host's boot and a
    rescue, gets vGPUs on every supported Nova, sees a card's functions as one device and its cards
    on their NUMA cells, and starts while the host's agent is silent. See ``docs/nova-driver.md``.
  - |
    On hosts with that driver, servers can be resized and cold-migrated with the stock commands, if
    their flavor is of the kind that ``openstack accel profile flavor`` and ``profile create`` print
    as ``resizable_flavor_command``. A server pays for one flavor at a time, so the cards that wait
    for a revert are not billed.
  - |
    ``openstack accel host show`` says which compute driver a host has, and what its set-up lacks.
    The audit's finding ``no-driver`` names the guests that need our driver on a host without it.
  - |
    A hardware driver can set ``Handle.managed`` to false for a function that must stay on its
    kernel driver. Such a device has the hold ``compute-driver`` unless its host runs our compute
    driver on libvirt 10 or newer.
upgrade:
  - |
    The compute driver calls the routes under ``/v2/accel/compute_drivers``. Their new policy rule
    ``accel:compute_driver:call`` defaults to the new ``service_itself``, which admits admins, and
    service users by their own token. If your policy file narrows ``service``, narrow
    ``service_itself`` too. Before you turn the driver on, have any proxy in front of the API pass
    on the header ``X-Accel-Compute-Driver``.
