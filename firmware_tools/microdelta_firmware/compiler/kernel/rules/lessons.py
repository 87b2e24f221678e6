"""How every rule's lesson begins."""

from collections.abc import Callable

from microdelta_firmware.compiler.ir import Expr
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.request import Request
from microdelta_firmware.model.state import STEPS_LIMIT
from udelta import ops


def begin_lesson(head: HeadKernel) -> Callable[[Request], Expr]:
    """Gives what counts a lesson and gives its label, or refuses it with nothing changed."""
    k, steps = head.k, head.layers.state("steps")

    def describe_count(label: Expr) -> None:
        head.accept(label)
        with k.when(steps[0] < STEPS_LIMIT):
            steps[0] = steps[0] + 1

    count = k.function(describe_count, 1)

    def begin(request: Request) -> Expr:
        label = k.let(request.number)
        with k.when(count(label)):
            k.give(ops.WRONG_LENGTH)
        return label

    return begin
