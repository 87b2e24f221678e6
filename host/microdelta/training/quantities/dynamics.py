"""Training with lags: a line and a curve, each also tuned to run freely, and the choice of one."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from microdelta.data import Dataset
from microdelta.training.aim import luck
from microdelta.training.columns import Columns
from microdelta.training.options import Options
from microdelta.training.quantities import smooth
from microdelta.training.quantities.bends import CLEARLY_BETTER
from microdelta.training.quantities.choice import AS_GOOD
from microdelta.training.quantities.free_run import FAR, Both, FreeRun
from microdelta.training.quantities.lag_table import lag_table, without_glitches
from microdelta.training.quantities.results import finished, scored
from microdelta.training.quantities.smooth import Fitted
from microdelta.training.quantities.space import CLIP, Space, wide_columns
from microdelta.training.session import Trained
from microdelta.training.validation import Split, split
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.lags import Lags
from microdelta_firmware.model.scaling import Floats, Ints

STRETCH, LEAST_STRETCH = 100, 5  # rows that are run freely at a time, in training
FREE_ROWS = 5000
JUDGED_STRETCH, JUDGED_ROWS = 1000, 20_000
STEPS, FREE_STEPS, LAST_STEPS = 30, 16, 6
# The weight of one step's errors beside a free run's, each relative to its own size. It is raised
# until the model is as good as the line one step ahead.
FIRST_WEIGHT, RAISE, RAISES = 0.5, 1.4, 5
SPOILED = 1.5  # times a free run's mean squared error
OVERDRIVE = 1.5  # times the inputs' swing, at which a model still has to stay in range
ADRIFT, ADRIFT_FACTOR = 0.02, 1e4  # a free run's error in variances, and beside one step's
ROUGH, ROUGH_FACTOR = 0.0005, 3.0  # the same, for one that another curve may better
MOST_WIDTH = 512
ROWS_PER_WEIGHT = 2  # of the line

RUNS_AWAY = (
    "On its own outputs this model drifts off or runs away, as a plant that integrates does. "
    "Give it the measured output on the board, or model a rate in place of a position."
)


class _Candidate(NamedTuple):
    fitted: Fitted
    weight: float | None  # None if it was not tuned to run freely
    ahead: float  # mean squared errors on the held-out rows
    free: float
    stays: bool  # whether it stays in range when it runs freely, also when overdriven


def train(dataset: Dataset, options: Options, report: Callable[[float], None]) -> Trained:
    assert options.lags is not None
    if dataset.labels is not None:
        raise MicrodeltaError("--lags is for quantities. Give --task regress, or use --window.")
    lags = Lags(options.lags, len(dataset.inputs), len(dataset.targets))
    if lags.width > MOST_WIDTH:
        raise MicrodeltaError(
            f"These lags make {lags.width:,} inputs, and the most is {MOST_WIDTH}. "
            "Give fewer --lags, or choose --inputs."
        )
    dataset = without_glitches(dataset, lags.count)
    assert dataset.y is not None
    channels = wide_columns(np.hstack([dataset.x, dataset.y]), dataset.inputs + dataset.targets)
    table = lag_table(lags, dataset)
    if len(table) < (needed := ROWS_PER_WEIGHT * (lags.width + 1)):
        raise MicrodeltaError(
            f"{lags.count} lags need at least {needed} rows that have their past, and there are "
            f"{len(table)}. Record more, or give fewer --lags."
        )
    targets = _some(channels, np.arange(lags.inputs, lags.inputs + lags.targets))
    inputs, parts = _some(channels, lags.channel), split(table, lags.count)
    search = _Search(Space(table, inputs, targets), lags, parts, options)
    line = search.line()
    best = search.best_tuning(line, line.ahead)
    report(0.1)
    best = search.curve(line, best) or best
    report(0.5)
    if best.free > max(ROUGH, ROUGH_FACTOR * best.ahead):
        # Bends in the fed-back outputs can run away, or fit their noise. Bends in the inputs
        # alone cannot, and are what a heater's square law or a valve's dead band needs.
        space = Space(table, inputs, targets, apart=lags.count * lags.targets)
        driven = _Search(space, lags, parts, options)
        if curve := driven.curve(line, best):
            search, best = driven, curve
    report(0.8)
    trained = search.finished(best)
    report(1)
    return trained


class _Search:
    def __init__(self, space: Space, lags: Lags, parts: Split | None, options: Options) -> None:
        self._space, self._lags, self._parts, self._options = space, lags, parts, options
        self._all = np.arange(len(space.dataset))
        self._training = self._all if parts is None else parts.training
        self._held = self._all if parts is None else scored(parts.held)

    def line(self) -> _Candidate:
        return self._judge(smooth.line(self._space, self._training), None)

    def curve(self, line: _Candidate, rival: _Candidate) -> _Candidate | None:
        """None unless it keeps up with the line one step ahead, and is clearly ahead of `rival`."""
        space, rows = self._space, self._training
        shape = smooth.shape(space, self._options, len(self._all))
        if shape is None or self._parts is None or line.ahead <= smooth.EXACT**2:
            return None
        rng = np.random.default_rng(self._options.seed)
        count = max(STEPS, smooth.steps(shape, len(rows)) // 2)
        curve = self._judge(smooth.fitted(space, shape, rows, rng, count), None)
        curve = self.best_tuning(curve, line.ahead)
        needed = CLEARLY_BETTER * luck(len(self._held))
        ahead = curve.ahead * curve.free < needed * rival.ahead * rival.free
        keeps_up = curve.ahead <= AS_GOOD * line.ahead and curve.stays >= rival.stays
        return curve if keeps_up and ahead else None

    def finished(self, best: _Candidate) -> Trained:
        final = self._on_all_rows(best)
        trained = finished(self._space, self._parts, best.fitted, final, self._options)
        drifts = not best.stays or best.free > max(ADRIFT, ADRIFT_FACTOR * best.ahead)
        return replace(trained, note=RUNS_AWAY) if drifts else trained

    def best_tuning(self, plain: _Candidate, line_error: float) -> _Candidate:
        """Tuned to run freely, as far as that leaves it no worse than the line one step ahead."""
        weight = FIRST_WEIGHT * np.sqrt(min(plain.free, 1) / (plain.ahead + smooth.EXACT**2))
        fitted = plain.fitted
        for steps in (FREE_STEPS, *[LAST_STEPS] * RAISES):
            fitted = self._tuned(fitted, self._training, weight, steps)
            tuned = self._judge(fitted, weight)
            if tuned.free >= plain.free and tuned.stays <= plain.stays:
                break
            if tuned.ahead <= AS_GOOD * line_error and tuned.stays >= plain.stays:
                return tuned
            weight *= RAISE
        return plain

    def _tuned(self, fitted: Fitted, rows: Ints, weight: float, steps: int) -> Fitted:
        space, curve = self._space, fitted.curve
        free = self._free_run(fitted, rows, STRETCH, FREE_ROWS // curve.outputs)
        if free is None or curve.size > smooth.MOST_PARAMETERS:
            return fitted
        ahead = space.fit(curve, rows, FREE_ROWS // 2)
        return fitted.then(Both(ahead, free, weight), steps)

    def _on_all_rows(self, best: _Candidate) -> Fitted:
        """The trial goes on with the held-out rows too, unless that spoils its free run."""
        space, fitted = self._space, best.fitted
        if best.weight is not None:
            final = self._tuned(fitted, self._all, best.weight, LAST_STEPS)
        elif fitted.curve.units:
            final = fitted.then(space.fit(fitted.curve, self._all), LAST_STEPS)
        else:
            final = smooth.line(space, self._all)
        before, after = (self._judge(each, None, self._all) for each in (fitted, final))
        line_error = smooth.line(space, self._all).error(space, self._held)
        keeps_up = after.ahead <= max(before.ahead, AS_GOOD * line_error)
        runs = after.stays >= before.stays and after.free <= SPOILED * before.free
        return final if keeps_up and runs else fitted

    def _judge(self, fitted: Fitted, weight: float | None, rows: Ints | None = None) -> _Candidate:
        if rows is None:
            rows = self._all if self._parts is None else self._parts.held
        ahead = fitted.error(self._space, self._held)
        run = self._free_run(fitted, rows, JUDGED_STRETCH, JUDGED_ROWS)
        hard = self._free_run(fitted, self._all, JUDGED_STRETCH, JUDGED_ROWS, OVERDRIVE)
        if run is None or hard is None:
            return _Candidate(fitted, weight, ahead, ahead, True)
        free = float(np.mean(np.square(run.errors(fitted.parameters))))
        stays = bool(np.abs(hard.errors(fitted.parameters)).max() < min(CLIP, FAR))
        return _Candidate(fitted, weight, ahead, free, stays)

    def _free_run(
        self, fitted: Fitted, rows: Ints, length: int, most: int, drive: float = 1
    ) -> FreeRun | None:
        """Of about `most` of the rows, in unbroken stretches. None if those are too short."""
        space, past = self._space, self._lags.past
        breaks = (np.diff(rows) != 1) | (np.diff(space.dataset.recording[rows]) != 0)
        first = np.flatnonzero(np.append(True, breaks))
        sizes = np.diff(first, append=len(rows))
        length = min(length, int(np.median(np.repeat(sizes, sizes))))
        if length < LEAST_STRETCH:
            return None
        pairs = zip(first.tolist(), sizes.tolist(), strict=True)
        starts = np.concatenate(
            [
                np.linspace(at, at + size - length, -(-size // length)).astype(np.int64)
                for at, size in pairs
                if size >= length
            ]
        )
        count = min(len(starts), max(most // length, 1))
        starts = starts[np.linspace(0, len(starts) - 1, count).astype(np.int64)]
        chosen = rows[starts + np.arange(length)[:, None]].ravel()
        z, y = (_by_step(each, length) for each in (space.z(chosen), space.y(chosen)))
        z[:, : past.start] *= drive
        return FreeRun(fitted.curve, space.basis, z, y, self._lags.count)


def _by_step(values: Floats, length: int) -> Floats:
    return np.ascontiguousarray(values.reshape(len(values), length, -1).transpose(1, 0, 2))


def _some(columns: Columns, which: Ints) -> Columns:
    return Columns(columns.center[which], columns.scale[which], columns.clip)
