"""The ways to find the last layer's errors, each within +-2^14, from its sums and a lesson."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from microdelta_firmware.model.layer import LEAST_SHIFT, MOST_SHIFT, Layer
from microdelta_firmware.model.rules.backprop import ERROR_BITS, ERROR_LIMIT
from microdelta_firmware.model.stored import Fields, Stored


@dataclass(frozen=True)
class CrossEntropy:
    """A softmax's probabilities against the class."""

    TAG: ClassVar[str] = "cross_entropy"

    doublings: int  # of the sums, before the softmax: a class that is right then gets less error

    def sharpened(self, last: Layer) -> Layer:
        return replace(last, shift=max(last.shift - self.doublings, LEAST_SHIFT))

    def fits(self, last: Layer) -> bool:
        return last.activation == "softmax" and 0 <= self.doublings <= MOST_SHIFT

    def stored(self) -> Stored:
        return {"doublings": self.doublings}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(fields.integer("doublings"))


@dataclass(frozen=True)
class OutputError:
    """clip((wanted - y) << lift). It has no f', which would stall a saturated unit."""

    TAG: ClassVar[str] = "output"

    off: int  # what a wrong class should put out
    on: int  # and the right one
    lift: int  # 0..14
    limit: int  # 1..2^14

    def fits(self, last: Layer) -> bool:
        return (
            last.activation != "softmax"
            and -ERROR_LIMIT <= self.off <= self.on <= ERROR_LIMIT
            and 0 <= self.lift <= ERROR_BITS
            and 0 < self.limit <= ERROR_LIMIT
        )

    def stored(self) -> Stored:
        return {"off": self.off, "on": self.on, "lift": self.lift, "limit": self.limit}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(*map(fields.integer, ("off", "on", "lift", "limit")))


@dataclass(frozen=True)
class DeltaError(OutputError):
    """The same times f', as the handbook's delta rule has it."""

    TAG: ClassVar[str] = "delta"


@dataclass(frozen=True)
class NetError:
    """LMS: clip(wanted - (sum >> shift)). It needs no f', so it can train hard thresholds."""

    TAG: ClassVar[str] = "net"

    off: int  # what a wrong class's net should be
    on: int  # and the right one's
    shift: int  # -14..29
    limit: int  # 1..2^14

    def fits(self, last: Layer) -> bool:
        as_output = OutputError(self.off, self.on, lift=0, limit=self.limit)
        return as_output.fits(last) and LEAST_SHIFT <= self.shift <= MOST_SHIFT

    def stored(self) -> Stored:
        return {"off": self.off, "on": self.on, "shift": self.shift, "limit": self.limit}

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(*map(fields.integer, ("off", "on", "shift", "limit")))


Loss = CrossEntropy | OutputError | NetError
LOSSES: tuple[type[Loss], ...] = (CrossEntropy, OutputError, DeltaError, NetError)
