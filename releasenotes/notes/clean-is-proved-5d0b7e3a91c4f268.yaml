---
features:
  - |
    ``openstack accel device clean`` erases devices with their hosts' cleaners, and
    ``openstack accel device clear --data-erased`` vouches for their data. Both take the filters of
    ``device list`` and ``--dry-run``. The new filter ``--hold`` chooses devices by a hold.
upgrade:
  - |
    A drive that is new to its slot is held as ``new``, and so is a card that keeps data if a
    stranger was seen using it or if it may be a dirty card that moved. Enrol a host with
    ``openstack accel device clean --host HOST``. At the upgrade, drives that are on offer or bound
    stay so. Other drives become ``new``, and ``accel-manage upgrade check`` names them.
  - |
    A plain ``openstack accel device clear`` does not end the hold ``dirty``. Add ``--data-erased``
    to scripts that clear a device after erasing it, or ``{"data_erased": true}`` to their calls.
  - |
    A drive that goes missing and returns while a guest has it gets the hold ``changed``, so that
    guest cannot start. Check that it is the same drive, and run ``openstack accel device clear``.
  - |
    The new policy rule ``accel:device:clean`` lets admins erase devices. If your policy file
    narrows ``accel:device:clear``, narrow the new rule too.
  - |
    On a silent host, only nova-compute gets 503 for an instance's accelerator requests, and other
    callers get the address ``ffff:ff:1f.7``. So a shelve works there, but a rebuild fails only
    after Nova has removed the old guest. Have any proxy in front of the API pass ``User-Agent`` on,
    since the API knows nova-compute by it.
  - |
    A change of a card's class, vGPU type or group waits, under the hold ``moving``, until the card
    is free. Shelve its guests to make the change sooner.
  - |
    On a silent host with guests, ``openstack accel host clear`` vouches for the cards and keeps the
    machine ID. After a reinstall of such a host, start its agent first and then run the command.
  - |
    ``openstack accel audit --free`` asks before it frees more than five leftovers. Give scripts
    ``--yes``.
  - |
    Providers of shared devices, and of devices that keep data, get a trait that starts with
    ``CUSTOM_ACCEL_REVISION_``. Nothing shows whether a claim from before the upgrade was ever
    bound, so such a claim closes its provider. Delete the servers whose builds have failed.
fixes:
  - |
    A cleaner could erase a drive that the host used, and a dirty card could reach the next tenant
    if its serial was late, shared or absent, or if the database was restored under a running
    conductor.
  - |
    A failed build's claim takes only its own units, and a claim still binds after a restart of the
    conductor.
    A bind that meets a stopped agent leaves no fault to clear. A vGPU that a deleted server's domain
    still has open is not offered.
  - |
    A driver that fails binds nothing, and its free cards get the hold ``unseen``. Guests can start
    on a host whose agent is refused by Placement. On a silent host, a shelve leaves no task state.
