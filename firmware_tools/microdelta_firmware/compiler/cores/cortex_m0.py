"""The Cortex-M0+. LLVM would neither load with `ldm` nor keep sums in r8 and up, so 8-bit layers
have a routine.
"""

from collections.abc import Sequence

from microdelta_firmware.compiler.cores.native import Counting, NativeCore, Timing
from microdelta_firmware.compiler.emit.machine_code import Processor
from microdelta_firmware.compiler.emit.thumb import ASR, GE, LE, LR, LSL, LSR, NE, PC, PL, Thumb
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.job import Job
from microdelta_firmware.compiler.kernel.loops import unrolling
from microdelta_firmware.compiler.kernel.packing import LOW_BYTES, Group
from microdelta_firmware.model.network import Network

_WEIGHTS, _INPUTS, _PAIR, _MASK, _SPARE = range(5)
_OUT, _COUNT = 6, 7  # between blocks; on the stack during one
_TOTALS = (12, LR, 8, 9, 10, 11)
_MAX_INPUTS = 1024  # whose sum fits the halves of a word


class CortexM0(NativeCore):
    def has_routine(self, network: Network, dense: Dense) -> bool:
        return dense.x.narrow and len(network.inputs) <= _MAX_INPUTS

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
    wide_rows=2,
    unroll=(12, 12),
    spread=(1024, 1024),
    reach=64,
)


def _routine(jobs: Sequence[Job]) -> bytes:
    code = Thumb()
    rows = max(group.rows for job in jobs for group in job.packing.groups)
    saved = dict(zip(range(4, 8), _TOTALS[2:rows], strict=False))
    code.push([4, 5, 6, 7, LR])
    for low, high in saved.items():
        code.mov(low, high)
    code.push([0, *saved])
    for number, job in enumerate(jobs):
        if number:
            code.peek(0)
        _layer(code, job)
    code.pop([0, *saved])
    for low, high in saved.items():
        code.mov(high, low)
    code.pop([4, 5, 6, 7, PC])
    return bytes(code.code)


def _layer(code: Thumb, job: Job) -> None:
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


def _finish(code: Thumb, job: Job, rows: int) -> None:
    layer = job.dense.layer
    size = job.out.type.size
    for row, total in enumerate(_TOTALS[:rows]):
        code.mov(_SPARE, total)
        code.add(_SPARE, _PAIR)
        if job.relu:
            code.shift(ASR, _SPARE, _SPARE, layer.shift)
            code.skip_if(PL)
            code.movs(_SPARE, 0)
            code.cmp(_SPARE, layer.high)
            code.skip_if(LE)
            code.movs(_SPARE, layer.high)
        code.store(size, _SPARE, _OUT, size * (row ^ job.relu))
    code.adds(_OUT, size * rows)
