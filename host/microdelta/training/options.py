"""What a user can choose about training, with each choice's default and limits."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from microdelta.training.activations import ACTIVATIONS
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.network import HARD, MAX_UNITS

DEFAULT_HIDDEN = (32,)
DEFAULT_ACTIVATION = {"backprop": "relu", "delta": "bipolar", "lms": "linear"}

CHOICES = {
    "rule": tuple(DEFAULT_ACTIVATION),
    "activation": (None, *ACTIVATIONS),
    "update": (None, "minibatch", "incremental", "cumulative"),
    "bits": ("auto", 8, 16),
    "learn": ("all", "last", "none"),
}
RANGES = {
    "seed": (0, 2**32 - 1),
    "epochs": (1, 1_000_000),
    "replay": (0, 4096),
    "spare_classes": (0, MAX_UNITS),
}


@dataclass(frozen=True)
class Options:
    """The settings of one training run. None asks for the default. Making one checks it."""

    hidden: tuple[int, ...] | None = None  # units per hidden layer; () or (0,) for none
    seed: int = 0
    rule: str = "backprop"
    activation: str | None = None
    update: str | None = None
    rate: float | None = None
    epochs: int | None = None
    bits: int | str = "auto"
    learn: str = "all"
    replay: int | None = None
    spare_classes: int | None = None
    window: int | str | None = None
    hop: int | None = None

    def __post_init__(self) -> None:
        if self.bits in ("8", "16"):
            object.__setattr__(self, "bits", int(self.bits))
        if self.hidden is not None:
            object.__setattr__(self, "hidden", _layer_sizes(self.hidden))
        self._check_values()
        self._check_rule()

    @property
    def hidden_units(self) -> tuple[int, ...]:
        if self.hidden is None:
            return DEFAULT_HIDDEN if self.rule == "backprop" else ()
        return self.hidden

    @property
    def unit_activation(self) -> str:
        return self.activation or DEFAULT_ACTIVATION[self.rule]

    @property
    def update_mode(self) -> str:
        return self.update or ("minibatch" if self.rule == "backprop" else "incremental")

    @property
    def handbook(self) -> bool:
        """Whether a plain rule was asked for, in place of the default trainer."""
        return self.rule != "backprop" or self.update_mode != "minibatch"

    def activations(self, classify: bool) -> tuple[str, ...]:
        """Each layer's activation, the output layer's last."""
        unit, hidden = self.unit_activation, self.hidden_units
        if not self.handbook and (hidden or self.activation is None):
            last = "softmax" if classify else "linear"
        elif hidden or (self.rule == "backprop" and self.activation is None):
            # A ReLU output that falls under zero has no slope to climb back by.
            last = unit if classify and unit != "relu" else "linear"
        else:
            last = unit
        if not classify and self.rule == "lms" and last != "linear":
            raise MicrodeltaError(
                f"LMS fits the sum before the activation, so {last} would bend the quantity "
                "that it predicts. Use --activation linear."
            )
        return (*[unit] * len(hidden), last)

    def _check_values(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                listed = ", ".join(str(choice) for choice in choices if choice is not None)
                raise MicrodeltaError(f"{name} cannot be {value!r}. Choose one of: {listed}.")
        for name, (low, high) in RANGES.items():
            value = getattr(self, name)
            if value is None and name != "seed":
                continue
            if not (isinstance(value, Integral) and low <= int(value) <= high):
                raise MicrodeltaError(
                    f"{name} cannot be {value!r}. Give a whole number from {low} to {high:,}."
                )
        rate: object = self.rate
        if rate is not None and not (isinstance(rate, Real) and 0 < float(rate) < math.inf):
            raise MicrodeltaError(f"rate cannot be {rate!r}. Give a number above 0.")

    def _check_rule(self) -> None:
        if self.unit_activation in HARD and self.rule != "lms":
            raise MicrodeltaError(
                f"The {self.rule} rule multiplies by the activation's derivative, and that of "
                f"{self.activation} is zero, so nothing would be learned. "
                "Use --rule lms, which needs no derivative."
            )
        if self.hidden_units and self.rule != "backprop":
            raise MicrodeltaError(
                f"The {self.rule} rule trains a single layer: it has no error for a hidden unit. "
                "Leave out --hidden, or use --rule backprop."
            )


def _layer_sizes(hidden: object) -> tuple[int, ...]:
    sizes = tuple(hidden) if isinstance(hidden, list | tuple) else (hidden,)
    if not all(isinstance(size, Integral) for size in sizes):
        raise MicrodeltaError(f"hidden cannot be {hidden!r}. Give layer sizes, such as (32, 16).")
    return () if sizes == (0,) else tuple(map(int, sizes))
