---
other:
  - |
    ``tox -e guests`` boots guests on Nova's libvirt driver and on ``accel.Driver``, in two emulated
    compute nodes, and checks which devices each guest finds. It needs no KVM and no accelerator.
    See ``docs/testing.md``.
