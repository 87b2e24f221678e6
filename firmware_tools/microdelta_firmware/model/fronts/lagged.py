"""The front end that keeps the last few readings and outputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from microdelta_firmware.model.fronts.base import Front
from microdelta_firmware.model.heads import Head, Quantities
from microdelta_firmware.model.lags import MAX_LAGS, Lags
from microdelta_firmware.model.precise import PreciseScaling, read_scaling
from microdelta_firmware.model.scaling import Ints, Scaling
from microdelta_firmware.model.stored import Fields, Stored


@dataclass(frozen=True, eq=False)
class Lagged(Front):
    """`scaling` is that of a whole row. All of a channel's ages share one, so they can move up."""

    TAG: ClassVar[str] = "lags"

    lags: Lags

    @property
    def reading(self) -> Scaling:
        return _columns(self.scaling, self.lags.newest[: self.lags.inputs])

    @property
    def targets(self) -> Scaling:
        return _columns(self.scaling, self.lags.newest[self.lags.inputs :])

    @property
    def longest_row(self) -> int:
        return len(self.scaling)

    @property
    def is_unbroken(self) -> bool:
        return True

    def fits(self) -> bool:
        lags, scaling = self.lags, self.scaling
        return (
            super().fits()
            and isinstance(scaling, PreciseScaling)
            and 0 < lags.count <= MAX_LAGS
            and min(lags.inputs, lags.targets) > 0
            and lags.width == len(scaling)
            and _same(scaling, _columns(scaling, lags.newest[lags.channel]))
        )

    def input_names(self, channels: Sequence[str]) -> tuple[str, ...]:
        return self.lags.names(channels)

    def suits(self, head: Head) -> bool:
        """Outputs are fed back as they are."""
        return isinstance(head, Quantities) and _same(head.scaling, self.targets)

    def stored(self) -> Stored:
        lags = self.lags
        counts = {"lags": lags.count, "inputs": lags.inputs, "targets": lags.targets}
        return {"scaling": self.scaling.stored(), "unit": self.unit, **counts}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        lags = Lags(*map(fields.integer, ("lags", "inputs", "targets")))
        return cls(fields.part("scaling", read_scaling), fields.real("unit"), lags)


def _same(first: Scaling, second: Scaling) -> bool:
    parts = [[each.exponent, each.origin, each.gain] for each in (first, second)]
    return np.array_equal(parts[0], parts[1])


def _columns(scaling: Scaling, which: Ints) -> Scaling:
    exponent, origin, gain = scaling.exponent[which], scaling.origin[which], scaling.gain[which]
    return replace(scaling, exponent=exponent, origin=origin, gain=gain)
