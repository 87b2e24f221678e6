"""What a program under test was seen to do."""

import json
import re
from dataclasses import dataclass
from typing import Any, Self

from microdelta_firmware.errors import MicrodeltaError
from udelta.rig import EVENT

_EVENT_LINE = re.compile(rf"{EVENT}(\[.*\])\n")


@dataclass(frozen=True)
class Event:
    reading: int  # how many the program had been fed by then
    kind: str  # "predicted", "pin", "pwm", "i2c", "uart" or "reset"
    name: Any  # of the model, the pin or the UART; for I2C, (address, register)
    value: Any


@dataclass(frozen=True)
class Outcome:
    printed: list[str]  # lines
    events: list[Event]  # in order

    @classmethod
    def of(cls, output: bytes) -> Self:
        text = output.decode(errors="replace").replace("\r\n", "\n")
        events = []
        for line in _EVENT_LINE.findall(text):
            reading, kind, name, value = json.loads(line, strict=False)
            if kind != "end":
                name = tuple(name) if kind == "i2c" else name
                value = bytes(value) if kind in ("i2c", "uart") else value
                events.append(Event(reading, kind, name, value))
        return cls(_EVENT_LINE.sub("", text).splitlines(), events)

    @property
    def predicted(self) -> list[Any]:
        """Each answer of its models. A `push` that makes no prediction gives none."""
        return [event.value for event in self.events if event.kind == "predicted"]

    @property
    def pins(self) -> dict[Any, list[int]]:
        """Each level that was set, by pin."""
        return self._by_name("pin")

    @property
    def pwm(self) -> dict[Any, list[int]]:
        """Each duty that was set, 0 to 65535, by pin."""
        return self._by_name("pwm")

    def _by_name(self, kind: str) -> dict[Any, list[Any]]:
        found: dict[Any, list[Any]] = {}
        for event in self.events:
            if event.kind == kind:
                found.setdefault(event.name, []).append(event.value)
        return found


class ProgramFailed(MicrodeltaError):
    """The program raised an exception or ran out of time. `outcome` is what it had done."""

    def __init__(self, message: str, outcome: Outcome) -> None:
        super().__init__(message)
        self.outcome = outcome
