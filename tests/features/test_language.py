"""Speech without a transcript is recognised only where it is English."""

import shutil
import subprocess

import numpy as np
import pytest

import tfgeval
from tests.features.made import DEMO
from tfgeval.errors import Unmeasurable
from tfgeval.features.speech.alignment import recognise
from tfgeval.features.speech.phones import UNKNOWN
from tfgeval.media.sound import RATE, read_sound
from tfgeval.networks import whisper

ENGLISH = read_sound(DEMO / "audio" / "paper.wav")


@pytest.fixture(autouse=True)
def weights(need):
    need("whisper")


def test_the_chances_are_those_of_transformers(runtime):
    import safetensors.torch
    import torch
    import transformers

    sizes = {"d_model": 384, "encoder_ffn_dim": 1536, "decoder_ffn_dim": 1536}
    model = transformers.WhisperModel(transformers.WhisperConfig(**sizes)).eval()
    state = safetensors.torch.load_file(runtime.weights.path("whisper"))
    model.load_state_dict({key.removeprefix("model."): tensor for key, tensor in state.items()})
    backwards = ENGLISH[::-1].copy()  # no language is sure, so every chance counts
    bands = transformers.WhisperFeatureExtractor()(backwards, sampling_rate=RATE, return_tensors="pt")
    with torch.no_grad():
        said = model(bands.input_features, decoder_input_ids=torch.tensor([[50258]])).last_hidden_state
        expected = (model.decoder.embed_tokens.weight[50259:50358] @ said[0, 0]).softmax(0).numpy()
    assert whisper.language_chances(runtime, backwards) == pytest.approx(expected, abs=1e-3)


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
@pytest.mark.parametrize(
    ("voice", "text"),
    [
        ("de", "Am Wochenende fahren wir mit dem Zug zu meiner Mutter nach Hamburg."),
        ("it", "Domani mattina andiamo al mercato per comprare il pane e le mele."),
    ],
)
def test_another_language_has_no_phones(runtime, tmp_path, voice, text):
    subprocess.run(["espeak-ng", "-v", voice, "-w", tmp_path / "said.wav", text], check=True)
    with pytest.raises(Unmeasurable, match=r"s of speech are not English.*--aligner mfa"):
        recognise(runtime, read_sound(tmp_path / "said.wav"))


def test_english_is_recognised(runtime):
    assert np.mean([phone.label != UNKNOWN for phone in recognise(runtime, ENGLISH)]) > 0.8


def test_real_spanish_gives_null(data, need):
    need("face_mesh")
    result = tfgeval.score(data / "methods/reference/hdtf2.mp4", metrics=["coarticulation", "sync_corr"])
    assert result.metrics["coarticulation"].value is None
    assert "not English" in result.metrics["coarticulation"].reason
    assert result.metrics["sync_corr"].value > 0.3


def test_only_clips_without_a_transcript_need_the_weights(runtime, need, tmp_path, monkeypatch):
    names = ("face_mesh", "face_detector", "face_detector_near")
    need(*names)
    options = {
        "metrics": ["bilabial_closure"],
        "weights": {name: runtime.weights.path(name) for name in names},
    }
    monkeypatch.setenv("TFGEVAL_MODELS", str(tmp_path))
    monkeypatch.setenv("TFGEVAL_OFFLINE", "1")
    assert tfgeval.score(DEMO, **options).metrics["bilabial_closure"].value is not None
    bare = shutil.copy(DEMO / "reference" / "paper.mp4", tmp_path)
    assert "models fetch whisper" in tfgeval.score(bare, **options).metrics["bilabial_closure"].reason
