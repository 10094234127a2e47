"""A stand-in for NVIDIA's C library, below the real `pynvml`, for the calls of a scan.

`install(pynvml)` puts it in place. The answers come from the stand-in `tests.support.nvml`.
"""

import ctypes
from types import SimpleNamespace

from tests.support import nvml

#: For each function that fills in its last arguments, how many arguments come before those.
_INPUTS = {
    **dict.fromkeys(("MigMode", "EccMode", "RemappedRows", "RetiredPagesPendingStatus"), 1),
    **dict.fromkeys(("PersistenceMode", "ModuleId"), 1),
    **dict.fromkeys(("NvLinkState", "NvLinkRemoteDeviceType"), 2),
    "TotalEccErrors": 3,
}
#: For each function that fills in a structure, the fields that take the answer.
_FIELDS = {
    "RepairStatus": ("bChannelRepairPending", "bTpcRepairPending"),
    "UnrepairableMemoryFlag_v1": ("unrepairableMemory",),
    "VgpuHeterogeneousMode": ("mode",),
}
_INSUFFICIENT_SIZE = 7
_cards = []


def install(pynvml):
    functions = {"nvmlInitWithFlags": lambda flags: nvml.nvmlInit()}
    functions |= {f"nvmlDeviceGet{name}": body for name, body in _bodies().items()}
    pynvml.nvmlLib = SimpleNamespace(**{name: _in_c(body) for name, body in functions.items()})


def _in_c(body):
    def function(*arguments):
        try:
            return body(*arguments) or 0
        except nvml.NVMLError as error:
            return error.value

    return function


def _ask(name, handle, *arguments):
    card = _cards[ctypes.cast(handle, ctypes.c_void_p).value - 1]
    plain = (getattr(argument, "value", argument) for argument in arguments)
    return getattr(nvml, f"nvmlDeviceGet{name}")(card, *plain)


def _several(answer):
    return answer if isinstance(answer, list | tuple) else [answer]


def _bodies():
    def handle(bus_id, reference):
        _cards.append(nvml.nvmlDeviceGetHandleByPciBusId(bus_id.value.decode()))
        ctypes.cast(reference, ctypes.POINTER(ctypes.c_void_p))[0] = len(_cards)

    def numbers(name, inputs):
        def body(*arguments):
            answer = _several(_ask(name, *arguments[:inputs]))
            for reference, value in zip(arguments[inputs:], answer, strict=True):
                reference._obj.value = value

        return body

    def structure(name, fields=None):
        def body(*arguments):
            answer = _ask(name, *arguments[:-1])
            values = zip(fields, _several(answer), strict=True) if fields else vars(answer).items()
            for field, value in values:
                setattr(arguments[-1]._obj, field, value)

        return body

    def text(name):
        return lambda device, buffer, size: setattr(buffer, "value", _ask(name, device).encode())

    def listing(name):
        def body(*arguments):
            *inputs, count, array = arguments
            found = _ask(name, *inputs)
            count._obj.value = len(found)
            if found and array is None:
                return _INSUFFICIENT_SIZE
            for index, each in enumerate(found):
                if isinstance(each, int):
                    array[index] = each
                else:
                    array[index].pid = each.pid
            return 0

        return body

    def field_values(device, count, values):
        for value in values._obj:
            [answer] = _ask("FieldValues", device, [value.fieldId])
            value.nvmlReturn, value.value.uiVal = answer.nvmlReturn, answer.value.uiVal

    return {
        **{name: numbers(name, inputs) for name, inputs in _INPUTS.items()},
        **{name: structure(name, fields) for name, fields in _FIELDS.items()},
        **{name: text(name) for name in ("UUID", "Serial")},
        **{name: listing(name) for name in ("RetiredPages", "SupportedVgpus", "ActiveVgpus")},
        "ComputeRunningProcesses_v3": listing("ComputeRunningProcesses"),
        "GraphicsRunningProcesses_v3": listing("GraphicsRunningProcesses"),
        "HandleByPciBusId_v2": handle,
        "MemoryInfo": structure("MemoryInfo"),
        "NvLinkRemotePciInfo_v2": structure("NvLinkRemotePciInfo"),
        "GpuInstanceProfileInfoV": structure("GpuInstanceProfileInfo"),
        "SramEccErrorStatus": lambda device, status: _ask("SramEccErrorStatus", device, status),
        "FieldValues": field_values,
    }
