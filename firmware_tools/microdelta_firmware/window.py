"""How a stream of readings becomes a network's inputs."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Window:
    """The window and its features."""
