"""Which class a label means. The host runs this module too, so both ends always agree."""

from collections.abc import Sequence
from typing import Any

MAX_LABEL = 200  # characters

# MicroPython's lower() knows only ASCII. For Latin, Greek, Cyrillic and Armenian capitals:
# the first, the last, the step between them, and the distance to the small letter.
_CAPITALS = (
    (0x41, 0x5A, 1, 32),
    (0xC0, 0xD6, 1, 32),
    (0xD8, 0xDE, 1, 32),
    (0x100, 0x12E, 2, 1),
    (0x132, 0x136, 2, 1),
    (0x139, 0x147, 2, 1),
    (0x14A, 0x176, 2, 1),
    (0x178, 0x178, 1, -121),
    (0x179, 0x17D, 2, 1),
    (0x218, 0x21A, 2, 1),
    (0x386, 0x386, 1, 38),
    (0x388, 0x38A, 1, 37),
    (0x38C, 0x38C, 1, 64),
    (0x38E, 0x38F, 1, 63),
    (0x391, 0x3AB, 1, 32),
    (0x3C2, 0x3C2, 1, 1),
    (0x400, 0x40F, 1, 80),
    (0x410, 0x42F, 1, 32),
    (0x490, 0x4BE, 2, 1),
    (0x531, 0x556, 1, 48),
    (0x1EA0, 0x1EF8, 2, 1),
)


def find_label(labels: Sequence[int | str], label: Any) -> tuple[int, int | str]:
    """(class number, label as the model keeps it). A new label's number is len(labels).

    8, 8.0 and "8" are one label, and so are those that differ only in case or outer spaces.
    """
    if isinstance(label, float) and label % 1 == 0:
        label = int(label)
    if not isinstance(label, (int, float, str, bool)) or label != label:
        raise ValueError("A label must be a string or a number, not %r." % (label,))
    text = str(label).strip(" \t\r\n")
    if not 0 < len(text) <= MAX_LABEL:
        raise ValueError("A label must have 1 to %d characters." % MAX_LABEL)
    key = _fold(text)
    for number, known in enumerate(labels):
        if known == label or _fold(str(known)) == key:
            return number, known
    digits = text[1:] if text[0] == "-" else text
    whole = digits and not digits.strip("0123456789") and str(int(text)) == text
    return len(labels), int(text) if whole and isinstance(labels[0], int) else text


def _fold(text: str) -> str:
    letters = []
    for letter in text.replace("ß", "ss"):
        code = ord(letter)
        for first, last, step, distance in _CAPITALS:
            if code <= last:
                if code >= first and (code - first) % step == 0:
                    code += distance
                break
        letters.append(chr(code))
    return "".join(letters)
