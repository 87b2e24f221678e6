"""From recordings to a model that recognises a live stream, on the host."""

import numpy as np
import pytest

import microdelta
from microdelta import data, windows
from microdelta.training.validation import split
from microdelta.windows.cutting import cut_every
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.reference.forward import scale
from microdelta_firmware.reference.window_stream import reports
from support import streams

MOVES = ["circle", "punch", "shake"]


def numbered(*lengths_and_labels):
    """Recordings in which each reading's value is its own number."""
    lengths, labels = zip(*lengths_and_labels, strict=True)
    values = np.split(np.arange(sum(lengths))[:, None], np.cumsum(lengths)[:-1])
    return windows.from_recordings(values, list(labels))


def spans(cut):
    return [(each[0, 0], each[-1, 0]) for each in cut.x]


def live(window, stream):
    return [stretch for _, stretch in reports(window, scale(window.scaling, stream))]


def test_windows_never_cross_recordings_and_short_ones_are_told():
    cut = cut_every(numbered((7, "a"), (3, "a"), (5, "b")), 4, 2)
    assert spans(cut) == [(0, 3), (2, 5), (10, 13)]
    assert list(cut.answers) == ["a", "a", "b"]
    assert "Left out 1 of 3 recordings" in cut.notes[-1]


def test_nor_labels_nor_gaps_in_time(tmp_path):
    times = [*range(0, 100, 10), *range(5000, 5100, 10)]
    lines = [f"{time},{n * n},{'up' if n < 15 else 'down'}" for n, time in enumerate(times)]
    (tmp_path / "log.csv").write_text("\n".join(["millis,x,state", *lines]))
    cut = cut_every(data.select(data.read([tmp_path / "log.csv"]), window=4), 4, 4)
    assert spans(cut) == [(n * n, (n + 3) ** 2) for n in (0, 4, 10, 15)]


def test_whole_recordings_keep_their_lengths():
    assert spans(cut_every(numbered((7, "a"), (3, "a"), (5, "b")), 2, 0)) == [
        (0, 6),
        (7, 9),
        (10, 14),
    ]


@pytest.mark.parametrize("hop", [1, 7, 16, 40])
def test_no_reading_is_on_both_sides_of_the_validation_split(hop):
    readings = numbered((600, "a"), (500, "b"))
    plan, cut = windows.plan(readings, 16, hop), cut_every(readings, 16, hop)
    parts = split(plan.dataset, plan.overlap)
    training, held = (
        set(np.concatenate(cut.x[rows]).flat) for rows in (parts.training, parts.held)
    )
    assert held
    assert not training & held


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 1}, "2 to 8,192"),
        ({"window": 9000}, "2 to 8,192"),
        ({"window": 100}, "longest stretch .* has 60"),
        ({"window": 50}, "No recording of 'b'"),
        ({"window": 8, "hop": 0}, "hop"),
        ({"window": "file", "hop": 3}, "hop"),
    ],
)
def test_a_window_that_cannot_be_cut_is_refused(options, message):
    with pytest.raises(MicrodeltaError, match=message):
        microdelta.train([np.ones((60, 2)), np.ones((40, 2))], ["a", "b"], **options)


@pytest.mark.parametrize("with_rest_class", [[], ["lying down"]])
def test_each_gesture_fires_once_and_rest_never_does(with_rest_class):
    rng = np.random.default_rng(0)
    model = microdelta.train(*streams.gestures(rng, MOVES + with_rest_class, 8), window="file")
    model = microdelta.Model.from_bytes(model.to_bytes())
    recordings, labels = streams.gestures(rng, MOVES, 6)
    stream, owners = streams.with_rest(rng, recordings)
    stream[40] += 3000  # a knock on the table
    cuts = live(model.network.window, stream)
    assert [owners[cut].max() for cut in cuts] == list(range(len(recordings)))
    assert list(model.predict([stream[cut] for cut in cuts])) == labels


def test_a_channel_of_pure_noise_does_not_hide_the_gestures():
    rng = np.random.default_rng(1)

    def noisy(readings):
        return np.column_stack([readings, rng.normal(20, 0.1, len(readings))])

    recordings, labels = streams.gestures(rng, MOVES, 6)
    plan = windows.plan(windows.from_recordings([*map(noisy, recordings)], labels), "file")
    assert len(live(plan.window, noisy(streams.with_rest(rng, recordings)[0]))) == len(labels)


def test_short_noisy_gestures_that_are_cut_close_fire_once():
    rng = np.random.default_rng(3)

    def gesture(kind):
        t = np.linspace(0, 1, rng.integers(25, 60))
        swing = [np.sin(2 * np.pi * t * (kind + 1)), (kind - 1) + 0 * t, (kind == 1) * t]
        return streams.rest(rng, len(t)) + 600 * np.transpose(swing * np.sin(np.pi * t))

    kinds = [0, 1, 2] * 6
    recordings = [*map(gesture, kinds)]
    plan = windows.plan(windows.from_recordings(recordings, kinds), "file")
    stream, owners = streams.with_rest(rng, recordings)
    assert [owners[cut].max() for cut in live(plan.window, stream)] == list(range(len(kinds)))


def test_close_frequencies_are_told_apart_at_each_hop_until_the_motor_stops():
    rng = np.random.default_rng(0)
    cycles = [0.10, 0.11] * 20
    model = microdelta.train(
        [streams.vibration(rng, each, 256) for each in cycles],
        [*map(str, cycles)],
        window=128,
        hop=64,
    )
    later = [streams.vibration(rng, each, 128) for each in cycles * 3]
    assert list(model.predict(later)) == [*map(str, cycles * 3)]
    stream = np.concatenate([streams.vibration(rng, 0.1, 640), rng.normal(0, 0.01, (2000, 1))])
    ends = [cut.stop for cut in live(model.network.window, stream)]
    assert ends[:9] == list(range(128, 641, 64))
    assert ends[-1] < 640 + 128


def test_a_quantity_is_read_from_one_long_recording():
    rng = np.random.default_rng(0)
    strength = np.repeat(rng.uniform(1, 3, 120), 32)
    readings = (strength * np.sin(np.arange(len(strength))))[:, None]
    model = microdelta.train(readings, strength, window=32)
    assert np.abs(model.predict(readings) - strength[::32]).mean() < 0.05


def test_any_length_trains_whole_and_flat_channels_do_no_harm():
    lengths = [2, 3, 40, 20_000] * 2
    recordings = [np.tile([n // 4, 5.0], (length, 1)) for n, length in enumerate(lengths)]
    labels = ["low"] * 4 + ["high"] * 4
    assert list(microdelta.train(recordings, labels, window="file").predict(recordings)) == labels


def test_a_wrong_recording_is_refused():
    model = microdelta.train(np.arange(200.0).reshape(-1, 2) % 7, ["a"] * 50 + ["b"] * 50, window=8)
    for recording, message in [
        (np.ones((7, 2)), "needs 8"),
        (np.ones((8, 3)), "2"),
        (np.full((8, 2), np.nan), "NaN"),
    ]:
        with pytest.raises(MicrodeltaError, match=message):
            model.predict([recording])


def test_tones_are_chosen_without_the_validation_rows():
    rng = np.random.default_rng(0)
    labels = ["low", "high"] * 20
    X = np.array([streams.vibration(rng, 0.1 + 0.008 * (n % 2), 64) for n in range(40)])
    first = windows.plan(windows.from_recordings(X, labels), 64)
    held = split(first.dataset).held
    X[held] = rng.permuted(X[held], axis=1)  # the same values, so the same scaling
    second = windows.plan(windows.from_recordings(X, labels), 64)
    np.testing.assert_array_equal(first.window.kinds[-1].tones, second.window.kinds[-1].tones)


def test_sounds_get_a_spectrum_and_short_takes_only_their_levels():
    rng, labels = np.random.default_rng(0), ["low", "high"] * 15
    place = np.arange(300)
    # Noise around a pitch that wanders from take to take, at any loudness.
    pitches = [rng.uniform(0.05, 0.45) for _ in labels]
    sounds = [
        rng.uniform(1, 9) * (np.sin(2 * np.pi * pitch * place) + np.convolve(noise, taps, "same"))
        for pitch, noise, taps in zip(
            pitches, rng.normal(size=(30, 300)), [[1, 0, 1], [1, 0, -1]] * 15, strict=True
        )
    ]
    kinds = windows.plan(windows.from_recordings(sounds, labels), "file").window.kinds
    assert kinds[-1].TAG == "spectrum"
    takes = rng.normal(size=(30, 8, 5)) + np.resize([0, 1], 30)[:, None, None]
    names = windows.plan(windows.from_recordings(takes, labels), "file").dataset.inputs
    assert len(names) == 5 and all(name.endswith("level") for name in names)


def test_one_channel_needs_no_axis_of_its_own():
    rng = np.random.default_rng(0)
    labels = ["soft", "loud"] * 6
    even = rng.normal(size=(12, 80)) * np.tile([[1], [5]], (6, 1))
    ragged = [list(row[: 30 + n]) for n, row in enumerate(even)]
    assert list(microdelta.train(ragged, labels, window="file").predict(ragged)) == labels
    assert list(microdelta.train(even, labels, window=80).predict(even)) == labels
    model = microdelta.train(even.ravel(), np.repeat(labels, 80), window=80)
    assert list(model.predict(even.ravel())) == labels
