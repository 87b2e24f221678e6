"""What happens when a model cannot do as it is asked. Imported only then."""

from array import array
from typing import Any

from udelta import ops


def again(model: Any, operation: int, data: Any, refusal: int) -> int:
    """Repeat an operation with `data` as a list if its type was the trouble, or raise."""
    if operation == ops.RESULT:
        if model.labels:
            raise ValueError("predict_into is for regression. Use predict.")
        error = ValueError if refusal == ops.WRONG_LENGTH else TypeError
        raise error("`out` must be an array('f') of length %d." % len(model._values))
    target = operation == ops.TARGET
    what, count = ("target", len(model._values)) if target else ("reading", model._inputs)
    if refusal == ops.WRONG_TYPE:
        data = _as_list(what, data, count)
        refusal = model._run(model._memory, operation, data)
        if refusal >= 0:
            return refusal
    if refusal == ops.NOT_A_NUMBER:
        raise ValueError("The %s holds a NaN. Skip it, or fill the gap." % what)
    raise ValueError("A %s must have %d values, not %d." % (what, count, len(data)))


def _as_list(what: str, data: Any, count: int) -> list[Any]:
    if count == 1 and isinstance(data, (int, float, bool)):
        return [data]
    if isinstance(data, array) and len(data) == count:  # such as array('d'): the quick way
        return list(data)
    try:
        # Text, and collections with no order, can be iterated but are no rows of numbers.
        items = None if isinstance(data, (str, dict, set)) else iter(data)
    except TypeError:
        items = None
    if items is None:
        raise TypeError(
            "A %s must be %sa list, a tuple or an array of numbers, not %s."
            % (what, "a number, or " * (count == 1), type(data).__name__)
        )
    values: list[Any] = []
    for item in items:
        if len(values) == count:  # an iterator may never end
            raise ValueError("A %s must have %d values, not more." % (what, count))
        values.append(item)
    return values


def stand_in(name: str) -> Any:
    """The members that only a model that learns has, for one that cannot."""
    if name in ("learn", "accumulate", "apply"):
        return cannot_learn
    if name in ("save", "reset"):
        return lambda: False
    if name == "steps":
        return 0
    if name == "rate":
        return None
    raise AttributeError("A model has no attribute %r." % name)


def cannot_learn(*_: Any) -> None:
    raise ValueError("This model cannot learn. Train it again with --learn all.")
