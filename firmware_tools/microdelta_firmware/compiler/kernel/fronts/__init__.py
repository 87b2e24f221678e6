"""Each front end's operations. They end by scaling a row into the first layer's inputs."""

from collections.abc import Callable
from typing import Any

from microdelta_firmware.compiler.ir import Program
from microdelta_firmware.compiler.kernel.fronts.lagged import lag_operations
from microdelta_firmware.compiler.kernel.fronts.row import row_operations
from microdelta_firmware.compiler.kernel.fronts.windowed import window_operations
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.request import Operations
from microdelta_firmware.compiler.kernel.scaling import Scaler
from microdelta_firmware.model.fronts import Front, Lagged, Row, Windowed

FRONTS: dict[type[Front], Callable[[Program, Any, Scaler, HeadKernel], Operations]] = {
    Row: row_operations,
    Lagged: lag_operations,
    Windowed: window_operations,
}
