"""Runs a kernel that release 0.1 deployed. Imported only for such a model."""

from collections.abc import Callable
from typing import Any

from udelta import ops

_ARGUMENT = 16  # its operations had four bits
_RATE = 9  # took its constant as the number
_CODES = {
    ops.PREDICT: 0,
    ops.READ: 1,
    ops.TARGET: 2,
    ops.PUSH: 3,
    ops.RESULT: 4,
    ops.INFER: 5,
    ops.CONFIDENCE: 6,
    ops.PREPARE: 7,
    ops.LEARN: 8,
    ops.STEP: 10,
    ops.GATHER: 11,
    ops.APPLY: 12,
    ops.WINDOW: 13,
}


def complete(record: dict[str, Any]) -> None:
    """Add to its record what later ones say."""
    head = "classes" if record["labels"] else "quantities"
    parts = ["stream", head] if record["window"] else [head]
    record["parts"] = parts + [head + "_lessons", "learner"] if record["state_bytes"] else parts
    record["contract"] = record["piece"] = 1
    record["features"] = 0


def translated(old_run: Any) -> Callable[[bytearray, int, Any], int]:
    def run(memory: bytearray, operation: int, data: Any) -> int:
        if operation == ops.RATE:
            return old_run(memory, _RATE + _ARGUMENT * int.from_bytes(data, "little"), None)
        code = _CODES.get(operation & ops.CODE_MASK)
        if code is None:
            return ops.WRONG_TYPE
        return old_run(memory, code + _ARGUMENT * (operation >> ops.ARGUMENT_SHIFT), data)

    return run
