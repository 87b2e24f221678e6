"""Timing a model on a board, as its own program would call it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from microdelta.board.remote import Remote
from microdelta.board.rows import as_type
from microdelta.feeds.base import TimedCall
from microdelta.model import Model

_INT16 = (-32768, 32767)


@dataclass(frozen=True)
class Timing:
    """Microseconds per call, on random readings. A window model is given whole recordings."""

    backend: str
    predict_us: float  # for an array('h')
    predict_float_us: float  # for an array('f')
    ram_bytes: int  # heap held after `import udelta` and loading
    flash_bytes: int  # this model's files
    predict_list_us: float | None = None  # for a list of floats; None for a window model
    learn_us: float | None = None  # None for a model that cannot learn
    push_us: float | None = None  # a window model's mean, with the predictions that it sets off
    window_us: float | None = None  # `predict()` of the current window, if the model has a hop


def measure(remote: Remote, model: Model, name: str | None) -> Timing:
    remote.session.need_stop("Timing a model needs the board to itself.")
    stored = remote.open(model, name)
    remote.unload()
    ram_bytes = remote.load(stored.record)
    random = np.random.default_rng(0)

    def time(call: TimedCall, lessons: list[Any] | None = None) -> float:
        rows = as_type(call.rows, call.code or "f").copy()
        for value in sorted(model.missing_numbers, reverse=True):  # which a board refuses
            rows[rows == value] -= 1
        data, count = rows.tobytes(), len(rows)
        command = (call.method, call.code, len(data) // count, lessons or [None] * count)
        return round(max(float(remote.ask("time", *command, call.least, data=data)), 0), 2)

    others = {field: time(call) for field, call in model.feed.timed_calls(random).items()}
    rows = model.feed.examples(random)
    backend = remote.describe().backend
    whole_us = time(TimedCall("predict", np.clip(rows, *_INT16), "h"))
    float_us = time(TimedCall("predict", rows))
    if model.network.learns:
        lessons = None
        if model.task.TAKES_ANSWERS:
            lessons = model.task.any_answers(model.predict(rows), None).tolist()
        others["learn_us"] = time(TimedCall("learn", rows), lessons)
    return Timing(backend, whole_us, float_us, ram_bytes, sum(stored.sizes.values()), **others)
