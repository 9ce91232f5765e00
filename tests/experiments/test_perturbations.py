import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfgeval.errors import InputError
from tfgeval.experiments.depth import biased_depths, depth_bias, tilt
from tfgeval.experiments.noise import Noises, active_speech, mix, pink_noise
from tfgeval.media.sound import RATE, read_sound
from tfgeval.media.write import write_sound

TIME = np.arange(3 * RATE) / RATE
SPOKEN = np.tile(np.repeat([False, True, True, False, False], RATE // 5), 3)
BURSTS = np.sin(2 * np.pi * 220 * TIME) * SPOKEN
RATIOS = (20, 10, 5, 0, -5)


def measured_snr(speech, mixed, where):
    """Knows nothing of the gain: it takes the share of the mixture that is the speech."""
    gain = mixed[where] @ speech[where] / (speech[where] @ speech[where])
    return 10 * np.log10(np.var(gain * speech[where]) / np.var((mixed - gain * speech)[where]))


def tone(hertz, seconds=2):
    return 0.2 * np.sin(2 * np.pi * hertz * np.arange(seconds * RATE) / RATE)


def strongest_hertz(sound):
    return round(np.abs(np.fft.rfft(sound)).argmax() * RATE / len(sound), -2)


@given(st.floats(-20, 30), st.floats(0.01, 1), st.integers(0, 1000))
def test_the_ratio_is_exact_over_the_speech_and_nothing_clips(snr, level, seed):
    speech = level * BURSTS
    mixture = Noises().added(speech, snr, seed)
    noise = mixture.samples / mixture.gain - speech
    assert 10 * np.log10(speech[SPOKEN].var() / noise[SPOKEN].var()) == pytest.approx(snr, abs=0.001)
    assert np.abs(mixture.samples).max() < 1


@pytest.mark.parametrize("snr", RATIOS)
def test_the_ratio_survives_a_wav_file(tmp_path, snr):
    write_sound(tmp_path / "mixed.wav", mix(BURSTS, tone(3000), snr).samples)
    assert measured_snr(BURSTS, read_sound(tmp_path / "mixed.wav"), SPOKEN) == pytest.approx(snr, abs=0.01)


def test_pauses_and_room_tone_do_not_change_the_noise_level():
    hum = 1e-3 * np.random.default_rng(0).standard_normal(9 * RATE)
    padded = np.pad(0.1 * BURSTS, (0, 6 * RATE)) + hum
    assert np.array_equal(active_speech(padded), np.pad(SPOKEN, (0, 6 * RATE)))
    noise = mix(padded, tone(3000), 0).samples - padded
    assert noise.var() == pytest.approx(0.1**2 / 2, rel=0.01)


def test_real_speech_in_real_noise(data):
    noises = Noises.read(data / "noise")
    for take in sorted((data / "grid/s1").glob("*.mpg"))[-4:]:
        speech = read_sound(take)
        active = active_speech(speech)
        for snr in RATIOS:
            mixture = noises.added(speech, snr, clip=take.stem)
            noise = (mixture.samples / mixture.gain - speech)[active]
            assert 10 * np.log10(speech[active].var() / noise.var()) == pytest.approx(snr, abs=0.001)


def test_the_active_level_is_that_of_grids_own_word_times(data):
    errors = []
    for take in sorted((data / "grid/s1").glob("*.mpg"))[-20:]:
        speech = read_sound(take)
        spans = [line.split() for line in take.with_suffix(".align").read_text().splitlines()]
        words = [speech[int(a) * 16 // 25 : int(b) * 16 // 25] for a, b, word in spans if word != "sil"]
        errors.append(10 * np.log10(speech[active_speech(speech)].var() / np.concatenate(words).var()))
    assert abs(np.median(errors)) < 0.5


def test_the_same_seed_gives_the_same_bytes():
    def made(**draw):
        return Noises().added(BURSTS, 5, **draw).samples.tobytes()

    assert made(seed=1, clip="a") == made(seed=1, clip="a")
    others = {made(seed=1, clip="a"), made(seed=2, clip="a"), made(seed=1), made(seed=1, part="training")}
    assert len(others) == 4


def test_generated_noise_has_equal_power_in_each_octave():
    power = np.abs(np.fft.rfft(pink_noise(20 * RATE, np.random.default_rng(0)))) ** 2
    octaves = [power[20 * low : 40 * low].sum() for low in (125, 250, 500, 1000, 2000, 4000)]
    assert max(octaves) / min(octaves) < 1.15


@pytest.mark.parametrize(
    "files",
    [
        {"a": tone(1000), "b": tone(3000)},
        {"a": np.concatenate([tone(1000), tone(3000)])},
        {"a": tone(1000), "a copy": tone(1000), "b": tone(3000)},
    ],
)
def test_training_and_test_never_hear_the_same_noise(tmp_path, files):
    for name, sound in files.items():
        write_sound(tmp_path / f"{name}.WAV", sound)
    noises = Noises.read(tmp_path)
    for part, hertz in (("training", 1000), ("test", 3000)):
        heard = {strongest_hertz(noises.added(BURSTS, -10, seed, part=part).samples) for seed in range(8)}
        assert heard == {hertz}


def test_a_lull_in_a_recording_is_not_blown_up():
    noises = Noises([np.concatenate([tone(3000, 6), tone(500, 6) / 100])] * 2)
    assert {strongest_hertz(noises.added(BURSTS, -10, seed).samples) for seed in range(12)} == {3000}


@pytest.mark.parametrize(
    ("speech", "noise", "snr", "message"),
    [
        (0 * BURSTS, tone(500), 0, "speech is silent"),
        (0 * BURSTS + 0.5, tone(500), 0, "speech is silent"),
        (BURSTS, np.zeros(100), 0, "noise is silent"),
        (BURSTS, tone(500, 3) * ~SPOKEN, 0, "noise is silent"),
        (BURSTS, tone(500), float("nan"), "ratio is nan"),
        (np.stack([BURSTS, BURSTS]), tone(500), 0, "one channel"),
        ((1000 * BURSTS).astype(np.int16), tone(500), 0, "floats"),
        (BURSTS, np.zeros(0), 0, "one channel"),
    ],
)
def test_what_has_no_ratio_is_refused(speech, noise, snr, message):
    with pytest.raises(InputError, match=message):
        mix(speech, noise, snr)


def test_a_silent_or_missing_recording_is_named(tmp_path):
    with pytest.raises(InputError, match="no sound file"):
        Noises.read(tmp_path)
    write_sound(tmp_path / "hush.wav", np.zeros(RATE))
    with pytest.raises(InputError, match=r"hush\.wav is silent"):
        Noises.read(tmp_path)


def test_gamma_0_leaves_the_labels_unchanged():
    labels = np.random.default_rng(0).uniform(2, 3, (2, 5, 7)).astype(np.float32)
    assert biased_depths(labels, 0, seed=3).tobytes() == labels.tobytes()


@given(st.floats(0, 1), st.integers(0, 1000))
def test_the_bias_is_the_plane_of_equation_13(gamma, seed):
    a, b = tilt(seed)
    assert max(abs(a), abs(b)) <= 1
    by_hand = [[gamma * (a * x + b * y) for x in (-1, -0.5, 0, 0.5, 1)] for y in (-1, 0, 1)]
    assert np.allclose(depth_bias((3, 5), gamma, seed), by_hand)
    labels = np.full((3, 5), 3.0)
    labels[0, 0] = 0
    assert np.allclose(biased_depths(labels, gamma, seed), (labels + by_hand) * (labels > 0))


@pytest.mark.parametrize("gamma", [-0.1, float("nan"), float("inf")])
def test_a_wrong_gamma_is_refused(gamma):
    with pytest.raises(InputError, match="gamma"):
        depth_bias((4, 4), gamma)
