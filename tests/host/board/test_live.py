"""Commands beside a program that polls, which never stops or restarts."""

import csv
import io
import shutil
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import microdelta
from microdelta import MicrodeltaError
from microdelta.cli import plot
from microdelta_firmware.board.link import session
from microdelta_firmware.board.virtual.sim import sim_board
from support import live, streams
from support.boards import power_on
from support.boards_in_use import after_learning, await_starts
from support.installed import X, Y, ask, small_model
from support.proxy import Proxy
from support.repl import mpremote, run
from support.tables import command, command_json


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(session, "KNOCK_SECONDS", 10)


def running(flash, main=None, **options):
    (flash / "main.py").write_text(main or live.loop())
    return sim_board(flash, **options)


def other_model():
    y = np.array(["x", "y", "z"])[X[:, :3].argmin(axis=1)]
    return microdelta.train(X, y, hidden=(9,), epochs=20)


def test_a_1_khz_loop_is_watched_taught_pulled_and_given_a_new_model(notes, record_property):
    model, twin, new = small_model("words"), small_model("words"), other_model()
    with power_on("rv32") as port:
        with microdelta.connect(port) as board:
            board.deploy(model, "m")
        run(port, "import udelta, sys; udelta.load('m')")
        assert not ask(port, "[name for name in sys.modules if 'poll' in name]")
        run(
            port,
            "from micropython import *\nudelta.poll(); heap_lock(); udelta.poll(); heap_unlock()",
        )
        live.start(port, live.loop(wait="pass"))
        with microdelta.connect(port, stop=False, notify=notes.append) as board:
            assert board.status().program == "live"
            seen = list(board.watch("m", rows=20))
            readings = [each.reading for each in seen]
            assert [each.answer for each in seen] == list(model.predict(readings))
            assert [each.confidence for each in seen] == list(model.confidence(readings))
            assert board.verify(model, X[:10], steps=3).mismatches == 0
        with (
            Proxy(port, faults=0.002, ring=128, stalls=0.03) as line,
            microdelta.connect(line.port, stop=False, printed=lambda _: None) as board,
        ):
            y = Y["words"][:40]
            assert list(board.learn(model, X[:40], y)) == list(twin.learn(X[:40], y))
            assert board.pull("m").to_bytes() == twin.to_bytes()
        assert line.injected > 5 and line.overruns == 0
        with microdelta.connect(port, stop=False, notify=notes.append) as board:
            assert board.teach("m", "new one", count=4) == 44
            assert microdelta.load(board.deploy(new, "m").backup).labels[-1] == "new one"
            seen = list(board.watch("m", rows=8))
            assert [each.answer for each in seen] == list(new.predict([s.reading for s in seen]))
        starts, periods, _ = live.findings(port)
        assert (
            ask(port, "predict(readings[0]), model.predict(readings[0])")
            == (*new.predict(X[:1]),) * 2
        )
    record_property("periods_ms", periods)
    assert starts == 1 and sum(periods.values()) > 100 and len(notes) == 1


def test_the_commands(flash, tmp_path):
    each_turn = "if answer != said and turn % 4 == 0: said = answer; print('it is', said)"
    with running(flash, live.loop(each_turn)) as port:
        on = ("--port", port)
        found = command_json("status", *on)
        assert found["program"] == "live" and len(found["models"][0]["id"]) == 16
        header, *rows = csv.reader(io.StringIO(command("watch", "m", "--rows", 8, *on).stdout))
        assert header[0] == "seconds" and "confidence" in header and len(rows) == 8
        assert {tuple(map(float, row[1:6])) for row in rows} == set(map(tuple, X[:4]))
        assert command_json("teach", "m", "AIR", "--count", 40, *on)["steps"] == 40
        assert list(flash.glob("lib/udelta/model-m/saved-*"))
        assert 0 < command_json("status", *on)["models"][0]["recent_score"] <= 1
        shown = command("watch", "m", "--rows", 1, *on).stdout
        assert 0 < float(next(csv.DictReader(io.StringIO(shown)))["recent_score"]) <= 1
        assert microdelta.load(command_json("reset", "m", *on)["backup"]).steps == 40
        assert command_json("pull", "m", "-o", tmp_path / "m.npz", *on)["steps"] == 0
        assert not list(flash.glob("lib/udelta/model-m/saved-*"))
        assert command_json("deploy", tmp_path / "m.npz", *on)["sent_bytes"] == 0
        other_model().save(tmp_path / "m.npz")
        assert "it is " in command("deploy", tmp_path / "m.npz", *on).stderr
        for needs_a_stop in (("remove", "m"), ("bench", tmp_path / "m.npz")):
            assert "--stop" in command(*needs_a_stop, *on).stderr
        assert mpremote(port, "resume", "exec", "print(said in 'xyz')").strip() == "True"
        assert "udelta.poll()" in command("watch", "m", *on).stderr
        assert (flash / "starts").read_text() == "+"
        assert command("watch", "m", "--rows", 1, "--start", *on).exit_code == 0


def test_the_programs_own_prediction_is_left_alone(flash):
    check = "sure = model.confidence; udelta.poll(); assert model.confidence == sure"
    model = small_model("words")
    with running(flash, live.loop(check)) as port, microdelta.connect(port) as board:
        assert list(board.predict(model, X)) == list(model.predict(X))
        board.learn(model, X[:30], Y["words"][:30])
        assert board.verify(model, X[:20]).mismatches == 0
        assert board.pull("m").to_bytes() == after_learning(30).to_bytes()
        assert board.status().program == "live"


def test_a_program_that_learns_too_loses_no_step(flash):
    each_turn = "model.learn(readings[0], 'air'); said = (said or 0) + 1"
    with running(flash, live.loop(each_turn)) as port:
        with microdelta.connect(port) as board:
            board.learn(small_model("words"), X[:30], Y["words"][:30])
            assert board.verify(small_model("words"), X[:5]).mismatches == 0
        assert ask(port, "model.steps - said") in (30, 31)  # Ctrl-C may fall between the two


def test_a_board_that_the_first_release_set_up_polls_with_its_own_entry(tmp_path):
    old, package = Path(__file__).parents[2] / "fixtures/version1/board", tmp_path / "lib/udelta"
    shutil.copytree(old, package)
    with microdelta.connect(f"sim:{tmp_path}") as board:
        board.deploy(small_model("words"), "m")
    shutil.copy(old / "__init__.mpy", package)
    main = live.loop("said = said or udelta.load('classes'); said.predict([0] * said._inputs)")
    with running(tmp_path, main) as port, microdelta.connect(port) as board:
        before = board.pull("classes")
        assert next(board.watch("classes")).answer in before.labels
        assert board.teach("classes", before.labels[0]) == before.steps + 1


def test_a_host_that_vanishes_leaves_nothing_behind(flash):
    with running(flash, live.loop("said = said or model._predict")) as port:
        board = microdelta.connect(port)
        next(board.watch("m"))
        line = board._remote.session.line
        line.write(b"\xc1" * 20)  # half a frame
        line.serial.close()
        time.sleep(3.3)
        assert ask(port, "turn > 500, model._predict is said") == (True, True)


def test_a_model_that_is_swapped_out_gives_its_ram_back(flash):
    models, free = (other_model(), small_model("words")), []
    with running(flash) as port, microdelta.connect(port, backend="bytecode") as board:
        for model in (*models, models[0]):
            board.deploy(model, "m")
            free.append(board.status().free_ram_bytes)
    assert free[2] > free[0] - 8000


def test_what_cannot_be_swapped_is_refused_and_nothing_changes(flash):
    fewer = microdelta.train(X[:, :4], Y["words"], hidden=(4,), epochs=5)
    large = microdelta.train(X, Y["words"], hidden=(250, 200), epochs=1)
    with running(flash, heap_bytes=300_000) as port, microdelta.connect(port, stop=False) as board:
        for model, cause in ((fewer, "inputs"), (small_model("frozen"), "kind"), (large, "RAM")):
            with pytest.raises(MicrodeltaError, match=cause):
                board.deploy(model, "m")
        assert board.pull("m").to_bytes() == small_model("words").to_bytes(floats=False)
        assert board.deploy(fewer, "another").steps == 0
        board.learn(fewer, X[:3, :4], Y["words"][:3])
        assert [each.steps for each in board.status().models] == [3, 0]
    assert (flash / "starts").read_text() == "+"


ASYNC_WINDOW = """
import asyncio, math, udelta
model = udelta.load("m", autosave_s=0.05)
async def serve():
    while True:
        udelta.poll()
        await asyncio.sleep_ms(1)
async def sense():
    asyncio.create_task(serve())
    for turn in range(10**6):
        answer = model.push(round(1000 * math.sin(turn * math.pi / 4)))
        assert (answer is None) == (turn < 31 or turn % 8 != 7)
        await asyncio.sleep_ms(1)
asyncio.run(sense())
"""


def test_a_window_in_an_asyncio_task(tmp_path):
    rng = np.random.default_rng(0)
    cycles = rng.uniform(0.05, 0.2, 40)
    waves = [1000 * streams.vibration(rng, each, 32) for each in cycles]
    model = microdelta.train(waves, cycles, window=32, hop=8, hidden=(4,), epochs=10)
    with microdelta.connect(f"sim:{tmp_path}") as board:
        board.deploy(model, "m")
    with running(tmp_path, ASYNC_WINDOW) as port, microdelta.connect(port) as board:
        before = next(board.watch("m", rows=1)).answer
        board.learn(model, waves[:2], cycles[:2])
        board.teach("m", "0.05", count=20)
        assert next(board.watch("m", rows=1)).answer < before - 0.01


AUTOSAVE = """
import os, udelta
model = udelta.load("m", autosave_s=0.001)
udelta.poll(5)
saved = lambda: len([name for name in os.listdir("lib/udelta/model-m") if "saved" in name])
model.learn([1] * 5, "air")
at_once = saved()
udelta.poll(100)
later = saved()
model.learn([1] * 5, "air")
for _ in range(9):
    udelta.saver.step()
model.learn([2] * 5, "air")
model.save()
udelta.poll(100)
with open("starts", "w") as file:
    file.write("+")
"""


def test_an_autosave_is_spread_over_polls_and_gives_way_to_a_save(flash, notes):
    with running(flash, AUTOSAVE) as port:
        await_starts(flash, 1)
        assert ask(port, "at_once, later") == (0, 1)
    (flash / "main.py").unlink()
    with microdelta.connect(f"sim:{flash}", notify=notes.append) as board:
        assert board.pull("m").steps == 3 and not notes


THREE_KINDS = f"""
import udelta
from array import array
reading, out = array("h", {X[0].tolist()}), array("f", [0, 0])
alarm, pair, lagged = map(udelta.load, ("alarm", "pair", "lagged"))
predict_into = pair.predict_into
while True:
    alarm.predict(reading), predict_into(reading, out), lagged.predict(reading)
    udelta.poll(5)
"""


def test_each_kind_is_watched_and_taught(tmp_path):
    alarm, pair = microdelta.train(X, task="anomaly"), small_model("pair")
    lagged = microdelta.train(X, Y["level"], lags=2, hidden=(2,), epochs=5)
    with microdelta.connect(f"sim:{tmp_path}") as board:
        for name, model in (("alarm", alarm), ("pair", pair), ("lagged", lagged)):
            board.deploy(model, name)
    found = {}
    with running(tmp_path, THREE_KINDS) as port:
        for name, answer in (("alarm", "normal"), ("pair", "-3,4"), ("lagged", "-3")):
            shown = command("watch", name, "--rows", 1, "--port", port).stdout
            found[name] = next(csv.DictReader(io.StringIO(shown)))
            assert command_json("teach", name, answer, "--count", 3, "--port", port)["steps"] == 3
            assert command("teach", name, "nonsense", "--port", port).exit_code == 1
    assert float(found["alarm"]["score"]) == pytest.approx(alarm.strangeness(X[:1])[0], rel=1e-4)
    assert [np.float32(found["pair"][name]) for name in pair.targets] == list(
        pair.predict(X[:1])[0]
    )
    assert found["pair"]["familiar"] == "True"


WORDS = """
import udelta
model = udelta.load("m", rate=0.01)
while True:
    model.predict((7, "L"))
    udelta.poll(5)
"""


def test_words_are_watched_and_a_swap_never_breaks_the_program(tmp_path):
    def trained(words, bits=16):
        rows = pd.DataFrame({"load": X[:, 0], "type": np.resize(words, len(X))})
        return microdelta.train(rows, X[:, 0] / 3, hidden=0, epochs=2, bits=bits)

    with microdelta.connect(f"sim:{tmp_path}") as board:
        board.deploy(trained(["L", "M", "H"]), "m")
    with running(tmp_path, WORDS) as port:
        shown = command("watch", "m", "--rows", 1, "--port", port).stdout
        assert next(csv.DictReader(io.StringIO(shown)))["type"] == "L"
        with microdelta.connect(port, stop=False) as board:
            for model, told in (
                (trained(["M", "H"]), 'does not know L as "type"'),
                (trained([0, 1]), "as a number"),
                (trained(["L", "M", "H"], bits=32), "rate"),
            ):
                with pytest.raises(MicrodeltaError, match=told):
                    board.deploy(model, "m")
            assert next(board.watch("m", rows=1)).reading == (7, "L")


def test_watch_draws_a_plot_on_a_terminal(capsys):
    rows = [[n / 10, float(n), "[red]a" if n else None] for n in range(3)]
    plot.show(["seconds", "level", "label"], (time.sleep(0.06) or row for row in rows))
    drawn = capsys.readouterr().out
    assert "▁▅█" in drawn and "0 to 2" in drawn and "[red]a" in drawn


def test_a_program_that_catches_ctrl_c_is_served_again(flash):
    main = "import udelta\nwhile True:\n try: udelta.poll(50)\n except KeyboardInterrupt: pass"
    with running(flash, main) as port:
        for _ in range(2):
            assert command_json("status", "--port", port)["program"] == "live"
            with open(port, "wb", buffering=0) as line:
                line.write(b"\x03")
