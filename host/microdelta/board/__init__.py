"""A board at the end of a serial port: `with microdelta.connect() as board:`."""

from microdelta.board.board import Board, connect
from microdelta.board.deploying import Deployment
from microdelta.board.status import Status
from microdelta.board.timing import Timing
from microdelta.board.verifying import Verification

__all__ = ["Board", "Deployment", "Status", "Timing", "Verification", "connect"]
