"""mcd, msd and wer."""

import shutil
import subprocess
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from scipy.spatial.distance import cdist

import tfgeval
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import Timed
from tfgeval.features.speech import cepstra
from tfgeval.features.speech.recognition import decode
from tfgeval.features.speech.warping import warp
from tfgeval.media.sound import RATE, read_sound
from tfgeval.media.write import write_sound, write_video
from tfgeval.metrics import mcd, msd
from tfgeval.metrics.wer import word_errors
from tfgeval.networks.wav2vec2 import VOCABULARY

needs_world = pytest.mark.skipif(not find_spec("pyworld"), reason="the speech extra is not installed")


@pytest.fixture(scope="module")
def speech():
    """Twelve vowels: a pulse train through three formants, over a little breath."""
    random, parts = np.random.default_rng(0), []
    for _ in range(12):
        sound = (np.arange(3200) % random.integers(90, 140) == 0) + 0.01 * random.standard_normal(3200)
        for hertz in random.uniform([300, 1000, 2400], [800, 2200, 3400]):
            sound = sound + 8 * signal.lfilter(*signal.iirpeak(hertz, 8, fs=RATE), sound)
        parts.append(0.1 * sound / sound.std() * signal.windows.tukey(3200, 0.2))
    return np.concatenate(parts).astype(np.float32)


def analysed(samples):
    return cepstra.Cepstra("generated").compute(None, samples.astype(np.float32))


def distortion(reference, generated):
    return mcd.measure(cepstra.BothCepstra(analysed(reference), analysed(generated))).mean()


def least_cost(first, second):
    distances = cdist(first, second)
    total = np.full(np.add(distances.shape, 1), np.inf)
    total[0, 0] = 0
    for i, j in np.ndindex(distances.shape):
        total[i + 1, j + 1] = distances[i, j] + min(total[i, j], total[i, j + 1], total[i + 1, j])
    return total[-1, -1]


def path_cost(first, second, **options):
    rows, columns = warp(first, second, **options)
    assert (rows[0], columns[0], rows[-1], columns[-1]) == (0, 0, len(first) - 1, len(second) - 1)
    assert set(zip(np.diff(rows), np.diff(columns), strict=True)) <= {(0, 1), (1, 0), (1, 1)}
    return np.linalg.norm(first[rows] - second[columns], axis=1).sum()


@given(st.integers(1, 25), st.integers(1, 25), st.integers(0, 99))
def test_warping_finds_the_cheapest_path(rows, columns, seed):
    first, second = np.split(np.random.default_rng(seed).standard_normal((rows + columns, 3)), [rows])
    assert path_cost(first, second) == pytest.approx(least_cost(first, second), rel=1e-5)


@pytest.mark.parametrize("length", [1, 37, 1503, 4001])
def test_the_band_for_long_speech_holds_the_exact_path(length):
    random = np.random.default_rng(length)
    first = signal.lfilter([1], [1, -0.95], random.standard_normal((3001, 8)), axis=0)
    second = first[(np.linspace(0, 1, length) ** 2 * 3000).astype(int)] + random.standard_normal((length, 8))
    assert path_cost(first, second, exact_cells=2000) == pytest.approx(path_cost(first, second), rel=1e-6)


def test_mel_cepstra_invert_the_model_that_defines_them():
    """log |H| = Re sum c(m) z^-m, with z^-1 the first-order all-pass."""
    wanted = np.random.default_rng(1).standard_normal(25)
    delay = np.exp(-1j * np.linspace(0, np.pi, 513))
    log_power = 2 * np.polyval(wanted[::-1], (delay - 0.42) / (1 - 0.42 * delay)).real
    assert log_power @ cepstra._mel_basis(513) == pytest.approx(wanted[1:], abs=1e-9)


def test_a_unit_step_in_one_coefficient_is_6_14_db():
    reference = np.zeros((9, 24))
    assert mcd.distortion(reference, reference + np.eye(24)[3])[1] == pytest.approx(6.141851)


@needs_world
def test_a_known_filter_gives_its_own_distortion(speech):
    """1 + a z^-1 in warped frequency has the mel-cepstrum a, -a^2 / 2, a^3 / 3, ..."""
    a, alpha = 0.3, cepstra.ALPHA
    filtered = signal.lfilter([1 - a * alpha, a - alpha], [1, -alpha], speech)
    expected = 6.141851 * np.linalg.norm([a**m / m for m in range(1, 25)])
    assert distortion(speech, filtered) == pytest.approx(expected, rel=0.05)


@needs_world
def test_volume_and_silence_do_not_count_but_timbre_does(speech):
    assert distortion(speech, speech) == 0
    assert distortion(speech, np.rint(speech * 2**14) / 2**15) < 0.3
    assert distortion(speech, np.r_[np.zeros(8000), speech]) < 0.3
    assert distortion(speech, signal.lfilter(*signal.butter(2, 800, fs=RATE), speech)) > 4


@needs_world
def test_mcd_rises_with_noise(speech):
    noise = speech.std() * np.random.default_rng(2).standard_normal(len(speech))
    assert np.all(
        np.diff([distortion(speech, speech + noise * 10 ** (-db / 20)) for db in range(40, -1, -10)]) > 0
    )


@needs_world
def test_mcd_rises_with_noise_that_fills_the_pauses_of_long_speech(data):
    speech = np.concatenate([read_sound(path) for path in sorted(data.glob("grid/s1/*.mpg"))[:60:6]])
    noise = speech.std() * np.random.default_rng(2).standard_normal(len(speech))
    values = [distortion(speech, speech + noise * 10 ** (-db / 20)) for db in (20, 10, 0)]
    assert np.all(np.diff(values) > 1)


@needs_world
def test_a_sound_without_pauses_is_not_silence():
    assert len(cepstra.speech_steps(np.sin(np.arange(RATE) * 2 * np.pi / 80))) >= 196


@needs_world
def test_the_joins_of_long_sound_leave_no_mark(speech, monkeypatch):
    whole = analysed(speech).value
    monkeypatch.setattr(cepstra, "CHUNK_STEPS", 130)
    assert np.abs(analysed(speech).value - whole).mean() < 1e-3


@pytest.mark.parametrize("samples", [np.zeros(0), np.ones(300), np.zeros(RATE), np.full(RATE, 0.1)])
@needs_world
def test_silence_has_no_cepstra(samples):
    with pytest.raises(Unmeasurable, match="silent"):
        analysed(samples)


def test_the_modulation_spectrum_is_scipys():
    tracks = np.random.default_rng(3).standard_normal((300, 24))
    power = signal.spectrogram(tracks.T, window="hann", nperseg=64, noverlap=32, mode="magnitude")[2] ** 2
    difference = msd.modulation_spectrum(tracks) - 10 * np.log10(power[:, 1:]).mean(axis=2)
    assert np.ptp(difference) < 1e-5


def test_halving_every_fluctuation_is_6_02_db():
    tracks = np.random.default_rng(4).standard_normal((300, 24))
    assert msd.measure(
        cepstra.BothCepstra(Timed(None, tracks), Timed(None, tracks / 2 + 1))
    ).mean() == pytest.approx(6.0206)
    with pytest.raises(Unmeasurable, match=r"under 0\.32 s"):
        msd.modulation_spectrum(tracks[:63])


words = st.lists(st.sampled_from(["a", "b", "c", "dd"]), max_size=12)


@given(words.filter(bool), words)
def test_word_errors_are_jiwers(written, heard):
    jiwer = pytest.importorskip("jiwer")
    assert word_errors(written, heard) / len(written) == pytest.approx(
        jiwer.wer(" ".join(written), " ".join(heard))
    )


def test_a_blank_parts_double_letters():
    steps = [VOCABULARY.index(symbol.replace("_", "<pad>")) for symbol in "_SSEE_E||_IT'S|"]
    assert decode(np.eye(32)[steps]) == ["see", "it's"]
    assert decode(np.zeros((0, 32))) == []


@needs_world
def test_a_sound_file_and_a_video_score_alike(tmp_path, speech):
    muffled = signal.lfilter(*signal.butter(2, 800, fs=RATE), speech)
    write_sound(tmp_path / "real.wav", speech)
    write_sound(tmp_path / "made.wav", muffled)
    write_video(tmp_path / "made.mkv", np.zeros((60, 32, 32, 3), np.uint8), sound=muffled)
    bare, video = (
        tfgeval.score(tmp_path / name, ref=tmp_path / "real.wav", metrics=["mcd", "msd"]).metrics
        for name in ("made.wav", "made.mkv")
    )
    assert bare["mcd"].value == pytest.approx(video["mcd"].value) and bare["mcd"].value > 4
    assert bare["msd"].value == pytest.approx(video["msd"].value)


@needs_world
def test_a_silent_video_does_not_borrow_a_perfect_voice(tmp_path, speech):
    frames = np.zeros((60, 32, 32, 3), np.uint8)
    write_video(tmp_path / "real.mkv", frames, sound=speech)
    write_video(tmp_path / "made.mkv", frames)
    found = tfgeval.score(tmp_path / "made.mkv", ref=tmp_path / "real.mkv", metrics=["psnr", "mcd"]).metrics
    assert found["mcd"].value is None and "sound" in found["mcd"].reason


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")
def test_wer_pools_the_words_of_all_clips(tmp_path, need):
    pytest.importorskip("pocketsphinx")
    need("wav2vec2")
    said = "We have seven little children in the house."
    for folder in ("generated", "text"):
        (tmp_path / folder).mkdir()
    subprocess.run(
        ["espeak-ng", "-v", "en-us", "-s", "140", "-w", tmp_path / "generated/said.wav", said], check=True
    )
    write_sound(tmp_path / "generated/mute.wav", np.zeros(RATE))
    (tmp_path / "text/said.txt").write_text(said.replace("seven", "7"))
    (tmp_path / "text/mute.txt").write_text("Two words")
    result = tfgeval.score(tmp_path, metrics=["wer"])
    spoken = result.clips["said"].metrics["wer"]
    assert spoken <= 25 and result.clips["mute"].metrics["wer"] == 100
    assert result.metrics["wer"].value == pytest.approx((8 * spoken + 2 * 100) / 10)


def test_wer_is_null_for_a_transcript_in_another_language(tmp_path, need):
    pytest.importorskip("pocketsphinx")
    need("wav2vec2")
    write_sound(tmp_path / "generated/said.wav", np.zeros(RATE))
    (tmp_path / "text").mkdir()
    (tmp_path / "text/said.txt").write_text("Morgen fahren wir zusammen nach Hause, weil es regnet.")
    score = tfgeval.score(tmp_path, metrics=["wer"]).metrics["wer"]
    assert score.value is None and "not English" in score.reason
