"""Emulated accelerators, which QEMU reaches through a socket. They only enumerate."""

import contextlib
import os
import socket
import struct
import threading
from enum import IntEnum


class Model:
    """`far_end` is for QEMU. The model answers from a thread until QEMU closes it."""

    def __init__(self):
        self._socket, self.far_end = socket.socketpair()
        threading.Thread(target=self._serve_until_closed, daemon=True).start()

    def serve(self):
        raise NotImplementedError

    def _serve_until_closed(self):
        with self._socket, contextlib.suppress(EOFError, ConnectionError):
            self.serve()

    def _receive(self, count):
        data = b""
        while len(data) < count:
            part, descriptors, _, _ = socket.recv_fds(self._socket, count - len(data), 16)
            for descriptor in descriptors:
                os.close(descriptor)
            if not part:
                raise EOFError
            data += part
        return data


class Remote(IntEnum):
    """The messages of QEMU's multi-process protocol that are handled specially."""

    SYNC_MEMORY = 0
    CONFIG_WRITE = 2
    CONFIG_READ = 3
    SET_IRQFD = 6


class Gpu(Model):
    """The configuration space of a PCIe 3D controller that can be reset, for x-pci-proxy-dev.

    With `multifunction` and another `kind`, it is one of such a card's other functions.
    """

    _HEADER = struct.Struct("<i4xQ")
    _EXPRESS = 0x40
    _RESET_BIT = 0x8000

    def __init__(self, vendor, product, subsystem=0, kind=0x0302, multifunction=False):
        self.resets = 0
        self._config, self._writable = bytearray(256), bytearray(256)
        for offset, form, value, writable in (
            (0x00, "H", vendor, 0),
            (0x02, "H", product, 0),
            (0x04, "H", 0, 0x0547),  # command
            (0x06, "H", 0x0010, 0),  # status: has capabilities
            (0x08, "I", kind << 16 | 0xA1, 0),  # class and revision
            (0x0E, "B", multifunction << 7, 0),  # header type
            (0x10, "I", 0, 0xFFF00000),  # 1 MiB of memory
            (0x2C, "H", vendor if subsystem else 0, 0),
            (0x2E, "H", subsystem, 0),
            (0x34, "B", self._EXPRESS, 0),
            (0x3C, "B", 0, 0xFF),  # interrupt line
            (self._EXPRESS, "I", 0x00020010, 0),  # a version 2 endpoint
            (self._EXPRESS + 0x04, "I", 1 << 28, 0),  # function-level reset
            (self._EXPRESS + 0x08, "H", 0, 0x7FFF),  # device control
            (self._EXPRESS + 0x0C, "I", 0x103, 0),  # can do 8 GT/s x16
            (self._EXPRESS + 0x12, "H", 0x103, 0),  # and does
        ):
            struct.pack_into(f"<{form}", self._config, offset, value)
            struct.pack_into(f"<{form}", self._writable, offset, writable)
        super().__init__()

    def serve(self):
        while True:
            kind, length = self._HEADER.unpack(self._receive(self._HEADER.size))
            body = self._receive(length)
            if kind in (Remote.SYNC_MEMORY, Remote.SET_IRQFD):
                continue
            answer = 0
            if kind in (Remote.CONFIG_READ, Remote.CONFIG_WRITE):
                offset, value, width = struct.unpack_from("<IIi", body)
                span = slice(offset, offset + width)
                answer = int.from_bytes(self._config[span], "little")
                if kind == Remote.CONFIG_WRITE:
                    mask = int.from_bytes(self._writable[span], "little")
                    self._config[span] = (answer & ~mask | value & mask).to_bytes(width, "little")
                    self.resets += offset == self._EXPRESS + 8 and bool(value & self._RESET_BIT)
            self._socket.sendall(self._HEADER.pack(1, 8) + struct.pack("<Q", answer))


class Redir(IntEnum):
    """The packets of the usbredir protocol that enumeration needs."""

    HELLO = 0
    CONNECT = 1
    DISCONNECT = 2
    RESET = 3
    INTERFACES = 4
    ENDPOINTS = 5
    SET_CONFIGURATION = 6
    GET_CONFIGURATION = 7
    CONFIGURATION = 8
    SET_ALTERNATE = 9
    GET_ALTERNATE = 10
    ALTERNATE = 11
    CONTROL = 100


class EdgeTpu(Model):
    """A Coral stick at SuperSpeed, for usb-redir. It has a control endpoint and no other."""

    BOOTLOADER = (0x1A6E, 0x089A)
    RUNNING = (0x18D1, 0x9302)
    _HEADER = struct.Struct("<IIQ")
    _CONTROL = struct.Struct("<4B3H")
    # The device's version, packet sizes, 64-bit IDs and 32-bit lengths: xHCI insists on them.
    _CAPABILITIES = 1 << 1 | 1 << 4 | 1 << 5 | 1 << 6
    _SUPER_SPEED = 3
    _STALL = 4

    def __init__(self):
        self._ids = self._ids_after_reset = self.BOOTLOADER
        self._greeted = threading.Event()
        super().__init__()

    def plug(self, version=0x100):
        self._version = version
        assert self._greeted.wait(60), "QEMU's usb-redir did not greet"
        self._ids = self._ids_after_reset = self.BOOTLOADER
        self._send(Redir.INTERFACES, struct.pack("<I32x32s32x32x", 1, b"\xff"))
        types = (b"\0" + b"\xff" * 15) * 2
        self._send(Redir.ENDPOINTS, struct.pack("<32s64xH30xH30x", types, 512, 512))
        self._send(Redir.CONNECT, struct.pack("<B3x3H", self._SUPER_SPEED, *self._ids, version))

    def unplug(self):
        self._send(Redir.DISCONNECT)

    def load_firmware(self):
        """Like the real one, it shows its other IDs after the next reset."""
        self._ids_after_reset = self.RUNNING

    def serve(self):
        # The greetings come before 64-bit IDs are agreed.
        hello = struct.pack("<64sI", b"emulated Edge TPU", self._CAPABILITIES)
        self._socket.sendall(struct.pack("<III", Redir.HELLO, len(hello), 0) + hello)
        self._receive(struct.unpack("<III", self._receive(12))[1])
        self._greeted.set()
        while True:
            kind, length, number = self._HEADER.unpack(self._receive(self._HEADER.size))
            body = self._receive(length)
            match kind:
                case Redir.RESET:
                    self._ids = self._ids_after_reset
                case Redir.SET_CONFIGURATION | Redir.GET_CONFIGURATION:
                    self._send(Redir.CONFIGURATION, b"\0" + (body or b"\1"), number)
                case Redir.SET_ALTERNATE | Redir.GET_ALTERNATE:
                    self._send(Redir.ALTERNATE, bytes([0, body[0], 0]), number)
                case Redir.CONTROL:
                    self._send(Redir.CONTROL, self._control(body), number)

    def _control(self, body):
        endpoint, request, kind, _, value, index, length = self._CONTROL.unpack_from(body)
        status, data = 0, b""
        if kind & 0x80:
            answer = {0: bytes(2), 6: self._descriptors().get(value >> 8)}.get(request)
            status, data = (0, answer[:length]) if answer else (self._STALL, b"")
            length = len(data)
        return self._CONTROL.pack(endpoint, request, kind, status, value, index, length) + data

    def _descriptors(self):
        interface = struct.pack("<2B3xB3x", 9, 4, 0xFF)
        super_speed = struct.pack("<3BxH2BH", 10, 16, 3, 0x0E, 1, 10, 0x7FF)
        return {
            1: struct.pack("<2BH3xB3H3xB", 18, 1, 0x310, 9, *self._ids, self._version, 1),
            2: struct.pack("<2BH2Bx2B", 9, 2, 9 + len(interface), 1, 1, 0x80, 50) + interface,
            15: struct.pack("<2BHB", 5, 15, 5 + len(super_speed), 1) + super_speed,
        }

    def _send(self, kind, body=b"", number=0):
        self._socket.sendall(self._HEADER.pack(kind, len(body), number) + body)
