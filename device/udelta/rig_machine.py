"""`machine` for a program under test: inputs come from feeds, and outputs are noted, not driven."""

from typing import Any

import machine as _machine

from udelta import rig as _rig
from udelta import rig_time as _clock

_FULL_DUTY = 65535
_FULL_DUTY_10_BITS = 1023

Timer = _clock.Timer
_levels: dict[Any, int] = {}  # of each pin, as it was last set or pulled


def _name(pin: Any) -> Any:
    return pin._id if isinstance(pin, Pin) else pin


class Pin:
    IN, OUT, OPEN_DRAIN = 0, 1, 2
    PULL_UP, PULL_DOWN = 1, 2
    IRQ_FALLING, IRQ_RISING = 4, 8

    def __init__(self, id: Any, *arguments: Any, **settings: Any) -> None:
        self._id = _name(id)
        self.init(*arguments, **settings)

    def init(self, mode: int = -1, pull: Any = None, value: Any = None, **_: Any) -> None:
        if pull:
            _levels[self._id] = int(pull == Pin.PULL_UP)
        if value is not None:
            self.value(value)

    def value(self, level: Any = None) -> Any:
        if level is None:
            return _rig.take("pin", self._id, _levels.get(self._id, 0))
        _levels[self._id] = int(bool(level))
        return _rig.emit("pin", self._id, _levels[self._id])

    def on(self) -> None:
        self.value(1)

    def off(self) -> None:
        self.value(0)

    def toggle(self) -> None:
        self.value(not _levels.get(self._id))

    def irq(self, *_: Any, **__: Any) -> None:
        pass

    __call__, high, low = value, on, off


class ADC:
    ATTN_0DB, ATTN_2_5DB, ATTN_6DB, ATTN_11DB = range(4)
    WIDTH_9BIT, WIDTH_10BIT, WIDTH_11BIT, WIDTH_12BIT = range(9, 13)
    CORE_TEMP = 4

    def __init__(self, pin: Any, **_: Any) -> None:
        self._id = _name(pin)

    def read_u16(self) -> Any:
        if ("adc", self._id) not in _rig.feeds:
            raise ValueError("ADC %r has no readings. Add adc={%r: ...}." % (self._id, self._id))
        return _rig.take("adc", self._id)

    def init(self, *_: Any, **__: Any) -> None:
        pass

    read = read_uv = read_u16
    atten = width = init


class PWM:
    def __init__(self, pin: Any, **settings: Any) -> None:
        self._id, self._hz, self._duty = _name(pin), 1000, 0
        self.init(**settings)

    def init(self, **settings: Any) -> None:
        for name in ("freq", "duty", "duty_u16", "duty_ns"):
            if name in settings:
                getattr(self, name)(settings[name])

    def deinit(self) -> None:
        self.duty_u16(0)

    def freq(self, hz: int | None = None) -> int:
        self._hz = hz or self._hz
        return self._hz

    def duty_u16(self, duty: int | None = None) -> int:
        if duty is not None:
            if not isinstance(duty, int):
                raise TypeError("can't convert %s to int" % type(duty).__name__)
            self._duty = duty
            _rig.emit("pwm", self._id, duty)
        return self._duty

    def duty(self, duty: int | None = None) -> int:
        return self._share(duty, _FULL_DUTY_10_BITS)

    def duty_ns(self, ns: int | None = None) -> int:
        return self._share(ns, 1_000_000_000 // self._hz)

    def _share(self, part: int | None, whole: int) -> int:
        duty = self.duty_u16(None if part is None else part * _FULL_DUTY // whole)
        return (duty * whole + _FULL_DUTY // 2) // _FULL_DUTY


class I2C:
    """A register with no feed holds what was written to it, or zeros."""

    def __init__(self, *_: Any, **__: Any) -> None:
        self._written: dict[Any, bytes] = {}
        self._register: dict[int, int] = {}  # by address: the one that a plain read gives

    def scan(self) -> list[int]:
        return sorted({name[0] for kind, name in _rig.feeds if kind == "i2c"})

    def readfrom_mem(self, address: int, register: Any, count: int, **_: Any) -> bytes:
        if ("i2c", (address, None)) in _rig.feeds:
            register = None
        held = _rig.take("i2c", (address, register), self._written.get((address, register), b""))
        return (held + bytes(count))[:count]

    def readfrom_mem_into(self, address: int, register: Any, out: Any, **_: Any) -> None:
        out[:] = self.readfrom_mem(address, register, len(out))

    def readfrom(self, address: int, count: int, stop: bool = True) -> bytes:
        return self.readfrom_mem(address, self._register.get(address), count)

    def readfrom_into(self, address: int, out: Any, stop: bool = True) -> None:
        out[:] = self.readfrom(address, len(out))

    def writeto_mem(self, address: int, register: int, content: Any, **_: Any) -> None:
        self._written[address, register] = bytes(content)
        _rig.emit("i2c", (address, register), list(bytes(content)))

    def writeto(self, address: int, content: Any, stop: bool = True) -> int:
        content = bytes(content)
        if content:
            self._register[address] = content[0]
        if len(content) > 1:
            self.writeto_mem(address, content[0], content[1:])
        return len(content)


SoftI2C = I2C


class UART:
    """Each read takes the feed's next bytes, whole; None stands for none yet."""

    def __init__(self, id: int, *_: Any, **__: Any) -> None:
        self._id = id

    def init(self, *_: Any, **__: Any) -> None:
        pass

    def any(self) -> int:
        feed = _rig.feeds.get(("uart", self._id))
        return len((feed.peek() or feed.take() or b"") if feed else b"")

    def read(self, count: int = -1) -> Any:
        return _rig.take("uart", self._id)

    def write(self, content: Any) -> int:
        content = content.encode() if isinstance(content, str) else bytes(content)
        _rig.emit("uart", self._id, list(content))
        return len(content)

    readline = read


class WDT:
    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def feed(self) -> None:
        _rig.keep_alive()


def idle() -> None:
    _clock.sleep_ms(1)


def lightsleep(ms: int = 1000) -> None:
    _clock.sleep_ms(ms)


def reset(*_: Any) -> None:
    _rig.emit("reset")
    raise SystemExit


deepsleep = reset

_rig.inherit(_machine, globals())
