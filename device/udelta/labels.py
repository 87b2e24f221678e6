"""When two labels are the same. This is the only rule: the host runs this module too."""

# ruff: noqa: RUF001

from collections.abc import Sequence
from typing import Any

MAX_LABEL = 200  # characters

# MicroPython's lower() knows only ASCII. For Latin, Greek, Cyrillic and Armenian capitals:
# the first, the last, the step between them, and the distance to the small letter.
_CAPITALS = (
    (0x41, 0x5A, 1, 32),
    (0xB5, 0xB5, 1, 775),  # the micro sign is a mu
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
    (0x2126, 0x2126, 1, -7517),  # the ohm sign is an omega
)

# Accents that are typed after their letter: the small letters that take each, and the result.
_ACCENTS = {
    0x300: ("aeiou", "àèìòù"),
    0x301: ("aceinosuyzαεηιουω", "áćéíńóśúýźάέήίόύώ"),
    0x302: ("aeiou", "âêîôû"),
    0x303: ("ano", "ãñõ"),
    0x306: ("agи", "ăğй"),
    0x308: ("aeiouyеі", "äëïöüÿёї"),
    0x30A: ("au", "åů"),
    0x30C: ("cdenrstz", "čďěňřšťž"),
    0x327: ("cs", "çş"),
    0x328: ("ae", "ąę"),
}
_SPACES = " \t\r\n\xa0\u2009\u202f\u3000"
_DIGITS = "0123456789"
_WIDE = (0xFF01, 0xFF5E, 0xFEE0)  # full-width forms of ASCII: the first, the last, their distance
_MOST_DIGITS = 18  # of a label that is kept as an integer
TRUTHS = {"false": "0", "true": "1"}


def find_label(
    labels: Sequence[int | str], label: Any, keys: list[str] | None = None
) -> tuple[int, int | str]:
    """(class number, label as the model keeps it). A new label's number is len(labels).

    `keys` are those of `labels`, if the caller has them.
    """
    text = label_text(label)
    key = label_key(text)
    keys = keys or [label_key(str(known)) for known in labels]
    if label in labels:  # an earlier release kept some spellings apart
        number = labels.index(label)
    elif key in keys:
        number = keys.index(key)
    else:
        # A float has no spelling of its own: 0.5 is "0.50", unless "0.500" is a label too.
        equal = [n for n, known in enumerate(keys) if _is_value(known, label)]
        number = equal[0] if len(equal) == 1 else len(labels)
    if number < len(labels):
        return number, labels[number]
    as_number = is_whole(key) and labels and not isinstance(labels[0], str)
    return number, int(key) if as_number else text


def label_text(label: Any) -> str:
    """A label as its user spells it."""
    if not isinstance(label, (int, float, str, bool)) or label != label:
        raise ValueError("A label must be a string or a number, not %r." % (label,))
    if isinstance(label, float) and label % 1 == 0:
        label = int(label)
    letters = list(str(label))  # MicroPython's strip() takes bytes, not letters
    for end in (0, -1):
        while letters and letters[end] in _SPACES:
            letters.pop(end)
    if not 0 < len(letters) <= MAX_LABEL:
        raise ValueError("A label must have 1 to %d characters." % MAX_LABEL)
    return "".join(letters)


def label_key(text: str) -> str:
    """What the spellings of one label share.

    Case and width make no difference, nor the number of spaces, nor one between a number and its
    unit. "8" and "8.0" are one label, as are "True" and "1"; "1.1" and "1.10" are two.
    """
    letters: list[str] = []
    spaced = False
    for letter in text.replace("ß", "ss"):
        if letter in _SPACES:
            spaced = True
            continue
        letter = _small(ord(letter))
        plain, accented = _ACCENTS.get(ord(letter), ("", ""))
        if letters and letters[-1] in plain:
            letters[-1] = accented[plain.index(letters[-1])]
            continue
        if spaced and letters and (letters[-1] not in _DIGITS or letter in _DIGITS):
            letters.append(" ")
        letters.append(letter)
        spaced = False
    key = "".join(letters)
    parts = key.split(".")
    whole = "0" if parts[0] == "-0" else parts[0]
    if len(parts) == 2 and not parts[1].strip("0") and is_whole(whole):
        return whole
    return TRUTHS.get(key, key)


def is_whole(key: str) -> bool:
    """Whether it is an integer as Python spells one: "007" is a name."""
    digits = key[1:] if key[:1] == "-" else key
    plain = 0 < len(digits) <= _MOST_DIGITS and all(digit in _DIGITS for digit in digits)
    return plain and str(int(key)) == key


def _small(code: int) -> str:
    if _WIDE[0] <= code <= _WIDE[1]:
        code -= _WIDE[2]
    for first, last, step, distance in _CAPITALS:
        if code <= last:
            return chr(code + distance if code >= first and (code - first) % step == 0 else code)
    return chr(code)


def _is_value(key: str, label: Any) -> bool:
    try:
        return isinstance(label, float) and float(key) == label
    except ValueError:
        return False
