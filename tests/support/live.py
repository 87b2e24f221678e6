"""A program with a 1 kHz loop that polls, and what it reports of itself."""

import json

from microdelta_firmware.board.link.repl import INTERRUPT

from .installed import X
from .repl import run

# It keeps its model's `predict`, and goes round four rows. `periods` counts the turns by their
# length, in steps of 0.1 ms, and `polls` the calls of `poll` likewise.
LOOP = """
import time, udelta
from array import array
with open("starts", "a") as file:
    file.write("+")
model = udelta.load("m")
predict, readings = model.predict, [array("h", row) for row in ROWS]
periods, polls, turn, said = array("i", [0] * 1000), array("i", [0] * 1000), 0, None
udelta.poll()
def loop():
    global turn, said
    now, since = time.ticks_us, time.ticks_diff
    last = now()
    while True:
        while since(now(), last) < 1000:
            WAIT
        began = now()
        periods[min(since(began, last) // 100, 999)] += 1
        last = began
        turn += 1
        answer = predict(readings[turn % 4])
        EACH_TURN
        began = now()
        udelta.poll()
        polls[min(since(now(), began) // 100, 999)] += 1
loop()
"""


def loop(each_turn="pass", wait="time.sleep_us(200)", rows=X):
    source = LOOP.replace("ROWS", str(rows[:4].tolist()))
    return source.replace("EACH_TURN", each_turn).replace("WAIT", wait)


def start(port, main):
    """Make this the board's main.py, and reset the board into it."""
    run(port, f"with open('main.py', 'w') as file: file.write({main!r})")
    with open(port, "wb", buffering=0) as line:
        line.write(INTERRUPT + b"\x02\x04")


def findings(port):
    """Stop the loop. Gives how often it was started, and its periods and polls as {ms: count}."""
    counts = "[[(n, c) for n, c in enumerate(a) if c] for a in (periods, polls)]"
    code = f"import json; print(json.dumps([len(open('starts').read()), {counts}]))"
    starts, counted = json.loads(run(port, code))
    return starts, *({step / 10: count for step, count in each} for each in counted)
