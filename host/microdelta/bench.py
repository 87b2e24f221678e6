"""What a model would cost on a board, with none attached."""

from dataclasses import asdict, dataclass
from importlib.util import find_spec

from microdelta.export import bundle_around
from microdelta.model import Model
from microdelta_firmware.board.runtime import compiled_runtime
from microdelta_firmware.board.stock import board_target, board_type
from microdelta_firmware.compiler.build import build_kernel
from microdelta_firmware.compiler.emulator.costs import Costs, count_costs


@dataclass(frozen=True, kw_only=True)
class Bench(Costs):
    """Costs and times are the kernel's own, without the call from Python."""

    board: str
    backend: str
    unit: str | None  # of the costs: "cycles" or "instructions"
    predict_us: float | None
    learn_us: float | None
    ram_bytes: int  # the heap that stays in use, with the runtime and all code
    flash_bytes: int  # of the model and the runtime
    note: str


def bench(model: Model, board: str, firmware: str | None = None) -> Bench:
    """Run the code that `deploy` would send to this kind of board, under an emulator."""
    kind, target = board_type(board), board_target(board, firmware)
    kernel = build_kernel(model.network, target)
    bundle = bundle_around(model, board, kernel)
    files = (*bundle.files.values(), *compiled_runtime().files.values())
    costs, unit = Costs(), None
    note = f"The {target.backend} backend's cycles cannot be counted. Time it with bench --port."
    if target.counting and not all(map(find_spec, ("capstone", "unicorn"))):
        note = "The emulator that counts cycles is not made for this computer. Use bench --port."
    elif target.counting:
        costs = count_costs(model.network, kernel, model.state)
        unit, note = target.counting.unit, target.counting.method

    def microseconds(cost: int | None) -> float | None:
        return cost and round(cost / kind.clock_mhz, 1)

    return Bench(
        **asdict(costs),
        board=board.lower(),
        backend=target.backend,
        unit=unit,
        predict_us=microseconds(costs.predict_cost),
        learn_us=microseconds(costs.learn_cost),
        ram_bytes=bundle.held_bytes,
        flash_bytes=sum(map(len, files)),
        note=note,
    )
