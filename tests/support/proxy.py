"""A bad or slow serial line, to put between the host and a board."""

import math
import os
import random
import select
import threading
import time
import tty
from collections import deque

FAULTS = ("drop", "flip", "repeat", "delay")
DELAY_SECONDS = 0.03
STALL_SECONDS = 0.02


class Proxy:
    """A context manager; the host opens `.port`.

    faults: the chance, for each byte in each direction, of one of FAULTS.
    baud, latency: the line's pace, and its delay in seconds each way.
    ring: the board's input ring. It fills while the board stalls, as it does after a share
      `stalls` of the host's writes. Bytes that do not fit are dropped and counted in `.overruns`.
    after(count, action): calls `action` once the board has been given `count` more bytes.
    """

    def __init__(self, board, *, faults=0, baud=None, latency=0, ring=None, stalls=0, seed=0):
        self._board = os.open(board, os.O_RDWR | os.O_NOCTTY)
        self._host, self._client = os.openpty()
        tty.setraw(self._client)
        os.set_blocking(self._host, False)
        self.port = os.ttyname(self._client)
        self.faults, self._stalls, self._ring = faults, stalls, ring
        self._byte_seconds, self._latency = 10 / baud if baud else 0, latency
        self._random = random.Random(seed)
        self._queues = {self._board: deque(), self._host: deque()}  # of (when, bytes), by sink
        self._free_at = dict.fromkeys(self._queues, 0)
        self._held, self._stalled_until = b"", 0
        self._trigger = (math.inf, None)
        self.delivered = self.overruns = self.injected = 0
        self._running = True
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._running = False
        self._thread.join()
        for handle in (self._board, self._host, self._client):
            os.close(handle)

    def after(self, count, action):
        self._trigger = (self.delivered + count, action)

    def _run(self):
        while self._running:
            due = [queue[0][0] for queue in self._queues.values() if queue]
            due += [self._stalled_until] if self._held else []
            wait = min(max(min(due, default=math.inf) - time.monotonic(), 0), 0.02)
            for source in select.select(list(self._queues), [], [], wait)[0]:
                self._take(os.read(source, 4096), self._board + self._host - source)
            now = time.monotonic()
            for sink, queue in self._queues.items():
                while queue and queue[0][0] <= now:
                    self._arrive(queue.popleft()[1], sink, now)
            if self._held and now >= self._stalled_until:
                self._deliver()

    def _take(self, data, sink):
        now = time.monotonic()
        if sink == self._board and self._random.random() < self._stalls:
            self._stalled_until = now + STALL_SECONDS
        start = max(self._free_at[sink], now)
        for piece, delay in self._spoil(data):
            start += delay + len(piece) * self._byte_seconds
            self._queues[sink].append((start + self._latency, piece))
        self._free_at[sink] = start

    def _spoil(self, data):
        """Pieces, each with the pause before it."""
        piece = bytearray()
        for byte in data if self.faults else ():
            fault = self._random.choice(FAULTS) if self._random.random() < self.faults else None
            self.injected += fault is not None
            if fault == "delay":
                yield bytes(piece), 0
                yield b"", DELAY_SECONDS
                piece.clear()
            flip = 1 << self._random.randrange(8) if fault == "flip" else 0
            piece += bytes([byte ^ flip]) * {"drop": 0, "repeat": 2}.get(fault, 1)
        yield bytes(piece) if self.faults else data, 0

    def _arrive(self, data, sink, now):
        if sink == self._host:
            if select.select([], [sink], [], 0)[1]:
                os.write(sink, data)
            return
        room = self._ring - 1 - len(self._held) if self._ring else len(data)
        self.overruns += max(len(data) - room, 0)
        self._held += data[:room]
        if now >= self._stalled_until:
            self._deliver()

    def _deliver(self):
        (count, action), data, self._held = self._trigger, self._held, b""
        part = data[: min(count - self.delivered, len(data))]
        self.delivered += os.write(self._board, part) if part else 0
        if self.delivered >= count:
            self._trigger = (math.inf, None)
            action()
        if len(part) < len(data):
            self.delivered += os.write(self._board, data[len(part) :])
