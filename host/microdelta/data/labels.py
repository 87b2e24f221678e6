"""Class labels: when two are the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from microdelta.data.cells import fold, natural_order
from microdelta.data.dataset import Label
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.limits import MAX_UNITS
from microdelta_firmware.model.scaling import Ints
from udelta.labels import MAX_LABEL

# Targets that are no column.
FILE_NAME = "file name"
FOLDER_NAME = "folder name"

_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,17})(?:\.0*)?")


def spelled(value: object) -> str:
    """A label as a model keeps it."""
    if isinstance(value, bool | np.bool_):  # as text, "False" would be true in an `if`
        value = int(value)
    text = unicodedata.normalize("NFC", str(value)).strip()
    whole = _WHOLE.fullmatch("0" if text == "-0.0" else text)
    return whole[1] if whole else text


def check_label(text: str) -> None:
    """Whether a board can hold it. A file's name in another encoding than UTF-8 is not text."""
    if text != text.encode(errors="replace").decode():
        raise MicrodeltaError(f"The label {text!a:.40} is not valid text. Spell it in UTF-8.")
    if len(text) > MAX_LABEL:
        raise MicrodeltaError(
            f'The label "{text[:30]}..." has over {MAX_LABEL} characters. Shorten it.'
        )


def encode_labels(y: ArrayLike, known: Sequence[Label] = ()) -> tuple[Ints, tuple[Label, ...]]:
    """Each value's index into the labels, which are the known ones and then the new ones.

    Case and outer spaces make no difference. 3, 3.0 and "3" are one label, as are True and 1.
    """
    values = np.asarray(y).ravel()
    if values.dtype.kind in "biuf":
        distinct, codes = np.unique(values, return_inverse=True)
        return encode_words(codes, distinct.tolist(), known)
    seen: dict[Any, int] = {}
    codes = np.array([seen.setdefault(value, len(seen)) for value in values.tolist()], np.int64)
    return encode_words(codes, list(seen), known)


def encode_words(
    codes: Ints, words: Sequence[object], known: Sequence[Label] = ()
) -> tuple[Ints, tuple[Label, ...]]:
    """`encode_labels` for values given as indices into `words`."""
    counts = np.bincount(codes, minlength=len(words))
    spellings: dict[str, Counter[str]] = {}
    keys = {}
    for code in np.flatnonzero(counts).tolist():
        text = spelled(words[code])
        if words[code] is None or text in ("", "nan", "<NA>"):
            row = int(np.argmax(codes == code))
            raise MicrodeltaError(f"Row {row} has no label. Leave that row out.")
        check_label(text)
        keys[code] = fold(text)
        spellings.setdefault(keys[code], Counter())[text] += counts[code]
        if len(spellings) > MAX_UNITS:
            raise MicrodeltaError(
                f"The target has over {MAX_UNITS:,} different labels, which is the limit. "
                "Use --task regress for a quantity, or choose another --target."
            )
    index = {fold(spelled(label)): number for number, label in enumerate(known)}
    new: list[Label] = [s.most_common(1)[0][0] for key, s in spellings.items() if key not in index]
    if all(isinstance(label, int) for label in known) and all(
        _WHOLE.fullmatch(str(n)) for n in new
    ):
        new = [*sorted(map(int, new))]
    else:
        new.sort(key=lambda label: natural_order(fold(str(label))))
    index |= {fold(str(label)): number for number, label in enumerate(new, len(known))}
    numbers = np.zeros(len(words), np.int64)
    numbers[list(keys)] = [index[key] for key in keys.values()]
    return numbers[codes], (*known, *new)


def count_known(names: Iterable[str], known: Sequence[Label]) -> int:
    return len({fold(spelled(name)) for name in names} & {fold(str(label)) for label in known})
