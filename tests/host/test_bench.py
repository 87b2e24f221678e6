"""`bench --board`: what it counts, and what it says where it cannot."""

import pytest

import microdelta
from microdelta.bench import bench
from microdelta_firmware.errors import MicrodeltaError
from support.installed import small_model


@pytest.mark.parametrize("board", ["pico", "pyboard", "esp32c3", "esp32"])
def test_each_cost_holds_the_one_before(board):
    model = small_model("words")
    found = bench(model, board)
    assert 0 < found.network_cost < found.predict_cost < found.learn_step_cost < found.learn_cost
    assert found.unit == ("instructions" if board.startswith("esp32") else "cycles")
    assert model.steps == 0


def test_a_frozen_model_has_no_cost_of_learning_and_holds_less():
    frozen, learner = (bench(small_model(kind), "pico") for kind in ("frozen", "level"))
    assert (frozen.learn_step_cost, frozen.learn_cost, frozen.learn_us) == (None, None, None)
    assert frozen.predict_us == round(frozen.predict_cost / 125, 1)
    assert frozen.ram_bytes < learner.ram_bytes
    assert "modelled" in frozen.note


def test_a_backend_that_cannot_be_counted_says_so():
    found = bench(small_model("frozen"), "pico", "1.20")
    assert (found.network_cost, found.predict_us, found.unit) == (None, None, None)
    assert "cannot be counted" in found.note
    assert found.ram_bytes > 0 < found.flash_bytes


def test_an_unknown_board_lists_the_known():
    with pytest.raises(MicrodeltaError, match="Choose from pico, "):
        bench(small_model("frozen"), "uno")


def test_a_new_anomaly_model_has_no_weights_and_is_counted_too():
    found = bench(microdelta.new({"current": (0, 8)}, task="anomaly"), "pico")
    assert 0 < found.predict_cost < found.learn_cost
