import shutil
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
import torch
from scipy.special import softmax

import tfgeval
from reference_model.cclcap import render
from reference_model.cclcap.capsules import margin_loss, route
from reference_model.cclcap.model import Cclcap
from reference_model.cclcap.settings import preset
from reference_model.cclcap.spectra import spectrogram, timbre, vocoded
from reference_model.cclcap.trainer import Trainer
from reference_model.cclcap.voices import Voice, training_sounds
from reference_model.footage.speech import whole_frames
from reference_model.rendering.windows import JAW_WINDOW, as_pictures
from tfgeval.media.clip import Clip
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_sound


@pytest.fixture
def renderer(cclcap, avist_runtime):
    return render.Renderer(cclcap, avist_runtime)


@pytest.fixture
def speech(takes):
    return whole_frames(read_sound(takes / "boats.mp4"))


def test_routing_is_the_published_procedure():
    votes = np.random.default_rng(0).normal(size=(3, 7, 4))
    logits = np.zeros((7, 3))
    for _ in range(3):
        coupling = softmax(logits, axis=1)
        sums = [sum(coupling[i, j] * votes[j, i] for i in range(7)) for j in range(3)]
        outputs = [s @ s / (1 + s @ s) * s / np.linalg.norm(s) for s in sums]
        logits += [[votes[j, i] @ outputs[j] for j in range(3)] for i in range(7)]
    assert route(torch.tensor(votes)[None])[0].numpy() == pytest.approx(np.array(outputs), abs=1e-6)
    capsules = torch.tensor([[[0.3, 0.4], [0.0, 0.3], [0.05, 0.0]]])
    assert margin_loss(capsules, torch.tensor([0])).item() == pytest.approx(0.4**2 + 0.2**2 / 2)


def test_the_vocoder_gives_the_spectrogram_back_in_step_at_any_volume(speech):
    mel = spectrogram(speech)
    assert mel.shape == (80, len(speech) // 160)
    assert spectrogram(speech / 10) == pytest.approx(mel, abs=0.01)
    back = spectrogram(vocoded(mel))
    errors = [np.abs(np.roll(back, late, 1) - mel).mean() for late in (0, -1, 1)]
    assert errors[0] < 0.2 and errors[0] < min(errors[1:]) / 1.5


def test_a_click_is_heard_in_its_own_step():
    sound = np.zeros(6400, np.float32)
    sound[20 * 160 + 80] = 1
    loudness = spectrogram(sound).mean(0)
    assert loudness.argmax() == 20 and loudness[19] == pytest.approx(loudness[21], abs=0.01)


def test_a_converted_voice_has_the_targets_timbre_and_the_sources_rhythm(renderer, prepared, source):
    mel = spectrogram(whole_frames(read_sound(source / "PAPER.WAV")))
    target = timbre(spectrogram(prepared.sound(prepared.takes("test")[0])))
    converted = renderer.model.unscaled(renderer.model.convert(mel))
    assert np.std(timbre(converted) - target) < np.std(timbre(mel) - target) * 0.75
    assert np.corrcoef(converted.mean(0), mel.mean(0))[0, 1] > 0.8


def test_readings_of_the_test_takes_stay_out_of_training_and_can_be_scored(
    cclcap, source, prepared, cli, tmp_path
):
    (take,) = prepared.takes("test")
    assert list(training_sounds(source, [take.name])) == ["APPLES.WAV", "BOATS.WAV"]
    assert cli("cclcap", "render", cclcap, "-o", tmp_path, "--source", source)[0] == 0
    assert np.abs(read_sound(tmp_path / "reference" / "paper.wav") - prepared.sound(take)).max() <= 2**-15
    frames = len(list(Clip(tmp_path / "generated" / "paper.mp4").frames()))
    assert frames == len(whole_frames(read_sound(source / "PAPER.WAV"))) // 640
    if not find_spec("pyworld"):
        pytest.skip("pyworld is not installed")
    assert 2 < tfgeval.score(tmp_path, metrics="mcd").metrics["mcd"].value < 15


def test_the_real_lips_change_no_pixel_and_the_chunks_leave_no_seam(renderer, prepared, speech, monkeypatch):
    rows, converted = prepared.rows("test")[:20], renderer.model.convert(spectrogram(speech[: 20 * 640]))

    def frames(data):
        return np.stack(list(render.talking(renderer.model, data, rows, converted))).astype(int)

    whole, pictures = frames(prepared), np.array(prepared.pictures)
    for row in rows:
        (left, top), (right, bottom) = np.quantile(prepared.lips[row, :20], [0, 1], axis=0).astype(int)
        pictures[row, top - 2 : bottom + 6, left - 4 : right + 5] ^= 128
    assert np.array_equal(frames(replace(prepared, pictures=pictures)), whole)
    assert np.array_equal(whole[:, :30], prepared.pictures[rows, :30])
    monkeypatch.setattr(render, "CHUNK", 6)
    assert np.abs(frames(prepared) - whole).max() <= 1


def test_a_window_goes_back_where_it_was_cut(prepared):
    rows = np.array([3, 150])
    windows = JAW_WINDOW.cut_real(prepared, rows, (96, 128))

    def error(placed):
        made = as_pictures(JAW_WINDOW.blended(prepared, rows, placed))
        return np.abs(made - prepared.pictures[rows].astype(int)).mean()

    assert error(windows) < error(windows.roll(3, -1)) / 2


@pytest.mark.parametrize(
    ("changes", "losses"),
    [
        ({}, {"cycle", "adversarial", "judging"}),
        ({"capsules": False}, {"cycle"}),
        ({"cycle_loss": False}, {"adversarial", "judging"}),
    ],
)
def test_the_switches_decide_the_losses(changes, losses, prepared, speech, source):
    model = Cclcap(preset("tiny", **changes))
    trainer = Trainer(model, prepared, (Voice([speech], source),) * 2, {})
    assert set(trainer.step(0)) == losses | {"reconstruction", "total"}
    assert (model.discriminator.transforms.grad is not None) == ("judging" in losses)


def test_the_paper_preset_takes_steps_of_both_stages(prepared, speech, source):
    settings = preset("paper", batch=2)
    target = Voice([prepared.sound(take) for take in prepared.takes("train")], source)
    trainer = Trainer(Cclcap(settings), prepared, (Voice([speech], source), target), {})
    assert all(0 < trainer.step(number)["total"] < 100 for number in (0, settings.voice_steps))


def test_a_bad_source_is_named_before_anything_is_written(prepared, cclcap, source, speech, cli, tmp_path):
    def problem(*command):
        status, _, error = cli("cclcap", *command, "-o", tmp_path / "out", "--source", voice)
        assert status == 2 and not (tmp_path / "out").exists()
        return error

    voice, training = tmp_path / "voice", ("train", prepared.folder, "--preset", "tiny")
    assert "is no folder" in problem(*training)
    voice.mkdir()
    assert "holds no sound file" in problem(*training)
    write_sound(voice / "short.wav", speech[:16000])
    assert "has 1.0 s of sound" in problem(*training)
    shutil.copy(source / "APPLES.WAV", voice)
    assert "no reading of the test take paper" in problem("render", cclcap)
    write_sound(voice / "quiet.wav", 0 * speech)
    assert "quiet.wav is silent" in problem(*training)
