"""Three regressions, and the choice among them: a line, a smooth curve and a minibatch network.

The network is the cheapest on a board and learns in all its layers, so it has the benefit of the
doubt. But it is never taken where it is worse than the line.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import permutations

import numpy as np

from microdelta.data import Dataset
from microdelta.training.aim import Lessons, luck
from microdelta.training.floats import FloatLayer, FloatNetwork, random_layers
from microdelta.training.options import Options
from microdelta.training.patterns import spread
from microdelta.training.quantities import few_rows, smooth
from microdelta.training.quantities.curves import Curve
from microdelta.training.quantities.holding import FOLDS, folds
from microdelta.training.quantities.smooth import Fitted
from microdelta.training.quantities.space import Space, wide_columns
from microdelta.training.runs import Run
from microdelta.training.session import LINEAR_NOTE, SCORED_ROWS, Session, Trained, Trial
from microdelta.training.validation import Split
from microdelta_firmware.model.scaling import Floats, Ints

# Ratios of mean squared errors.
CLEARLY_BETTER = 0.8
WORTH_IT = 0.9  # the precise format, with its slower prediction and its simpler learning
AS_GOOD = 1.06
SAFE_LEAD = 0.1  # over the line: too large to be lost where the inputs wander
SAME = 0.02  # the difference of two models, beside the error of one
BEYOND_MINIBATCH = 0.003**2  # in variances: an error that only the smooth curve gets under

SHORT_ROWS = 400  # with fewer, one held-out stretch is too small a sample to judge by
STRETCHES, SURE = 16, 1.5  # a lead has to be that many standard errors over so many stretches
PUZZLE_ROWS = 4  # so few cannot predict each other, and are simply fitted
ROWS_PER_INPUT = 5  # at least, before a bend can be told from noise
LIKELIER = 3.0  # the log of the odds, for the bends of a few rows; 1 more for each further input
FOLD_STEPS = 60
RARE_EVENT = 4.0  # deviations of a target
SECOND_ORDER_SHARE = 0.5  # of the progress

LINE_NOTE = (
    "No network stayed ahead of a linear model on held-out rows, so this model is the linear one."
)


def train(
    dataset: Dataset,
    parts: Split | None,
    lessons: Lessons,
    options: Options,
    report: Callable[[float], None],
) -> Trained:
    """As `Session.train`, with the second-order trainer beside it."""

    def network() -> Trained:
        def rest(share: float) -> None:
            report(SECOND_ORDER_SHARE + (1 - SECOND_ORDER_SHARE) * share)

        return Session(options, rest).train(dataset, parts, lessons)

    trained = _Choice(dataset, parts, options).choose(network)
    report(1)
    return trained


def finished(space: Space, parts: Split | None, tried: Fitted, final: Fitted) -> Trained:
    """`tried` has not seen the held-out rows, and `final` has."""
    dataset, trial = space.dataset, None
    if parts is not None:
        linear = space.floats(space.curve(0), space.line(parts.training))
        mean = space.y(parts.training).mean(axis=1)
        guess = FloatLayer(np.zeros_like(linear.layers[0].weights), mean, "linear")
        training, held = dataset.take(parts.training), dataset.take(scored(parts))
        run = tried.as_run(space, parts.training, parts.held)
        trial = Trial(
            parts.method, training, held, run, None, linear, replace(linear, layers=(guess,))
        )
    note = "" if final.curve.units else LINE_NOTE
    return Trained(dataset, final.as_run(space, np.arange(len(dataset))), trial, note)


def scored(parts: Split) -> Ints:
    return parts.held[spread(len(parts.held), SCORED_ROWS)]


class _Choice:
    def __init__(self, dataset: Dataset, parts: Split | None, options: Options) -> None:
        assert dataset.y is not None
        inputs, targets = (
            wide_columns(dataset.x, dataset.inputs),
            wide_columns(dataset.y, dataset.targets),
        )
        self._space = Space(dataset, inputs, targets)
        self._parts, self._options = parts, options
        self._rng = np.random.default_rng(options.seed)
        self._all = np.arange(len(dataset))
        self._training = self._judged = self._all
        if parts is not None:
            # A rare event is judged wherever it lies: a model may pass on all else and miss it.
            rare = np.abs(dataset.y - targets.center) > RARE_EVENT * dataset.y.std(axis=0)
            self._training = parts.training
            self._judged = np.union1d(scored(parts), np.flatnonzero(rare.any(axis=1)))
        self._few = len(dataset) < few_rows.MOST_ROWS and len(inputs.center) <= few_rows.MOST_INPUTS
        self._process: few_rows.Process | None = None
        self._line = smooth.line(self._space, self._training)
        self._line_error = self._line.error(self._space, self._judged)

    def choose(self, network: Callable[[], Trained]) -> Trained:
        # A curve that is taught by a process has many rows, however few there were.
        rows = few_rows.TAUGHT_ROWS // 4 if self._few else len(self._all)
        shape = smooth.shape(self._space, self._options, rows)
        if self._line_error < smooth.EXACT**2:
            return self._finish_line()
        curve = None if shape is None else self._curve_ahead_of_line(shape)
        error = np.inf if curve is None else curve.error(self._space, self._judged)
        if curve is not None and (error < BEYOND_MINIBATCH or self._parts is None):
            return self._finish_curve(curve)
        trained = network()
        rival = self._errors((trained.trial or trained).run.floats)
        short = shape is not None and len(self._all) < SHORT_ROWS
        if curve is None:
            return self._or_line(trained, float(rival.mean()), short)
        if short:  # the folds have spoken for the curve, so it only has to keep up
            ahead = CLEARLY_BETTER * luck(len(rival)) * error < rival.mean()
        else:
            ahead = _is_ahead(
                self._errors(self._space.floats(curve.curve, curve.parameters)), rival
            )
        return (
            self._finish_curve(curve)
            if ahead
            else self._or_line(trained, float(rival.mean()), False)
        )

    def _or_line(self, trained: Trained, error: float, straight: bool) -> Trained:
        """The network, unless the line is better. `straight`: no fold showed a bend."""
        line_error = self._line_error
        if trained.trial is not None:  # on few or noisy rows, its ridge line may be the better one
            line_error = min(line_error, float(self._errors(trained.trial.linear).mean()))
        if trained.note != LINEAR_NOTE:  # it is a free network
            if straight and self._parts is None and len(self._all) > PUZZLE_ROWS:
                return self._finish_line()  # its error is only that on its own rows
            needed = CLEARLY_BETTER * luck(len(self._judged)) if straight else AS_GOOD
            return trained if error <= needed * line_error else self._finish_line()
        # It was trained to equal a line, and has to have got there.
        rows = self._space.sample(self._all, SCORED_ROWS)
        line = smooth.line(self._space, self._all)
        readings = self._space.dataset.x[rows]
        floats = self._space.floats(line.curve, line.parameters)
        apart = trained.run.floats.predict(readings) - floats.predict(readings)
        same = np.mean(np.square(apart / self._space.targets.scale)) <= SAME * line.error(
            self._space, rows
        )
        better = self._parts is not None and error < CLEARLY_BETTER * self._line_error
        if better or (same and error <= AS_GOOD * line_error):
            return trained
        return self._finish_line()

    def _curve_ahead_of_line(self, shape: Curve) -> Fitted | None:
        space, training = self._space, self._training
        if self._few:
            return self._curve_through_few_rows(shape)
        if len(self._all) < SHORT_ROWS:
            contests = [(self._all[~held], self._all[held]) for held in folds(space.dataset)]
            curved, straight = self._lead(shape, contests).sum(axis=0)
            ahead = curved < luck(FOLDS * len(self._all)) * straight
            return smooth.fitted(space, shape, training, self._rng) if ahead else None
        # Most noisy records show within a few steps that there is nothing to gain.
        found = smooth.fitted(space, shape, training, self._rng, smooth.LEAST_STEPS)
        if found.error(space, self._judged) > self._line_error:
            return None
        if not found.settled:
            more = smooth.steps(shape, len(training)) - smooth.LEAST_STEPS
            found = found.then(space.fit(shape, training), more)
        unnamed = self._options.hidden is None and self._options.activation is None
        if unnamed and found.error(space, self._judged) < SAFE_LEAD * self._line_error:
            found = smooth.with_more_units(space, found, training, self._judged, self._rng)
        share = found.error(space, self._judged) / self._line_error
        if share < SAFE_LEAD:
            return found
        if share > CLEARLY_BETTER:
            return None
        if self._parts is not None and self._parts.in_order:  # each half has to predict the other
            lead = self._lead(shape, list(permutations(np.array_split(self._all, 2))))
            return found if np.all(lead[:, 0] < CLEARLY_BETTER * lead[:, 1]) else None
        return found

    def _curve_through_few_rows(self, shape: Curve) -> Fitted | None:
        space = self._space
        x, y = space.x(self._all), space.y(self._all)
        if len(self._all) < ROWS_PER_INPUT * (len(x) - 1):
            return None
        process = few_rows.Process.likeliest(x, y)
        curved = straight = 0.0
        for held in folds(space.dataset):
            found = process.predict(x[:, ~held], y[:, ~held], x[:, held])
            curved += float(np.mean(np.square(found - y[:, held])))
            straight += smooth.line(space, self._all[~held]).error(space, self._all[held])
        # A handful of rows cannot show long odds, however plain their bend is.
        needed = min(LIKELIER + len(process.lengths) - 1, (len(self._all) - len(x)) / LIKELIER)
        if process.lead < needed or curved > CLEARLY_BETTER * straight:
            return None
        self._process = process
        return few_rows.taught(process, space, shape, self._training, self._rng)

    def _lead(self, shape: Curve, contests: list[tuple[Ints, ...]]) -> Floats:
        """For each pair of training and unseen rows, the curve's error and the line's."""
        space, errors = self._space, []
        for training, unseen in contests:
            count = min(FOLD_STEPS, smooth.steps(shape, len(training)) // 2)
            pair = (
                smooth.fitted(space, shape, training, self._rng, count),
                smooth.line(space, training),
            )
            unseen = unseen[spread(len(unseen), SCORED_ROWS)]
            errors.append([each.error(space, unseen) for each in pair])
        return np.array(errors)

    def _errors(self, floats: FloatNetwork) -> Floats:
        """Each judged row's mean square."""
        space, rows = self._space, self._judged
        found = space.targets.standardize(floats.predict(space.dataset.x[rows]), np.float64)
        return np.asarray(np.mean(np.square(found.T - space.y(rows)), axis=0))

    def _finish_curve(self, tried: Fitted) -> Trained:
        curve, final = tried.curve, tried
        if self._parts is not None and self._process is not None:
            final = few_rows.taught(self._process, self._space, curve, self._all, self._rng)
        elif self._parts is not None:
            count = smooth.steps(curve, len(self._all)) // 2
            final = tried.then(self._space.fit(curve, self._all), count)
        return finished(self._space, self._parts, tried, final)

    def _finish_line(self) -> Trained:
        trained = finished(
            self._space, self._parts, self._line, smooth.line(self._space, self._all)
        )
        return replace(trained, run=_with_hidden(trained.run, self._options))


def _is_ahead(errors: Floats, others: Floats) -> bool:
    """By enough to matter, and beyond chance. Neighbouring rows are alike, so they count as one."""
    if errors.mean() < SAFE_LEAD * others.mean():
        return True
    leads = np.array([part.mean() for part in np.array_split(others - errors, STRETCHES)])
    sure = leads.mean() > SURE * leads.std() / np.sqrt(STRETCHES)
    return bool(sure and errors.mean() < WORTH_IT * others.mean())


def _with_hidden(run: Run, options: Options) -> Run:
    """A line beside the hidden layers that were asked for by name. They have no effect yet."""
    if not options.hidden:
        return run
    line = run.floats.layers[0]
    shape = [line.weights.shape[1], *options.hidden, len(line.bias)]
    activations = [options.activation or "bipolar"] * len(options.hidden) + ["linear"]
    *hidden, last = random_layers(shape, activations, np.random.default_rng(options.seed))
    hidden = [FloatLayer(np.float64(h.weights), np.float64(h.bias), h.activation) for h in hidden]
    last = replace(line, weights=np.hstack([0 * last.weights, line.weights]), direct=True)
    return replace(run, floats=replace(run.floats, layers=(*hidden, last)))
