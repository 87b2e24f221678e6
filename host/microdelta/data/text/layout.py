"""What all ways of laying rows out in lines have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from enum import Enum

from microdelta.data.cells import Spelling
from microdelta.data.text.lines import Block


class Unreadable(Exception):
    """Any reading of the file would be a guess. The message follows the file's name."""


class Effect(Enum):
    """What a skipped line says about the rows around it."""

    NONE = 0
    GAP = 1  # a reading was lost here
    RESTART = 2  # a new recording starts


Row = tuple[int, list[str]]  # a line's number, and one cell for each column
Skip = Callable[[int, str, str, Effect], None]  # takes the line's number, its text and the reason


class Layout(ABC):
    description: str
    names: list[str]  # "" for a column that has none
    units: list[str]
    sample: list[list[str]]  # some rows, from all over the first block
    spellings: list[Spelling]
    hertz: float | None = None  # readings a second, where the file states that

    def clean(self, block: Block, skip: Skip) -> Block:
        """The next block as `rows` takes it, without the lines that describe the file."""
        return block

    @abstractmethod
    def rows(self, block: Block, skip: Skip) -> Iterator[Row]:
        """The rows of the next block. Every other line of it goes to `skip`."""


Recogniser = Callable[[Block], Layout | None]  # given a file's first block
