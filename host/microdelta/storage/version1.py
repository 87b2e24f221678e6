"""A model of format version 1, as today's fields.

It predicts exactly as it did, keeps all that it has learned, and then learns by today's rule.
"""

from dataclasses import replace

import numpy as np

from microdelta.quantize.rules import Wishes, plan_rule
from microdelta.quantize.rules.replaying import pacing_after
from microdelta.quantize.rules.stepping import expecting
from microdelta_firmware.model.body import Body
from microdelta_firmware.model.fronts import FRONTS
from microdelta_firmware.model.heads import HEADS
from microdelta_firmware.model.layer import Layer
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.rules import Correcting, Frozen, Replaying, Rule
from microdelta_firmware.model.rules.handbook import RATE_BITS
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.state import initial_state, state_layout
from microdelta_firmware.model.stored import Fields, Stored, one_of, read_part, require

_WEIGHT_OFFSET = 32768
_ENOUGH_ROWS, _MADE_UP_ROWS = 16, 64
_TYPICAL_ERROR = 0.67  # the median size of a normal error, for an RMSE of 1
_COUNTERS = (
    *("steps", "classes", "random", "fast", "slow"),
    *("label", "run", "newest", "recent", "kept"),
)


def migrate(model: Stored) -> Stored:
    old = model["network"]
    parts = {
        "front": _front(old),
        "layers": [{"kind": "dense", "bits": old["bits"], **layer} for layer in old["layers"]],
        "head": _head(old),
    }
    body = read_part(parts, _read_body)
    network = Network(body.front, body.layers, body.head, _rule(body, model))
    state = model["state"].tobytes()
    if state:
        state = _state(old, state, network)
    return {**model, "network": network.stored(), "state": np.frombuffer(state, np.int8)}


def _front(old: Stored) -> Stored:
    front = {"kind": "row", "scaling": old["inputs"], "unit": old["input_unit"]}
    if old["window"] is None:
        return front
    window = dict(old["window"])
    shape, bands = {name: window.pop(name) for name in ("parts", "paired")}, window.pop("bands")
    measures = ["level", "spread", "minimum", "maximum", "roughness"]
    features = [{"kind": "statistics", "measures": measures, **shape}]
    if len(bands):
        features.append({"kind": "tones", "tones": bands})
    return {**front, "kind": "window", "window": {**window, "features": features, "piece": 1}}


def _head(old: Stored) -> Stored:
    if old["targets"] is None:
        return {"kind": "classes", "trained": old["classes"]}
    return {"kind": "quantities", "scaling": old["targets"]}


def _read_body(fields: Fields) -> Body:
    front, head = fields.part("front", one_of(FRONTS)), fields.part("head", one_of(HEADS))
    return Body(front, fields.parts("layers", one_of([Layer])), head)


def _rule(body: Body, model: Stored) -> Rule:
    """Planned anew, on rows like the training data, with the old replay and handbook's rate."""
    learning, history = model["network"]["learning"], model["history"]
    if learning is None:
        return Frozen()
    require(bool(body.learners))
    wishes = Wishes(rate=learning["rate"] / (1 << RATE_BITS), lms=learning["lms"])
    rule = plan_rule(body, _usual_rows(body, learning["kept_rows"]), None, wishes)
    if isinstance(rule, Replaying):
        replay = {name: learning[name] for name in ("ring", "examples")}
        replay |= {name: learning[name].astype(np.int64) for name in ("kept_rows", "kept_classes")}
        return replace(rule, pacing=pacing_after(history["rows"] * (replay["ring"] > 0)), **replay)
    if isinstance(rule, Correcting) and history["validation"] and body.head.outputs == 1:
        return expecting(rule, body, np.array([history["validation"]["fixed"] * _TYPICAL_ERROR]))
    return rule


def _usual_rows(body: Body, kept: Ints) -> Ints:
    """The kept rows or, with too few, standardized inputs that each vary on their own."""
    inputs = body.inputs
    if len(kept) >= _ENOUGH_ROWS:
        require(kept.shape[1:] == (len(inputs),))
        return kept.astype(np.int64)
    rows = np.random.RandomState(0).normal(0, 1 / body.front.unit, (_MADE_UP_ROWS, len(inputs)))
    return np.clip(rows, inputs.low, inputs.high).astype(np.int64)


def _state(old: Stored, state: bytes, network: Network) -> bytes:
    """A field that today's state still has keeps its value. A new one has its starting value."""
    layout = _state_layout(old)
    require(len(state) == layout.itemsize)
    then = np.frombuffer(state, layout)[0]
    now = np.frombuffer(bytearray(initial_state(network)), state_layout(network))
    for name in set(layout.names or ()) & set(now.dtype.names or ()):
        now[0][name] = then[name]
    for index in network.learners:
        now[0][f"weights{index}"] -= _WEIGHT_OFFSET - network.layers[index].weight_offset
    return now.tobytes()


def _state_layout(old: Stored) -> np.dtype[np.void]:
    learning, inputs = old["learning"], old["inputs"]
    fields: list[tuple[str, str, tuple[int, ...]]] = [(name, "<i4", (1,)) for name in _COUNTERS]
    for index, layer in enumerate(old["layers"]):
        if layer["weight_limit"]:
            units, columns = layer["weights"].shape
            fields.append((f"weights{index}", "<u2", (units, columns + columns % 2)))
            fields.append((f"bias{index}", "<i4", (units,)))
    spare = len(old["layers"][-1]["bias"]) - old["classes"] if old["classes"] else 0
    rows = learning["ring"] + len(learning["kept_rows"]) + spare * learning["examples"]
    width, byte = len(inputs["gain"]), np.iinfo(np.int8)
    number = "i1" if byte.min <= inputs["low"] and inputs["high"] <= byte.max else "<i2"
    fields.append(("taught", "<i4", (spare,)))
    fields.append(("rows", number, (rows, width + -width % 4)))
    fields.append(("labels", "<u2", (rows + rows % 2,)))
    return np.dtype(fields)
