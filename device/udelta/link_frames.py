"""The link's frames, the same in both directions. The host runs this module too.

    0xF5 | body bytes | stand-in | body:  kind << 5 | number, payload, CRC-32 of those two

Towards the board, a value that the body does not hold stands in for each 0x03. Ctrl-C thus keeps
its meaning, and a board that waits for a lost byte can always be woken.
"""

import struct

from udelta.checksum import crc32

MARK = b"\xf5"
CTRL_C = b"\x03"
HEAD_BYTES = 3  # before the body
OVERHEAD = 8  # bytes of a frame beside its payload
MAX_PAYLOAD = 240  # so some value is always free to stand in, and two frames fit a 512-byte ring
NUMBERS = 32  # frames are counted modulo this
_NUMBER_BITS = 5
_CRC_BYTES = 4
WINDOW = 2  # frames that may await their reply
IDLE_MS = 3000  # with no frame for this long, the board takes the host to have gone
BUSY_MS = 200  # between two BUSY frames

# From the host. A call's bytes are: uint32 length, JSON [command, arguments...], then its data.
START = 0  # the first bytes of a call
DATA = 1  # further bytes; or none, to fetch output
# From the board: one reply to each frame, with its number and the call's next output.
MORE = 2
DONE = 3
FAILED = 4  # the payload is the exception, as text
# From the board, unasked.
BUSY = 5  # still working on a frame
AGAIN = 6  # it has met noise or a Ctrl-C, and emptied its input
HELLO = 7  # a program that polls has heard KNOCK; the number is its LIVE_VERSION

# To a running program, a frame goes as base64 with the top bit of each byte set, and then END. No
# flipped bit makes a Ctrl-C of those, and a REPL that has taken the program's place ignores them.
LIVE_VERSION = 1  # a release that changes these or any of polling.py's commands takes the next
TOP_BIT = 0x80
END = 0xFF
DAMAGED = 1  # the number of an AGAIN that answers a damaged frame,
PROBED = 2  # and of one that answers END alone. Only a board with no program sends number 0
KNOCK = 0x05  # starts afresh: any call is dropped, and frames count from 0
LIVE_PAYLOAD = 120  # in a reply. With the rest of its frame it fits a UART's queue, so never waits
NO_CHOICE = 0xFFFF  # in a watched row: the answer was None
TICKS_MASK = 0x3FFFFFFF  # and its time wraps here, as a board's does


def encode(kind: int, number: int, payload: bytes = b"") -> bytes:
    body = bytes(((kind << _NUMBER_BITS) | number,)) + payload
    body += struct.pack("<I", crc32(body))
    stand_in = CTRL_C
    if kind <= DATA:
        stand_in = bytes((next(value for value in range(255, 3, -1) if value not in body),))
    return MARK + bytes((len(body),)) + stand_in + body.replace(CTRL_C, stand_in)


def decode(stand_in: bytes, body: bytes) -> tuple[int, int, bytes] | None:
    """(kind, number, payload), or None if the frame is damaged."""
    body = body.replace(stand_in, CTRL_C)
    content = body[:-_CRC_BYTES]
    if not content or struct.pack("<I", crc32(content)) != body[-_CRC_BYTES:]:
        return None
    return body[0] >> _NUMBER_BITS, body[0] % NUMBERS, content[1:]
