"""The lip-motion metrics on video: the demo run with known faults, and GRID."""

import json
import shutil
from hashlib import sha256

import numpy as np
import pytest

import tfgeval
from benchmarks.takes import delayed
from tests.features.made import CLIPS, DEMO
from tfgeval.errors import Unmeasurable
from tfgeval.features.face.landmarks import LIPS
from tfgeval.features.lips import motion as lips
from tfgeval.features.lips import sync
from tfgeval.features.lips.offsets import clear_offset
from tfgeval.features.lips.sync import SHIFTS
from tfgeval.features.speech import cues, sphinx
from tfgeval.features.track import Track
from tfgeval.media.clip import Clip
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_sound, write_video
from tfgeval.metrics.bilabial_closure import narrowest
from tfgeval.metrics.lip_jitter import lip_jitter
from tfgeval.metrics.silence_motion import in_pauses, speed
from tfgeval.networks.face_mesh import WEIGHTS, FaceTracker
from tfgeval.results.gate import gate

OF_SPEECH = ["av_offset", "av_offset_error", "sync_corr", "coarticulation", "bilabial_closure"]
ALONE = [*OF_SPEECH, "silence_motion", "silence_opening", "lip_jitter"]
ALL = [*ALONE, "av_offset_change", "coarticulation_gap", "beta_equivalent"]


def sound_of(clip):
    return read_sound(DEMO / "audio" / f"{clip}.wav")


def demo_run(folder, sound=sound_of):
    """The demo's real clips as the output, with other sound."""
    shutil.copytree(DEMO / "reference", folder / "generated")
    shutil.copytree(DEMO / "text", folder / "text")
    for clip in CLIPS:
        write_sound(folder / "audio" / f"{clip}.wav", sound(clip))
    return folder


def values(result):
    return {name: found.value for name, found in result.metrics.items()}


@pytest.fixture(scope="module")
def real(need, tmp_path_factory):
    need(*WEIGHTS)
    return tfgeval.score(demo_run(tmp_path_factory.mktemp("real")), DEMO / "reference", metrics=ALL)


@pytest.fixture(scope="module")
def face(need, runtime):
    """The times and meshes of one clip."""
    need(*WEIGHTS)
    tracker = FaceTracker(runtime.weights)
    points = np.array(
        [tracker.track(frame.pixels) for frame in Clip(DEMO / "reference" / "paper.mp4").frames()]
    )
    return np.arange(len(points)) / 25, points


def test_a_video_against_itself(real):
    found = values(real)
    assert abs(found["av_offset"]) < 20  # the demo's mouth is animated in step with its sound
    assert found["av_offset_change"] == pytest.approx(0, abs=1)
    assert (found["coarticulation_gap"], found["beta_equivalent"]) == pytest.approx((0, 1), abs=1e-6)
    assert found["sync_corr"] > 0.5
    assert found["bilabial_closure"] > 0.8
    assert real.metrics["coarticulation"].reference == found["coarticulation"]
    assert gate(real, real).passed


@pytest.mark.parametrize("delay", [0.16, -0.093])
def test_a_delay_is_measured_and_fails_the_gate(real, tmp_path, delay, monkeypatch):
    monkeypatch.setattr(sphinx, "align", lambda *_: pytest.fail("the reference's alignment serves"))
    run = demo_run(tmp_path, lambda clip: delayed(sound_of(clip), delay))
    late = tfgeval.score(run, DEMO / "reference", metrics=ALL)
    assert values(late)["av_offset_change"] == pytest.approx(1000 * delay, abs=2)
    assert values(late)["av_offset"] - values(real)["av_offset"] == pytest.approx(1000 * delay, abs=10)
    assert values(late)["sync_corr"] == pytest.approx(values(real)["sync_corr"], abs=0.03)
    assert values(late)["bilabial_closure"] < values(real)["bilabial_closure"]
    assert {"av_offset", "av_offset_change"} <= {
        c.name for c in gate(late, real).checks if c.status == "failed"
    }


def test_no_reference_is_needed(real, tmp_path):
    alone = values(tfgeval.score(demo_run(tmp_path), metrics=ALL))
    assert [name for name in ALL if alone[name] is not None] == ALONE
    assert [alone[name] for name in ALONE] == pytest.approx(
        [values(real)[name] for name in ALONE], rel=0.05, abs=0.1
    )


def test_other_speech_has_no_offset(real, tmp_path):
    run = demo_run(tmp_path, lambda clip: sound_of(CLIPS[CLIPS.index(clip) - 1]))
    found = tfgeval.score(run, DEMO / "reference", metrics=ALL).metrics
    assert "no shift within 600 ms stands out" in found["av_offset"].reason
    assert "not the reference's recording" in found["av_offset_change"].reason
    assert found["sync_corr"].value < 0.35
    pytest.importorskip("pocketsphinx")
    assert "the transcript fits only" in found["coarticulation"].reason


def test_silence_leaves_only_what_needs_no_speech(real, tmp_path):
    found = tfgeval.score(demo_run(tmp_path, lambda clip: 0 * sound_of(clip)), metrics=ALONE).metrics
    assert all("no clear speech was heard in 4.4 s" in found[name].reason for name in OF_SPEECH)
    assert found["silence_motion"].value > 5 * values(real)["silence_motion"]


def test_a_still_picture_fails_the_gate(real, tmp_path):
    run = demo_run(tmp_path)
    for clip in CLIPS:
        path = run / "generated" / f"{clip}.mp4"
        write_video(path, [next(Clip(path).frames()).pixels] * 110, crf=10)
    still = tfgeval.score(run, DEMO / "reference", metrics=ALL)
    assert values(still)["sync_corr"] < 0.2
    assert [values(still)[name] for name in ("av_offset", "av_offset_change", "coarticulation")] == [None] * 3
    assert not gate(still, real).passed


def test_the_heads_pose_and_size_leave_the_lips_alone(face):
    from scipy.spatial.transform import Rotation

    time, points = face
    turns = Rotation.from_rotvec(np.outer(0.3 + 0.05 * time, [0.5, 1, 0.3])).as_matrix()
    moved = 3 * (points - points[0].mean(axis=0)) @ turns + 10 * time[:, None, None]
    plain, turned = lips.from_mesh(time, points), lips.from_mesh(time, moved)
    assert turned.shape.values == pytest.approx(plain.shape.values, abs=1e-4)
    assert turned.path.values[10:-10] == pytest.approx(plain.path.values[10:-10], abs=1e-3)


def test_no_path_crosses_a_cut_or_a_lost_face(face):
    time, points = face[0], face[1].copy()
    points[30:] += 50
    points[60:63] = np.nan
    path = lips.from_mesh(time, points).path
    assert np.flatnonzero(~path.known).tolist() == [30, 60, 61, 62]
    assert np.nanmax(np.abs(path.values - lips.from_mesh(*face).path.values)) < 0.01
    with pytest.raises(Unmeasurable, match="no face was found in the clip's 110 frames"):
        lips.from_mesh(time, points * np.nan)


def test_the_frame_rate_does_not_move_the_offset(face):
    points = face[1]
    heard = cues.from_sound(sound_of("paper"))
    faster = Track(points.reshape(110, -1), 25).resampled(60)
    uneven = np.flatnonzero(np.random.default_rng(0).random(len(faster.values)) < 0.5)
    found = []
    for frames in (
        face,
        (faster.time[[0, *uneven[1:]]], faster.values[[0, *uneven[1:]]].reshape(-1, 478, 3)),
    ):
        blocks = sync.sync_curve(heard, lips.from_mesh(*frames).measures())
        found.append(clear_offset(blocks.mean(), blocks.seconds.sum()))
    assert found[1] == pytest.approx(found[0], abs=5)


def test_lips_that_lead_the_references_mean_late_sound(face):
    time, points = face
    early = points.copy()
    early[:, LIPS] += np.roll(points[:, LIPS], -2, axis=0) - points[:, LIPS]
    blocks = sync.lag_curve(lips.from_mesh(time, points), lips.from_mesh(time, early), lag=0.03)
    assert clear_offset(blocks.mean(), 4) == pytest.approx(80 + 30, abs=5)


def test_the_correlation_is_pearsons():
    late, noise = np.random.default_rng(0).normal(size=(2, 900, 1))
    late[:60] = late[-60:] = 0
    early = np.roll(late + noise * (late != 0), -17)
    curve = sync.correlate(late, early, np.ones(900), np.ones(1)).mean()
    assert SHIFTS[curve.argmax()] == pytest.approx(0.17)
    assert curve.max() == pytest.approx(np.corrcoef(late[:, 0], np.roll(early, 17)[:, 0])[0, 1], abs=0.005)


def test_jitter_is_the_motion_above_speech():
    def jitter(hertz, rate=25):
        wave = np.cos(2 * np.pi * hertz * np.arange(500) / rate)
        return lip_jitter(Track(np.outer(wave, [0.6, 0.8, 0]), rate))[50:-50].mean()

    assert jitter(12.5) == pytest.approx(1, abs=0.01)
    assert jitter(4) < 0.01
    with pytest.raises(Unmeasurable, match="at 15 fps"):
        jitter(4, rate=15)


def test_closure_looks_only_around_the_phone():
    gap = Track(np.array([0, 5, 4, 3, 4, 5, 0, np.nan])[:, None], 25)
    assert narrowest(gap, np.array([0.1, 0.25]), np.array([0.14, 0.27])) == pytest.approx(
        [3, np.nan], nan_ok=True
    )


def test_a_pause_keeps_away_from_speech():
    shape = Track(np.outer(np.arange(100) / 25, [0.03, 0.04]), 25)
    rows = in_pauses(np.abs(np.arange(400) - 200) < 100, shape.time, speed(shape))
    assert (rows.time.min(), rows.time.max(), rows.mean()) == pytest.approx((1.2, 2.8, 5))


def test_the_table_fits_the_cues_and_measures_of_this_release():
    for pace in sync.table():
        assert pace.sound.shape == (len(pace.lags), len(cues.CUES), len(pace.weight))
        assert pace.lips.shape == (len(lips.MEASURES), len(pace.weight))


def test_grid_is_in_sync_without_reference_or_transcript(data, need):
    need(*WEIGHTS)
    result = tfgeval.score(data / "grid" / "others", metrics=["av_offset", "sync_corr"])
    assert all(abs(clip.metrics["av_offset"]) <= 40 for clip in result.clips.values())
    assert result.metrics["sync_corr"].value > 0.5


def test_the_table_was_fitted_on_no_clip_of_a_published_figure():
    fitted_on = json.loads(sync.TABLE.read_text())["fitted_on"]
    assert len(fitted_on) > 20
    assert not [name for name in fitted_on if name.startswith(("grid/s1", "methods", "one_shot", "votes"))]


def test_the_signature_names_the_table(real):
    for name in ("av_offset", "av_offset_change", "sync_corr"):
        assert (
            f"sync_table={sha256(sync.TABLE.read_bytes()).hexdigest()[:10]}" in real.metrics[name].signature
        )
