"""Each format's part of a kernel."""

from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.compiler.kernel.precise import PreciseLayers
from microdelta_firmware.model.layer import Layer
from microdelta_firmware.model.precise import PreciseLayer

LAYERS: dict[type[Layer], type[Layers]] = {Layer: Layers, PreciseLayer: PreciseLayers}
