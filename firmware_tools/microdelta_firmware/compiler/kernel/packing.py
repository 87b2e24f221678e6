"""The order and the form in which a layer's inner loop wants its weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from microdelta_firmware.compiler.ir import I16, I32, U8, Expr, Program, Value, View
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.scaling import Ints

OFFSET = 128  # makes a weight 0..255
BOTH = 0x10001  # times a number, puts it in each half of a word
LOW_BYTES = 0xFF * BOTH
SIGN_BITS = 0x8000 * BOTH

# A row's entry in the index: its block's first word, that block's rows less 1, its place there.
_FIELD_BITS = 5
_FIELD = (1 << _FIELD_BITS) - 1
_START_SHIFT = 2 * _FIELD_BITS


@dataclass(frozen=True)
class Group:
    """A run of equal blocks."""

    first: int  # row
    blocks: int
    rows: int  # in a block
    start: int  # word


def row_groups(rows: int, most: int, even: bool = False) -> tuple[Group, ...]:
    """For weights that are read where they are: blocks of at most so many rows, and the rest.

    Slightly smaller blocks are taken if they leave no rest, which would need code of its own.
    """
    sizes = [size for size in range(most, 0, -1) if not (even and size % 2)] or [2]
    size = next((size for size in sizes[:2] if size > 4 and rows % size == 0), sizes[0])
    blocks, rest = divmod(rows, size)
    groups = Group(0, blocks, size, 0), Group(blocks * size, 1, rest, 0)
    return tuple(group for group in groups if group.blocks and group.rows)


@dataclass(frozen=True)
class Packing:
    """Rows come in blocks: a word for each row's bias, then their weights for each pair of inputs.

    A word holds one row's two weights, a half each. With `twins`, each half holds two rows: the
    even one in its low byte. A weight is stored plus 128, and a bias with the inputs' own offset
    folded in. A core that wants another form of weight has a subclass.
    """

    signed: ClassVar[bool] = False  # no weight has the offset, so no sum needs it taken out
    slack: ClassVar[int] = 0  # words after the last, which a loop may read

    pairs: int
    twins: bool
    groups: tuple[Group, ...]  # of the trained rows
    spare: Group

    @classmethod
    def of(cls, network: Network, index: int, most_rows: int, twins: bool) -> Self:
        layer, trained, unit = network.layers[index], network.shape[index + 1], 1 + twins
        padded, pairs = -(-trained // unit) * unit, -(-layer.inputs // 2)
        rows = min(max(most_rows // unit, 1) * unit, padded)
        blocks, rest = divmod(padded, rows)
        if rest and blocks == 1:  # two equal blocks share their code
            even = twins or layer is not network.layers[-1]  # the next layer's inputs are in pairs
            rows = -(-padded // (2 << even)) << even
            blocks, rest = divmod(padded, rows)
        groups, start = [], 0
        for first, count, size in ((0, blocks, rows), (blocks * rows, rest > 0, rest)):
            if count:
                groups.append(Group(first, count, size, start))
                start += count * (size + pairs * size // unit)
        spare = Group(trained, -(-(layer.rows - trained) // unit), unit, start)
        return cls(pairs, twins, tuple(groups), spare)

    def block_words(self, rows: int) -> int:
        return rows + self.pairs * (rows >> self.twins)

    @property
    def words(self) -> int:
        return self.spare.start + self.spare.blocks * self.block_words(self.spare.rows) + self.slack

    @property
    def even_blocks(self) -> bool:
        return len({group.rows for group in self.groups}) == 1

    @property
    def single_rows(self) -> bool:
        """Whether each row is a block, so that it can be found with no index."""
        return all(group.rows == 1 for group in (*self.groups, self.spare))

    def places(self) -> Iterator[tuple[int, int, int]]:
        """Each row's block (its first word and its rows), and the row's place in that."""
        for group in (*self.groups, self.spare):
            count = group.blocks * group.rows
            for row in range(
                count if group is self.spare else min(count, self.spare.first - group.first)
            ):
                block, place = divmod(row, group.rows)
                yield group.start + block * self.block_words(group.rows), group.rows, place

    def index(self) -> list[int]:
        """`places` as the words that `RowPlace` reads."""
        return [
            (start << _START_SHIFT) | ((rows - 1) << _FIELD_BITS) | place
            for start, rows, place in self.places()
        ]

    def with_known_rows(self, entry: Value) -> Value:
        """A trained row's entry, with its block's size as a constant if all have the same."""
        if not self.even_blocks:
            return entry
        return (entry & ~(_FIELD << _FIELD_BITS)) | ((self.groups[0].rows - 1) << _FIELD_BITS)

    def pack(self, weights: Ints, bias: Ints, base: int) -> Ints:
        """The words for a frozen layer, whose inputs are stored less `base`."""
        words = np.zeros(self.words, "<i4")
        padded = np.pad(weights, ((0, 0), (0, weights.shape[1] % 2))).reshape(-1, self.pairs, 2)
        for row, (start, rows, place) in zip(range(len(bias)), self.places(), strict=False):
            words[start + place] = bias[row] + base * weights[row].sum()
            block = words[start + rows : start + self.block_words(rows)]
            halves = block.view("<i2").reshape(self.pairs, rows >> self.twins, 2)
            stored = (padded[row] + self.offset(place)) << (8 * (place & self.twins))
            halves[:, place >> self.twins] += stored.astype("<i2")
        return words.astype(np.int64)

    def offset(self, place: int) -> int:
        """What is added to the weights of the row with this place in its block."""
        return OFFSET

    def flip(self, k: Program, place: Expr) -> Value:
        """A low byte of the row with this place, xor this, is its weight plus 128."""
        return 0

    def weight(self, row: "RowPlace", half: int) -> Expr:
        """One of the two weights that the row's cursor is at."""
        return (row.weights[2 * half] ^ row.flip) - OFFSET

    def store_pair(self, row: "RowPlace", tops: Expr, mask: Value) -> None:
        """Store two weights. Each is the low byte of a half of `tops`, less 128."""
        if self.twins:
            flipped = row.k.let(tops ^ (row.flip * BOTH))
            row.weights[0], row.weights[2] = flipped & 0xFF, flipped >> 16
        else:
            row.weights.cast(I32)[0] = tops & mask


class SignedPacking(Packing):
    """For a core that multiplies signed halves: each half is a weight as it is."""

    signed = True

    def offset(self, place: int) -> int:
        return 0

    def flip(self, k: Program, place: Expr) -> Value:
        return OFFSET

    def store_pair(self, row: "RowPlace", tops: Expr, mask: Value) -> None:
        if row.k.wraps:  # 128 off each half, with no borrow between them
            row.weights.cast(I32)[0] = ((tops & mask) + (SIGN_BITS - OFFSET * BOTH)) ^ SIGN_BITS
        else:
            halves = row.weights.cast(I16)
            halves[0], halves[1] = (tops & 0xFF) - OFFSET, (tops >> 16) - OFFSET


class RowPlace:
    """Where one row is among the packed words, found while the kernel runs."""

    def __init__(
        self, k: Program, packing: Packing, words: View, start: Value, rows: Value, place: Expr
    ) -> None:
        """`start` is the first word of its block, which has `rows`, and `place` its own there."""
        self.k, self.packing, self.place = k, packing, place
        self.bias = k.cursor(words, start + place)
        within = ((place >> 1) << 2) + (place & 1) if packing.twins else place << 2
        # The low bytes of its first two weights are weights[0] and weights[2].
        self.weights = k.cursor(words.cast(U8), ((start + rows) << 2) + within)
        self.stride = k.let(rows << (2 - packing.twins))  # bytes to the next pair
        self.flip = packing.flip(k, place)

    @classmethod
    def from_index(cls, k: Program, packing: Packing, words: View, entry: Value) -> Self:
        entry = k.let(entry)
        rows = k.let(((entry >> _FIELD_BITS) & _FIELD) + 1)
        return cls(k, packing, words, entry >> _START_SHIFT, rows, k.let(entry & _FIELD))
