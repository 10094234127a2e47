---
features:
  - |
    ``PUT /v2/accel/profiles/{name}`` and ``openstack accel profile set`` create or change a device
    profile, and can be repeated. Running guests keep their devices, and the answer lists the
    servers that get something else at their next unshelve. ``server move`` and ``host drain``
    refuse such a server without ``--force``. ``profile show`` is new, and ``profile create`` also
    takes ``--group``.
  - |
    When no instance of a profile fits, ``profile check`` gives a ``cause``, and tells admins why
    the devices are withheld.
  - |
    ``accel standalone --sample`` has a vGPU host, a two-socket GPU pool, an HGX board and two NVMe
    drives. With ``--sample``, a stand-in takes the place of nvme-cli for every host.
  - |
    ``docs/profiles.md`` shows how to keep hosts' GPUs for one project with a Nova aggregate.
upgrade:
  - |
    The tables of ``openstack accel`` wrap long sentences, and an empty table is a sentence in place
    of a blank line. A table shows ``(as above)`` for a cell of several lines that repeats the one
    above it. Give scripts ``-f value``, ``-f csv`` or ``-f json``, which do none of this.
    ``profile create`` and ``profile check`` have new fields at the end.
  - |
    ``capacity list --model a10`` lists only A10s where there are some, and no A100. A part of a word
    matches only if no model has it as a whole word.
  - |
    ``accel standalone`` ignores ``[hardware] clean_command`` and ``program_fpgas`` on the sample
    hosts, since a real card may be at a sample's address. Try a cleaner with ``--host NAME=DIR``.
  - |
    More GPUs, NICs and vendors have names, so the ``model`` of such a device changes from its IDs,
    as in ``NVIDIA 10de:2684``, to its name, also in metrics and in new hours of usage. Match and
    price by ``product``, or give ``--model`` the IDs. Traits and resource classes stay the same.
fixes:
  - |
    A model in ``[gpu] shapes`` that a host lacks is no warning, so one file can serve a fleet.
  - |
    ``capacity list`` counts a free GPU board that is not pooled as one set, so its ``largest`` is 8.
  - |
    ``profile create --model`` is not confused by a card that lacks its vGPU type, and
    ``profile check`` does not suggest another model's trait for one that no device has.
