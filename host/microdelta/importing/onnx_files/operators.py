"""What each ONNX operator does to a constant, or to the network as it has been traced so far.

A value that depends on the reading is a Chain. It has no shape but its length, so operators that
only reshape a row leave it as it is.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from microdelta.data import Label
from microdelta.importing.chain import Affine, Chain, stacked
from microdelta.importing.onnx_files.opening import Node
from microdelta_firmware.model.limits import MAX_UNITS

FLOAT_TYPES = (1, 10, 11, 16)  # of onnx.TensorProto: float, float16, double and bfloat16
MAX_WIDTH = 8 * MAX_UNITS  # of a value on the way


class Unsupported(Exception):
    """An operator is used in a way that no dense network can follow. The message says how."""


@dataclass(frozen=True)
class Scores:
    """A value that says which class a reading is: probabilities, or the label itself."""

    chain: Chain  # a score for each class, or one for two
    labels: tuple[Label, ...] | None = None


def _vector(constant: Any, size: int) -> Any:
    if isinstance(constant, Chain):
        raise Unsupported("between two values that depend on the reading")
    values = np.asarray(constant, np.float64)
    if values.size not in (1, size) or max(values.shape, default=1) != values.size:
        raise Unsupported(f"with a constant of shape {values.shape} on {size} values")
    return values.ravel()


def _scaled(chain: Chain, gain: Any, offset: Any = 0.0) -> Chain:
    size = len(chain.end)
    return chain.ending(chain.end.scaled(_vector(gain, size), _vector(offset, size)))


def _ends(chains: list[Chain]) -> list[Affine]:
    if any(chain.layers != chains[0].layers for chain in chains):
        raise Unsupported("to join branches, or to skip a layer")
    return [chain.end for chain in chains]


def _add(node: Node, first: Any, second: Any) -> Chain:
    if node.operator == "Sub":
        second = _scaled(second, -1) if isinstance(second, Chain) else -second.astype(np.float64)
    chain, other = (first, second) if isinstance(first, Chain) else (second, first)
    if not isinstance(other, Chain):
        return _scaled(chain, 1, other)
    a, b = _ends([chain, other])
    return other.ending(Affine(a.weights + b.weights, a.bias + b.bias))


def _multiply(node: Node, first: Any, second: Any) -> Chain:
    return _scaled(first, second) if isinstance(first, Chain) else _scaled(second, first)


def _divide(node: Node, first: Any, second: Any) -> Chain:
    if isinstance(second, Chain):
        raise Unsupported("by a value that depends on the reading")
    return _scaled(first, 1 / _vector(second, len(first.end)))


def _dense(chain: Any, weights: Any, bias: Any) -> Chain:
    """`weights` is (outputs, inputs)."""
    if not isinstance(chain, Chain) or np.shape(weights)[1:] != (len(chain.end),):
        raise Unsupported("other than as a dense layer on a whole row")
    if len(weights) > MAX_WIDTH:
        raise Unsupported(f"with over {MAX_WIDTH:,} outputs")
    layer = Affine(np.asarray(weights, np.float64), np.zeros(len(weights)))
    return _scaled(chain.then(layer), 1, 0.0 if bias is None else bias)


def _gemm(node: Node, chain: Any, matrix: Any, bias: Any = None) -> Chain:
    given = node.attributes
    if given.get("transA") or isinstance(matrix, Chain):
        raise Unsupported("other than as a dense layer on a whole row")
    weights = np.atleast_2d(matrix if given.get("transB") else matrix.T).astype(np.float64)
    offset = None if bias is None else _vector(bias, len(weights)) * given.get("beta", 1)
    return _dense(chain, weights * given.get("alpha", 1), offset)


def _linear_model(node: Node, chain: Chain) -> Chain | Scores:
    given, transform = node.attributes, node.attributes.get("post_transform", "NONE")
    weights = np.reshape(given["coefficients"], (-1, len(chain.end)))
    chain = _dense(chain, weights, given.get("intercepts"))
    if node.operator == "LinearRegressor":
        if transform != "NONE":
            raise Unsupported(f"with the transform {transform}")
        return chain
    if transform == "LOGISTIC":
        chain = chain.activated("sigmoid")
    return Scores(chain, tuple(given.get("classlabels_strings") or given["classlabels_ints"]))


def _batch_norm(node: Node, chain: Chain, *constants: Any) -> Chain:
    if node.attributes.get("training_mode") or len(node.outputs) > 1:
        raise Unsupported("in training mode (export after eval())")
    gain, offset, mean, variance = (_vector(each, len(chain.end)) for each in constants)
    epsilon = node.attributes.get("epsilon", 1e-5)
    return chain.ending(chain.end.normalized(mean, variance + epsilon, gain, offset))


def _scaler(node: Node, chain: Chain) -> Chain:
    centred = _scaled(chain, 1, np.negative(node.attributes.get("offset", 0.0)))
    return _scaled(centred, node.attributes.get("scale", 1.0))


def _two_relus(chain: Chain, other: Chain, gain: Any) -> Chain:
    """relu(chain) + gain * relu(other), in a layer of twice the units."""
    size = len(chain.end)
    if size > MAX_UNITS:
        raise Unsupported(f"on over {MAX_UNITS:,} values")
    both = chain.ending(stacked([chain.end, other.end])).activated("relu")
    return _dense(both, np.hstack([np.eye(size), np.eye(size) * _vector(gain, size)]), None)


def _leaky_relu(node: Node, chain: Chain, slope: Any = None) -> Chain:
    slope = node.attributes.get("alpha", 0.01) if slope is None else slope
    return _two_relus(chain, _scaled(chain, -1), np.negative(slope))


def _clip(node: Node, chain: Chain, low: Any = None, high: Any = None) -> Chain:
    given = node.attributes.get("min", low), node.attributes.get("max", high)
    low, high = (None if end is None or np.abs(end).max() > 1e38 else end for end in given)
    if low is None:
        return (
            chain if high is None else _scaled(_scaled(chain, -1, high).activated("relu"), -1, high)
        )
    above = _scaled(chain, 1, np.negative(low))
    if high is None:
        return _scaled(above.activated("relu"), 1, low)
    return _scaled(_two_relus(above, _scaled(chain, 1, np.negative(high)), -1), 1, low)


def _along_a_row(node: Node, default: int) -> None:
    if node.attributes.get("axis", default) not in (1, -1):
        raise Unsupported("across rows")


def _scores(node: Node, chain: Chain) -> Scores:
    _along_a_row(node, 0 if node.operator == "ArgMax" else 1)
    return Scores(chain)


def _normalising(node: Node, chain: Chain, *rest: Any) -> Scores:
    if not chain.ends_in_sigmoid:
        raise Unsupported("on the readings")
    return Scores(chain)


def _concat(node: Node, *chains: Any) -> Chain:
    _along_a_row(node, 1)
    if not all(isinstance(each, Chain) for each in chains):
        raise Unsupported("with a constant")
    if sum(len(chain.end) for chain in chains) > MAX_WIDTH:
        raise Unsupported(f"with over {MAX_WIDTH:,} outputs")
    joined: Chain = chains[0].ending(stacked(_ends(list(chains))))
    return joined


def _pick(node: Node, chain: Any, places: Any) -> Chain:
    _along_a_row(node, 0 if node.operator == "Gather" else 1)
    if isinstance(places, Chain) or np.size(places) > MAX_WIDTH:
        raise Unsupported("other than to choose columns")
    picked: Chain = chain.ending(chain.end.rows(np.ravel(places)))
    return picked


def _cast(node: Node, chain: Chain) -> Chain:
    if node.attributes["to"] not in FLOAT_TYPES:
        raise Unsupported("to round to whole numbers")
    return chain


def _same(node: Node, chain: Chain, *rest: Any) -> Chain:
    return chain


# These use only their first input. The others give a shape, which is never worked out.
RESHAPING = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity", "Dropout", "CastLike")

# They make probabilities sum to 1. For float64, skl2onnx spells Normalizer out, with a Div.
_NORMALISING = ("Normalizer", "Abs", "ReduceSum")

ON_READINGS: dict[str, Callable[..., Chain | Scores]] = {
    **dict.fromkeys((*RESHAPING, "Imputer"), _same),  # a model is never given an empty value
    **dict.fromkeys(("Add", "Sub", "Sum"), _add),
    **dict.fromkeys(("Gemm", "MatMul"), _gemm),
    **dict.fromkeys(("LinearRegressor", "LinearClassifier"), _linear_model),
    **dict.fromkeys(("Softmax", "LogSoftmax", "ArgMax"), _scores),
    **dict.fromkeys(("LeakyRelu", "PRelu"), _leaky_relu),
    **dict.fromkeys(("Gather", "ArrayFeatureExtractor"), _pick),
    **dict.fromkeys(
        ("Relu", "Tanh", "Sigmoid"), lambda node, c: c.activated(node.operator.lower())
    ),
    **dict.fromkeys(_NORMALISING, _normalising),
    "Mul": _multiply,
    "Div": _divide,
    "Neg": lambda node, chain: _scaled(chain, -1),
    "BatchNormalization": _batch_norm,
    "Scaler": _scaler,
    "Clip": _clip,
    "Concat": _concat,
    "Cast": _cast,
    "ZipMap": lambda node, chain: on_scores(node, Scores(chain)),
}


_AFTER_SCORES = ("Cast", "ArgMax", "Log", "Exp", "Softmax")


def on_scores(node: Node, *values: Any) -> Scores:
    """After the classes' scores, only operators that keep the winner or name it may follow."""
    scores: Scores = next(value for value in values if isinstance(value, Scores))
    if node.operator in ("ArrayFeatureExtractor", "Gather") and values[0] is not scores:
        return replace(scores, labels=tuple(np.ravel(values[0]).tolist()))
    if node.operator == "ZipMap":
        given = node.attributes
        return replace(
            scores, labels=tuple(given.get("classlabels_strings") or given["classlabels_int64s"])
        )
    by_their_sum = node.operator == "Div" and isinstance(values[1], Scores)
    if not by_their_sum and node.operator not in (*RESHAPING, *_AFTER_SCORES, *_NORMALISING):
        raise Unsupported("after the classes' probabilities")
    return scores


def _reshaped(node: Node, value: Any, shape: Any) -> Any:
    return value.reshape([size or value.shape[axis] for axis, size in enumerate(shape.tolist())])


def _elementwise(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(node: Node, *values: Any) -> Any:
        if np.broadcast(*values).size > max(map(np.size, values)):
            raise Unsupported("to make a larger constant")
        return reduce(function, values) if len(values) > 1 else function(values[0])

    return apply


# What exporters leave unfolded around their weights and statistics.
ON_CONSTANTS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("Identity", "Cast", "CastLike", "Squeeze", "Unsqueeze"), _same),
    "Constant": lambda node: np.asarray(next(iter(node.attributes.values()))),
    "Transpose": lambda node, value: value.transpose(node.attributes.get("perm")),
    "Reshape": _reshaped,
    "Add": _elementwise(np.add),
    "Sub": _elementwise(np.subtract),
    "Mul": _elementwise(np.multiply),
    "Div": _elementwise(np.divide),
    "Max": _elementwise(np.maximum),
    "Pow": _elementwise(np.power),
    "Neg": _elementwise(np.negative),
    "Sqrt": _elementwise(np.sqrt),
    "Reciprocal": _elementwise(np.reciprocal),
}

KNOWN = {*ON_READINGS, *ON_CONSTANTS, *_AFTER_SCORES}
