"""The two files: a kernel, its constants and the calls, around the user's names as text."""

import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from string import Template

import numpy as np

from microdelta_firmware.compiler.c.calls import Call, model_calls, state_calls
from microdelta_firmware.compiler.cores import c
from microdelta_firmware.compiler.emit.c import c_text
from microdelta_firmware.compiler.kernel.missing import Missing
from microdelta_firmware.compiler.kernel.operations import describe
from microdelta_firmware.model.network import Network
from udelta import ops
from udelta.slots import encode

MARK = "written by `microdelta export --c`"

_WIDTH = 100
_CRC_BYTES = 4
_REFUSALS = {
    "WRONG_LENGTH": (ops.WRONG_LENGTH, "a recording that is too short or too long"),
    "NOT_A_NUMBER": (ops.NOT_A_NUMBER, "a NaN"),
    "MISSING": (ops.MISSING, "a value that training was told means no reading"),
    "NO_ANSWER": (ops.NO_ANSWER, "there is no window yet, or the sensor is at rest"),
    "NO_SUCH_LABEL": (ops.NO_ANSWER - 1, "neither in use nor the next spare one"),
    "NOT_A_STATE": (ops.NO_ANSWER - 2, "damaged, or saved by another model"),
}
# NAME.h would hide a standard header, or NAME_t clash with a standard type.
_TAKEN = re.compile(
    r"u?int(\d+|ptr|max|_(least|fast)\d+)|s?size|ptrdiff|w(char|int|ctype)|char\d+|nullptr|max_align"
    r"|(sig|mb)?(set|state)|float|double|l*div|time|timer|clock|clockid|off|fpos|mode|key|dev|ino"
    r"|[pug]?id|assert|complex|ctype|errno|error|fenv|features|inttypes|limits|locale|math|memory"
    r"|setjmp|signal|std\w+|strings?|threads|unistd|arduino|wire|spi|eeprom|print|stream|binary",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class CFiles:
    header: str
    source: str
    ram_bytes: int  # of a NAME_t
    constant_bytes: int  # in flash, beside the code


def c_name(name: str) -> str:
    """The nearest name that can start every identifier and name the two files."""
    plain = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:40].rstrip("_") or "model"
    if _TAKEN.fullmatch(plain):
        return f"{plain}_model"
    return f"model_{plain}" if plain[0].isdigit() else plain


def saved_header(identity: str) -> bytes:
    """Of the record (see udelta/slots.py) that NAME_save writes."""
    return json.dumps({"model": identity}).encode()


def c_files(
    name: str,
    network: Network,
    state: bytes,
    identity: str,
    missing: Missing,
    texts: Mapping[str, Sequence[str]],
) -> CFiles:
    """`name` is from `c_name`. Each of `texts` becomes an array NAME_KEY of strings."""
    program = describe(network, c.CORE, wraps=True, missing=missing)
    ram_bytes = max(program.lay_out() - program.state.start, 4)
    prefix = b"".join(encode(1, saved_header(identity), [state])[:2])
    calls = state_calls(network, len(prefix), len(state)) + model_calls(network, program.operations)
    counts = {
        "INPUTS": (len(network.front.reading), "values in a reading"),
        "OUTPUTS": (network.head.outputs + network.spare_outputs, "targets, or most labels"),
        "VALUES": (len(network.inputs), "that the network is given: inputs, or features"),
    }
    tables = []
    if network.learns:
        counts["SAVED_BYTES"] = (len(prefix) + len(state) + _CRC_BYTES, "of a saved state")
        tables.append(f"static const uint32_t start[] = {{{_words(state)}}};")
        tables.append(f"static const uint8_t saved_prefix[] = {{{_listed(list(prefix))}}};")
    arrays = {f"const char *const {name}_{key}[{len(each)}]": each for key, each in texts.items()}
    tables += [
        f"{array} = {{\n" + "".join(f"    {_string(text)},\n" for text in each) + "};"
        for array, each in arrays.items()
    ]

    def filled(template: str, **more: object) -> str:
        return Template(template).substitute(more, name=name)

    header = filled(
        _template("header.h.in"),
        words=ram_bytes // 4,
        constants="\n\n".join(_defined(name, each) for each in (counts, _REFUSALS)),
        declarations="\n".join(f"extern {array};" for array in arrays)
        + "".join(f"\n\n{_comment(filled(c.comment))}\n{filled(c.signature)};" for c in calls),
    )
    source = filled(
        _template("source.c.in"),
        image=_words(bytes(program.image)),
        kernel=c_text(program),
        entry=program.functions[-1].name,
        definitions="\n\n".join([*tables, *(filled(_definition(call)) for call in calls)]),
    )
    return CFiles(header, source, ram_bytes, len(program.image) + len(state))


def _template(file: str) -> str:
    return resources.files(__package__).joinpath(file).read_text(encoding="ascii")


def _defined(name: str, constants: Mapping[str, tuple[int, str]]) -> str:
    return "\n".join(
        f"#define {name}_{key} {value if value >= 0 else f'({value})'} /* {meaning} */"
        for key, (value, meaning) in constants.items()
    )


def _comment(text: str) -> str:
    return textwrap.fill(f"/* {text} */", _WIDTH, subsequent_indent=" * ")


def _definition(call: Call) -> str:
    return f"{call.signature} {{\n{textwrap.indent(call.body, '    ')}\n}}"


def _words(data: bytes) -> str:
    words = np.frombuffer(data + bytes(-len(data) % 4), "<u4").tolist()
    return _listed([f"{word:#010x}" for word in words or [0]])


def _listed(items: Sequence[object]) -> str:
    rows = (items[start : start + 8] for start in range(0, len(items), 8))
    return "".join(f"\n    {', '.join(map(str, row))}," for row in rows) + "\n"


def _string(text: str) -> str:
    """In UTF-8, with all that is not plainly harmless as octal. Users' text is never a comment."""
    escaped = (
        chr(byte) if re.fullmatch(rb"[\w .,:;=+()<>%-]", bytes([byte])) else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return f'"{"".join(escaped)}"'
