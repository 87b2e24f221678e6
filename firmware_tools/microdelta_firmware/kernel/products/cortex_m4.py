"""8-bit layers with the DSP instructions of Cortex-M4, M7 and M33.

A load costs one cycle less straight after another, so loads come in runs that fill every free
register. With twin rows, a word as it is gives 256 * odd + even, and its low bytes give even:
four products for one load, one mask and two multiplications.
"""

from microdelta_firmware.emit.thumb import ASR, GE, LR, LSL, NE, PC, Thumb2
from microdelta_firmware.kernel.products.job import Job, unrolling

_WEIGHTS, _INPUTS = 0, 1
_OTHERS = [*range(2, 13), LR]
_SAVED = list(range(4, 12))


def assemble(jobs: list[Job], unroll: int) -> bytes:
    code = Thumb2()
    code.push([0, *_SAVED, LR])
    for number, job in enumerate(jobs):
        if number:
            code.peek(0)
        _Layer(code, job, unroll).write()
    code.pop([0, *_SAVED, PC])
    return bytes(code.code)


class _Layer:
    def __init__(self, code: Thumb2, job: Job, unroll: int) -> None:
        self.code, self.job, self.unroll = code, job, unroll
        self.pairs, self.twins = job.dense.x.pairs, job.dense.packing.twins
        # Between blocks; on the stack during one.
        self.count, self.out = _OTHERS[-2:]

    def write(self) -> None:
        code, dense = self.code, self.job.dense
        for register, view in (
            (_INPUTS, dense.x.words),
            (self.out, self.job.out),
            (_WEIGHTS, dense.packed),
        ):
            code.offset(register, 0, dense.k.distance(view), 2)
        self._mark_end()
        for group in dense.packing.groups:
            if group.blocks > 1:
                code.constant(self.count, group.blocks)
            top = len(code.code)
            code.push([self.count, self.out])
            self._block(_OTHERS[: group.rows], _OTHERS[group.rows :])
            if group.blocks > 1:
                code.adds(self.count, -1)
                code.back_if(NE, top)

    def _mark_end(self) -> None:
        """Store ~(128 * the sum of the inputs) after them, as for Cortex-M0+, and point past it."""
        code, (total, zero, *free) = self.code, _OTHERS[:-2]

        def add_up(count: int) -> None:
            for start in range(0, count, len(free)):
                for register in free[: count - start]:
                    code.load_next(register, _INPUTS)
                for register in free[: count - start]:
                    code.usada8(total, register, zero)

        code.movs(total, 0)
        if self.twins:
            code.movs(zero, 0)
            turns, rest = divmod(self.pairs, 16) if self.pairs > 16 else (0, self.pairs)
            add_up(rest)
            if turns:
                code.constant(self.count, turns)
                top = len(code.code)
                add_up(16)
                code.adds(self.count, -1)
                code.back_if(NE, top)
        code.invert(total, total, 7)
        code.store(4, total, _INPUTS, 0 if self.twins else 4 * self.pairs)
        code.offset(_INPUTS, _INPUTS, 4 if self.twins else 4 * self.pairs + 4, zero)

    def _block(self, totals: list[int], free: list[int]) -> None:
        code, pair = self.code, free[0]
        code.offset(_INPUTS, _INPUTS, -4 * (self.pairs + 1), pair)
        for total in totals:
            code.load_next(total, _WEIGHTS)
        code.load_next(pair, _INPUTS)
        if self.twins:
            for even, odd in zip(totals[::2], totals[1::2], strict=True):
                code.plus(odd, even, odd, LSL, 8)
        turn = unrolling(self.pairs, self.unroll // (len(totals) >> self.twins))
        self._steps(self.pairs % turn, totals, free)
        top = len(code.code)
        self._steps(turn, totals, free)
        if self.pairs > turn:
            code.cmp(pair, 0)
            code.back_if(GE, top)
        self._finish(totals, pair)

    def _steps(self, count: int, totals: list[int], registers: list[int]) -> None:
        """The first of `registers` holds a pair of inputs before, and the next one after."""
        code, width = self.code, len(totals) >> self.twins
        home, *free = registers
        pair = home
        waiting: list[tuple[int, int]] = []  # loaded: (register, column), or column -1 for a pair

        def use_waiting() -> None:
            nonlocal pair
            for register, column in waiting:
                if column < 0:
                    pair = register
                    continue
                if self.twins:
                    code.smladx(totals[2 * column + 1], register, pair)
                    code.uxtb16(register)
                code.smladx(totals[column << self.twins], register, pair)
                free.extend([register, pair] if column == width - 1 else [register])
            waiting.clear()

        for column in [*range(width), -1] * count:
            if not free:
                use_waiting()
            waiting.append((free.pop(), column))
            code.load_next(waiting[-1][0], _INPUTS if column < 0 else _WEIGHTS)
        use_waiting()
        if pair != home:
            code.mov(home, pair)

    def _finish(self, totals: list[int], end_mark: int) -> None:
        code, layer, size = self.code, self.job.dense.layer, self.job.out.type.size
        if self.twins:
            code.adds(end_mark, 1)
            for even, odd in zip(totals[::2], totals[1::2], strict=True):
                code.minus(odd, odd, even)
                code.add(even, end_mark)
        for row, total in enumerate(totals):
            right = 8 * (self.twins and row % 2)
            if self.job.relu:
                code.usat(total, layer.high.bit_length(), min(layer.shift + right, 31))
            elif right:
                code.shift(ASR, total, total, right)
        code.pop([self.count, self.out])
        for row, total in enumerate(totals):
            code.store(size, total, self.out, size * (row ^ self.job.relu))
        code.adds(self.out, size * len(totals))
