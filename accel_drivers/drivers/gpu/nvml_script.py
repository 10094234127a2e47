"""The program that calls NVML. It prints its answer as JSON, and imports nothing of ours.

    read ADDRESS... [--survey ADDRESS...]
        Changes nothing. "facts" has the memory, health and users of the first GPUs. "survey" has
        the links, MIG mode and vGPU types of those after --survey, which pools need.
    create ADDRESS TYPE START KEEP...
        Creates the MIG GPU instance for a vGPU type, at the slice START, or says "mig_off".
    enable ADDRESS
        Turns MIG on.
    destroy ADDRESS START KEEP...
        Destroys the unused GPU instance at the slice START, or with "all" every unused one.

KEEP lists the GPU instances that are in use: for each vGPU on the card, its instance's ID or
"unknown". A command that fails gives "error", and "started" tells whether NVML had been loaded.

This runs in a process of its own, because NVML can hang or crash, and because it keeps the GPUs
open for as long as it is loaded.
"""

import contextlib
import ctypes
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

_NO_DRIVER, _NO_LIBRARY, _GPU_IS_LOST = 9, 12, 15
#: NVML's errors which mean that this GPU, driver or user lacks a feature: invalid argument, not
#: supported, no permission, no such function, no data, no ECC under vGPU, and two about versions.
_LACKING = {2, 3, 4, 13, 21, 22, 25, 26}
_UNCORRECTED = 1
_SINCE_RESET, _LIFETIME = 0, 1
_SINGLE_BIT, _DOUBLE_BIT = 0, 1
_RECOVERY_ACTION = 230
_DRIVER = "/proc/driver/nvidia"
_NO_PROFILE = 0xFFFFFFFF
#: Older releases of nvidia-ml-py lack `nvmlDeviceGetModuleId`, or want a second argument for it.
_OLDEST = "12.570.86"


def read(*arguments: str) -> dict[str, object]:
    split = arguments.index("--survey") if "--survey" in arguments else len(arguments)
    try:
        nvml = _start()
    except Exception as error:
        # NVML cannot load without NVIDIA's driver, as on a laptop that scans a saved copy of
        # another machine's sysfs. That deserves no warning, so `facts` stays empty.
        no_gpu = _code(error) in (_NO_DRIVER, _NO_LIBRARY) and not Path(_DRIVER).exists()
        problem = {} if no_gpu else {"error": f"{type(error).__name__}: {error}"}
        return {"facts": problem, "survey": _failure(error, started=False)}
    facts = {address: probe(nvml, address) for address in arguments[:split]}
    try:
        return {"facts": facts, "survey": survey(nvml, *arguments[split + 1 :])}
    except (AttributeError, TypeError) as error:
        old = ValueError(f"nvidia-ml-py may be too old ({error}); install {_OLDEST} or newer")
        return {"facts": facts, "survey": _failure(old, started=True)}
    except Exception as error:
        return {"facts": facts, "survey": _failure(error, started=True)}


def probe(nvml: Any, address: str) -> dict[str, object]:
    """One GPU's identity, memory, health and users. The result omits what NVML cannot answer."""
    questions: dict[str, Callable[[Any], object]] = {
        "uuid": lambda gpu: nvml.nvmlDeviceGetUUID(gpu),
        "serial": lambda gpu: nvml.nvmlDeviceGetSerial(gpu),
        "memory": lambda gpu: nvml.nvmlDeviceGetMemoryInfo(gpu).total,
        "mig": lambda gpu: nvml.nvmlDeviceGetMigMode(gpu)[0],
        "ecc": lambda gpu: nvml.nvmlDeviceGetTotalEccErrors(gpu, _UNCORRECTED, _SINCE_RESET),
        "ecc_lifetime": lambda gpu: nvml.nvmlDeviceGetTotalEccErrors(gpu, _UNCORRECTED, _LIFETIME),
        # ECC must be on both now and after the next reset, which giving the GPU to a guest causes.
        "ecc_off": lambda gpu: not all(nvml.nvmlDeviceGetEccMode(gpu)),
        "remapped": lambda gpu: nvml.nvmlDeviceGetRemappedRows(gpu)[1],
        "remap_pending": lambda gpu: nvml.nvmlDeviceGetRemappedRows(gpu)[2],
        "remap_failed": lambda gpu: nvml.nvmlDeviceGetRemappedRows(gpu)[3],
        "retired_single": lambda gpu: len(nvml.nvmlDeviceGetRetiredPages(gpu, _SINGLE_BIT)),
        "retired_double": lambda gpu: len(nvml.nvmlDeviceGetRetiredPages(gpu, _DOUBLE_BIT)),
        "retirement_pending": lambda gpu: nvml.nvmlDeviceGetRetiredPagesPendingStatus(gpu),
        "repair_pending": lambda gpu: any(nvml.nvmlDeviceGetRepairStatus(gpu)),
        "unrepairable": lambda gpu: nvml.nvmlDeviceGetUnrepairableMemoryFlag_v1(gpu),
        "sram_worn": lambda gpu: _sram_is_worn(nvml, gpu),
        "recovery": lambda gpu: _field(nvml, gpu, _RECOVERY_ACTION),
        "persistence": lambda gpu: nvml.nvmlDeviceGetPersistenceMode(gpu),
        "compute": lambda gpu: _any_other(nvml.nvmlDeviceGetComputeRunningProcesses(gpu)),
        "graphics": lambda gpu: _any_other(nvml.nvmlDeviceGetGraphicsRunningProcesses(gpu)),
    }
    facts: dict[str, object] = {}
    errors = set()
    try:
        gpu = _open(nvml, address)
    except Exception as error:
        errors.add(_code(error))
    else:
        for name, question in questions.items():
            try:
                facts[name] = question(gpu)
            except Exception as error:
                errors |= {_code(error)} - _LACKING
            if _GPU_IS_LOST in errors:
                break
        # NVML may refuse this to an unprivileged user. The scan then counts on fewer vGPUs.
        with contextlib.suppress(Exception):
            facts |= _instance_counts(nvml, gpu) if facts.get("mig") else {}
    if _GPU_IS_LOST in errors:
        return {"lost": 1}
    return {**facts, "errors": " ".join(map(str, sorted(filter(None, errors))))}


def _instance_counts(nvml: Any, gpu: Any) -> dict[str, object]:
    """For each MIG-backed vGPU type, how many of the card's GPU instances have its profile."""
    profiles = [info.profileId for _, info in _instances(nvml, gpu)]
    counts = {
        each: profiles.count(_if_supported(nvml, "nvmlVgpuTypeGetGpuInstanceProfileId", each))
        for each in nvml.nvmlDeviceGetSupportedVgpus(gpu)
    }
    return {f"instances for nvidia-{each}": count for each, count in counts.items() if count}


def _code(error: Exception) -> int:
    """NVML's error code. 0 for other errors, as when an older nvidia-ml-py lacks a function."""
    return getattr(error, "value", 0)


def _sram_is_worn(nvml: Any, gpu: Any) -> object:
    status = nvml.c_nvmlEccSramErrorStatus_v1_t()
    nvml.nvmlDeviceGetSramEccErrorStatus(gpu, ctypes.byref(status))
    return status.bThresholdExceeded


def _field(nvml: Any, gpu: Any, field: int) -> object:
    (answer,) = nvml.nvmlDeviceGetFieldValues(gpu, [field])
    if answer.nvmlReturn:
        raise nvml.NVMLError(answer.nvmlReturn)
    return answer.value.uiVal


def _any_other(processes: list[Any]) -> bool:
    return any(process.pid != os.getpid() for process in processes)


def survey(nvml: Any, *addresses: str) -> dict[str, object]:
    found: dict[str, object] = {}
    for address in addresses:
        try:
            found[address] = _survey_gpu(nvml, _open(nvml, address))
        except nvml.NVMLError as error:
            found[address] = {"problem": str(error)}
    return {"gpus": found}


def create(nvml: Any, address: str, type_id: str, start: str, *keep: str) -> dict[str, object]:
    gpu = _open(nvml, address)
    if not _mig(nvml, gpu)[0]:
        return {"mig_off": True}
    wanted = nvml.nvmlVgpuTypeGetGpuInstanceProfileId(int(type_id))
    profile = next((each for each in _profiles(nvml, gpu) if each.id == wanted), None)
    places = _places(nvml, gpu, wanted) if profile else []
    place = next((each for each in places if each.start == int(start)), None)
    if not (profile and place):
        raise ValueError(f"no GPU instance for nvidia-{type_id} can start at slice {start}")
    # NVIDIA's driver gives a new vGPU any free instance of its profile. So unused instances of that
    # profile are destroyed, as are those in the way, and the new one is the only choice.
    for instance, info in _spare(nvml, gpu, keep):
        if _overlap(info.placement, place) or (info.profileId == wanted and "unknown" not in keep):
            _destroy(nvml, instance)
    instance = nvml.nvmlDeviceCreateGpuInstanceWithPlacement(gpu, wanted, ctypes.byref(place))
    whole = next(p for p in _compute_profiles(nvml, instance) if p.sliceCount == profile.sliceCount)
    nvml.nvmlGpuInstanceCreateComputeInstance(instance, whole.id)
    ours = nvml.nvmlGpuInstanceGetInfo(instance).id
    return {"others": [info.id for _, info in _instances(nvml, gpu) if info.id != ours]}


def enable(nvml: Any, address: str) -> dict[str, object]:
    # This function returns the outcome of the activation, and does not raise it.
    if status := nvml.nvmlDeviceSetMigMode(_open(nvml, address), nvml.NVML_DEVICE_MIG_ENABLE):
        raise nvml.NVMLError(status)
    return {}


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


def _survey_gpu(nvml: Any, gpu: Any) -> dict[str, object]:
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
        # A profile with media engines may start at many slices, but fits only once.
        facts["most"] = profiles[profile].instanceCount
        facts |= {"size": places[0].size, "starts": sorted(each.start for each in places)}
    return facts


def _open(nvml: Any, address: str) -> Any:
    domain, _, rest = address.upper().partition(":")
    return nvml.nvmlDeviceGetHandleByPciBusId(f"{domain:0>8}:{rest}")


def _if_supported(nvml: Any, function: str, *arguments: object) -> Any:
    """Call an NVML function. Returns None if the GPU, its driver or nvidia-ml-py lacks it."""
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
    """The MIG mode now, and after the next reset."""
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


def _start() -> Any:
    import pynvml

    pynvml.nvmlInit()
    return pynvml


def _failure(error: Exception, *, started: bool) -> dict[str, object]:
    return {"error": str(error) or type(error).__name__, "started": started}


_CHANGES: dict[str, Callable[..., dict[str, object]]] = {
    "create": create,
    "enable": enable,
    "destroy": destroy,
}


def change(command: str, *arguments: str) -> dict[str, object]:
    nvml = None
    try:
        nvml = _start()
        return _CHANGES[command](nvml, *arguments)
    except Exception as error:
        return _failure(error, started=nvml is not None)


def main(command: str, *arguments: str) -> None:
    json.dump(read(*arguments) if command == "read" else change(command, *arguments), sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
