"""The Cortex-M4, M7 and M33, with their DSP instructions. The pass forward is a routine.

A load or store costs one cycle less straight after another, so they come in runs that fill every
free register. With twin rows, a word as it is gives 256 * odd + even, and its low bytes give
even: four products for one load, one mask and two multiplications.
"""

from collections.abc import Callable, Sequence

from microdelta_firmware.compiler.cores.native import Counting, NativeCore, Timing
from microdelta_firmware.compiler.emit.machine_code import Processor
from microdelta_firmware.compiler.emit.thumb import ASR, LR, LSL, LT, NE, PC, SP, Thumb2
from microdelta_firmware.compiler.ir import Expr
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.job import Job
from microdelta_firmware.compiler.kernel.loops import unrolling
from microdelta_firmware.compiler.kernel.packing import (
    BOTH,
    OFFSET,
    Group,
    Packing,
    RowPlace,
    SignedPacking,
    row_groups,
)
from microdelta_firmware.model.layer import SIGNED_OFFSET, Layer
from microdelta_firmware.model.network import Network

_WEIGHTS, _INPUTS = 0, 1
_OTHERS = [*range(2, 13), LR]
_SAVED = list(range(4, 12))
_END, _OUT = _OTHERS[-2:]  # between blocks; on the stack during one
_BASE_SLOT, _END_SLOT, _OUT_SLOT, _BIAS_SLOT = 0, 4, 8, 12
_ODD_SUM_BITS = 23  # the loop finds an odd twin's sum, with its sign, in the top 24 bits of a word
_MOST_ROWS, _SHORT_ROW = 8, 8  # in a block; inputs
# Follows the inputs, to end the inner loop, which has no register to count in. No pair of inputs
# reaches 2^30. It stays above that with their sum added, and a shift to their excess drops it.
_MARK = 3 << 29


class _Twins(SignedPacking):
    """A half is 256 * odd + even. That ties the rows together, so it is for a frozen layer."""

    def weight(self, row: RowPlace, half: int) -> Expr:
        odd = row.place & 1  # then its byte is one less if its twin is negative
        borrowed = (row.weights[2 * half - odd] >> 7) & odd
        return (((row.weights[2 * half] + borrowed) & 0xFF) ^ row.flip) - OFFSET


class CortexM4(NativeCore):
    narrow_inputs = False

    def packing(self, network: Network, index: int) -> Packing | None:
        layer = network.layers[index]
        if layer.bits != 8:
            return None
        if (
            not layer.learns
            and self.wants_twins(network, index)
            and not network.sum_bound(index) >> _ODD_SUM_BITS
            # An odd twin of -128 would leave no room for a negative even one.
            and layer.weights.min() >> layer.dropped_bits > -OFFSET
        ):
            return _Twins.of(network, index, _MOST_ROWS, twins=True)
        rows = _block_rows(layer, self.rows)
        return SignedPacking.of(network, index, rows, twins=False)

    def has_routine(self, network: Network, dense: Dense) -> bool:
        return True

    def turn_words(self, dense: Dense) -> int:
        """A word of twins takes twice the code."""
        return super().turn_words(dense) >> (dense.packing is not None and dense.packing.twins)

    def assemble(self, jobs: Sequence[Job]) -> bytes:
        return _routine(jobs)


CORE = CortexM4(
    processor=Processor("thumbv7em-none-eabi", "cortex-m4", "-fpregs"),
    counting=Counting(
        "thumb",
        "Cycles are modelled from Cortex-M4 timings, with no wait states or interrupts.",
        "CORTEX_M4",
        Timing(taken_branch=2, overlap=True),
    ),
    rows=6,
    wide_rows=6,
    unroll=(96, 192),
    spread=(128, 128),
    update_run=4,
    reach=4096,
)


def _block_rows(layer: Layer, usual: int) -> int:
    """More rows leave fewer registers to load into, but on short ones upkeep costs more."""
    return _MOST_ROWS if layer.inputs <= _SHORT_ROW else usual


def _routine(jobs: Sequence[Job]) -> bytes:
    code = Thumb2()
    layers = [_Layer(code, job) for job in jobs]
    slots = max(layer.slots for layer in layers)
    code.push([*range(slots), *_SAVED, LR])
    for number, layer in enumerate(layers):
        layer.write(base=_OUT if number else 0, more=layer is not layers[-1])
    code.reserve(-slots)
    code.pop([*_SAVED, PC])
    return bytes(code.code)


class _Layer:
    """An 8-bit layer's weights are packed. A 16-bit one's are read where they are, row by row."""

    def __init__(self, code: Thumb2, job: Job) -> None:
        self.code, self.job, dense = code, job, job.dense
        self.pairs, self.row_bytes = dense.x.pairs, 4 * dense.x.pairs
        self.packed = dense.packing is not None
        self.twins = self.packed and job.packing.twins
        if self.packed:
            self.groups = job.packing.groups
        else:
            most = _block_rows(dense.layer, CORE.wide_rows)
            self.groups = row_groups(
                dense.trained, min(most, 1 + (CORE.reach - 1) // self.row_bytes)
            )
        # Stored weights that are valid signed halves keep their offset, and the sums lose it.
        self.excess = not self.packed and dense.layer.weight_offset == SIGNED_OFFSET
        self.marked = self.excess or any(self._turn(each) < self.pairs for each in self.groups)
        self.span = 4 * (self.pairs + self.marked)  # bytes of inputs that a block reads
        looped = self.groups[0].blocks > 1
        self.slots = 4 if not self.packed else 3 if looped else 1

    def write(self, base: int, more: bool) -> None:
        """`base` is the register with the scratch's address. With `more`, _OUT has it after."""
        code, dense, distance = self.code, self.job.dense, self.job.dense.k.distance
        if not self.packed:
            code.offset(2, base, distance(dense.bias), 2)
            code.store(4, 2, SP, _BIAS_SLOT)
        code.offset(_INPUTS, base, distance(dense.x.words), 2)
        code.offset(_WEIGHTS, base, distance(dense.packed if self.packed else dense.weights), 2)
        if self.marked:
            self._mark_end()
        for number, group in enumerate(self.groups):
            at = distance(self.job.out) + group.first * self.job.out.type.size
            if group.blocks > 1:  # only ever the first group
                self._loop(group, base, at)
            else:
                if number and self.groups[0].blocks == 1:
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
        """Store _MARK after the inputs, plus their sum if there is an excess to take out."""
        code, (total, ones, *free) = self.code, _OTHERS[:-2]

        def add_up(count: int) -> None:
            for start in range(0, count, len(free)):
                for register in free[: count - start]:
                    code.load_next(register, _INPUTS)
                for register in free[: count - start]:
                    code.smlad(total, register, ones)

        code.constant(total, _MARK)
        if self.excess:
            code.constant(ones, BOTH)
            turn = 2 * len(free)
            turns, rest = divmod(self.pairs, turn) if self.pairs > turn else (0, self.pairs)
            add_up(rest)
            if turns:
                code.constant(_END, turns)
                top = len(code.code)
                add_up(turn)
                code.adds(_END, -1)
                code.back_if(NE, top)
            code.offset(_INPUTS, _INPUTS, -self.row_bytes, ones)
        code.store(4, total, _INPUTS, self.row_bytes, ones)

    def _block(self, group: Group) -> None:
        """Leaves the rows' sums or outputs in the first of _OTHERS."""
        code, layer = self.code, self.job.dense.layer
        totals, free = _OTHERS[: group.rows], _OTHERS[group.rows :]
        twins = list(zip(totals[::2], totals[1::2], strict=True)) if self.twins else []
        pair, turn = free[0], self._turn(group)
        biases = _WEIGHTS if self.packed else free[1]
        if not self.packed:
            code.load(biases, SP, _BIAS_SLOT)
        for total in totals:
            code.load_next(total, biases)
        if not self.packed:
            code.store(4, biases, SP, _BIAS_SLOT)
        code.load_next(pair, _INPUTS)

        def merge_biases() -> None:
            for even, odd in twins:
                code.plus(odd, even, odd, LSL, 8)

        looped = self.pairs > turn
        self._steps(self.pairs % turn if looped else turn, totals, free, merge_biases)
        if looped:
            top = len(code.code)
            self._steps(turn, totals, free)
            code.cmp_large(pair)
            code.back_if(LT, top)
        if not self.packed and group.rows > 1:
            code.offset(_WEIGHTS, _WEIGHTS, (group.rows - 1) * self.row_bytes, free[1])
        for even, odd in twins:
            code.minus(odd, odd, even)
        for row, total in enumerate(totals):
            right = 8 * (self.twins and row % 2)
            if self.excess:
                code.minus(total, total, pair, left=SIGNED_OFFSET.bit_length() - 1)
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
        # In place, the first row goes last, since its load moves the pointer on.
        columns = list(range(width)) if self.packed else list(reversed(range(width)))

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
                    code.smlad(totals[2 * column + 1], register, pair)
                    code.low_bytes(register)
                elif not (self.packed or self.excess):
                    code.flip_halves(register)
                code.smlad(totals[column << self.twins], register, pair)
                free.extend([register, pair] if column == columns[-1] else [register])
            waiting.clear()

        loads = [*columns, -1] * count
        for column in loads if self.marked else loads[:-1]:
            if not free:
                use_waiting()
            waiting.append((register := free.pop(), column))
            if column > 0 and not self.packed:
                code.load(register, _WEIGHTS, column * self.row_bytes)
            else:
                code.load_next(register, _INPUTS if column < 0 else _WEIGHTS)
        use_waiting()
        if self.marked and pair != home:
            code.mov(home, pair)

    def _store(self, group: Group, at: int, then: int = 0) -> None:
        """With `then`, the last store also moves _OUT on by that much."""
        size = self.job.out.type.size
        places = {at + size * row: _OTHERS[row] for row in range(group.rows)}
        first = places.pop(0) if then else None
        for place, total in places.items():
            self.code.store(size, total, _OUT, place, _END)
        if first is not None:
            self.code.store_then(size, first, _OUT, then)
