"""How a network learns on a board."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Learning:
    """The settings of the default learning rule."""
