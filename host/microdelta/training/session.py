"""A whole training in floating point: trial runs beside held-out rows, then a run on all rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from microdelta.data import Dataset
from microdelta.training import adaptable, baselines, runs, search
from microdelta.training.floats import FloatNetwork
from microdelta.training.options import Options
from microdelta.training.patterns import Patterns, spread
from microdelta.training.runs import Run
from microdelta.training.validation import Split, split

TRIAL_ROWS = 90_000  # a trial run gets no further than this in the steps that it has
SCORED_ROWS = 20_000
USUAL_RUNS = 3
IMITATION_DECAY = 0.03

LINEAR_NOTE = (
    "No network beat a linear model on the held-out rows, so this one was trained to equal the "
    "linear model. On later data that is the safer choice."
)


@dataclass(frozen=True, eq=False)
class Trial:
    """Networks that have not seen the `held` rows."""

    method: str
    training: Dataset
    held: Dataset
    run: Run
    linear: FloatNetwork
    trivial: FloatNetwork


@dataclass(frozen=True, eq=False)
class Trained:
    run: Run  # on all rows
    trial: Trial | None  # None if there were too few rows to hold any out
    note: str = ""


class Session:
    """`report` is told what share of the work is done, which never falls."""

    def __init__(self, options: Options, report: Callable[[float], None]) -> None:
        self._options, self._report = options, report
        self._rng = np.random.default_rng(options.seed)
        self._runs = 0
        # Whoever sets the rule or the epochs gets just that.
        self._searching = not options.handbook and options.epochs is None

    def train(self, dataset: Dataset, overlap: int) -> Trained:
        """`overlap`: rows of one recording that are at most this far apart share readings."""
        parts = split(dataset, overlap)
        floats = runs.untrained(dataset, self._options, self._rng)
        trial, decay = None, adaptable.WEIGHT_DECAY * search.LIGHTER
        if parts is not None:
            trial, chosen = self._trial(dataset, parts)
            if chosen is None:
                return Trained(self._imitate(floats, dataset, None), trial, LINEAR_NOTE)
            decay = chosen
            if self._searching:
                floats = trial.run.floats.rebased(floats.inputs, floats.targets)
        return Trained(self._run(floats, runs.patterns_for(floats, dataset), None, decay), trial)

    def _trial(self, dataset: Dataset, parts: Split) -> tuple[Trial, float | None]:
        training = dataset.take(parts.training[spread(len(parts.training), TRIAL_ROWS)])
        held = dataset.take(parts.held[spread(len(parts.held), SCORED_ROWS)])
        start = runs.untrained(training, self._options, self._rng)
        patterns, held_patterns = (runs.patterns_for(start, each) for each in (training, held))
        # The baselines have no activation to squeeze a quantity into, and need no clip.
        plain = search.widened(start)
        plain_patterns = runs.patterns_for(plain, training)
        line, guess = baselines.linear(plain_patterns), baselines.trivial(plain_patterns)

        def attempt(before: Run | None, decay: float) -> Run:
            if before is None:
                return self._run(start, patterns, held_patterns, decay)
            return before.then(self._run(before.floats, patterns, held_patterns, decay))

        decay: float | None
        if self._searching:
            run, decay = search.choose_decay(attempt, line, runs.patterns_for(plain, held))
        else:
            run, decay = attempt(None, adaptable.WEIGHT_DECAY), adaptable.WEIGHT_DECAY
        if decay is None:
            run = self._imitate(start, training, held)
        rivals = (replace(plain, layers=(layer,)) for layer in (line, guess))
        return Trial(parts.method, training, held, run, *rivals), decay

    def _imitate(self, floats: FloatNetwork, dataset: Dataset, held: Dataset | None) -> Run:
        if self._options.bits != 8:  # which has no steps to spare
            floats = search.widened(floats)
        patterns = runs.patterns_for(floats, dataset)
        lessons = search.imitation(baselines.linear(patterns), patterns, self._rng)
        held_patterns = None if held is None else runs.patterns_for(floats, held)
        return self._run(floats, lessons, held_patterns, IMITATION_DECAY)

    def _run(
        self, floats: FloatNetwork, patterns: Patterns, held: Patterns | None, decay: float
    ) -> Run:
        def report(share: float) -> None:
            # How many runs there will be is not known, so each takes a third of what is left.
            left = (1 - 1 / USUAL_RUNS) ** (self._runs - 1)
            self._report(1 - left + left * share * (1 if held is None else 1 / USUAL_RUNS))

        self._runs += 1
        return runs.run(floats, patterns, held, self._options, self._rng, report, decay)
