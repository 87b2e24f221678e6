"""Choosing a backend from what a board reports."""

import pytest

from microdelta_firmware.board.stock import board_target
from microdelta_firmware.compiler.targets import choose_target
from microdelta_firmware.errors import MicrodeltaError


def mpy(architecture, minor=3, flags=0):
    return 6 | minor << 8 | architecture << 10 | flags << 16


@pytest.mark.parametrize(
    ("reported", "target"),
    [
        (mpy(4), "m0"),
        (mpy(6), "m3"),  # a Cortex-M3 reports armv7em, and has no DSP instructions
        (7942, "m4"),  # a Pico 2
        (mpy(11, flags=3), "rv32"),
        (mpy(10), "viper-xtensawin"),
        (mpy(10, minor=1), "bytecode"),
        (mpy(4, minor=1), "bytecode"),  # a Pico with firmware 1.20
        (mpy(0), "bytecode"),
        (mpy(9), "bytecode"),  # an ESP8266 has no room for machine code
    ],
)
def test_the_fastest_target_that_loads(reported, target):
    assert choose_target(reported).name == target


def test_a_backend_that_the_board_cannot_run_names_those_that_it_can():
    with pytest.raises(MicrodeltaError, match="Choose viper or bytecode"):
        choose_target(mpy(10), "native")


def test_old_firmware_is_refused():
    with pytest.raises(MicrodeltaError, match=r"Install MicroPython 1\.20"):
        choose_target(5)
    with pytest.raises(MicrodeltaError, match=r"must be 1\.20"):
        board_target("pico", "1.19.1")


@pytest.mark.parametrize(
    ("board", "firmware", "target"),
    [
        ("Pico", None, "m0"),
        ("pico", "v1.22.2", "bytecode"),
        ("esp32c3", "1.23", "bytecode"),
        ("esp32c3", "1.24.1", "rv32"),
    ],
)
def test_stock_boards(board, firmware, target):
    assert board_target(board, firmware).name == target
