"""Each class's share of the last prediction, as floats."""

from microdelta_firmware.compiler.ir import U16, Expr, Value
from microdelta_firmware.compiler.kernel.arithmetic import divide
from microdelta_firmware.compiler.kernel.floats import require_floats, write_float
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.request import Request
from udelta import ops

_SHARE_BITS = 23  # nearly all that a float32 holds


def write_probabilities(head: HeadKernel, request: Request, classes: Expr, top: Expr) -> None:
    """For the `classes` that were in use then, whose largest sum was `top`. Later ones get 0."""
    k, last = head.k, head.last
    require_floats(k, request)
    count = k.let(request.size >> 2)
    with k.when((count < head.layers.outputs) | (count > last.rows)):
        k.give(ops.WRONG_LENGTH)
    odds = k.function(lambda total: _odds(head, total, top), 1, separate=True)
    whole, out = k.let(0), k.cursor(k.data(U16))
    with k.along(head.sums, classes) as total:
        whole.add(odds(total[0]))
    with k.each(count) as row:
        share = k.let(0)
        with k.when(row < classes):
            with k.when(whole):
                share.set(divide(k, odds(head.sums[row]), whole, _SHARE_BITS))
            with k.otherwise(), k.when(head.sums[row].eq(top)):  # all are off: the winner takes all
                share.set(1 << _SHARE_BITS)
                whole.set(1)
        write_float(k, out, share, k.let(-_SHARE_BITS))


def _odds(head: HeadKernel, total: Expr, top: Expr) -> Value:
    """0..2^14: softmax before its division, or else how far the output is on."""
    activations, last = head.layers.activations, head.last
    if last.activation == "softmax":
        return activations.odds(last, top - total)
    off, on = last.off_on
    return head.k.clip(activations.activate(last, total), off, on) - off
