"""Our kernels beside the best C library and beside our own best C, on each core.

Run as `python -m benchmarks.peers [--chart FILE] [--data FOLDER]`, or with `make bench`. It needs
the compilers of `make qemu-packages`. Arm figures are modelled cycles, RV32 figures instructions.
"""

import argparse
import tomllib
from array import array
from pathlib import Path
from statistics import geometric_mean, mean

import numpy as np
from benchmarks import c_baseline
from benchmarks.shapes import FROM_FOLDER, SHAPES, Trained, trained
from matplotlib.figure import Figure
from rich.console import Console
from rich.table import Table

from microdelta_firmware.compiler.build import build_kernel
from microdelta_firmware.compiler.emulator.runner import Runner
from microdelta_firmware.compiler.targets import TARGETS
from microdelta_firmware.model.rules.normalised import FULL_PACE
from udelta import ops

CORES = {"m0": "Cortex-M0+", "m4": "Cortex-M4", "rv32": "RV32IMC"}
LIBRARIES = tomllib.loads(Path(__file__).with_name("libraries.toml").read_text())
WIDTHS = {"default": "auto", "8-bit": 8, "16-bit": 16}

# Each ratio: the cost above and the one below, then what is required of each core, and the goal.
RATIOS = [
    ("library", "default", None, None),
    ("library", "8-bit", (3.2, 2.0, 2.1), (3.5, 2.3, 2.3)),
    ("library", "16-bit", (2.0, 1.5, 1.35), (2.3, 1.7, 1.5)),
    ("C", "default", None, None),
    ("C step", "default step", (1.5, 1.05, 1.3), (2, 1.5, 2)),
    ("default rate=", "default step", (2, 2, 2), (1.2, 1.2, 1.2)),
]

Costs = dict[str, list[int]]  # by name, for each shape


def our_costs(core: str, task: Trained) -> dict[str, int]:
    """Of the pass forward; of that and one full step; and of the handbook's incremental rule."""
    model = task.model
    runner = Runner(build_kernel(model.network, TARGETS[core]), model.state)
    cost, found = runner.machine.cost, []
    for row, label in zip(task.rows, task.labels.tolist(), strict=True):
        runner.restart(model.state)
        runner.run(ops.READ, array("f", row))
        forward = cost(lambda: runner.call("forward"))
        step = cost(lambda label=label: runner.call("step", label, FULL_PACE))
        runner.restart(model.state)
        plain = cost(lambda label=label: runner.run(ops.STEP + ops.ARGUMENT * label))
        found.append((forward, forward + step, plain))
    means = (round(mean(each)) for each in zip(*found, strict=True))
    return dict(zip(("", " step", " rate="), means, strict=True))


def all_costs(core: str, tasks: dict[str, dict[str, Trained]]) -> Costs:
    costs: Costs = {}
    for shape, widths in tasks.items():
        narrow, place = widths["8-bit"], LIBRARIES["shapes"].index(shape)
        x = narrow.model.scaled(narrow.rows)
        found = {"library": min(each[place] for each in LIBRARIES[core].values())}
        found["C"], found["C step"] = c_baseline.counted(
            core, narrow.model.network, x, narrow.labels
        )
        for width, task in widths.items():
            found |= {width + what: cost for what, cost in our_costs(core, task).items()}
        for name, cost in found.items():
            costs.setdefault(name, []).append(cost)
    return costs


def show(core: str, shapes: list[str], costs: Costs) -> None:
    table = Table("", *shapes, title=CORES[core], box=None)
    for name, row in costs.items():
        table.add_row(name, *(f"{cost:,}" for cost in row))
    Console(width=130, highlight=False).print(table)
    for above, below, required, goal in RATIOS:
        ratio = geometric_mean(np.divide(costs[above], costs[below]))
        place = list(CORES).index(core)
        targets = f" (required {required[place]}, goal {goal[place]})" if required else ""
        print(f"{above} over {below}: {ratio:.2f}{targets}")


def chart(everything: dict[str, Costs], shapes: list[str], path: Path) -> None:
    figure = Figure(figsize=(10, 5.2), layout="constrained")
    grid = figure.subplots(2, len(CORES), sharey=True)
    for (core, costs), (above, below) in zip(everything.items(), grid.T, strict=True):
        inference = {
            "best C library": (costs["library"], "#555555"),
            "our best C": (costs["C"], "#aaaaaa"),
            "microdelta, default settings": (costs["default"], "#0868ac"),
        }
        step = {"C": (costs["C step"], "#aaaaaa"), "ours": (costs["default step"], "#0868ac")}
        for axes, title, bars in ((above, "inference", inference), (below, "learning step", step)):
            baseline, height = np.array(next(iter(bars.values()))[0]), 0.8 / len(bars)
            for place, (label, (each, colour)) in enumerate(bars.items()):
                rows = np.arange(len(shapes)) - 0.4 + (place + 0.5) * height
                drawn = axes.barh(rows, baseline / each, height, color=colour, label=label)
            axes.bar_label(drawn, fmt="%.1fx", padding=2, fontsize=8)
            axes.set(title=f"{CORES[core]}: {title}", xlim=(0, 4.6), ylim=(len(shapes) - 0.5, -0.5))
            axes.set_yticks(range(len(shapes)), shapes)
            axes.spines[["top", "right"]].set_visible(False)
    grid[1, 1].set_xlabel("speed relative to the first bar (emulated; longer is faster)")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chart", type=Path, default=Path("build/peers.png"))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    shapes = list(SHAPES)
    if not options.data.is_dir():
        shapes = [shape for shape in shapes if shape not in FROM_FOLDER]
        print(f"There is no data folder at {options.data}, so two shapes are left out.")
    tasks = {
        shape: {width: trained(shape, options.data, bits=bits) for width, bits in WIDTHS.items()}
        for shape in shapes
    }
    print("Default widths:", *(each["default"].model.network.bits for each in tasks.values()))
    everything = {}
    for core in CORES:
        everything[core] = all_costs(core, tasks)
        show(core, shapes, everything[core])
    chart(everything, shapes, options.chart)
    print(f"The chart is in {options.chart}.")


if __name__ == "__main__":
    main()
