"""The default gate with the `fast` protocol, on five real takes."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import tfgeval
from tfgeval.media.clip import Clip
from tfgeval.media.sound import RATE, read_sound
from tfgeval.media.write import write_video
from tfgeval.results.gate import gate

MOUTH = np.s_[200:255, 120:200]
LATE = round(0.16 * RATE)


def unchanged(frames, sound):
    return frames, sound


def late(frames, sound):
    return frames, np.pad(sound, (LATE, 0))[: len(sound)]


def blurred(frames, sound):
    return gaussian_filter(frames, (0, 1.5, 1.5, 0)), sound


def faceless(frames, sound):
    frames = frames.copy()
    frames[20 : 20 + len(frames) // 4, 60:270, 70:250] = 128
    return frames, sound


def frozen(frames, sound):
    frames = frames.copy()
    frames[:, *MOUTH] = frames[0, *MOUTH]
    return frames, sound


@pytest.fixture(scope="module")
def scored(data, need, tmp_path_factory):
    """Scores a system that compresses the takes after `change`; `spared` of them escape it."""
    need("face_mesh", "face_detector")
    takes = sorted((data / "grid/s1").glob("*.mpg"))[:5]
    material = {take: (np.stack([f.pixels for f in Clip(take).frames()]), read_sound(take)) for take in takes}

    def scored(change, crf=20, clips=5, spared=0):
        run = tmp_path_factory.mktemp(change.__name__)
        for folder in ("reference", "text"):
            (run / folder).mkdir()
        for index, take in enumerate(takes):
            (run / "reference" / take.name).write_bytes(take.read_bytes())
            words = take.with_suffix(".align").read_text().split()[2::3]
            (run / f"text/{take.stem}.txt").write_text(" ".join(w for w in words if w not in ("sil", "sp")))
            frames, sound = (unchanged if index < spared else change)(*material[take])
            if index < clips:
                write_video(run / f"generated/{take.stem}.mp4", frames, sound=sound, crf=crf)
        return tfgeval.score(run, protocol="fast")

    return scored


@pytest.fixture(scope="module")
def baseline(scored):
    return scored(unchanged)


def failed(candidate, baseline):
    return {check.name for check in gate(candidate, baseline).checks if check.status == "failed"}


def test_an_unchanged_run_passes(scored, baseline):
    assert not failed(scored(unchanged), baseline)


def test_a_harmless_change_passes(scored, baseline):
    assert not failed(scored(unchanged, crf=19), baseline)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (late, {"av_offset", "av_offset_change"}),
        (blurred, {"psnr", "ssim"}),
        (faceless, {"face_coverage"}),
        (frozen, {"lmd_mesh", "psnr_mouth"}),
    ],
)
def test_each_fault_fails(scored, baseline, change, expected):
    assert expected <= failed(scored(change), baseline)


@pytest.mark.parametrize("change", [late, blurred, faceless, frozen])
def test_each_fault_fails_in_one_clip_alone(scored, baseline, change):
    assert failed(scored(change, spared=4), baseline)


def test_a_missing_clip_fails(scored, baseline):
    assert "clips" in failed(scored(unchanged, clips=4), baseline)
