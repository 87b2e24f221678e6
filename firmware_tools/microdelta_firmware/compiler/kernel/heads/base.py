"""What a kernel asks of a head."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from microdelta_firmware.compiler.ir import I32, Expr, Value
from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.compiler.kernel.request import Operations
from microdelta_firmware.model.layer import Layer


class HeadKernel(ABC):
    """`infer()` predicts for the present input, and gives the result of ops.INFER.

    It keeps that prediction's sums apart, so that learning does not disturb them.
    """

    accept_passes_forward = False  # then a lesson begins with the sums of its input

    slide: Callable[[], object] = staticmethod(lambda: None)  # the origins, after the present input

    def __init__(self, layers: Layers) -> None:
        self.layers, self.k = layers, layers.k
        self.sums = self.k.scratch(I32, self.last.rows if layers.dense else 0)
        self.infer = self.k.function(self._infer)

    @property
    def last(self) -> Layer:
        return self.layers.network.layers[-1]

    @abstractmethod
    def operations(self) -> Operations:
        """Those that tell more about the last prediction, or that set up a lesson."""

    def accept(self, label: Expr) -> None:  # noqa: B027
        """Make room for a lesson, or leave the function with 1 and nothing changed."""

    @abstractmethod
    def aim(self, row: Expr, label: Expr, off: int, on: int) -> Expr:
        """What this output should be. `off` and `on` are a wrong class's and the right one's."""

    @abstractmethod
    def _infer(self) -> Value: ...
