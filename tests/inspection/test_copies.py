"""The real video again, and a frozen frame, are told from every honest output."""

import numpy as np
import pytest

import tfgeval
from tests.footage import MADE, REAL, codes, ffmpeg, frames_of, values
from tfgeval.inspection.copies import is_copy
from tfgeval.inspection.thumbnails import thumbnail
from tfgeval.media.write import write_video

CODED = "-an -frames:v 40 -preset veryfast"
FROZEN = "trim=end_frame=1,loop=-1:1,setpts=N/25/TB"


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    return ffmpeg(REAL, tmp_path_factory.mktemp("real") / "real.mp4", f"{CODED} -crf 10", before="-ss 1")


@pytest.mark.parametrize(
    "arguments",
    [
        "-c copy",
        "-crf 28",
        "-vf scale=144:144",
        "-vf fps=30",
        "-vf gblur=sigma=1.5,eq=contrast=0.9",
        "-vf noise=alls=12:allf=t",
        "-vf trim=start_frame=2,setpts=PTS-STARTPTS",
    ],
)
def test_a_copy_is_noticed_and_still_scored(tmp_path, real, arguments):
    result = tfgeval.score(
        ffmpeg(real, tmp_path / "a.mov", f"-preset veryfast {arguments}"), real, metrics="psnr"
    )
    assert "copy_of_reference" in codes(result)
    assert values(result)["psnr"] > 20


@pytest.mark.parametrize("task", ["one-shot", "cross-driven"])
def test_a_copy_is_noticed_in_any_task(real, task):
    assert "copy_of_reference" in codes(tfgeval.check(real, real, task=task))


@pytest.mark.parametrize("frames", [slice(None), slice(85, None)])
def test_pasting_back_all_but_the_mouth_is_no_copy(tmp_path, frames):
    made, mouth = frames_of(REAL)[:, ::2, ::2].copy(), (frames, slice(80, 108), slice(55, 90))
    write_video(tmp_path / "real.mp4", made)
    made[mouth] = np.roll(made, 5, axis=0)[mouth]
    write_video(tmp_path / "made.mp4", made)
    assert codes(tfgeval.check(tmp_path / "made.mp4", tmp_path / "real.mp4")) == []


def test_a_good_model_of_the_whole_speaker_is_no_copy():
    """It errs a little everywhere, as a codec does, but also where the real video keeps still."""
    random, real = np.random.default_rng(0), np.stack([thumbnail(frame) for frame in frames_of(REAL)[30:80]])
    coded = real + random.normal(0, 2, real.shape)
    modelled = coded.copy()
    modelled[:, 2:8, 2:8] += 4.6 * np.sin(np.arange(50) / 3)[:, None, None] * np.sqrt(2)
    assert is_copy(real, coded) and not is_copy(real, modelled)


def test_a_tiny_face_before_a_busy_scene_is_neither_copy_nor_still():
    def noticed(made, real):
        evaluator = tfgeval.Evaluator(metrics=["psnr"], task="self-driven")
        evaluator.update(made, reference=real)
        return codes(evaluator.compute())

    def scene(source, busy):
        frames = np.full((20, 1024, 2048, 3), 90, np.uint8)
        frames[:, :864, :864] = frames_of(REAL)[slice(30, 50) if busy else [30]].repeat(3, 1).repeat(3, 2)
        frames[:, 900:948, 1500:1548] = frames_of(source)[30:50, ::6, ::6]
        return frames

    assert noticed(scene(MADE, busy=True), scene(REAL, busy=True)) == []
    assert noticed(scene(MADE, busy=False), None) == []


@pytest.mark.parametrize("arguments", [" -crf 0", " -crf 33 -g 12", ",noise=alls=15:allf=t"])
def test_a_frozen_picture_is_noticed_under_compression_and_grain(tmp_path, arguments):
    frozen = ffmpeg(REAL, tmp_path / "a.mp4", f"{CODED} -vf {FROZEN}{arguments}")
    assert codes(tfgeval.check(frozen)) == ["still_picture"]


def test_a_photo_whose_mouth_alone_moves_is_not_frozen(tmp_path):
    made = frames_of(REAL)[[30] * 30, ::2, ::2]
    made[:, 85:100, 62:82] = frames_of(REAL)[30:60, ::2, ::2][:, 85:100, 62:82]
    write_video(tmp_path / "a.mp4", made)
    assert codes(tfgeval.check(tmp_path / "a.mp4")) == []
