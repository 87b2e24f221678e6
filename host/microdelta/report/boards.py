"""What a model costs on each stock board."""

from markupsafe import Markup

from microdelta.bench import Bench, bench
from microdelta.model import Model, Progress
from microdelta.report.sections import section
from microdelta_firmware.board.stock import BOARDS, board_target


def board_costs(model: Model, progress: Progress | None) -> Markup:
    counted: dict[str, Bench] = {}  # by target: boards that share one differ only in their clock
    rows = []
    notes: dict[str, list[str]] = {}  # the boards that each is true of
    for done, (name, board) in enumerate(BOARDS.items(), 1):
        target = board_target(name).name
        cost = counted[target] = counted.get(target) or bench(model, name)
        sizes = _size(cost.ram_bytes, board.ram_bytes), _size(cost.flash_bytes, board.flash_bytes)
        times = (
            "-" if count is None else f"{count / board.clock_mhz:,.1f} µs"
            for count in (cost.predict_cost, cost.learn_cost)
        )
        rows.append((board.title, cost.backend, *sizes, *times))
        notes.setdefault(cost.note, []).append(board.title)
        if progress:
            progress(done, len(BOARDS))
    return section("boards", rows=rows, notes=notes)


def _size(used: int, free: int) -> str:
    return f"{used / 1000:,.1f} kB ({'too large' if used > free else f'{used / free:.0%}'})"
