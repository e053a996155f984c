"""When files last changed on Windows, where Python's `st_ctime` is the time of their creation.

A tag editor can put a file's modification time back, but NTFS still notes the change.
"""

import ctypes
import struct
from collections.abc import Iterator
from typing import Any

# FILE_FULL_DIR_INFO: the offset of the next entry, ChangeTime, and the length of the name that follows.
_ENTRY = struct.Struct("<I28xq20xI4x")
_FULL_DIRECTORY_INFO, _LIST_DIRECTORY, _SHARE_ALL, _OPEN_EXISTING, _BACKUP_SEMANTICS = 14, 1, 7, 3, 0x02000000
_TICKS_BEFORE_1970 = 116_444_736_000_000_000


def change_times(folder: str) -> dict[str, int]:
    """By name, in nanoseconds since 1970. It is 0 on a file system without such times, as FAT is."""
    return {name: time for listing in _listings(folder) for name, time in _entries(listing)}


def _listings(folder: str) -> Iterator[bytes]:
    """A call lists hundreds of files, where asking for each file would be slow over a network."""
    kernel: Any = getattr(ctypes, "WinDLL")("kernel32")  # noqa: B009 - only Windows has it
    kernel.CreateFileW.restype = ctypes.c_void_p
    access = _LIST_DIRECTORY, _SHARE_ALL, None, _OPEN_EXISTING, _BACKUP_SEMANTICS, None
    handle = ctypes.c_void_p(kernel.CreateFileW(folder, *access))  # If it is invalid, nothing is listed.
    buffer = (ctypes.c_int64 * 8192)()
    try:
        while kernel.GetFileInformationByHandleEx(
            handle, _FULL_DIRECTORY_INFO, buffer, ctypes.sizeof(buffer)
        ):
            yield bytes(buffer)
    finally:
        kernel.CloseHandle(handle)


def _entries(listing: bytes) -> Iterator[tuple[str, int]]:
    offset, step = 0, 1
    while step:
        step, ticks, length = _ENTRY.unpack_from(listing, offset)
        name = listing[offset + _ENTRY.size : offset + _ENTRY.size + length]
        yield name.decode("utf-16-le", "surrogatepass"), max(ticks - _TICKS_BEFORE_1970, 0) * 100
        offset += step
