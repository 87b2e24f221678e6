"""The inputs that leave the range that a model can tell apart."""

import numpy as np
from markupsafe import Markup

from microdelta.data import Dataset
from microdelta.data.select import ranges
from microdelta.model import Model
from microdelta.report.sections import section, share
from microdelta.training.outliers import FAR_SHARE
from microdelta_firmware.reference.memory import Memory
from microdelta_firmware.reference.sliding import present_scaling

MOST_INPUTS = 15
COMMON = 2 * FAR_SHARE  # of the samples, at one end: more than training lets saturate


def saturation(model: Model, samples: Dataset) -> Markup:
    scaling, names = present_scaling(Memory(model.network, model.state)), model.value_names
    values = model.rows(samples.x)
    low, high = ranges.ends(scaling)
    under, over = values < low, values > high
    below, above = under.mean(axis=0), over.mean(axis=0)
    inputs = [
        (names[i], f"{low[i]:.4g} to {high[i]:.4g}", share(below[i]), share(above[i]))
        for i in np.argsort(-below - above, kind="stable")
        if below[i] or above[i]
    ]
    outside = int((under | over).any(axis=1).sum())
    common = np.maximum(under.sum(axis=0), over.sum(axis=0)) > max(COMMON * len(values), 1)
    moved = [names[i] for i in np.flatnonzero(common)]
    return section(
        "saturation",
        outside=outside,
        rows=len(values),
        inputs=inputs,
        moved=moved,
        most=MOST_INPUTS,
    )
