"""Our own best C (in c/), built around one model's weights and counted as our kernels are.

It is built with each of a core's tunings, and the cheapest counts. Every result is checked
against NumPy.
"""

import io
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np
from elftools.elf.elffile import ELFFile

from microdelta_firmware.compiler.emulator.machine import load_machine
from microdelta_firmware.compiler.emulator.unicorn_machine import CODE
from microdelta_firmware.model import tables
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.rules.backprop import GAIN_BITS

SOURCES = Path(__file__).with_name("c")
RAM_BYTES = 1 << 17
COMPILERS = {
    "m0": "arm-none-eabi-gcc -mthumb -mcpu=cortex-m0plus",
    "m4": "arm-none-eabi-gcc -mthumb -mcpu=cortex-m4 -mfloat-abi=soft",
    "rv32": "riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 -mno-relax -msmall-data-limit=0",
}
FLAGS = "-ffreestanding -nostdlib -fwrapv -fno-schedule-insns -Wl,-e,step"
REACH = {"m0": 32, "m4": 2048, "rv32": 1024}  # halves that a load's own offset spans
# GCC otherwise moves loads away from their runs, and spills.
AS_WRITTEN = (
    "-O2 -fno-schedule-insns2 -fno-tree-ter -fno-move-loop-invariants -fno-tree-loop-im "
    "-fno-ivopts -fno-tree-pre"
)
# Flags; rows to a block, steps to a run, and turns written out of the loops over rows.
TUNINGS = {
    "m0": [("-O2", 2, 16, 1), ("-O3", 2, 16, 8)],
    "m4": [("-O2", 5, 32, 1), ("-O2", 4, 32, 8), (AS_WRITTEN, 5, 32, 1), (AS_WRITTEN, 4, 32, 8)],
    "rv32": [("-O2", 16, 32, 1), ("-O3", 8, 32, 8)],
}


@dataclass(frozen=True)
class Layer:
    """A layer of ours as C has it: whole 16-bit weights, and a constant rate of the same size."""

    weights: np.ndarray
    bias: np.ndarray
    shift: int
    back_shift: int  # of the errors that it is given from the next layer
    rate: int
    rate_shift: int
    move_shift: int
    bias_gain: int


def counted(core: str, network: Network, x: np.ndarray, labels: np.ndarray) -> tuple[int, int]:
    """The mean cost of an inference, and of a learning step, on these scaled rows."""
    layers = _layers(network, x)
    costs = [_Built(core, network, layers, tuning).count(x, labels) for tuning in TUNINGS[core]]
    return min(cost[0] for cost in costs), min(cost[1] for cost in costs)


def _layers(network: Network, x: np.ndarray) -> list[Layer]:
    gradient, layers = network.rule.gradient, []
    for index, (layer, step) in enumerate(
        zip(network.layers, gradient.normalised.layers, strict=True)
    ):
        rows, dropped = network.shape[index + 1], layer.dropped_bits
        weights = layer.weights[:rows] - (1 << dropped) // 2
        bias = layer.bias[:rows] << dropped
        energy = step.least_energy + np.square(x >> step.coarse).sum(axis=1).mean()
        rate = min(round(17 * step.gain / energy), 1 << GAIN_BITS)
        back = (*gradient.error_shifts, 0)[index] + dropped
        shifts = layer.shift + dropped, back, rate, step.shift, step.coarse
        layers.append(Layer(weights, bias, *shifts, step.bias_gain << dropped))
        x = np.clip((x @ weights.T + bias) >> layers[-1].shift, 0, layer.high)
    return layers


class _Built:
    def __init__(self, core: str, network: Network, layers: list[Layer], tuning: tuple) -> None:
        self.layers, self.high = layers, network.layers[0].high
        ram = load_machine(core, b"").allocate(RAM_BYTES)
        flags, *numbers = tuning
        names = "REACH", "ROWS", "STEPS", "ROW_UNROLL"
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model.h").write_text(self._header())
            command = [*COMPILERS[core].split(), *FLAGS.split(), *flags.split(), f"-I{folder}"]
            command += [
                f"-D{name}={value}"
                for name, value in zip(names, [REACH[core], *numbers], strict=True)
            ]
            command += [f"-Wl,-Ttext={CODE:#x},-Tdata={ram:#x}", SOURCES / "network.c"]
            subprocess.run([*command, "-o", f"{folder}/built"], check=True, timeout=300)
            elf = ELFFile(io.BytesIO(Path(folder, "built").read_bytes()))
        symbols = elf.get_section_by_name(".symtab").iter_symbols()
        self.at = {symbol.name: symbol["st_value"] & ~1 for symbol in symbols}
        self.machine = load_machine(core, elf.get_section_by_name(".text").data())
        self.machine.allocate(RAM_BYTES)
        self._write("halving", tables.HALVING, "<i2")

    def count(self, x: np.ndarray, labels: np.ndarray) -> tuple[int, int]:
        forward, step = [], []
        for row, label in zip(x, labels.tolist(), strict=True):
            for index, layer in enumerate(self.layers):
                self._write(f"w{index}", layer.weights, "<i2")
                self._write(f"b{index}", layer.bias, "<i4")
            self._write("x0", row, "<i2")
            forward.append(self._cost("forward"))
            step.append(self._cost("step", label))
            self._check(row, label)
        return round(mean(forward)), round(mean(step))

    def _check(self, row: np.ndarray, label: int) -> None:
        """The sums exactly. Each weight to within a step of d, which the softmax's tables move."""
        seen, last = [row], self.layers[-1]
        for layer in self.layers:
            total = layer.weights @ seen[-1] + layer.bias
            seen.append(np.clip(total >> layer.shift, 0, self.high))
        assert np.array_equal(self._read("sums", total, "<i4"), total)
        odds = 2.0 ** -(((total.max() - total) >> last.shift) / len(tables.HALVING))
        wanted = -odds / odds.sum() * tables.ONE
        wanted[label] -= wanted.sum()
        error = self._read(f"e{len(self.layers) - 1}", total, "<i4")
        assert np.abs(error - wanted).max() < tables.ONE / 100
        for index, layer in reversed(list(enumerate(self.layers))):
            x, taken = seen[index], np.abs(error) > 0
            if layer is not last and len(x) >= 8:
                taken = np.abs(error) > np.bitwise_or.reduce(np.abs(error)) >> 3
            d = taken * ((error * layer.rate + (1 << layer.rate_shift) // 2) >> layer.rate_shift)
            moved = layer.weights + (np.outer(d, x) >> layer.move_shift)
            assert np.array_equal(self._read(f"w{index}", moved, "<i2"), moved)
            error = (x != 0) * ((error @ layer.weights) >> self.layers[index - 1].back_shift)

    def _header(self) -> str:
        arrays, forward, backward, move = ["int16_t halving[32] = {1};"], [], [], []
        last, bits = len(self.layers) - 1, self.high.bit_length()
        for i, layer in enumerate(self.layers):
            rows, n = layer.weights.shape
            arrays.append(f"int16_t w{i}[{rows * n}] ALIGNED, x{i}[{n}] ALIGNED;")
            arrays.append(f"int32_t b{i}[{rows}], e{i}[{rows}];")
            out = "0, 0, 0" if i == last else f"x{i + 1}, {layer.shift}, {bits}"
            forward.append(f"layer({rows}, w{i}, b{i}, x{i}, {n}, {int(i > 0)}, {out});")
            if i:
                below = f"e{i - 1}, {self.layers[i - 1].back_shift}"
                backward.append(
                    f"int sizes{i - 1} = carry_back({rows}, w{i}, e{i}, x{i}, {n}, {below});"
                )
            sizes = "0, 0" if i == last else f"1, sizes{i}"
            rate = f"{layer.rate}, {layer.rate_shift}, {layer.move_shift}, {layer.bias_gain}"
            move.append(f"descend({rows}, w{i}, b{i}, e{i}, x{i}, {n}, {sizes}, {rate});")
        backward.append(f"softmax_errors(e{last}, label, {layer.shift});")
        defined = {
            "CLASSES": rows,
            "HIDDEN_BITS": bits,
            "FORWARD": " ".join(forward),
            "BACKWARD": " ".join(reversed(backward)),
            "MOVE": " ".join(move),
        }
        return "\n".join(
            [*arrays, *(f"#define {name} {text}" for name, text in defined.items()), ""]
        )

    def _cost(self, function: str, *arguments: int) -> int:
        return self.machine.cost(lambda: self.machine.call(self.at[function] - CODE, *arguments))

    def _write(self, name: str, values: np.ndarray, dtype: str) -> None:
        self.machine.write(self.at[name], values.astype(dtype).tobytes())

    def _read(self, name: str, like: np.ndarray, dtype: str) -> np.ndarray:
        content = self.machine.read(self.at[name], like.size * np.dtype(dtype).itemsize)
        return np.frombuffer(content, dtype).reshape(like.shape).astype(np.int64)
