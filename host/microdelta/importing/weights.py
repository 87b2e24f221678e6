"""Dense layers from plain arrays, as Keras and PyTorch give them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from microdelta import data
from microdelta.data import Label
from microdelta.data.labels import encode_labels
from microdelta.data.table import unnamed
from microdelta.fitting import named_options
from microdelta.model import Model
from microdelta.quantize import width
from microdelta.tasks.answers import class_numbers, quantities
from microdelta.training import adaptable, search
from microdelta.training.columns import LARGEST_VALUE, Columns
from microdelta.training.floats import FloatLayer, FloatNetwork, forward
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.limits import check_size
from microdelta_firmware.model.scaling import Floats

OPTIONS = ("bits", "learn", "replay", "spare_classes")

# Ours, and what the net is multiplied by: bipolar is tanh(net / 2).
ACTIVATIONS = {
    "relu": ("relu", 1),
    "tanh": ("bipolar", 2),
    "sigmoid": ("unipolar", 1),
    "logistic": ("unipolar", 1),
    "linear": ("linear", 1),
    "identity": ("linear", 1),
}

Dense = tuple[Floats, Floats]  # weights (units, inputs) and bias (units,)


def from_weights(
    arrays: Iterable[Any] | Mapping[str, Any],
    X: Any,
    y: Any = None,
    *,
    activation: str | Sequence[str] = "relu",
    labels: Sequence[Label] | None = None,
    mean: Any = 0.0,
    scale: Any = 1.0,
    layout: str | None = None,
    **options: Any,
) -> Model:
    """A model from Keras's `get_weights()`, or PyTorch's `state_dict()` or `parameters()`.

    X: typical readings in the sensors' own units, such as the training rows; they set the
    fixed-point ranges. The network itself was fed (X - mean) / scale. y, if given, helps to choose
    the bits. `activation` is that of the hidden layers. With `labels` the outputs are class
    scores, or one logit for two labels; without, they are linear quantities.
    `layout`, "keras" or "torch", is needed only if every matrix is square.
    """
    columns = len(data.from_arrays(X).inputs)
    if isinstance(arrays, Mapping):
        arrays, layout = arrays.values(), layout or "torch"
    layers = _orient(_pairs(arrays), columns, layout)
    mean, scale = (_numbers(each).ravel() for each in (mean, scale))
    if not {mean.size, scale.size} <= {1, columns} or not scale.all():
        raise MicrodeltaError(f"mean and scale need {columns} values each, and no scale may be 0.")
    weights, bias = layers[0]
    layers[0] = weights / scale, bias - np.sum(weights * (mean / scale), axis=1)
    return assemble(layers, activation, labels, X, y, options)


def assemble(
    dense: list[Dense],
    activation: str | Sequence[str],
    labels: Sequence[Label] | None,
    X: Any,
    y: Any,
    options: dict[str, Any],
) -> Model:
    """The model for layers that take readings in the sensors' own units."""
    for name in options.keys() - OPTIONS:
        raise MicrodeltaError(f"An import has no option {name!r}, only {', '.join(OPTIONS)}.")
    settings, rows = named_options(options), data.from_arrays(X)
    check_size([len(rows.inputs), *(len(bias) for _, bias in dense)])
    inputs = Columns.measure(rows.x, adaptable.INPUT_CLIP, rows.inputs)
    layers = _layers(dense, activation, labels)
    floats = FloatNetwork(_unscaled(len(rows.inputs)), layers).rebased(inputs, None)
    outputs, first = floats.shape[-1], len(rows.inputs)
    if labels is not None:
        names = _class_names(labels, outputs)
        wanted, known = (None, names) if y is None else class_numbers(names, y, len(rows))
        if known != names:
            raise MicrodeltaError(f"y holds {known[outputs]!r}, which is not one of the labels.")
        network = width.narrowest(floats, (rows.x, wanted), settings)
        return Model(network, rows.inputs, (unnamed(first),), names, floats=floats)
    target_names = tuple(map(unnamed, range(first, first + outputs)))
    given = forward(floats.layers, inputs.standardize(rows.x))[1]
    targets = Columns.measure(given, adaptable.TARGET_CLIP, target_names)
    floats = replace(floats, targets=_unscaled(outputs)).rebased(inputs, targets)
    if settings.bits != 8:  # the original never saturated
        floats = search.widened(floats)
    values = None if y is None else quantities(y, len(rows), target_names)
    network = width.narrowest(floats, (rows.x, values), settings)
    return Model(network, rows.inputs, target_names, None, floats=floats)


def _unscaled(columns: int) -> Columns:
    return Columns(np.zeros(columns), np.ones(columns), LARGEST_VALUE)


def _class_names(labels: Sequence[Label], outputs: int) -> tuple[Label, ...]:
    numbers, distinct = encode_labels(np.asarray(labels).reshape(-1, 1))
    if not len(labels) == len(distinct) == outputs:
        raise MicrodeltaError(
            f"The network scores {outputs} classes, and there are {len(distinct)} different "
            "labels, case and outer spaces aside. Give one for each output, in its order."
        )
    return tuple(distinct[number] for number in numbers)


def _layers(
    dense: list[Dense], activation: str | Sequence[str], labels: Sequence[Label] | None
) -> tuple[FloatLayer, ...]:
    *hidden, (weights, bias) = dense
    names = [activation] * len(hidden) if isinstance(activation, str) else activation
    if len(names) != len(hidden) or not ACTIVATIONS.keys() >= set(names):
        raise MicrodeltaError(
            f"activation cannot be {activation!r}. Give one of {', '.join(ACTIVATIONS)}, or a "
            f"list with one for each of the {len(hidden)} hidden layers."
        )
    layers = [
        FloatLayer(factor * w, factor * b, ours)
        for (w, b), (ours, factor) in zip(hidden, map(ACTIVATIONS.__getitem__, names), strict=True)
    ]
    if labels is None:
        return (*layers, FloatLayer(weights, bias, "linear"))
    if len(bias) == 1:  # the logistic function of z is the softmax of (-z/2, z/2)
        weights, bias = np.vstack([-weights, weights]) / 2, np.hstack([-bias, bias]) / 2
    return (*layers, FloatLayer(weights, bias, "softmax"))


def _numbers(array: Any) -> Floats:
    if hasattr(array, "detach"):  # a PyTorch tensor
        array = array.detach().cpu().double()
    try:
        return np.asarray_chkfinite(array, np.float64)
    except (TypeError, ValueError) as error:
        raise MicrodeltaError(f"Weights must be finite numbers: {error}.") from error


def _pairs(arrays: Iterable[Any]) -> list[tuple[Floats, Floats | None]]:
    """Each matrix, with the bias that follows it, if one does."""
    pairs: list[tuple[Floats, Floats | None]] = []
    for array in map(_numbers, arrays):
        if array.ndim == 2:
            pairs.append((array, None))
        elif array.ndim == 1 and pairs and pairs[-1][1] is None:
            pairs[-1] = pairs[-1][0], array
        else:
            raise MicrodeltaError(
                f"An array of shape {array.shape} is neither a dense layer's matrix nor its bias. "
                "Convolutions and normalization layers cannot be imported."
            )
    return pairs


def _orient(
    pairs: list[tuple[Floats, Floats | None]], columns: int, layout: str | None
) -> list[Dense]:
    """The layers in the one layout in which they follow on from X and from each other."""
    fitting = []
    for name in ("keras", "torch"):
        matrices = [matrix.T if name == "keras" else matrix for matrix, _ in pairs]
        layers = [
            (matrix, np.zeros(len(matrix)) if bias is None else bias)
            for matrix, (_, bias) in zip(matrices, pairs, strict=True)
        ]
        sizes = [columns, *(len(bias) for _, bias in layers)]
        shapes = list(zip(sizes[1:], sizes, strict=False))
        if layout in (None, name) and layers and [each.shape for each in matrices] == shapes:
            fitting.append(layers)
    if len(fitting) > 1:
        raise MicrodeltaError('These matrices fit either way up. Give layout="keras" or "torch".')
    if not fitting:
        raise MicrodeltaError(
            f"Matrices of the shapes {[matrix.shape for matrix, _ in pairs]} do not follow on from "
            f"X's {columns} columns in the {layout or 'keras or torch'} layout. Give each dense "
            "layer's matrix and then its bias, first layer first."
        )
    return fitting[0]
