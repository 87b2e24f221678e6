"""What a user can choose about training. Each option is stated here, and nowhere else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from microdelta.training.activations import ACTIVATIONS
from microdelta.training.option_values import (
    LayerSizes,
    OneOf,
    Positive,
    Readings,
    Values,
    Weights,
    Whole,
)
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.lags import MAX_LAGS
from microdelta_firmware.model.layer import HARD
from microdelta_firmware.model.limits import MAX_UNITS
from microdelta_firmware.model.window import MAX_HOP

DEFAULT_HIDDEN = (32,)
DEFAULT_ACTIVATION = {"backprop": "relu", "delta": "bipolar", "lms": "linear"}


def _option(values: Values, help: str, *, default: Any = None) -> Any:
    return field(default=default, metadata={"values": values, "help": help})


@dataclass(eq=False)
class Settings:
    """Every option as it was given, unchecked. None asks for a default that depends on the data.

    A field here is a keyword of `train`, an option of the command and a parameter of the
    estimators.
    """

    hidden: tuple[int, ...] | None = _option(
        LayerSizes(), "Units in each hidden layer, or 0 for no such layer. Default: 32."
    )
    seed: int = _option(Whole(0, 2**32 - 1), "The same seed gives the same model.", default=0)
    rule: str = _option(OneOf(tuple(DEFAULT_ACTIVATION)), "Default: backprop.", default="backprop")
    activation: str | None = _option(OneOf(tuple(ACTIVATIONS)), "Default: the rule's usual one.")
    update: str | None = _option(
        OneOf(("minibatch", "incremental", "cumulative")), "When weights change in training."
    )
    rate: float | None = _option(Positive("C"), "The learning constant.")
    epochs: int | None = _option(Whole(1, 1_000_000), "Passes over the data.")
    class_weight: Mapping[Any, float] | None = _option(
        Weights(), "Count a row of this label so many times: fewer misses, more false alarms."
    )
    bits: int | str = _option(
        OneOf(("auto", 8, 16, 32)),
        "Of a weight. Default: auto, the fewest that cost no accuracy.",
        default="auto",
    )
    learn: str = _option(
        OneOf(("all", "last", "none")), "Layers that learn on a board. Default: all.", default="all"
    )
    replay: int | None = _option(Whole(0, 4096), "Rows that a board keeps, not to forget.")
    spare_classes: int | None = _option(Whole(0, MAX_UNITS), "New labels that a board can learn.")
    lags: int | None = _option(
        Whole(1, MAX_LAGS), "Also give a regression its inputs and targets from N rows back."
    )
    window: int | str | None = _option(
        Readings("N|file"), "Take each N readings in a row as one sample, or each whole recording."
    )
    hop: int | None = _option(Whole(1, MAX_HOP), "Readings from one window to the next.")


@dataclass
class Options(Settings):
    """The settings of one training run. Making one checks it."""

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if value is not None or option.default is not None:
                setattr(self, option.name, option.metadata["values"].checked(option.name, value))
        self._check_rule()
        if self.lags is not None:
            self._check_lags()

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

    @property
    def is_free(self) -> bool:
        """Whether a regression's trainer and format are left to validation."""
        return not self.is_first_order and self.bits in ("auto", 32)

    @property
    def is_first_order(self) -> bool:
        """Whether an option was given that only the trainers by gradient have."""
        return self.handbook or self.update is not None or self.rate is not None

    @property
    def is_single_unit(self) -> bool:
        """Whether each output is one unit with `unit_activation`, straight on the inputs."""
        return not self.hidden_units and (self.rule != "backprop" or self.activation is not None)

    def for_labels(self, labels: Sequence[object] | None) -> Self:
        """True and False get no spare class: a taught "off" would be an answer that is true."""
        truths = labels and len(labels) > 1 and all(isinstance(label, bool) for label in labels)
        return replace(self, spare_classes=0) if truths and self.spare_classes is None else self

    def _check_lags(self) -> None:
        if self.window is not None:
            raise MicrodeltaError("--lags and --window are two ways to see the past. Give one.")
        if self.bits in (8, 16):
            raise MicrodeltaError(
                "Lags feed the rounding back, so they need 32 bits. Leave out --bits."
            )
        if self.is_first_order or len(self.hidden_units) > 1:
            raise MicrodeltaError(
                "A model with lags has its own trainer, for one hidden layer at most. Leave out "
                "--rule, --update and --rate, and give --hidden one size."
            )

    def _check_rule(self) -> None:
        if self.class_weight and self.handbook:
            raise MicrodeltaError(
                "The plain rules take every row alike. Leave out --class-weight, or --rule and "
                "--update."
            )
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
