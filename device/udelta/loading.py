"""From a model's files to a model in RAM. This code is dropped once it has run."""

import gc
import os
import sys
import time
from collections.abc import Iterator
from typing import Any

import udelta
from udelta import ops, saving
from udelta.closures import add_closures
from udelta.layout import DEPLOYED, MODEL, STAT_SIZE, model_folder, read_checked
from udelta.model import Model
from udelta.slots import Slots
from udelta.undo import needs_undo

_DAY_S = 86400
_KEPT = (
    "name",
    "model",
    "start",
    "pending",
    "classes",
    "outputs",
    "state_bytes",
    "gather_bytes",
    "score",
)
_SHARED = ("backend", "_memory", "_run", "_alone", "_lock", "_quick", "_learned", "_state")
_PARALLEL = ("rp2", "linux", "darwin")  # elsewhere threads take turns, and only at a jump


def load(name: str, rate: float | None, autosave_s: float | None, min_confidence: float) -> Any:
    if not isinstance(name, str):
        raise TypeError("A model's name is a string, as in udelta.load('gas').")
    if autosave_s is not None and not 0 < autosave_s <= _DAY_S:
        raise ValueError("autosave_s is a time of up to %d seconds, or None." % _DAY_S)
    folder = udelta.FOLDER + model_folder(name) + "/"
    record = read_record(folder, name)
    learns = record["state_bytes"] > 0
    if rate is not None and not learns:
        from udelta.refusals import cannot_learn

        cannot_learn()
    first = udelta.live.get(folder)
    if learns and first and getattr(first, "_identity", None) == record["model"]:
        model, first._again = later(first, record, first._remembers), True
    else:
        again = first is not None
        udelta.live[folder] = first = None  # so that an earlier one can be freed
        model = udelta.live[folder] = build(folder, record)
        if again:
            model._again = True
    if learns and autosave_s:
        model._autosave_ms = int(autosave_s * 1000) + 1
        model._storage = saving
    if rate is not None:
        model.rate = rate
    model.min_confidence = min_confidence
    return model


def read_record(folder: str, name: str) -> dict[str, Any]:
    record = Slots(folder + DEPLOYED).header
    if not record or record["name"] != name:
        folders = [entry for entry in os.listdir(udelta.FOLDER[:-1]) if entry.startswith(MODEL)]
        headers = [Slots(udelta.FOLDER + entry + "/" + DEPLOYED).header for entry in folders]
        raise ValueError(
            "There is no intact model %r on this board, which has %r. Run `microdelta deploy`."
            % (name, [header["name"] for header in headers if header])
        )
    check_contract(record)
    return record


def check_contract(record: dict[str, Any]) -> None:
    """An earlier one's record is completed."""
    if "contract" not in record:
        from udelta.contract1 import complete

        complete(record)
    if record["contract"] > ops.CONTRACT:
        raise ValueError("A newer microdelta deployed %r. Deploy it again." % record["name"])


def build(folder: str, record: dict[str, Any]) -> Any:
    """A model with its own memory, as it last saved itself."""
    gc.collect()
    # The largest piece goes first, while the heap is whole. But an ESP32's heap grows by taking
    # the RAM that code needs, so there the code goes first.
    kernel = kernel_of(folder, record) if sys.platform == "esp32" else None
    memory = bytearray(record["memory"])
    if "image" in record:
        read_checked(folder, record, "image", memoryview(memory)[record["image_offset"] :])
    kernel = kernel or kernel_of(folder, record)
    model = blank(record)
    for _ in assemble(model, folder, record, memory, kernel):
        pass
    if record["state_bytes"]:
        saving.restore(model)
    model._ask(ops.PREPARE, None)
    return model


def blank(record: dict[str, Any]) -> Any:
    return type("Model", tuple([_part(name) for name in record["parts"]] + [Model]), {})()


def assemble(
    model: Any, folder: str, record: dict[str, Any], memory: bytearray, kernel: Any
) -> Iterator[None]:
    """Make the model run this kernel on this memory. It yields where `poll` may take a break."""
    model.backend, model._memory, model._buffers = record["backend"], memory, []
    model._identity = record["model"]
    if "code_room" in record:  # for deploy, which asks whether the next model would fit here
        model._code_room = record["code_room"]
    if record["state_bytes"]:
        _share(model, folder, record)
    yield
    _protect(model, kernel, record)
    yield
    yield from start_parts(model, record)


def later(first: Any, record: dict[str, Any], own_scratch: bool) -> Any:
    """A load with options of its own, on the first one's memory."""
    model = type(first)()
    for name in _SHARED:
        setattr(model, name, getattr(first, name))
    model._buffers = first._buffers if first.backend == "bytecode" else []
    if own_scratch:
        from udelta.later_load import OwnScratch

        model._alone = OwnScratch(model, record["state_offset"] + record["state_bytes"]).alone
        model._quick = False
    record["labels"] = first.labels
    for _ in start_parts(model, record):
        pass
    return model


def start_parts(model: Any, record: dict[str, Any]) -> Iterator[None]:
    """Yields after each part. The model works from then on, and the rest makes it quicker."""
    model._inputs = record["inputs"]
    parts: Any = type(model).__bases__
    for part in reversed(parts):
        part._start(model, record)
        yield
    if model._quick:
        add_closures(model, dict(zip(record["parts"], parts)))
    model._bind()


def _part(name: str) -> Any:
    return __import__("udelta.%s.%s" % (udelta.version, name), None, None, ("Part",)).Part


def _share(model: Any, folder: str, record: dict[str, Any]) -> None:
    from udelta.learner import Learned

    learned = model._learned = Learned()
    start = record["state_offset"]
    learned.state = model._state = memoryview(model._memory)[start : start + record["state_bytes"]]
    learned.folder, learned.saved_at = folder, time.ticks_ms()
    learned.record = {key: record[key] for key in _KEPT if key in record}
    learned.changes, learned.saved_changes = [0], 0
    learned.gathered, learned.naming = None, False
    learned.numbers = saving.numbered(record["labels"])


def _protect(model: Any, kernel: Any, record: dict[str, Any]) -> None:
    """Set `_run` and `_alone`, with only those defences that this firmware and backend need."""
    run, backend, guard = kernel.run, record["backend"], None
    if record["contract"] == 1:
        from udelta.contract1 import translated

        run = translated(run)
    model._run = run
    if record["state_bytes"] and needs_undo(backend, sys.platform, sys.implementation.version):
        from udelta.guard import Guard

        guard = Guard(run, model._state)
        model._run = guard.run
    if sys.platform in _PARALLEL or backend == "bytecode":
        try:
            lock = __import__("_thread").allocate_lock()
        except ImportError:  # firmware without threads
            pass
        else:
            from udelta.gate import gate

            model._alone, model._lock = gate(lock), (lock.acquire, lock.release)
    if backend == "bytecode":
        from udelta.interpreted import Interpreted

        model._buffers.append(kernel.stage)
        interpreted = Interpreted(run, guard, record, model)
        model._run, model._alone = interpreted.run, interpreted.alone
    model._quick = backend == "native" and model._run is kernel.run


def kernel_of(folder: str, record: dict[str, Any]) -> Any:
    try:
        return _import(folder, record, "kernel")
    except (ValueError, MemoryError) as error:  # a refused .mpy; an ESP's code memory is full
        if "fallback" not in record:
            raise
        record["backend"] = "bytecode"
        gc.collect()  # which gives back what the heap grew by
        kernel = _import(folder, record, "fallback")
        remedy = "Run `microdelta deploy` to get its speed back; what it has learned is kept."
        if isinstance(error, MemoryError):
            remedy = "Reset the board and load it first, or use a smaller model."
        print("udelta: %r runs as slow bytecode (%s). %s" % (record["name"], error, remedy))
        return kernel


def _import(folder: str, record: dict[str, Any], role: str) -> Any:
    """The module stays in sys.modules: an ESP32 never frees machine code, so it loads once."""
    module = record[role][:-4]
    if record["backend"] == "bytecode":
        sys.modules.pop(module, None)  # it has a buffer, which two models must not share
    if module not in sys.modules:
        read_checked(folder, record, role)
        if role == "kernel" and "chip" in record:
            from udelta.chips import admit

            admit(record, os.stat(folder + record[role])[STAT_SIZE])
        sys.path.insert(0, folder[:-1])
        try:
            __import__(module)
        except BaseException:
            sys.modules.pop(module, None)  # before 1.21, a failed import stays there
            raise
        finally:
            sys.path.pop(0)
    return sys.modules[module]
