"""The Cortex-M0+. LLVM would neither load with `ldm` nor keep sums in r8 and up, so the pass
forward is a routine.
"""

from collections.abc import Sequence

from microdelta_firmware.compiler.cores.native import Counting, NativeCore, Timing
from microdelta_firmware.compiler.emit.machine_code import Processor
from microdelta_firmware.compiler.emit.thumb import ASR, GE, LE, LR, LSL, LSR, NE, PC, PL, Thumb
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.job import Job
from microdelta_firmware.compiler.kernel.loops import unrolling
from microdelta_firmware.compiler.kernel.packing import LOW_BYTES, Group, row_groups
from microdelta_firmware.model.network import Network

_WEIGHTS, _INPUTS, _PAIR, _MASK, _SPARE = range(5)
_HIGH, _OUT, _COUNT = 5, 6, 7  # between blocks; on the stack during one
_TOTALS = (12, LR, 8, 9, 10, 11)
_MAX_INPUTS = 1024  # of an 8-bit layer: their sum fits the halves of a word
_LARGEST_IMMEDIATE = 255

# A 16-bit layer reads the weights where they are, two words of each row in a step. One register
# walks from the inputs through the rows, and all else that lasts is on the stack.
_WALK, _FACTORS, _WORDS, _TEMP = 0, ((1, 2), (3, 4)), (5, 6), 7
_GAP = _TOTALS[-1]  # holds `_row_gap` in place of a sum, if that is too large for an instruction
_STEP_BYTES = 8
_WIDE_TURN, _FEW = 4, 256  # steps to a turn of the loop, in a layer of more weights than that
_AT, _TO_ROWS, _END, _BIASES, _EXCESS, _OUT_SLOT, _BLOCKS = _SLOTS = range(7)


class CortexM0(NativeCore):
    def has_routine(self, network: Network, dense: Dense) -> bool:
        return not dense.x.narrow or dense.x.count <= _MAX_INPUTS

    def assemble(self, jobs: Sequence[Job]) -> bytes:
        return _routine(jobs)


CORE = CortexM0(
    processor=Processor("thumbv6m-none-eabi", "cortex-m0plus"),
    counting=Counting(
        "thumb",
        "Cycles are modelled from Cortex-M0+ timings, with no wait states or interrupts.",
        "CORTEX_M0",
        Timing(taken_branch=1, overlap=False),
    ),
    rows=len(_TOTALS),
    unroll=(12, 12),
    spread=(1024, 1 << 15),
    reach=64,
)


def _routine(jobs: Sequence[Job]) -> bytes:
    code = Thumb()
    rows = max(group.rows for job in jobs for group in _groups(job))
    if any(_has_long_rows(job) for job in jobs):
        rows = len(_TOTALS)
    saved = dict(zip(range(4, 8), _TOTALS[2:rows], strict=False))
    code.push([4, 5, 6, 7, LR])
    for low, high in saved.items():
        code.mov(low, high)
    code.push([0, *saved])
    for number, job in enumerate(jobs):
        if number:
            code.peek(0)
        (_narrow_layer if job.dense.packing else _wide_layer)(code, job)
    code.pop([0, *saved])
    for low, high in saved.items():
        code.mov(high, low)
    code.pop([4, 5, 6, 7, PC])
    return bytes(code.code)


def _has_long_rows(job: Job) -> bool:
    return not job.dense.packing and _row_gap(job) > _LARGEST_IMMEDIATE


def _row_gap(job: Job) -> int:
    """Bytes from the end of one step's 16-bit weights to those of the next row."""
    return 4 * job.dense.x.pairs - _STEP_BYTES


def _groups(job: Job) -> Sequence[Group]:
    if job.dense.packing:
        return job.packing.groups
    most = len(_TOTALS) - _has_long_rows(job)
    return row_groups(job.dense.trained, most, even=job.swapped)


def _narrow_layer(code: Thumb, job: Job) -> None:
    dense = job.dense
    for register, view in ((_INPUTS, dense.x.words), (_OUT, job.out), (_WEIGHTS, dense.packed)):
        code.offset(register, 0, dense.k.distance(view), _SPARE)
    _mark_end(code, dense.x.pairs)
    if job.packing.twins:
        code.constant(_MASK, LOW_BYTES)
    for group in job.packing.groups:
        if group.blocks > 1:
            code.constant(_COUNT, group.blocks)
        kept = [_OUT, _COUNT] if group.blocks > 1 else [_OUT]
        top = len(code.code)
        code.push(kept)
        _block(code, job, group)
        code.pop(kept)
        _finish(code, job, group.rows)
        if group.blocks > 1:
            code.adds(_COUNT, -1)
            code.back_if(NE, top)


def _mark_end(code: Thumb, pairs: int) -> None:
    """Store ~(128 * the sum of the inputs) after them, and point past that.

    Being negative, it ends the inner loop, which has no register left to count in; and it is
    then at hand to take the weights' offset out of the sums.
    """

    def add_up(count: int) -> None:
        for start in range(0, count, 3):
            registers = range(3, 3 + min(3, count - start))
            code.ldm(_INPUTS, registers)
            for register in registers:
                code.add(_PAIR, register)

    code.movs(_PAIR, 0)
    turns, rest = divmod(pairs, 15) if pairs > 32 else (0, pairs)
    add_up(rest)
    if turns:
        code.movs(_COUNT, turns)
        top = len(code.code)
        add_up(15)
        code.adds(_COUNT, -1)
        code.back_if(NE, top)
    code.shift(LSR, _SPARE, _PAIR, 16)
    code.uxth(_PAIR, _PAIR)
    code.add(_PAIR, _SPARE)
    code.shift(LSL, _PAIR, _PAIR, 7)
    code.mvns(_PAIR, _PAIR)
    code.store(4, _PAIR, _INPUTS, 0)
    code.adds(_INPUTS, 4)


def _block(code: Thumb, job: Job, group: Group) -> None:
    pairs, twins = job.dense.x.pairs, job.packing.twins
    totals, width = _TOTALS[: group.rows], group.rows >> twins
    loadable = [5, 6, 7] if twins else [3, 4, 5, 6, 7]

    def load(position: int, count: int) -> int:
        """The register for word `position` of a run of `count`, loaded with its neighbours."""
        if position % len(loadable) == 0:
            code.ldm(_WEIGHTS, loadable[: count - position])
        return loadable[position % len(loadable)]

    def multiply(total: int, both: int) -> None:
        code.muls(both, _PAIR)
        code.shift(LSR, both, both, 16)
        code.add(total, both)

    def steps(count: int) -> None:
        for position in range(count * width):
            word, column = load(position, count * width), position % width
            if twins:
                code.shift(LSR, _SPARE, word, 8)
                code.ands(_SPARE, _MASK)
                code.ands(word, _MASK)
                multiply(totals[2 * column + 1], _SPARE)
            multiply(totals[column << twins], word)
            if column == width - 1:
                code.ldm(_INPUTS, [_PAIR])

    code.offset(_INPUTS, _INPUTS, -4 * (pairs + 1), _SPARE)
    for row, total in enumerate(totals):
        code.mov(total, load(row, group.rows))
    code.ldm(_INPUTS, [_PAIR])
    turn = unrolling(pairs, CORE.turn_words(job.dense) * (2 - twins) // width)
    steps(pairs % turn)
    top = len(code.code)
    steps(turn)
    if pairs > turn:
        code.cmp(_PAIR, 0)
        code.back_if(GE, top)
    code.adds(_PAIR, 1)


def _wide_layer(code: Thumb, job: Job) -> None:
    dense = job.dense
    inputs, weights = dense.k.distance(dense.x.words), dense.k.distance(dense.weights)
    steps, row_bytes = dense.x.pairs // 2, 4 * dense.x.pairs
    code.reserve(len(_SLOTS))
    places = {_END: inputs + steps * _STEP_BYTES, _BIASES: dense.k.distance(dense.bias)}
    for slot, distance in {**places, _OUT_SLOT: dense.k.distance(job.out)}.items():
        code.offset(_TEMP, 0, distance, _TEMP)
        code.poke(_TEMP, slot)
    code.offset(_WALK, 0, inputs, _TEMP)
    _store_excess(code, job)
    if _has_long_rows(job):
        code.constant(_TEMP, _row_gap(job))
        code.mov(_GAP, _TEMP)
    for group in _groups(job):
        to_rows = weights + group.first * row_bytes - inputs - _STEP_BYTES
        code.constant(_TEMP, abs(to_rows))
        if to_rows < 0:
            code.negate(_TEMP)
        code.poke(_TEMP, _TO_ROWS)
        if group.blocks > 1:
            code.constant(_COUNT, group.blocks)
        top = len(code.code)
        if group.blocks > 1:
            code.poke(_COUNT, _BLOCKS)
        _wide_block(code, job, group.rows)
        code.peek(_PAIR, _EXCESS)
        code.peek(_OUT, _OUT_SLOT)
        _finish(code, job, group.rows)
        code.poke(_OUT, _OUT_SLOT)
        if group.blocks > 1:
            code.peek(_WALK, _TO_ROWS)
            code.offset(_WALK, _WALK, group.rows * row_bytes, _TEMP)
            code.poke(_WALK, _TO_ROWS)
            code.peek(_COUNT, _BLOCKS)
            code.adds(_COUNT, -1)
            code.back_if(NE, top)
    code.reserve(-len(_SLOTS))


def _store_excess(code: Thumb, job: Job) -> None:
    """Minus what the weights' offset adds to every sum. _WALK is at the inputs."""
    total, low, *words = range(1, 7)

    def add_up(count: int) -> None:
        code.ldm(_WALK, words[:count])
        for word in words[:count]:
            code.sxth(low, word)
            code.shift(ASR, word, word, 16)
            code.minus(total, total, low)
            code.minus(total, total, word)

    turns, rest = divmod(job.dense.x.pairs, len(words))
    code.movs(total, 0)
    if rest:
        add_up(rest)
    if turns > 1:
        code.constant(_COUNT, turns)
    top = len(code.code)
    if turns:
        add_up(len(words))
    if turns > 1:
        code.adds(_COUNT, -1)
        code.back_if(NE, top)
    code.shift(LSL, total, total, job.dense.layer.weight_offset.bit_length() - 1)
    code.poke(total, _EXCESS)


def _wide_block(code: Thumb, job: Job, rows: int) -> None:
    steps, odd = divmod(job.dense.x.pairs, 2)
    code.peek(_WALK, _BIASES)
    code.ldm(_WALK, range(1, 1 + rows))
    code.poke(_WALK, _BIASES)
    for row, total in enumerate(_TOTALS[:rows]):
        code.mov(total, 1 + row)
    code.peek(_WALK, _END)
    code.offset(_WALK, _WALK, -steps * _STEP_BYTES, _TEMP)
    turn = unrolling(max(steps, 1), _WIDE_TURN if job.dense.layer.weights.size > _FEW else 1)

    def take(count: int) -> None:
        for _ in range(count):
            _wide_step(code, job, rows, words=2)
            if steps + odd > 1:
                code.peek(_WALK, _AT)

    take(steps % turn)
    top = len(code.code)
    take(min(turn, steps))
    if steps >= 2 * turn:
        code.peek(_TEMP, _END)
        code.compare(_WALK, _TEMP)
        code.back_if(NE, top)
    if odd:
        _wide_step(code, job, rows, words=1)


def _wide_step(code: Thumb, job: Job, rows: int, words: int) -> None:
    """A word w = w0 + (w1 << 16) needs no mask, as the sums may wrap:

    w * x0 + (w >> 16) * (x1 - (x0 << 16)) = w0 * x0 + w1 * x1
    """
    code.ldm(_WALK, _WORDS)
    if words == 2 and job.dense.x.pairs > 2:
        code.poke(_WALK, _AT)
    code.peek(_TEMP, _TO_ROWS)
    code.add(_WALK, _TEMP)
    used = list(zip(_WORDS[:words], _FACTORS, strict=False))
    for pair, (first, second) in used:
        code.shift(LSL, _TEMP, pair, 16)
        code.sxth(first, pair)
        code.shift(ASR, second, pair, 16)
        code.minus(second, second, _TEMP)
    for row, total in enumerate(_TOTALS[:rows]):
        if row and _has_long_rows(job):
            code.add(_WALK, _GAP)
        elif row and _row_gap(job):
            code.adds(_WALK, _row_gap(job))
        code.ldm(_WALK, _WORDS)
        for word, (first, second) in used:
            code.shift(LSR, _TEMP, word, 16)
            code.muls(word, first)
            code.muls(_TEMP, second)
            code.add(total, word)
            code.add(total, _TEMP)


def _finish(code: Thumb, job: Job, rows: int) -> None:
    """Add _PAIR to each sum, and store it or its output."""
    layer, size = job.dense.layer, job.out.type.size
    in_register = job.relu and layer.high > _LARGEST_IMMEDIATE
    if in_register:
        code.constant(_HIGH, layer.high)
    for row, total in enumerate(_TOTALS[:rows]):
        code.mov(_SPARE, total)
        code.add(_SPARE, _PAIR)
        if job.relu:
            code.shift(ASR, _SPARE, _SPARE, layer.shift)
            code.skip_if(PL)
            code.movs(_SPARE, 0)
            if in_register:
                code.compare(_SPARE, _HIGH)
                code.skip_if(LE)
                code.mov(_SPARE, _HIGH)
            else:
                code.cmp(_SPARE, layer.high)
                code.skip_if(LE)
                code.movs(_SPARE, layer.high)
        code.store(size, _SPARE, _OUT, size * (row ^ job.swapped))
    code.adds(_OUT, size * rows)
