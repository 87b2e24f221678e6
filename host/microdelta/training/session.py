"""A whole training in floating point: trial runs beside held-out rows, then a run on all rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from microdelta.data import Dataset
from microdelta.training import adaptable, minibatch, runs, search
from microdelta.training.aim import Lessons as Lessons
from microdelta.training.aim import luck
from microdelta.training.aims import aim_of
from microdelta.training.floats import FloatLayer, FloatNetwork
from microdelta.training.options import Options
from microdelta.training.patterns import Patterns, spread
from microdelta.training.runs import Run
from microdelta.training.validation import Split
from microdelta_firmware.model.scaling import Ints

TRIAL_ROWS = 90_000  # a trial run gets no further than this in the steps that it has
SCORED_ROWS = 20_000
IMITATION_DECAY = 0.03
WELL_FITTED, EXACTLY_FITTED = 0.1, 0.002  # of the targets' variance, left unexplained
BRIEF_STEPS = 128  # a run as short as this is only a rough look, with nothing to choose
FOLDS = 5  # for rows that are too few to hold any out for good

LINEAR_NOTE = (
    "No network stayed ahead of a linear model on held-out rows, so this one was trained to equal "
    "the linear model. On later data that is the safer choice."
)
SHORTER_NOTE = (
    "{epochs:,} epochs did worse on held-out rows than the usual shorter training, so the model "
    "had that instead."
)


@dataclass(frozen=True, eq=False)
class Trial:
    """Networks that have not seen the `held` rows."""

    method: str
    training: Dataset
    held: Dataset
    run: Run
    decay: float | None  # None if the network imitates the linear model
    linear: FloatNetwork
    trivial: FloatNetwork


@dataclass(frozen=True, eq=False)
class Trained:
    rows: Dataset  # all that were trained on
    run: Run
    trial: Trial | None  # None if there were too few rows to hold any out
    note: str = ""


class Session:
    """`report` is told what share of the work is done, which never falls."""

    def __init__(self, options: Options, report: Callable[[float], None]) -> None:
        self._options, self._report = options, report
        self._rng = np.random.default_rng(options.seed)
        self._done = 0.0
        self._epochs = options.epochs  # of each run; None for the usual length

    def train(self, dataset: Dataset, parts: Split | None, lessons: Lessons) -> Trained:
        """`lessons` gives what to train on for some of the dataset's rows."""
        self._aim = aim_of(dataset, self._options)
        rows, asked = lessons(np.arange(len(dataset))), self._options
        steps = minibatch.steps(len(rows), asked.epochs)
        self._searching = not asked.handbook and steps > BRIEF_STEPS
        trial, decay, note = None, adaptable.WEIGHT_DECAY * search.LIGHTER, ""
        if parts is not None and self._searching and steps > minibatch.steps(len(rows)):
            self._epochs = None
            trial = self._trial(dataset, parts, lessons)
            if longer := self._longer(trial):
                trial, self._epochs = longer, asked.epochs
            else:
                note = SHORTER_NOTE.format(epochs=asked.epochs)
        elif parts is not None:
            trial = self._trial(dataset, parts, lessons)
        refined = self._refined(trial) if trial and self._searching else None
        floats = self._aim.untrained(rows, self._options, self._rng)
        if trial is not None:
            if trial.decay is None:
                return Trained(rows, self._imitate(floats, [rows]), trial, LINEAR_NOTE)
            decay = trial.decay
            if self._searching:
                floats = trial.run.floats.rebased(floats.inputs, floats.targets)
        elif (
            self._searching and self._aim.tries_line_on_few_rows and self._is_straight(rows, decay)
        ):
            return Trained(rows, self._imitate(floats, [rows]), None, LINEAR_NOTE)
        patterns = self._aim.patterns(floats, rows)
        run = self._run(floats, patterns, [patterns], decay)
        if refined:
            run, trial = self._aim.refined(run, patterns, self._rng) or run, refined
        return Trained(rows, run, trial, note)

    def _trial(self, dataset: Dataset, parts: Split, lessons: Lessons) -> Trial:
        training, held = _rows(dataset, parts.training, parts.held, lessons)
        start = self._aim.untrained(training, self._options, self._rng)
        watched = [self._aim.patterns(start, each) for each in (training, held)]
        wide = search.widened(start)  # a linear model gains nothing from saturating
        patterns = self._aim.patterns(wide, training)
        line, guess = self._aim.linear(patterns), self._aim.trivial(patterns)

        def attempt(before: Run | None, decay: float) -> Run:
            if before is None:
                return self._run(start, watched[0], watched, decay)
            return before.then(self._run(before.floats, watched[0], watched, decay))

        decay: float | None
        if self._searching:
            later = self._aim.patterns(wide, held)
            varied = self._aim.has_variants(lessons, parts.training)
            run, decay = search.choose_decay(self._aim, attempt, line, patterns, later, varied)
            doubtful = parts.in_order and search.could_drift_away(
                self._aim, run, line, patterns, later
            )
            if decay is not None and doubtful and self._falls_behind(dataset, lessons, decay):
                decay = None
        else:
            run, decay = attempt(None, adaptable.WEIGHT_DECAY), adaptable.WEIGHT_DECAY
        if decay is None:
            run = self._imitate(start, [training, held])
        linear, trivial = (replace(wide, layers=(layer,)) for layer in (line, guess))
        return Trial(parts.method, training, held, run, decay, linear, trivial)

    def _longer(self, trial: Trial) -> Trial | None:
        """The trial after as many more epochs as were asked for, unless those do harm."""
        if trial.decay is None:
            return None
        floats = trial.run.floats
        watched = [self._aim.patterns(floats, each) for each in (trial.training, trial.held)]
        run = self._run_for(self._options.epochs, floats, watched[0], watched, trial.decay)
        before, after = (self._aim.network_error(each, watched[1]) for each in (trial.run, run))
        return replace(trial, run=run) if after <= before else None

    def _refined(self, trial: Trial) -> Trial | None:
        """The trial after its aim's own further training, unless that clearly does harm."""
        floats = trial.run.floats
        training, held = (self._aim.patterns(floats, each) for each in (trial.training, trial.held))
        if trial.decay is None or not (run := self._aim.refined(trial.run, training, self._rng)):
            return None
        before, after = (self._aim.network_error(each, held) for each in (trial.run, run))
        return replace(trial, run=run) if after * luck(len(held)) <= before else None

    def _falls_behind(self, dataset: Dataset, lessons: Lessons, decay: float) -> bool:
        """Two harder trials: each half of the rows has to predict the other."""
        for training, held in permutations(np.array_split(np.arange(len(dataset)), 2)):
            run, line, far = self._contest(_rows(dataset, training, held, lessons), decay)
            if self._aim.falls_behind(run, decay > adaptable.WEIGHT_DECAY, line, far):
                return True
        return False

    def _is_straight(self, rows: Dataset, decay: float) -> bool:
        """Whether a line fits a few rows well, and predicts each from the others no worse."""
        whole = self._aim.patterns(self._aim.untrained(rows, self._options, self._rng), rows)
        left = self._aim.line_error(self._aim.linear(whole), whole)
        if left > WELL_FITTED or len(rows) <= 3:  # which are too few to predict each other
            return left < EXACTLY_FITTED
        lead, fold = 0.0, np.arange(len(rows)) % FOLDS
        for held in (fold == each for each in np.unique(fold)):
            run, line, unseen = self._contest([rows.take(~held), rows.take(held)], decay)
            lead += self._aim.line_error(line, unseen) - self._aim.network_error(run, unseen)
        return lead <= 0

    def _contest(self, parts: list[Dataset], decay: float) -> tuple[Run, FloatLayer, Patterns]:
        """A network and a line fitted to the first part, and the second to compare them on."""
        start = self._aim.untrained(parts[0], self._options, self._rng)
        watched = [self._aim.patterns(start, each) for each in parts]
        near, far = (self._aim.patterns(search.widened(start), each) for each in parts)
        return self._run(start, watched[0], watched, decay), self._aim.linear(near), far

    def _imitate(self, floats: FloatNetwork, datasets: list[Dataset]) -> Run:
        """Train to equal a linear model of the first dataset."""
        if self._options.bits != 8:  # which has no steps to spare
            floats = search.widened(floats)
        watched = [self._aim.patterns(floats, each) for each in datasets]
        patterns = search.imitation(self._aim, self._aim.linear(watched[0]), watched[0], self._rng)
        # The epochs that were asked for were meant for other rows than these made-up ones.
        return self._run_for(None, floats, patterns, watched, IMITATION_DECAY)

    def _run(
        self, floats: FloatNetwork, patterns: Patterns, watched: list[Patterns], decay: float
    ) -> Run:
        return self._run_for(self._epochs, floats, patterns, watched, decay)

    def _run_for(
        self,
        epochs: int | None,
        floats: FloatNetwork,
        patterns: Patterns,
        watched: list[Patterns],
        decay: float,
    ) -> Run:
        # How many trial runs there will be is not known, so each takes a third of what is left.
        done = self._done
        self._done = 1.0 if len(watched) == 1 else done + (1 - done) / 3

        def report(share: float) -> None:
            self._report(done + share * (self._done - done))

        options = replace(self._options, epochs=epochs)
        return runs.run(floats, patterns, watched, options, self._rng, report, decay)


def _rows(dataset: Dataset, training: Ints, held: Ints, lessons: Lessons) -> list[Dataset]:
    """What a trial trains on, and what it is scored on."""
    return [
        lessons(training[spread(len(training), TRIAL_ROWS)]),
        dataset.take(held[spread(len(held), SCORED_ROWS)]),
    ]
