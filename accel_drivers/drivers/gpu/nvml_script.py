"""What pools need of NVML. It prints JSON, with "error" and "started" if the command failed.

    survey ADDRESS...                   links, MIG mode and vGPU types
    create ADDRESS TYPE START KEEP...   the GPU instance for a vGPU type, at a slice
    destroy ADDRESS START KEEP...       the GPU instance at a slice, or with "all" each of them

KEEP has, for each mdev on the card, the ID of its GPU instance or "unknown". This runs in a process
of its own, because NVML can hang or crash, and keeps the GPUs open for as long as it is loaded.
"""

import ctypes
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

_NO_PROFILE = 0xFFFFFFFF


def survey(nvml: Any, *addresses: str) -> dict[str, object]:
    found: dict[str, object] = {}
    for address in addresses:
        try:
            found[address] = _facts(nvml, _open(nvml, address))
        except nvml.NVMLError as error:
            found[address] = {"problem": str(error)}
    return {"gpus": found}


def create(nvml: Any, address: str, type_id: str, start: str, *keep: str) -> dict[str, object]:
    gpu = _open(nvml, address)
    wanted = nvml.nvmlVgpuTypeGetGpuInstanceProfileId(int(type_id))
    profile = next((each for each in _profiles(nvml, gpu) if each.id == wanted), None)
    places = _places(nvml, gpu, wanted) if profile else []
    place = next((each for each in places if each.start == int(start)), None)
    if not (profile and place):
        raise ValueError(f"no GPU instance for nvidia-{type_id} can start at slice {start}")
    # The driver gives a new vGPU any free instance of its profile, so only ours may be free.
    for instance, info in _spare(nvml, gpu, keep):
        if _overlap(info.placement, place) or (info.profileId == wanted and "unknown" not in keep):
            _destroy(nvml, instance)
    instance = nvml.nvmlDeviceCreateGpuInstanceWithPlacement(gpu, wanted, ctypes.byref(place))
    whole = next(p for p in _compute_profiles(nvml, instance) if p.sliceCount == profile.sliceCount)
    nvml.nvmlGpuInstanceCreateComputeInstance(instance, whole.id)
    ours = nvml.nvmlGpuInstanceGetInfo(instance).id
    return {"others": [info.id for _, info in _instances(nvml, gpu) if info.id != ours]}


def destroy(nvml: Any, address: str, start: str, *keep: str) -> dict[str, object]:
    gpu = _open(nvml, address)
    if _mig(nvml, gpu)[0]:
        for instance, info in _spare(nvml, gpu, keep):
            if start in ("all", str(info.placement.start)):
                _destroy(nvml, instance)
        for _, info in _instances(nvml, gpu):
            if str(info.placement.start) == start:
                raise ValueError(f"the GPU instance at slice {start} serves another vGPU")
    return {}


def _facts(nvml: Any, gpu: Any) -> dict[str, object]:
    peers, switched = set(), False
    for link in range(nvml.NVML_NVLINK_MAX_LINKS):
        if _if_supported(nvml, "nvmlDeviceGetNvLinkState", gpu, link):
            kind = _if_supported(nvml, "nvmlDeviceGetNvLinkRemoteDeviceType", gpu, link)
            if kind == nvml.NVML_NVLINK_DEVICE_TYPE_SWITCH:
                switched = True
            elif far := _if_supported(nvml, "nvmlDeviceGetNvLinkRemotePciInfo", gpu, link):
                peers.add(f"{far.domain:04x}:{far.bus:02x}:{far.device:02x}.0")
    mig, mig_next = _mig(nvml, gpu)
    types = _if_supported(nvml, "nvmlDeviceGetSupportedVgpus", gpu) or ()
    profiles = {each.id: each for each in _profiles(nvml, gpu)} if mig and types else {}
    return {
        "persistent": bool(_if_supported(nvml, "nvmlDeviceGetPersistenceMode", gpu)),
        "module": _if_supported(nvml, "nvmlDeviceGetModuleId", gpu),
        "peers": sorted(peers),
        "switched": switched,
        "mig": bool(mig),
        "mig_changes": mig != mig_next,
        "mixed": bool(_if_supported(nvml, "nvmlDeviceGetVgpuHeterogeneousMode", gpu)),
        "types": [_type(nvml, gpu, each, profiles) for each in types],
    }


def _type(nvml: Any, gpu: Any, type_id: int, profiles: dict[int, Any]) -> dict[str, object]:
    profile = _if_supported(nvml, "nvmlVgpuTypeGetGpuInstanceProfileId", type_id)
    facts = {
        "id": type_id,
        "name": nvml.nvmlVgpuTypeGetName(type_id),
        "most": nvml.nvmlVgpuTypeGetMaxInstances(gpu, type_id),
        "mig": profile not in (None, _NO_PROFILE),
    }
    if profile in profiles and (places := _places(nvml, gpu, profile)):
        # A profile with media engines has many starts, and one instance.
        facts["most"] = profiles[profile].instanceCount
        facts |= {"size": places[0].size, "starts": sorted(each.start for each in places)}
    return facts


def _open(nvml: Any, address: str) -> Any:
    domain, _, rest = address.upper().partition(":")
    return nvml.nvmlDeviceGetHandleByPciBusId(f"{domain:0>8}:{rest}")


def _if_supported(nvml: Any, function: str, *arguments: object) -> Any:
    """None where the GPU, its driver or nvidia-ml-py lacks it."""
    lacking = (
        nvml.NVML_ERROR_NOT_SUPPORTED,
        nvml.NVML_ERROR_INVALID_ARGUMENT,
        nvml.NVML_ERROR_FUNCTION_NOT_FOUND,
    )
    try:
        return getattr(nvml, function)(*arguments) if hasattr(nvml, function) else None
    except nvml.NVMLError as error:
        if error.value not in lacking:
            raise
        return None


def _mig(nvml: Any, gpu: Any) -> Sequence[int]:
    """The mode now, and after the next reset."""
    return _if_supported(nvml, "nvmlDeviceGetMigMode", gpu) or (0, 0)


def _profiles(nvml: Any, gpu: Any) -> Iterator[Any]:
    for index in range(nvml.NVML_GPU_INSTANCE_PROFILE_COUNT):
        if profile := _if_supported(nvml, "nvmlDeviceGetGpuInstanceProfileInfo", gpu, index):
            yield profile


def _compute_profiles(nvml: Any, instance: Any) -> Iterator[Any]:
    function = "nvmlGpuInstanceGetComputeInstanceProfileInfo"
    shared = nvml.NVML_COMPUTE_INSTANCE_ENGINE_PROFILE_SHARED
    for index in range(nvml.NVML_COMPUTE_INSTANCE_PROFILE_COUNT):
        if profile := _if_supported(nvml, function, instance, index, shared):
            yield profile


def _fill(function: Callable[..., object], owner: Any, profile_id: int, kind: Any) -> list[Any]:
    """Call one of the functions that fill the caller's array."""
    array, count = (kind * 64)(), ctypes.c_uint(64)
    function(owner, profile_id, array, ctypes.byref(count))
    return list(array[: count.value])


def _places(nvml: Any, gpu: Any, profile_id: int) -> list[Any]:
    function = nvml.nvmlDeviceGetGpuInstancePossiblePlacements
    return _fill(function, gpu, profile_id, nvml.c_nvmlGpuInstancePlacement_t)


def _instances(nvml: Any, gpu: Any) -> list[tuple[Any, Any]]:
    return [
        (instance, nvml.nvmlGpuInstanceGetInfo(instance))
        for profile in _profiles(nvml, gpu)
        for instance in _fill(
            nvml.nvmlDeviceGetGpuInstances, gpu, profile.id, nvml.c_nvmlGpuInstance_t
        )
    ]


def _spare(nvml: Any, gpu: Any, keep: Sequence[str]) -> list[tuple[Any, Any]]:
    running = map(nvml.nvmlVgpuInstanceGetGpuInstanceId, nvml.nvmlDeviceGetActiveVgpus(gpu))
    taken = {*keep, *map(str, running)}
    return [(each, info) for each, info in _instances(nvml, gpu) if str(info.id) not in taken]


def _overlap(one: Any, other: Any) -> bool:
    return bool(one.start < other.start + other.size and other.start < one.start + one.size)


def _destroy(nvml: Any, instance: Any) -> None:
    function = nvml.nvmlGpuInstanceGetComputeInstances
    for profile in _compute_profiles(nvml, instance):
        for each in _fill(function, instance, profile.id, nvml.c_nvmlComputeInstance_t):
            nvml.nvmlComputeInstanceDestroy(each)
    nvml.nvmlGpuInstanceDestroy(instance)


COMMANDS: dict[str, Callable[..., dict[str, object]]] = {
    "survey": survey,
    "create": create,
    "destroy": destroy,
}


def main(command: str, *arguments: str) -> None:
    started = False
    try:
        import pynvml

        pynvml.nvmlInit()
        started = True
        answer = COMMANDS[command](pynvml, *arguments)
    except Exception as error:
        answer = {"error": str(error) or type(error).__name__, "started": started}
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
