"""Running a user's whole program on a board, on recorded readings."""

from microdelta.board.program.outcome import Event, Outcome, ProgramFailed
from microdelta.board.program.package import Inputs, package
from microdelta.board.program.running import SECONDS, run

__all__ = ["SECONDS", "Event", "Inputs", "Outcome", "ProgramFailed", "package", "run"]
