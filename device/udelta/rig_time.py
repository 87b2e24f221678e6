"""`time` for a program under test: a sleep takes none, but moves the clock and runs the timers."""

from typing import Any

from udelta import rig as _rig

_time: Any = __import__("time")
_TICKS_MASK = _time.ticks_add(0, -1)

_skipped_us = 0
_timers: list["Timer"] = []


class Timer:
    """`machine.Timer`. It counts only the time that is slept."""

    ONE_SHOT, PERIODIC = 0, 1

    def __init__(self, id: int = -1, **settings: Any) -> None:
        if settings:
            self.init(**settings)

    def init(
        self, mode: int = 1, period: int = 1000, freq: float = 0, callback: Any = None, **_: Any
    ) -> None:
        self.deinit()
        self._mode, self._callback = mode, callback
        self._period_us = max(int(1e6 / freq if freq else 1000 * period), 1)
        self._due_us = _skipped_us + self._period_us
        _timers.append(self)

    def deinit(self) -> None:
        if self in _timers:
            _timers.remove(self)


def sleep_us(us: float) -> None:
    global _skipped_us
    _rig.keep_alive()
    end = _skipped_us + max(int(us), 0)
    while _timers and (timer := min(_timers, key=lambda each: each._due_us))._due_us <= end:
        _skipped_us = max(_skipped_us, timer._due_us)
        timer._due_us += timer._period_us
        if timer._mode == Timer.ONE_SHOT:
            timer.deinit()
        if timer._callback:
            timer._callback(timer)
    _skipped_us = max(_skipped_us, end)


def sleep_ms(ms: float) -> None:
    sleep_us(1000 * ms)


def sleep(seconds: float) -> None:
    sleep_us(1_000_000 * seconds)


def ticks_us() -> int:
    return (_skipped_us + _time.ticks_us()) & _TICKS_MASK


def ticks_ms() -> int:
    return (_skipped_us // 1000 + _time.ticks_ms()) & _TICKS_MASK


def time() -> int:
    return _time.time() + _skipped_us // 1_000_000


_rig.inherit(_time, globals())
