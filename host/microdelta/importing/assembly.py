"""From an imported network to a model: its ranges, its integers and its learning."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from microdelta import data
from microdelta.data import Dataset, Label
from microdelta.data.labels import encode_labels
from microdelta.data.table import unnamed
from microdelta.fitting import named_options
from microdelta.importing.chain import Chain, Layer, numbers
from microdelta.model import Model
from microdelta.monitoring.familiarity import with_familiarity
from microdelta.quantize import width
from microdelta.tasks.answers import class_numbers, quantities
from microdelta.training import adaptable, search
from microdelta.training.columns import Columns
from microdelta.training.floats import FloatLayer, FloatNetwork
from microdelta.training.outliers import LARGEST_VALUE
from microdelta.training.patterns import spread
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.limits import check_size
from microdelta_firmware.model.scaling import Floats

OPTIONS = ("bits", "learn", "replay", "spare_classes")


def assemble(
    chain: Chain, labels: Sequence[Label] | None, X: Any, y: Any, options: dict[str, Any]
) -> Model:
    """X may be a Dataset, which brings its names and units."""
    for name in options.keys() - OPTIONS:
        raise MicrodeltaError(f"An import has no option {name!r}, only {', '.join(OPTIONS)}.")
    settings = named_options(options)
    rows = X if isinstance(X, Dataset) else data.from_arrays(X)
    inputs = Columns.measure(rows.x, adaptable.INPUT_CLIP, rows.inputs)
    chain = chain.balanced(_held(rows.x[spread(len(rows), width.CALIBRATION_ROWS)], inputs))
    first, names = len(rows.inputs), None
    if labels is None:
        targets = rows.targets or tuple(map(unnamed, range(first, first + len(chain.end))))
        floats = _for_quantities(chain, rows.x, inputs, targets, linear=settings.bits == 32)
        if settings.bits != 8:  # the original never saturated
            floats = search.widened(floats)
        wanted: Any = None if y is None else quantities(y, len(rows), targets)
    else:
        chain, targets = chain.logits(), rows.targets or (unnamed(first),)
        floats = _floats([*chain.layers, Layer(chain.end, "softmax")], inputs)
        names = _class_names(labels, len(chain.end))
        settings = settings.for_labels(names)
        wanted, known = (None, names) if y is None else class_numbers(names, y, len(rows))
        if known != names:
            raise MicrodeltaError(f"y holds {known[len(names)]!r}, which is not one of the labels.")
    network = width.narrowest(floats, (rows.x, wanted), settings)
    network = with_familiarity(network, rows.x, names is not None)
    model = Model(network, rows.inputs, targets, names, floats=floats)
    return replace(model, missing=rows.missing, conventions=rows.conventions)


def _floats(layers: Sequence[Layer], inputs: Columns) -> FloatNetwork:
    check_size([len(inputs.center), *(len(layer.net) for layer in layers)])
    own = (FloatLayer(numbers(n.net.weights), numbers(n.net.bias), n.activation) for n in layers)
    return FloatNetwork(_unscaled(len(inputs.center)), tuple(own)).rebased(inputs, None)


def _for_quantities(
    chain: Chain, x: Floats, inputs: Columns, names: Sequence[str], linear: bool
) -> FloatNetwork:
    """With `linear`, an activation at the end gets a linear layer after it."""
    gains = chain.end.gains() if chain.layers and not linear else None
    if gains is None:
        floats = _floats([*chain.layers, Layer(chain.end, "linear")], inputs)
        targets = Columns.measure(chain(_held(x, inputs)), adaptable.TARGET_CLIP, names)
        return replace(floats, targets=_unscaled(len(names))).rebased(inputs, targets)
    # The activation stays last, so that the outputs keep their bounds whatever is learned.
    *hidden, last = chain.layers
    if last.activation == "relu":  # which is the same at any scale, so it gets its own range
        nets = Chain(tuple(hidden), last.net)(_held(x, inputs))
        # An output that is hardly ever on must not get weights that dwarf the others'.
        highest = np.maximum(nets.max(axis=0), nets.std(axis=0))
        unit = np.where(highest > 0, highest, 1) * 2 / adaptable.TARGET_CLIP
        last, gains = replace(last, net=last.net.scaled(1 / unit)), gains * unit
    targets = Columns(chain.end.bias, gains, adaptable.TARGET_CLIP)
    return replace(_floats([*hidden, last], inputs), targets=targets)


def _held(x: Floats, inputs: Columns) -> Floats:
    """The readings with their glitches clipped, as the model will see them."""
    reach = inputs.clip * inputs.scale
    return np.clip(x, inputs.center - reach, inputs.center + reach)


def _unscaled(columns: int) -> Columns:
    return Columns(np.zeros(columns), np.ones(columns), LARGEST_VALUE)


def _class_names(labels: Sequence[Label], outputs: int) -> tuple[Label, ...]:
    places, distinct = encode_labels(np.asarray(labels).reshape(-1, 1))
    if not len(labels) == len(distinct) == outputs:
        raise MicrodeltaError(
            f"The network scores {outputs} classes, and there are {len(distinct)} different "
            "labels, case and outer spaces aside. Give one for each output, in its order."
        )
    return tuple(distinct[place] for place in places)
