"""Moving the weights of a layer that learns."""

from microdelta_firmware.compiler.ir import I16, I32, U8, U16, Expr, Value, View
from microdelta_firmware.compiler.kernel.core import Core
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.learning.coarse import Coarse, coarsen
from microdelta_firmware.compiler.kernel.loops import in_steps
from microdelta_firmware.compiler.kernel.packing import LOW_BYTES, OFFSET, RowPlace
from microdelta_firmware.model.rules.normalised import LayerStep, bias_fraction

_SUMMED_PAIRS = 256  # whose top bytes the halves of a word can add up


class Update:
    """Adds d * u to a row's weights and d * bias_gain to its bias, all within their limits.

    Each row has a `room`: no weight of it is nearer to the limit than that. While a step fits in
    it, one multiplication and one addition move two weights. Otherwise each is clipped on its own
    and the room is measured again. Either way the packed copy of an 8-bit layer follows.
    """

    def __init__(self, dense: Dense, step: LayerStep, core: Core) -> None:
        self._dense, self._k, self._step, self._core = dense, dense.k, step, core
        k = self._k
        self.pairs = k.scratch(I32, dense.x.pairs)  # u[i] + u[i + 1] * 65536
        self._room = k.scratch(U16, dense.layer.rows)
        self._slowly = k.function(self._move_clipped, 3, separate=True)

    def coarsen(self, unroll: int) -> Coarse:
        return coarsen(self._core, self._dense, self._step, self.pairs, unroll)

    def move(self, row: Value, d: Expr, u: Coarse, unroll: int) -> None:
        """A row that is known while generating is one of a tiny network's, all written out."""
        k = self._k
        if not k.wraps:
            self.move_slowly(row, d, u)
            return
        room, limit = k.let(self._room[row] - k.absolute(d) * u.bound), self._dense.layer.bias_limit
        bias = k.let(self._dense.bias[row] + self._bias_change(d, u))
        with k.when((room < 0) | (bias + limit).outside(2 * limit), seldom=True):
            self.move_slowly(row, d, u)
        with k.otherwise():
            self._room[row] = room
            self._move_pairs(row, d, bias, u, unroll)

    def move_slowly(self, row: Value, d: Expr, u: Coarse) -> None:
        self._slowly(row, d, self._bias_change(d, u))

    def move_clipped(self, row: Value, d: Value) -> None:
        """With a d of 0 this renews all that is derived from a row."""
        self._slowly(row, d, 0)

    def _bias_change(self, d: Expr, u: Coarse) -> Expr:
        fraction = bias_fraction(self._dense.layer)
        return (d * u.bias_gain + (1 << fraction) // 2) >> fraction

    def _move_pairs(self, row: Value, d: Expr, bias: Expr, u: Coarse, unroll: int) -> None:
        dense, k = self._dense, self._k
        words = k.cursor(dense.weights.cast(I32), row * dense.x.pairs)
        place = dense.place(row, trained=True)
        cursors = [words, place.weights] if place else [words]
        # The packed bias needs the sum of the top bytes, if the inputs have an offset.
        summed, twins = place and dense.x.base, place and place.packing.twins
        total, both, mask = k.let(0), k.let(0), k.let(LOW_BYTES)

        def step(pairs: View, index: int) -> None:
            pair = u.pairs[index] if u.pairs and isinstance(row, int) else pairs[index]
            words[index] = word = k.let(words[index] + d * pair)
            if not place:
                return
            tops = k.let(word.high_bits(8))
            self._pack_pair(place, tops, mask)
            if summed and twins:
                total.add((tops & 0xFF) + word.high_bits(24))
            elif summed:
                both.add(tops & mask)
            if not isinstance(row, int):
                if summed:
                    k.pin(total if twins else both)
                if not place.packing.even_blocks:
                    k.pin(place.weights)

        def advance(count: int) -> None:
            words.advance(count)
            if count < dense.x.pairs:
                k.pin(*cursors)

        if self._core.points_at_known_rows or not isinstance(row, int):
            k.pin(*cursors)
        dense.bias[row] = bias
        chunk = _SUMMED_PAIRS if summed and not twins else dense.x.pairs
        for start in range(0, dense.x.pairs, chunk):
            count = min(chunk, dense.x.pairs - start)
            in_steps(k, self.pairs.skip(start), count, unroll, step, advance)
            if summed and not twins:
                total.add(both.high_bits(16) + (both & 0xFFFF))
                both.set(0)
        if place:
            self._pack_bias(place, bias, total)

    def _move_clipped(self, row: Expr, d: Expr, bias_change: Expr) -> None:
        dense, k, layer = self._dense, self._k, self._dense.layer
        limit, offset = layer.weight_limit, layer.weight_offset
        weights = k.cursor(dense.weights, row * dense.columns)
        largest = k.let(0)
        with k.along(self.pairs, dense.x.pairs) as pair:
            low = k.let(pair.cast(I16)[0])
            for index, u in enumerate((low, pair.cast(I16)[1] + (low < 0))):
                weight = k.let(weights[index] + d * u)
                size = k.absolute(weight - offset)
                with k.when(size > largest):
                    largest.set(k.minimum(size, limit))
                    weight.set(k.clip(weight, offset - limit, offset + limit))
                weights[index] = weight
            weights.advance(2)
        bias = dense.bias[row] + bias_change
        dense.bias[row] = bias = k.clip(bias, -layer.bias_limit, layer.bias_limit)
        if place := dense.place(row):
            self._pack_row(place, row, bias)
        self._room[row] = limit - largest

    def _pack_row(self, place: RowPlace, row: Expr, bias: Expr) -> None:
        dense, k = self._dense, self._k
        total = k.let(0)
        stored = k.cursor(dense.weights, row * dense.columns).cast(U8)
        with k.along(stored, dense.x.pairs, 4) as pair:
            first, second = k.let(pair[1]), k.let(pair[3])
            total.add(first + second)
            self._pack_pair(place, k.let(first + (second << 16)), LOW_BYTES)
        self._pack_bias(place, bias, total)

    def _pack_pair(self, place: RowPlace, tops: Expr, mask: Value) -> None:
        """The low byte of each half of `tops` is the top byte of a stored weight."""
        place.packing.store_pair(place, tops, mask)
        place.weights.advance(place.stride)

    def _pack_bias(self, place: RowPlace, bias: Expr, total: Expr) -> None:
        dense = self._dense
        folded = (total - OFFSET * dense.columns) * dense.x.base if dense.x.base else 0
        place.bias[0] = bias + folded
