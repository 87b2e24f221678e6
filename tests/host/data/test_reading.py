import datetime
import zipfile

import numpy as np
import openpyxl
import pytest

from microdelta import MicrodeltaError, data
from microdelta.data import limits
from microdelta.data.table import clocks
from microdelta.data.text import lines
from support.tables import numbers, write

ROWS = [[1.5, -20.0, 1234.5], [2.25, 7.0, 980.0], [0.5, 3.0, 2000.25], [4.0, -1.0, 15.5]]
BODY = "1.5,-20,1234.5\n2.25,7,980\n0.5,3,2000.25\n4,-1,15.5\n"
CLEAN = "a,b,c\n" + BODY


def each_line(form):
    return "".join(form.format(*row) + "\n" for row in ROWS)


@pytest.fixture
def read(tmp_path):
    return lambda content, **options: data.read(write(tmp_path / "f.csv", content), **options)


SAME_TABLE = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without bom": CLEAN.encode("utf-16-le"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "a,b,c\n" + each_line('"{}","{}","{}"').replace(".", ","),
    "thousands points": "a;b;c\n1,5;-20;1.234,5\n2,25;7;980\n0,5;3;2.000,25\n4;-1;15,5\n",
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"').replace("2000.25", '"2,000.25"'),
    "thousands spaces": CLEAN.replace("1234.5", "1\xa0234.5"),
    "typeset minus": CLEAN.replace("-", "\u2212"),
    "accountants' minus": CLEAN.replace("-20", "(20)").replace("-1", "1-"),
    "hexadecimal": CLEAN.replace("980", "0x3D4"),
    "aligned": "   a    b       c\n" + each_line("{:6} {:6} {:9}"),
    "tabs and spaces": "a b\tc\n" + each_line("{} {}\t{}"),
    "no-break spaces": each_line("a:\xa0{}, b: {}, c: {}"),
    "bars": CLEAN.replace(",", " | "),
    "separator at the end": CLEAN.replace("\n", ",\n"),
    "separator at the end of rows": "a,b,c\n" + BODY.replace("\n", ",\n"),
    "separator at the start": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "numpy header": "# " + CLEAN,
    "numpy header, spaces": "# " + CLEAN.replace(",", " "),
    "title": "Bench test 3, 2024\n\nOperator:,Sam,\nsep=,\n" + CLEAN,
    "details": "Rate: 100\nGain: 4\nRange: 16\nBits: 12\nChannels: 3\nFilter: 2\n" + CLEAN,
    "units row": "a,b,c\nmV,°C,Pa\n" + BODY,
    "group row": "left,,right\n" + CLEAN,
    "totals": CLEAN + "Total,-11,4230.25\n",
    "units in cells": "a,b,c\n" + each_line("{}V,{} °C,{}%"),
    "boot noise": b"\x00\x00\xfe\x81\xc3(\xff\nets Jun  8 2016 00:22:57\n" + CLEAN.encode(),
    "noise like a bom": b"boot\n\xff\xfe\x81\n" + CLEAN.encode(),
    "colours": "a,b,c\n" + each_line("\x1b[0;32m{},{},{}\x1b[0m"),
    "arduino stamps": "".join(f"12:00:01.250 -> {line}\n" for line in CLEAN.splitlines()),
    "tuples": "('a', 'b', 'c')\n" + each_line("({}, {}, {})"),
    "cut off by record": "# cut off: 5,-2,1\n" + CLEAN + "# cut off: 1,2,3\n",
    "pairs": each_line("a: {}, b: {}, c: {}"),
    "plotter pairs": each_line("a:{}\tb:{}\tc:{}"),
    "pairs with spaces": each_line("a = {} V b = {} m/s^2 c = {} hPa"),
    "pairs with units": each_line("a={}lbs b={}% c={}V"),
    "esp-idf": each_line("I (312) main: a={} b={} c={}"),
    "json lines": each_line('{{"a": {}, "b": {}, "c": {}}}'),
    "a pair on each line": "BME280 test\n\n" + each_line("a = {} *C\nb = {} hPa\nc = {} %\n"),
    "teleplot": each_line(">a:{}\n>b:{}\n>c:{}"),
    "a semicolon ends each row": CLEAN.replace("\n", ";\n"),
    "framed": "a,b,c\n" + each_line("<{},{},{}>"),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_one_table_however_it_was_saved(read, form):
    table = read(SAME_TABLE[form])
    assert table.names == ["a", "b", "c"]
    assert numbers(table) == ROWS
    assert not table.recording.any()


@pytest.mark.parametrize(
    ("encoding", "names", "labels"),
    [
        ("cp1252", "Temp (°C),Zustand", ["Tür offen", "zu"]),
        ("utf-16-le", "Temp (°C),Zustand", ["Tür offen", "zu"]),
        ("utf-16", "температура,класс", ["движение", "покой"]),
        ("cp1251", "температура,класс", ["движение", "покой"]),
        ("gb18030", "温度,状态", ["跑步", "静止"]),
        ("cp932", "温度,状態", ["歩く", "走る"]),
        ("utf-8", "µT,état", ["72 ℃", "👨\u200d🔬"]),
    ],
)
def test_encodings(read, encoding, names, labels):
    assert read((names + "\n1.5,2" * 5000).encode(encoding)).names == names.split(",")
    text = names + "".join(f"\n{row * 7 % 5}.5,{labels[row % 2]}" for row in range(10))
    table = read(text.encode(encoding))
    assert (table.names, data.select(table).labels) == (names.split(","), tuple(labels))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "noise",
    [
        b"rl\x00l\x9c\x9e|\x00\x8cl\xe0|\x02\x0c\x04 \x8c\xe2r\x92\r\n",
        b"\xfe\x81\xc3(\xff\n",
        b"\xffMicroPython v1.25.0 on 2025-04-15; Generic ESP32 module\r\n",
    ],
)
def test_boot_noise_leaves_names_and_labels_whole(read, encoding, noise):
    rows = "".join(f"{row * 7 % 5}.5,{('kühl', 'heiß')[row % 2]}\n" for row in range(10))
    table = read(noise + f"Temp °C,Zustand\n{rows}".encode(encoding) + noise + b"1.5,zu\n")
    assert table.names == ["Temp °C", "Zustand"]
    assert data.select(table).labels == ("heiß", "kühl", "zu")


def test_so_does_noise_on_the_headers_own_line(read):
    table = read(b"\0\x02" + "Temp °C,state\n".encode() + b"1.5,wet\n2.5,dry\n" * 5)
    assert table.names == ["Temp °C", "state"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", ["", "Bench test\n"])
def test_a_unit_in_a_file_of_one_column(read, encoding, title):
    table = read(f"{title}Fühler\n21.5°C\n22°C\n23.5°C\n".encode(encoding))
    assert (table.names, numbers(table)) == (["Fühler"], [[21.5], [22], [23.5]])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_a_file(read, encoding):
    text = "a,state\n" + "1.5,idle\n" * 30_000 + "2.5,fermé\n3.5,arrêté\n"
    assert data.select(read(text.encode(encoding))).labels == ("arrêté", "fermé", "idle")


def test_each_skipped_line_has_its_number_and_reason(read):
    table = read("boot v1\na,b,c\n1,2,3\nPRESSED\n4,5\n6,7,8\n,,\n# hi\na,b,c\n1,2,3,4\n9,8,7\n")
    assert table.line.tolist() == [3, 6, 11]
    assert [(s.line, s.reason) for s in table.skipped] == [
        (1, "not data"),
        (4, "not data"),
        (5, "2 values where rows have 3"),
        (7, "empty"),
        (8, "a comment"),
        (9, "the header again"),
        (10, "4 values where rows have 3"),
    ]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("day\ta\tkind\n1 Mar 2024\t5\tgear 1\n2 Mar 2024\t6\tgear 2\n", ["day", "a", "kind"]),
        ("mac,rssi\nAA:BB:CC:11:22:33,-60\nAA:BB:CC:11:22:33,-70\n", ["mac", "rssi"]),
        ("when,a\n2024-03-14 09:00:00.5,5\n2024-03-14 09:00:01.5,6\n", ["when", "a"]),
        ("when,a\n12:30,5\n12:31,6\n", ["when", "a"]),
        ("when,a\nJan 1 12:00,5\nJan 1 12:01,6\n", ["when", "a"]),
        ("rst:0x1 (POWERON),boot:0x13\nmode:DIO, clock div:2\n1,2\n3,4\n", ["column1", "column2"]),
        ("MPY: soft reboot\n1 2 3\n4 5 6\n", ["column1", "column2", "column3"]),
        ("a,b\nReady, waiting...\n1,2\n3,4\n", ["a", "b"]),
        (BODY, ["column1", "column2", "column3"]),
        ("b,c\n10,5,1\n20,3,2\n30,4,1\n", ["column1", "b", "c"]),
        ("a,b\n5,1,on\n3,2,off\n4,1,on\n", ["a", "b", "column3"]),
        ("a,b\n" + "".join(f"{900 - i},{i}50,on\n" for i in range(1, 10)), ["a", "b", "column3"]),
        ("x,y\n" + BODY, ["column1", "column2", "column3"]),
        (",a,b\n0,5,1\n1,3,2\n", ["column1", "a", "b"]),
        ("a,a,a\n" + BODY, ["a", "a 2", "a 3"]),
        ("410,435,label\n1,2,on\n3,4,off\n", ["410", "435", "label"]),
        ("410,435,sugar\n" + BODY, ["410", "435", "sugar"]),
        ("410nm,435nm,460nm\n" + BODY, ["410nm", "435nm", "460nm"]),
        ("1,2,3,fruit\n" + "1.5,2.5,0.5,fig\n" * 3, ["1", "2", "3", "fruit"]),
        ("1,2,3,pear\n" + "4,2,7,fig\n" * 3, ["column1", "column2", "column3", "column4"]),
        ("0,1,2,3\n5,6,7,8\n9,1,2,3\n", ["0", "1", "2", "3"]),
        ('"a, left","b\n(mV)",c\n' + BODY, ["a, left", "b (mV)", "c"]),
        ("acc: 1, 2 gyro: 3\nacc: 4, 5 gyro: 6\n", ["acc", "acc 2", "gyro"]),
        ("Sensor 1: 5, PM2.5: 7\nSensor 1: 6, PM2.5: 8\n", ["Sensor 1", "PM2.5"]),
        ("100 x=1 pose=sit down\n200 x=2 pose=run\n", ["column1", "x", "pose"]),
    ],
)
def test_names(read, text, names):
    assert read(text).names == names


@pytest.mark.parametrize(
    ("form", "end"), [("{},{:.2f}\n", "7,12.5"), ("a: {} b: {:.2f}\n", "a: 7 b: 1")]
)
def test_a_last_value_that_was_cut_short_is_skipped(read, form, end):
    table = read("".join(form.format(row % 7, row / 3) for row in range(30)) + end)
    assert (len(table), table.skipped[-1].reason) == (30, "cut off")


def test_a_last_row_that_ends_as_the_others_do_is_whole(read):
    assert len(read("n,a,step\n,,0.5\n" + "\n".join(f"{i},{i % 7}.5," for i in range(30)))) == 31


def test_a_last_label_that_was_cut_short_is_no_class(read):
    table = read("a,state\n" + "1,walking\n2,idle\n" * 15 + "3,walk")
    assert data.select(table).labels == ("idle", "walking")


def test_a_row_of_pairs_never_borrows_from_the_next(read):
    table = read("a: 1\nb: 2\na: 3\na: 5\nb: 6\nb: 8\na: 9\nb: 10\n")
    assert numbers(table) == [[1, 2], [5, 6], [9, 10]]
    assert [s.line for s in table.skipped] == [3, 6]


def test_another_unit_is_not_taken_for_the_same(read):
    assert len(read("v: 1.2V\nv: 1.3V\nv: 900mV\nv: 1.1V\n")) == 3
    dataset = data.select(read("v,y\n1.2V,1.5\n1.3V,2.5\n900mV,3.5\n1.1V,4.5\n"))
    assert dataset.x[:, 0].tolist() == [1.2, 1.3, 1.1]
    assert 'line 4: v is "900mV", not a number' in dataset.notes[0]


def test_a_comma_that_could_mean_either_is_refused_where_it_matters(read):
    table = read("a;b;c\n1,234;5;1\n2,500;6;2\n7,125;2;1\n")
    with pytest.raises(MicrodeltaError, match=r'line 2: the comma in "1,234" could mark'):
        data.select(table)
    assert len(data.select(table, inputs="b")) == 3


def test_a_comma_inside_a_named_value_is_refused_unless_a_sign_or_a_third_number_settles_it(read):
    with pytest.raises(MicrodeltaError, match='"21,5" could be one number or two'):
        read("t: 21,5 h: 40\nt: 21,7 h: 41\n")
    assert numbers(read("xy: 21,5\nxy: 3,-7\n")) == [[21, 5], [3, -7]]
    assert numbers(read("acc: 1,20,3\nacc: 4,50,6\n")) == [[1, 20, 3], [4, 50, 6]]


def test_another_column_settles_what_a_comma_means(read):
    assert numbers(read("a;b\n1,234;0,5\n2,500;6\n")) == [[1.234, 0.5], [2.5, 6]]
    assert numbers(read("a;b\n1,234;0.5\n2,500;6\n")) == [[1234, 0.5], [2500, 6]]


def test_missing_values(read):
    cells = ["", "NaN", "n/a", "#DIV/0!", "None", "ovf", "inf", "-200,0", "3.4028235e38", "ERR"]
    text = "a;b\n" + "".join(f"{cell};1,5\n2,5;3\n" for cell in cells)
    column = read(text, missing=[-200, "err"]).column("a")
    assert (column.kind, column.missing) == ("number", len(cells))


def test_blank_lines_and_restarts_part_recordings(read):
    table = read("a,b\n1,2\n1,2\n1,2\n\n1,2\n1,2\na,b\n1,2\n1,2\n")
    assert table.recording.tolist() == [0, 0, 0, 1, 1, 2, 2]


def test_the_size_of_a_block_makes_no_difference(read, monkeypatch):
    rows = [f'{i},{i * 7 % 11}.5,"kind\n{i % 3}"' if i % 40 else "EVENT\n" for i in range(1, 300)]
    text = "n,a,label\n" + "\n".join(rows) + "\n"
    whole = read(text)
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 211)
    parts = read(text)
    assert (numbers(parts), parts.skipped) == (numbers(whole), whole.skipped)
    assert parts.recording.tolist() == whole.recording.tolist()
    assert data.select(parts).answers.tolist() == data.select(whole).answers.tolist()


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Run 2")
    for row in [["Title"], [], [None, "when", "a", "b", "c", "state"]]:
        sheet.append(row)
    for day, row in enumerate(ROWS, 1):
        sheet.append([None, datetime.datetime(2024, 3, day), *row, 'say "on", twice'])
    book.save(tmp_path / "f.XLSX")
    table = data.read(tmp_path / "f.XLSX")
    assert (numbers(table), table.line.tolist()) == (ROWS, [4, 5, 6, 7])
    assert data.select(table).labels == ('say "on", twice',)
    assert "sheet Run 2, the only one read of 2" in table.sources[0].description


def test_files_are_joined_by_name_in_natural_order(tmp_path):
    write(tmp_path / "run10.csv", "5,6\n")
    write(tmp_path / "run2.csv", "B;A\n4;3\n")
    write(tmp_path / "run1.csv", "a,b\n1,2\n")
    write(tmp_path / "README.txt", "Taken on the bench.\n")
    write(tmp_path / ".run3.csv", "7,8\n")
    table = data.read([tmp_path, tmp_path / "run1.csv"])
    assert numbers(table) == [[1, 2], [3, 4], [5, 6]]
    assert ["named twice" in table.notes[0], "README.txt" in table.notes[1]] == [True, True]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.csv", "", "is empty"),
        ("f.csv", "a,b,c\n", "no rows of numbers"),
        ("f.csv", CLEAN + "c,b,a\n" + BODY, r"f\.csv has a second header on line 6"),
        (
            "f.csv",
            "a,b\n" + "".join(f"{i % 3},{i},-5,{9 - i}\n" for i in range(10)),
            "within numbers",
        ),
        ("f.csv", b"PK\x03\x04abc", "a model, an archive"),
        ("f.xls", b"\xd0\xcf\x11\xe0abc", r"an \.xls"),
        ("f.xlsx", CLEAN, "not a readable .xlsx"),
        ("f.csv", "1," * 6000 + "1\n", "limit of 5,000 columns"),
        ("f.csv", "1" * 200_000, "characters in a line"),
        ("f.csv", "\n" * 10_000_001, "limit of 10,000,000 lines"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_their_cause(tmp_path, name, content, message):
    with pytest.raises(MicrodeltaError, match=message):
        data.read(write(tmp_path / name, content))


def test_a_linked_folder_is_read_once(tmp_path):
    write(tmp_path / "elsewhere/f.csv", "1,2\n")
    write(tmp_path / "data/_noise_/f.csv", "3,4\n")
    (tmp_path / "data/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data/loop").symlink_to(tmp_path / "data")
    assert numbers(data.read(tmp_path / "data")) == [[3, 4], [1, 2]]


def test_sizes_are_refused_before_reading(tmp_path, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "bytes", 5000)
    monkeypatch.setitem(limits.LIMITS, "bytes of spreadsheet, unpacked", 5000)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 5001)
    for path in (tmp_path / "bomb.xlsx", write(tmp_path / "f.csv", b"\xff" * 5001)):
        with pytest.raises(MicrodeltaError, match="limit of 5,000 bytes"):
            data.read(path)


@pytest.mark.parametrize("cell", ["1.250", '"1,250"'])
def test_whole_hundreds_show_that_a_mark_is_for_thousands(read, cell):
    assert numbers(read(f"lux;b\n793;1\n850;2\n{cell};3\n912;4\n"))[2] == [1250, 3]


def test_a_label_that_is_also_a_summary_word_is_kept(read):
    assert len(read("who,a\n" + "Ann,1\n" * 9 + "Max,2\nMax,3\n")) == 11


def test_json_escapes_are_read_as_their_letters(read):
    table = read('{"a": 1.5, "b": "caf\\u00e9"}\n{"a": 0.5, "b": "tea"}\n' * 3)
    assert data.select(table).labels == ("café", "tea")


@pytest.mark.parametrize(
    "form",
    [
        "03/14/2024 09:00:0{i} {}C, {}C, {}C",
        "2024-03-14 09:00:0{i} {},{},{}",
        "2024-03-14 09:00:0{i},250 - {};{};{}",
        "[14.03.2024 9:00:0{i} PM] {}, {}, {}",
        "Thu Mar 14 09:00:0{i} 2024 {}, {}, {}",
        "2024-03-14 09:00:0{i},250 INFO {},{},{}",
        "Mar 14 09:00:0{i}: {}\t{}\t{}",
        "2024-03-14T09:00:0{i}Z a: {} b: {} c: {}",
        "a: {}  b:{} Oxygen level {}Clock time: 0:0:{i}",
        ">a:10{i}0:{}\n>b:10{i}0:{}§V\n>c:10{i}1:{}|g",
    ],
)
def test_a_time_does_not_swallow_a_reading(read, form):
    table = read("".join(form.format(*row, i=i) + "\n" for i, row in enumerate(ROWS)))
    readings = [c.numbers for c in table.columns if clocks.role(table, c) != clocks.TIME]
    assert (len(table.columns), np.transpose(readings).tolist()) == (4, ROWS)


@pytest.mark.parametrize("header", ["time,a,b,c", "time a,b,c", "a,b,c"])
def test_names_over_a_time_and_a_space(read, header):
    assert read(f"{header}\n" + each_line("09:00:00 {},{},{}")).names[1:] == ["a", "b", "c"]


def test_a_flipped_bit_costs_only_its_row(read):
    rows = "".join(f"{row % 7}.5,{('trocken', 'überlauf')[row % 2]}\r\n" for row in range(12))
    content = f"temp °C,zustand\r\n{rows}".encode()
    for place in range(content.index(b"\n") + 1, len(content), 2):
        damaged = content[:place] + bytes([content[place] ^ 0x80]) + content[place + 1 :]
        found = data.select(read(damaged))
        assert (found.inputs, found.labels) == (("temp °C",), ("trocken", "überlauf"))
        assert len(found) >= 10


def test_a_code_page_in_names_of_pairs_and_in_numbers(read):
    assert read(("темп: 1.5, вес: 2\n" * 3).encode("cp1251")).names == ["темп", "вес"]
    assert numbers(read(CLEAN.replace("1234.5", "1\xa0234.5").encode("cp1252"))) == ROWS
