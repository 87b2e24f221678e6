import csv
import io
import json
import os
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest

import microdelta
from microdelta.cli import COMMANDS
from microdelta_firmware.board.stock import BOARDS
from microdelta_firmware.board.virtual import sim, sim_binary
from support.tables import clusters, command, command_json, write

AWKWARD = ("=cmd|' /C calc'!A0", '<b>"a,b"</b>[red]', "движение/\n跑步")


def save(path, rows, header=("a", "b", "state")):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return write(path, text.getvalue())


def trained(folder, rows, *options, **header):
    data = save(folder / "data.csv", rows, **header)
    command_json("train", data, "-o", folder / "m.npz", "--epochs", 100, *options)
    return folder / "m.npz", data


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("job"), clusters())


@pytest.fixture(scope="module")
def awkward_job(tmp_path_factory):
    header = ("<script>a", "b", "@state")
    return trained(tmp_path_factory.mktemp("awkward"), clusters(AWKWARD), header=header)


def program(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
    )


def test_help_lists_every_command_without_importing_numpy():
    shown, imports = program("-X", "importtime", "-m", "microdelta", "--help").communicate()
    assert all(f"\n  {name} " in shown.decode() for name in COMMANDS)
    assert b"click" in imports and b"numpy" not in imports


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(name):
    assert f" {name} [OPTIONS]" in command(name, "--help").stdout


def test_each_export_exists():
    assert all(getattr(microdelta, name).__name__ == name for name in microdelta.__all__)


def test_data_shows_every_line_that_is_not_used(tmp_path):
    path = write(tmp_path / "f.log", "boot\nms,a,y\n1,5,on\n2,,on\nRESET\n3,7,off\n4,-1,off\n")
    found = command_json("data", path, "--missing", "-1")
    assert (found["rows"], found["columns"], found["usable_rows"]) == (4, ["ms", "a", "y"], 2)
    assert [line["line"] for line in found["skipped"] + found["incomplete"]] == [1, 5, 4, 7]
    shown = command("data", path).stdout
    assert "line 5: not data: RESET" in shown and "line 4: a has no value" in shown
    assert "unused: timestamp" in shown


def test_train_passes_on_its_options(tmp_path, job):
    options = "--hidden 6,4 --bits 16 --learn none --inputs b,a --epochs 3 --seed 5"
    found = command_json("train", job[1], "-o", tmp_path / "m.npz", *options.split())
    assert (found["rows"], found["bits"], found["shape"]) == (90, 16, [2, 6, 4, 3])
    assert found["fit_seconds"] > 0
    model = microdelta.load(tmp_path / "m.npz")
    assert (model.inputs, model.network.learns) == (("b", "a"), False)


def test_train_shows_the_baselines(tmp_path, job):
    shown = command("train", job[1], "-o", tmp_path / "m.npz", "--epochs", 3).stdout
    assert "linear model" in shown and "always the commonest class  33.3%" in shown


def test_eval_counts_an_unknown_label_as_wrong(tmp_path, job):
    rows = [(label.upper(), b, a) for a, b, label in clusters(("idle", "run", "other"), 30)]
    found = command_json("eval", job[0], save(tmp_path / "f.csv", rows, ("State", "b", "a")))
    assert (found["rows"], found["accuracy"], found["float_accuracy"]) == (30, 2 / 3, 2 / 3)


def test_regression_remembers_what_stood_for_missing(tmp_path):
    rows = [(a, b, a + b, a - b) for a, b, _ in clusters()]
    rows[1] = (-200, 0, 0, 0)
    options = ("--target", "sum,gap", "--missing", -200)
    model, data = trained(tmp_path, rows, *options, header=("a", "b", "sum", "gap"))
    found = command_json("eval", model, data)
    assert found["rows"] == 89 and max(found["rmse"], found["float_rmse"]) < 1
    lines = command("predict", model, data).stdout.splitlines()
    assert (len(lines), lines[0], lines[2]) == (91, "sum,gap", ",")
    expected = microdelta.load(model).predict([rows[0][:2]])[0]
    assert np.array_equal(np.array(lines[1].split(","), np.float32), expected)


def test_predict_keeps_text_as_text_in_any_locale(awkward_job):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    output, _ = program("-m", "microdelta", "predict", *awkward_job, **plain).communicate()
    rows = list(csv.reader(io.StringIO(output.decode())))
    assert rows[:4] == [["'@state"], [f"'{AWKWARD[0]}"], [AWKWARD[1]], [AWKWARD[2]]]
    found = command_json("predict", *awkward_job, "--confidence")
    assert [label for label, sure in found["predictions"][:3] if sure > 0.5] == list(AWKWARD)


def test_a_closed_pipe_ends_quietly(job):
    with program("-m", "microdelta", "predict", *job) as running:
        running.stdout.close()
        assert running.stderr.read() == b""


def test_ctrl_c_ends_quietly_and_writes_nothing(tmp_path, job, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("microdelta.cli.train.fit", interrupt)
    result = command("train", job[1], "-o", tmp_path / "m.npz")
    assert (result.exit_code, list(tmp_path.iterdir())) == (130, [])


def test_a_board_learns_and_predicts_as_the_host_does(tmp_path, job):
    model, before = job[0], job[0].read_bytes()
    stream = save(tmp_path / "s.csv", clusters(("idle", "run", "walk", "new"), 120, shift=4))
    command_json("deploy", model, "--port", "sim")
    assert command("predict", *job, "--port", "sim").stdout == command("predict", *job).stdout
    learn = ("learn", model, stream, "--every", 3, "-o")
    here = command_json(*learn, tmp_path / "host.npz")
    there = command_json(*learn, tmp_path / "board.npz", "--port", "sim")
    assert here == there and (here["rows"], here["learned"]) == (120, 40)
    assert (tmp_path / "host.npz").read_bytes() == (tmp_path / "board.npz").read_bytes()
    after = command_json("eval", tmp_path / "host.npz", stream)
    assert after["accuracy"] > command_json("eval", model, stream)["accuracy"]
    assert (after["float_accuracy"], model.read_bytes()) == (None, before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("learn {model} {data} -o {model}", "never overwritten"),
        ("report {model} {data} -o {model}", "never overwritten"),
        ("train {data} -o {data}", "never overwritten"),
        ("train {folder} -o {data}", "never overwritten"),
        ("train {data} -o {folder}/none/m.npz", "no folder"),
        ("train {folder}/none.csv -o {folder}/n.npz", "no file or folder"),
        ("train {data} -o {folder}/n.npz --hidden many", "such as 32,16"),
        ("train {data} -o {folder}/n.npz --hidden 5000", "1 to 1,024"),
        ("train {data} -o {folder}/n.npz --window all", "--window"),
        ("train {data} -o {folder}/n.npz --activation hard_bipolar", "--rule lms"),
        ("eval {data} {model}", "model"),
        ("eval {model} {model}", "Data must be CSV"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_nothing(job, arguments, message):
    folder = job[0].parent
    before = {path: path.read_bytes() for path in folder.iterdir()}
    words = (word.format(model=job[0], data=job[1], folder=folder) for word in arguments.split())
    result = command(*words, "--json")
    assert result.exit_code and message in result.stderr and not result.stdout
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def one_board(monkeypatch):
    monkeypatch.setattr("microdelta.report.boards.BOARDS", {"pico": BOARDS["pico"]})


def test_the_report_is_self_contained_and_keeps_text_as_text(tmp_path, awkward_job, one_board):
    rows = [*clusters(AWKWARD, 9), (1e6, 0, "new")]
    data = save(tmp_path / "f.csv", rows, ("<script>a", "b", "@state"))
    command_json("report", awkward_job[0], data, "-o", tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert {"90.0% accuracy", "<script>a", "10.0%", "Raspberry Pi Pico", *AWKWARD} <= {*page.texts}
    assert not page.tags & {"script", "b"}
    assert [link[:5] for link in page.links] == ["data:"]


def test_the_report_of_a_regression_that_has_learned(tmp_path, one_board):
    model, data = trained(tmp_path, [(a, b, a + b) for a, b, _ in clusters()])
    command_json("learn", model, data, "-o", tmp_path / "learned.npz")
    command_json("report", tmp_path / "learned.npz", data, "-o", tmp_path / "r.html")
    text = " ".join(Page(tmp_path / "r.html").texts)
    assert "Residuals" in text and "learned 90 samples" in text and "integers only" in text


def test_the_demo_recovers_on_a_board_of_its_own():
    found = command_json("demo")
    assert found["mismatches"] == 0 and found["accuracy"] > 0.95
    assert found["aged_accuracy"] < 0.6 and found["learned_accuracy"] > 0.9
    assert not os.path.exists(os.environ[sim.FOLDER_VARIABLE])


def test_the_demo_says_so_where_there_is_no_virtual_board(monkeypatch):
    monkeypatch.setattr(sim_binary, "available", lambda: False)
    result = command("demo", "--json")
    assert "integer reference stands in" in result.stderr and "simulated" in result.stderr
    assert json.loads(result.stdout)["learned_accuracy"] > 0.9


def test_an_output_replaces_only_its_own_kind(job, tmp_path):
    program, other = write(tmp_path / "main.py", "print(1)\n"), tmp_path / "other.npz"
    for _ in range(2):
        command_json("train", job[1], "-o", other, "--epochs", 1)
    before = program.read_bytes(), other.read_bytes()
    assert "is not a model" in command("train", job[1], "-o", program).stderr
    assert "is not a web page" in command("report", *job, "-o", other).stderr
    assert (program.read_bytes(), other.read_bytes()) == before


def test_train_says_when_it_has_learned_nothing(job, tmp_path):
    noise = save(tmp_path / "noise.csv", [(1, 2, label) for label in "xxxy" * 10])
    for path, told in ((noise, True), (job[1], False)):
        notes = command_json("train", path, "-o", tmp_path / "m.npz", "--epochs", 100)["notes"]
        assert any("no better than a guess" in line for line in notes) == told
