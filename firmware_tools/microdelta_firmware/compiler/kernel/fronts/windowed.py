"""The operations on a window: the ring of live readings, its trigger, and whole recordings."""

from microdelta_firmware.compiler.ir import I32, U8, U16, Expr, Program, Value, View
from microdelta_firmware.compiler.kernel.features import WindowFeatures
from microdelta_firmware.compiler.kernel.floats import require_floats, write_float
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.request import Operations, Request
from microdelta_firmware.compiler.kernel.scaling import Scaler
from microdelta_firmware.model.fronts import Windowed
from microdelta_firmware.model.window import Window
from udelta import ops

# What lasts from one reading to the next. All start at 0, and count readings.
_NEXT = 0  # the ring's next place
_FILLED = 1  # in the ring
_HELD = 2  # in the recording, if that is complete
_RUN = 3  # one of the two below; 0 is running for fixed windows, and resting for gestures
_AGE = 4  # of the run, or of the window
_MOVED = 5  # in that time
_STILL = 6  # in a row, up to the trigger's patience
_FIRST = 7  # in values: where the reading being scaled starts in the caller's data
_RUNNING, _RESTING = 1, 2

_UNROLLED = 6  # channels
MAX_GIVEN = 1 << 20  # readings in one array; its size in bytes is then under 2^30


def window_operations(k: Program, front: Windowed, inputs: Scaler, head: HeadKernel) -> Operations:
    stream = _Stream(k, front.window, inputs)
    return {
        ops.PUSH: lambda request: stream.push(request.number, request.kind, request.size),
        ops.WINDOW: stream.take,
        ops.READ: lambda request: stream.read(request.number, request.kind, request.size),
        ops.FEATURES: stream.write_features,
    }


class _Stream:
    """Features are taken from `recording`, a copy, so the ring runs on undisturbed."""

    def __init__(self, k: Program, window: Window, inputs: Scaler) -> None:
        self._k, self._window, self._inputs = k, window, inputs
        self._now = k.scratch(I32, _FIRST + 1)
        self._reading = k.scratch(U16, window.channels)  # so that a refused one changes nothing
        self._ring = k.bulk(U16, window.length * window.channels)
        self._recording = k.bulk(U16, window.length * window.channels)
        self._scaler = Scaler(k, window.scaling, self._reading, self._now[_FIRST])
        self._features = WindowFeatures(k, window, self._recording)
        self._present = k.function(self._describe_present, 1)
        self._copy = k.function(self._describe_copy, 2)
        self._keep = k.function(self._describe_keep, 1)
        self.push = k.function(self._push, 3)
        self.read = k.function(self._read, 3)

    def take(self, request: Request) -> Value:
        k, now, window = self._k, self._now, self._window
        count = k.let(request.number)
        with k.when(count):
            with k.when((count < 0) | (count > window.length)):
                k.give(ops.WRONG_LENGTH)
            k.give(self._present(count))
        if window.whole:
            with k.when(now[_RUN].eq(_RUNNING)), k.when(now[_MOVED] >= window.trigger.least):
                k.give(self._present(self._copy(now[_AGE], now[_AGE])))
            with k.when(now[_HELD]):
                k.give(self._present(now[_HELD]))
        else:
            with k.when(now[_FILLED].eq(window.length)):
                self._present(self._copy(window.length, window.length))
                k.give(k.select(now[_RUN].eq(_RESTING), ops.AT_REST, ops.READY))
        return 0

    def write_features(self, request: Request) -> Value:
        k, count = self._k, self._window.features
        require_floats(k, request, count)
        with k.when(self._now[_HELD].eq(0)):
            k.give(0)
        out = k.cursor(k.data(U16))
        with k.along(self._features.values, count) as value:
            write_float(k, out, k.let(value[0]), k.let(0))
        return ops.READY

    def _read(self, given: Expr, kind: Expr, size: Expr) -> Value:
        """A recording as one flat array, thinned as by reference.window.thin."""
        k, window = self._k, self._window
        width = k.let(4 * window.channels)  # bytes of a reading
        for code, item in (("b", 1), ("h", 2)):
            with k.when((kind | ord(" ")).eq(ord(code))):  # in either case
                width.set(item * window.channels)
        with k.when((given < (1 if window.whole else window.length)) | (given > MAX_GIVEN)):
            k.give(ops.WRONG_LENGTH)
        with k.when(size.ne(given * width)):
            k.give(ops.WRONG_LENGTH)
        at, count = k.let(0 if window.whole else given - window.length), k.let(0)
        piece = window.piece
        gap, left = k.let(0), k.let(piece)  # readings between pieces, and still to come of this one
        if window.whole:
            with k.when(given > window.length):
                with k.loop((gap + piece) * (window.length // piece) < given):
                    gap.add(1)
                    k.pin(gap)  # or LLVM makes this a division, which Cortex-M0 lacks
        with k.loop(at < given):
            self._now[_FIRST] = at * window.channels
            refusal = self._scaler.read(kind, width)
            with k.when(refusal):
                k.give(refusal)
            self._keep(count)
            at.add(1)
            count.add(1)
            if window.whole:
                left.add(-1)
                with k.when(left.eq(0)):
                    left.set(piece)
                    at.add(gap)
        return self._present(count)

    def _describe_keep(self, place: Expr) -> None:
        """Make the reading that was just scaled this one of the recording."""
        self._now[_HELD] = 0
        self._put(self._recording, place)

    def _put(self, readings: View, place: Value) -> None:
        out = self._k.cursor(readings, place * self._window.channels)
        if self._window.channels <= _UNROLLED:
            for index in range(self._window.channels):
                out[index] = self._reading[index]
        else:
            with self._k.each(self._window.channels) as channel:
                out[channel] = self._reading[channel]

    def _push(self, number: Expr, kind: Expr, size: Expr) -> Value:
        k, now, window = self._k, self._now, self._window
        now[_FIRST] = 0
        refusal = self._scaler.read(kind, size)
        with k.when(refusal):
            k.give(refusal)
        with k.when(number):
            with k.when((number < 0) | (number > window.length)):
                k.give(ops.WRONG_LENGTH)
            k.give(self._keep(number - 1))
        earlier = k.let(now[_FILLED])
        moves = k.function(self._moves)()
        self._put(self._ring, now[_NEXT])
        now[_NEXT] = k.select(now[_NEXT] < window.length - 1, now[_NEXT] + 1, 0)
        now[_FILLED] = k.minimum(earlier + 1, window.length)
        return k.function(self._follow, 2)(moves, earlier)

    def _back(self, readings: Value) -> Expr:
        """The ring's place for the reading this far before the next."""
        place = self._k.let(self._now[_NEXT] - readings)
        return self._k.select(place < 0, place + self._window.length, place)

    def _moves(self) -> Value:
        k, trigger = self._k, self._window.trigger
        distance = k.let(0)
        with k.when(self._now[_FILLED] >= trigger.lag):
            before = k.cursor(self._ring, self._back(trigger.lag) * self._window.channels)
            with k.along(k.constant(U8, trigger.channels), len(trigger.channels)) as channel:
                distance.add(k.absolute(self._reading[channel[0]] - before[channel[0]]))
        return k.select(distance > trigger.threshold, 1, 0)

    def _follow(self, moves: Expr, earlier: Expr) -> Value:
        """One step of reference.window_stream.reports. Gives READY if there is a report."""
        k, now, window, trigger = self._k, self._now, self._window, self._window.trigger
        with k.when(now[_RUN].ne(_RUNNING) if window.whole else now[_RUN].eq(_RESTING)):
            with k.when(moves.eq(0)):
                k.give(0)
            now[_AGE], now[_MOVED] = k.minimum(earlier, trigger.lead), 0
            now[_RUN] = _RUNNING
        # Bytecode can be stopped between any two stores, so the age is bounded here, not assumed.
        age, moved = k.minimum(now[_AGE] + 1, window.length), k.let(now[_MOVED] + moves)
        still = k.select(moves, 0, k.minimum(now[_STILL] + 1, trigger.patience))
        now[_AGE], now[_MOVED], now[_STILL] = age, moved, still
        resting, full = still.eq(trigger.patience), age.eq(window.length)
        if window.whole:
            with k.when(resting | full):
                now[_RUN] = _RESTING
                with k.when(moved >= trigger.least):
                    count = k.maximum(age - k.maximum(still - trigger.tail, 0), 1)
                    k.give(self._present(self._copy(age, count)))
            return 0
        with k.when(resting), k.when(moved < trigger.least):
            now[_RUN] = _RESTING
            k.give(0)
        with k.when(full):
            now[_AGE], now[_MOVED] = age - window.hop, 0
            k.give(self._present(self._copy(age, age)))
        return 0

    def _describe_copy(self, back: Expr, count: Expr) -> Expr:
        """Make `count` readings of the ring, from `back` ago, the recording. Gives `count`."""
        k, channels = self._k, self._window.channels
        self._now[_HELD] = 0
        place, left, out = k.let(self._back(back)), k.let(count), k.cursor(self._recording)
        with k.loop(left):
            size = k.minimum(left, self._window.length - place)
            turn = channels if channels <= _UNROLLED else 1
            first = k.cursor(self._ring, place * channels)
            with k.along(first, size * (channels // turn), turn) as values:
                for index in range(turn):
                    out[index] = values[index]
                out.advance(turn)
            place.set(0)
            left.add(-size)
        return count

    def _describe_present(self, count: Expr) -> Value:
        """Make the features of the recording's first readings the network's input."""
        self._now[_HELD] = count
        self._features.compute(count)
        self._inputs.read_integers(self._features.values)
        return ops.READY
