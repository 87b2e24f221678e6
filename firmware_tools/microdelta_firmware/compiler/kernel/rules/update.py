"""Moving the weights of a layer that learns."""

from collections.abc import Callable

from microdelta_firmware.compiler.ir import I16, I32, U8, U16, Expr, Value, View
from microdelta_firmware.compiler.kernel.arithmetic import within
from microdelta_firmware.compiler.kernel.core import Core
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.loops import in_steps
from microdelta_firmware.compiler.kernel.packing import LOW_BYTES, OFFSET, RowPlace

_SUMMED_PAIRS = 256  # whose top bytes the halves of a word can add up
_LONG_ROW = 64  # pairs, beside which a longer turn takes little RAM


class Update:
    """Moves a row's weights and its bias, all within their limits.

    Each row has a `room`: no weight of it is nearer to the limit than that. While a step fits in
    it, one multiplication and one addition move two weights. Otherwise each is clipped on its own
    and the room is measured again. Either way the packed copy of an 8-bit layer follows.
    """

    def __init__(self, dense: Dense, core: Core) -> None:
        self._dense, self._core, self._k, k = dense, core, dense.k, dense.k
        self.pairs = k.scratch(I32, dense.x.pairs)  # u[i] + u[i + 1] * 65536
        self.room = k.scratch(U16, dense.layer.rows)
        self._quickly = k.function(self._move_pairs, 2, separate=True)
        self._slowly = k.function(self._move_clipped, 2, separate=True)

    def move_bias(self, row: Value, change: Value) -> None:
        """The row's weights must be moved next, or renewed."""
        bias = self._dense.bias
        bias[row] = within(self._k, bias[row] + change, self._dense.layer.bias_limit)

    def move(self, row: Value, d: Expr, bound: Value) -> None:
        """By d * u, of which no part is larger than `bound`."""
        k = self._k
        if not k.wraps:
            self._slowly(row, d)
            return
        room = k.let(self.room[row] - bound)
        with k.when(room < 0, seldom=True):
            self._slowly(row, d)
        with k.otherwise():
            self.room[row] = room
            self._quickly(row, d)

    def renew(self, row: Value) -> None:
        """Rebuild all that is derived from a row."""
        self._slowly(row, 0)

    def add_pairs(self, row: Expr, source: View, change: Callable[[View], Expr], most: int) -> None:
        """Add to each pair of a row what `change` makes of that word of `source`.

        The caller has taken it from the row's room. At `most` so many pairs make a turn.
        """
        dense, k = self._dense, self._k
        words = k.cursor(dense.weights.cast(I32), row * dense.x.pairs)
        place = dense.place(row, trained=dense.layer.rows == dense.trained)
        cursors = [words, place.weights] if place else [words]
        # The packed bias needs the sum of the top bytes, if the inputs have an offset.
        summed = place and dense.x.base
        total, both, mask = k.let(0), k.let(0), k.let(LOW_BYTES)
        waiting: list[tuple[int, Expr]] = []

        def finish() -> None:
            """Loads and stores come in runs, which is quicker on some cores."""
            for index, word in waiting:
                words[index] = word
            for _, word in waiting:
                if place:
                    self._pack_pair(place, top := k.let(word.high_bits(8)), mask)
                if summed:
                    both.add(top & mask)
                    k.pin(both)
            waiting.clear()

        def step(pairs: View, index: int) -> None:
            waiting.append((index, k.let(words[index] + change(pairs.skip(index)))))
            if len(waiting) == self._core.update_run:
                finish()

        def advance(count: int) -> None:
            finish()
            words.advance(count)
            if count < dense.x.pairs:
                k.pin(*cursors)

        k.pin(*cursors)
        chunk = _SUMMED_PAIRS if summed else dense.x.pairs
        for start in range(0, dense.x.pairs, chunk):
            in_steps(k, source.skip(start), min(chunk, dense.x.pairs - start), most, step, advance)
            if summed:
                total.add(both.high_bits(16) + (both & 0xFFFF))
                both.set(0)
        if place:
            self._pack_bias(place, row, total)

    def _move_pairs(self, row: Expr, d: Expr) -> None:
        most = self._core.update_unroll
        long = self._dense.x.pairs > _LONG_ROW
        self.add_pairs(row, self.pairs, lambda pair: pair[0] * d, most << long)

    def _move_clipped(self, row: Expr, d: Expr) -> None:
        dense, k, layer = self._dense, self._k, self._dense.layer
        limit, offset = layer.weight_limit, layer.weight_offset
        weights, pairs = k.cursor(dense.weights, row * dense.columns), self.pairs.cast(I16)
        largest, borrowed = k.let(0), k.let(0)
        with k.each(dense.columns) as column:
            u = k.let(pairs[column] + (borrowed & column))
            borrowed.set(u < 0)  # a negative low half has taken 1 from the high one
            weight = k.clip(weights[column] - offset + d * u, -limit, limit)
            largest.set(k.maximum(k.absolute(weight), largest))
            weights[column] = weight + offset
        self.room[row] = limit - largest
        if dense.packing and k.wraps:
            self._quickly(row, 0)
        elif place := dense.place(row):
            self._pack_row(place, row)

    def _pack_row(self, place: RowPlace, row: Expr) -> None:
        """A byte at a time, where values may not fill a word."""
        dense, k = self._dense, self._k
        total = k.let(0)
        stored = k.cursor(dense.weights, row * dense.columns).cast(U8)
        with k.along(stored, dense.x.pairs, 4) as pair:
            first, second = k.let(pair[1]), k.let(pair[3])
            total.add(first + second)
            self._pack_pair(place, k.let(first + (second << 16)), LOW_BYTES)
        self._pack_bias(place, row, total)

    def _pack_pair(self, place: RowPlace, tops: Expr, mask: Value) -> None:
        """The low byte of each half of `tops` is the top byte of a stored weight."""
        place.packing.store_pair(place, tops, mask)
        place.weights.advance(place.stride)

    def _pack_bias(self, place: RowPlace, row: Value, total: Expr) -> None:
        dense = self._dense
        folded = (total - OFFSET * dense.columns) * dense.x.base if dense.x.base else 0
        place.bias[0] = dense.bias[row] + folded
