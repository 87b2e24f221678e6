"""What the exported C costs on each core, beside CMSIS-NN.

Run as `python -m benchmarks.c_export [--data FOLDER]`. It needs the compilers of
`make qemu-packages`. Arm figures are modelled cycles, RV32 figures instructions.
"""

import argparse
import tempfile
import tomllib
from pathlib import Path
from statistics import geometric_mean, mean

from benchmarks.shapes import FROM_FOLDER, SHAPES, Trained, trained
from tests.support.c_programs import CROSS, emulated

LIBRARIES = tomllib.loads(Path(__file__).with_name("libraries.toml").read_text())
CALLS = ("m_init", "m_predict", "m_learn")
OPTIONS = ("-O2", "-ffunction-sections", f"-Wl,--gc-sections,{','.join(f'-u{n}' for n in CALLS)}")


def costs(core: str, task: Trained) -> tuple[int, int, int, int]:
    """Of whole calls on floats: (predict, learn, bytes of RAM, bytes of flash)."""
    with tempfile.TemporaryDirectory() as folder:
        files = task.model.export_c(folder, name="m")
        machine, offsets, flash = emulated(core, [files.source], *OPTIONS)
    model, reading = machine.allocate(files.ram_bytes), machine.allocate(4 * task.rows.shape[1])

    def cost(name: str, *more: int) -> int:
        return machine.cost(lambda: machine.call(offsets[name], model, reading, *more))

    machine.call(offsets["m_init"], model)
    found = []
    for row, label in zip(task.rows, task.labels.tolist(), strict=True):
        machine.write(reading, row.astype("<f4").tobytes())
        found.append((cost("m_predict"), cost("m_learn", label)))
    predict, learn = (round(mean(each)) for each in zip(*found, strict=True))
    return predict, learn, files.ram_bytes, flash


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    folder = parser.parse_args().data
    shapes = [shape for shape in SHAPES if folder.is_dir() or shape not in FROM_FOLDER]
    tasks = {shape: trained(shape, folder) for shape in shapes}
    print("core  shape        bits  CMSIS-NN   predict     learn      RAM    flash")
    for core in CROSS:
        ratios = []
        for shape, task in tasks.items():
            theirs = LIBRARIES[core]["CMSIS-NN 7.0"][LIBRARIES["shapes"].index(shape)]
            ours = costs(core, task)
            ratios.append(theirs / ours[0])
            figures = "".join(f"{figure:10,}" for figure in (theirs, *ours))
            print(f"{core:5} {shape:12} {task.model.network.bits:4}{figures}", flush=True)
        print(f"{core}: predict is {geometric_mean(ratios):.2f} times as fast as CMSIS-NN")


if __name__ == "__main__":
    main()
