"""From a model's files to a model in RAM. This code is dropped once it has run."""

import gc
import os
import sys
from collections.abc import Callable
from typing import Any

import udelta
from udelta import ops
from udelta.layout import DEPLOYED, MODEL, model_folder, read_checked
from udelta.model import Model
from udelta.saving import restore
from udelta.slots import Slots

_DAY_S = 86400


def load(name: str, rate: float | None, autosave_s: float | None, min_confidence: float) -> Any:
    if not isinstance(name, str):
        raise TypeError("A model's name is a string, as in udelta.load('gas').")
    if autosave_s is not None and not 0 < autosave_s <= _DAY_S:
        raise ValueError("autosave_s is a time of up to %d seconds, or None." % _DAY_S)
    folder = udelta.FOLDER + model_folder(name) + "/"
    record = _record(folder, name)
    learns = record["state_bytes"] > 0
    if rate is not None and not learns:
        from udelta.refusals import cannot_learn

        cannot_learn()
    if learns:  # so that learning allocates no entry, and an earlier copy can be freed
        udelta.live[folder] = None
    gc.collect()
    memory = bytearray(record["memory"])  # the largest piece first, while the heap is whole
    if "image" in record:
        read_checked(folder, record, "image", memoryview(memory)[record["image_offset"] :])
    run = _kernel(folder, record)
    if "contract" not in record:
        from udelta.contract1 import translated

        run = translated(run)
    if learns:
        model = _learner(folder, record, run, memory)
        model._autosave_ms = int(autosave_s * 1000) + 1 if autosave_s else 0
        if rate is not None:
            model.rate = rate
    else:
        run(memory, ops.PREPARE, None)
        model = _kind(record, Model)(record, run, memory)
    model.min_confidence = min_confidence
    return model


def _record(folder: str, name: str) -> dict[str, Any]:
    slots = Slots(folder + DEPLOYED)
    if slots.header and slots.header["name"] == name:
        return slots.header
    folders = [entry for entry in os.listdir(udelta.FOLDER[:-1]) if entry.startswith(MODEL)]
    headers = [Slots(udelta.FOLDER + entry + "/" + DEPLOYED).header for entry in folders]
    raise ValueError(
        "There is no intact model %r on this board, which has %r. Run `microdelta deploy`."
        % (name, [header["name"] for header in headers if header])
    )


def _kernel(folder: str, record: dict[str, Any]) -> Callable[[bytearray, int, Any], int]:
    try:
        return _import(folder, record, "kernel")
    except (ValueError, MemoryError) as error:  # a refused .mpy; an ESP's code memory is full
        if "fallback" not in record:
            raise
        run = _import(folder, record, "fallback")
        record["backend"] = "bytecode"
        remedy = "Run `microdelta deploy` to get its speed back; what it has learned is kept."
        if isinstance(error, MemoryError):
            remedy = "Reset the board and load it first, or use a smaller model."
        print("udelta: %r runs as slow bytecode (%s). %s" % (record["name"], error, remedy))
        return run


def _import(folder: str, record: dict[str, Any], role: str) -> Any:
    """The module stays in sys.modules: an ESP32 never frees machine code, so it loads once."""
    module = record[role][:-4]
    if module not in sys.modules:
        read_checked(folder, record, role)
        sys.path.insert(0, folder[:-1])
        try:
            __import__(module)
        except BaseException:
            sys.modules.pop(module, None)  # before 1.21, a failed import stays there
            raise
        finally:
            sys.path.pop(0)
    return sys.modules[module].run


def _kind(record: dict[str, Any], base: type) -> Any:
    if not record["window"]:
        return base
    from udelta.stream import Stream

    return Stream if base is Model else type("Stream", (Stream, base), {})


def _learner(folder: str, record: dict[str, Any], run: Any, memory: bytearray) -> Any:
    from udelta.learner import Learner

    guard, start, size = None, record["state_offset"], record["state_bytes"]
    if record["backend"] == "bytecode" or sys.platform in ("linux", "darwin"):
        from udelta.guard import Guard

        guard = Guard(run, memory, start, size)
    model = _kind(record, Learner)(record, guard.run if guard else run, memory)
    model._state = memoryview(memory)[start : start + size]
    model._folder, model._guard, model._rate, model._target = folder, guard, None, [0]
    needed = ("name", "model", "start", "classes", "outputs", "state_bytes", "gather_bytes")
    model._record = {key: record[key] for key in needed}
    restore(model)
    return model
