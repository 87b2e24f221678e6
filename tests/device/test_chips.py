"""A model that was exported for one Xtensa chip, and copied to another kind of board."""

from microdelta.export import bundle_for, write_package
from microdelta_firmware.board.stock import board_target
from microdelta_firmware.board.virtual.sim import sim_board
from support.installed import X, ask, small_model
from support.repl import run


def test_code_for_another_chip_is_not_imported_and_the_model_still_predicts(tmp_path):
    model = small_model("words")
    bundle = bundle_for(model, "m", board_target("esp32"))
    write_package(bundle, tmp_path / "lib")
    with sim_board(tmp_path) as port:
        assert "for another chip" in run(port, "import udelta; m = udelta.load('m')")
        found = ask(port, f"m.backend, [m.predict(row) for row in {X[:9].tolist()}]")
    assert found == ("bytecode", model.predict(X[:9]).tolist())
