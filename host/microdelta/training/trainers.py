"""Which trainers compete for a table."""

from collections.abc import Callable

from microdelta.data import Dataset
from microdelta.training.aim import Lessons
from microdelta.training.options import Options
from microdelta.training.quantities import choice
from microdelta.training.session import Session, Trained
from microdelta.training.validation import Split

MOST_INPUTS = 512  # of a regression that is also fitted exactly, at a cost of their square


def train(
    dataset: Dataset,
    parts: Split | None,
    lessons: Lessons,
    options: Options,
    report: Callable[[float], None],
) -> Trained:
    if dataset.labels is None and options.is_free and len(dataset.inputs) <= MOST_INPUTS:
        return choice.train(dataset, parts, lessons, options, report)
    return Session(options, report).train(dataset, parts, lessons)
