"""A one-class model's part of the report: its scores over time, and what set off the alarms."""

import numpy as np
from markupsafe import Markup

from microdelta.data import Dataset
from microdelta.model import Model
from microdelta.report import charts
from microdelta.report.heads.part import Part
from microdelta.report.sections import section, share
from microdelta.summary import describe

MOST_CAUSES = 10


def part(model: Model, samples: Dataset) -> Part:
    scores, figures = model.strangeness(samples.x), model.evaluate(samples.x, samples.answers)
    faults = None if samples.y is None else samples.y[:, 0] == 1
    chart = charts.strangeness(scores, faults, model.feed.SAMPLES) if model.ready else None
    sections = [section("alarms", figures=figures, chart=chart, note=model.history.note)]
    if (scores > 1).any():
        sections.append(_causes(model.unusual(samples.x)[scores > 1].tolist()))
    return Part(f"{figures['alarms']:.1%} alarms", f"This is {describe(model)}.", sections)


def _causes(unusual: list[str]) -> Markup:
    names, counts = np.unique(unusual, return_counts=True)
    rows = [
        (names[i], f"{counts[i]:,}", share(counts[i] / len(unusual)))
        for i in np.argsort(-counts, kind="stable")[:MOST_CAUSES]
    ]
    return section("causes", rows=rows)
