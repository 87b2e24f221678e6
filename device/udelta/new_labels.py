"""Learning a label that is new, or newly spelled. Imported only then."""

from typing import Any

from udelta import ops
from udelta.labels import find_label

_SPELLINGS = 32  # that are remembered, so that their next use is quick and allocates nothing


def update(model: Any, operation: int, wanted: Any) -> None:
    model._settle()
    number, label = find_label(model.labels, wanted)
    if number == model._record["outputs"]:
        raise ValueError(
            "No spare output is left for the new label %r. Check its spelling, "
            "or train again with a larger --spare-classes." % (label,)
        )
    try:
        if number == len(model.labels):
            model.labels.append(label)
        elif len(model._numbers) < _SPELLINGS:
            model._numbers.append(number)
            model._spellings.append(wanted)
        model._change(operation + ops.ARGUMENT * number)
    finally:
        model._settle()  # the label stays only if the kernel has taken an output for it
