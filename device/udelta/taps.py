"""Seeing each prediction that a program makes, through whichever call it has kept."""

from collections.abc import Callable
from typing import Any

from udelta import ops

_PREDICTING_JOBS = ("_predict", "_predict_into", "_push", "_predict_now")
_ON_THE_STREAM = ("_push", "_predict_now")


def tap(model: Any, seen: Callable[[Any, Any, bool], None]) -> Callable[[], None]:
    """After each prediction, call `seen(reading, answer, whether it was on the current window)`.

    Gives the function that takes the tap off again.
    """
    run, quick, inferred = model._run, model._quick, [0]
    jobs = {name: model.__dict__[name] for name in _PREDICTING_JOBS if name in model.__dict__}

    def counting(memory: bytearray, operation: int, data: Any) -> int:
        # This is inside a job, so it makes no jump.
        inferred[0] = (inferred[0] + (operation == ops.INFER)) & ops.COUNT_MASK
        return run(memory, operation, data)

    def tapped(name: str, job: Any) -> Any:
        def call(reading: Any, out: Any) -> Any:
            before = inferred[0]
            result = job(reading, out)
            unsure = type(result) is int and result < 0
            if inferred[0] != before and (not unsure or result == ops.NO_ANSWER):
                if name == "_predict_into":
                    answer = out[0] if len(out) == 1 else list(out)
                else:
                    answer = None if unsure else model._answer(result)
                seen(reading, answer, name in _ON_THE_STREAM or reading is None)
            return result

        return call

    def wire(run_kernel: Any, is_quick: bool, wrap: Any) -> None:
        model._run, model._quick = run_kernel, is_quick
        for name, job in jobs.items():
            setattr(model, name, wrap(name, job))
        model._bind()

    wire(counting, False, tapped)
    return lambda: wire(run, quick, lambda _, job: job)
