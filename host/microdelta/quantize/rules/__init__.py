"""The learning plan: a rule's constants, worked out for one network."""

from collections.abc import Callable

from microdelta.quantize.rules.replaying import plan_replaying
from microdelta.quantize.rules.stepping import plan_stepping
from microdelta.quantize.rules.wishes import Wishes
from microdelta_firmware.model.body import Body
from microdelta_firmware.model.heads import Classes, Head, Quantities
from microdelta_firmware.model.rules import Frozen, Rule
from microdelta_firmware.model.scaling import Ints

__all__ = ["Wishes", "plan_rule"]

_PLANS: dict[type[Head], Callable[[Body, Ints, Ints | None, Wishes], Rule]] = {
    Classes: plan_replaying,
    Quantities: plan_stepping,
}


def plan_rule(body: Body, x: Ints, y: Ints | None, wishes: Wishes) -> Rule:
    """x is scaled rows like those trained on, and y their class numbers if they have any."""
    if body.learners or wishes.correct:
        return _PLANS[type(body.head)](body, x, y, wishes)
    return Frozen()
