"""An ONNX file as plain nodes and arrays, and what to do with a file that is none."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta.data.table import listing
from microdelta_firmware.errors import MicrodeltaError

MAX_BYTES = 100_000_000
MAX_NUMBERS = 10_000_000  # ten times the largest network
MAX_NODES = 2_000

_FROM_KERAS = (
    "Convert it with Keras 3 and tf2onnx: load it with keras.saving.load_model, call it on one "
    'row, then model.export("model.onnx", format="onnx"). Or give its get_weights() to '
    "microdelta.from_weights."
)
_FROM_TORCH = 'Load the network, then call torch.onnx.export(net.eval(), (row,), "model.onnx").'
_FROM_PICKLE = f"From scikit-learn, convert it with skl2onnx.to_onnx. From PyTorch: {_FROM_TORCH}"
_FROM_TFLITE = (
    "Convert the float model with `python -m tf2onnx.convert --tflite model.tflite --output "
    "model.onnx`, after `pip install tensorflow tf2onnx`."
)
# What the first bytes hold: what the file is, and the way to ONNX.
_OTHERS = (
    (b"TFL3", 8, "a TensorFlow Lite model", _FROM_TFLITE),
    (b"\x89HDF", 4, "a Keras .h5 file", _FROM_KERAS),
    (b"metadata.json", 64, "a Keras file", _FROM_KERAS),
    (b"model.json", 64, "a microdelta model already", "Deploy it as it is."),
    (b"data.pkl", 300, "a PyTorch file", _FROM_TORCH),
    (b"\x80", 1, "a pickle", _FROM_PICKLE),
)


@dataclass(frozen=True)
class Node:
    operator: str
    inputs: list[str]  # "" for one that is left out
    outputs: list[str]
    attributes: dict[str, Any]


@dataclass(frozen=True)
class Graph:
    title: str
    inputs: dict[str, int | None]  # how many values each takes of one row, if the file says
    outputs: list[str]
    nodes: list[Node]  # each after those that it needs
    constants: dict[str, NDArray[Any]]


def open_graph(source: Any) -> Graph:
    """`source` is a path, the bytes of a file, or an onnx.ModelProto."""
    if hasattr(source, "SerializeToString"):
        source = source.SerializeToString()
    path = None if isinstance(source, bytes) else Path(source)
    title, content = str(path or "This network"), _content(path) if path else source
    for mark, reach, kind, advice in _OTHERS:
        if mark in content[:reach]:
            raise MicrodeltaError(f"{title} is {kind}, not ONNX. {advice}")
    try:
        import onnx
    except ImportError as error:
        raise MicrodeltaError(
            'Reading ONNX needs the onnx package: pip install "microdelta[onnx]", or onnx itself.'
        ) from error
    try:
        model = onnx.load_model_from_string(content)
        _check_size(title, model.graph)
        if path:
            onnx.load_external_data_for_model(model, str(path.parent))
        return _plain(title, model.graph)
    except MicrodeltaError:
        raise
    except Exception as error:  # onnx lets protobuf's, NumPy's and the file system's through
        raise MicrodeltaError(
            f"{title} is not a whole ONNX file ({str(error)[:200]}). Export it again, and keep any "
            ".data file beside it."
        ) from error


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise MicrodeltaError(
            f"Cannot open {path}: {error.strerror}. Give an .onnx file."
        ) from error
    if len(content) > MAX_BYTES:
        raise MicrodeltaError(
            f"{path} is over the limit of {MAX_BYTES:,} bytes. No board holds it."
        )
    return content


def _check_size(title: str, graph: Any) -> None:
    if not graph.node or not graph.output:
        raise ValueError("it has no graph")
    size = sum(abs(math.prod(tensor.dims)) for tensor in graph.initializer)
    if size > MAX_NUMBERS or len(graph.node) > MAX_NODES:
        raise MicrodeltaError(
            f"{title} is over the limit of {MAX_NUMBERS:,} numbers and {MAX_NODES:,} operators "
            f"({listing(sorted({node.op_type for node in graph.node}), 6)}). No board holds it."
        )


def _plain(title: str, graph: Any) -> Graph:
    from onnx import TensorProto, helper, numpy_helper

    def value(attribute: Any) -> Any:
        found = helper.get_attribute_value(attribute)
        if isinstance(found, TensorProto):
            return numpy_helper.to_array(found)
        texts = [text.decode() for text in attribute.strings]
        return found.decode() if isinstance(found, bytes) else texts or found

    constants = {
        tensor.name: np.asarray(numpy_helper.to_array(tensor)) for tensor in graph.initializer
    }
    inputs = {}
    for given in graph.input:
        if given.name not in constants:
            sizes = [size.dim_value for size in given.type.tensor_type.shape.dim]
            inputs[str(given.name)] = math.prod(sizes[1:] or sizes) or None
    if lost := [name for name in inputs if name.endswith(("/Sub/y:0", "/Sqrt/x:0"))]:
        raise MicrodeltaError(
            f"{title} lacks the values of {listing(lost)}: Keras leaves those of a Normalization "
            "layer out. Export it without that layer and give --mean and --scale, or give its "
            "get_weights() to microdelta.from_weights."
        )
    nodes = [
        Node(str(n.op_type), list(n.input), list(n.output), {a.name: value(a) for a in n.attribute})
        for n in graph.node
    ]
    return Graph(title, inputs, [output.name for output in graph.output], nodes, constants)
