"""The buffer that holds a layer's inputs."""

from microdelta_firmware.compiler.ir import I16, I32, U8, Expr, Program, Value, View


class Signal:
    """Values in low..high, one to each half of a word.

    For an 8-bit layer each is stored less `low`, so in 0..127, and the two of a word are swapped.
    With weights w0 + (w1 << 16) in 0..255, one multiplication then leaves w0 * x0 + w1 * x1 in
    the upper half of the product. One more word follows the last, for the inner loops to use.
    """

    def __init__(self, k: Program, count: int, low: int, high: int, narrow: bool) -> None:
        self.count, self.low, self.high, self.narrow = count, low, high, narrow
        self.pairs = -(-count // 2)
        self.words = k.scratch(I32, self.pairs + 1)
        self.halves = self.words.cast(I16)
        self.base = low if narrow else 0  # the value that is stored as 0

    def __getitem__(self, index: Value) -> Expr:
        return self.in_word(self.words, index)

    def __setitem__(self, index: Value, value: Value) -> None:
        self.put(self.words, index, value)

    def is_saturated(self, index: Value) -> Expr:
        """1 if that value is at either end of the range."""
        return (self[index] - (self.low + 1)).outside(max(self.high - self.low - 2, 0))

    def in_word(self, word: View, half: Value) -> Expr:
        """The first (0) or the second (1) value of one of `words`."""
        return self.stored(word, half) + self.base

    def stored(self, word: View, half: Value) -> Expr:
        """The same, less `base`. Bytecode loads a byte in half the time of a half word."""
        return word.cast(U8)[(half ^ 1) << 1] if self.narrow else word.cast(I16)[half]

    def put(self, word: View, half: Value, value: Value) -> None:
        word.cast(I16)[half ^ self.narrow] = value - self.base
