import base64
import io
import shutil

import av
import numpy as np
import pytest

import tfgeval
from tests.footage import DEMO, MADE, REAL, ffmpeg, place, save_frames
from tests.results.made import saved, series
from tests.results.report import counted
from tests.results.report.counted import BEEPS, SHIFT, SPOILT, data_of, number_in, onset, videos_of
from tfgeval.media.clip import Clip
from tfgeval.media.write import write_sound
from tfgeval.results.model import load_result
from tfgeval.results.report.footage import Library
from tfgeval.results.report.mouth import MouthFinder
from tfgeval.results.report.page import report
from tfgeval.results.report.timelines import timeline

ONE_EXCERPT_MB = 0.4


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return counted.scored(tmp_path_factory.mktemp("runs"), shifted_panel=True)


def test_all_tiles_show_the_frame_that_was_scored_and_each_keeps_its_own_sound(files):
    page = report(files, frames=1, video_mb=ONE_EXCERPT_MB)
    data, mp4 = data_of(page), base64.b64decode(videos_of(page)[0])
    (excerpt,), (moment,) = data["clips"][0]["excerpts"], data["metrics"][0]["moments"][0]
    assert moment["time"] == pytest.approx((SPOILT["early"] - SHIFT) / 25)

    frames = [one.to_ndarray(format="gray") for one in av.open(io.BytesIO(mp4)).decode(video=0)]
    first, (width, height) = round(25 * excerpt["start"]) + SHIFT, excerpt["size"]
    for left, top in excerpt["corners"].values():
        numbers = [number_in(one[top + height // 4, left : left + width]) for one in frames]
        assert numbers == list(range(first, first + 75))
    left, top = excerpt["corners"]["0"]
    assert first + np.argmin([one[top + 3 * height // 4, left + 9] for one in frames]) == SPOILT["early"]

    for track, name in enumerate(["reference", *SPOILT]):
        blocks = list(av.open(io.BytesIO(mp4)).decode(audio=track))
        heard = blocks[0].time + onset(np.concatenate([block.to_ndarray()[0] for block in blocks]))
        assert first / 25 + heard == pytest.approx(BEEPS[name], abs=0.005)


def test_only_unchanged_videos_are_shown(files, tmp_path):
    found = load_result(files[0])
    clip = found.clips["talk"]
    original, clip.generated.path = clip.generated.path, "moved.mp4"
    paths = saved(tmp_path, found)

    def missing():
        page = report(paths)
        assert not videos_of(page)
        return data_of(page)["clips"][0]["missing"]["0"]

    assert "moved.mp4 is not here" in missing()
    shutil.copy(clip.reference.path, tmp_path / "moved.mp4")
    assert "moved.mp4 is not what was scored" in missing()
    shutil.copy(original, tmp_path / "moved.mp4")
    assert Library(found, tmp_path).generated("talk").clip.path == tmp_path / "moved.mp4"


def test_the_videos_stay_within_their_size_or_are_left_out(files, cli, tmp_path):
    assert not videos_of(report(files, video_mb=0.001))
    assert cli("report", *files, "--frames", 0, "-o", tmp_path / "private.html")[0] == 0
    page = (tmp_path / "private.html").read_text(encoding="utf-8")
    assert (videos_of(page), "base64" in page) == ([], False)
    assert data_of(page)["metrics"][0]["moments"][0]


def test_a_sound_file_plays_only_where_its_start_is_known(tmp_path):
    save_frames(tmp_path / "generated" / "a", [counted.frame(n, 100) for n in range(25)])
    save_frames(tmp_path / "reference" / "a", [counted.frame(n, 120) for n in range(25)])
    (tmp_path / "audio").mkdir()
    write_sound(tmp_path / "audio" / "a.wav", counted.beep(0.5)[:16000])
    library = Library(tfgeval.score(tmp_path, metrics="psnr"), tmp_path)
    assert onset(library.generated("a").sound(0.2, 0.8)) == pytest.approx(0.3, abs=0.001)
    write_sound(tmp_path / "audio" / "a.wav", counted.beep(0.5))
    assert library.generated("a").sound(0.2, 0.8) is None


def test_a_photo_stays_and_a_video_that_ends_goes_black(tmp_path):
    ffmpeg(REAL, tmp_path / "reference" / "a.png", "-frames:v 1")
    place(MADE, tmp_path / "generated" / "a.mp4")
    library = Library(tfgeval.score(tmp_path, metrics="psnr"), tmp_path)
    assert next(library.reference("a").pictures(60, 25)) is not None
    assert next(library.generated("a").pictures(60, 25)) is None


def test_meshes_have_a_report_and_no_video(tmp_path):
    for side in ("generated", "reference"):
        (tmp_path / side).mkdir()
        np.save(tmp_path / side / "a.npy", np.random.default_rng(len(side)).normal(size=(30, 3, 3)))
    (tmp_path / "lips.txt").write_text("0, 1")
    found = tfgeval.score(tmp_path, metrics="lve", lip_vertices=tmp_path / "lips.txt", fps=30)
    (clip,) = data_of(report([found]))["clips"]
    assert (clip["excerpts"], clip["seconds"]) == ([], pytest.approx(1))
    assert clip["missing"]["0"].endswith("a.npy holds no picture.")


def test_the_zoom_holds_the_mouth(need, face_box):
    need("face_detector", "face_detector_near")
    picture = next(Clip(DEMO / "reference" / "boats.mp4").frames()).pixels
    left, top, right, bottom = np.multiply(MouthFinder().box(picture, None), picture.shape[1::-1] * 2)
    x, y = face_box[:2] + (face_box[2:] - face_box[:2]) * (0.5, 0.75)
    assert left < x < right
    assert face_box[1] + 50 < top < y < bottom
    assert MouthFinder().box(picture, 2) is None


def test_a_thinned_timeline_keeps_the_one_bad_frame():
    values = np.full(10_000, 30.0)
    values[4321] = 12
    line = timeline(series(values), 0, 2, 100)
    assert len(line["x"]) <= 100
    assert (4321 / 25, 12) in zip(line["x"], line["y"], strict=True)
