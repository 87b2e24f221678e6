"""Seeing each prediction that a program makes, through whichever call it has kept.

A closure of machine code (see closures.py) calls a function after its work, and a method runs one
of a few jobs. The tap is in both places.
"""

from collections.abc import Callable
from typing import Any

from udelta import ops

_PREDICTING_JOBS = ("_predict", "_predict_into", "_push", "_predict_now")
_ON_THE_STREAM = ("_push", "_predict_now")


def tap(model: Any, seen: Callable[[Any, Any, bool], None]) -> Callable[[], None]:
    """After each prediction, call `seen(reading, answer, whether it was on the current window)`.

    Gives the function that takes the tap off again.
    """
    own, run, inferred = model.__dict__, model._run, [0]
    jobs = {name: own[name] for name in _PREDICTING_JOBS if name in own}
    after = _after_closure(model, own.get("_reports"), seen)

    calls = (run, lambda plan, _, __: run(plan))  # a further load makes its closures so

    def counting(memory: Any, operation: int = -1, data: Any = None) -> int:
        # This is inside a job, so it makes no jump.
        inferred[0] = (inferred[0] + (operation == ops.INFER)) & ops.COUNT_MASK
        return calls[operation < 0](memory, operation, data)

    def bind() -> None:
        type(model)._bind(model)
        if model._armed[0]:
            model._armed[0][0] = after

    def untap() -> None:
        model._run = run
        for name, job in jobs.items():
            setattr(model, name, job)
        del model._bind
        model._bind()

    model._run, model._bind = counting, bind
    for name, job in jobs.items():
        setattr(model, name, _tapped_job(model, name, job, inferred, seen))
    bind()
    return untap


def _after_closure(
    model: Any, reports: Any, seen: Callable[[Any, Any, bool], None]
) -> Callable[[Any, Any, Any], None]:
    """`reports` counts a stream's predictions, where a push may make none."""
    reported, autosave = [reports and reports[0]], model._autosave_ms and model._autosave

    def after(answer: Any, reading: Any, last: Any) -> None:
        if not reports:
            seen(reading, answer if last is reading else _answer_in(last), False)
        elif reports[0] != reported[0]:
            reported[0] = reports[0]
            seen(reading, answer, True)
        if autosave:
            autosave()

    return after


def _tapped_job(
    model: Any, name: str, job: Any, inferred: list[int], seen: Callable[[Any, Any, bool], None]
) -> Any:
    def call(reading: Any, out: Any) -> Any:
        before = inferred[0]
        result = job(reading, out)
        unsure = type(result) is int and result < 0
        if inferred[0] != before and (not unsure or result == ops.NO_ANSWER):
            answer = _answer_in(out) if out else None if unsure else model._answer(result)
            seen(reading, answer, name in _ON_THE_STREAM or reading is None)
        return result

    return call


def _answer_in(out: Any) -> Any:
    return out[0] if len(out) == 1 else list(out)
