"""A model of an NVMe controller, since QEMU has no Sanitize and cannot create namespaces.

It takes commands as the kernel would pass them on. Its state is a JSON file, whose path is the
content of the drive's device nodes, and those are plain files of a made-up machine. Capacity is
counted in extents of one allocation step, each dirty or not.
"""
# ruff: noqa: PTH105, PTH123

import contextlib
import fcntl
import json
import os
import struct

BLOCK_SIZES = (512, 4096)
ALL = 0xFFFFFFFF
NEVER, DONE, RUNNING, FAILED = range(4)
KERNEL_TIMEOUT = 60
INVALID_OPCODE, INVALID_FIELD, INTERNAL_ERROR, INVALID_NAMESPACE = 0x1, 0x2, 0x6, 0xB
SANITIZING, OUT_OF_RANGE, INVALID_LOG, INVALID_FORMAT = 0x1D, 0x80, 0x109, 0x10A
NO_CAPACITY, NO_IDENTIFIER, ALREADY_ATTACHED, INVALID_CONTROLLERS = 0x115, 0x116, 0x118, 0x11C
#: The negative errno of a command that the kernel has cancelled by resetting the controller.
INTERRUPTED = -4
READ_ONLY = {"id-ctrl", "id-ns", "id-ns-granularity", "list-ctrl", "list-ns", "sanitize-log"}
DEFAULTS = {
    "cmic": 0,
    "oacs": 0b1010,
    "oncs": 0b1000,
    "fna": 0b100,
    "sanicap": 0b111,
    "nn": 32,
    "cntlid": 0x41,
    "controllers": [0x41],
    #: The capacity is `extents` steps of `step` bytes, and then a remainder that nobody can have.
    "extents": 4,
    "step": 48 << 20,
    "remainder": 0,
    #: Whether a size is rounded up to whole steps, and not refused, and whether the step is told.
    "rounds_up": True,
    "lists_step": False,
    "gives_capacity": True,
    #: A namespace may also have "others", the other controllers to which it is attached.
    "namespaces": {"1": {"extents": [0, 1, 2, 3], "attached": True, "format": 1}},
    "dirty": [],
    "log": {"status": NEVER, "command": 0, "unwritten": 0},
    #: What the next readings of the log will say, before it rests on the last.
    "coming": [],
    #: How a sanitize goes: its log lags, then shows it running, then gives this status.
    "lag": 0,
    "duration": 2,
    "outcome": DONE,
    #: How long a format or a deletion would take. It fails if its timeout is shorter.
    "seconds": 1,
    #: Commands that fail, and commands that succeed and do nothing.
    "failing": [],
    "ignored": [],
    "zeroed": 0,
    "calls": [],
}


class Status(Exception):
    pass


def require(condition, status):
    if not condition:
        raise Status(status | 0x4000)  # With the flag "do not retry".


@contextlib.contextmanager
def state_of(file):
    """Lock a drive's state for a change. This uses no pathlib, which is slow to import."""
    with open(f"{file}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with open(file) as stored:
            state = json.load(stored)
        yield state
        with open(f"{file}.new", "w") as stored:
            stored.write(json.dumps(state))
        os.replace(f"{file}.new", file)


def submit(node, opcode, nsid=0, cdw10=0, cdw11=0, cdw12=0, timeout_ms=0, data=b"", admin=True):
    """Carry out one command. Returns its status, and the data that the controller sends."""
    call, options = _decode(admin, opcode, nsid, (cdw10, cdw11, cdw12), data)
    with open(node) as link, state_of(link.read().strip()) as state:
        state["calls"].append(" ".join([call, *(f"--{k}={v}" for k, v in options.items())]))
        try:
            require(hasattr(Controller, method := call.replace("-", "_")), INVALID_OPCODE)
            require(call not in state["failing"], INTERNAL_ERROR)
            require(call in READ_ONLY or not state["coming"], SANITIZING)
            timeout = timeout_ms / 1000 or KERNEL_TIMEOUT
            if call in ("format", "delete-ns") and state["seconds"] > timeout:
                return INTERRUPTED, b""
            if call in state["ignored"]:
                return 0, b""
            return 0, bytes(getattr(Controller(state, node), method)(**options) or b"")
        except Status as status:
            return status.args[0], b""


def _decode(admin, opcode, nsid, words, data):
    """The command under nvme-cli's name for it, and its fields."""
    cdw10, cdw11, cdw12 = words
    match (admin, opcode, cdw10 & 0xFF):
        case (True, 0x06, 0x00):
            return "id-ns", {"nsid": nsid}
        case (True, 0x06, 0x01):
            return "id-ctrl", {}
        case (True, 0x06, 0x02 | 0x10 as kind):
            return "list-ns", {"every": kind == 0x10}
        case (True, 0x06, 0x12 | 0x13 as kind):
            return "list-ctrl", {"nsid": nsid} if kind == 0x12 else {}
        case (True, 0x06, 0x16):
            return "id-ns-granularity", {}
        case (True, 0x02, 0x81):
            return "sanitize-log", {}
        case (True, 0x0D, 0):
            nsze, ncap, flbas = struct.unpack_from("<QQ10xB", data)
            return "create-ns", {"nsze": nsze, "ncap": ncap, "flbas": flbas}
        case (True, 0x0D, 1):
            return "delete-ns", {"nsid": nsid}
        case (True, 0x15, 0 | 1 as detach):
            count, first = struct.unpack_from("<HH", data)
            return ("attach-ns", "detach-ns")[detach], {"nsid": nsid, "to": [first] * count}
        case (True, 0x80, _):
            return "format", {"ses": cdw10 >> 9 & 7, "nsid": nsid, "lbaf": cdw10 & 0x31FF}
        case (True, 0x84, _):
            passes = {"owpass": cdw10 >> 4} if cdw10 >> 4 else {}
            return "sanitize", {"sanact": cdw10 & 7, **passes}
        case (False, 0x08, _):
            return "write-zeroes", {"nsid": nsid, "first": cdw11 << 32 | cdw10, "count": cdw12 + 1}
        case (False, 0x00, _):
            return "flush", {}
    return f"unknown-{opcode:#x}", {}


class Controller:
    def __init__(self, state, node):
        self.state, self.node = state, node
        self.namespaces = state["namespaces"]

    def id_ctrl(self):
        state, page = self.state, bytearray(4096)
        page[4:24] = f"{state['sn']:20}".encode()
        for name, (offset, size) in IDENTITY.items():
            value = state.get(name, 0)
            if name.endswith("nvmcap") and state["gives_capacity"]:
                extents = state["extents"] if name == "tnvmcap" else len(self._free())
                value = extents * state["step"] + state["remainder"]
            page[offset : offset + size] = value.to_bytes(size, "little")
        return page

    def id_ns(self, nsid):
        namespace = {"extents": [], "format": 0}
        if nsid == ALL:
            self._manages_namespaces()
        else:
            namespace = self._attached(nsid)
        blocks = self._blocks(namespace)
        fields = struct.pack("<QQ9xBB", blocks, blocks, len(BLOCK_SIZES) - 1, namespace["format"])
        formats = (struct.pack("<HBx", 0, size.bit_length() - 1) for size in BLOCK_SIZES)
        return fields.ljust(128, b"\0") + b"".join(formats)

    def id_ns_granularity(self):
        require(self.state["lists_step"], INVALID_FIELD)
        return struct.pack("<32xQQ", self.state["step"], self.state["step"])

    def list_ctrl(self, nsid=None):
        self._manages_namespaces()
        listed = self.state["controllers"]
        if nsid is not None:
            namespace = self._allocated(nsid)
            listed = [self.state["cntlid"]] * namespace["attached"] + namespace.get("others", [])
        return struct.pack(f"<{len(listed) + 1}H", len(listed), *sorted(listed))

    def list_ns(self, every):
        if every:
            self._manages_namespaces()
        listed = sorted(int(n) for n, each in self.namespaces.items() if every or each["attached"])
        return struct.pack(f"<{len(listed)}I", *listed)

    def flush(self):
        pass

    def attach_ns(self, nsid, to, attached=True):
        self._manages_namespaces()
        require(to == [self.state["cntlid"]], INVALID_CONTROLLERS)
        namespace = self._allocated(nsid)
        require(namespace["attached"] != attached, ALREADY_ATTACHED)
        namespace["attached"] = attached

    def detach_ns(self, nsid, to):
        self.attach_ns(nsid, to, attached=False)

    def delete_ns(self, nsid):
        require(self.state["gives_capacity"], INVALID_OPCODE)
        require(not self._allocated(nsid)["attached"], INVALID_FIELD)
        del self.namespaces[str(nsid)]

    def create_ns(self, nsze, ncap, flbas):
        state = self.state
        require(state["gives_capacity"], INVALID_OPCODE)
        require(len(self.namespaces) < state["nn"], NO_IDENTIFIER)
        require(all(each["format"] == flbas for each in self.namespaces.values()), INVALID_FORMAT)
        count, rest = divmod(nsze * BLOCK_SIZES[flbas], state["step"])
        require(0 < ncap == nsze and (state["rounds_up"] or not rest), INVALID_FIELD)
        count += bool(rest)
        require(count <= len(self._free()), NO_CAPACITY)
        nsid = next(str(n) for n in range(1, 99) if str(n) not in self.namespaces)
        extents = self._free()[:count]
        self.namespaces[nsid] = {"extents": extents, "attached": False, "format": flbas}

    def sanitize(self, sanact, owpass=0):
        state = self.state
        require(state["sanicap"] & {4: 1, 2: 2, 3: 4}[sanact], INVALID_FIELD)
        entry = {"status": RUNNING, "command": sanact | owpass << 4, "unwritten": 0}
        erases = state["outcome"] != FAILED
        end = {**entry, "status": state["outcome"], "unwritten": int(erases), "erases": erases}
        state["coming"] = [state["log"]] * state["lag"] + [entry] * state["duration"] + [end]

    def sanitize_log(self):
        state = self.state
        require(state["sanicap"], INVALID_LOG)
        if state["coming"]:
            state["log"] = state["coming"].pop(0)
            if state["log"].pop("erases", False):
                self._erase(range(state["extents"]))
        log = state["log"]
        return struct.pack("<HHI", 65535, log["status"] | log["unwritten"] << 8, log["command"])

    def format(self, ses, nsid, lbaf):
        require(self.state["oacs"] & 2, INVALID_OPCODE)
        require(ses < 2 or self.state["fna"] & 4, INVALID_FIELD)
        require(lbaf < len(BLOCK_SIZES), INVALID_FORMAT)
        require((nsid == ALL) == bool(self.state["fna"] & 1), INVALID_NAMESPACE)
        for namespace in self.namespaces.values() if nsid == ALL else [self._attached(nsid)]:
            namespace["format"] = lbaf
            self._erase(namespace["extents"] if ses else ())

    def write_zeroes(self, nsid, first, count):
        require(self.state["oncs"] & 8, INVALID_OPCODE)
        require(count <= 65536, INVALID_FIELD)
        namespace = self._attached(nsid)
        require(first + count <= self._blocks(namespace), OUT_OF_RANGE)
        if first <= self.state["zeroed"]:
            self.state["zeroed"] = first + count
        if self.state["zeroed"] == self._blocks(namespace):
            self._erase(namespace["extents"])

    def _erase(self, extents):
        # Imported here, since most commands run in a process of their own and need neither.
        import shutil
        from pathlib import Path

        self.state["dirty"] = sorted({*self.state["dirty"]} - {*extents})
        # On a real machine the partitions go when the kernel next reads the disk.
        node = Path(self.node)
        block = node.parent.parent / "sys/class/block"
        for link in block.glob(f"{node.name.removesuffix('n1')}n1p*"):
            shutil.rmtree(link.resolve())
            link.unlink()

    def _manages_namespaces(self):
        require(self.state["oacs"] & 8, INVALID_FIELD)

    def _allocated(self, nsid):
        require(str(nsid) in self.namespaces, INVALID_FIELD)
        return self.namespaces[str(nsid)]

    def _attached(self, nsid):
        require(self.namespaces.get(str(nsid), {}).get("attached"), INVALID_NAMESPACE)
        return self.namespaces[str(nsid)]

    def _blocks(self, namespace):
        return len(namespace["extents"]) * self.state["step"] // BLOCK_SIZES[namespace["format"]]

    def _free(self):
        used = {extent for each in self.namespaces.values() for extent in each["extents"]}
        return [extent for extent in range(self.state["extents"]) if extent not in used]


#: The offset and size of fields of Identify Controller.
IDENTITY = {
    "cmic": (76, 1),
    "cntlid": (78, 2),
    "oacs": (256, 2),
    "tnvmcap": (280, 16),
    "unvmcap": (296, 16),
    "sanicap": (328, 4),
    "nn": (516, 4),
    "oncs": (520, 2),
    "fna": (524, 1),
}
