"""What the 64-bit virtual board cannot show: allocation, and other firmware's habits."""

import pytest

from support.boards import power_on
from support.installed import X, Y, ask, board_mpy, install, small_bundle, small_model
from support.repl import run

ROWS = X[:40].tolist()

LOCKED = f"""
import micropython, udelta
from array import array
rows = [array(CODES[i % 4], row) for i, row in enumerate({ROWS})]
labels, pairs = {Y["words"][:40].tolist()}, [array("f", y) for y in {Y["pair"][:40].tolist()}]
words, pair = udelta.load("words"), udelta.load("pair")
found, out = [None] * 40, array("f", [0, 0])
def work():
    for i in range(40):
        found[i] = words.predict(rows[i])
        words.learn(rows[i], labels[i])
def regress():
    for i in range(40):
        pair.predict_into(rows[i], out)
        pair.learn(rows[i], pairs[i])
def more():
    picky.predict(rows[0])
    picky.learn(rows[0], " AIR")
    picky.accumulate(rows[0], "air")
    picky.apply()
def locked(function):
    micropython.heap_lock()
    try:
        function()
    finally:
        micropython.heap_unlock()
locked(work)
locked(regress) if "f" in CODES else regress()
learned = bytes(words._state), bytes(pair._state)
picky = udelta.load("words", rate=0.1, autosave_s=600, min_confidence=0.5)
more()  # a spelling is looked up, and the gather buffer made, on first use
locked(more)
"""


@pytest.mark.parametrize(
    ("name", "backend"),
    [("m0", "native"), ("m4f", "native"), ("rv32", "native"), ("m3", "viper"), ("m0", "bytecode")],
)
def test_predicting_and_learning_allocate_nothing(name, backend):
    words, pair = small_model("words"), small_model("pair")
    with power_on(name) as port:
        install(port, *(small_bundle(kind, board_mpy(port), backend) for kind in ("words", "pair")))
        # Bytecode cannot touch a float without making an object of it.
        run(port, f"CODES = {'bhih' if backend == 'bytecode' else 'bhif'!r}\n{LOCKED}")
        assert ask(port, "found") == words.learn(ROWS, Y["words"][:40]).tolist()
        last = pair.learn(ROWS, Y["pair"][:40])[-1]
        assert ask(port, "bytes(out)") == last.tobytes()
        assert ask(port, "learned") == (words.state, pair.state)


@pytest.mark.parametrize(
    ("lib", "boot"),
    [
        ("/flash/lib", "sys.path[:] = ['', '/flash/lib']; os.chdir('/flash')"),
        ("/flash", "os.chdir('/flash')"),  # beside main.py, and so imported by a relative path
        ("/lib", "sys.modules['binascii'] = sys"),  # a binascii that has no crc32
    ],
)
def test_other_firmware(lib, boot):
    with power_on("m0") as port:
        run(port, "import os; os.mkdir('/flash'); os.mkdir('/elsewhere')")
        install(port, small_bundle("words", board_mpy(port), "native"), lib=lib)
        load = f"import os, sys\n{boot}\nimport udelta\nos.chdir('/elsewhere')\n"
        load += "m = udelta.load('words')\n"
        assert run(port, f"{load}m.learn({ROWS[0]}, 'tea'); m.save()") == ""
        assert run(port, f"{load}print(m.labels[3], m.backend)", soft_reset=True) == "tea native\n"
