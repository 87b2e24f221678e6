"""The ESP32 and ESP32-S3, whose MAC16 multiplies, adds and loads in one instruction.

A layer's weights stream through m0 and m1, and its inputs through m2 and m3. Of the two products
of a word, the first loads the next inputs and the second loads weights.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from microdelta_firmware.compiler.cores import esp32s2
from microdelta_firmware.compiler.emit.xtensa.assembler import Assembler
from microdelta_firmware.compiler.emit.xtensa.encoding import (
    ACCLO,
    HIGH_HIGH,
    HIGH_LOW,
    LOW_LOW,
    form_for,
)
from microdelta_firmware.compiler.emit.xtensa.translate import FIRST_ARGUMENT
from microdelta_firmware.compiler.ir import View
from microdelta_firmware.compiler.kernel.dense import Dense
from microdelta_firmware.compiler.kernel.job import Job
from microdelta_firmware.compiler.kernel.packing import Packing, SignedPacking
from microdelta_firmware.model.layer import SIGNED_OFFSET
from microdelta_firmware.model.network import Network

# All the registers that a routine may change.
_COUNT, _TURNS, _TOP, _ZERO, _SUM = range(5, FIRST_ARGUMENT)
_WORK, _WEIGHTS, _INPUTS, _FIRST_INPUTS, _OUT, _LAST_PAIR = range(FIRST_ARGUMENT, 16)
_EXCESS, _BIASES = _WORK, _LAST_PAIR  # in a 16-bit layer
_M2 = 2
_PERIOD = 4  # instructions, after which the products use the same registers again
_WRITTEN_OUT_PAIRS = 16  # two such rows fit in a LOOP's 256 bytes

Instruction = tuple[str, *tuple[int, ...]]


class _SingleRows(SignedPacking):
    slack = 3  # the loads run ahead, by a bias and two words of weights


class Esp32(esp32s2.Xtensa):
    def packing(self, network: Network, index: int) -> Packing | None:
        if network.layers[index].bits == 8 and not self.wants_twins(network, index):
            return _SingleRows.of(network, index, most_rows=1, twins=False)
        return super().packing(network, index)

    def is_narrow(self, network: Network, index: int) -> bool:
        """Only for the portable loops, which do a layer too large for two bytes a weight."""
        return super().is_narrow(network, index) and self.wants_twins(network, index)

    def has_routine(self, network: Network, dense: Dense) -> bool:
        """MAC16 is signed, so weights that are read with their offset must stay under 2^15."""
        if dense.packing:
            return isinstance(dense.packing, _SingleRows)
        return dense.layer.bits == 16 and dense.layer.weight_offset == SIGNED_OFFSET

    def assemble(self, jobs: Sequence[Job]) -> bytes:
        code = Assembler(self.fenced)
        if any(job.relu for job in jobs):
            code.put("movi", _ZERO, 0)
        for job in jobs:
            (_PackedLayer if job.dense.packing else _WideLayer)(code, job).write()
        code.put("ret")
        return code.finish()[0]


CORE = Esp32(**vars(esp32s2.CORE))
# Before revision 3, an ESP32's cache can lose a store to external RAM that no barrier follows.
WITH_PSRAM = replace(CORE, fenced=True, counting=None)


class _Layer(ABC):
    """Two rows to a turn, which brings the registers round and fills a word of outputs."""

    def __init__(self, code: Assembler, job: Job) -> None:
        self._code, self._job, self._pairs = code, job, job.dense.x.pairs
        self._ahead = min(self._pairs, 2)  # words of weights that are loaded before their turn
        self._inputs = job.dense.k.distance(job.dense.x.words)
        # The products that repeat, less two that can go before the loop to align it.
        repeating = 2 * (self._pairs - 2) - 2
        self._turns = repeating // _PERIOD if self._pairs > _WRITTEN_OUT_PAIRS else 0

    @abstractmethod
    def _start(self) -> None:
        """Leave the first bias in the accumulator, and the first words in their registers."""

    @abstractmethod
    def _step(self, row: int, pair: int) -> list[Instruction]:
        """The two products of a word of weights. A row's steps leave the next bias in _SUM."""

    def _next_turn(self) -> None:
        self._code.put("addi", _OUT, _OUT, 2 * self._job.out.type.size)

    def write(self) -> None:
        job = self._job
        turns, odd = divmod(job.dense.trained, 2)
        self._point(_OUT, job.out)
        self._start()
        if job.relu:
            self._constant(_TOP, job.dense.layer.high)
        if self._turns:
            self._constant(_TURNS, self._turns)
        if turns > 1:
            with self._branching(turns) if self._turns else self._looping(turns):  # no nested LOOP
                self._row(0)
                self._row(1)
                self._next_turn()
        for row in range(odd if turns > 1 else job.dense.trained):
            self._row(row)

    def _row(self, row: int) -> None:
        code, job = self._code, self._job
        steps = [each for pair in range(self._pairs) for each in self._step(row, pair)]
        if self._turns:
            before = next(count for count in range(3) if _loop_starts_well(code.size + 3 * count))
            self._put(steps[:before])
            with self._loop(_TURNS):
                self._put(steps[before : before + _PERIOD])
            steps = steps[before + _PERIOD * self._turns :]
        self._put(steps)
        code.put("xsr", _SUM, ACCLO)  # this row's sum, for the next row's bias
        if job.relu:
            code.put("srai", _SUM, _SUM, job.dense.layer.shift)
            code.put("max", _SUM, _SUM, _ZERO)
            code.put("min", _SUM, _SUM, _TOP)
            code.put("s16i", _SUM, _OUT, 2 * (row ^ job.swapped))
        else:
            code.put("s32i", _SUM, _OUT, 4 * row)

    @contextmanager
    def _loop(self, count: int) -> Iterator[None]:
        end = self._code.new_label()
        self._code.refer("loop", count, label=end)
        yield
        self._code.mark(end)

    def _looping(self, turns: int) -> AbstractContextManager[None]:
        self._constant(_COUNT, turns)
        if not _loop_starts_well(self._code.size):
            self._code.put("nop")
        return self._loop(_COUNT)

    @contextmanager
    def _branching(self, turns: int) -> Iterator[None]:
        code, top = self._code, self._code.new_label()
        self._constant(_COUNT, turns)
        code.mark(top)
        yield
        code.put("addi", _COUNT, _COUNT, -1)
        code.refer("bnez", _COUNT, label=top, short=False)

    def _point(self, register: int, view: View, less: int = 0) -> None:
        self._code.offset(register, _WORK, self._job.dense.k.distance(view) - less)

    def _constant(self, to: int, value: int) -> None:
        low = value if form_for("movi", (to, value)) else value % 128
        self._code.put("movi", to, low)
        self._code.offset(to, to, value - low)

    def _load_weights(self) -> None:
        for register in range(self._ahead):
            self._code.put("ldinc", register, _WEIGHTS)  # it moves on 4 bytes, then loads

    def _put(self, steps: list[Instruction]) -> None:
        for step in steps:
            self._code.put(*step)


class _PackedLayer(_Layer):
    """8 bits. The last pair of inputs stays in a register, which frees one load in each row to
    step over the next row's bias."""

    def _start(self) -> None:
        code, last = self._code, self._inputs + 4 * (self._pairs - 1)
        self._point(_WEIGHTS, self._job.dense.packed)
        code.put("l32i", _SUM, _WEIGHTS, 0)
        self._load_weights()
        code.put("wsr", _SUM, ACCLO)
        if self._pairs > 1:
            code.offset(_INPUTS, _WORK, self._inputs - 4)
            if self._pairs > 2:
                code.put("mov", _FIRST_INPUTS, _INPUTS)
            code.put("ldinc", _M2, _INPUTS)
        if form_for("l32i", (_LAST_PAIR, _WORK, last)):
            code.put("l32i", _LAST_PAIR, _WORK, last)
        else:
            code.offset(_LAST_PAIR, _WORK, last)
            code.put("l32i", _LAST_PAIR, _LAST_PAIR, 0)

    def _step(self, row: int, pair: int) -> list[Instruction]:
        pairs, held = self._pairs, pair == self._pairs - 1
        weights = (row * pairs + pair) % self._ahead
        name, inputs = ("mula.da.ldinc", _LAST_PAIR) if held else ("mula.dd.ldinc", _M2 + pair % 2)
        first, free = (name, LOW_LOW, weights, inputs), _M2 + (pair + 1) % 2
        steps: list[Instruction]
        if pair + self._ahead == pairs:
            steps = [(*first, free, _WEIGHTS), ("l32i", _SUM, _WEIGHTS, 0)]
            if pairs > 2:
                steps.append(("mov", _INPUTS, _FIRST_INPUTS))
        elif pairs > 2:
            steps = [(*first, _M2 if held else free, _INPUTS)]
        else:  # the only other pair never leaves m2
            steps = [("mula.da", LOW_LOW, weights, inputs)]
        return [*steps, (name, HIGH_HIGH, weights, inputs, weights, _WEIGHTS)]


class _WideLayer(_Layer):
    """16 bits, read where they are. What their offset adds to a sum comes off each bias.

    That excess takes the place of _WORK, which is found again from _OUT.
    """

    def write(self) -> None:
        super().write()
        job, turns = self._job, self._job.dense.trained // 2
        moved = 2 * turns * job.out.type.size if turns > 1 else 0
        self._code.offset(_WORK, _OUT, -(job.dense.k.distance(job.out) + moved))

    def _start(self) -> None:
        code, dense = self._code, self._job.dense
        self._point(_WEIGHTS, dense.weights, less=4)
        self._point(_BIASES, dense.bias)
        self._point(_FIRST_INPUTS, dense.x.words, less=4)
        self._find_excess()
        self._put([*self._bias(0), ("wsr", _SUM, ACCLO), ("mov", _INPUTS, _FIRST_INPUTS)])
        self._load_weights()
        code.put("ldinc", _M2, _INPUTS)

    def _find_excess(self) -> None:
        code = self._code
        code.put("movi", _EXCESS, 0)
        code.put("wsr", _EXCESS, ACCLO)
        code.offset(_EXCESS, _EXCESS, SIGNED_OFFSET)
        code.put("mov", _INPUTS, _FIRST_INPUTS)
        code.put("ldinc", 0, _INPUTS)
        with self._looping(self._pairs):
            code.put("mula.da", LOW_LOW, 0, _EXCESS)
            code.put("mula.da.ldinc", HIGH_LOW, 0, _EXCESS, 0, _INPUTS)
        code.put("xsr", _EXCESS, ACCLO)

    def _bias(self, row: int) -> list[Instruction]:
        return [("l32i", _SUM, _BIASES, 4 * row), ("sub", _SUM, _SUM, _EXCESS)]

    def _step(self, row: int, pair: int) -> list[Instruction]:
        count = row * self._pairs + pair
        weights, inputs, free = count % self._ahead, _M2 + count % 2, _M2 + (count + 1) % 2
        steps: list[Instruction] = [
            ("mula.dd.ldinc", LOW_LOW, weights, inputs, free, _INPUTS),
            ("mula.dd.ldinc", HIGH_HIGH, weights, inputs, weights, _WEIGHTS),
        ]
        if pair == self._pairs - 1:
            return [*self._bias(row + 1), ("mov", _INPUTS, _FIRST_INPUTS), *steps]
        return steps

    def _next_turn(self) -> None:
        super()._next_turn()
        self._code.put("addi", _BIASES, _BIASES, 8)


def _loop_starts_well(at: int) -> bool:
    """The three bytes that follow a LOOP at this address must lie within one word."""
    return (at + 3) % 4 < 2
