"""Three regressions, and the choice among them: a line, a smooth curve and a minibatch network.

The network is the cheapest on a board and learns in all its layers, so it has the benefit of the
doubt. But it is never taken where it is worse than the line.
"""

from collections.abc import Callable

import numpy as np

from microdelta.data import Dataset
from microdelta.training.aim import Lessons, luck
from microdelta.training.floats import FloatNetwork
from microdelta.training.options import Options
from microdelta.training.quantities import smooth
from microdelta.training.quantities.bends import CLEARLY_BETTER, SAFE_LEAD, Bends
from microdelta.training.quantities.results import finished, scored
from microdelta.training.quantities.smooth import Fitted
from microdelta.training.quantities.space import Space, wide_columns
from microdelta.training.session import LINEAR_NOTE, Session, Trained
from microdelta.training.validation import Split
from microdelta_firmware.model.scaling import Floats

# Ratios of mean squared errors.
WORTH_IT = 0.9  # the precise format, with its slower prediction and its simpler learning
AS_GOOD = 1.06  # as the line. With the rounding that 16 bits may add, that is 5% of its RMSE
SAME = 0.02  # the difference of two models, beside the error of one
BEYOND_MINIBATCH = 0.003**2  # in variances: an error that only the smooth curve gets under

STRETCHES, SURE = 16, 1.5  # a lead has to be that many standard errors over so many stretches
PUZZLE_ROWS = 4  # so few cannot predict each other, and are simply fitted
RARE_EVENT = 4.0  # deviations of a target
CURVE_SHARE = 0.5  # of the progress


def train(
    dataset: Dataset,
    parts: Split | None,
    lessons: Lessons,
    options: Options,
    report: Callable[[float], None],
) -> Trained:
    """As `Session.train`, for rows with no glitch."""

    def network() -> Trained:
        session = Session(options, lambda share: report(CURVE_SHARE + (1 - CURVE_SHARE) * share))
        return session.train(dataset, parts, lessons)

    trained = _Choice(dataset, parts, options).choose(network)
    report(1)
    return trained


class _Choice:
    def __init__(self, dataset: Dataset, parts: Split | None, options: Options) -> None:
        assert dataset.y is not None
        targets = wide_columns(dataset.y, dataset.targets)
        self._space = space = Space(dataset, wide_columns(dataset.x, dataset.inputs), targets)
        self._parts, self._options = parts, options
        self._all = self._judged = np.arange(len(dataset))
        if parts is not None:
            # A rare event is judged wherever it lies: a model may pass on all else and miss it.
            rare = np.abs(dataset.y - targets.center) > RARE_EVENT * dataset.y.std(axis=0)
            self._judged = np.union1d(scored(parts.held), np.flatnonzero(rare.any(axis=1)))
        self._line = smooth.line(space, self._all if parts is None else parts.training)
        self._line_error = self._line.error(space, self._judged)
        self._bends = Bends(space, parts, self._judged, options)

    def choose(self, network: Callable[[], Trained]) -> Trained:
        if self._line_error < smooth.EXACT**2:
            return self._take_line()
        curve = self._bends.trial(self._line_error)
        if curve is None:
            trained = network()
            return trained if self._keeps_up(trained, self._bends.by_folds) else self._take_line()
        errors = self._errors(self._space.floats(curve.curve, curve.parameters))
        if self._parts is None or errors.mean() < BEYOND_MINIBATCH:
            return self._take(curve)
        trained = network()
        rival = self._errors((trained.trial or trained).run.floats)
        if self._bends.by_folds:  # they have spoken for the curve, so it only has to keep up
            ahead = CLEARLY_BETTER * luck(len(rival)) * errors.mean() < rival.mean()
        else:
            ahead = _is_ahead(errors, rival)
        return self._take(curve) if ahead or not self._keeps_up(trained, False) else trained

    def _keeps_up(self, trained: Trained, straight: bool) -> bool:
        """Whether a network is as good as the line. `straight`: no fold has shown a bend."""
        error = self._errors((trained.trial or trained).run.floats).mean()
        line_error = self._line_error
        if trained.trial is not None:  # on few or noisy rows, its ridge line may be the better one
            line_error = min(line_error, float(self._errors(trained.trial.linear).mean()))
        if trained.note == LINEAR_NOTE:
            if self._parts is not None and error < CLEARLY_BETTER * self._line_error:
                return True
            return bool(error <= AS_GOOD * line_error) and self._equals_line(trained.run.floats)
        if straight and self._parts is None and len(self._all) > PUZZLE_ROWS:
            return False  # its error is only that on its own rows
        needed = CLEARLY_BETTER * luck(len(self._judged)) if straight else AS_GOOD
        return bool(error <= needed * line_error)

    def _equals_line(self, floats: FloatNetwork) -> bool:
        space, rows = self._space, scored(self._all)
        line, readings = smooth.line(space, self._all), space.dataset.x[rows]
        apart = floats.predict(readings) - space.floats(line.curve, line.parameters).predict(
            readings
        )
        return bool(
            np.mean(np.square(apart / space.targets.scale)) <= SAME * line.error(space, rows)
        )

    def _errors(self, floats: FloatNetwork) -> Floats:
        """Each judged row's mean square."""
        space, rows = self._space, self._judged
        found = space.targets.standardize(floats.predict(space.dataset.x[rows]), np.float64)
        return np.asarray(np.mean(np.square(found.T - space.y(rows)), axis=0))

    def _take(self, curve: Fitted) -> Trained:
        final = self._bends.on_all_rows(curve)
        return finished(self._space, self._parts, curve, final, self._options)

    def _take_line(self) -> Trained:
        final = smooth.line(self._space, self._all)
        return finished(self._space, self._parts, self._line, final, self._options)


def _is_ahead(errors: Floats, others: Floats) -> bool:
    """By enough to matter, and beyond chance. Neighbouring rows are alike, so they count as one."""
    if errors.mean() < SAFE_LEAD * others.mean():
        return True
    stretches = np.array_split(others - errors, min(STRETCHES, len(errors)))
    leads = np.array([part.mean() for part in stretches])
    sure = leads.mean() > SURE * leads.std() / np.sqrt(len(leads))
    return bool(sure and errors.mean() < WORTH_IT * others.mean())
