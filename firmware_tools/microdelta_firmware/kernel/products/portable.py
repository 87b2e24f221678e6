"""The loops in the kernel language, for any core."""

from collections.abc import Callable

from microdelta_firmware.ir import U8, Cursor, Expr, Program, Value, Variable, View
from microdelta_firmware.kernel.arithmetic import rescale
from microdelta_firmware.kernel.dense import Dense
from microdelta_firmware.kernel.packing import OFFSET, Group
from microdelta_firmware.kernel.products.job import Job, unrolling
from microdelta_firmware.kernel.signal import Signal
from microdelta_firmware.state import WEIGHT_OFFSET
from microdelta_firmware.targets import Target

LOW_BYTES = 0x00FF00FF
_WIDE_ROWS = 4


def row_by_row(dense: Dense, out: View, start: int, stop: Value) -> None:
    """The sums of some rows, one weight at a time and within +-2^30."""
    k, x = dense.k, dense.x
    with k.each(stop, start) as row:
        if x.narrow:
            place = dense.place(row)
            total, weights = k.let(place.bias[0]), place.weights
            with k.along(x.words.cast(U8), x.pairs, 4) as pair:
                first, second = ((weights[at] ^ place.flip) - OFFSET for at in (0, 2))
                total.add(first * pair[2] + second * pair[0])
                weights.advance(place.stride)
        else:
            total, weights = k.let(dense.bias[row]), k.cursor(dense.weights, row * dense.columns)
            with k.along(x.halves, x.count) as value:
                total.add((weights[0] - WEIGHT_OFFSET) * value[0])
                weights.advance()
        out[row] = total


def in_blocks(job: Job, target: Target) -> None:
    """Several rows at a time, in words that may wrap on the way to the right sum."""
    dense = job.dense
    k, x = dense.k, dense.x
    out = k.cursor(job.out)
    if x.narrow:
        excess = k.let(_sum_of_codes(k, x) * OFFSET)
        for group in dense.packing.groups:
            _narrow_group(job, group, excess, out, target.unroll)
        return
    excess = k.let(0)
    with k.along(x.halves, x.count) as value:
        excess.add(value[0])
    excess.set(excess * WEIGHT_OFFSET)
    rows = min(target.rows, _WIDE_ROWS)
    blocks, rest = divmod(dense.trained, rows)
    for group in (Group(0, blocks, rows, 0), Group(blocks * rows, 1, rest, 0)):
        if group.blocks and group.rows:
            _wide_group(job, group, excess, out, target.unroll)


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


def _sum_of_codes(k: Program, x: Signal) -> Expr:
    total = k.let(0)
    for start in range(0, x.pairs, 256):  # as many as the halves of a word can add up
        both = k.let(0)

        def step(words: View, index: int, both: Variable = both) -> None:
            both.add(words[index])

        in_steps(k, x.words.skip(start), min(256, x.pairs - start), 8, step, lambda _: None)
        total.add((both >> 16) + (both & 0xFFFF))
    return total


def _narrow_group(job: Job, group: Group, excess: Expr, out: Cursor, unroll: int) -> None:
    dense = job.dense
    k, twins = dense.k, dense.packing.twins
    width = group.rows >> twins  # words for each pair of inputs
    size = dense.packing.block_words(group.rows)
    mask = k.let(LOW_BYTES) if twins else 0
    with k.along(dense.packed.skip(group.start), group.blocks, size) as block:
        totals = [k.let(block[row] - excess) for row in range(group.rows)]
        weights = k.cursor(block, group.rows)

        def step(pairs: View, index: int) -> None:
            pair = k.let(pairs[index]) if group.rows > 1 else pairs[index]
            for column in range(width):
                word = weights[index * width + column]
                if twins:
                    word = k.let(word)
                for row, both in enumerate([word & mask, word >> 8 & mask] if twins else [word]):
                    totals[(column << twins) + row].add((both * pair).high_bits(16))

        in_steps(
            k,
            dense.x.words,
            dense.x.pairs,
            unroll // width,
            step,
            lambda n: weights.advance(n * width),
        )
        _finish(job, totals, out)


def _wide_group(job: Job, group: Group, excess: Expr, out: Cursor, unroll: int) -> None:
    dense = job.dense
    k, columns = dense.k, dense.columns
    bias = k.cursor(dense.bias, group.first)
    first = dense.weights.skip(group.first * columns)
    with k.along(first, group.blocks, group.rows * columns) as block:
        totals = [k.let(bias[row] - excess) for row in range(group.rows)]
        weights = k.cursor(block)

        def step(values: View, index: int) -> None:
            value = k.let(values[index])
            for row, total in enumerate(totals):
                total.add(weights[row * columns + index] * value)

        in_steps(k, dense.x.halves, dense.x.count, unroll // group.rows, step, weights.advance)
        bias.advance(group.rows)
        _finish(job, totals, out)


def _finish(job: Job, totals: list[Variable], out: Cursor) -> None:
    k, layer = job.dense.k, job.dense.layer
    for row, total in enumerate(totals):
        if job.relu:
            out[row ^ job.dense.x.narrow] = rescale(k, total, layer.shift, 0, layer.high)
        else:
            out[row] = total
    out.advance(len(totals))
