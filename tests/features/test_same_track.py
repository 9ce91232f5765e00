"""Whether two sounds are one recording."""

import numpy as np
import pytest

from benchmarks.takes import delayed
from tests.features.made import CLIPS, DEMO
from tfgeval.features.speech.same_track import sound_lag
from tfgeval.media.sound import RATE, read_sound

SOUNDS = {clip: read_sound(DEMO / "audio" / f"{clip}.wav") for clip in CLIPS}


@pytest.mark.parametrize("delay", [0, 0.064, -0.4, 7.0])
def test_one_recording_is_found_through_gain_noise_and_delay(delay):
    sound = SOUNDS["boats"]
    copy = 0.5 * delayed(sound, delay, len(sound) + 7 * RATE)
    copy += np.random.default_rng(0).normal(0, 0.02 * sound.std(), len(copy))
    assert sound_lag(sound, copy)[0] == pytest.approx(delay)
    assert sound_lag(copy, sound)[0] == pytest.approx(-delay)


def test_other_speech_is_another_recording():
    assert np.isnan(sound_lag(SOUNDS["boats"], SOUNDS["paper"])[0])
    assert np.isnan(sound_lag(SOUNDS["boats"], 0 * SOUNDS["paper"])[0])
    real, made = (np.concatenate([SOUNDS[c] for c in (*CLIPS, last)]) for last in ("boats", "paper"))
    assert sound_lag(real, real) == (0, True)
    assert not sound_lag(real, made)[1]
