"""Which trainers compete for a table."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from microdelta.data import Dataset
from microdelta.training import minibatch
from microdelta.training.aim import Lessons
from microdelta.training.options import Options
from microdelta.training.outliers import glitches
from microdelta.training.patterns import spread
from microdelta.training.quantities import choice, dynamics, levels
from microdelta.training.session import BRIEF_STEPS, Session, Trained
from microdelta.training.validation import Split

MOST_INPUTS = 512  # of a regression that is also fitted exactly, at a cost of their square

WHOLE_FLOATS = 1 << 24  # float32 holds every whole number up to this
OFFSET_SHOWS, SAMPLED_ROWS = 100, 1000  # a column that is that many times its range from 0

ROUNDING_NOTE = (
    'Readings are rounded to 24 bits, so "{name}" loses its lowest counts. Subtract an offset from '
    "it, here and on the board."
)
LEVELS_NOTE = (
    "The target has only a few levels, so the model was taught to pass smoothly between them. "
    "If nothing between them can occur, give --task classify."
)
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
    numbers, notes = np.flatnonzero(real), _rounding_notes(dataset)
    if not real.all():
        dataset, parts = dataset.take(real), parts and parts.among(real)
        notes.append(GLITCH_NOTE.format(count=len(real) - len(numbers), first=real.argmin() + 1))
    trained = _regression(dataset, parts, lambda rows: lessons(numbers[rows]), options, report)
    return replace(trained, note=" ".join([*notes, trained.note]).strip())


def _rounding_notes(dataset: Dataset) -> list[str]:
    """For whole numbers that are too long for float32, where that would show."""
    x = dataset.x[spread(len(dataset), SAMPLED_ROWS)]
    low, high = np.quantile(x, [0.01, 0.99], axis=0)
    size = np.maximum(-low, high)
    long = (size > WHOLE_FLOATS) & (high > low) & (size > OFFSET_SHOWS * (high - low))
    chosen = np.flatnonzero(long & np.all(x == x.round(), axis=0))
    return [ROUNDING_NOTE.format(name=dataset.inputs[column]) for column in chosen[:1]]


def _regression(
    dataset: Dataset,
    parts: Split | None,
    lessons: Lessons,
    options: Options,
    report: Callable[[float], None],
) -> Trained:
    brief = minibatch.steps(len(dataset), options.epochs) <= BRIEF_STEPS
    if options.window is None and levels.are_apart(dataset):
        if options.is_free and len(options.hidden_units) < 2:
            trained = levels.train(dataset, parts, options)
            report(1)
        else:
            trained = Session(options, report).train(
                dataset, parts, lambda rows: levels.filled(dataset.take(rows), options.seed)
            )
        return replace(trained, note=f"{LEVELS_NOTE} {trained.note}")
    if options.is_free and not brief and len(dataset.inputs) < min(len(dataset), MOST_INPUTS):
        return choice.train(dataset, parts, lessons, options, report)
    return Session(options, report).train(dataset, parts, lessons)
