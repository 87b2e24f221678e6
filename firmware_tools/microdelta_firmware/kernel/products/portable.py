"""The loops in the kernel language, for any core."""

from collections.abc import Callable

from microdelta_firmware.ir import I32, U8, Cursor, Expr, Program, Value, Variable, View, nodes
from microdelta_firmware.kernel.arithmetic import rescale
from microdelta_firmware.kernel.dense import Dense
from microdelta_firmware.kernel.packing import OFFSET, Group
from microdelta_firmware.kernel.products.job import Job, unrolling
from microdelta_firmware.kernel.signal import Signal
from microdelta_firmware.state import WEIGHT_OFFSET

BOTH = 0x10001  # times a number, puts it in each half of a word
LOW_BYTES = 0x00FF00FF
_WIDE_UNROLL = 16  # words of weights to a turn


def row_by_row(dense: Dense, out: View, start: int, stop: Value) -> None:
    """The sums of some rows, one weight at a time and within +-2^30."""
    k, x = dense.k, dense.x
    with k.each(stop, start) as row:
        if x.narrow:
            place = dense.place(row)
            total, weights = k.let(place.bias[0]), place.weights
            with k.along(x.words.cast(U8), x.pairs, 4) as pair:
                total.add(place.weight(0) * pair[2] + place.weight(1) * pair[0])
                weights.advance(place.stride)
        else:
            total, weights = k.let(dense.bias[row]), k.cursor(dense.weights, row * dense.columns)
            with k.along(x.halves, x.count) as value:
                total.add((weights[0] - WEIGHT_OFFSET) * value[0])
                weights.advance()
        out[row] = total


def in_blocks(job: Job) -> None:
    """Several rows at a time, in words that may wrap on the way to the right sum."""
    dense = job.dense
    k, x = dense.k, dense.x
    out = k.cursor(job.out)
    if x.narrow:
        excess = k.let(_sum_of_codes(k, x) * OFFSET)
        for group in dense.packing.groups:
            _narrow_group(job, group, excess, out)
        return
    excess = k.let(0)
    if not dense.packing.dsp:
        in_steps(k, x.halves, x.count, 8, lambda values, i: excess.add(values[i]), lambda _: None)
        excess.set(excess * WEIGHT_OFFSET)
    rows = dense.target.wide_rows
    if dense.packing.dsp:  # which has no registers to spare for a cursor to each row
        rows = min(rows, max(dense.target.reach // (2 * dense.columns), 2))
    blocks, rest = divmod(dense.trained, rows)
    for group in (Group(0, blocks, rows, 0), Group(blocks * rows, 1, rest, 0)):
        if group.blocks and group.rows:
            _wide_group(job, group, excess, out)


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


def _sum_of_codes(k: Program, x: Signal) -> Expr:
    total = k.let(0)
    for start in range(0, x.pairs, 256):  # as many as the halves of a word can add up
        both = k.let(0)

        def step(words: View, index: int, both: Variable = both) -> None:
            both.add(words[index])

        in_steps(k, x.words.skip(start), min(256, x.pairs - start), 8, step, lambda _: None)
        total.add((both >> 16) + (both & 0xFFFF))
    return total


def _narrow_group(job: Job, group: Group, excess: Expr, out: Cursor) -> None:
    dense = job.dense
    k, twins = dense.k, dense.packing.twins
    width = group.rows >> twins  # words for each pair of inputs
    size = dense.packing.block_words(group.rows)
    mask = k.let(LOW_BYTES) if twins else 0
    with k.along(dense.packed.skip(group.start), group.blocks, size) as block:
        totals = [k.let(block[row] - excess) for row in range(group.rows)]
        weights, pair = k.cursor(block, group.rows), k.let(0)

        def step(pairs: View, index: int) -> None:
            pair.set(pairs[index])
            for column in range(width):
                word = weights[index * width + column]
                if twins:
                    word = k.let(word)
                for row, both in enumerate([word & mask, word >> 8 & mask] if twins else [word]):
                    total = totals[(column << twins) + row]
                    total.add((both * pair).high_bits(16))
                    k.pin(total)

        in_steps(
            k,
            dense.x.words,
            dense.x.pairs,
            job.unroll // width,
            step,
            lambda n: weights.advance(n * width),
        )
        _finish(job, totals, out)


def _wide_group(job: Job, group: Group, excess: Expr, out: Cursor) -> None:
    dense = job.dense
    k, columns = dense.k, dense.columns
    bias = k.cursor(dense.bias, group.first)
    signs = WEIGHT_OFFSET * BOTH
    first = dense.weights.skip(group.first * columns)
    with k.along(first, group.blocks, group.rows * columns) as block:
        totals = [k.let(bias[row] - excess) for row in range(group.rows)]
        # Past this, a load's own offset may not reach from the first row to the last.
        near = 2 * group.rows * columns < dense.target.reach
        cursors = [k.cursor(block, row * columns) for row in range(1 if near else group.rows)]
        rows = [cursors[0].skip(row * columns) for row in range(group.rows)] if near else cursors

        def step(pairs: View, index: int) -> None:
            if dense.packing.dsp:
                pair, *words = (k.let(view.cast(I32)[index]) for view in (pairs, *rows))
                k.pin(pair, *words)
                for total, word in zip(totals, words, strict=True):
                    total.set(nodes.PairProducts(total, word ^ signs, pair))
                k.pin(*totals)
                return
            pair = k.let(pairs[index])
            for half, formula in enumerate((pair << 16 >> 16, pair >> 16), 2 * index):
                value = k.let(formula)
                for total, row in zip(totals, rows, strict=True):
                    total.add(row[half] * value)
                    k.pin(total)

        def advance(words: int) -> None:
            for cursor in cursors:
                cursor.advance(2 * words)
                k.pin(cursor)

        in_steps(k, dense.x.words, dense.x.pairs, _WIDE_UNROLL // group.rows, step, advance)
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
