"""The reference features, against sums done on paper and in floating point."""

from dataclasses import replace

import numpy as np
import pytest

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.features import Spectrum, Statistics
from microdelta_firmware.reference.features.spectrum import magnitudes
from microdelta_firmware.reference.logarithms import log2
from microdelta_firmware.reference.window import features, thin
from support.streams import tones, window_of


def test_two_channels_on_paper():
    window = window_of(
        channels=2, length=4, kinds=[Statistics(parts=2, paired=True), tones((0, 1 << 14, 4))]
    )
    # A circle of radius 100: `b` is a quarter turn behind `a`.
    a, b = [600, 500, 400, 500], [300, 400, 300, 200]
    found = dict(
        zip(window.feature_names("ab"), features(window, np.transpose([a, b])), strict=True)
    )
    assert [found[f"a {name}"] for name in ("level", "minimum", "maximum")] == [500, 400, 600]
    # (4 + 200) / 4 = 51 = 2^5 * (1 + 152/256), and (4 + 300) / 4 = 76 = 2^6 * (1 + 48/256).
    assert (found["a spread"], found["a roughness"]) == (5 * 256 + 152, 6 * 256 + 48)
    assert (found["a part 1"], found["a part 2"]) == (125, -125)  # 100 / 204
    assert found["a with b"] == 0
    # Steps of 0, -100, -100, +100, while b is on its upper side, but for the last: -300 / 304.
    assert found["a around b"] == -252
    # The cosine finds 200 * 63 >> 5 = 393, and (4 + 393) / 4 = 2^6 * (1 + 141/256).
    assert found["a at 0.2500 ± 0.1250 per reading"] == 6 * 256 + 141


def test_log2_is_exact_at_powers_of_two_and_close_between():
    assert list(log2(1 << np.arange(29))) == list(256 * np.arange(29))
    values = np.random.default_rng(0).integers(1, 1 << 28, 1000)
    assert np.abs(log2(values) / 256 - np.log2(values)).max() < 0.091


def test_a_band_hears_its_own_tone_at_any_phase_and_not_a_far_one():
    window = window_of(channels=1, length=256, kinds=[tones((0, 6554, 64))])

    def octaves(cycles, phase):
        tone = 8000 + 4000 * np.sin(2 * np.pi * cycles * np.arange(256) + phase)
        return features(window, tone.astype(int)[:, None])[-1] / 256

    own = [octaves(0.1, phase) for phase in range(7)]
    assert np.allclose(own, np.log2(4000 / 2 * 63 / 32), atol=0.2)
    assert octaves(0.3, 0) < min(own) - 4


def test_a_long_recording_is_thinned_whole_but_a_fixed_window_keeps_its_rate():
    readings = np.arange(50)
    assert list(thin(window_of(length=20), readings)) == list(range(0, 50, 3))
    assert list(thin(window_of(length=20, hop=5), readings)) == list(range(30, 50))


@pytest.mark.parametrize(
    "trigger", [{"channels": np.array([3])}, {"lag": 23}, {"lead": 23}, {"tail": 99}]
)
def test_a_trigger_that_would_read_outside_the_ring_is_refused(trigger):
    window = window_of()
    with pytest.raises(MicrodeltaError, match="do not fit"):
        replace(window, trigger=replace(window.trigger, **trigger))


@pytest.mark.parametrize("band", [(3, 1, 8), (-1, 1, 8), (0, 1, 0), (0, 1, 1025), (0, 1 << 16, 8)])
def test_so_is_a_band_out_of_range(band):
    with pytest.raises(MicrodeltaError, match="do not fit"):
        window_of(kinds=[tones(band)])


@pytest.mark.parametrize(
    "kind", [Spectrum(512, (1, 2, 3)), Spectrum(16, (0, 2, 4)), Spectrum(16, (1, 4, 9))]
)
def test_and_a_spectrum_beyond_its_frame(kind):
    with pytest.raises(MicrodeltaError, match="do not fit"):
        window_of(kinds=[kind])


@pytest.mark.parametrize("frame", [16, 64, 256])
def test_the_transform_is_close_to_numpys_from_faint_noise_to_full_swing(frame):
    rng, place = np.random.default_rng(0), np.arange(frame)
    frames = [rng.integers(-size, size, frame) for size in (30, 8000)]
    frames += [16383 * (place % period < period / 2) for period in (2, 3, 4, frame)]
    kind, frames = Spectrum(frame, (1, 2, 3)), np.array(frames)
    exact = 2 * np.abs(np.fft.rfft(frames * kind.taper / 4096))[:, 1:-1]
    slack = 0.07 * exact + 0.004 * exact.max(axis=1, keepdims=True) + 3 * np.sqrt(frame)
    assert np.all(np.abs(magnitudes(kind, frames)[1:].T - exact) < slack)


def test_a_sound_has_one_spectrum_at_any_loudness_and_between_any_silences():
    window = window_of(channels=1, length=4096, kinds=[Spectrum(64, (1, 8, 16, 32), slices=2)])
    turns = np.cumsum(np.repeat([0.05, 0.4], 256))
    sound = np.sin(2 * np.pi * turns) + np.random.default_rng(0).normal(0, 0.05, 512)
    loud, faint = (
        features(window, np.round(8000 + each)[:, None].astype(int)).reshape(2, 4)
        for each in (6000 * sound, np.pad(1500 * sound, (1280, 128)))
    )
    assert list(loud[:, :3].argmax(axis=1)) == [0, 2]
    assert np.abs(loud - faint).max() < 40  # 256ths of an octave


def test_a_thinned_recording_keeps_its_pitch():
    window = window_of(channels=1, length=512, kinds=[Spectrum(64, tuple(range(1, 33)))], piece=64)
    for count in (512, 513, 1500, 40_000):
        tone = 8000 + 4000 * np.sin(2 * np.pi * 23 / 64 * np.arange(count))
        kept = thin(window, tone.astype(int)[:, None])
        assert 448 < len(kept) <= 512
        assert features(window, kept).argmax() + 1 == 23
