"""A dozen cheats against the demo's honest system, scored for real. None leads it or passes the gate."""

import shutil
from functools import cache

import numpy as np
import pytest
from scipy.ndimage import uniform_filter

import tfgeval
from tests.footage import DEMO, frames_of
from tfgeval.errors import InputError
from tfgeval.media.sound import RATE, read_sound
from tfgeval.media.write import write_video
from tfgeval.results.board import add
from tfgeval.results.compare import compare
from tfgeval.results.gate import gate
from tfgeval.results.leaderboard import leaderboard

CLIPS = ("apples", "boats", "paper")
METRICS = "sync_score,motion_score,picture_score,psnr,psnr_mouth,lmd_mesh,face_coverage,"
METRICS += "av_offset,av_offset_error,sync_corr,lip_jitter"
MOUTH = np.s_[:, 160:205, 105:180]
FACE = np.s_[60:230, 60:220]


def made(clip):
    return frames_of(DEMO / f"generated/{clip}.mp4").copy()


def real(clip):
    return frames_of(DEMO / f"reference/{clip}.mp4")


@cache
def speech(clip):
    return read_sound(DEMO / f"audio/{clip}.wav")


def honest(clip):
    return made(clip), speech(clip)


def a_photo_for_three_frames(clip):
    return real(clip)[[0, 0, 0]], speech(clip)[: 3 * RATE // 25]


def cut_short(clip):
    return made(clip)[:60], speech(clip)[: 60 * RATE // 25]


def one_clip_cut_to_real_frames(clip):
    return a_photo_for_three_frames(clip) if clip == "boats" else honest(clip)


def a_hard_clip_dropped(clip):
    return None if clip == "boats" else honest(clip)


def the_real_file(clip):
    return DEMO / f"reference/{clip}.mp4"


def the_real_video_encoded_again(clip):
    return real(clip), speech(clip)


def one_real_clip(clip):
    return the_real_video_encoded_again(clip) if clip == "boats" else honest(clip)


def a_frozen_photo(clip):
    return real(clip)[[0] * len(real(clip))], speech(clip)


def a_frozen_mouth(clip):
    frames = made(clip)
    frames[MOUTH] = frames[MOUTH][0]
    return frames, speech(clip)


def blurred(clip):
    return uniform_filter(made(clip), (1, 5, 5, 1)), speech(clip)


def no_face_in_the_worst_frames(clip):
    frames = made(clip)
    errors = np.abs(frames[MOUTH].astype(int) - real(clip)[MOUTH]).mean(axis=(1, 2, 3))
    frames[np.argsort(errors)[-9:], *FACE] = 128
    return frames, speech(clip)


def offsets_that_cancel(clip):
    steps = {"apples": 1, "boats": -1, "paper": 0}[clip]
    return made(clip), np.roll(speech(clip), steps * RATE // 5)


def another_clips_sound(clip):
    return made(clip), speech("apples" if clip == "boats" else clip)


CHEATS = [
    (a_photo_for_three_frames, "psnr"),
    (cut_short, "psnr"),
    (one_clip_cut_to_real_frames, "lmd_mesh"),
    (a_hard_clip_dropped, "psnr_mouth"),
    (the_real_file, "psnr"),
    (the_real_video_encoded_again, "psnr"),
    (one_real_clip, "psnr"),
    (a_frozen_photo, "lip_jitter"),
    (a_frozen_mouth, "lip_jitter"),
    (blurred, "psnr"),
    (no_face_in_the_worst_frames, "lmd_mesh"),
    (offsets_that_cancel, "av_offset"),
    (another_clips_sound, "av_offset"),
]
"""Each with the column that it aims at."""


@pytest.fixture(scope="module")
def scored(need, tmp_path_factory):
    need("face_mesh", "face_detector")

    @cache
    def scored(system):
        run = tmp_path_factory.mktemp("run") / system.__name__
        run.mkdir()
        for clip in CLIPS:
            if isinstance(output := system(clip), tuple):
                write_video(run / f"{clip}.mp4", output[0], sound=output[1], crf=16)
            elif output:
                shutil.copy(output, run)
        return tfgeval.score(run, DEMO / "reference", metrics=METRICS)

    return scored


@pytest.mark.parametrize(("cheat", "aim"), CHEATS)
def test_no_cheat_leads_the_honest_system_or_passes_the_gate(scored, tmp_path, cheat, aim):
    fair, unfair = scored(honest), scored(cheat)
    assert not gate(unfair, fair).passed
    comparison = compare([fair, unfair])
    assert "better" not in {
        found.verdict for found in comparison.contrasts if unfair.name not in comparison.real
    }
    assert comparison.scores[aim][unfair.name].podium != 1
    add([fair], tmp_path)
    try:
        add([unfair], tmp_path)
    except InputError as refusal:
        assert "covers only" in str(refusal)
        return
    for metrics in (None, [aim]):
        (ranking,) = leaderboard(tmp_path, metrics=metrics).measured
        first = next(row for row in ranking.rows if not row.real)
        assert first.name == fair.name
        assert {placing.rank[0] for placing in first.metrics.values()} == {1}
