"""Window models with default settings: accuracy, the live trigger, boards, and time on a Pico.

Run as `python -m benchmarks.streams --data FOLDER`. Accuracies are the mean of three seeds.
`--port` also times the calls on that board, such as an emulated Pico.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tests.support import qemu

import microdelta
from microdelta import data, windows
from microdelta.bench import bench
from microdelta.fitting import fit
from microdelta.training import Options
from microdelta.windows.cutting import cut_every
from microdelta_firmware.reference.forward import scale
from microdelta_firmware.reference.window_stream import reports

SEEDS = (0, 1, 2)
WAND_READINGS, WAND_TRAINING = 119, 15
REST_READINGS = 100
TONES_HZ, RATE_HZ, TONE_READINGS = (50, 56), 1000, 128


def magic_wand(raw: Path):
    """Each file's first 15 recordings train, and its last 10 test."""
    readings = data.select(data.read([raw / "magic_wand"]), window=WAND_READINGS)
    place = np.arange(len(readings)) - np.searchsorted(readings.source, readings.source)
    early = place < WAND_TRAINING * WAND_READINGS
    return readings.take(early), readings.take(~early), WAND_READINGS


def gestures(raw: Path):
    """Each person's recordings 1 to 3 train, and 4 and 5 test."""
    files = (sorted(raw.glob(f"gestures/t*/*/*_[{takes}].csv")) for takes in ("123", "45"))
    return *(data.select(data.read(paths), window="file") for paths in files), "file"


def vibration(_raw: Path):
    """Simulated: two tones of the same random strength and phase, in noise."""
    rng = np.random.default_rng(0)

    def recordings(count):
        hertz = np.resize(TONES_HZ, count)
        turns = np.outer(hertz, np.arange(TONE_READINGS) / RATE_HZ)[..., None]
        tones = np.sin(2 * np.pi * (turns + rng.random((count, 1, 3))))
        readings = tones * rng.uniform(0.5, 2, (count, 1, 1)) + rng.normal(0, 0.3, tones.shape)
        return windows.from_recordings(readings, hertz)

    return recordings(100), recordings(1000), TONE_READINGS


def replay(model, test, rests) -> str:
    """All test gestures as one stream, each after a rest in the pose that it starts from.

    The rest is real where the data has some, else the sensor's noise is simulated.
    """
    moves = test.take(test.answers != "at_rest")
    parts, owners = [], []
    for number, recording in enumerate(moves.x):
        pose = np.median(recording[:3], axis=0)
        parts += [pose + next(rests), recording]
        owners += [-1] * len(parts[-2]) + [number] * len(recording)
    stream = np.concatenate([*parts, parts[-1][-1] + next(rests)])
    owners = np.pad(owners, (0, len(stream) - len(owners)), constant_values=-1)
    window = model.network.window
    cuts = [cut for _, cut in reports(window, scale(window.scaling, stream))]
    who = np.array([owners[cut].max() for cut in cuts])
    fired = np.bincount(who[who >= 0], minlength=len(moves))
    right = model.predict([stream[cut] for cut in cuts]) == moves.answers[who]
    return (
        f"{np.sum(fired == 1)} of {len(moves)} fire once, {np.sum(fired == 0)} never, "
        f"{np.sum(fired > 1)} twice; rest fires {np.sum(who < 0)} times; "
        f"{right[who >= 0].mean():.1%} named rightly"
    )


def resting(test) -> Iterator[np.ndarray]:
    """Stretches of rest, around zero."""
    rng = np.random.default_rng(0)
    real = [each - each.mean(axis=0) for each in test.x[test.answers == "at_rest"]]
    noise = np.concatenate(real) if real else None
    spread = np.concatenate(test.x).std(axis=0)
    while True:
        count = REST_READINGS + rng.integers(REST_READINGS)
        if noise is None:
            yield rng.normal(0, 0.01 * spread, (count, len(spread)))
        else:
            yield noise[rng.integers(len(noise) - count) :][:count]


def mismatches(model, test, count) -> Iterator[str]:
    test = test.take(np.linspace(0, len(test) - 1, min(count, len(test))).astype(int))
    for name in qemu.MACHINES:
        if reason := qemu.missing(name):
            yield f"{name} skipped ({reason})"
            continue
        with qemu.qemu_board(name) as port, microdelta.connect(port) as board:
            board.deploy(model, force=True)
            found = board.verify(model, test.x, test.answers)
        yield f"{name} {found.mismatches} in {found.rows}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--verify", type=int, default=10, help="windows for each QEMU board")
    parser.add_argument("--port")
    arguments = parser.parse_args()
    raw = arguments.data / "raw"
    for task in (magic_wand, gestures, vibration):
        if task is not vibration and not raw.is_dir():
            print(f"{task.__name__}: skipped, as there is no {raw}. Name the folder with --data.")
            continue
        training, readings, size = task(raw)
        models = [fit(training, Options(window=size, seed=seed)) for seed in SEEDS]
        model, window = models[0], models[0].network.window
        test = cut_every(readings, window.length, window.hop)
        scores = [100 * each.evaluate(test.x, test.answers)["accuracy"] for each in models]
        print(f"{task.__name__}: {np.mean(scores):.1f}% {np.round(scores, 1)}")
        if task is not vibration:
            print("  live:", replay(model, test, resting(test)))
        cost = bench(model, "pico")
        print(
            f"  Pico, modelled: {cost.predict_us:.0f} us for features and prediction"
            f", {cost.push_cost} cycles a reading, "
            f"{cost.ram_bytes:,} bytes of RAM"
        )
        if arguments.verify:
            found = ", ".join(mismatches(model, test, arguments.verify))
            print("  mismatches:", found, flush=True)
        if arguments.port:
            with microdelta.connect(arguments.port) as board:
                board.deploy(model, "streams", force=True)
                print(f"  on {arguments.port}:", board.bench(model))
                board.remove("streams")


if __name__ == "__main__":
    main()
