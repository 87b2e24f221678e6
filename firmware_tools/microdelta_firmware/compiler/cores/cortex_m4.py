"""The Cortex-M4, M7 and M33, with their DSP instructions. 8-bit layers have a routine.

A load or store costs one cycle less straight after another, so they come in runs that fill every
free register. With twin rows, a word as it is gives 256 * odd + even, and its low bytes give
even: four products for one load, one mask and two multiplications.
"""

from collections.abc import Callable, Sequence

from microdelta_firmware.compiler.cores.native import Counting, NativeCore, Timing
from microdelta_firmware.compiler.emit.machine_code import Processor
from microdelta_firmware.compiler.emit.thumb import ASR, GE, LR, LSL, NE, PC, SP, Thumb2
from microdelta_firmware.compiler.ir import I32, Expr, Program, Value, Variable, View, nodes
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.job import Job
from microdelta_firmware.compiler.kernel.loops import unrolling
from microdelta_firmware.compiler.kernel.packing import (
    BOTH,
    OFFSET,
    SIGN_BITS,
    Group,
    Packing,
    RowPlace,
    SignedPacking,
)
from microdelta_firmware.compiler.kernel.signal import Signal
from microdelta_firmware.model.network import Network

_WEIGHTS, _INPUTS = 0, 1
_OTHERS = [*range(2, 13), LR]
_END, _OUT = _OTHERS[-2:]  # between blocks; on the stack during one
_SAVED = list(range(4, 12))
_BASE_SLOT, _END_SLOT, _OUT_SLOT = 0, 4, 8
_ODD_SUM_BITS = 23  # the loop finds an odd twin's sum, with its sign, in the top 24 bits of a word


class _SignedTwins(SignedPacking):
    """A half is 256 * odd + even. That spares the loop a correction, but ties the rows together,
    so it is only for a frozen layer."""

    def weight(self, row: RowPlace, half: int) -> Expr:
        odd = row.place & 1  # then its byte is one less if its twin is negative
        borrowed = (row.weights[2 * half - odd] >> 7) & odd
        return (((row.weights[2 * half] + borrowed) & 0xFF) ^ row.flip) - OFFSET


class _SeparateTwins(Packing):
    """The odd row, in the top of a half, is signed. The even one is stored plus 128."""

    def offset(self, place: int) -> int:
        return 0 if place % 2 else OFFSET

    def flip(self, k: Program, place: Expr) -> Value:
        return k.let((place & 1) << 7)


class CortexM4(NativeCore):
    def packing(self, network: Network, index: int) -> Packing | None:
        if network.layers[index].bits != 8:
            return None
        layer = network.layers[index]
        # For a few rows that learn, adding up the inputs would cost more than twins save.
        few = layer.learns and network.shape[index + 1] < self.rows
        if few or network.sum_bound(index) >> _ODD_SUM_BITS or not self.wants_twins(network, index):
            return SignedPacking.of(network, index, self.rows, twins=False)
        # An odd twin of -128 would leave no room for a negative even one.
        apart = layer.learns or layer.weights.min() >> 8 == -OFFSET
        return (_SeparateTwins if apart else _SignedTwins).of(network, index, self.rows, twins=True)

    def has_routine(self, network: Network, dense: Dense) -> bool:
        return dense.x.narrow

    def assemble(self, jobs: Sequence[Job]) -> bytes:
        return _routine(jobs)

    def turn_words(self, dense: Dense) -> int:
        """This core's loop is the longest, and learning needs the RAM more."""
        return super().turn_words(dense) >> dense.layer.learns

    def wide_block_rows(self, dense: Dense) -> int:
        """There are no registers to spare for a cursor to each row."""
        return min(self.wide_rows, max(self.reach // (2 * dense.columns), 2))

    def wide_excess(self, k: Program, x: Signal) -> Expr:
        return k.let(0)

    def wide_step(self, k: Program, totals: list[Variable], pair: View, rows: list[View]) -> None:
        both, *words = (k.let(view.cast(I32)[0]) for view in (pair, *rows))
        k.pin(both, *words)
        for total, word in zip(totals, words, strict=True):
            total.set(nodes.PairProducts(total, word ^ SIGN_BITS, both))
        k.pin(*totals)

    def coarsen_pair(
        self, dense: Dense, pair: View, by: int, store: Callable[[Expr], None], energy: Variable
    ) -> None:
        k, x = dense.k, dense.x
        if not k.wraps or not x.narrow or x.low:
            super().coarsen_pair(dense, pair, by, store, energy)
            return
        rounded = pair[0] + ((1 << by) >> 1) * BOTH
        swapped = k.let((rounded >> by) & ((0xFF >> by) * BOTH))
        store(swapped.high_bits(16) | (swapped << 16))
        energy.set(nodes.PairProducts(energy, swapped, swapped))


CORE = CortexM4(
    processor=Processor("thumbv7em-none-eabi", "cortex-m4", "-fpregs"),
    counting=Counting(
        "thumb",
        "Cycles are modelled from Cortex-M4 timings, with no wait states or interrupts.",
        "CORTEX_M4",
        Timing(taken_branch=2, overlap=True),
    ),
    rows=8,
    wide_rows=4,
    unroll=(32, 128),
    spread=(128, 128),
    reach=4096,
)


def _routine(jobs: Sequence[Job]) -> bytes:
    code = Thumb2()
    loops = any(group.blocks > 1 for job in jobs for group in job.packing.groups)
    slots = [0, 1, 2] if loops else [0]
    code.push([*slots, *_SAVED, LR])
    for number, job in enumerate(jobs):
        _Layer(code, job).write(base=_OUT if number else 0, more=job is not jobs[-1])
    code.offset(SP, SP, 4 * len(slots), 0)
    code.pop([*_SAVED, PC])
    return bytes(code.code)


class _Layer:
    def __init__(self, code: Thumb2, job: Job) -> None:
        self.code, self.job, self.packing = code, job, job.packing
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
        return unrolling(self.pairs, CORE.turn_words(self.job.dense) // (group.rows >> self.twins))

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
