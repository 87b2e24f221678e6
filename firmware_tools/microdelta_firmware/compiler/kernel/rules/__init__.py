"""Each rule's operations. A module here is the twin of its namesake in reference/rules."""

from collections.abc import Callable

from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.request import Operations
from microdelta_firmware.compiler.kernel.rules.absorbing import AbsorbingKernel
from microdelta_firmware.compiler.kernel.rules.correcting import correcting_operations
from microdelta_firmware.compiler.kernel.rules.replaying import ReplayingKernel
from microdelta_firmware.compiler.kernel.rules.settling import SettlingKernel
from microdelta_firmware.compiler.kernel.rules.stepping import SteppingKernel
from microdelta_firmware.model.rules import (
    Absorbing,
    Correcting,
    Frozen,
    Replaying,
    Rule,
    Settling,
    Stepping,
)
from udelta import ops

RULES: dict[type[Rule], Callable[[HeadKernel], Operations]] = {
    Frozen: lambda head: {ops.PREPARE: lambda request: None},
    Correcting: correcting_operations,
    Stepping: lambda head: SteppingKernel(head).operations(),
    Replaying: lambda head: ReplayingKernel(head).operations(),
    Absorbing: lambda head: AbsorbingKernel(head).operations(),
    Settling: lambda head: SettlingKernel(head).operations(),
}
