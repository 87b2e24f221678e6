"""Learning a label that is new, or newly spelled. Imported only then."""

from typing import Any

from udelta import ops

_SPELLINGS = 32  # that are remembered, so that their next use is quick and allocates nothing


def teach(model: Any, operation: int, reading: Any, wanted: Any, find_label: Any) -> None:
    learned, labels = model._learned, model.labels
    known = labels[: model._counts()[1]]
    number, label = find_label(known, wanted)
    if number < len(known):
        if len(learned.numbers) < len(known) + _SPELLINGS or wanted == label:
            learned.numbers[wanted] = number
        model._teach_class(operation + ops.ARGUMENT * number, reading)
        return
    if number == learned.record["outputs"]:
        raise ValueError(
            "No spare output is left for the new label %r. Check its spelling, "
            "or train again with a larger --spare-classes." % (label,)
        )
    # The label is there before its output, which a timer's prediction may choose at once.
    was_naming, learned.naming = learned.naming, True
    if was_naming:
        raise RuntimeError("Another call is adding a label just now. Nothing was learned.")
    try:
        if model._counts()[1] != number:  # a timer has added one meanwhile
            learned.naming = False
            teach(model, operation, reading, wanted, find_label)
            return
        labels[number:] = [label]
        model._teach_class(operation + ops.ARGUMENT * number, reading)
        learned.numbers[label] = learned.numbers[wanted] = number
    finally:
        del labels[model._counts()[1] :]  # it stays only if the kernel has taken an output for it
        learned.naming = False
