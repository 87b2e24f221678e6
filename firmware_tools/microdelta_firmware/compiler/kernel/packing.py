"""The order in which an 8-bit layer's inner loop wants its weights."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from microdelta_firmware.compiler.ir import U8, Expr, Program, Value, View
from microdelta_firmware.compiler.targets import Target
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.scaling import Ints

OFFSET = 128  # makes a weight 0..255


@dataclass(frozen=True)
class Group:
    """A run of equal blocks."""

    first: int  # row
    blocks: int
    rows: int  # in a block
    start: int  # word


@dataclass(frozen=True)
class Packing:
    """Rows come in blocks: a word for each row's bias, then their weights for each pair of inputs.

    A word holds one row's two weights, a half each. With `twins`, each half holds two rows: the
    even one in its low byte. A weight is stored plus 128, but with `dsp`, whatever is in the top
    of a half is signed instead. If all are `signed`, a half of twins is 256 * odd + even, which
    spares the loop a correction but ties the two rows together. A bias is stored with the
    inputs' own offset folded in.
    """

    pairs: int
    twins: bool
    dsp: bool
    signed: bool
    groups: tuple[Group, ...]  # of the trained rows
    spare: Group

    def block_words(self, rows: int) -> int:
        return rows + self.pairs * (rows >> self.twins)

    @property
    def words(self) -> int:
        return self.spare.start + self.spare.blocks * self.block_words(self.spare.rows)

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
        return [start << 10 | rows - 1 << 5 | place for start, rows, place in self.places()]

    def pack(self, weights: Ints, bias: Ints, low: int) -> Ints:
        """The words for a frozen layer, whose weights are -128..127."""
        words = np.zeros(self.words, "<i4")
        padded = np.pad(weights, ((0, 0), (0, weights.shape[1] % 2))).reshape(-1, self.pairs, 2)
        for row, (start, rows, place) in zip(range(len(bias)), self.places(), strict=False):
            words[start + place] = bias[row] + low * weights[row].sum()
            block = words[start + rows : start + self.block_words(rows)]
            halves = block.view("<i2").reshape(self.pairs, rows >> self.twins, 2)
            signed = self.signed or (self.dsp and place % 2)
            stored = padded[row] + (0 if signed else OFFSET)
            halves[:, place >> self.twins] += (stored << 8 * (place & self.twins)).astype("<i2")
        return words.astype(np.int64)


def choose_packing(network: Network, index: int, target: Target) -> Packing:
    layer = network.layers[index]
    trained = network.shape[index + 1]
    dsp = target.name == "m4"
    twins = trained * layer.inputs > target.spread[layer.learns]
    # The DSP loop finds an odd twin's sum in the top 24 bits of a word; and for a few rows that
    # learn, adding up the inputs would cost more than twins save.
    if dsp and (network.sum_bound(index) >> 23 or (layer.learns and trained < target.rows)):
        twins = False
    # An odd twin of -128 would leave no room for a negative even one.
    signed = dsp and not (twins and (layer.learns or layer.weights.min() >> 8 == -OFFSET))
    unit = 1 + twins
    padded, pairs = -(-trained // unit) * unit, -(-layer.inputs // 2)
    rows = min(max(target.rows // unit, 1) * unit, padded)
    blocks, rest = divmod(padded, rows)
    if rest and blocks == 1:  # two equal blocks share their code
        even = twins or layer is not network.layers[-1]  # the next layer's inputs come in pairs
        rows = -(-padded // (2 << even)) << even
        blocks, rest = divmod(padded, rows)
    groups, start = [], 0
    for first, count, size in ((0, blocks, rows), (blocks * rows, rest > 0, rest)):
        if count:
            groups.append(Group(first, count, size, start))
            start += count * (size + pairs * size // unit)
    spare = Group(trained, -(-(layer.rows - trained) // unit), unit, start)
    return Packing(pairs, twins, dsp, signed, tuple(groups), spare)


class RowPlace:
    """Where one row is among the packed words, found while the kernel runs."""

    def __init__(self, k: Program, packing: Packing, words: View, entry: Value) -> None:
        entry = k.let(entry)
        rows, place = k.let((entry >> 5 & 31) + 1), k.let(entry & 31)
        self.bias = k.cursor(words, (entry >> 10) + place)
        within = (place >> 1 << 2) + (place & 1) if packing.twins else place << 2
        # The low bytes of its first two weights are weights[0] and weights[2].
        self.weights = k.cursor(words.cast(U8), ((entry >> 10) + rows << 2) + within)
        self.stride = k.let(rows << 2 - packing.twins)  # bytes to the next pair
        # A low byte xor this is the weight plus 128.
        self.flip = OFFSET if packing.signed else k.let((place & 1) << 7) if packing.dsp else 0
        self._odd = k.let(place & 1) if packing.twins and packing.signed else None

    def weight(self, half: int) -> Expr:
        """One of the two at `weights`, -128..127."""
        byte = self.weights[2 * half]
        if self._odd is not None:  # an odd row's byte is one less if its twin is negative
            byte = byte + (self.weights[2 * half - self._odd] >> 7 & self._odd) & 0xFF
        return (byte ^ self.flip) - OFFSET
