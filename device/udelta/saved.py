"""The saved state: a record (see slots.py) of all that a model has learned.

Header: {"model": identity, "labels": those added on the board}. Body: the kernel's state, then
the updates gathered by `accumulate`, if any are pending. The host runs this module too.
"""

from collections.abc import Callable
from typing import Any

from udelta.layout import SAVED
from udelta.slots import Slots


def find_saved(
    folder: str, record: dict[str, Any], opener: Callable[[str, str], Any] = open
) -> Slots:
    """The saved state of the deployed model `record`. `folder` is empty or ends in a slash."""
    slots = Slots(folder + SAVED + record["model"], opener)
    if slots.sequence and not _fits(slots, record):
        slots.header = None
        slots.damaged = True
    return slots


def _fits(slots: Slots, record: dict[str, Any]) -> bool:
    header = slots.header
    return (
        isinstance(header, dict)
        and header.get("model") == record["model"]
        and slots.size - record["state_bytes"] in (0, record["gather_bytes"])
        and isinstance(header.get("labels"), list)
        and len(header["labels"]) <= record["outputs"] - len(record["labels"])
        and all(isinstance(label, (int, str)) for label in header["labels"])
    )
