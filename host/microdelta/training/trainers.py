"""Which trainers compete for a table."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from microdelta.data import Dataset
from microdelta.training import minibatch
from microdelta.training.aim import Lessons
from microdelta.training.options import Options
from microdelta.training.outliers import glitches
from microdelta.training.quantities import choice, dynamics
from microdelta.training.session import BRIEF_STEPS, Session, Trained
from microdelta.training.validation import Split

MOST_INPUTS = 512  # of a regression that is also fitted exactly, at a cost of their square

GLITCH_NOTE = (
    "Left out as glitches: {count:,} of the rows, the first being number {first:,}. Each has a "
    "value far from all others, which the rest of its row does not explain."
)


def train(
    dataset: Dataset,
    parts: Split | None,
    lessons: Lessons,
    options: Options,
    report: Callable[[float], None],
) -> Trained:
    if options.lags is not None:
        return dynamics.train(dataset, options, report)
    if dataset.labels is not None or options.handbook:
        return Session(options, report).train(dataset, parts, lessons)
    assert dataset.y is not None
    real = ~glitches(dataset.x, dataset.y)
    if real.all():
        return _regression(dataset, parts, lessons, options, report)
    numbers, parts = np.flatnonzero(real), parts and parts.among(real)
    trained = _regression(
        dataset.take(real), parts, lambda rows: lessons(numbers[rows]), options, report
    )
    note = GLITCH_NOTE.format(count=len(real) - len(numbers), first=real.argmin() + 1)
    return replace(trained, note=f"{note} {trained.note}".strip())


def _regression(
    dataset: Dataset,
    parts: Split | None,
    lessons: Lessons,
    options: Options,
    report: Callable[[float], None],
) -> Trained:
    brief = minibatch.steps(len(dataset), options.epochs) <= BRIEF_STEPS
    if options.is_free and not brief and len(dataset.inputs) < min(len(dataset), MOST_INPUTS):
        return choice.train(dataset, parts, lessons, options, report)
    return Session(options, report).train(dataset, parts, lessons)
