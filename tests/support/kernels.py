"""Playing a list of calls to a kernel, under Unicorn or qemu-xtensa, or on real MicroPython.

A call is (op, data), with data None, an array or a bytearray; on MicroPython also a list or tuple.
Each player gives (results, final state), and changes the data in place as the kernel did.
"""

import ast
import base64
import tempfile
from array import array

from microdelta_firmware.compiler.build import build_kernel
from microdelta_firmware.compiler.emulator.machine import CORES
from microdelta_firmware.compiler.emulator.runner import Runner
from microdelta_firmware.compiler.micropython.mpy import unwrap_code
from microdelta_firmware.compiler.targets import TARGETS
from microdelta_firmware.model.state import initial_state
from support.boards import power_on
from support.repl import run
from support.xtensa_machine import WITH_MAC16, WITHOUT_MAC16, qemu_machine
from udelta import ops

# The board that runs each target which is not among the CORES.
ON_BOARDS = {"x64": "sim", "bytecode": "m3", "viper-armv6m": "m0", "viper-rv32imc": "rv32"}
EVERY_TARGET = (*CORES, *ON_BOARDS)
# For slow tests. The rest share their loops, or their source, with one of these.
OWN_LOOPS = ("m0", "m4", "rv32", "esp32")
MAIN_TARGETS = (*OWN_LOOPS, "x64", "bytecode", "viper-armv6m")
UNDER_QEMU = {"esp32": WITH_MAC16, "esp32-psram": WITH_MAC16, "esp32s2": WITHOUT_MAC16}

_BOARD_SIDE = """
from array import array
from binascii import a2b_base64 as decode, b2a_base64 as encode
with open("kernel.mpy", "wb") as file:
    file.write(decode({module!r}))
from kernel import run
memory = bytearray({kernel.memory_bytes})
for at, text in {contents!r}:
    part = decode(text)
    memory[at : at + len(part)] = part
run(memory, {ops.PREPARE}, None)
buffers = {{}}
def call(op, number, typecode, value):
    if number not in buffers:
        if typecode:
            value = decode(value)
            value = bytearray(value) if typecode == "*" else array(typecode, value)
        buffers[number] = value
    print(run(memory, op, buffers[number]))
"""


def play(target, network, calls, state=None):
    kernel = build_kernel(network, TARGETS[target])
    state = initial_state(network) if state is None else state
    if target in UNDER_QEMU:
        with qemu_machine(UNDER_QEMU[target], unwrap_code(kernel.module)) as machine:
            return play_to(Runner(kernel, state, machine), calls)
    if target in CORES:
        return play_to(Runner(kernel, state), calls)
    with tempfile.TemporaryDirectory() as flash, power_on(ON_BOARDS[target], flash) as port:
        return play_on_board(port, kernel, calls, state)


def play_to(runner, calls):
    return [runner.run(*call) for call in calls], runner.state


def play_on_board(port, kernel, calls, state, module=None):
    def text(data):
        return base64.b64encode(data).decode()

    contents = [(kernel.image_offset, text(kernel.image)), (kernel.state_offset, text(state))]
    module = text(module or kernel.module)
    run(port, _BOARD_SIDE.format(module=module, kernel=kernel, contents=contents, ops=ops))
    numbers, written, lines = {}, {}, []
    for op, data in calls:
        number = numbers.setdefault(id(data), len(numbers))
        if isinstance(data, array | bytearray):
            lines.append(f"call{op, number, getattr(data, 'typecode', '*'), text(data)}")
            if not op & ops.TAKES_ROW:
                written[number] = data
            else:
                lines[-1] += f"; del buffers[{number}]"
        else:
            lines.append(f"call{op, number, '', data}")
    results = []
    for start in range(0, len(lines), 50):
        results += map(int, run(port, "\n".join(lines[start : start + 50]), timeout=60).split())
    span = f"{kernel.state_offset}:{kernel.state_offset + kernel.state_bytes}"
    wanted = f"[memory[{span}]] + [buffers[n] for n in {list(written)}]"
    final, *buffers = ast.literal_eval(run(port, f"print([encode(b) for b in {wanted}])"))
    for data, new in zip(written.values(), buffers, strict=True):
        memoryview(data).cast("B")[:] = base64.b64decode(new)
    return results, base64.b64decode(final)
