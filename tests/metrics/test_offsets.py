"""Offsets, their sizes and their drift: on made-up curves, and on videos whose sound is moved."""

import shutil

import numpy as np
import pytest

import tfgeval
from benchmarks.takes import delayed, load
from tests.features.made import CLIPS, DEMO
from tfgeval.errors import Unmeasurable
from tfgeval.features.lips.offsets import clear_offset, find_drift
from tfgeval.features.lips.sync import SHIFTS, Curves, sync_curve
from tfgeval.features.track import Track
from tfgeval.media.clip import Clip
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_sound, write_video
from tfgeval.metrics.av_offset_error import offset_size
from tfgeval.metrics.catalogue import catalogue
from tfgeval.networks.face_mesh import WEIGHTS

OFFSETS = ["av_offset", "av_offset_error"]


def bump(centre, height):
    return height * np.exp(-(((SHIFTS - centre) / 0.05) ** 2))


def seconds_with(centres, height=0.5):
    curves = np.array([bump(centre, height) for centre in centres])
    return Curves(np.arange(len(curves), dtype=float), np.ones(len(curves)), curves)


def sound_of(clip):
    return read_sound(DEMO / "audio" / f"{clip}.wav")


def with_delays(folder, delays):
    """The demo's real clips, each with its sound so many seconds late."""
    (folder / "generated").mkdir(parents=True)
    for clip, delay in zip(CLIPS, delays, strict=False):
        shutil.copy(DEMO / "reference" / f"{clip}.mp4", folder / "generated")
        write_sound(folder / "audio" / f"{clip}.wav", delayed(sound_of(clip), delay))
    return folder


def messages(result, code):
    return {notice.clip: notice.message for notice in result.notices if notice.code == code}


@pytest.mark.parametrize(
    "curve", [bump(0, 0.25), bump(0, 0.6) + bump(0.3, 0.58), bump(0.62, 0.9), 0 * SHIFTS]
)
def test_a_low_doubtful_or_outlying_peak_is_no_offset(curve):
    with pytest.raises(Unmeasurable, match=r"over 2\.0 s"):
        clear_offset(curve, 2)


def test_clips_pool_their_offsets_or_else_their_evidence():
    def pooled(*clips):
        metric = catalogue()["av_offset"]
        found = metric.pool({name: metric.measure(clip, None, None) for name, clip in enumerate(clips)})
        return np.mean([rows.mean() for rows in found.rows.values()]), len(found.clip_values)

    assert pooled(seconds_with([0, 0]), seconds_with([0.123] * 2, 0.6)) == pytest.approx((61.5, 2), abs=0.2)
    assert pooled(*[seconds_with([0.123] * 2, 0.3)] * 10) == pytest.approx((123, 0), abs=0.2)


@pytest.mark.parametrize("seconds", [2, 5, 600])
def test_a_fading_peak_costs_more_and_more(seconds):
    sizes = [offset_size(bump(-0.08, height), seconds) for height in np.linspace(0.6, 0, 61)]
    assert sizes[0] == pytest.approx(80)
    assert sizes[-1] > 550
    assert np.diff(sizes).min() > -5


def test_a_short_clip_whose_peak_is_just_unclear_is_not_wrecked():
    with pytest.raises(Unmeasurable):
        clear_offset(bump(0.02, 0.38), 2)
    assert offset_size(bump(0.02, 0.38), 2) < 50


def test_two_equal_peaks_count_with_their_size():
    assert offset_size(bump(-0.2, 0.3) + bump(0.2, 0.3), 10) == pytest.approx(200, abs=2)


@pytest.mark.parametrize(("rate", "seconds"), [(15, 20), (-40, 6), (1, 600), (-15, 60)])
def test_a_drift_has_its_rate(rate, seconds):
    drift = find_drift(seconds_with(0.03 + rate / 1000 * np.arange(seconds)))
    assert drift.rate == pytest.approx(rate, rel=0.05)
    assert drift.offsets[0] == pytest.approx(30, abs=10)


@pytest.mark.parametrize("centres", [[0.2] * 20, np.linspace(0, 0.05, 20)])
def test_a_constant_offset_and_a_slight_slope_are_no_drift(centres):
    assert find_drift(seconds_with(centres)) is None


@pytest.mark.parametrize("before", [6, 10, 15])
def test_a_jump_is_not_taken_for_a_slope(before):
    centres = np.where(np.arange(21) < before, 0, 0.3)
    drift = find_drift(seconds_with(centres))
    assert (drift.rate, drift.jump) == (None, before)
    assert drift.offsets == pytest.approx(1000 * centres, abs=1)


def test_early_and_late_clips_do_not_cancel(need, tmp_path):
    need(*WEIGHTS)
    found = tfgeval.score(with_delays(tmp_path, [0.2, -0.2]), metrics=OFFSETS).metrics
    assert abs(found["av_offset"].value) < 30
    assert found["av_offset_error"].value == pytest.approx(200, abs=10)


@pytest.mark.parametrize("brightness", [1, 0], ids=["frozen", "no face"])
def test_a_clip_gains_nothing_by_hiding_its_offset(need, tmp_path, brightness):
    need(*WEIGHTS)
    path = with_delays(tmp_path, [0, 0.4]) / "generated" / f"{CLIPS[1]}.mp4"
    write_video(path, [brightness * next(Clip(path).frames()).pixels] * 110)
    result = tfgeval.score(tmp_path, metrics=OFFSETS)
    assert result.clips[CLIPS[1]].metrics["av_offset_error"] > 550
    assert result.metrics["av_offset_error"].value > 275


def test_keeping_to_the_sound_opens_no_gap_to_a_reference_that_is_out_of_sync(need, tmp_path):
    need(*WEIGHTS)
    for clip in CLIPS:
        frames = [frame.pixels for frame in Clip(DEMO / "reference" / f"{clip}.mp4").frames()]
        write_video(tmp_path / "late" / f"{clip}.mp4", frames[:1] * 4 + frames[:-4])
    run = with_delays(tmp_path / "run", [0, 0, 0])
    shutil.copytree(DEMO / "text", run / "text")
    result = tfgeval.score(run, tmp_path / "late", metrics=["av_offset_error", "coarticulation_gap"])
    assert result.metrics["av_offset_error"].value < 25
    assert result.metrics["av_offset_error"].reference == pytest.approx(160, abs=25)
    assert abs(result.metrics["coarticulation_gap"].value) < 0.002
    said = messages(result, "reference_out_of_sync")
    assert sorted(said) == sorted(CLIPS)
    assert all("ms early" in message for message in said.values())


def test_pictures_read_too_slowly_give_the_drift_and_its_mean_size(need, data, tmp_path):
    need(*WEIGHTS)
    source = data / "wild" / "address_512.mp4"
    write_video(tmp_path / "generated" / "a.mp4", (frame.pixels for frame in Clip(source).frames()), 24)
    write_sound(tmp_path / "audio" / "a.wav", read_sound(source))
    result = tfgeval.score(tmp_path, metrics=OFFSETS)
    rate = float(messages(result, "av_drift")["a"].split(" by ")[1].split()[0])
    assert rate == pytest.approx(-1000 / 24, abs=5)
    assert result.metrics["av_offset_error"].value == pytest.approx(40 + 4 * 1000 / 24, abs=30)


def test_real_speakers_do_not_drift(need, data):
    need(*WEIGHTS)
    take = load(data / "long" / "reference" / "hdtf5.mp4")
    measures = take.lips.measures()
    assert find_drift(sync_curve(take.cues, measures)) is None
    fast = find_drift(sync_curve(take.cues, Track(measures.values, 1.015 * measures.rate)))
    assert fast.rate == pytest.approx(15, abs=4)
