"""The functions that a C program calls. In their text, $name is the model's name."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from microdelta_firmware.compiler.kernel.fronts.windowed import MAX_GIVEN
from microdelta_firmware.model.network import Network
from udelta import ops
from udelta.checksum import SELF_CHECKED

_MODEL = "${name}_t *model"
_ROWS = {"": ("float", "f", 4), "_int16": ("int16_t", "h", 2)}  # by the end of a function's name


@dataclass(frozen=True)
class Call:
    comment: str
    returns: str
    name: str
    parameters: str  # after the model
    body: str

    @property
    def signature(self) -> str:
        return f"{self.returns} ${{name}}_{self.name}({_MODEL}{self.parameters})"


@dataclass(frozen=True)
class _Head:
    """How a head's answers and lessons look in C."""

    answer: str  # what `predict` gives, in words
    out: str = ""  # a parameter that takes the answer
    finish: str = ""  # statements that fill it
    lesson: str = ""  # what `learn` is told, in words
    wanted: str = ""  # the parameter that holds it
    aim: str = ""  # statements that take it
    number: str = ""  # what is added to the learning operation


def _run(op: int | str, data: str = "NULL, 0, 0") -> str:
    return f"run(model, {op}, {data})"


def _floats(name: str, count: str) -> str:
    return f"{name}, 'f', U(4) * ${{name}}_{count}"


def _checked(call: str) -> str:
    """Statements that return if the kernel refuses."""
    return f"result = {call};\nif (result < 0) return (int)result;\n"


_HEADS = {
    "classes": _Head(
        "Gives an index into ${name}_labels.",
        lesson="Its class is `label`. The index ${name}_classes(model) takes a spare output.",
        wanted=", int label",
        aim="if (label < 0 || label >= ${name}_OUTPUTS || label > ${name}_classes(model)) "
        "return ${name}_NO_SUCH_LABEL;\n",
        number=f" + ((uint32_t)label << {ops.ARGUMENT_SHIFT})",
    ),
    "quantities": _Head(
        "Writes ${name}_OUTPUTS values to `out`, and gives 0.",
        out=", float *out",
        finish=_checked(_run(ops.RESULT, _floats("out", "OUTPUTS"))),
        lesson="`wanted` has the ${name}_OUTPUTS values that are right for it.",
        wanted=", const float *wanted",
        aim=_checked(_run(ops.TARGET, _floats("wanted", "OUTPUTS"))),
    ),
    "one_class": _Head("Gives 1 for an anomaly, else 0.", lesson="It too is normal."),
}


def model_calls(network: Network, operations: Collection[int]) -> list[Call]:
    """`operations` are those that its kernel has."""
    head = _HEADS[network.head.TAG]
    calls = list((_window_calls if network.window else _row_calls)(network, head))
    return calls + [call for op, call in _detail_calls(network) if op in operations]


def _function(comment: str, name: str, parameters: str, steps: str) -> Call:
    return Call(comment, "int", name, parameters, f"int32_t result;\n{steps}return (int)result;")


def _row_calls(network: Network, head: _Head) -> Iterator[Call]:
    for suffix, (kind, code, size) in _ROWS.items():
        data = f"reading, '{code}', U({size}) * ${{name}}_INPUTS"
        given = f", const {kind} *reading"
        steps = _checked(_run(ops.PREDICT, data)) + head.finish
        yield _function(head.answer, f"predict{suffix}", given + head.out, steps)
        if network.learns:
            steps = head.aim + _checked(_run(ops.READ, data)) + _learn(head)
            comment = f"Learns one reading. {head.lesson}"
            yield _function(comment, f"learn{suffix}", given + head.wanted, steps)


def _window_calls(network: Network, head: _Head) -> Iterator[Call]:
    infer = _checked(_run(ops.INFER)) + head.finish
    moving = f"if (result != {ops.READY}) return ${{name}}_NO_ANSWER;\n"
    some = "if (result == 0) return ${name}_NO_ANSWER;\n"
    assert network.window is not None
    least = 2 if network.window.whole else network.window.length
    for suffix, (kind, code, size) in _ROWS.items():
        row = f"'{code}', U({size}) * ${{name}}_INPUTS"
        comment = (
            "Takes the next reading. Gives ${name}_NO_ANSWER until a hop or a gesture's end, and "
            f"then predicts. {head.answer}"
        )
        steps = _checked(_run(ops.PUSH, f"reading, {row}")) + moving + infer
        yield _function(comment, f"push{suffix}", f", const {kind} *reading{head.out}", steps)

        given = f", const {kind} *recording, uint32_t readings"
        whole = _run(
            f"{ops.READ} + (readings << {ops.ARGUMENT_SHIFT})", f"recording, {row} * readings"
        )
        read = (
            f"if (recording && (readings < {least} || readings > U({MAX_GIVEN}))) "
            "return ${name}_WRONG_LENGTH;\n"
        ) + _checked(f"recording ? {whole} : {_run(ops.WINDOW)}")
        comment = "For a recording of so many readings, or for the current window if it is NULL."
        yield _function(
            f"{comment} {head.answer}", f"predict{suffix}", given + head.out, read + moving + infer
        )
        if network.learns:
            comment = f"Learns a recording, or the current window if it is NULL. {head.lesson}"
            steps = head.aim + read + some + _learn(head)
            yield _function(comment, f"learn{suffix}", given + head.wanted, steps)


def _learn(head: _Head) -> str:
    return f"result = {_run(f'{ops.LEARN}{head.number}')};\n"


def _detail_calls(network: Network) -> Iterator[tuple[int, Call]]:
    """Each with the operation that it needs."""

    def share(op: int, name: str, comment: str) -> tuple[int, Call]:
        return op, Call(comment, "float", name, "", f"return fraction({_run(op)});")

    def whole(op: int, name: str, comment: str, test: str = "") -> tuple[int, Call]:
        return op, Call(comment, "int", name, "", f"return (int)({_run(op)}{test});")

    def row(op: int, name: str, comment: str, parameter: str, count: str) -> tuple[int, Call]:
        steps = f"result = {_run(op, _floats(parameter.split('*')[1], count))};\n"
        return op, _function(comment, name, f", {parameter}", steps)

    yield share(ops.CONFIDENCE, "confidence", "How sure the last prediction was, 0 to 1.")
    yield share(ops.SCORE, "score", "How strange the last reading was, with 1 at the threshold.")
    yield whole(ops.FAMILIAR, "familiar", "0 if the last reading was unlike anything learned.")
    yield whole(ops.WAITING, "ready", "1 once it has learned enough to raise alarms.", " == 0")
    yield whole(ops.UNUSUAL, "unusual", "Which of ${name}_values was farthest from normal.")
    yield whole(ops.RESTART, "restart", "Forgets the readings so far, as is due after a gap.")
    comment = "Writes the last prediction's probability of each of ${name}_OUTPUTS labels."
    yield row(ops.PROBABILITIES, "probabilities", comment, "float *out", "OUTPUTS")
    comment = "Writes the last window's ${name}_VALUES features. Gives 0 if there was none."
    yield row(ops.FEATURES, "features", comment, "float *out", "VALUES")
    comment = "Gives the measured outputs, in place of those that it predicted last."
    yield row(ops.OBSERVE, "observe", comment, "const float *measured", "OUTPUTS")


def state_calls(network: Network, saved_prefix: int, state_bytes: int) -> list[Call]:
    """`saved_prefix` is the count of bytes before the state in a saved one."""
    memory = "(uint8_t *)model->words"
    clear = (
        "volatile uint32_t *word = model->words + sizeof model->words / sizeof *model->words;\n"
        "while (word != model->words) *--word = 0;\n"
    )
    prepare = f"(void){_run(ops.PREPARE)};"
    start = f"copy({memory}, (const uint8_t *)start, {state_bytes});\n" * network.learns
    comment = "Makes `model` as it was exported. This comes before any other call."
    calls = [Call(comment, "void", "init", "", clear + start + prepare)]
    if network.head.TAG == "classes":
        count = "(int)model->words[1]" if network.learns else "(void)model, ${name}_OUTPUTS"
        calls.append(Call("How many labels are in use.", "int", "classes", "", f"return {count};"))
    if not network.learns:
        return calls
    end = saved_prefix + state_bytes
    save = f"""\
uint32_t crc;
int at;
copy(saved, saved_prefix, {saved_prefix});
copy(saved + {saved_prefix}, {memory}, {state_bytes});
crc = checksum(saved, {end});
for (at = 0; at < 4; at++) saved[{end} + at] = (uint8_t)(crc >> (8 * at));"""
    load = f"""\
size_t at;
if (size < ${{name}}_SAVED_BYTES) return ${{name}}_NOT_A_STATE;
for (at = 0; at < {saved_prefix}; at++) {{
    if (saved[at] != saved_prefix[at]) return ${{name}}_NOT_A_STATE;
}}
/* Bytes that are followed by their own CRC-32 always have this one. */
if (checksum(saved, ${{name}}_SAVED_BYTES) != U(0x{SELF_CHECKED:X})) return ${{name}}_NOT_A_STATE;
copy({memory}, saved + {saved_prefix}, {state_bytes});
{prepare}
return 0;"""
    return [
        *calls,
        Call("Samples learned since training.", "uint32_t", "steps", "", "return model->words[0];"),
        Call(
            "Writes all it has learned: ${name}_SAVED_BYTES.",
            "void",
            "save",
            ", uint8_t *saved",
            save,
        ),
        Call(
            "Takes back what ${name}_save wrote, unless that is damaged or another model's.",
            "int",
            "load",
            ", const uint8_t *saved, size_t size",
            load,
        ),
    ]
