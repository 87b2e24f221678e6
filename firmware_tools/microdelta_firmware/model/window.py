"""How a stream of readings becomes a network's inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.features import FEATURES, Features
from microdelta_firmware.model.scaling import MAX_WIDTH, Ints, Scaling
from microdelta_firmware.model.stored import Fields, Stored, one_of, tagged

# A scaled reading is 0..2^14-1, so a sum over a window stays under 2^27.
READING_HIGH = MAX_WIDTH
MIN_LENGTH = 2
MAX_LENGTH = 8192
MAX_CHANNELS = 64
MAX_HOP = 1 << 24


@dataclass(frozen=True, eq=False)
class Trigger:
    """What tells motion from rest in a live stream. All counts are of readings.

    A reading moves if, summed over `channels`, it is more than `threshold` from the one `lag`
    before it.
    """

    channels: Ints
    lag: int
    threshold: int  # -1: every reading moves, so nothing is rest
    least: int  # fewer moving readings than this are a bump, not a gesture
    patience: int  # this many still ones in a row are rest
    lead: int = 0  # still readings that a gesture keeps before its motion
    tail: int = 0  # and after it; at most `patience`

    def stored(self) -> Stored:
        return {
            "channels": self.channels,
            "lag": self.lag,
            "threshold": self.threshold,
            "least": self.least,
            "patience": self.patience,
            "lead": self.lead,
            "tail": self.tail,
        }

    @classmethod
    def read(cls, fields: Fields) -> Self:
        counts = ("lag", "threshold", "least", "patience", "lead", "tail")
        return cls(fields.integer_array("channels"), *map(fields.integer, counts))


@dataclass(frozen=True, eq=False)
class Window:
    """The window and its features: each kind's in turn. Making one checks it."""

    scaling: Scaling  # a reading, to 0..READING_HIGH
    length: int  # readings in a window; of whole recordings, the most that a board holds
    hop: int  # readings from one window to the next; 0 takes each recording whole
    kinds: tuple[Features, ...]
    trigger: Trigger
    # Of a longer whole recording a board keeps evenly spaced pieces of this many readings. Within
    # a piece they are still at the sensor's rate, so no frequency turns into another.
    piece: int = 1

    def __post_init__(self) -> None:
        check_window(self.length, self.hop, self.channels)
        if not (self._features_are_sound() and self._trigger_is_sound()):
            raise MicrodeltaError("The window's parts do not fit together. Train the model again.")

    @property
    def channels(self) -> int:
        return len(self.scaling)

    @property
    def whole(self) -> bool:
        return self.hop == 0

    @property
    def features(self) -> int:
        return sum(kind.count(self.channels) for kind in self.kinds)

    def feature_names(self, channels: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for kind in self.kinds for name in kind.names(channels))

    def stored(self) -> Stored:
        return {
            "scaling": self.scaling.stored(),
            "length": self.length,
            "hop": self.hop,
            "piece": self.piece,
            "features": [tagged(kind) for kind in self.kinds],
            "trigger": self.trigger.stored(),
        }

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(
            scaling=fields.part("scaling", Scaling.read),
            length=fields.integer("length"),
            hop=fields.integer("hop"),
            piece=fields.integer("piece"),
            kinds=fields.parts("features", one_of(FEATURES)),
            trigger=fields.part("trigger", Trigger.read),
        )

    def _features_are_sound(self) -> bool:
        return bool(
            (self.scaling.low, self.scaling.high) == (0, READING_HIGH)
            and 1 <= self.piece <= self.length
            and self.kinds
            and all(kind.fits(self.channels) for kind in self.kinds)
        )

    def _trigger_is_sound(self) -> bool:
        trigger = self.trigger
        return bool(
            trigger.channels.ndim == 1
            and 0 < len(trigger.channels) <= self.channels
            and np.all((trigger.channels >= 0) & (trigger.channels < self.channels))
            and 0 < trigger.lag < self.length
            and -1 <= trigger.threshold <= MAX_CHANNELS * READING_HIGH
            and 0 < trigger.least <= self.length
            and 0 <= trigger.lead < self.length
            and 0 <= trigger.tail <= trigger.patience
            and 0 < trigger.patience <= MAX_LENGTH
        )


def check_window(length: int, hop: int, channels: int) -> None:
    """Refuse a window that is past the stated limits."""
    if not MIN_LENGTH <= length <= MAX_LENGTH:
        raise MicrodeltaError(
            f"A window holds {MIN_LENGTH} to {MAX_LENGTH:,} readings, not {length:,}. "
            "Change --window."
        )
    if not 0 <= hop <= MAX_HOP:
        raise MicrodeltaError(f"A hop is 1 to {MAX_HOP:,} readings, not {hop:,}. Change --hop.")
    if not 1 <= channels <= MAX_CHANNELS:
        raise MicrodeltaError(
            f"A window has 1 to {MAX_CHANNELS} channels, not {channels:,}. "
            "Choose some with --inputs."
        )
