"""`sync_score`: its parts on made-up deliveries, and the whole on videos with known faults."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import tfgeval
from benchmarks.takes import delayed
from tests.features.made import DEMO
from tfgeval.errors import Unmeasurable
from tfgeval.features.lips.delivery import Delivered, delivered
from tfgeval.features.lips.sync import SHIFTS, Curves, Talk
from tfgeval.features.track import Track
from tfgeval.media.clip import Clip
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_video
from tfgeval.metrics.sync_score import sync_score, timing
from tfgeval.networks.face_mesh import WEIGHTS

VIDEO = DEMO / "reference" / "paper.mp4"


def speaker(late=0.0, fit=0.55, amount=0.02):
    return Delivered(fit * np.exp(-(((SHIFTS - late) / 0.05) ** 2)), 5.0, amount, moving=1.0)


def score(made, real=None, real_offset=None):
    return 100 * sync_score(real, made, real_offset).value


def test_timing_passes_through_the_limits_that_viewers_gave():
    assert [timing(ms) for ms in (-90, -45, 0, 125, 185)] == pytest.approx([0.625, 0.875, 1, 0.875, 0.625])


@pytest.mark.parametrize("real", [speaker(), None], ids=["real", "norms"])
@pytest.mark.parametrize(
    ("fault", "steps"),
    [
        ("late", [0.08, 0.16, 0.24, 0.55]),
        ("late", [-0.04, -0.08, -0.16, -0.55]),
        ("fit", [0.45, 0.35, 0.25, 0.15]),
        ("amount", [0.012, 0.008, 0.004, 0]),
        ("amount", [0.03, 0.04, 0.06, 0.2]),
    ],
)
def test_it_falls_along_each_ladder(real, fault, steps):
    scores = [score(speaker(), real), *(score(speaker(**{fault: step}), real) for step in steps)]
    assert scores[0] == pytest.approx(100)
    assert (np.diff(scores) < 0).all()
    assert scores[-1] < 10


def test_a_closer_fit_than_real_buys_nothing():
    assert score(speaker(0.16, fit=0.9), speaker()) == pytest.approx(score(speaker(0.16), speaker()))


def test_the_real_offset_is_forgiven_only_where_it_is_in_sync():
    near, far = speaker(-0.06), speaker(-0.18)
    assert [score(near, near, -60), score(speaker(), near, -60)] == pytest.approx([100, 100])
    assert score(speaker(), far, -180) == pytest.approx(100)
    assert score(far, far, -180) < 30


def test_a_real_clip_that_fits_no_better_than_luck_is_no_yardstick():
    assert not sync_score(speaker(fit=0.15), speaker(), None).by_real_video


def test_lips_that_never_show_score_nothing_where_the_real_ones_do():
    lost = replace(speaker(), seconds=0.0)
    assert score(lost, speaker()) == 0
    with pytest.raises(Unmeasurable, match="no lips"):
        score(lost)


@pytest.mark.parametrize("fault", [0, np.nan], ids=["frozen", "lost"])
def test_the_share_that_stops_is_measured(fault):
    opening = 0.03 * np.sin(2 * np.pi * 4 * np.arange(1000) / 25)[:, None]
    opening[750:] = fault
    talk = Talk(np.ones(3996, bool), Curves(np.zeros(1), np.ones(1), np.zeros((1, len(SHIFTS)))))
    assert delivered(talk, Track(opening, 25)).moving == pytest.approx(0.75, abs=0.01)


def test_videos_with_the_real_one_with_a_photo_and_with_nothing(need, tmp_path):
    from PIL import Image

    need(*WEIGHTS)
    frames, sound = [frame.pixels for frame in Clip(VIDEO).frames()], read_sound(VIDEO)
    shutil.copy(VIDEO, tmp_path / "same.mp4")
    write_video(tmp_path / "late.mp4", frames, sound=delayed(sound, 0.185), crf=12)
    write_video(tmp_path / "frozen.mp4", frames[:1] * len(frames), sound=sound, crf=12)
    Image.fromarray(frames[0]).save(tmp_path / "photo.png")

    def scored(name, reference):
        return tfgeval.score(tmp_path / f"{name}.mp4", reference, metrics="sync_score").metrics["sync_score"]

    same, late, frozen = (scored(name, VIDEO) for name in ("same", "late", "frozen"))
    assert (same.value, same.reference) == pytest.approx((100, 100))
    assert late.value == pytest.approx(62.5, abs=6)
    assert [row[0] for row in late.figures[0].rows if row[1] < 95] == ["Timing"]
    assert frozen.value < 1
    photo, alone = scored("same", tmp_path / "photo.png"), scored("same", None)
    assert (photo.value, photo.reference, photo.signature) == (alone.value, None, alone.signature)
    assert same.signature == alone.signature.replace("basis=norms", "basis=real") != alone.signature
