"""The on-board API, on the virtual board, against the host's model."""

import numpy as np
import pytest

from microdelta_firmware.reference.learner import Learner
from support.boards import power_on
from support.installed import X, Y, ask, install_on_sim, refusal, small_model
from support.repl import run
from udelta.rates import rate_number

ROWS = X[:20].tolist()
ROW = ROWS[0]


@pytest.fixture(scope="module", params=[None, "bytecode"], ids=["fastest", "bytecode"])
def powered(request, tmp_path_factory):
    flash = tmp_path_factory.mktemp("flash")
    with power_on("sim", flash) as port:
        install_on_sim(flash, *Y, backend=request.param)
        yield port


@pytest.fixture
def load(powered):
    """Loads a model as `m`, and gives the port and the host's twin. Nothing here saves."""

    def load(kind, options=""):
        code = "import udelta\nfrom array import array\nudelta.live.clear()\n"
        code += f"m = udelta.load({kind!r}, {options})"
        assert run(powered, f"{code}\nROWS = {ROWS}\nROW = {ROW}") == ""
        return powered, small_model(kind)

    return load


@pytest.mark.parametrize("kind", Y)
def test_predictions_equal_the_hosts(load, kind):
    port, host = load(kind)
    assert ask(port, "[m.predict(row) for row in ROWS]") == host.predict(ROWS).tolist()


@pytest.mark.parametrize("kind", ["words", "level"])
def test_the_recent_score_equals_the_hosts(load, kind):
    port, host = load(kind)
    assert ask(port, "m.recent_score") is None
    answers = np.asarray(Y[kind])[:20].tolist()
    run(port, f"for lesson in zip(ROWS, {answers}): m.learn(*lesson)")
    host.learn(ROWS, answers)
    assert ask(port, "m.recent_score") == pytest.approx(host.recent_score, rel=1e-5)


def test_every_kind_of_row_gives_the_same(load):
    port, host = load("level")
    forms = ["tuple(row)", "iter(row)", "(v for v in row)", "map(float, row)"]
    forms += [f"array({code!r}, row)" for code in "bBhHiIlLqfd"]
    forms += ["memoryview(array('h', [0] + row))[1:]", "bytes(row)", "bytearray(row)"]
    row = [abs(value) for value in ROW]
    run(port, f"row = {row}")
    for form in forms:
        assert ask(port, f"m.predict({form})") == host.predict([row])[0], form


@pytest.mark.parametrize(
    ("reading", "message"),
    [
        ("ROW[:4]", "ValueError: A reading must have 5 values, not 4."),
        ("array('h', ROW * 40)", "ValueError: A reading must have 5 values, not 200."),
        ("[]", "ValueError: A reading must have 5 values, not 0."),
        ("iter(ROW[:2])", "ValueError: A reading must have 5 values, not 2."),
        ("range(1 << 29)", "ValueError: A reading must have 5 values, not more."),
        ("ROW[:4] + [float('nan')]", "ValueError: The reading holds a NaN."),
        ("array('d', ROW[:4] + [float('nan')])", "ValueError: The reading holds a NaN."),
        ("'12345'", "TypeError: A reading must be a list, a tuple or an array of numbers, not str"),
        ("None", "TypeError: A reading must be"),
        ("3", "TypeError: A reading must be"),
        ("{1, 2, 3, 4, 5}", "TypeError: A reading must be"),
        ("ROW[:4] + ['5']", "TypeError"),
        ("ROW[:4] + [None]", "TypeError"),
    ],
)
def test_a_bad_reading_is_refused_and_changes_nothing(load, reading, message):
    port, host = load("words")
    for call in ("predict(%s)", "learn(%s, 'new')", "accumulate(%s, 'air')"):
        assert refusal(port, "m." + call % reading).startswith(message)
    assert ask(port, "bytes(m._state), m.labels") == (host.state, list(host.labels))
    assert ask(port, "m.save()") is False


def test_confidence_and_its_threshold(load):
    port, host = load("words")
    sure = host.confidence(ROWS)
    assert ask(port, "[(m.predict(row), m.confidence)[1] for row in ROWS]") == sure.tolist()
    least = float(np.sort(sure)[10])
    expected = np.where(sure >= least, host.predict(ROWS), None).tolist()
    assert None in expected
    run(port, f"m.min_confidence = {least}")
    assert ask(port, "[m.predict(row) for row in ROWS]") == expected
    load("words", f"min_confidence={least}")
    assert ask(port, "[m.predict(row) for row in ROWS]") == expected
    run(port, "m.min_confidence = 0")
    assert None not in ask(port, "[m.predict(row) for row in ROWS]")


def test_predict_into(load):
    port, host = load("pair")
    run(port, "out = array('f', [0, 0]); m.predict_into(ROW, out)")
    assert ask(port, "list(out), m.confidence") == (host.predict([ROW])[0].tolist(), 1)
    for out in ("array('f', [0])", "array('i', [0, 0])", "[0.0, 0.0]", "bytearray(8)", "None"):
        assert "array('f') of length 2" in refusal(port, f"m.predict_into(ROW, {out})"), out
    load("words")
    assert "for regression" in refusal(port, "m.predict_into(ROW, array('f', [0]))")


@pytest.mark.parametrize("kind", ["words", "digits", "level", "pair"])
def test_learning_equals_the_hosts(load, kind):
    port, host = load(kind)
    wanted = Y[kind][20:40]
    run(port, f"for row, y in zip(ROWS, {wanted.tolist()}): m.learn(row, y)")
    host.learn(ROWS, wanted)
    assert ask(port, "bytes(m._state), m.steps") == (host.state, 20)


def test_the_plain_rules_equal_the_hosts(load):
    port, host = load("digits", "rate=0.3")
    twin, x = Learner(host.network), host.scaled(ROWS)
    twin.rate = rate_number(0.3)
    twin.step(x[0], 1)
    twin.rate = rate_number(0.01)
    twin.gather(x[1], 0)
    twin.gather(x[2], 2)
    run(port, "m.learn(ROWS[0], 8); m.rate = 0.01")
    run(port, "m.accumulate(ROWS[1], 7); m.accumulate(ROWS[2], 9)")
    assert ask(port, "bytes(m._state)") == twin.state
    twin.apply()
    twin.learn(x[3], 0)
    run(port, "m.apply(); m.apply(); m.rate = None; m.learn(ROWS[3], 7)")
    assert ask(port, "bytes(m._state)") == twin.state


@pytest.mark.parametrize(
    ("kind", "spellings", "labels"),
    [
        ("words", [" AIR\t", "äTHER", "Tea ", "tea", 8, "8", " AIR\t"], ["Tea", "8"]),
        ("digits", ["8", 8.0, " 9 ", "3", 3, "x", "X", "8"], [3, "x"]),
    ],
)
def test_labels_match_and_are_added_as_on_the_host(load, kind, spellings, labels):
    port, host = load(kind)
    run(port, f"for row, y in zip(ROWS, {spellings}): m.learn(row, y)")
    for row, label in zip(ROWS, spellings, strict=False):
        host.learn([row], [label])
    assert list(host.labels[3:]) == labels
    assert ask(port, "bytes(m._state), m.labels") == (host.state, list(host.labels))
    assert "No spare output is left for the new label 'z'" in refusal(port, "m.learn(ROW, 'z')")
    assert ask(port, "bytes(m._state), m.labels") == (host.state, list(host.labels))


@pytest.mark.parametrize(
    ("kind", "wanted", "message"),
    [
        ("words", "None", "A label must be a string or a number"),
        ("words", "('air',)", "A label must be a string or a number"),
        ("words", "float('nan')", "A label must be a string or a number"),
        ("words", "'  '", "A label must have 1 to 200 characters"),
        ("level", "float('nan')", "The target holds a NaN"),
        ("level", "'warm'", "A target must be a number, or"),
        ("pair", "1.5", "A target must have 2 values, not 1"),
    ],
)
def test_a_bad_answer_is_refused_and_changes_nothing(load, kind, wanted, message):
    port, host = load(kind)
    assert message in refusal(port, f"m.learn(ROW, {wanted})")
    assert ask(port, "bytes(m._state), m.save()") == (host.state, False)


def test_a_frozen_model_says_so_and_loads_no_learning_code(load, powered):
    run(powered, "", soft_reset=True)
    port, _ = load("frozen")
    modules = ask(port, "sorted(__import__('sys').modules)")
    found = {name.split(".")[2] for name in modules if name.count(".") == 2}
    assert found - {"gate", "interpreted"} == {"model", "classes"}
    for call in ("m.learn(ROW, 'a')", "m.apply()", "udelta.load('frozen', rate=0.1)"):
        assert "--learn all" in refusal(port, call)
    assert ask(port, "m.save(), m.steps, m.rate, hasattr(m, 'push')") == (False, 0, None, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'gas'", "There is no intact model 'gas' on this board, which has ["),
        ("'Words'", "'words'"),
        ("5", "name is a string"),
        ("'words', rate=0", "rates from 0.000001 to 15"),
        ("'words', rate=float('nan')", "rates from 0.000001 to 15"),
        ("'words', autosave_s=0", "autosave_s is a time"),
        ("'words', min_confidence=80", "min_confidence is 0 to 1"),
    ],
)
def test_load_refuses(load, arguments, message):
    port, _ = load("words")
    assert message in refusal(port, f"udelta.load({arguments})")
