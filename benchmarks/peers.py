"""Our kernels beside the best C library and a tuned C baseline, on each core.

Run as `python -m benchmarks.peers [--chart FILE] [--data FOLDER]`, or with `make bench`.
ARM figures are modelled cycles, and RV32 figures are instructions.
"""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from rich.console import Console
from rich.table import Table
from sklearn.datasets import load_digits

import microdelta
from microdelta import data
from microdelta.bench import Bench, bench
from microdelta.model import Model
from microdelta_firmware.board.stock import board_target
from microdelta_firmware.compiler.build import build_kernel

SHAPES = ("4-8-3", "16-32-16-4", "64-32-10", "128-64-32-6", "784-32-10")
AWKWARD = ("7-13-2", "100-3", "3-64-64-1")
TASKS = ("pendigits", "gas_drift", "air_quality")
BOARDS = {"Cortex-M0+": "pico", "Cortex-M4": "pyboard", "RV32IMC": "esp32c3"}
VARIANTS = {"narrow": (8, "none"), "wide": (16, "none"), "learner": (8, "all")}

# The peers, for each of SHAPES, counted with the same timing table. See docs/benchmarks.md.
LIBRARY = {
    "Cortex-M0+": (1_419, 13_167, 22_595, 86_897, 202_621),
    "Cortex-M4": (286, 3_097, 5_724, 26_203, 61_182),
    "RV32IMC": (438, 5_943, 11_249, 46_093, 107_278),
}
TUNED_C = {
    "Cortex-M0+": (599, 10_210, 19_690, 85_342, 207_380),
    "Cortex-M4": (252, 4_888, 10_868, 46_728, 111_669),
    "RV32IMC": (303, 4_565, 10_501, 45_133, 107_653),
}
TUNED_C_STEP = {
    "Cortex-M0+": (1_971, 27_566, 56_966, 220_185, 475_885),
    "Cortex-M4": (997, 16_713, 35_938, 136_607, 297_380),
    "RV32IMC": (899, 12_909, 26_763, 103_748, 226_253),
}
INFERENCE_TARGETS = {"Cortex-M0+": (2.5, 3), "Cortex-M4": (1.5, 2), "RV32IMC": (1.7, 2)}
STEP_TARGETS = (1.3, 2)

Models = dict[str, dict[str, Model]]  # by name, then variant
Results = dict[str, dict[str, Bench]]


def trained(X: np.ndarray, y: np.ndarray, **options: object) -> dict[str, Model]:
    return {
        variant: microdelta.train(X, y, bits=bits, learn=learn, **options)
        for variant, (bits, learn) in VARIANTS.items()
    }


def of_shape(shape: str) -> dict[str, Model]:
    """Trained on overlapping Gaussian classes, or for one output on a noisy plane."""
    inputs, *hidden, outputs = map(int, shape.split("-"))
    random = np.random.default_rng(0)
    y = np.arange(600) % outputs
    X = random.normal(size=(outputs, inputs))[y] * 2 / inputs**0.5 + random.normal(
        size=(600, inputs)
    )
    wanted = y if outputs > 1 else X.sum(axis=1) + random.normal(size=600)
    return trained(X, wanted, hidden=tuple(hidden), epochs=10)


def all_models(folder: Path) -> Models:
    models = {shape: of_shape(shape) for shape in (*SHAPES, *AWKWARD)}
    models["digits"] = trained(*load_digits(return_X_y=True))
    if not folder.is_dir():
        print(f"There is no data folder at {folder}, so {', '.join(TASKS)} are left out.")
        return models
    for task in TASKS:
        rows = data.select(data.read([folder / "tasks" / task / "train.csv"]))
        models[task] = trained(rows.x, rows.answers)
    return models


def ours(results: Results, variant: str, key: str) -> list[int]:
    return [getattr(results[shape][variant], key) for shape in SHAPES]


def speedup(theirs: tuple[int, ...], own: list[int]) -> float:
    return statistics.geometric_mean(a / b for a, b in zip(theirs, own, strict=True))


def table(core: str, models: Models, results: Results) -> Table:
    heads = "library", "tuned C", "8-bit", "16-bit", "learner", "predict", "C step", "step", "learn"
    shown = Table("model", *heads, title=core, box=None)
    for name, variants in results.items():
        narrow, wide, learner = (variants[variant] for variant in VARIANTS)
        library, tuned, step = (
            peer[core][SHAPES.index(name)] if name in SHAPES else None
            for peer in (LIBRARY, TUNED_C, TUNED_C_STEP)
        )
        costs = (
            *(library, tuned, narrow.network_cost, wide.network_cost, learner.network_cost),
            *(learner.predict_cost, step, learner.learn_step_cost, learner.learn_cost),
        )
        shape = "-".join(map(str, models[name]["narrow"].network.shape))
        title = shape if name == shape else f"{name} {shape}"
        shown.add_row(title, *("-" if cost is None else f"{cost:,}" for cost in costs))
    return shown


def summary(core: str, results: Results) -> str:
    narrow, learner = (ours(results, variant, "network_cost") for variant in ("narrow", "learner"))
    step = speedup(TUNED_C_STEP[core], ours(results, "learner", "learn_step_cost"))
    return (
        "inference {:.2f}x the best library (required {}, goal {}), {:.2f}x tuned C\n"
        "learning step {:.2f}x tuned C (required {}, goal {})\n"
        "a learner predicts at {:.2f} times a frozen model's cost at worst (at most 1.25)\n"
    ).format(
        *(speedup(LIBRARY[core], narrow), *INFERENCE_TARGETS[core], speedup(TUNED_C[core], narrow)),
        *(step, *STEP_TARGETS, max(a / b for a, b in zip(learner, narrow, strict=True))),
    )


def chart(everything: dict[str, Results], path: Path) -> None:
    figure = Figure(figsize=(10, 5.2), layout="constrained")
    grid = figure.subplots(2, len(BOARDS), sharey=True)
    for (core, results), (above, below) in zip(everything.items(), grid.T, strict=True):
        inference = {
            "best C library": (LIBRARY[core], "#555555"),
            "tuned C": (TUNED_C[core], "#aaaaaa"),
            "microdelta, 16-bit": (ours(results, "wide", "network_cost"), "#9ecae1"),
            "microdelta, 8-bit": (ours(results, "narrow", "network_cost"), "#0868ac"),
        }
        step = {
            "tuned C": (TUNED_C_STEP[core], "#aaaaaa"),
            "microdelta, 8-bit": (ours(results, "learner", "learn_step_cost"), "#0868ac"),
        }
        for axes, title, bars in ((above, "inference", inference), (below, "learning step", step)):
            baseline, height = np.array(next(iter(bars.values()))[0]), 0.8 / len(bars)
            for place, (label, (costs, colour)) in enumerate(bars.items()):
                rows = np.arange(len(SHAPES)) - 0.4 + (place + 0.5) * height
                drawn = axes.barh(rows, baseline / costs, height, color=colour, label=label)
            axes.bar_label(drawn, fmt="%.1fx", padding=2, fontsize=8)
            axes.set(title=f"{core}: {title}", xlim=(0, 4.4), ylim=(len(SHAPES) - 0.5, -0.5))
            axes.set_yticks(range(len(SHAPES)), SHAPES)
            axes.spines[["top", "right"]].set_visible(False)
    grid[1, 1].set_xlabel("speed relative to the first bar (emulated; longer is faster)")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def slowest_build(models: Models) -> float:
    def seconds(model: Model, board: str) -> float:
        start = time.perf_counter()
        build_kernel(model.network, board_target(board))
        return time.perf_counter() - start

    boards = (*BOARDS.values(), "esp32")
    return max(seconds(each["learner"], board) for each in models.values() for board in boards)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chart", type=Path, default=Path("build/peers.png"))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    console, models, everything = Console(width=130, highlight=False), all_models(options.data), {}
    for core, board in BOARDS.items():
        everything[core] = results = {
            name: {variant: bench(model, board) for variant, model in variants.items()}
            for name, variants in models.items()
        }
        console.print(table(core, models, results), summary(core, results))
    print(f"The slowest kernel took {slowest_build(models):.2f} s to build (at most 2 s).")
    chart(everything, options.chart)
    print(f"The chart is in {options.chart}.")


if __name__ == "__main__":
    main()
