"""8-bit layers with the DSP instructions of Cortex-M4, M7 and M33.

A load or store costs one cycle less straight after another, so they come in runs that fill every
free register. With twin rows, a word as it is gives 256 * odd + even, and its low bytes give
even: four products for one load, one mask and two multiplications.
"""

from collections.abc import Callable

from microdelta_firmware.compiler.emit.thumb import ASR, GE, LR, LSL, NE, PC, SP, Thumb2
from microdelta_firmware.compiler.kernel.loops import unrolling
from microdelta_firmware.compiler.kernel.packing import Group
from microdelta_firmware.compiler.kernel.products.job import Job

_WEIGHTS, _INPUTS = 0, 1
_OTHERS = [*range(2, 13), LR]
_END, _OUT = _OTHERS[-2:]  # between blocks; on the stack during one
_SAVED = list(range(4, 12))
_BASE_SLOT, _END_SLOT, _OUT_SLOT = 0, 4, 8


def assemble(jobs: list[Job]) -> bytes:
    code = Thumb2()
    loops = any(group.blocks > 1 for job in jobs for group in job.dense.packing.groups)
    slots = [0, 1, 2] if loops else [0]
    code.push([*slots, *_SAVED, LR])
    for number, job in enumerate(jobs):
        _Layer(code, job).write(base=_OUT if number else 0, more=job is not jobs[-1])
    code.offset(SP, SP, 4 * len(slots), 0)
    code.pop([*_SAVED, PC])
    return bytes(code.code)


class _Layer:
    def __init__(self, code: Thumb2, job: Job) -> None:
        self.code, self.job, self.packing = code, job, job.dense.packing
        self.pairs, self.twins = self.packing.pairs, self.packing.twins
        looped = any(self._turn(group) < self.pairs for group in self.packing.groups)
        self.marked = looped or not self.packing.signed
        self.span = 4 * (self.pairs + self.marked)  # bytes of inputs that a block reads

    def write(self, base: int, more: bool) -> None:
        """`base` is the register with the scratch's address. With `more`, _OUT has it after."""
        code, dense = self.code, self.job.dense
        out = dense.k.distance(self.job.out)
        code.offset(_INPUTS, base, dense.k.distance(dense.x.words), 2)
        code.offset(_WEIGHTS, base, dense.k.distance(dense.packed), 2)
        if self.marked:
            self._mark_end()
        for number, group in enumerate(self.packing.groups):
            at = out + group.first * self.job.out.type.size
            if group.blocks > 1:  # only ever the first group
                self._loop(group, base, at)
            else:
                if number and self.packing.groups[0].blocks == 1:
                    code.offset(_INPUTS, _INPUTS, -self.span, 2)
                self._block(group)
                code.load(_OUT, SP, _BASE_SLOT)
                self._store(group, at)
        if more and group.blocks > 1:
            code.load(_OUT, SP, _BASE_SLOT)

    def _loop(self, group: Group, base: int, at: int) -> None:
        code = self.code
        if not base:
            code.load(_OUT, SP, _BASE_SLOT)
        code.offset(_OUT, _OUT, at, 2)
        size = self.job.out.type.size
        code.offset(_END, _OUT, group.blocks * group.rows * size, _END)
        code.store(4, _END, SP, _END_SLOT)
        top = len(code.code)
        code.store(4, _OUT, SP, _OUT_SLOT)
        self._block(group)
        code.load(_END, SP, _END_SLOT)
        code.load(_OUT, SP, _OUT_SLOT)
        self._store(group, 0, then=group.rows * size)
        code.offset(_INPUTS, _INPUTS, -self.span, 2)
        code.compare(_OUT, _END)
        code.back_if(NE, top)

    def _turn(self, group: Group) -> int:
        return unrolling(self.pairs, self.job.unroll // (group.rows >> self.twins))

    def _mark_end(self) -> None:
        """Store a negative word after the inputs, to end the inner loop as on Cortex-M0+.

        It is ~(128 * their sum) if there is an offset to take out of the even rows.
        """
        code, (total, zero, *free) = self.code, _OTHERS[:-2]

        def add_up(count: int) -> None:
            for start in range(0, count, len(free)):
                for register in free[: count - start]:
                    code.load_next(register, _INPUTS)
                for register in free[: count - start]:
                    code.usada8(total, register, zero)

        code.movs(total, 0)
        if not self.packing.signed:
            code.movs(zero, 0)
            turns, rest = divmod(self.pairs, 16) if self.pairs > 16 else (0, self.pairs)
            add_up(rest)
            if turns:
                code.constant(_END, turns)
                top = len(code.code)
                add_up(16)
                code.adds(_END, -1)
                code.back_if(NE, top)
            code.offset(_INPUTS, _INPUTS, -4 * self.pairs, zero)
        code.invert(total, total, 7)
        code.store(4, total, _INPUTS, 4 * self.pairs, zero)

    def _block(self, group: Group) -> None:
        """Leaves the rows' sums or outputs in the first of _OTHERS."""
        code, layer = self.code, self.job.dense.layer
        totals, free = _OTHERS[: group.rows], _OTHERS[group.rows :]
        twins = list(zip(totals[::2], totals[1::2], strict=True)) if self.twins else []
        pair, turn = free[0], self._turn(group)
        for total in totals:
            code.load_next(total, _WEIGHTS)
        code.load_next(pair, _INPUTS)

        def merge_biases() -> None:
            for even, odd in twins:
                code.plus(odd, even, odd, LSL, 8)

        looped = self.pairs > turn
        self._steps(self.pairs % turn if looped else turn, totals, free, merge_biases)
        if looped:
            top = len(code.code)
            self._steps(turn, totals, free)
            code.cmp(pair, 0)
            code.back_if(GE, top)
        if not self.packing.signed:
            code.adds(pair, 1)
        for even, odd in twins:
            code.minus(odd, odd, even)
            if not self.packing.signed:
                code.add(even, pair)
        for row, total in enumerate(totals):
            right = 8 * (self.twins and row % 2)
            if self.job.relu:
                code.usat(total, layer.high.bit_length(), min(layer.shift + right, 31))
            elif right:
                code.shift(ASR, total, total, right)

    def _steps(
        self,
        count: int,
        totals: list[int],
        registers: list[int],
        first: Callable[[], None] | None = None,
    ) -> None:
        """The first of `registers` holds a pair of inputs before, and any next one after.

        `first` writes what must precede the products; it follows the first run of loads.
        """
        code, width = self.code, len(totals) >> self.twins
        home, *free = registers
        pair = home
        waiting: list[tuple[int, int]] = []  # loaded: (register, column), or column -1 for a pair

        def use_waiting() -> None:
            nonlocal pair, first
            if first:
                first()
                first = None
            for register, column in waiting:
                if column < 0:
                    pair = register
                    continue
                if self.twins:
                    code.smladx(totals[2 * column + 1], register, pair)
                    code.low_bytes(register, self.packing.signed)
                code.smladx(totals[column << self.twins], register, pair)
                free.extend([register, pair] if column == width - 1 else [register])
            waiting.clear()

        loads = [*range(width), -1] * count
        for column in loads if self.marked else loads[:-1]:
            if not free:
                use_waiting()
            waiting.append((free.pop(), column))
            code.load_next(waiting[-1][0], _INPUTS if column < 0 else _WEIGHTS)
        use_waiting()
        if self.marked and pair != home:
            code.mov(home, pair)

    def _store(self, group: Group, at: int, then: int = 0) -> None:
        """With `then`, the last store also moves _OUT on by that much."""
        size = self.job.out.type.size
        places = {at + size * (row ^ self.job.relu): _OTHERS[row] for row in range(group.rows)}
        first = places.pop(0) if then else None
        for place, total in places.items():
            self.code.store(size, total, _OUT, place, _END)
        if first is not None:
            self.code.store_then(size, first, _OUT, then)
