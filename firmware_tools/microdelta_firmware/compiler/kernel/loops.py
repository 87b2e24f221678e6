"""Loops that are partly written out."""

from collections.abc import Callable

from microdelta_firmware.compiler.ir import Program, View


def in_steps(
    k: Program,
    view: View,
    steps: int,
    most: int,
    step: Callable[[View, int], None],
    after: Callable[[int], None],
) -> None:
    """For each element, `step(view, i)`, with `after(n)` whenever the view has moved on by n."""
    turn = unrolling(steps, most)
    turns, rest = divmod(steps, turn)
    for start, count, length in ((0, 1, rest), (rest, turns, turn)):
        if length:
            with k.along(view.skip(start), count, length) as here:
                for index in range(length):
                    step(here, index)
                after(length)
                if count > 1:
                    k.pin(here)


def unrolling(steps: int, most: int) -> int:
    """Steps to a turn of a loop. Those left over are written out before it, so they cost code."""
    most = max(most, 1)
    if steps <= most:
        return steps
    return min(range(most, most // 2, -1), key=lambda turn: steps % turn)
