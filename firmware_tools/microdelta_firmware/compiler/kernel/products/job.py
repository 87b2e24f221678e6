"""What a multiply-accumulate loop is asked for."""

from dataclasses import dataclass

from microdelta_firmware.compiler.ir import View
from microdelta_firmware.compiler.kernel.dense import Dense


@dataclass(frozen=True)
class Job:
    """The trained rows of one layer.

    Their sums go to `out`, or with `relu` their outputs do, as the halves of the next Signal.
    Where a row was added to make a pair, that is written too.
    """

    dense: Dense
    out: View
    relu: bool

    @property
    def unroll(self) -> int:
        """Words of weights to a turn. Beside a larger layer, a longer loop takes little RAM."""
        least, most = self.dense.target.unroll
        words = min(max(self.dense.layer.weights.size // 64, least), most)
        # The DSP loop is the longest, and learning needs the RAM more.
        return words // 2 if self.dense.packing.dsp and self.dense.layer.learns else words
