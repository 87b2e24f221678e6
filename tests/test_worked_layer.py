"""The layer that docs/design.md works through has the numbers and the code on that page."""

import re
from pathlib import Path

import numpy as np
import pytest

from microdelta_firmware.reference import forward

PAGE = (Path(__file__).parents[1] / "docs/design.md").read_text(encoding="utf-8")
(EXAMPLE,) = re.findall(r"(?s)```python\n(.*?)```", PAGE)
LISTINGS = re.findall(r"(?s)```asm\n(.*?)```", PAGE)


def test_the_numbers():
    exec(EXAMPLE, names := {})
    network, words = names["network"], np.frombuffer(names["program"].image, "<i4")
    layer, x = network.layers[0], forward.scale(network.inputs, [26, 45])
    sums = forward.sums(layer.weights, layer.bias, layer.dropped_bits, x)
    assert x.tolist() == [19, -8]
    assert (layer.weights >> 8).tolist() == [[101, -63], [-38, 76]]
    assert (layer.bias.tolist(), layer.shift) == ([233, 433], 6)
    assert (sums.tolist(), forward.activate(layer, sums).tolist()) == ([2656, -897], [41, 0])
    assert {-2199, 0x004100E5} <= set(words.tolist())


@pytest.mark.parametrize(("index", "core"), [(0, "cortex_m0"), (1, "cortex_m4")])
def test_the_instructions_come_in_that_order(index, core, capsys):
    exec(EXAMPLE.replace("cortex_m0", core), {})
    printed = iter(capsys.readouterr().out.splitlines())
    shown = [line.partition(";")[0].strip() for line in LISTINGS[index].splitlines()]
    assert [line for line in shown if line not in printed] == []
