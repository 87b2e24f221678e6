"""docs/formats.md names every kind, field and operation that the code stores or sends."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import microdelta
from microdelta.data.conventions import Conventions, Rate
from microdelta.storage import container
from microdelta_firmware.board.bundle import Start, make_bundle
from microdelta_firmware.compiler.build import Kernel
from microdelta_firmware.compiler.kernel.formats import LAYERS
from microdelta_firmware.compiler.targets import TARGETS
from microdelta_firmware.model.features import FEATURES, Levels, Spectrum, Tones
from microdelta_firmware.model.fronts import FRONTS
from microdelta_firmware.model.heads import HEADS
from microdelta_firmware.model.rules import RULES
from microdelta_firmware.model.rules.losses import LOSSES, DeltaError, NetError, OutputError
from microdelta_firmware.model.state import state_fields
from microdelta_firmware.model.stored import tagged
from support.machines import sensors
from udelta import ops

TESTS = Path(__file__).parent
PAGE = (TESTS.parent / "docs/formats.md").read_text(encoding="utf-8")
KINDS = (*FRONTS, *FEATURES, *LAYERS, *HEADS, *RULES, *LOSSES)
# Kinds that none of the models below has.
LOOSE_PARTS = (
    Tones(np.ones((1, 3), int)),
    Spectrum(16, (1, 2, 3)),
    Levels(16, (1, 2, 3)),
    OutputError(0, 1, 0, 1),
    DeltaError(0, 1, 0, 1),
    NetError(0, 1, 0, 1),
)


@pytest.fixture(scope="module")
def models():
    x = sensors(60, 2)
    classes = microdelta.train(x, x[:, 0] > np.median(x[:, 0]), hidden=(4,), epochs=1)
    return [
        replace(
            classes,
            conventions=Conventions({"x": "V"}, Rate(1.0, 0.1, False), {"fan": ("off", "on")}),
            pending=bytes(classes.network.rule.gather_bytes(classes.network)),
        ),
        microdelta.train(x[:, :1], x[:, 1], hidden=(2,), lags=1, epochs=1),
        microdelta.train(x, task="anomaly"),
        microdelta.new({"x": (0, 1)}, task="anomaly"),
        microdelta.new({"x": (0, 1)}, target={"y": (0, 1)}),
        *(microdelta.load(TESTS / f"fixtures/version1/{n}.npz") for n in ("frozen", "windows")),
    ]


def section(title):
    return re.search(rf"(?ms)^## {title}.*?(?=^## |\Z)", PAGE)[0]


def quoted(text):
    return set(re.findall(r"`([\w.]+)`", text))


def table_rows(title):
    """For each name in a first cell, the names in the rest of its rows."""
    rows = defaultdict(set)
    for first, rest in re.findall(r"(?m)^\|(.*?)\|(.*)", section(title)):
        for name in quoted(first):
            rows[name] |= quoted(rest)
    return rows


def parts(value, name, owner=""):
    """Each JSON object within: the names that its row may have, and its fields."""
    if isinstance(value, list):
        for item in value:
            yield from parts(item, name, owner)
    elif isinstance(value, dict):
        own = value.get("kind", name)
        yield (f"{owner}.{own}", own), value.keys() - {"kind"}
        for field, item in value.items():
            yield from parts(item, field, own)


def test_every_kind_and_field_of_a_model_file_is_in_its_row(models):
    files = [container.decode(each.to_bytes(), "", lambda _, stored: stored) for each in models]
    found = list(parts([*files, *map(tagged, LOOSE_PARTS)], "model"))
    unseen = {kind.TAG for kind in KINDS} - {own for (_, own), _ in found}
    assert not unseen, "add an example of each to this test"
    rows = table_rows("The model file")
    for (path, own), fields in found:
        assert path in rows or own in rows, f"no row for {path}"
        assert not fields - rows.get(path, rows.get(own)), f"the row of {path} lacks these"
    stored = set().union(*(fields | {own} for (_, own), fields in found))
    assert set().union(*rows.values()) - stored == {"model.json", "accumulate"}, "no longer stored"


def test_the_state_has_the_fields_on_the_page_in_its_order(models):
    table = [line.split("|")[1:-1] for line in re.findall(r"(?m)^\|.*", section("The learned"))]
    for network in (model.network for model in models if model.network.learns):
        tags = {network.head.TAG, network.rule.TAG, "dense", "familiarity"}
        rows = [row for row in table if not quoted(row[0]) or quoted(row[0]) & tags]
        for column, belongs in ((1, lambda f: not f.shape), (2, lambda f: f.shape)):
            names = [re.sub(r"\d+$", "N", f.name) for f in filter(belongs, state_fields(network))]
            listed = re.findall(r"`(\w+)`", " ".join(row[column] for row in rows))
            assert [name for name in listed if name in names] == list(dict.fromkeys(names))


def test_every_key_of_a_deployed_record_is_listed(models):
    kernel = Kernel(TARGETS["esp32"], b"k", b"f", 0, b"i", 0, 0, 0, 0, 0)
    listed = table_rows("Two-slot records").keys()
    for model in models:
        start = Start(model.labels, model.state, model.pending)
        bundle = make_bundle("m", model.network, kernel, start, b"m", words=[(0, ["a"])])
        assert not bundle.record.keys() - listed


def test_every_operation_has_its_code():
    source = Path(ops.__file__).read_text(encoding="utf-8")
    operations = source[source.index("INFER =") : source.index("READY =")]
    names = [*re.findall(r"(?m)^(\w+) =", operations), "NOTHING"]
    listed = re.findall(r"(?m)^\| `(\w\w)` \| `(\w+)` \|", section("Between kernel"))
    assert {name: int(code, 16) for code, name in listed} == {n: getattr(ops, n) for n in names}
