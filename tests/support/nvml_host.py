"""What NVIDIA's vGPU host driver and `sriov-manage` do to a made-up tree."""

import errno
import fcntl
import os
import shutil
import sys

from accel_drivers import actions
from accel_drivers.testing import Tree
from tests.support.nvml import Card, replace_text

_write_attribute = actions.write_attribute


def write_attribute(path, text):
    """Takes the place of `actions.write_attribute`, and acts on the files that make vGPUs."""
    roots = [each for each in path.parents if (each / "stand-ins/gpus").exists()]
    if roots and path.name == "current_vgpu_type" and path.exists():
        return set_type(Tree(roots[0]), path.parents[1].name, text)
    if not roots or path.name not in ("create", "remove") or not path.exists():
        return _write_attribute(path, text)
    tree = Tree(roots[0])
    parent = path.parents[2 if path.name == "create" else 1].resolve()
    pf = (parent / "physfn").resolve() if (parent / "physfn").exists() else parent
    card = Card(tree.path, pf.name)
    if path.name == "remove":
        assert path.parent.name not in card["running"], "the kernel would block"
        tree.remove_mdev(path.parent.name)
        return card.count_room()
    if (tree.path / "sys/bus/mdev/devices" / text).exists():
        raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
    if not int(path.with_name("available_instances").read_text()):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    [profile] = [t[3] for t in card["types"] if f"nvidia-{t[0]}" == path.parent.name]
    instances = [i | {"mdev": None} if i["mdev"] == text else i for i in card["instances"]]
    # The driver, not the caller, picks among the free GPU instances.
    picked = card.free_instances(profile)[0]["id"] if profile is not None else None
    tree.add_mdev(parent.name, text, path.parent.name)
    if picked:
        tree.set(parent.name, {f"{text}/nvidia/gpu_instance_id": picked})
    return card.update(
        instances=[i | {"mdev": text} if i["id"] == picked else i for i in instances]
    )


def set_type(tree, vf, text):
    """Write to a VF's `nvidia/current_vgpu_type`."""
    directory = tree.path / tree.directory(vf) / "nvidia"
    card = Card(tree.path, (directory.parent / "physfn").resolve().name)
    profiles = {each[0]: each[3] for each in card["types"]}
    number = int(text) if str(text).strip().isdecimal() else None
    listed = (directory / "creatable_vgpu_types").read_text().split("\n")[1:]
    errors = (
        (errno.EINVAL, number not in (0, *profiles)),
        (errno.EPERM, bool(number) == (vf in card.typed_vfs)),
        (errno.EBUSY, vf in card["running"]),
        (card["write_error"], card["write_error"]),
        (errno.EIO, number and not any(line.startswith(f"{number} ") for line in listed)),
    )
    for code in (code for code, applies in errors if applies):
        raise OSError(code, os.strerror(code))
    picked = None
    (directory / "gpu_instance_id").unlink(missing_ok=True)
    if number and profiles[number] is not None:
        picked = card.free_instances(profiles[number])[0]["id"]
        replace_text(directory / "gpu_instance_id", f"{picked}\n")
    replace_text(directory / "current_vgpu_type", f"{number}\n")
    instances = [i | {"mdev": None} if i["mdev"] == vf else i for i in card["instances"]]
    card.update(instances=[i | {"mdev": vf} if i["id"] == picked else i for i in instances])


def unbind_vf(tree, card, vf):
    """What libvirt does to a managed VF. It stays ruined until the VFs are turned off and on."""
    shutil.rmtree(tree.path / tree.directory(vf) / "nvidia")
    tree.bind(vf, "vfio-pci")
    card.count_room()


def add_types(tree, card, parent):
    if card["vendor_vfio"]:
        tree.set(parent, {"nvidia/current_vgpu_type": 0})
        return
    for number, name, most, _ in card["types"]:
        tree.add_mdev_type(parent, f"nvidia-{number}", name, 0, most)


def set_vfs(tree, card, on):
    """Either way the card is bound anew, and loses its mdevs and GPU instances."""
    for mdev in card.mdevs:
        tree.remove_mdev(mdev.name)
    for vf in card.vfs:
        (tree.path / "sys/class/mdev_bus" / vf.name).unlink(missing_ok=True)
        tree.remove(vf.name)
    for link in card.directory.glob("virtfn*"):
        link.unlink()
    tree.set(card.address, {"sriov_numvfs": 0})
    count = int((card.directory / "sriov_totalvfs").read_text())
    for vf in tree.add_vfs(card.address, count) if on else ():
        tree.bind(vf, "nvidia")
        add_types(tree, card, vf)
    card.update(instances=[], running=[])


def sriov_manage(option, address):
    tree = Tree(os.environ["ACCEL_ROOT"])
    card = Card(tree.path, address)
    with (tree.path / "stand-ins/calls").open("a") as calls:
        print("sriov-manage", option, address, file=calls)
    if card.driver != "nvidia" or not (card.directory / "sriov_totalvfs").exists():
        sys.exit(f"GPU at {address} does not support VFs")
    try:
        clients = os.open(tree.path / "stand-ins/gpus", os.O_RDONLY)
        fcntl.flock(clients, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if card["running"]:
            raise BlockingIOError
    except BlockingIOError:
        sys.exit(f"Cannot obtain unbindLock for {address}")
    set_vfs(tree, card, {"-e": True, "-d": False}[option])


if __name__ == "__main__":
    sriov_manage(*sys.argv[1:])
