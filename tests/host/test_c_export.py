"""The exported C, compiled and run, against the laptop's model."""

import functools
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import microdelta
from microdelta import MicrodeltaError
from microdelta.cli import main
from microdelta_firmware.reference.forward import scale
from microdelta_firmware.reference.window_stream import reports
from support import streams
from support.c_programs import SANITIZED, emulated, run_here
from support.installed import X, Y, small_model

LESSONS = 24
STORED = Path(__file__).parents[1] / "fixtures/version1"
SKETCH = Path(__file__).parents[2] / "examples/arduino/arduino.ino"

MAIN = """
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    m_t *model = (m_t *)malloc(sizeof *model);
    float *found = (float *)malloc(FOUND_BYTES);
    int status = drive(model, found);
    fwrite(found, 1, FOUND_BYTES, stdout);
    free(model);
    free(found);
    return status;
}
"""


@functools.cache
def _case(kind):
    rng = np.random.default_rng(0)
    if kind in Y:
        model, y = small_model(kind), Y[kind][:LESSONS].tolist()
        if kind == "words":  # it has learned already, and then meets a new class
            model.learn(X[100:110], Y[kind][100:110])
            y[5::6] = ["class 3"] * len(y[5::6])
        return model, X[:LESSONS], y
    if kind == "bytes":
        return microdelta.train(X, Y["digits"], hidden=(9, 5), bits=8, epochs=9), X, Y["digits"]
    if kind == "precise":
        y = np.tanh(X[:, 0] / 60)
        return microdelta.train(X[:, :2], y, hidden=(3,), bits=32), X[:, :2], y
    if kind == "lags":
        y = np.convolve(X[:, 0], 0.5 ** np.arange(9))[: len(X)]
        return microdelta.train(X[:, :1], y, lags=2, hidden=0), X[:, :1], y
    if kind == "anomaly":
        return microdelta.train(X, task="anomaly"), X * rng.choice([1, 9], (len(X), 1)), None
    if kind == "hops":  # of an earlier release, too
        waves = [np.round(1000 * streams.vibration(rng, each, 32)) for each in (0.1, 0.15, 0.07)]
        return microdelta.load(STORED / "hops.npz"), waves, [0.1, 0.15, 0.07]
    pitches = np.repeat([0.11, 0.13], 12)
    waves = [np.round(1000 * streams.vibration(rng, each, 256)) for each in pitches]
    model = microdelta.train(waves, pitches > 0.12, window="file", hidden=(4,), epochs=9)
    return model, waves[10:14], [False, False, True, False]


def case(kind):
    """(a model, readings, their answers)."""
    model, x, y = _case(kind)
    return replace(model), x[:LESSONS], y if y is None else y[:LESSONS]


def c_floats(values):
    return "{" + ", ".join(f"{value.hex()}f" for value in np.float32(values).ravel().tolist()) + "}"


def driver(folder, model, x, y):
    """Writes a function that predicts and learns each row, then saves. Gives what it must find."""
    model.export_c(folder, name="m")
    values, learns = model.network.head.values, model.network.learns
    exported, before = replace(model), []
    for index in range(len(x)) if model.labels else ():
        before.append(model.confidence(x[index : index + 1])[0])
        if learns:
            model.learn(x[index : index + 1], y[index : index + 1])
    model = replace(exported)
    answers = model.learn(x, y) if learns else model.predict(x)
    if model.labels:
        answers = np.column_stack([model.class_numbers(answers), before])
    answers = np.float32(answers).reshape(len(x), -1)

    reading = f"x + at * {x[0].size}" + f", {len(x[0])}" * bool(model.network.window)
    wanted = "", "", "found[at] = (float)answer;"
    if model.labels:
        told = "found[2 * at] = (float)answer; found[2 * at + 1] = m_confidence(model);"
        wanted = c_floats(model.class_numbers(y)), ", (int)y[at]", told
    elif values:
        wanted = c_floats(y), f", y + at * {values}", ""
    out = f", found + at * {values}" * bool(values)
    saved = f"(uint8_t *)(found + {answers.size})"
    size = re.search(r"SAVED_BYTES (\d+)", (folder / "m.h").read_text()) if learns else (0, 0)
    (folder / "driver.c").write_text(f"""
#include "m.h"
#define FOUND_BYTES {answers.nbytes + int(size[1])}
static const float x[] = {c_floats(np.stack(x))}, y[] = {wanted[0] or "{0}"};
int drive(m_t *model, float *found);
int drive(m_t *model, float *found) {{
    int at;
    (void)y;
    m_init(model);
    for (at = 0; at < {len(x)}; at++) {{
        int answer = m_predict(model, {reading}{out});
        if (answer < 0) return 1;
        {wanted[2]}
        {f"if (m_learn(model, {reading}{wanted[1]})) return 2;" * learns}
    }}
    {f"m_save(model, {saved}); m_init(model);" * learns}
    {f"if (m_load(model, {saved}, m_SAVED_BYTES)) return 3;" * learns}
    {f"if (m_steps(model) != {model.steps}) return 4;" * learns}
    return 0;
}}
#if __STDC_HOSTED__ && defined(__linux__) || defined(__APPLE__)
{MAIN}
#endif
""")

    def check(found):
        assert found[: answers.nbytes] == answers.tobytes()
        if learns:
            restored = exported.restore(found[answers.nbytes :])
            assert (restored.state, restored.labels) == (model.state, model.labels)

    return [folder / "driver.c", folder / "m.c"], answers.nbytes + int(size[1]), check


KINDS = ("words", "pair", "precise", "lags", "anomaly", "hops", "sounds")


@pytest.mark.parametrize("kind", KINDS)
def test_on_the_laptop_with_sanitizers(tmp_path, kind):
    sources, _, check = driver(tmp_path, *case(kind))
    check(run_here(sources, "-std=c99", *SANITIZED))


@pytest.mark.parametrize(("core", "kind"), [("m0", "bytes"), ("m4", "lags"), ("rv32", "frozen")])
def test_on_a_microcontroller(tmp_path, core, kind):
    sources, size, check = driver(tmp_path, *case(kind))
    machine, offsets, _ = emulated(core, sources, "-O2" if kind == "lags" else "-O1")
    words = int(re.search(r"words\[(\d+)", (tmp_path / "m.h").read_text())[1])
    found = machine.allocate(size)
    assert machine.call(offsets["drive"], machine.allocate(4 * words), found) == 0
    check(machine.read(found, size))


def test_as_cpp_with_no_compiler_extension(tmp_path):
    sources, _, check = driver(tmp_path, *case("words"))
    check(run_here(sources, "-xc++", "-std=c++17", "-DMICRODELTA_PLAIN_C", compiler="g++"))


def test_two_models_link_and_names_stay_text_and_bad_input_is_refused(tmp_path):
    labels = ('a"b\\', "*/ ??/\n#error $name", "温度")
    words = replace(small_model("words"), labels=labels, missing=("-200",))
    hops = microdelta.load(STORED / "hops.npz")
    assert words.export_c(tmp_path, name="2 ../*/ways").name == "model_2_ways"
    assert hops.export_c(tmp_path, name="signal").name == "signal_model"
    stream = np.round(1000 * streams.vibration(np.random.default_rng(3), 0.1, 48))
    (tmp_path / "main.c").write_text(f"""
#include <math.h>
#include <stdio.h>
#include "model_2_ways.h"
#include "signal_model.h"
static model_2_ways_t a;
static signal_model_t b;
static uint8_t saved[model_2_ways_SAVED_BYTES];
static const float stream[] = {c_floats(stream)};
int main(void) {{
    float row[] = {{1, 2, 3, 4, 5}}, out;
    const int16_t counts[] = {{90, 2, 3, 4, 5}};
    const float wild[] = {{65535, 2, 3, 4, 5}};
    int at;
    model_2_ways_init(&a);
    signal_model_init(&b);
    printf("%d ", model_2_ways_predict_int16(&a, counts));
    printf("%d ", model_2_ways_familiar(&a));
    (void)model_2_ways_predict(&a, wild);
    printf("%d ", model_2_ways_familiar(&a));
    printf("%d %d ", model_2_ways_learn(&a, row, 4), model_2_ways_learn(&a, row, -1));
    row[1] = NAN;
    printf("%d ", model_2_ways_learn(&a, row, 0));
    row[1] = -200;
    printf("%d %d ", model_2_ways_predict(&a, row), (int)model_2_ways_steps(&a));
    model_2_ways_save(&a, saved);
    printf("%d ", signal_model_load(&b, saved, sizeof saved));
    printf("%d ", model_2_ways_load(&a, saved, sizeof saved - 1));
    saved[90] ^= 1;
    printf("%d ", model_2_ways_load(&a, saved, sizeof saved));
    printf("%d ", signal_model_predict(&b, stream, 31, &out));
    printf("%d|", signal_model_predict(&b, NULL, 0, &out));
    for (at = 0; at < {len(stream)}; at++) {{
        if (signal_model_push(&b, stream + at, &out) == 0) printf("%d %a,", at + 1, (double)out);
    }}
    for (at = 0; at < model_2_ways_classes(&a); at++) printf("|%s", model_2_ways_labels[at]);
    return 0;
}}
""")
    results, pushed, *names = run_here(sorted(tmp_path.glob("*.c")), "-std=c99").decode().split("|")
    first = words.class_numbers(words.predict([[90, 2, 3, 4, 5]]))[0]
    assert results == f"{first} 1 0 -17 -17 -3 -4 0 -18 -18 -18 -1 -16" and tuple(names) == labels
    window = hops.network.window
    due = dict(reports(window, scale(window.scaling, stream)))
    found = [each.split() for each in pushed.split(",")[:-1]]
    assert [(int(at), float.fromhex(value)) for at, value in found] == list(
        zip(due, hops.predict(stream).tolist(), strict=True)
    )


ARDUINO = """
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { A0, A1, A2, A3, A4, HEX = 16 };
static int ticks;
static int analogRead(int pin) { return 20 * pin - ticks; }
static void delay(int) { ticks++; }
static struct {
    void begin(int) {}
    int read() { return getchar(); }
    void print(const char *text) { fputs(text, stdout); }
    void print(int number, int) { printf("%X", (unsigned)number); }
    void println(const char *text = "") { puts(text); }
    void println(float number) { printf("%.2f\\n", (double)number); }
} Serial;
#include "arduino.ino"
int main() { for (setup(); !feof(stdin);) loop(); }
"""


def test_the_sketch_learns_and_its_dump_becomes_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = small_model("words")
    model.save("gas.npz")

    def command(*words):
        done = CliRunner().invoke(main, words)
        return json.loads(done.stdout) if done.exit_code == 0 else done.stderr

    assert command("export", "gas.npz", "--c", "-o", ".", "--json")["name"] == "gas"
    shutil.copy(SKETCH, tmp_path)
    (tmp_path / "main.cpp").write_text(ARDUINO)
    sources = [tmp_path / "main.cpp", tmp_path / "gas.c"]
    lines = run_here(sources, compiler="g++", given=b"03d").decode().splitlines()
    rows = [20 * np.arange(5) - tick for tick in range(2)]
    assert lines[0].split()[0] == model.learn(rows, [model.labels[0], "tea"])[0]
    Path("state.txt").write_text(max(lines, key=len) + "\r\n")
    found = command("restore", "gas.npz", "state.txt", "-o", "new.npz", "--labels", "tea", "--json")
    assert found["steps"] == 2 and microdelta.load("new.npz").to_bytes() == model.to_bytes()
    assert "Another model saved" in command("restore", "new.npz", "state.txt", "-o", "x.npz")
    assert "not a saved state" in command("restore", "gas.npz", "main.cpp", "-o", "x.npz")


def test_a_users_own_file_is_never_overwritten(tmp_path):
    (tmp_path / "main.c").write_text("int main;")
    with pytest.raises(MicrodeltaError, match="never overwritten"):
        small_model("frozen").export_c(tmp_path, name="main")
    assert [path.name for path in tmp_path.iterdir()] == ["main.c"]
