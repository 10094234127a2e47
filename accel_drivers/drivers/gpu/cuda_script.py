"""Overwrite all of one GPU's memory that CUDA will allocate, and print how much that was.

This is a program of its own, so that a crash or a hang in NVIDIA's library costs only this
cleaning. It imports only the standard library. Its exit frees the memory and the card.
"""

import argparse
import ctypes
import os
import sys
from ctypes import byref, c_size_t, c_ubyte, c_uint64

MIB = 1 << 20
_LARGEST_BLOCK, _SMALLEST_BLOCK = 1024 * MIB, 2 * MIB
#: One page is read back from each stride of a block, and one from the block's end.
_PAGE, _STRIDE = 4096, 16 * MIB
#: Memory that reads as zeros may never have been written, so another byte is written first.
_PATTERNS = (0xA5, 0x00)
_OUT_OF_MEMORY = 2
_CAUSES = {
    _OUT_OF_MEMORY: "its memory is taken, as by another process",
    46: "another process has the card, or its compute mode forbids CUDA",
    100: "CUDA finds no such GPU, as when MIG is on",
    101: "CUDA finds no such GPU",
    304: "a system call was refused: install the drop-in cuda.conf",
    802: "Fabric Manager has not set up the card's NVSwitches",
    803: "libcuda and the loaded driver differ in version: reboot the host",
}

#: A block's address on the GPU, and its size.
Block = tuple[int, int]


class Failed(Exception):
    """The card cannot be called clean."""


class Cuda:
    """libcuda, with the primary context of one GPU."""

    def __init__(self, address: str) -> None:
        try:
            self._library = ctypes.CDLL("libcuda.so.1")
        except OSError as error:
            raise Failed(f"libcuda cannot be loaded: {error}") from None
        device, context = ctypes.c_int(), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGetByPCIBusId", byref(device), address.encode())
        self.call("cuDevicePrimaryCtxRetain", byref(context), device)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: object, allowed: int = 0) -> bool:
        """Returns whether the call succeeded. Any error but `allowed` raises Failed."""
        status: int = getattr(self._library, name)(*arguments)
        if status not in (0, allowed):
            cause = f": {_CAUSES[status]}" if status in _CAUSES else ""
            raise Failed(f"{name} gave CUDA error {status}{cause}")
        return status == 0

    def free_and_total(self) -> tuple[int, int]:
        free, total = c_size_t(), c_size_t()
        self.call("cuMemGetInfo_v2", byref(free), byref(total))
        return free.value, total.value

    def allocate(self, most: int) -> list[Block]:
        """Take blocks until CUDA refuses, and then blocks of half the size."""
        blocks, size, start = [], _LARGEST_BLOCK, c_uint64()
        while size >= _SMALLEST_BLOCK:
            if size <= most and self.call(
                "cuMemAlloc_v2", byref(start), c_size_t(size), allowed=_OUT_OF_MEMORY
            ):
                blocks.append((start.value, size))
                most -= size
            else:
                size //= 2
        return blocks

    def fill(self, blocks: list[Block], byte: int) -> None:
        for start, size in blocks:
            self.call("cuMemsetD8_v2", c_uint64(start), c_ubyte(byte), c_size_t(size))
        self.call("cuCtxSynchronize")
        page, expected = ctypes.create_string_buffer(_PAGE), bytes([byte]) * _PAGE
        for start, size in blocks:
            for offset in (*range(0, size, _STRIDE), size - _PAGE):
                self.call("cuMemcpyDtoH_v2", page, c_uint64(start + offset), c_size_t(_PAGE))
                if page.raw != expected:
                    raise Failed("the memory does not read back as it was written")


def overwrite(address: str, card_bytes: int, may_leave: int | None) -> str:
    """`card_bytes` is NVML's figure, which includes the driver's own share, or else 0."""
    cuda = Cuda(address)
    free, total = cuda.free_and_total()
    if total < 0.8 * card_bytes:
        raise Failed(f"CUDA sees only {total // MIB:,} of {card_bytes // MIB:,} MiB: is MIG on?")
    if may_leave is None:
        # This process's context cannot be overwritten. It took 529 MiB on an H100, for which this
        # allows 917 MiB: too little for a second process's context.
        may_leave = min(512 * MIB + total // 200, total // 10)
    limit = f"and at most {may_leave // MIB:,} MiB may be left"
    if total - free > may_leave:
        raise Failed(
            f"another process seems to have the card: {(total - free) // MIB:,} MiB are in use, "
            f"{limit}. End that process or, if there is none, give the cleaner a larger limit"
        )
    blocks = cuda.allocate(total)
    reached = sum(size for _, size in blocks)
    if not reached or total - reached > may_leave:
        raise Failed(f"only {reached // MIB:,} of {total // MIB:,} MiB were reached, {limit}")
    for byte in _PATTERNS:
        cuda.fill(blocks, byte)
    return f"overwrote {reached // MIB:,} of {max(total, card_bytes) // MIB:,} MiB through CUDA"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uuid")
    parser.add_argument("--memory-mib", type=int, default=0)
    parser.add_argument("--may-leave-mib", type=int)
    parser.add_argument("address")
    args = parser.parse_args()
    # CUDA opens every GPU that it may see, and libvirt cannot give an open GPU to a guest.
    if args.uuid:
        os.environ["CUDA_VISIBLE_DEVICES"] = args.uuid
    may_leave = None if args.may_leave_mib is None else args.may_leave_mib * MIB
    try:
        print(overwrite(args.address, args.memory_mib * MIB, may_leave))
    except Failed as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
