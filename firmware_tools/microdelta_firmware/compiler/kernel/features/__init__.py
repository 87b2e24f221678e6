"""A recording's features, as microdelta_firmware.reference.features defines them."""

from collections.abc import Callable
from typing import Any, Protocol

from microdelta_firmware.compiler.ir import I32, Expr, Program, View
from microdelta_firmware.compiler.kernel.features.recording import Recording
from microdelta_firmware.compiler.kernel.features.spectrum import SpectrumKernel
from microdelta_firmware.compiler.kernel.features.statistics import StatisticsKernel
from microdelta_firmware.compiler.kernel.features.tones import TonesKernel
from microdelta_firmware.model.features import Features, Levels, Spectrum, Statistics, Tones
from microdelta_firmware.model.window import Window


class _Kernel(Protocol):
    def describe(self, count: Expr) -> None:
        """Fill its values from the recording's first `count` readings."""


# Each is made from its description, the recording, and where its values go.
_KERNELS: dict[type[Features], Callable[[Any, Recording, View], _Kernel]] = {
    Statistics: StatisticsKernel,
    Tones: TonesKernel,
    Spectrum: SpectrumKernel,
    Levels: SpectrumKernel,
}


class WindowFeatures:
    """`compute(count)` fills `values` from the first `count` of `readings`."""

    def __init__(self, k: Program, window: Window, readings: View) -> None:
        self.values = out = k.bulk(I32, window.features)
        self._recording = Recording(k, readings, window)
        self._kernels = []
        for kind in window.kinds:
            self._kernels.append(_KERNELS[type(kind)](kind, self._recording, out))
            out = out.skip(kind.count(window.channels))
        self.compute = k.function(self._compute, 1)

    def _compute(self, count: Expr) -> None:
        self._recording.survey(count)
        for kernel in self._kernels:
            kernel.describe(count)
