"""Label matching, names and checksums: the pure modules that both ends run."""

import random
import re
import zlib

import pytest

from support.installed import ask, install_on_sim
from support.repl import run
from udelta.checksum import plain_crc32
from udelta.labels import find_label
from udelta.layout import model_folder

NAMES = ["gas", "Gas", "GAS", "gas ", "gas.v2", "gas_v2", "../gas", "a/b", "a\\b", "con", "=1+1"]
NAMES += ['it\'s "x"\n', "газ", "ГАЗ", "气体", "x" * 32, "x" * 33, "x" * 255, "."]
ALPHABETS = "ÀÖØÞĀĲĹŁŊŸŹŽȘȚΆΈΌΏΑΣΩЀЁАЯҐԱՖẠỸ"


def test_names_get_distinct_safe_folders():
    folders = [model_folder(name) for name in NAMES]
    assert folders[0] == "model-gas"
    assert len(set(folders)) == len(NAMES)
    assert all(re.fullmatch(r"model-[a-z0-9_-]{1,32}(\.[0-9a-f]{8})?", each) for each in folders)


def test_case_is_ignored_and_nothing_else():
    for capital in ALPHABETS:
        assert find_label(["x", capital.lower()], capital) == (1, capital.lower())
    assert find_label(["straße", "οδός"], "STRASSE")[0] == 0
    assert find_label(["straße", "οδός"], "ΟΔΌΣ")[0] == 1
    for code in [*range(0x21, 0xA0), *range(0xA1, 0x600), *range(0x1E00, 0x1F00)]:
        for other in (chr(code + distance) for distance in (1, 32, 37, 38, 48, 63, 64, 80)):
            if find_label([other], chr(code))[0] == 0:
                assert chr(code).casefold() == other.casefold()


@pytest.mark.parametrize(
    ("labels", "label", "expected"),
    [
        ([7, 8], "8", (1, 8)),
        ([7, 8], 8.0, (1, 8)),
        ([7, 8], " -3", (2, -3)),
        ([7, 8], "007", (2, "007")),
        ([7, 8], "-", (2, "-")),
        ([0, 1], True, (1, 1)),
        (["8", "x"], 8, (0, "8")),
        (["8", "x"], 9, (2, "9")),
        (["False", "True"], True, (1, "True")),
        (["False", "True"], 0, (0, "False")),
        ([False, True], " TRUE", (1, True)),
        ([False, True], 2, (2, 2)),
        ([7, 8], "8.0", (1, 8)),
        ([0, 8], "-0.0", (0, 0)),
        (["0.5", "x"], 0.5, (0, "0.5")),
        (["0.50", "x"], 0.5, (0, "0.50")),
        (["1.1", "x"], "1.10", (2, "1.10")),
        (["5kg", "x"], "5 KG", (0, "5kg")),
        (["5kg", "5 kg"], "5 kg", (1, "5 kg")),
        (["12", "x"], "1 2", (2, "1 2")),
        (["x", "10 μF"], "10µf", (1, "10 μF")),
        (["x", "été"], "E\u0301te\u0301\xa0", (1, "été")),
    ],
)
def test_numbers_as_labels(labels, label, expected):
    assert find_label(labels, label) == expected


def test_the_plain_crc_is_zlibs():
    data = random.Random(0).randbytes(300)
    assert plain_crc32(data[100:], plain_crc32(data[:100])) == zlib.crc32(data)


def test_micropython_agrees_with_the_host(sim_port, tmp_path):
    install_on_sim(tmp_path / "flash", "frozen")
    run(sim_port, "import udelta")
    for module, name in (("storage", "model_folder"), ("labels", "find_label")):
        run(
            sim_port,
            f"{name} = __import__('udelta.%s.{module}' % udelta.version, None, None, ()).{name}",
        )
    assert ask(sim_port, f"list(map(model_folder, {NAMES}))") == list(map(model_folder, NAMES))
    labels = [1, *ALPHABETS.lower(), "straße"]
    asked = [*ALPHABETS, *NAMES[:-2], "STRASSE", True, False, 1.0, 2.5, "-4", "٣", "\xa0à"]
    asked += ["1.0", "TRUE", "A\u0300\u3000", "\uff11", "a  b", "\xa0\xa0x\xa0", "10 \u2126"]
    expected = [find_label(labels, label) for label in asked]
    assert ask(sim_port, f"[find_label({labels}, label) for label in {asked}]") == expected
