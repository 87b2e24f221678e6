"""What a multiply-accumulate loop is asked for."""

from dataclasses import dataclass

from microdelta_firmware.compiler.ir import View
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.packing import Packing


@dataclass(frozen=True)
class Job:
    """The trained rows of one layer.

    Their sums go to `out`, or with `relu` their outputs do, as the halves of the next Signal.
    Where a row was added to make a pair, that is written too.
    """

    dense: Dense
    out: View
    relu: bool
    swapped: bool  # the halves of each word of `out` are; see Signal

    @property
    def packing(self) -> Packing:
        assert self.dense.packing is not None
        return self.dense.packing
