"""The class labels of a data set."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from microdelta.data.cells import natural_order
from microdelta.data.dataset import Label
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.limits import MAX_UNITS
from microdelta_firmware.model.scaling import Ints
from udelta.labels import MAX_LABEL, TRUTHS, find_label, is_whole, label_key, label_text

# Targets that are no column.
FILE_NAME = "file name"
FOLDER_NAME = "folder name"

_LONGEST_NUMBER = 1e100  # a longer one is a label as Python prints it


def plain(value: object) -> Any:
    """A value as a board would be given it: no NumPy scalar, and its text composed, as typed."""
    if isinstance(value, np.floating):
        value = float(str(value))  # a float32's 0.1 is 0.1
    elif isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int | float) and not abs(value) >= _LONGEST_NUMBER:
        return value
    text = unicodedata.normalize("NFC", str(value)).strip()
    if text != text.encode(errors="replace").decode():  # a file's name in another encoding
        raise MicrodeltaError(f"The label {text!a:.40} is not valid text. Spell it in UTF-8.")
    if len(text) > MAX_LABEL:
        raise MicrodeltaError(
            f'The label "{text[:30]}..." has over {MAX_LABEL} characters. Shorten it.'
        )
    return text


def encode_labels(y: ArrayLike, known: Sequence[Label] = ()) -> tuple[Ints, tuple[Label, ...]]:
    """Each value's index into the labels, which are the known ones and then the new ones.

    udelta.labels says which spellings are one label. A new one gets its commonest spelling.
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
    known_keys = [label_key(str(label)) for label in known]
    numbers = np.zeros(len(words), np.int64)
    spellings: dict[str, Counter[str]] = {}  # of each new label, by its key
    keys = {}
    for code in np.flatnonzero(counts).tolist():
        value = plain(words[code])
        if words[code] is None or str(value).strip() in ("", "nan", "<NA>"):
            row = int(np.argmax(codes == code))
            raise MicrodeltaError(f"Row {row} has no label. Leave that row out.")
        numbers[code], _ = find_label(known, value, known_keys)
        if numbers[code] < len(known):
            continue
        text = label_text(value)
        keys[code] = label_key(text)
        spellings.setdefault(keys[code], Counter())[text] += counts[code]
        if len(spellings) > MAX_UNITS:
            raise MicrodeltaError(
                f"The target has over {MAX_UNITS:,} different labels, which is the limit. "
                "Use --task regress for a quantity, or choose another --target."
            )
    new = _as_kept(spellings, known)
    index = {key: number for number, key in enumerate(new, len(known))}
    numbers[list(keys)] = [index[key] for key in keys.values()]
    return numbers[codes], (*known, *new.values())


def _as_kept(spellings: dict[str, Counter[str]], known: Sequence[Label]) -> dict[str, Label]:
    """New labels by their keys, in order: truth values or integers if all are, else text."""
    if not all(map(is_whole, spellings)) or any(isinstance(label, str) for label in known):
        return {
            key: spellings[key].most_common(1)[0][0] for key in sorted(spellings, key=natural_order)
        }
    worded = any(text.lower() in TRUTHS for texts in spellings.values() for text in texts)
    kind = bool if worded and not known and spellings.keys() <= {*TRUTHS.values()} else int
    return {key: kind(int(key)) for key in sorted(spellings, key=int)}


def count_known(names: Iterable[str], known: Sequence[Label]) -> int:
    keys = {label_key(unicodedata.normalize("NFC", name)) for name in names}
    return len(keys & {label_key(str(label)) for label in known})
