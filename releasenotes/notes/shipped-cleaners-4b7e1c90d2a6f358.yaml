---
features:
  - |
    Two cleaners are shipped for ``[hardware] clean_command``. ``builtin:cuda-overwrite`` overwrites
    most of an NVIDIA GPU's memory, and needs the drop-in ``cuda.conf``. ``builtin:load-image PATH``
    loads an image of yours into an FPGA. Neither reaches everything, and both have met only
    stand-ins: see ``docs/cleaning.md``. A driver can ship its own in ``Driver.cleaners``.
  - |
    ``clean_command`` and ``reset_drivers`` take selectors, such as ``10de:2684`` or ``gpu:10de``,
    as well as drivers' names. The last line that a command prints goes into the device's history.
upgrade:
  - |
    A device whose clean command is not installed, or is not executable, is withheld before a tenant
    has it. Install the program, or narrow the entry with a selector.
  - |
    A device is withheld while a program that its bind needs is missing, such as ``fpgaconf``,
    ``xrt-smi`` or ``sriov-manage``. Before, a tenant's bind failed. Install the program that the
    device's reason names. A driver lists such programs in ``programs(device)``.
  - |
    An indented line of ``clean_command`` starts another entry if only plain words or selectors come
    before its first ``=``. A line of arguments such as ``dd if=/dev/zero`` is therefore refused:
    join it to the line above.
  - |
    A clean command's standard input is an empty socket instead of ``/dev/null``. It carries the
    device's lock through ``sudo``. Read it directly, since ``/dev/stdin`` cannot be opened.
  - |
    ``accel-api`` refuses to listen where the same host's NVIDIA Fabric Manager is set up to serve
    partitions, by default ``127.0.0.1:6666``. On such a host, change ``[api] bind_port``, and the
    catalog's endpoint or the proxy. The default port stays 6666.
security:
  - |
    Where the agent is started as root, the tool that loads a tenant's FPGA image had all of root's
    capabilities, as did the programs that the agent's scans run. The tool has only
    ``CAP_DAC_OVERRIDE``, and those programs have none once the privileged helper has started.
  - |
    A GPU whose tenant turned ECC off was offered again after a mere bus reset, if ``reset_drivers``
    named its driver. It stays dirty until it is erased.
fixes:
  - |
    Notifications reach a ``notifications.info`` that other services made with other options, such
    as kolla-ansible's quorum queue. If the broker refuses them, the log has its answer.
