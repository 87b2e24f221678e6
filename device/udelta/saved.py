"""The saved state: a record (see slots.py) of all that a model has learned.

Header: {"model": identity, "labels": those added on the board}. Body: the kernel's state, then
the updates gathered by `accumulate`, if any are pending. The host runs this module too.
"""

import struct
from collections.abc import Callable
from typing import Any, BinaryIO

from udelta import ops
from udelta.layout import SAVED
from udelta.slots import Slots


def find_saved(
    folder: str, record: dict[str, Any], opener: Callable[[str, str], Any] = open
) -> Slots:
    """The saved state of the deployed model `record`. `folder` is empty or ends in a slash."""

    def fits(header: Any, size: int, body: BinaryIO) -> bool:
        if not isinstance(header, dict) or header.get("model") != record["model"]:
            return False
        added = header.get("labels")
        return (
            isinstance(added, list)
            and all(isinstance(label, (int, str)) for label in added)
            and size - record["state_bytes"] in (0, record["gather_bytes"])
            and struct.unpack(ops.STATE_COUNTS, body.read(ops.STATE_COUNTS_BYTES))[1]
            == record["classes"] + len(added)
            and record["classes"] + len(added) <= record["outputs"]
        )

    return Slots(folder + SAVED + record["model"], opener, fits)
