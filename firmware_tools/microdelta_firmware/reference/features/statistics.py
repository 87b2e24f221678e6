"""Each channel's statistics."""

import numpy as np

from microdelta_firmware.model.features import Statistics
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.features.recording import Recording
from microdelta_firmware.reference.logarithms import log2, ratio


def statistics(kind: Statistics, recording: Recording) -> Ints:
    x, deviations, count = recording.x, recording.deviations, recording.count
    steps = np.diff(x, prepend=x[..., :1])
    # Each total starts at one count a reading, so that a flat channel has a logarithm.
    spread = count + np.abs(deviations).sum(axis=-1)
    roughness = count + np.abs(steps).sum(axis=-1)
    size = log2(count)
    measures = {
        "level": recording.level,
        "spread": log2(spread) - size,
        "minimum": x.min(axis=-1),
        "maximum": x.max(axis=-1),
        "roughness": log2(roughness) - size,
    }
    columns = [measures[name] for name in kind.measures]
    for part in range(kind.parts):
        start, end = (count * edge // kind.parts for edge in (part, part + 1))
        columns.append(ratio(deviations[..., start:end].sum(axis=-1), spread))
    if kind.paired:
        # Does the channel swing with the one before it, and does it circle around it?
        side = np.where(np.roll(deviations, 1, axis=-2) < 0, -1, 1)
        columns.append(ratio((deviations * side).sum(axis=-1), spread))
        columns.append(ratio((steps * side).sum(axis=-1), roughness))
    return recording.in_a_row(np.stack(columns, axis=-1))
