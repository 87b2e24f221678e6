"""What an operation is given."""

from collections.abc import Callable
from dataclasses import dataclass

from microdelta_firmware.compiler.ir import Expr


@dataclass(frozen=True)
class Request:
    number: Expr  # the operation's argument
    kind: Expr  # the data's typecode, as a character code; 0 if there is no data
    size: Expr  # the data's bytes


# Describes one operation of udelta.ops in place, and gives its result; None stands for 0.
Operation = Callable[[Request], Expr | int | None]
Operations = dict[int, Operation]
