"""The layers that learn, with what every rule needs of them."""

from dataclasses import dataclass

from microdelta_firmware import learning as rule
from microdelta_firmware.ir import I16, Expr, Value, View
from microdelta_firmware.kernel.dense import Dense
from microdelta_firmware.kernel.layers import Layers
from microdelta_firmware.kernel.learning.update import Update
from microdelta_firmware.learning import LayerStep
from microdelta_firmware.network import Layer


@dataclass(frozen=True)
class Stage:
    layer: Layer
    dense: Dense
    step: LayerStep
    update: Update
    errors: View  # one for each row
    rows: Value  # those in use


class Stages:
    def __init__(self, layers: Layers) -> None:
        assert layers.network.learning is not None
        self.layers, self.k, self.learning = layers, layers.k, layers.network.learning
        learners = [dense for dense in layers.dense if dense.layer.learns]
        self.all = [
            Stage(
                dense.layer,
                dense,
                step,
                Update(dense, step.coarse),
                self.k.scratch(I16, dense.layer.rows),
                layers.outputs if dense is learners[-1] else dense.layer.rows,
            )
            for dense, step in zip(learners, self.learning.steps, strict=True)
        ]

    def next_random(self) -> Expr:
        state = self.layers.state("random")
        product = state[0] * rule.RANDOM_MULTIPLIER + rule.RANDOM_INCREMENT
        state[0] = number = self.k.let(product & (1 << rule.RANDOM_BITS) - 1)
        return number


def dither(random: Expr, shift: int) -> Expr:
    """What to add before shifting right, so that the mean is exact."""
    up = shift - rule.RANDOM_BITS
    return random << up if up > 0 else random >> -up
