"""The operations that every gradient rule has."""

from abc import ABC, abstractmethod

from microdelta_firmware.compiler.ir import I32, Expr
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.request import Operations, Request
from microdelta_firmware.compiler.kernel.rules.backprop import Backprop
from microdelta_firmware.compiler.kernel.rules.coarse import Coarse, coarsen
from microdelta_firmware.compiler.kernel.rules.handbook import HandbookRules
from microdelta_firmware.compiler.kernel.rules.lessons import begin_lesson
from microdelta_firmware.compiler.kernel.rules.normalised import NormalisedStep
from microdelta_firmware.compiler.kernel.rules.stages import Stage, Stages
from microdelta_firmware.model.rules.normalised import LayerStep
from udelta import ops


class GradientKernel(ABC):
    """A kind says what ops.LEARN does, with `step(label, pace)` after a pass forward."""

    def __init__(self, head: HeadKernel) -> None:
        self.head, self.layers, self.k = head, head.layers, head.k
        self.stages = Stages(self.layers)
        backprop = Backprop(self.stages, head)
        self.step = NormalisedStep(self.stages, backprop, self.direction).step
        self._handbook = HandbookRules(self.stages, backprop)
        self._begin = begin_lesson(head)

    @abstractmethod
    def learn(self, label: Expr) -> None: ...

    def direction(self, stage: Stage, step: LayerStep) -> Coarse:
        """Store the u that a step moves this stage's rows along."""
        return coarsen(stage.dense, step, stage.update.pairs, self.stages.unroll(1))

    def before_handbook(self) -> None:  # noqa: B027
        """Prepare a lesson for the handbook's rules."""

    def operations(self) -> Operations:
        return {
            ops.LEARN: lambda request: self.learn(self._begin(request)),
            ops.STEP: self._increment,
            ops.GATHER: self._gather,
            ops.APPLY: self._apply,
            ops.RATE: self._set_rate,
            ops.PREPARE: self._prepare,
        }

    def _increment(self, request: Request) -> None:
        self._by_handbook(ops.STEP, request)

    def _gather(self, request: Request) -> None:
        self._check_buffer(request)
        self._by_handbook(ops.GATHER, request)

    def _by_handbook(self, operation: int, request: Request) -> None:
        label = self._begin(request)
        self.before_handbook()
        self._handbook.run(operation, label)

    def _apply(self, request: Request) -> None:
        self._check_buffer(request)
        self._handbook.run(ops.APPLY, 0)

    def _set_rate(self, request: Request) -> None:
        with self.k.when(request.size.ne(I32.size)):
            self.k.give(ops.WRONG_LENGTH)
        self._handbook.set_rate(self.k.data(I32)[0])

    def _prepare(self, _: Request) -> None:
        self.stages.waking[0] = 0  # a Ctrl-C may have stopped bytecode while it was set
        for stage in self.stages.all:
            with self.k.each(stage.layer.rows) as row:
                stage.update.renew(row)

    def _check_buffer(self, request: Request) -> None:
        network = self.layers.network
        with self.k.when(request.size.ne(network.rule.gather_bytes(network))):
            self.k.give(ops.WRONG_LENGTH)
