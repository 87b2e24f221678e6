"""The report's charts, as SVG. They hold none of the user's text."""

import io

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from numpy.typing import NDArray

from microdelta.training.history import History
from microdelta_firmware.model.scaling import Floats
from microdelta_firmware.model.tables import ONE

MOST_POINTS = 1000
WORST_POINTS = 10  # that are drawn, however many rows are left out
WIDE_RANGE = 20  # of the largest value to the smallest, for a logarithmic axis
CLOSE_ROWS = 200
BLUE, ORANGE, GREY = "#2563b0", "#d9730d", "#566173"


def learning_curve(history: History) -> bytes:
    figure, (axes,) = _figure(("epoch", "loss"))
    curves = ((history.curve, "training rows", BLUE), (history.held_curve, "held-out rows", ORANGE))
    for curve, name, colour in curves:
        if curve:
            epochs = np.linspace(0, history.epochs, len(curve) + 1)[1:]
            axes.plot(epochs, curve, ".-", color=colour, label=name)
    axes.set_xlim(left=0)
    losses = [*history.curve, *history.held_curve]
    if 0 < WIDE_RANGE * min(losses) < max(losses):
        axes.set_yscale("log")
    _legend(axes)
    return _svg(figure)


def residuals(wanted: Floats, predicted: Floats) -> bytes:
    """One target's errors against its true values, and against time, where drift shows."""
    figure, (by_value, by_row) = _figure(("true value", "predicted - true"), ("row", ""))
    worst = np.argsort(np.abs(predicted - wanted))[-WORST_POINTS:]
    rows = np.union1d(np.arange(0, len(wanted), -(-len(wanted) // MOST_POINTS)), worst)
    for axes, across in ((by_value, wanted[rows]), (by_row, rows + 1)):
        axes.plot(across, (predicted - wanted)[rows], ".", color=BLUE, alpha=0.4, markersize=4)
        axes.axhline(0, color=GREY, linewidth=1)
    return _svg(figure)


def simulation(measured: Floats, simulated: Floats) -> bytes:
    """One target around its worst error, row by row, and then the error in every row."""
    figure, (near, whole) = _figure(("row", "measured and simulated"), ("row", ""))
    errors = simulated - measured
    first = max(min(int(np.abs(errors).argmax()) - CLOSE_ROWS // 2, len(errors) - CLOSE_ROWS), 0)
    rows = np.arange(first, min(first + CLOSE_ROWS, len(errors)))
    near.plot(rows + 1, measured[rows], color=BLUE, linewidth=2.5, alpha=0.5, label="measured")
    near.plot(rows + 1, simulated[rows], color=ORANGE, linewidth=1, label="simulated")
    _legend(near)
    edges = np.arange(0, len(errors), -(-len(errors) // MOST_POINTS))
    for values, colour, name in (
        (measured, BLUE, "measured"),
        (errors + measured.mean(), GREY, "error"),
    ):
        low, high = np.minimum.reduceat(values, edges), np.maximum.reduceat(values, edges)
        whole.fill_between(edges + 1, low, high, color=colour, alpha=0.5, label=name)
    _legend(whole)
    return _svg(figure)


def strangeness(scores: Floats, faults: NDArray[np.bool_] | None, samples: str) -> bytes:
    """Scores against time. Of each stretch the highest is drawn, so that no alarm is hidden."""
    figure, (axes,) = _figure((samples.removesuffix("s"), "score"))
    stretches = np.array_split(np.arange(len(scores)), min(len(scores), MOST_POINTS))
    rows = np.array([each[scores[each].argmax()] for each in stretches])
    marked = np.zeros(len(rows), bool) if faults is None else faults[rows]
    for chosen, name, colour in ((~marked, "normal", BLUE), (marked, "marked as a fault", ORANGE)):
        shown = rows[chosen]
        if len(shown):
            label = None if faults is None else name
            axes.plot(shown + 1, scores[shown], ".", color=colour, markersize=4, label=label)
    axes.axhline(1, color=GREY, linewidth=1, label="threshold")
    axes.set_yscale("log", base=2)
    axes.set_ylim(min(scores.min() / 1.2 or 1 / ONE, 0.5), max(scores.max() * 1.2, 2))
    axes.yaxis.set_major_formatter("{x:g}")
    _legend(axes)
    return _svg(figure)


def _legend(axes: Axes) -> None:
    axes.legend(frameon=False, ncols=3, loc="lower right", bbox_to_anchor=(1, 0.97))


def _figure(*titles: tuple[str, str]) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(8.9, 3), layout="constrained")
    plots = list(figure.subplots(1, len(titles), sharey=True, squeeze=False)[0])
    for axes, (across, up) in zip(plots, titles, strict=True):
        axes.set(xlabel=across, ylabel=up)
        axes.locator_params("x", nbins=10 // len(titles))
        axes.spines[["top", "right"]].set_visible(False)
    return figure, plots


def _svg(figure: Figure) -> bytes:
    content = io.BytesIO()
    with rc_context({"svg.hashsalt": "microdelta"}):  # the same chart gives the same bytes
        FigureCanvasSVG(figure).print_figure(content, format="svg", metadata={"Date": None})
    return content.getvalue()
