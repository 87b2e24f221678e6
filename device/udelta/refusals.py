"""What happens when a model cannot do as it is asked. Imported only then."""

from array import array
from typing import Any

from udelta import ops


def mended(what: str, data: Any, count: int, refusal: int) -> list[Any]:
    """A refused row as a list, if its type was the trouble. Else this raises the reason."""
    if refusal == ops.WRONG_TYPE and type(data) is not list:
        return as_list(what, data, count)
    if refusal == ops.NOT_A_NUMBER:
        raise ValueError("The %s holds a NaN. Skip it, or fill the gap." % what)
    if refusal == ops.MISSING:
        raise ValueError(
            "The %s holds a value that training was told means no reading (--missing). "
            "Skip it, or fill the gap." % what
        )
    raise ValueError("A %s must have %d values, not %d." % (what, count, len(data)))


def as_list(what: str, data: Any, count: int) -> list[Any]:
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


def wrong_out(count: int, refusal: int) -> None:
    error = ValueError if refusal == ops.WRONG_LENGTH else TypeError
    raise error("`out` must be an array('f') of length %d." % count)


def unfilled(model: Any, operation: int, count: int, refusal: int) -> None:
    """Raise why the kernel did not fill `out`. An older one refuses even a right one."""
    if model._ask(operation, array("f")) == ops.WRONG_TYPE:
        raise ValueError("An older release deployed this model. Deploy it again for this call.")
    wrong_out(count, refusal)


def stand_in(name: str) -> Any:
    """The members that only other kinds of model have."""
    if name in ("learn", "accumulate", "apply"):
        return cannot_learn
    if name == "predict_into":
        return _no_numbers
    if name == "probabilities":
        return _no_classes
    if name in ("save", "reset"):
        return lambda: False
    if name == "steps":
        return 0
    if name in ("rate", "recent_score"):
        return None
    raise AttributeError("A model has no attribute %r." % name)


def cannot_learn(*_: Any) -> None:
    raise ValueError("This model cannot learn. Train it again with --learn all.")


def _no_classes(*_: Any) -> None:
    raise ValueError("probabilities is for a model of classes.")


def _no_numbers(*_: Any) -> None:
    raise ValueError("predict_into is for regression. Use predict.")
