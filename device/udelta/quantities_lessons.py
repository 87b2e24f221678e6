"""Teaching a number, or a row of them."""

from typing import Any

from udelta import ops
from udelta.model import Model

_NUMBERS = (float, int)


class Part(Model):
    def _start(self, record: dict[str, Any]) -> None:
        self._lone_target = [0]
        self._targets = [None, self._lone_target]  # as it was given, and as a row of one
        self._buffers.append(self._lone_target)
        self._lessons = {each: self._job(each) for each in (ops.LEARN, ops.STEP, ops.GATHER)}

    def _teach(self, operation: int, reading: Any, wanted: Any) -> None:
        if self._converts:
            reading = self._take(reading)
        while result := self._lessons[operation](reading, wanted):
            if result > ops.TARGET_REFUSED:
                reading = self._mended(reading, result)
            else:
                wanted = self._mended_target(wanted, result - ops.TARGET_REFUSED)

    def _job(self, operation: int) -> Any:
        def job(reading: Any, wanted: Any) -> int:
            result = self._aim(wanted)
            result = self._read_if[result == 0](reading) + result
            self._change_if[result == 0](operation)
            return result

        self._read_if = (_unread, self._read)
        return self._alone(job)

    def _aim(self, wanted: Any) -> int:
        self._targets[0] = self._lone_target[0] = wanted
        return self._run(self._memory, ops.TARGET, self._targets[type(wanted) in _NUMBERS])

    def _mended_target(self, wanted: Any, refusal: int) -> Any:
        from udelta.refusals import mended

        row = [wanted] if type(wanted) in _NUMBERS else wanted
        return mended("target", row, len(self._values), refusal)


def _unread(_: Any) -> int:
    return ops.TARGET_REFUSED
