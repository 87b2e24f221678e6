"""Following a graph from its inputs to its answer, folding all that is linear into the layers."""

from typing import Any

import numpy as np

from microdelta.data.table import listing
from microdelta.importing.chain import Affine, Chain
from microdelta.importing.onnx_files import operators
from microdelta.importing.onnx_files.opening import Graph, Node
from microdelta.importing.onnx_files.operators import Scores, Unsupported
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.limits import check_size

_WHAT_FITS = (
    "Only dense layers can be imported, with ReLU, tanh or sigmoid, scalers and batch "
    "normalisation. `microdelta train` trains such a network on the same data."
)


def trace(graph: Graph, columns: int) -> Chain | Scores:
    """The network of a graph that is given rows of `columns` values."""
    values: dict[str, Any] = {"": None, **graph.constants, **_inputs(graph, columns)}
    nodes = _needed(graph, set(values))
    if unknown := sorted({node.operator for node in nodes} - operators.KNOWN):
        raise MicrodeltaError(
            f"{graph.title} uses the operator{'s' * (len(unknown) > 1)} {listing(unknown)}. "
            + _WHAT_FITS
        )
    for node in nodes:
        try:
            with np.errstate(all="ignore"):  # what is not finite is refused with the weights
                values |= dict.fromkeys(node.outputs, _apply(node, values))
        except Unsupported as error:
            raise MicrodeltaError(
                f"{graph.title} uses the operator {node.operator} {error}. {_WHAT_FITS}"
            ) from None
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            TypeError,
            ValueError,
            StopIteration,
        ) as error:
            raise MicrodeltaError(
                f"{graph.title} is damaged: its operator {node.operator} does not fit what it is "
                "given. Export it again."
            ) from error
    return _answer(graph, [values.get(name) for name in graph.outputs])


def _inputs(graph: Graph, columns: int) -> dict[str, Chain]:
    """Several inputs take a row's values in turn."""
    check_size([columns, 1])
    sizes = [size or (columns if len(graph.inputs) == 1 else 1) for size in graph.inputs.values()]
    if sum(sizes) != columns or min(sizes) < 1:
        raise MicrodeltaError(
            f"{graph.title} takes {sum(sizes):,} values, and the data has {columns:,}. Give rows "
            "like those that it was trained on."
        )
    whole, ends = Affine.identity(columns), np.cumsum(sizes).tolist()
    return {
        name: Chain((), whole.rows(slice(end - size, end)))
        for name, size, end in zip(graph.inputs, sizes, ends, strict=True)
    }


def _needed(graph: Graph, given: set[str]) -> list[Node]:
    """The nodes that the outputs' values depend on, without those that work out a row's shape."""
    constant = given - graph.inputs.keys()
    for node in graph.nodes:
        if constant.issuperset(node.inputs):
            constant.update(node.outputs)
    wanted, nodes = set(graph.outputs), []
    for node in reversed(graph.nodes):
        if wanted.intersection(node.outputs):
            shaping = node.operator in operators.RESHAPING and not constant.issuperset(node.inputs)
            inputs = node.inputs[:1] if shaping else node.inputs
            nodes.append(Node(node.operator, inputs, node.outputs, node.attributes))
            wanted.update(inputs)
    return nodes[::-1]


def _apply(node: Node, values: dict[str, Any]) -> Any:
    given = [values[name] for name in node.inputs]
    if any(isinstance(value, Scores) for value in given):
        return operators.on_scores(node, *given)
    live = any(isinstance(value, Chain) for value in given)
    table = operators.ON_READINGS if live else operators.ON_CONSTANTS
    if node.operator not in table:
        raise Unsupported("on the readings" if live else "to make its weights")
    return table[node.operator](node, *given)


def _answer(graph: Graph, outputs: list[Any]) -> Chain | Scores:
    """A classifier may give its label beside its probabilities."""
    scores = [output for output in outputs if isinstance(output, Scores)]
    if scores and len({each.chain.logits().layers for each in scores}) == 1:
        return Scores(scores[-1].chain, next(filter(None, (each.labels for each in scores)), None))
    if len(outputs) == 1 and isinstance(outputs[0], Chain):
        return outputs[0]
    raise MicrodeltaError(
        f"{graph.title} has the outputs {listing(graph.outputs)}, and a model has one, which "
        "follows from its inputs. Export it with only that."
    )
