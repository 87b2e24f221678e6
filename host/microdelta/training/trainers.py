"""Which trainers compete for a table."""

from collections.abc import Callable

from microdelta.data import Dataset
from microdelta.training import minibatch
from microdelta.training.aim import Lessons
from microdelta.training.options import Options
from microdelta.training.quantities import choice, dynamics
from microdelta.training.session import BRIEF_STEPS, Session, Trained
from microdelta.training.validation import Split

MOST_INPUTS = 512  # of a regression that is also fitted exactly, at a cost of their square


def train(
    dataset: Dataset,
    parts: Split | None,
    lessons: Lessons,
    options: Options,
    report: Callable[[float], None],
) -> Trained:
    if options.lags is not None:
        return dynamics.train(dataset, options, report)
    brief = minibatch.steps(len(dataset), options.epochs) <= BRIEF_STEPS
    small = len(dataset.inputs) <= MOST_INPUTS
    if dataset.labels is None and options.is_free and small and not brief:
        return choice.train(dataset, parts, lessons, options, report)
    return Session(options, report).train(dataset, parts, lessons)
