"""The operations on a window of readings."""

from microdelta_firmware.ir import Program
from microdelta_firmware.kernel.request import Operation
from microdelta_firmware.kernel.scaling import Scaler
from microdelta_firmware.window import Window


def window_operations(k: Program, window: Window, inputs: Scaler) -> dict[int, Operation]:
    raise NotImplementedError
