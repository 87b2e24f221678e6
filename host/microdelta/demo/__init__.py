"""The whole job on data that ships in the package."""

import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from itertools import pairwise
from typing import Any

import microdelta
from microdelta.data import Dataset
from microdelta.demo import digits
from microdelta.fitting import fit
from microdelta.model import Model, Progress
from microdelta.summary import describe
from microdelta.training import Options
from microdelta_firmware.board.virtual import sim_binary
from microdelta_firmware.errors import MicrodeltaError

NAME = "digits"

Say = Callable[[str], None]
Bar = Callable[[str], AbstractContextManager[Progress]]


def run(say: Say, bar: Bar) -> dict[str, Any]:
    """Tell each step as it ends, and return the figures."""
    training, stream, test = digits.load()
    with bar("Training") as advance:
        model = fit(training, Options(), advance)
    accuracy = model.evaluate(test.x, test.answers)["accuracy"]
    say(f"Data      {digits.CREDIT}.")
    say(f"Train     {len(training)} digits gave {describe(model)}.")
    say(f"Test      {accuracy:.1%} right on {len(test)} others.")
    if sim_binary.available():
        figures = _on_board(model, stream, test, say, bar)
    else:
        say("Deploy    This system has no virtual board, so the integer reference stands in.")
        figures = {"backend": "reference", "mismatches": None} | _recover(
            model,
            stream,
            test,
            model.predict,
            lambda x, y, bar: model.learn(x, y, 1, bar),
            say,
            bar,
        )
    return {"rows": len(test), "accuracy": accuracy} | figures


def _on_board(model: Model, stream: Dataset, test: Dataset, say: Say, bar: Bar) -> dict[str, Any]:
    # A board of its own, so that the one behind `--port sim` keeps its models.
    with (
        tempfile.TemporaryDirectory(prefix="microdelta-demo-") as flash,
        microdelta.connect(f"sim:{flash}") as board,
    ):
        with bar("Deploying") as advance:
            deployed = board.deploy(model, name=NAME, progress=advance)
        say(f"Deploy    to MicroPython behind a virtual serial port, as {deployed.backend} code.")
        with bar("Verifying") as advance:
            check = board.verify(model, test.x, test.answers, name=NAME, progress=advance)
        say(
            f"Verify    {check.mismatches} mismatches between board and laptop, in {check.rows} "
            f"predictions and {check.learning_steps} learning steps."
        )
        if check.mismatches:
            raise MicrodeltaError(
                "The virtual board disagrees with the reference. Please report it."
            )
        return {"backend": check.backend, "mismatches": check.mismatches} | _recover(
            model,
            stream,
            test,
            lambda x: board.predict(model, x, name=NAME),
            lambda x, y, advance: board.learn(model, x, y, name=NAME, progress=advance),
            say,
            bar,
        )


def _recover(
    model: Model,
    stream: Dataset,
    test: Dataset,
    predict: Callable[[Any], Any],
    learn: Callable[[Any, Any, Progress], object],
    say: Say,
    bar: Bar,
) -> dict[str, Any]:
    """Age the sensor, then learn from the stream. The test digits are never learned."""
    stream, test = digits.aged(stream), digits.aged(test)
    before = after = model.score(predict(test.x), test.answers)
    say(f"Age       the sensor (simulated: each cell's gain and offset drift): {before:.1%} right.")
    for start, stop in pairwise((0, 25, 100, len(stream))):
        lesson = stream.take(slice(start, stop))
        with bar("Learning") as advance:
            learn(lesson.x, lesson.answers, advance)
        after = model.score(predict(test.x), test.answers)
        say(f"Learn     from {stop:3} labelled readings of the aged sensor: {after:.1%} right.")
    return {"aged_accuracy": before, "learned": len(stream), "learned_accuracy": after}
