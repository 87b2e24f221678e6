"""Moving the weights of a layer that learns."""

from microdelta_firmware.ir import I16, I32, U8, U16, Expr, Value, View
from microdelta_firmware.kernel.dense import Dense
from microdelta_firmware.kernel.packing import OFFSET, RowPlace
from microdelta_firmware.kernel.products.portable import LOW_BYTES, in_steps
from microdelta_firmware.state import WEIGHT_OFFSET

_BOTH = 0x10001  # times a number, puts it in each half of a word


class Update:
    """weights[row, i] = clip(weights[row, i] + factor * u[i]), with u the coarsened input.

    Each row has a `room`: no weight of it is nearer to the limit than that. While a step fits in
    it, one multiplication and one addition move two weights. Otherwise each is clipped on its own
    and the room is measured again. Either way the packed copy of an 8-bit layer follows.
    """

    def __init__(self, dense: Dense, coarse: int) -> None:
        self._dense, self._k, self._coarse = dense, dense.k, coarse
        k = self._k
        self._pairs = k.scratch(I32, dense.x.pairs)  # u[i] + u[i + 1] * 65536
        self._largest = (max(dense.x.high, -dense.x.low) >> coarse) + 1  # no |u| is more
        self._room = k.scratch(U16, dense.layer.rows)
        self._clipped = k.function(self._move_clipped, 2, separate=True)

    def coarsen(self) -> Expr:
        """u = (x + half) >> coarse. Gives the sum of u * u."""
        k, x, by = self._k, self._dense.x, self._coarse
        half, energy, out = 1 << by >> 1, k.let(0), k.cursor(self._pairs)
        stored = x.words.cast(U8) if x.narrow else x.halves
        with k.along(stored, x.count // 2, 4 // stored.type.size) as pair:
            places = (2, 0) if x.narrow else (0, 1)
            first, second = (k.let(pair[at] + (half + x.base) >> by) for at in places)
            out[0] = first + (second << 16)
            energy.add(first * first + second * second)
            out.advance()
        if x.count % 2:
            out[0] = last = k.let(x[x.count - 1] + half >> by)
            energy.add(last * last)
        return energy

    def move(self, row: Expr, factor: Expr) -> None:
        """Needs |factor * u| < 2^29. Store the row's new bias first. Both are variables."""
        k = self._k
        if not k.words:
            self._clipped(row, factor)
            return
        room = k.let(self._room[row] - k.absolute(factor) * self._largest)
        with k.when(room < 0):
            self._clipped(row, factor)
        with k.otherwise():
            self._room[row] = room
            self._move_pairs(row, factor)

    def refresh(self, row: Value) -> None:
        """Due after the row's weights or bias were stored in any other way."""
        self._clipped(row, 0)

    def _move_pairs(self, row: Expr, factor: Expr) -> None:
        dense, k = self._dense, self._k
        words = k.cursor(dense.weights.cast(I32), row * dense.x.pairs)
        place = dense.place(row) if dense.x.narrow else None
        # The halves of `both` can add up 257 bytes each.
        chunk = 256 if dense.x.narrow and dense.x.low else dense.x.pairs
        total, both, mask = k.let(0), k.let(0), k.let(LOW_BYTES)

        def step(pairs: View, index: int) -> None:
            moved = k.let(words[index] + factor * pairs[index])
            words[index] = moved
            if place:
                tops = k.let(moved >> 8 & mask)
                if dense.x.low:
                    both.add(tops)
                self._pack_pair(place, tops)

        for start in range(0, dense.x.pairs, chunk):
            count = min(chunk, dense.x.pairs - start)
            in_steps(
                k, self._pairs.skip(start), count, dense.target.update_unroll, step, words.advance
            )
            total.add(both.high_bits(16) + (both & 0xFFFF))
            both.set(0)
        if place:
            self._pack_bias(place, row, total)

    def _move_clipped(self, row: Expr, factor: Expr) -> None:
        dense, k = self._dense, self._k
        limit = dense.layer.weight_limit
        weights = k.cursor(dense.weights, row * dense.columns)
        place = dense.place(row) if dense.x.narrow else None
        total, largest = k.let(0), k.let(0)
        with k.along(self._pairs, dense.x.pairs) as pair:
            low = k.let(pair.cast(I16)[0])
            tops = []
            for index, u in enumerate((low, pair.cast(I16)[1] + (low < 0))):
                weight = k.clip(weights[index] - WEIGHT_OFFSET + factor * u, -limit, limit)
                largest.set(k.maximum(k.absolute(weight), largest))
                weight.add(WEIGHT_OFFSET)
                weights[index] = weight
                tops.append(weight >> 8)
            weights.advance(2)
            if place:
                total.add(tops[0] + tops[1])
                self._pack_pair(place, k.let(tops[0] + (tops[1] << 16)))
        self._room[row] = limit - largest
        if place:
            self._pack_bias(place, row, total)

    def _pack_pair(self, place: RowPlace, tops: Expr) -> None:
        """`tops` has the top byte of a stored weight in each half."""
        packing, out = self._dense.packing, place.weights
        if packing.twins:
            flipped = self._k.let(tops ^ place.flip * _BOTH)
            out[0], out[2] = flipped & 0xFF, flipped >> 16
        elif packing.dsp:
            halves = out.cast(I16)
            halves[0], halves[1] = (tops & 0xFF) - OFFSET, (tops >> 16) - OFFSET
        else:
            out.cast(I32)[0] = tops
        out.advance(place.stride)

    def _pack_bias(self, place: RowPlace, row: Expr, total: Expr) -> None:
        dense = self._dense
        folded = (total - OFFSET * dense.columns) * dense.x.low if dense.x.low else 0
        place.bias[0] = dense.bias[row] + folded
