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
        (mpy(10), "esp32s2"),
        (mpy(10, minor=1), "bytecode"),
        (mpy(4, minor=1), "bytecode"),  # a Pico with firmware 1.20
        (mpy(0), "bytecode"),
        (mpy(9), "bytecode"),  # an ESP8266 has no room for machine code
    ],
)
def test_the_fastest_target_that_loads(reported, target):
    assert choose_target(reported).name == target


@pytest.mark.parametrize(
    ("machine", "heap", "target"),
    [
        ("Generic ESP32 module with ESP32", 160_000, "esp32"),
        ("Generic ESP32 module with SPIRAM with ESP32", 4_000_000, "esp32-psram"),
        ("TinyPICO with ESP32-PICO-D4", 4_000_000, "esp32-psram"),
        ("Generic ESP32S3 module with Octal-SPIRAM with ESP32S3", 8_000_000, "esp32"),
        ("FeatherS3 with ESP32-S3", 250_000, "esp32"),
        ("LOLIN_S2_MINI with ESP32-S2FN4R2", 2_000_000, "esp32s2"),
        ("My ESP32 board with a new chip", 160_000, "esp32s2"),
    ],
)
def test_mac16_is_only_for_chips_that_are_known_to_have_it(machine, heap, target):
    assert choose_target(mpy(10), None, machine, heap).name == target


def test_a_backend_that_the_board_cannot_run_names_those_that_it_can():
    with pytest.raises(MicrodeltaError, match="Choose bytecode"):
        choose_target(mpy(9), "native")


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
        ("esp32", None, "esp32"),
        ("esp32s2", None, "esp32s2"),
        ("esp32s3", None, "esp32"),
        ("esp32c3", "1.23", "bytecode"),
        ("esp32c3", "1.24.1", "rv32"),
    ],
)
def test_stock_boards(board, firmware, target):
    assert board_target(board, firmware).name == target
