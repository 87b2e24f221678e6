"""Whatever a log holds: the right rows or a clear error, and no line unaccounted for."""

import contextlib
import time

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from microdelta import MicrodeltaError, data
from microdelta.data.select.overview import overview
from support.tables import numbers, write

seeded = settings(derandomize=True, deadline=None, max_examples=100, phases=[Phase.generate])

FORMS = [
    "{},{},{}",
    "{}; {}; {}",
    "{}\t{}\t{}",
    "{} {} {}",
    "({}, {}, {})",
    "x: {}V, y: {}, z: {}%",
]
NOISE = ["BUTTON PRESSED", "rst:0x1 (POWERON_RESET),boot:0x13", "Wait 5 s", '"', "\0\0", "ÿþ", "7,"]
PIECES = [
    *"01,;.\t \"'#:=-e()[]{}|\0\r\n\n",
    "12",
    "3.5",
    "a",
    "nan",
    "x: ",
    "1,2\n",
    "°",
    "٣",
    "²",
]

rows = st.lists(st.tuples(*[st.integers(-99_999, 99_999)] * 3), min_size=12, max_size=30)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "log.txt"


@seeded
@given(
    rows,
    st.sampled_from(FORMS),
    st.lists(st.tuples(st.integers(0, 30), st.sampled_from(NOISE)), max_size=5),
)
def test_rows_survive_noise_between_them(path, rows, form, noise):
    values = np.array(rows) / 100
    lines = [form.format(*row) for row in values]
    for place, text in noise:
        lines.insert(place, text)
    assert numbers(data.read(write(path, "\r\n".join(lines) + "\r\n"))) == values.tolist()


@seeded
@given(rows, st.sampled_from(FORMS), st.integers(1, 30))
def test_a_log_cut_anywhere_gives_no_wrong_value(path, rows, form, cut):
    values = np.array(rows * 2) / 100
    text = "".join(form.format(*(f"{v:.2f}" for v in row)) + "\n" for row in values)[:-cut]
    found = [row for row in numbers(data.read(write(path, text))) if np.isfinite(row).all()]
    assert len(found) >= text.count("\n")
    assert found == values[: len(found)].tolist()


@settings(seeded, max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join) | st.binary(max_size=80))
def test_anything_gives_a_table_or_a_message(path, content):
    with contextlib.suppress(MicrodeltaError):
        table = data.read(write(path, content))
        used = [*table.line.tolist(), *(line.line for line in table.skipped)]
        assert len(set(used)) == len(used)
        assert overview(table)["rows"] == len(table) > 0
        assert np.isfinite(data.select(table, window=2).x).all()


@seeded
@given(st.lists(st.text("0123456789,.-ab ", min_size=1, max_size=12), min_size=1, max_size=12))
def test_every_line_is_a_row_a_header_or_skipped(path, lines):
    with contextlib.suppress(MicrodeltaError):
        table = data.read(write(path, "\n".join(lines)))
        header = "no header" not in table.sources[0].description
        assert len(table) + len(table.skipped) + header == sum(bool(line.strip()) for line in lines)


@pytest.mark.parametrize(
    "piece", ["1", "1,", " ", '"', ',"', "a:", "a: 1 ", "(", "1.", ":'", "\x1b["]
)
def test_a_long_odd_line_takes_no_longer_than_its_length(path, piece):
    """Quadratic time would be minutes here."""
    started = time.process_time()
    for rows in ("a: 1, b: 2\n" * 3, "1,2\n" * 3):
        with contextlib.suppress(MicrodeltaError):
            data.read(write(path, f"{rows}a: 1{piece * (100_000 // len(piece))}x\n{rows}"))
    assert time.process_time() - started < 10
