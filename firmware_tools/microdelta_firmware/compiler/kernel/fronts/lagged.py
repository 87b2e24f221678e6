"""The history of a model with lags.

A reading only waits until it is used. To predict makes it a new row. So does a lesson, unless it
is for the row that has just been predicted. A whole row may be given in place of a reading, and
leaves the history alone.
"""

from microdelta_firmware.compiler.ir import I32, Expr, Program, Value
from microdelta_firmware.compiler.kernel.floats import round_to_float
from microdelta_firmware.compiler.kernel.fronts.row import row_operations
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.heads.quantities import QuantitiesKernel
from microdelta_firmware.compiler.kernel.request import Operations, Request
from microdelta_firmware.compiler.kernel.scaling import Scaler
from microdelta_firmware.model.fronts import Lagged
from udelta import ops

# What lasts from one call to the next. All are flags, and start at 0.
_WAITING = 0  # a reading is in `_reading`, and not yet in the history
_STARTED = 1  # the history has a row
_OPEN = 2  # whose outputs are predicted, and not measured


def lag_operations(k: Program, front: Lagged, inputs: Scaler, head: HeadKernel) -> Operations:
    assert isinstance(head, QuantitiesKernel)
    history = _History(k, front, inputs, head)
    # Whatever else asks the head to predict or to learn now moves the history too.
    head.infer, head.before_lesson = k.function(history.infer), history.take_lesson
    return {
        **row_operations(k, front, history, head),
        ops.OBSERVE: history.observe,
        ops.RESTART: history.restart,
    }


class _History:
    def __init__(self, k: Program, front: Lagged, whole: Scaler, head: QuantitiesKernel) -> None:
        self._k, self._lags, self._targets = k, front.lags, front.targets
        self._whole, self._head, self._plain_infer = whole, head, head.infer
        self._flags = k.scratch(I32, _OPEN + 1)
        self._reading = k.scratch(I32, self._lags.inputs)
        self._outputs = k.scratch(I32, self._lags.targets)  # of the newest row; 0 is the mean
        self._measured = k.scratch(I32, self._lags.targets)  # so that a refusal changes nothing
        self._row = k.scratch(I32, self._lags.width)
        self._reading_scaler = Scaler(k, front.reading, self._reading)
        self._step, self._present = k.function(self._describe_step), k.function(self._show)
        self.read = k.function(self._read, 2)

    def infer(self) -> Value:
        k, flags = self._k, self._flags
        with k.when(flags[_WAITING].eq(0)):
            k.give(self._plain_infer())
        self._step()
        self._present()
        result = self._plain_infer()
        for target in range(self._lags.targets):
            self._outputs[target] = self._as_read(target, self._head.output(target))
        flags[_OPEN] = 1
        return result

    def take_lesson(self) -> None:
        k, flags, lags = self._k, self._flags, self._lags
        with k.when(flags[_WAITING]):
            same = k.let(flags[_OPEN])
            with k.each(lags.inputs) as channel:
                same.set(same & self._reading[channel].eq(self._row[channel * (lags.count + 1)]))
            with k.when(same.eq(0)):
                self._step()
            self._present()
            with k.each(lags.targets) as target:
                self._outputs[target] = self._head.aim(target, target, 0, 0)
            flags[_OPEN] = 0

    def observe(self, request: Request) -> None:
        k = self._k
        refusal = Scaler(k, self._targets, self._measured).read(request.kind, request.size)
        with k.when(refusal):
            k.give(refusal)
        with k.each(self._lags.targets) as target:
            self._outputs[target] = self._measured[target]

    def restart(self, _: Request) -> None:
        self._flags[_STARTED] = self._flags[_OPEN] = 0
        with self._k.each(self._lags.targets) as target:
            self._outputs[target] = 0

    def _read(self, kind: Expr, size: Expr) -> Value:
        k = self._k
        refusal = k.let(self._reading_scaler.read(kind, size))
        self._flags[_WAITING] = k.select(refusal, 0, 1)
        with k.when(refusal.eq(ops.WRONG_LENGTH)):
            refusal.set(self._whole.read(kind, size))
        return refusal

    def _describe_step(self) -> None:
        """Age each channel by a row. Its first value stands for all before it."""
        k, lags = self._k, self._lags
        channels = (
            (self._reading, lags.inputs, lags.count + 1, 0),
            (self._outputs, lags.targets, lags.count, lags.past.start),
        )
        started = k.let(self._flags[_STARTED])
        for newest, count, ages, start in channels:
            with k.each(count) as channel:
                value = k.let(newest[channel])
                with k.along(k.cursor(self._row, start + channel * ages), ages) as slot:
                    older = k.let(slot[0])
                    slot[0] = value
                    with k.when(started):
                        value.set(older)
        self._flags[_STARTED] = 1

    def _show(self) -> None:
        """Make the newest row the present input."""
        self._flags[_WAITING] = 0
        with self._k.each(self._lags.width) as column:
            self._head.layers.x[column] = self._row[column]

    def _as_read(self, target: int, y: Expr) -> Expr:
        """An output as it would be if the user had given it back: rounded to float32."""
        k, scaling = self._k, self._targets
        lift, offset = int(scaling.lift[target]), int(scaling.inverse[1][target])
        counts = k.let((y >> lift) + offset)
        shift = round_to_float(k, counts)
        return k.clip((counts << shift) - offset, scaling.low >> lift, scaling.high >> lift) << lift
