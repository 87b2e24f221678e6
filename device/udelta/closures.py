"""Gives a model calls that are all machine code. This code is dropped once it has run.

Each does what the method of its name does, and hands that any call that it cannot serve: one that
the kernel refuses, and every call while `model._armed` is empty (see `Model._bind`).
"""

from typing import Any

from udelta import ops

# A step of a plan is an operation and these.
ON_FIRST = 0x100
ON_SECOND = 0x200
MARKED = 0x400  # it takes the plan's number, and raises its count
AWAITS = 0x800  # times the result

# A model whose other parts have any of these keeps its methods.
_KNOWN_PARTS = (
    "stream classes classes_lessons quantities quantities_lessons learner "
    "one_class one_class_lessons"
)
_HOOKS = "predict predict_into push learn _read _infer _answer _finish _teach _change"


def add_closures(model: Any, parts: dict[str, Any]) -> None:
    """`parts` are the model's, by name."""
    itself = range(ops.ONE + 1)  # as answers, it gives the kernel's result
    _add(model, "_sure", 0, (ops.CONFIDENCE,), itself)
    _add(model, "_known", 0, (ops.FAMILIAR,), itself)
    hooks = _HOOKS.split()
    for name, part in parts.items():
        if name not in _KNOWN_PARTS.split() and any(own in hooks for own in part.__dict__):
            return
    values = model._values
    answers = [False, True] if "one_class" in parts else model.labels or values
    form = list if values and len(values) > 1 else 0
    reading, finish = ON_FIRST, (ops.RESULT,) if values else ()
    if "stream" in parts:
        ready, infer = AWAITS * ops.READY, (ops.INFER,) + finish
        steps = (ops.PUSH | reading | ready, ops.INFER | MARKED) + finish
        _add(model, "push", 1, steps, answers, form, 0, model._reports)
        steps = (ops.WINDOW | MARKED | ready,) + infer
        _add(model, "_on_window", 1, steps, answers, form, 0, model._reports)
        steps = (ops.READ | reading | MARKED | ready,) + infer
        _add(model, "_on_recording", 2, steps, answers, form, int, model._reports)
        return
    _add(model, "predict", 1, (ops.PREDICT | reading,) + finish, answers, form)
    if values:
        _add(model, "predict_into", 2, (ops.PREDICT | reading, ops.RESULT | ON_SECOND))
    if "lagged" in parts:
        _add(model, "observe", 1, (ops.OBSERVE | reading,))
    if "one_class_lessons" in parts:
        _add(
            model,
            "learn",
            1,
            (ops.READ | reading, ops.LEARN | MARKED),
            0,
            0,
            0,
            model._learned.changes,
        )
    elif "learner" in parts:
        aim = (ops.TARGET | ON_SECOND,) if values else ()
        find = 0 if values else model._learned.numbers.get
        steps = aim + (ops.READ | reading, ops.LEARN | MARKED)
        _add(model, "learn", 2, steps, 0, 0, find, model._learned.changes)


def _add(
    model: Any,
    name: str,
    arity: int,
    steps: tuple[int, ...],
    answers: Any = 0,
    form: Any = 0,
    find: Any = 0,
    count: Any = 0,
) -> None:
    """What is 0 is left out.

    steps: operations. Each has the closure's first or second argument as data, else `_values`.
        Unless one gives the result that it AWAITS, 0 by default, the closure ends with None.
    answers: the closure gives `form(answers)`, or else the item that the last step's result names.
    find: from the second argument to the MARKED step's number, or to None to hand the call over.
    count: a list whose one item counts the runs of that step.
    """
    setattr(model, name, None)  # a model that is swapped in place has a closure already
    delattr(model, name)
    armed = model._armed[name == "learn" if arity else 2]
    plan = (model._memory, armed, getattr(model, name), model._lock, arity, find, count, answers)
    closure = model._run(plan + (form, model._values, float) + steps)
    worded = arity and model._converts and not model._remembers
    setattr(model, name, model._worded(closure, arity) if worded else closure)
