"""A program that stands in for any release of nvme-cli, in front of `nvme_controller`.

Its first argument is the release. It accepts only the names and options that this release has, and
prints in its forms. Version 3 is a build without the deprecated names, and with JSON as the default
in its configuration file.
"""

import json
import struct
import sys

import nvme_controller

NAMES_FROM_3 = {
    "id ctrl": "id-ctrl",
    "id ns": "id-ns",
    "id ns-granularity": "id-ns-granularity",
    "id ns-list": "list-ns",
    "id ctrl-list": "list-ctrl",
    "ns create": "create-ns",
    "ns attach": "attach-ns",
    "ns detach": "detach-ns",
    "log sanitize": "sanitize-log",
}
JSON_COMMANDS = ("id-ctrl", "id-ns", "id-ns-granularity", "sanitize-log")


class Commands:
    def __init__(self, version, node):
        self.version, self.node = version, node

    def id_ctrl(self):
        page = self._send(0x06, cdw10=1)
        fields = {"sn": page[4:24].decode()}
        for name, (offset, size) in nvme_controller.IDENTITY.items():
            value = int.from_bytes(page[offset : offset + size], "little")
            fields[name] = str(value) if size == 16 and self.version >= (2, 0) else value
        return fields

    def id_ns(self, namespace_id):
        page = self._send(0x06, namespace_id)
        nsze, last, flbas = struct.unpack_from("<Q17xBB", page)
        formats = struct.iter_unpack("<HBx", page[128 : 132 + 4 * last])
        return {"nsze": nsze, "flbas": flbas, "lbafs": [{"ms": m, "ds": d} for m, d in formats]}

    def id_ns_granularity(self):
        size, capacity = struct.unpack_from("<32xQQ", self._send(0x06, cdw10=0x16))
        entry = {"namespace-size-granularity": size, "namespace-capacity-granularity": capacity}
        return {"namespace-granularity-list": [entry]}

    def list_ctrl(self, namespace_id=0):
        page = self._send(0x06, namespace_id, 0x12 if namespace_id else 0x13)
        count, *listed = struct.unpack("<2048H", page)
        return self._listing(f"num of ctrls present: {count}", listed[:count])

    def list_ns(self, all=False):
        listed = struct.unpack("<1024I", self._send(0x06, cdw10=0x10 if all else 0x02))
        return self._listing("NVME Namespace List:", filter(None, listed))

    def ns_rescan(self):
        pass

    def attach_ns(self, namespace_id, controllers, detach=0):
        self._send(0x15, namespace_id, detach, data=struct.pack("<HH", 1, controllers))

    def detach_ns(self, namespace_id, controllers):
        self.attach_ns(namespace_id, controllers, detach=1)

    def create_ns(self, nsze, ncap, flbas):
        self._send(0x0D, data=struct.pack("<QQ10xB", nsze, ncap, flbas))

    def sanitize(self, sanact, owpass=0):
        self._send(0x84, cdw10=sanact | owpass << 4)

    def sanitize_log(self):
        progress, sstat, command = struct.unpack_from("<HHI", self._send(0x02, cdw10=0x81))
        key = "status" if self.version >= (1, 16) else "Sanitize words"
        words = {"global_erased": sstat >> 8, "no_cmplted_passes": 0, key: f"({sstat & 7}) Words"}
        log = {self.node: {"sprog": progress, "sstat": words, "cdw10_info": command}}
        return f"{json.dumps(log)}\nSanitize Progress: 65535" if self.version == (1, 10) else log

    def admin_passthru(self, opcode, namespace_id, cdw10, timeout):
        assert timeout < 1 << 32
        self._send(opcode, namespace_id, cdw10, timeout_ms=timeout)

    def write_zeroes(self, start_block, block_count):
        assert self.node.endswith("n1")
        self._send(0x08, 1, start_block & 0xFFFFFFFF, start_block >> 32, block_count, admin=False)

    def flush(self):
        self._send(0x00, 1, admin=False)

    def _send(self, *fields, **options):
        status, data = nvme_controller.submit(self.node, *fields, **options)
        if status:
            sys.exit(f"NVMe status: Words({status:#x})" if status > 0 else "Interrupted")
        return data.ljust(4096, b"\0")

    def _listing(self, heading, numbers):
        lines = [f"[{index:4}]:{number and hex(number)}" for index, number in enumerate(numbers)]
        return "\n".join([heading, *lines] if self.version >= (2, 0) else lines)


def main(release, command, *words):
    if command == "version":
        return f"nvme version {release}"
    version = tuple(int(part) for part in release.partition("-")[0].split(".")[:2])
    if version >= (3, 0):
        assert command not in NAMES_FROM_3.values(), "this build has no deprecated names"
        if command in ("id", "ns", "log"):
            command, words = NAMES_FROM_3[f"{command} {words[0]}"], words[1:]
    node, *words = words
    given = dict(word.removeprefix("--").partition("=")[::2] for word in words)
    form = given.pop("output-format", None)
    if command in JSON_COMMANDS:
        assert form == "json"
    elif version < (3, 0):
        assert form is None, "not every command has this option"
    options = {key.replace("-", "_"): int(text or "1", 0) for key, text in given.items()}
    answer = getattr(Commands(version, node), command.replace("-", "_"))(**options)
    if command.startswith("list") and version >= (3, 0) and form != "normal":
        answer = {"list": answer.splitlines()}
    return json.dumps(answer, indent=2) if isinstance(answer, dict) else answer or ""


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
