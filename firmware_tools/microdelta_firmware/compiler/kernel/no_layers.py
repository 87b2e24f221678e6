"""The place of the layers in a network that has none: its head reads the inputs themselves."""

from microdelta_firmware.compiler.ir import Program
from microdelta_firmware.compiler.kernel.core import Core
from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.compiler.kernel.signal import Signal
from microdelta_firmware.model.network import Network


class NoLayers(Layers):
    def __init__(self, k: Program, network: Network, core: Core) -> None:
        self.k, self.network, self.core, self.dense = k, network, core, []
        self._x = Signal(k, len(network.inputs), *network.input_range(0), narrow=False)

    @property
    def x(self) -> Signal:
        return self._x
