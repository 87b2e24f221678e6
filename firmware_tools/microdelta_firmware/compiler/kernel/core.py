"""What a kernel asks of the core that it is built for, with answers that suit any core."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from microdelta_firmware.compiler.ir import Expr, Program, Variable
from microdelta_firmware.compiler.kernel.arithmetic import rescale
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.job import Job
from microdelta_firmware.compiler.kernel.packing import LOW_BYTES, Packing
from microdelta_firmware.model.network import Network

# From a word of packed weights and a pair of inputs, what each of the word's rows adds to its sum.
Products = Callable[[Expr, Expr], list[Expr]]

_WEIGHTS_FOR_A_WORD_OF_CODE = 64  # beside a larger layer, a longer loop takes little RAM


@dataclass(frozen=True, kw_only=True)
class Core:
    """Each file in cores/ sets the blocking that measured best, and overrides what it can beat."""

    compiled: ClassVar[bool] = False  # an optimising compiler stands behind the emitter
    narrow_inputs: ClassVar[bool] = True  # an 8-bit layer's inputs take Signal's narrow form
    skips_zeros: ClassVar[bool] = False  # it pays to test a ReLU's output before its products

    rows: int = 1  # of a layer, whose sums are kept in registers together
    wide_rows: int = 1  # as `rows`, for a 16-bit layer
    unroll: tuple[int, int] = (16, 16)  # words of weights to a turn: for small and large layers
    # An 8-bit layer with more weights than this stores a byte for each; a smaller one two,
    # which saves unpacking them. For a frozen layer, and for one that learns and so packs too.
    spread: tuple[int, int] = (1 << 15, 1 << 15)
    reach: int = 64  # bytes that a load's own offset spans
    update_unroll: int = 8  # words of weights to a turn of the loop that learns
    update_run: int = 1  # of those, which are loaded together

    def packing(self, network: Network, index: int) -> Packing | None:
        """How a layer's weights lie for its dot products; None if as they do in the state."""
        if network.layers[index].bits != 8:
            return None
        return Packing.of(network, index, self.rows, self.wants_twins(network, index))

    def is_narrow(self, network: Network, index: int) -> bool:
        """Whether a layer's inputs take Signal's narrow form."""
        return self.narrow_inputs and network.layers[index].bits == 8

    def wants_twins(self, network: Network, index: int) -> bool:
        layer = network.layers[index]
        return network.shape[index + 1] * layer.inputs > self.spread[layer.learns]

    def has_routine(self, network: Network, dense: Dense) -> bool:
        """Whether the core's own machine code does this layer, and not the loops in products.py."""
        return False

    def turn_words(self, dense: Dense) -> int:
        """Words of packed weights to a turn of the dot product's loop."""
        least, most = self.unroll
        return min(max(dense.layer.weights.size // _WEIGHTS_FOR_A_WORD_OF_CODE, least), most)

    def twin_products(self, k: Program) -> Products:
        """Prepare for, and give, the products of a word that holds two rows."""
        mask = k.let(LOW_BYTES)

        def products(word: Expr, pair: Expr) -> list[Expr]:
            word = k.let(word)
            return [pair_product(word & mask, pair), pair_product((word >> 8) & mask, pair)]

        return products

    def relu(self, job: Job, total: Variable) -> Expr:
        layer = job.dense.layer
        return rescale(job.dense.k, total, layer.shift, 0, layer.high)


def pair_product(weights: Expr, pair: Expr) -> Expr:
    """w0 * x0 + w1 * x1; see Signal."""
    return (weights * pair).high_bits(16)
