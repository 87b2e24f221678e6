"""What a model remembers of its training. Nothing here depends on the time or the machine."""

from dataclasses import dataclass, field

from microdelta.recall import Tally

FURTHER_SCORES = ("max_error", "simulation_rmse")  # a validation has these keys of `eval --json`


@dataclass(frozen=True)
class Validation:
    """Accuracy or RMSE on rows that were held out of a first run. The model then saw them too."""

    method: str  # which rows, in words
    rows: int
    fixed: float
    floating: float
    linear: float  # of a logistic or ridge regression
    trivial: float  # of always the commonest class, or the mean
    max_error: float | None = None  # of a regression, in fixed point
    simulation_rmse: float | None = None  # of one with lags, when it is fed its own outputs
    tally: Tally | None = field(default=None, kw_only=True)  # of classes, in fixed point


@dataclass(frozen=True)
class History:
    rows: int = 0
    epochs: float = 0.0  # that the curves span, in equal steps, ending at their last point
    curve: tuple[float, ...] = ()  # loss on the training rows
    held_curve: tuple[float, ...] = ()  # and on the held-out rows
    validation: Validation | None = None  # None if there were too few rows to spare any
    note: str = ""  # a decision that the user should hear of


def rounded(value: float) -> float:
    """Five digits: enough for any figure, and short in a file that a board has to store."""
    return float(f"{value:.5g}")
