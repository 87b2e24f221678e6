"""The constants of the default rule for quantities."""

from microdelta.quantize.rules.gradient import output_losses, plan_gradient
from microdelta.quantize.rules.wishes import Wishes
from microdelta.training import adaptable
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.body import Body
from microdelta_firmware.model.rules import Stepping
from microdelta_firmware.model.scaling import Ints


def plan_stepping(body: Body, x: Ints, y: Ints | None, wishes: Wishes) -> Stepping:
    if wishes.replay:
        raise MicrodeltaError("Only a classifier replays old samples. Leave out --replay.")
    losses = output_losses(body.layers[-1])
    return Stepping(plan_gradient(body, x, losses, adaptable.REGRESSION_SHARES, wishes.rate))
