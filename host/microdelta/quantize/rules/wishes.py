"""What a user can ask of a model's learning."""

from typing import NamedTuple


class Wishes(NamedTuple):
    replay: int | None = None  # rows held for replay
    rate: float | None = None  # the handbook's c
    lms: bool = False  # it was trained by the LMS rule
    correct: bool = False  # a regression learns a correction even if none of its layers learns
