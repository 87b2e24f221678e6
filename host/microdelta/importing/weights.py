"""Dense layers and batch normalisation from plain arrays, as Keras and PyTorch give them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from microdelta import data
from microdelta.data import Label
from microdelta.importing.assembly import assemble
from microdelta.importing.chain import ACTIVATIONS, Affine, Chain, numbers
from microdelta.model import Model
from microdelta.training.patterns import spread
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats

EPSILON = {"keras": 1e-3, "torch": 1e-5}  # what each adds to a variance unless told otherwise
SMALLEST_VARIANCE = 1e-14  # Keras's Normalization layer adds none, and divides by no less
CLEARER = 2  # how much better a normalisation's statistics must fit one of its two places
SAMPLED_ROWS = 2000


@dataclass
class Norm:
    mean: Floats
    variance: Floats
    learned: list[Floats]  # a gain and an offset, or neither

    def after(self, chain: Chain, epsilon: float) -> Chain:
        variance = np.maximum(self.variance + epsilon, SMALLEST_VARIANCE)
        return chain.ending(chain.end.normalized(self.mean, variance, *self.learned))

    def misfit(self, values: Floats) -> float:
        """How far its statistics are from those of these rows, in deviations."""
        own, seen = np.sqrt(np.abs(self.variance)), values.std(axis=0)
        apart = np.abs(self.mean - values.mean(axis=0)) + np.abs(own - seen)
        return float(np.mean(apart / (own + seen + SMALLEST_VARIANCE)))


@dataclass
class Block:
    """A matrix, and the vectors that follow it. The first block has only vectors."""

    matrix: Floats
    bias: Floats | None = None
    norms: list[Norm] = field(default_factory=list)


def from_weights(
    arrays: Iterable[Any] | Mapping[str, Any],
    X: Any,
    y: Any = None,
    *,
    activation: str | Sequence[str] = "relu",
    output: str = "linear",
    labels: Sequence[Label] | None = None,
    mean: Any = 0.0,
    scale: Any = 1.0,
    layout: str | None = None,
    batch_norm: str | None = None,
    epsilon: float | None = None,
    **options: Any,
) -> Model:
    """A model from Keras's `get_weights()`, or PyTorch's `state_dict()` or `parameters()`.

    X: typical readings in the sensors' own units, such as the training rows; they set the
    fixed-point ranges. The network itself was fed (X - mean) / scale. y, if given, helps to choose
    the bits. `activation` is that of the hidden layers, and `output` that of the last. With
    `labels` the outputs are class scores, or one logit for two labels; without, quantities.
    `layout`, "keras" or "torch", is needed only if every matrix is square. `batch_norm`, "before"
    or "after" the activation, is needed only if X does not show which.
    """
    x = data.from_arrays(X).x
    if isinstance(arrays, Mapping):
        arrays, layout = arrays.values(), layout or "torch"
    start, *blocks = _blocks(arrays)
    layout, layers = _orient(blocks, x.shape[1], layout)
    _check_norms([start, *blocks], [x.shape[1], *map(len, layers)], batch_norm)
    epsilon = EPSILON[layout] if epsilon is None else epsilon
    chain = Chain((), Affine.identity(x.shape[1])).after_scaler(mean, scale)
    for norm in start.norms:
        chain = norm.after(chain, epsilon if norm.learned or layout == "torch" else 0.0)
    x = x[spread(len(x), SAMPLED_ROWS)]
    names = _activations(activation, len(layers) - 1, output)
    for block, layer, name in zip(blocks, layers, names, strict=True):
        chain = chain.then(layer)
        if block.norms and (batch_norm or _place(block.norms[0], chain, name, x)) == "after":
            chain, name = chain.activated(name), "linear"
        for norm in block.norms:
            chain = norm.after(chain, epsilon)
        chain = chain.activated(name)
    return assemble(chain, labels, X, y, options)


def _activations(activation: str | Sequence[str], hidden: int, output: str) -> list[str]:
    names = [activation] * hidden if isinstance(activation, str) else list(activation)
    if len(names) != hidden or not ACTIVATIONS.keys() >= set(names):
        raise MicrodeltaError(
            f"activation cannot be {activation!r}. Give one of {', '.join(ACTIVATIONS)}, or a "
            f"list with one for each of the {hidden} hidden layers."
        )
    if output not in ACTIVATIONS:
        raise MicrodeltaError(f"output cannot be {output!r}. Give one of {', '.join(ACTIVATIONS)}.")
    return [*names, output]


def _place(norm: Norm, chain: Chain, activation: str, x: Floats) -> str:
    """Arrays do not say on which side of the activation it stands, but its statistics do."""
    before, after = (norm.misfit(each(x)) for each in (chain, chain.activated(activation)))
    if ACTIVATIONS[activation][0] == "linear" or CLEARER * before < after:
        return "before"
    if CLEARER * after < before:
        return "after"
    raise MicrodeltaError(
        "X does not show whether batch normalization comes before or after the activation. Check "
        'that X, mean and scale are those of training, or give batch_norm="before" or "after".'
    )


def _blocks(arrays: Iterable[Any]) -> list[Block]:
    blocks, vectors = [Block(np.zeros((0, 0)))], []
    for array in map(numbers, arrays):
        if array.ndim == 1:
            vectors.append(array)
            continue
        if array.ndim > 2:
            raise MicrodeltaError(
                f"An array of shape {array.shape} is not a dense layer's. Convolutions cannot be "
                "imported."
            )
        # A count of batches ends PyTorch's batch normalisation, and Keras's Normalization.
        _add_vectors(blocks[-1], vectors, counted=array.ndim == 0)
        blocks += [Block(array)] * (array.ndim == 2)
        vectors = []
    _add_vectors(blocks[-1], vectors, counted=False)
    return blocks


def _add_vectors(block: Block, vectors: list[Floats], counted: bool) -> None:
    if len(vectors) % 2 and block.matrix.size and not block.norms:
        block.bias, *vectors = vectors
    if len(vectors) == 4 or (counted and len(vectors) == 2):
        block.norms.append(Norm(vectors[-2], vectors[-1], vectors[:-2]))
    elif vectors or counted:
        raise MicrodeltaError(
            "These arrays are neither a dense layer's bias nor a whole batch normalization, with "
            "its mean and variance. From PyTorch give state_dict(), not parameters(). Layer "
            "normalization cannot be imported."
        )


def _check_norms(blocks: list[Block], sizes: list[int], batch_norm: str | None) -> None:
    if batch_norm not in (None, "before", "after"):
        raise MicrodeltaError(f'batch_norm is "before" or "after", not {batch_norm!r}.')
    for block, size in zip(blocks, sizes, strict=True):
        if any(len(v) != size for n in block.norms for v in (n.mean, n.variance, *n.learned)):
            raise MicrodeltaError(
                f"A normalization after {size} values needs {size} of each array."
            )


def _orient(blocks: list[Block], columns: int, layout: str | None) -> tuple[str, list[Affine]]:
    """The layers in the one layout in which they follow on from X and from each other."""
    fitting = {}
    for name in EPSILON:
        matrices = [block.matrix.T if name == "keras" else block.matrix for block in blocks]
        layers = [
            Affine(matrix, np.zeros(len(matrix)) if block.bias is None else block.bias)
            for matrix, block in zip(matrices, blocks, strict=True)
        ]
        sizes = [columns, *map(len, layers)]
        shapes = list(zip(sizes[1:], sizes, strict=False))
        if layout in (None, name) and layers and [each.shape for each in matrices] == shapes:
            fitting[name] = layers
    if len(fitting) > 1:
        raise MicrodeltaError('These matrices fit either way up. Give layout="keras" or "torch".')
    if not fitting:
        raise MicrodeltaError(
            f"Matrices of the shapes {[block.matrix.shape for block in blocks]} do not follow on "
            f"from X's {columns} columns in the {layout or 'keras or torch'} layout. Give each "
            "dense layer's matrix and then its bias, first layer first."
        )
    return fitting.popitem()
