"""CRC-32, as zlib computes it, on every port."""

from typing import Any

SELF_CHECKED = 0x2144DF1C  # the CRC of any bytes that end in their own, as a saved state does


def plain_crc32(data: bytes | bytearray | memoryview, crc: int = 0) -> int:
    """For firmware without binascii.crc32. Two 16-bit halves keep it in small integers."""
    high, low = (~crc >> 16) & 0xFFFF, ~crc & 0xFFFF
    for byte in data:
        low ^= byte
        for _ in range(8):
            odd = low & 1
            low = (low >> 1) | ((high & 1) << 15)
            high >>= 1
            if odd:
                high ^= 0xEDB8
                low ^= 0x8320
    return ((high ^ 0xFFFF) << 16) | (low ^ 0xFFFF)


try:
    from binascii import crc32 as crc32
except ImportError:
    crc32 = plain_crc32  # type: ignore[assignment]


def file_crc32(file: Any, count: int) -> int:
    """Of the next `count` bytes, or of as many as are left."""
    crc, chunk = 0, memoryview(bytearray(256))
    while count > 0 and (size := file.readinto(chunk[: min(count, 256)])):
        crc = crc32(chunk[:size], crc)
        count -= size
    return crc
