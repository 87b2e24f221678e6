"""The layers that learn, with what every rule needs of them."""

from collections.abc import Callable
from dataclasses import dataclass

from microdelta_firmware.compiler.ir import I32, Expr, Value, View
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.layers import Layers
from microdelta_firmware.compiler.kernel.rules.update import Update
from microdelta_firmware.model.layer import Layer
from microdelta_firmware.model.rules import backprop as rule
from microdelta_firmware.model.rules.gradient import GradientRule

# Sizes of code, in that which moves one pair of weights.
_ROW_PAIRS, _TINY_PAIRS = 3, 128


@dataclass(frozen=True)
class Stage:
    layer: Layer
    dense: Dense
    update: Update
    errors: View  # one for each row
    rows: Value  # those in use


class Stages:
    def __init__(self, layers: Layers) -> None:
        assert isinstance(layers.network.rule, GradientRule)
        self.layers, self.k, self.gradient = layers, layers.k, layers.network.rule.gradient
        learners = [dense for dense in layers.dense if dense.layer.learns]
        compiled = self.k.wraps and layers.core.compiled
        code = sum(dense.trained * (dense.x.pairs + _ROW_PAIRS) for dense in learners)
        self.tiny = compiled and code <= _TINY_PAIRS
        self.waking = self.k.scratch(I32, 1)  # 1 while idle ReLU units are given errors
        self.all = [
            Stage(
                dense.layer,
                dense,
                Update(dense, layers.core),
                self.k.scratch(I32, dense.layer.rows),
                layers.outputs if dense is learners[-1] else dense.layer.rows,
            )
            for dense in learners
        ]

    def unroll(self, usual: int) -> int:
        """The turns of an inner loop to write out."""
        return _TINY_PAIRS if self.tiny else usual if self.k.wraps else 1

    def each_row(self, stage: Stage, rows: Value, describe: Callable[[Value], None]) -> None:
        """A loop. A tiny network's trained rows are written out: there, upkeep is most of a row."""
        written = stage.dense.trained if self.tiny else 0
        for row in range(written):
            describe(row)
        if not isinstance(rows, int) or rows > written:
            with self.k.each(rows, written) as index:
                describe(index)

    def next_random(self, multiplier: int = rule.RANDOM_MULTIPLIER) -> Expr:
        state = self.layers.state("random")
        product = state[0] * multiplier + rule.RANDOM_INCREMENT
        state[0] = number = self.k.let(product & rule.RANDOM_MASK)
        return number


def dither(random: Expr, shift: int) -> Expr:
    """What to add before shifting right, so that the mean is exact."""
    up = shift - rule.RANDOM_BITS
    return random << up if up > 0 else random >> -up
