"""The dot products of a layer, in the kernel's language and so for any core."""

from contextlib import AbstractContextManager, nullcontext

from microdelta_firmware.compiler.ir import (
    I16,
    Cursor,
    Expr,
    Value,
    Variable,
    View,
)
from microdelta_firmware.compiler.kernel.core import Core, pair_product
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.job import Job
from microdelta_firmware.compiler.kernel.loops import in_steps
from microdelta_firmware.compiler.kernel.packing import OFFSET, Group, row_groups

_SUMMED_PAIRS = 256  # of 7-bit inputs, which the halves of a word can add up
_WIDE_UNROLL = 16  # words of weights to a turn


def row_by_row(dense: Dense, out: View, start: int, stop: Value, blocks: bool = False) -> None:
    """The sums of some rows, one weight at a time and within +-2^30.

    With `blocks`, they are to be compared with those that `in_blocks` gave.
    """
    k, x = dense.k, dense.x
    excess = k.let(_excess(dense)) if blocks and _keeps_excess(dense) else 0
    with k.each(stop, start) as row:
        if place := dense.place(row):
            total, weights = k.let(place.bias[0] + excess), place.weights
            with k.along(x.words, x.pairs) as pair:
                first, second = (place.packing.weight(place, half) for half in (0, 1))
                total.add(first * x.stored(pair, 0) + second * x.stored(pair, 1))
                weights.advance(place.stride)
        else:
            total, weights = k.let(dense.bias[row]), k.cursor(dense.weights, row * dense.columns)
            with k.along(x.halves, x.count) as value:
                total.add((weights[0] - dense.layer.weight_offset) * value[0])
                weights.advance()
        out[row] = total


def in_blocks(core: Core, job: Job) -> None:
    """Several rows at a time, in words that may wrap on the way to the right sum."""
    dense = job.dense
    k, x = dense.k, dense.x
    out = k.cursor(job.out)
    if dense.packing:
        excess: Expr = k.let(0 if _keeps_excess(dense) else _excess(dense))
        for group in dense.packing.groups:
            _narrow_group(core, job, group, excess, out)
        return
    total = k.let(0)
    in_steps(k, x.halves, x.count, 8, lambda values, i: total.add(values[i]), lambda _: None)
    excess = k.let(total * dense.layer.weight_offset)
    for group in row_groups(dense.trained, core.wide_rows, even=job.swapped):
        _wide_group(core, job, group, excess, out)


def _unless_zero(core: Core, dense: Dense, value: Expr) -> AbstractContextManager[None]:
    """About half of a ReLU layer's outputs are 0, and a network's own inputs seldom are."""
    return dense.k.when(value) if core.skips_zeros and not dense.x.low else nullcontext()


def _keeps_excess(dense: Dense) -> bool:
    """A softmax uses only the differences of its sums, so what all of them share can stay in."""
    return dense.x.narrow and dense.layer.activation == "softmax"


def _excess(dense: Dense) -> Expr:
    """What the offset of an 8-bit layer's weights adds to every sum: under 2^14 an input."""
    k, x = dense.k, dense.x
    total = k.let(0)
    for start in range(0, x.pairs, _SUMMED_PAIRS):
        both = k.let(0)

        def step(words: View, index: int, both: Variable = both) -> None:
            both.add(words[index])

        in_steps(
            k, x.words.skip(start), min(_SUMMED_PAIRS, x.pairs - start), 8, step, lambda _: None
        )
        total.add((both >> 16) + (both & 0xFFFF))
    return total * OFFSET


def _narrow_group(core: Core, job: Job, group: Group, excess: Expr, out: Cursor) -> None:
    dense, packing = job.dense, job.packing
    k, twins = dense.k, packing.twins
    width = group.rows >> twins  # words for each pair of inputs
    size = packing.block_words(group.rows)
    products = core.twin_products(k) if twins else lambda word, pair: [pair_product(word, pair)]
    with k.along(dense.packed.skip(group.start), group.blocks, size) as block:
        totals = [k.let(block[row] - excess) for row in range(group.rows)]
        weights, pair = k.cursor(block, group.rows), k.let(0)

        def step(pairs: View, index: int) -> None:
            pair.set(pairs[index])
            with _unless_zero(core, dense, pair):
                for column in range(width):
                    word = weights[index * width + column]
                    for row, product in enumerate(products(word, pair), column << twins):
                        totals[row].add(product)
                        k.pin(totals[row])

        in_steps(
            k,
            dense.x.words,
            dense.x.pairs,
            core.turn_words(dense) // width,
            step,
            lambda n: weights.advance(n * width),
        )
        _finish(core, job, totals, out)


def _wide_group(core: Core, job: Job, group: Group, excess: Expr, out: Cursor) -> None:
    dense = job.dense
    k, columns = dense.k, dense.columns
    bias = k.cursor(dense.bias, group.first)
    first = dense.weights.skip(group.first * columns)
    with k.along(first, group.blocks, group.rows * columns) as block:
        totals = [k.let(bias[row] - excess) for row in range(group.rows)]
        # Past this, a load's own offset may not reach from the first row to the last.
        near = 2 * group.rows * columns < core.reach
        cursors = [k.cursor(block, row * columns) for row in range(1 if near else group.rows)]
        rows = [cursors[0].skip(row * columns) for row in range(group.rows)] if near else cursors

        def step(pairs: View, index: int) -> None:
            for half in (2 * index, 2 * index + 1):
                value = k.let(pairs.cast(I16)[half])
                with _unless_zero(core, dense, value):
                    for total, row in zip(totals, rows, strict=True):
                        total.add(row[half] * value)
                        k.pin(total)

        def advance(words: int) -> None:
            for cursor in cursors:
                cursor.advance(2 * words)
                k.pin(cursor)

        in_steps(
            k,
            dense.x.words,
            dense.x.pairs,
            max(core.turn_words(dense) // 2, _WIDE_UNROLL) // group.rows,
            step,
            advance,
        )
        bias.advance(group.rows)
        _finish(core, job, totals, out)


def _finish(core: Core, job: Job, totals: list[Variable], out: Cursor) -> None:
    for row, total in enumerate(totals):
        if job.relu:
            out[row ^ job.swapped] = core.relu(job, total)
        else:
            out[row] = total
    out.advance(len(totals))
