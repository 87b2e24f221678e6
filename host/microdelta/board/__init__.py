"""A board at the end of a serial port: `with microdelta.connect() as board:`."""

from microdelta.board.board import Board, connect
from microdelta.board.deploying import Deployment
from microdelta.board.program import Event, Outcome, ProgramFailed
from microdelta.board.status import Status
from microdelta.board.timing import Timing
from microdelta.board.verifying import Verification
from microdelta.board.watching import Seen, Watch

__all__ = [
    "Board",
    "Deployment",
    "Event",
    "Outcome",
    "ProgramFailed",
    "Seen",
    "Status",
    "Timing",
    "Verification",
    "Watch",
    "connect",
]
