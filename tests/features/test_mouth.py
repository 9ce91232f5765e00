import numpy as np
import pytest

import tfgeval
from tfgeval.features.face.mouth_clarity import FAINT, hidden_frames, mouth_clarity
from tfgeval.media.clip import Clip, resized
from tfgeval.media.write import write_video
from tfgeval.networks import face_mesh
from tfgeval.networks.face_mesh import FaceTracker

MOUTH = np.s_[164:204, 112:176]


@pytest.fixture
def clarity(need, runtime):
    need(*face_mesh.WEIGHTS)
    return lambda image: mouth_clarity(image, FaceTracker(runtime.weights).track(image))


def covered(frame):
    """With skin from the cheek."""
    frame = frame.copy()
    frame[MOUTH] = resized(frame[150:160, 108:120], (64, 40))
    return frame


def test_a_cover_of_skin_or_paint_is_no_mouth(clarity, talk):
    painted = talk[0].copy()
    painted[MOUTH] = 150, 190, 220
    assert clarity(covered(talk[0])) < FAINT
    assert not clarity(painted) >= FAINT


def test_a_dark_grey_or_blurred_mouth_shows(clarity, talk):
    grey, blurred = talk[0][..., [1, 1, 1]].copy(), resized(resized(talk[0], (64, 64)), (288, 288))
    assert min(map(clarity, (talk[0], talk[0] // 6, grey, blurred))) > FAINT


def test_every_real_speaker_shows_a_mouth(clarity, data):
    firsts = [next(iter(Clip(path).frames())).pixels for path in sorted(data.glob("speakers/*.mp4"))]
    assert min(clarity(np.ascontiguousarray(frame)) for frame in firsts) > FAINT


def test_a_faint_moment_is_not_hidden_but_a_faint_second_and_a_flat_frame_are():
    clarity = np.full(200, 0.5)
    clarity[20:35], clarity[60], clarity[100:150], clarity[120] = 0, np.nan, 0, 0.5
    hidden = np.flatnonzero(hidden_frames(np.arange(200) / 25, clarity))
    assert hidden[0] == 60 and 100 <= hidden[1] <= 101 and 148 <= hidden[-1] <= 149
    assert (np.diff(hidden[1:]) == 1).all()


def test_a_hidden_mouth_gets_a_notice_and_no_lip_score(clarity, talk, tmp_path):
    write_video(tmp_path / "real.mp4", talk[:15])
    write_video(tmp_path / "made.mp4", list(map(covered, talk[:15])))
    names = ["lip_jitter", "lmd_mesh", "face_coverage"]
    result = tfgeval.score(tmp_path / "made.mp4", ref=tmp_path / "real.mp4", metrics=names)
    assert [result.metrics[name].value for name in names] == [None, None, 0]
    assert result.metrics["lip_jitter"].reason == "the mouth is hidden"
    assert [notice.clip for notice in result.notices if notice.code == "hidden_mouth"] == ["made"]
