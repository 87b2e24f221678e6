"""What a trained network's own errors tell its rule."""

from dataclasses import replace

import numpy as np

from microdelta.quantize.rules.replaying import allowing, eager
from microdelta.quantize.rules.stepping import expecting
from microdelta.training import adaptable
from microdelta.training.activations import Array
from microdelta.training.history import Validation
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.rules import Correcting, Replaying
from microdelta_firmware.reference.forward import scale
from microdelta_firmware.reference.learner import Learner

MEASURED_ROWS = 2000


def informed(network: Network, x: Array, y: Array | None, validation: Validation | None) -> Network:
    """x and y are the rows that it was trained on, with class numbers or quantities."""
    assert y is not None
    rule, learner, some = (
        network.rule,
        Learner(network),
        slice(0, None, 1 + len(x) // MEASURED_ROWS),
    )
    found = learner.head.real(learner.predict(scale(network.inputs, x[some])))
    if isinstance(rule, Correcting):
        errors = np.median(np.abs(found - y[some].reshape(found.shape)), axis=0)
        return replace(network, rule=expecting(rule, network, errors))
    if not isinstance(rule, Replaying):
        return network
    right = float(np.mean(found == y[some]))
    overfit = validation is not None and right - validation.fixed > adaptable.OVERFIT
    return replace(network, rule=eager(rule) if overfit else allowing(rule, 1 - right))
