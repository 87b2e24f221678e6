"""The loops in the kernel language, for any core."""

from collections.abc import Callable

from microdelta_firmware.compiler.ir import (
    I32,
    U8,
    Cursor,
    Expr,
    Value,
    Variable,
    View,
    nodes,
)
from microdelta_firmware.compiler.kernel.arithmetic import rescale
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.loops import in_steps
from microdelta_firmware.compiler.kernel.packing import OFFSET, Group
from microdelta_firmware.compiler.kernel.products.job import Job
from microdelta_firmware.model.layer import WEIGHT_OFFSET

BOTH = 0x10001  # times a number, puts it in each half of a word
LOW_BYTES = 0x00FF00FF
_WIDE_UNROLL = 16  # words of weights to a turn


def row_by_row(dense: Dense, out: View, start: int, stop: Value, blocks: bool = False) -> None:
    """The sums of some rows, one weight at a time and within +-2^30.

    With `blocks`, they are to be compared with those that `in_blocks` gave.
    """
    k, x = dense.k, dense.x
    excess = k.let(_excess(dense)) if blocks and _keeps_excess(dense) else 0
    with k.each(stop, start) as row:
        if x.narrow:
            place = dense.place(row)
            total, weights = k.let(place.bias[0] + excess), place.weights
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
        excess = k.let(0 if _keeps_excess(dense) else _excess(dense))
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


def _keeps_excess(dense: Dense) -> bool:
    """A softmax uses only the differences of its sums, so what all of them share can stay in."""
    return dense.x.narrow and dense.layer.activation == "softmax"


def _excess(dense: Dense) -> Expr:
    """What the offset of an 8-bit layer's weights adds to every sum: under 2^14 an input."""
    k, x = dense.k, dense.x
    total = k.let(0)
    for start in range(0, x.pairs, 256):  # as many as the halves of a word can add up
        both = k.let(0)

        def step(words: View, index: int, both: Variable = both) -> None:
            both.add(words[index])

        in_steps(k, x.words.skip(start), min(256, x.pairs - start), 8, step, lambda _: None)
        total.add((both >> 16) + (both & 0xFFFF))
    return total * OFFSET


def _product(weights: Expr, pair: Expr) -> Expr:
    """w0 * x0 + w1 * x1; see Signal."""
    return (weights * pair).high_bits(16)


def _products(dense: Dense) -> Callable[[Expr, Expr], list[Expr]]:
    """Prepares for, and gives, what multiplies a word of weights by a pair: a sum for each row."""
    k = dense.k
    if not dense.packing.twins:
        return lambda word, pair: [_product(word, pair)]
    mask = k.let(LOW_BYTES)

    def shifted(word: Expr, pair: Expr) -> list[Expr]:
        word = k.let(word)
        return [_product(word & mask, pair), _product(word >> 8 & mask, pair)]

    if dense.target.name != "rv32":
        return shifted
    half = k.let(0xFFFF)
    k.pin(half, mask)

    def in_place(word: Expr, pair: Expr) -> list[Expr]:
        """With the odd bytes and the inputs both 8 bits up, their sum starts at bit 32."""
        word = k.let(word)
        even = k.let(word & mask)
        k.pin(even)
        return [_product(even, pair), (word ^ even).upper_product(pair << 8) & half]

    return in_place


def _narrow_group(job: Job, group: Group, excess: Expr, out: Cursor) -> None:
    dense = job.dense
    k, twins = dense.k, dense.packing.twins
    width = group.rows >> twins  # words for each pair of inputs
    size = dense.packing.block_words(group.rows)
    products = _products(dense)
    with k.along(dense.packed.skip(group.start), group.blocks, size) as block:
        totals = [k.let(block[row] - excess) for row in range(group.rows)]
        weights, pair = k.cursor(block, group.rows), k.let(0)

        def step(pairs: View, index: int) -> None:
            pair.set(pairs[index])
            for column in range(width):
                word = weights[index * width + column]
                for row, product in enumerate(products(word, pair), column << twins):
                    totals[row].add(product)
                    k.pin(totals[row])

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
        if not job.relu:
            out[row] = total
        elif job.dense.target.name == "rv32" and job.dense.x.narrow:  # so `high` is 127
            total.set(total >> layer.shift)
            with k.when(total.outside(layer.high)):  # one test, on a core that cannot saturate
                k.pin(total)
                total.set((total >> 31 ^ -1) & layer.high)
            out[row ^ job.dense.x.narrow] = total
        else:
            out[row ^ job.dense.x.narrow] = rescale(k, total, layer.shift, 0, layer.high)
    out.advance(len(totals))
