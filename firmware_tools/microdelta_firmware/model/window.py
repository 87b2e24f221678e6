"""How a stream of readings becomes a network's inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import MAX_WIDTH, Ints, Scaling
from microdelta_firmware.model.stored import Fields, Stored

# A scaled reading is 0..2^14-1, so a sum over a window stays under 2^26.
READING_HIGH = MAX_WIDTH
MIN_LENGTH = 2
MAX_LENGTH = 4096
MAX_CHANNELS = 64
MAX_HOP = 1 << 24

LOG_BITS = 8  # a logarithm counts in 256ths of an octave
RATIO_BITS = 8

# A band's phase counts 2^16 to the turn, and its top bits pick from one turn of a sine.
PHASE_BITS = 16
SINE_BITS = 6
SINE = np.round(63 * np.sin(np.arange(1 << SINE_BITS) * 2 * np.pi / (1 << SINE_BITS))).astype(int)
MAX_SEGMENT = 1024  # keeps a sum of reading * sine under 2^30
MAGNITUDE_SHIFT = 5

STATISTICS = ("level", "spread", "minimum", "maximum", "roughness")
PAIRINGS = ("with", "around")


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
    """The window and its features: each channel's in turn, then the bands. Making one checks it."""

    scaling: Scaling  # a reading, to 0..READING_HIGH
    length: int  # readings in a window; of whole recordings, the most that a board holds
    hop: int  # readings from one window to the next; 0 takes each recording whole
    parts: int  # the shape over time is told by this many equal parts
    paired: bool  # whether each channel is compared with the one before it
    bands: Ints  # (bands, 3): channel, phase step for each reading, readings in a segment
    trigger: Trigger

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
    def per_channel(self) -> int:
        return len(STATISTICS) + self.parts + len(PAIRINGS) * self.paired

    @property
    def features(self) -> int:
        return self.channels * self.per_channel + len(self.bands)

    def feature_names(self, channels: Sequence[str]) -> tuple[str, ...]:
        names = []
        for index, channel in enumerate(channels):
            kinds = [*STATISTICS, *(f"part {part + 1}" for part in range(self.parts))]
            if self.paired:
                kinds += [f"{pairing} {channels[index - 1]}" for pairing in PAIRINGS]
            names += [f"{channel} {kind}" for kind in kinds]
        for index, step, segment in self.bands.tolist():
            cycles = step / (1 << PHASE_BITS)
            names.append(f"{channels[index]} at {cycles:.4f} ± {0.5 / segment:.4f} per reading")
        return tuple(names)

    def stored(self) -> Stored:
        return {
            "scaling": self.scaling.stored(),
            "length": self.length,
            "hop": self.hop,
            "parts": self.parts,
            "paired": self.paired,
            "bands": self.bands,
            "trigger": self.trigger.stored(),
        }

    @classmethod
    def read(cls, fields: Fields) -> Self:
        return cls(
            scaling=fields.part("scaling", Scaling.read),
            length=fields.integer("length"),
            hop=fields.integer("hop"),
            parts=fields.integer("parts"),
            paired=fields.flag("paired"),
            bands=fields.integer_array("bands"),
            trigger=fields.part("trigger", Trigger.read),
        )

    def _features_are_sound(self) -> bool:
        return bool(
            (self.scaling.low, self.scaling.high) == (0, READING_HIGH)
            and 0 <= self.parts <= MAX_LENGTH
            and self.bands.shape[1:] == (3,)
            and np.all(self.bands >= (0, 1, 1))
            and np.all(self.bands <= (self.channels - 1, 1 << (PHASE_BITS - 1), MAX_SEGMENT))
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
