"""The stored form of what training leaves beside the integers: floats, and their history."""

from dataclasses import asdict
from typing import Any

import numpy as np

from microdelta.recall import Tally
from microdelta.training.columns import Columns
from microdelta.training.floats import FloatLayer, FloatNetwork
from microdelta.training.history import FURTHER_SCORES, History, Validation
from microdelta_firmware.model.stored import Fields, Stored, require


def stored_floats(floats: FloatNetwork) -> Stored:
    layers = [_stored_layer(layer) for layer in floats.layers]
    targets = floats.targets and _stored_columns(floats.targets)
    return {"inputs": _stored_columns(floats.inputs), "layers": layers, "targets": targets}


def read_floats(fields: Fields) -> FloatNetwork:
    return FloatNetwork(
        inputs=fields.part("inputs", _read_columns),
        layers=fields.parts("layers", _read_layer),
        targets=fields.part("targets", _read_columns) if fields.has("targets") else None,
    )


def stored_history(history: History) -> Stored:
    return {
        "rows": history.rows,
        "epochs": history.epochs,
        "curve": history.curve,
        "held_curve": history.held_curve,
        "validation": history.validation and _stored_validation(history.validation),
        "note": history.note,
    }


def read_history(fields: Fields) -> History:
    validated = fields.has("validation")
    return History(
        rows=fields.integer("rows"),
        epochs=fields.real("epochs"),
        curve=fields.reals("curve"),
        held_curve=fields.reals("held_curve"),
        validation=fields.part("validation", _read_validation) if validated else None,
        note=fields.text("note"),
    )


def _stored_layer(layer: FloatLayer) -> Stored:
    stored = {"weights": layer.weights, "bias": layer.bias, "activation": layer.activation}
    return {**stored, "direct": True} if layer.direct else stored


def _read_layer(fields: Fields) -> FloatLayer:
    weights, bias = fields.real_array("weights"), fields.real_array("bias")
    direct = fields.has("direct") and fields.flag("direct")
    return FloatLayer(weights, bias, fields.text("activation"), direct)


def _stored_columns(columns: Columns) -> Stored:
    return {"center": columns.center, "scale": columns.scale, "clip": columns.clip}


def _read_columns(fields: Fields) -> Columns:
    center, scale = (fields.real_array(name).astype(np.float64) for name in ("center", "scale"))
    return Columns(center, scale, fields.real("clip"))


def _stored_validation(validation: Validation) -> Stored:
    return {
        "method": validation.method,
        "rows": validation.rows,
        "fixed": validation.fixed,
        "floating": validation.floating,
        "linear": validation.linear,
        "trivial": validation.trivial,
        "max_error": validation.max_error,
        "simulation_rmse": validation.simulation_rmse,
        "tally": validation.tally and asdict(validation.tally),
    }


def _read_validation(fields: Fields) -> Validation:
    scores = map(fields.real, ("fixed", "floating", "linear", "trivial"))
    further: dict[str, Any] = {
        name: fields.real(name) for name in FURTHER_SCORES if fields.has(name)
    }
    method, rows = fields.text("method"), fields.integer("rows")
    tally = fields.part("tally", _read_tally) if fields.has("tally") else None
    return Validation(method, rows, *scores, **further, tally=tally)


def _read_tally(fields: Fields) -> Tally:
    rows, predicted, right = map(fields.integers, ("rows", "predicted", "right"))
    require(len(rows) == len(predicted) == len(right) and any(rows))
    return Tally(rows, predicted, right)
