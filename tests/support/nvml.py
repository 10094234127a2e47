"""A strict stand-in for the module `pynvml`, for the made-up tree that ACCEL_ROOT names.

Its state is in that tree, so it lasts from one process to the next. It refuses what nvml.h says
is refused, answers as the H200 in tests/captures/gpu did, and imports little, since each use starts
a process.
"""

import ctypes
import fcntl
import json
import os
import time
from pathlib import Path
from types import SimpleNamespace

NVML_ERROR_UNINITIALIZED = 1
NVML_ERROR_INVALID_ARGUMENT = 2
NVML_ERROR_NOT_SUPPORTED = 3
NVML_ERROR_NO_PERMISSION = 4
NVML_ERROR_NOT_FOUND = 6
NVML_ERROR_DRIVER_NOT_LOADED = 9
NVML_ERROR_FUNCTION_NOT_FOUND = 13
NVML_ERROR_IN_USE = 19
NVML_ERROR_INSUFFICIENT_RESOURCES = 23
NVML_DEVICE_MIG_ENABLE = 1
NVML_NVLINK_MAX_LINKS = 36
NVML_NVLINK_DEVICE_TYPE_GPU = 0
NVML_NVLINK_DEVICE_TYPE_IBMNPU = 1
NVML_NVLINK_DEVICE_TYPE_SWITCH = 2
NVML_GPU_INSTANCE_PROFILE_COUNT = 18
NVML_COMPUTE_INSTANCE_PROFILE_COUNT = 9
NVML_COMPUTE_INSTANCE_ENGINE_PROFILE_SHARED = 0

#: An A100's, by index: ID, compute slices, most instances, memory slices, starts.
PROFILES = {
    0: (19, 1, 7, 1, (0, 1, 2, 3, 4, 5, 6)),
    1: (14, 2, 3, 2, (0, 2, 4)),
    2: (9, 3, 2, 4, (0, 4)),
    3: (5, 4, 1, 4, (0,)),
    4: (0, 7, 1, 8, (0,)),
    7: (20, 1, 1, 1, (0, 1, 2, 3, 4, 5, 6)),
}
#: Those of an H100 or H200, which also has one slice of compute with two of memory.
HOPPER_PROFILES = PROFILES | {9: (15, 1, 4, 2, (0, 2, 4, 6))}
#: The H200's driver knows one profile fewer than nvidia-ml-py does.
_KNOWN_PROFILES = 17
_COMPUTE_SLICES = (1, 2, 3, 4, 7)
_WORDS = {
    2: "Invalid Argument",
    3: "Not Supported",
    4: "Insufficient Permissions",
    6: "Not Found",
    19: "In use by another client",
}

c_nvmlGpuInstance_t = c_nvmlComputeInstance_t = ctypes.c_void_p


class c_nvmlGpuInstancePlacement_t(ctypes.Structure):
    _fields_ = (("start", ctypes.c_uint), ("size", ctypes.c_uint))


class c_nvmlEccSramErrorStatus_v1_t(ctypes.Structure):
    _fields_ = (("bThresholdExceeded", ctypes.c_uint),)


class NVMLError(Exception):
    def __init__(self, value):
        super().__init__(_WORDS.get(value, f"NVML error {value}"))
        self.value = value


class Card:
    """What NVIDIA's driver knows of one GPU."""

    def __init__(self, root, address):
        self.root, self.address = Path(root), address
        self.directory = self.root / "sys/bus/pci/devices" / address
        self._file = self.root / "stand-ins/gpus" / address

    def __getitem__(self, name):
        return json.loads(self._file.read_text())[name]

    def update(self, **facts):
        """`types` has each vGPU type's ID, name, most instances and MIG profile's ID or None.
        `links` has the kind and the address of each NVLink's far end. With `vendor_vfio`, vGPUs
        are typed VFs, and `write_error` is an errno with which each write of a type fails.
        """
        state = {"module": None, "links": [], "types": [], "mig": None, "mixed": False}
        state |= {"privileged": True, "persistent": 0, "instances": [], "running": []}
        state |= {"hopper": False, "memory": 16 << 30, "ecc": [1, 1], "ecc_errors": 0}
        state |= {"processes": [], "vendor_vfio": False, "write_error": None}
        state |= json.loads(self._file.read_text()) if self._file.exists() else {}
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._file.with_suffix(".new").write_text(json.dumps(state | facts))
        self._file.with_suffix(".new").replace(self._file)
        self.count_room()

    @property
    def driver(self):
        link = self.directory / "driver"
        return link.resolve().name if link.exists() else None

    @property
    def profiles(self):
        return HOPPER_PROFILES if self["hopper"] else PROFILES

    @property
    def vfs(self):
        return sorted(link.resolve() for link in self.directory.glob("virtfn*"))

    @property
    def mdevs(self):
        parents = (self.directory.resolve(), *self.vfs)
        return [link.parent for parent in parents for link in parent.glob("*/mdev_type")]

    @property
    def typed_vfs(self):
        """The ID of each VF's vGPU type, by address, without the free VFs."""
        files = {vf.name: vf / "nvidia/current_vgpu_type" for vf in self.vfs}
        found = {vf: int(file.read_text()) for vf, file in files.items() if file.exists()}
        return {vf: number for vf, number in found.items() if number}

    def free_instances(self, profile):
        vgpus = {mdev.name for mdev in self.mdevs} | self.typed_vfs.keys()
        taken = {each.get("mdev") for each in self["instances"]} & vgpus
        return [i for i in self["instances"] if i["profile"] == profile and i["mdev"] not in taken]

    def count_room(self):
        """One time-sliced type shuts out the others, and a VF holds one vGPU."""
        mdevs, vfs, mig = self.mdevs, self.vfs, (self["mig"] or [0])[0]
        kinds = {(mdev / "mdev_type").resolve().name for mdev in mdevs}
        typed, creatable = self.typed_vfs, ""
        kinds |= {f"nvidia-{number}" for number in typed.values()}
        for number, name, most, profile in self["types"]:
            if profile is None:
                room = 0 if mig or kinds - {f"nvidia-{number}"} else most - len(mdevs) - len(typed)
            else:
                room = len(self.free_instances(profile))
            creatable += f"{number:<5} : {name}\n" * (room > 0)
            for parent in vfs or [self.directory]:
                file = parent / f"mdev_supported_types/nvidia-{number}/available_instances"
                taken = any(mdev.parent == parent for mdev in mdevs)
                if file.exists():
                    file.write_text(f"{int(room > 0 and not taken) if vfs else room}\n")
        for vf in (vf for vf in vfs if (vf / "nvidia/current_vgpu_type").exists()):
            listed = "ID    : vGPU Name\n" + creatable * (vf.name not in typed)
            replace_text(vf / "nvidia/creatable_vgpu_types", listed)


def replace_text(file, text):
    """As in sysfs, no reader sees the file empty."""
    new = file.with_suffix(f".{os.getpid()}")
    new.write_text(text)
    new.replace(file)


_session = SimpleNamespace(root=None, cards=[], clients=None)


def _require(condition, error):
    if not condition:
        raise NVMLError(error)


def _handle(card, instance):
    _session.cards.append(card)
    return len(_session.cards) << 8 | instance


def _instance(handle):
    card = _session.cards[(handle >> 8) - 1]
    found = [each for each in card["instances"] if each["id"] == handle & 255]
    _require(found, NVML_ERROR_INVALID_ARGUMENT)
    return card, found[0]


def _store(card, instance, *, keep=True):
    others = [each for each in card["instances"] if each["id"] != instance["id"]]
    card.update(instances=[*others, instance] if keep else others)


def _profile(card, profile_id):
    _require(card["mig"] is not None, NVML_ERROR_NOT_SUPPORTED)
    _require(card["privileged"], NVML_ERROR_NO_PERMISSION)
    found = [each for each in card.profiles.values() if each[0] == profile_id]
    _require(found, NVML_ERROR_INVALID_ARGUMENT)
    return found[0]


def _type(type_id):
    files = (_session.root / "stand-ins/gpus").iterdir()
    found = [t for f in files for t in Card(_session.root, f.name)["types"] if t[0] == type_id]
    _require(found, NVML_ERROR_INVALID_ARGUMENT)
    return found[0]


def _link(card, link):
    _require(card["links"], NVML_ERROR_NOT_SUPPORTED)
    _require(link < len(card["links"]), NVML_ERROR_INVALID_ARGUMENT)
    return card["links"][link]


def _give(values, array, count):
    array[: len(values)] = values
    count._obj.value = len(values)
    return 0


def nvmlInit():
    root = Path(os.environ.get("ACCEL_ROOT", "/nonexistent"))
    _require((root / "stand-ins/gpus").exists(), NVML_ERROR_DRIVER_NOT_LOADED)
    # sriov-manage fails for as long as this is held.
    _session.root, _session.clients = root, os.open(root / "stand-ins/gpus", os.O_RDONLY)
    fcntl.flock(_session.clients, fcntl.LOCK_SH)
    with (root / "stand-ins/nvml-starts").open("a") as starts:
        starts.write(".")
    # Without persistence mode, this call starts each GPU that is on the driver.
    cards = [Card(root, file.name) for file in (root / "stand-ins/gpus").iterdir()]
    count, began = sum(card.driver == "nvidia" for card in cards), time.monotonic()
    while time.monotonic() - began < count * _trouble(root).get("seconds", 0):
        time.sleep(0.02)
    _require("error" not in _trouble(root), _trouble(root).get("error"))


def _trouble(root):
    file = root / "stand-ins/nvml.json"
    return json.loads(file.read_text() or "{}") if file.exists() else {}


def nvmlShutdown():
    os.close(_session.clients)
    _session.root = None


def nvmlDeviceGetHandleByPciBusId(pciBusId):
    _require(_session.root, NVML_ERROR_UNINITIALIZED)
    _require(len(pciBusId) == len("00000000:3B:00.0"), NVML_ERROR_INVALID_ARGUMENT)
    card = Card(_session.root, pciBusId[4:].lower())
    _require(card.driver == "nvidia", NVML_ERROR_NOT_FOUND)
    return card


def nvmlDeviceGetUUID(handle):
    return f"GPU-{handle.address}"


def nvmlDeviceGetSerial(handle):
    return f"serial of {handle.address}"


def nvmlDeviceGetMemoryInfo(handle):
    return SimpleNamespace(total=handle["memory"])


def nvmlDeviceGetEccMode(handle):
    return handle["ecc"]


def nvmlDeviceGetTotalEccErrors(handle, errorType, counterType):
    return handle["ecc_errors"]


def nvmlDeviceGetRemappedRows(device):
    return 0, 0, 0, 0


def nvmlDeviceGetRetiredPages(device, sourceFilter):
    raise NVMLError(NVML_ERROR_NOT_SUPPORTED)


def nvmlDeviceGetRetiredPagesPendingStatus(device):
    raise NVMLError(NVML_ERROR_NOT_SUPPORTED)


def nvmlDeviceGetRepairStatus(device):
    return [0, 0]


def nvmlDeviceGetUnrepairableMemoryFlag_v1(device):
    return 0


def nvmlDeviceGetSramEccErrorStatus(device, status):
    return 0


def nvmlDeviceGetFieldValues(handle, fieldIds):
    return [SimpleNamespace(nvmlReturn=0, value=SimpleNamespace(uiVal=0)) for _ in fieldIds]


def nvmlDeviceGetComputeRunningProcesses(handle):
    return [SimpleNamespace(pid=pid) for pid in handle["processes"]]


def nvmlDeviceGetGraphicsRunningProcesses(handle):
    return []


def nvmlDeviceGetPersistenceMode(handle):
    return handle["persistent"]


def nvmlDeviceGetModuleId(handle):
    _require(handle["module"] is not None, NVML_ERROR_NOT_SUPPORTED)
    return handle["module"]


def nvmlDeviceGetNvLinkState(device, link):
    kind, address = _link(device, link)
    return int(kind != NVML_NVLINK_DEVICE_TYPE_GPU or Card(device.root, address).driver == "nvidia")


def nvmlDeviceGetNvLinkRemoteDeviceType(handle, link):
    return _link(handle, link)[0]


def nvmlDeviceGetNvLinkRemotePciInfo(device, link):
    domain, bus, slot = (int(part, 16) for part in _link(device, link)[1][:-2].split(":"))
    return SimpleNamespace(domain=domain, bus=bus, device=slot)


def nvmlDeviceGetMigMode(device):
    _require(device["mig"] is not None, NVML_ERROR_NOT_SUPPORTED)
    return device["mig"]


def nvmlDeviceSetMigMode(device, mode):
    """Before Hopper, the mode only changes at the next reset."""
    _require(not device.vfs, NVML_ERROR_IN_USE)
    device.update(mig=[mode if device["hopper"] else device["mig"][0], mode])
    return 0 if device["hopper"] else NVML_ERROR_IN_USE


def nvmlDeviceGetVgpuHeterogeneousMode(handle):
    _require(handle["types"], NVML_ERROR_NOT_SUPPORTED)
    return int(handle["mixed"])


def nvmlDeviceGetSupportedVgpus(handle):
    _require(handle["types"], NVML_ERROR_NOT_SUPPORTED)
    return [each[0] for each in handle["types"]]


def nvmlDeviceGetActiveVgpus(handle):
    _require(handle["types"], NVML_ERROR_NOT_SUPPORTED)
    serving = [each for each in handle["instances"] if each["mdev"] in handle["running"]]
    return [_handle(handle, each["id"]) for each in serving]


def nvmlVgpuInstanceGetGpuInstanceId(vgpuInstance):
    return _instance(vgpuInstance)[1]["id"]


def nvmlVgpuTypeGetName(vgpuTypeId):
    return _type(vgpuTypeId)[1]


def nvmlVgpuTypeGetMaxInstances(handle, vgpuTypeId):
    return _type(vgpuTypeId)[2]


def nvmlVgpuTypeGetGpuInstanceProfileId(vgpuTypeId):
    profile = _type(vgpuTypeId)[3]
    return 0xFFFFFFFF if profile is None else profile


def nvmlDeviceGetGpuInstanceProfileInfo(device, profile):
    _require(profile < _KNOWN_PROFILES, NVML_ERROR_INVALID_ARGUMENT)
    _require(device["mig"] is not None and profile in device.profiles, NVML_ERROR_NOT_SUPPORTED)
    number, slices, most, _, _ = device.profiles[profile]
    return SimpleNamespace(id=number, sliceCount=slices, instanceCount=most)


def nvmlDeviceGetGpuInstancePossiblePlacements(device, profileId, placementsRef, countRef):
    *_, size, starts = _profile(device, profileId)
    places = [c_nvmlGpuInstancePlacement_t(start, size) for start in starts]
    return _give(places, placementsRef, countRef)


def nvmlDeviceCreateGpuInstanceWithPlacement(device, profileId, placement):
    _, slices, most, size, starts = _profile(device, profileId)
    _require(device["mig"][0], NVML_ERROR_NOT_SUPPORTED)
    start, existing = placement._obj.start, device["instances"]
    _require(start in starts and placement._obj.size == size, NVML_ERROR_INVALID_ARGUMENT)
    apart = all(i["start"] >= start + size or start >= i["start"] + i["size"] for i in existing)
    alike = sum(each["profile"] == profileId for each in existing)
    _require(apart and alike < most, NVML_ERROR_INSUFFICIENT_RESOURCES)
    number = min(set(range(1, 16)) - {each["id"] for each in existing})
    place = {"start": start, "size": size, "slices": slices}
    _store(device, {"id": number, "profile": profileId, **place, "compute": None, "mdev": None})
    return _handle(device, number)


def nvmlDeviceGetGpuInstances(device, profileId, gpuInstancesRef, countRef):
    _profile(device, profileId)
    found = [_handle(device, i["id"]) for i in device["instances"] if i["profile"] == profileId]
    return _give(found, gpuInstancesRef, countRef)


def nvmlGpuInstanceGetInfo(gpuInstance):
    instance = _instance(gpuInstance)[1]
    place = c_nvmlGpuInstancePlacement_t(instance["start"], instance["size"])
    return SimpleNamespace(id=instance["id"], profileId=instance["profile"], placement=place)


def nvmlGpuInstanceDestroy(gpuInstance):
    card, instance = _instance(gpuInstance)
    free = instance in card.free_instances(instance["profile"])
    _require(free and instance["compute"] is None, NVML_ERROR_IN_USE)
    _store(card, instance, keep=False)


def nvmlGpuInstanceGetComputeInstanceProfileInfo(device, profile, engProfile):
    known = profile < NVML_COMPUTE_INSTANCE_PROFILE_COUNT and not engProfile
    _require(known, NVML_ERROR_INVALID_ARGUMENT)
    fitting = [count for count in _COMPUTE_SLICES if count <= _instance(device)[1]["slices"]]
    _require(profile < len(fitting), NVML_ERROR_NOT_SUPPORTED)
    return SimpleNamespace(id=profile, sliceCount=fitting[profile])


def nvmlGpuInstanceCreateComputeInstance(gpuInstance, profileId):
    nvmlGpuInstanceGetComputeInstanceProfileInfo(gpuInstance, profileId, 0)
    card, instance = _instance(gpuInstance)
    _require(instance["compute"] is None, NVML_ERROR_INSUFFICIENT_RESOURCES)
    _store(card, instance | {"compute": profileId})
    return gpuInstance


def nvmlGpuInstanceGetComputeInstances(gpuInstance, profileId, computeInstancesRef, countRef):
    found = [gpuInstance] if _instance(gpuInstance)[1]["compute"] == profileId else []
    return _give(found, computeInstancesRef, countRef)


def nvmlComputeInstanceDestroy(computeInstance):
    card, instance = _instance(computeInstance)
    _require(instance["mdev"] not in card["running"], NVML_ERROR_IN_USE)
    _store(card, instance | {"compute": None})
