"""One model, called by several loads, a soft timer or a second thread."""

import pytest

from support.boards import power_on
from support.installed import (
    X,
    Y,
    ask,
    board_mpy,
    install,
    install_on_sim,
    refusal,
    small_bundle,
    small_model,
)
from support.repl import run

ROWS, PROBE = X[:12].tolist(), X[50].tolist()

# A callback that schedules itself again runs at every jump, and so at every place that a timer can.
TIMER = f"""
import micropython, udelta
def struck(model, wanted, strikes):
    found, heard, left = [], [], [0]
    def tick(_):
        if left[0]:
            left[0] -= 1
            if not left[0] % strikes:
                heard.append(repr(model.predict({PROBE})))
            micropython.schedule(tick, None)
    left[0] = 1 << 29
    micropython.schedule(tick, None)
    try:
        for row, y in zip({ROWS}, wanted):
            found.append(model.predict(row))
            model.learn(iter(row), y)  # by way of the Python methods, not a closure
    finally:
        left[0] = 0
    return found, sorted(set(heard))
"""


def history(kind):
    """(the host's predictions as it learns ROWS, its answers to PROBE meanwhile, the model)."""
    host, found, heard = small_model(kind), [], []
    for row, y in zip(ROWS, Y[kind], strict=False):
        heard += host.predict([PROBE]).tolist()
        found += host.learn([row], [y]).tolist()
    return found, heard + host.predict([PROBE]).tolist(), host


def is_same(found, expected):
    """A 32-bit board prints a float with 7 digits."""
    return found == (expected if isinstance(expected, str) else pytest.approx(expected, rel=1e-6))


def check_timer(port, kind, strikes):
    run(port, f"{TIMER}\nmodel = udelta.load({kind!r})")
    found, heard = ask(port, f"struck(model, {Y[kind][:12].tolist()}, {strikes})")
    expected, possible, host = history(kind)
    assert ask(port, "bytes(model._state)") == host.state
    assert all(map(is_same, found, expected))
    assert heard and all(any(is_same(eval(answer), each) for each in possible) for answer in heard)


@pytest.mark.parametrize("kind", ["words", "pair"])
@pytest.mark.parametrize(("backend", "strikes"), [(None, 1), ("bytecode", 101)])
def test_a_timer_that_predicts_disturbs_nothing(sim_port, tmp_path, kind, backend, strikes):
    install_on_sim(tmp_path / "flash", kind, backend=backend)
    check_timer(sim_port, kind, strikes)


def test_nor_on_32_bits_where_closures_take_a_lock():
    with power_on("m0") as port:
        install(port, small_bundle("level", board_mpy(port)))
        check_timer(port, "level", 1)
        # This firmware has no threads, so it is lent a lock that tells what is done with it.
        run(
            port,
            "import sys\nlog = []\nclass Lock:\n allocate_lock = lambda: Lock\n"
            " locked = lambda: False\n acquire = lambda *_: log.append('+') or True\n"
            " release = lambda: log.append('-')\n"
            "class Rp2:\n platform = 'rp2'\n"
            "for n in ('implementation', 'modules', 'path'): setattr(Rp2, n, getattr(sys, n))\n"
            "sys.modules.update(_thread=Lock, sys=Rp2)\n"
            "import udelta\nmodel = udelta.load('level')\nlog.clear()",
            soft_reset=True,
        )
        assert refusal(port, "model.learn([1, 2, 3, 4, None], 1.5)").startswith("TypeError")
        run(port, f"model.learn({PROBE}, 1.5)")
        assert ask(port, "''.join(log), model.steps") == ("+-+-", 1)


THREADS = f"""
import _thread, udelta
model, wrong, going = udelta.load(KIND), [], [True, True]
def other():
    while going[0]:
        if model.predict({PROBE}) not in POSSIBLE:
            wrong.append(1)
    going[1] = False
_thread.start_new_thread(other, ())
found = []
for row, y in zip({ROWS}, WANTED):
    for _ in range(150):
        answer = model.predict(row)
        if answer != EXPECTED[len(found)]:
            wrong.append(2)
    found.append(answer)
    model.learn(row, y)
going[0] = False
while going[1]:
    pass
"""


@pytest.mark.parametrize("kind", ["pair", "frozen"])
def test_a_second_thread_waits_its_turn(sim_port, tmp_path, kind):
    install_on_sim(tmp_path / "flash", kind)
    if kind == "frozen":  # which closures serve
        host, program = small_model(kind), THREADS.replace("model.learn(row, y)", "")
        expected, possible = host.predict(ROWS).tolist(), host.predict([PROBE]).tolist()
        program = program.replace("range(150)", "range(5000)")
    else:
        (expected, possible, host), program = history(kind), THREADS
    given = f"KIND, WANTED, EXPECTED, POSSIBLE = {kind, Y[kind][:12].tolist(), expected, possible}"
    run(sim_port, f"{given}\n{program}")
    assert ask(sim_port, "len(wrong), bytes(getattr(model, '_state', b''))") == (0, host.state)


def test_loads_share_what_is_learned_and_keep_their_own_options(sim_port, tmp_path):
    install_on_sim(tmp_path / "flash", "words")
    run(
        sim_port,
        f"import udelta\nrows = {ROWS}\nfirst = udelta.load('words')\nfirst.learn(rows[0], 'tea')\n"
        "second = udelta.load('words', min_confidence=1)\n"
        "second.learn(rows[1], 'TEA'); first.learn(rows[2], 'air')",
    )
    host = small_model("words")
    host.learn(ROWS[:3], ["tea", "tea", "air"])
    assert ask(sim_port, "bytes(second._state), second.labels") == (host.state, list(host.labels))
    answers = ask(sim_port, "first.predict(rows[3]), second.predict(rows[3])")
    assert answers == (host.predict(ROWS[3:4])[0], None)
    assert ask(sim_port, "second.save(), first.save()") == (True, False)


def test_a_save_is_whole_while_a_timer_learns(sim_port, tmp_path):
    install_on_sim(tmp_path / "flash", "level")
    run(
        sim_port,
        f"""
import micropython, udelta
model, states, going = udelta.load("level"), [], [True]
def tick(_):
    if going:
        model.learn({PROBE}, len(states) % 50)
        states.append(bytes(model._state))
        micropython.schedule(tick, None)
tick(None)
model.save()
going.clear()
unsaved = model._learned.changes[0] != model._learned.saved_changes
udelta.live.clear()
""",
    )
    assert ask(sim_port, "bytes(udelta.load('level')._state) in states, unsaved") == (True, True)


def test_in_bytecode_a_timer_that_interrupts_a_call_cannot_learn(sim_port, tmp_path):
    install_on_sim(tmp_path / "flash", "level", backend="bytecode")
    run(
        sim_port,
        f"""
import micropython, udelta
model, refused, learned, going = udelta.load("level"), [], [], [True]
def tick(_):
    if going:
        try:
            model.learn({PROBE}, 5)
            learned.append(1)
        except RuntimeError as error:
            refused.append(str(error))
            going.clear()
        micropython.schedule(tick, None)
micropython.schedule(tick, None)
answer = model.predict({ROWS[0]})
""",
    )
    (refused,), count, answer = ask(sim_port, "refused, len(learned), answer")
    host = small_model("level")
    for _ in range(count):
        host.learn([PROBE], [5])
    assert "Nothing was changed" in refused and answer == host.predict(ROWS[:1])[0]
    assert ask(sim_port, "bytes(model._state)") == host.state
