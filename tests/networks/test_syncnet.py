"""SyncNet's route beside `syncnet-python`, stage by stage, on seeded weights."""

from dataclasses import astuple, replace
from types import SimpleNamespace
from unittest import mock

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfgeval
from tests import seeded
from tfgeval.errors import Unmeasurable
from tfgeval.features.base import GENERATED, Frames
from tfgeval.features.syncnet.cuts import CutFinder
from tfgeval.features.syncnet.distances import SyncDistances
from tfgeval.features.syncnet.tracks import LONGEST_STEP, Joiner, Placed, Sighting, Steadier
from tfgeval.features.syncnet.windows import LipWindows, SyncLips
from tfgeval.features.timeline import Retimer
from tfgeval.media.sound import to_pcm16
from tfgeval.media.write import write_sound, write_video
from tfgeval.metrics.catalogue import catalogue
from tfgeval.networks import s3fd, syncnet
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights

upstream = pytest.importorskip("syncnet_python.syncnet_pipeline", exc_type=ImportError)

START, COUNT = 12, 24
TOLERANCE = 1e-3


@pytest.fixture(scope="module")
def frames(talk):
    return talk[START : START + COUNT]


@pytest.fixture(scope="module")
def sound(speech):
    return speech[START * 640 : (START + COUNT) * 640]


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory, talk, speech, face_box):
    folder = tmp_path_factory.mktemp("syncnet")
    return {
        "syncnet": seeded.syncnet_checkpoint(folder / "syncnet.model", talk, to_pcm16(speech)),
        "syncnet_s3fd": seeded.syncnet_s3fd_checkpoint(folder / "s3fd.pth", talk[::10], face_box),
    }


@pytest.fixture(scope="module")
def ours(checkpoints):
    return Runtime(Weights(checkpoints), "cpu")


def pipeline(checkpoints):
    files = {"s3fd_weights": checkpoints["syncnet_s3fd"], "syncnet_weights": checkpoints["syncnet"]}
    return upstream.SyncNetPipeline({**files, "min_track": 1, "min_face_size": 0}, device="cpu")


@pytest.fixture(scope="module")
def theirs(checkpoints):
    return pipeline(checkpoints)


def their_boxes(theirs, frame):
    return theirs.s3fd.detect_faces(frame, conf_th=0.9, scales=[0.25])[:, :4]


def their_tracks(theirs, boxes):
    return theirs._track([[{"frame": at, "bbox": box} for box in found] for at, found in enumerate(boxes)])


def their_crops(theirs, track, frames, folder):
    """What the package hands to its lossy video writer, as RGB."""
    with (
        mock.patch.multiple(upstream, subprocess=mock.DEFAULT, os=mock.DEFAULT),
        mock.patch.object(upstream.cv2, "imread", lambda frame: frame[..., ::-1].copy()),
        mock.patch.object(upstream.cv2, "VideoWriter") as writer,
    ):
        theirs._crop(track, frames, "", folder / "track")
    return [call.args[0][..., ::-1] for call in writer().write.call_args_list]


def their_scores(theirs, crops, sound, folder):
    """Offset in ms with our sign, confidence and distance. OpenCV reads a PNG whatever its name."""
    for at, crop in enumerate(crops):
        PIL.Image.fromarray(crop).save(folder / f"{at:06d}.jpg", "PNG", compress_level=0)
    write_sound(folder / "audio.wav", sound)
    with np.printoptions():
        offset, *rest = theirs.syncnet.evaluate(SimpleNamespace(tmp_dir=folder, batch_size=20, vshift=15))
    return [-40 * offset, *rest]


def their_route(theirs, frames, sound, folder):
    (track,) = their_tracks(theirs, [their_boxes(theirs, frame) for frame in frames])
    assert len(track["frame"]) == COUNT and np.ptp(track["bbox"], axis=0).min() > 0.1
    return their_scores(theirs, their_crops(theirs, track, frames, folder), sound, folder)


def embedded(runtime, frames, batch=8, rate=25, cropped=False):
    extractor, index = (
        SyncLips(GENERATED, cropped).start(runtime),
        np.arange(len(frames)),
    )
    parts = [slice(at, at + batch) for at in index[::batch]]
    rows = [extractor.push(Frames(frames[part], index[part], index[part] / rate, None)) for part in parts]
    rows.append(extractor.finish())
    return in_turn(rows)


def in_turn(parts):
    return LipWindows(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))


def our_rows(runtime, lips, sound):
    distances = SyncDistances(GENERATED).compute(runtime, sound, lips)
    return [catalogue()[name].measure(distances) for name in ("lse_offset", "lse_c", "lse_d")]


def our_scores(runtime, lips, sound):
    return [rows.mean() for rows in our_rows(runtime, lips, sound)]


@pytest.fixture(scope="module")
def lips(ours, frames):
    return embedded(ours, frames)


def test_boxes(checkpoints, talk, tmp_path):
    first, second = (np.hstack([frame, frame[::-1, :190]])[:282] for frame in talk[15:17])
    scattered = {
        **checkpoints,
        "syncnet_s3fd": seeded.syncnet_s3fd_checkpoint(tmp_path / "s3fd.pth", [first]),
    }
    expected = their_boxes(pipeline(scattered), first)
    assert len(expected) > 5
    right, *wrong = s3fd.syncnet_boxes(Runtime(Weights(scattered), "cpu"), [first, first[..., ::-1], second])
    np.testing.assert_allclose(right, expected, atol=0.01)
    assert not any(
        boxes.shape == expected.shape and np.allclose(boxes, expected, atol=0.01) for boxes in wrong
    )


def test_the_whole_route(ours, theirs, frames, sound, lips, talk, tmp_path):
    expected = their_route(theirs, frames, sound, tmp_path)
    assert our_scores(ours, lips, sound) == pytest.approx(expected, abs=TOLERANCE)
    shifted = embedded(ours, talk[START + 1 : START + 1 + COUNT])
    assert our_scores(ours, shifted, sound) != pytest.approx(expected, abs=10 * TOLERANCE)


def test_the_route_for_crops(ours, theirs, frames, sound, speech, tmp_path):
    expected = their_scores(
        theirs, [upstream.cv2.resize(frame, (224, 224)) for frame in frames], sound, tmp_path
    )
    lips = embedded(ours, frames, cropped=True)
    assert our_scores(ours, lips, sound) == pytest.approx(expected, abs=TOLERANCE)
    swapped = embedded(ours, [frame[..., ::-1] for frame in frames], cropped=True)
    assert our_scores(ours, swapped, sound) != pytest.approx(expected, abs=10 * TOLERANCE)
    assert our_scores(ours, lips, speech[(START + 1) * 640 :]) != pytest.approx(expected, abs=10 * TOLERANCE)


def test_batch_size_and_a_doubled_rate_change_nothing(ours, frames, lips):
    doubled = embedded(ours, [image for frame in frames for image in (frame, 255 - frame)], batch=1, rate=50)
    np.testing.assert_equal(astuple(doubled), astuple(lips))


def test_long_sound_is_embedded_in_pieces_with_the_same_result(ours, sound):
    whole = syncnet.embed_sound(ours, to_pcm16(sound), COUNT - 5)
    with mock.patch.object(syncnet, "_WINDOWS_AT_ONCE", 4):
        np.testing.assert_allclose(syncnet.embed_sound(ours, to_pcm16(sound), COUNT - 5), whole, atol=1e-5)


def test_each_track_hears_its_own_stretch_of_sound(ours, lips, sound):
    twice = in_turn(
        [
            replace(lips, ticks=lips.ticks[:0]),
            replace(lips, track=lips.track + 60, ticks=np.array([60 + COUNT])),
        ]
    )
    both = our_rows(ours, twice, np.concatenate([sound, np.ones((60 - COUNT) * 640), sound]))
    assert [rows.mean() for rows in both] == pytest.approx(our_scores(ours, lips, sound))
    assert both[0].time[-1] == pytest.approx((60 + COUNT - 6) / 25) and both[0].weight.sum() == pytest.approx(
        1
    )
    assert [notice.code for notice in both[0].notices] == ["syncnet_partial", "short_track"]


def test_a_small_face_is_scored_with_a_notice(ours, lips, sound):
    rows, *_ = our_rows(ours, replace(lips, face_size=lips.face_size / 2), sound)
    assert [notice.code for notice in rows.notices] == ["short_track", "small_face"]


def test_what_cannot_be_scored(ours, frames, lips, sound):
    for silent in (sound * 0, sound[:8000]):
        with pytest.raises(Unmeasurable, match="silent, or has ended"):
            our_scores(ours, lips, silent)
    for clip in (frames[:1], frames[:6], [frame[:3, :40] * 0 for frame in frames]):
        with pytest.raises(Unmeasurable, match="stays in view for 21 frames"):
            our_scores(ours, embedded(ours, clip), sound)


def joined(boxes, face=None, cuts=()):
    joiner, image, placed = Joiner(face), np.zeros((400, 800, 3), np.uint8), []
    for tick, found in enumerate(boxes):
        placed += joiner.push(Sighting(tick, image, np.reshape(found, (-1, 4)), tick in cuts))
        assert len(joiner._waiting) < LONGEST_STEP
    return [*placed, *joiner.finish()]


@given(
    st.lists(st.tuples(st.integers(2, 9), st.sampled_from([0, 1, 23, 24, 25, 40]), st.booleans()), min_size=1)
)
def test_tracks(theirs, stretches):
    random, boxes, box = np.random.default_rng(0), [], np.array([0.0, 0, 100, 120])
    for seen, hidden, jumps in stretches:
        boxes += [[box + random.normal(0, 2, 4)] for _ in range(seen)] + [[]] * hidden
        box = box + 70 * jumps
    placed, tracks = joined(boxes), their_tracks(theirs, boxes)
    expected = [(track["frame"][0], tick) for track in tracks for tick in track["frame"]]
    assert [(frame.track, frame.tick) for frame in placed] == expected
    np.testing.assert_allclose(
        [frame.box for frame in placed], np.vstack([track["bbox"] for track in tracks])
    )


def test_tracks_end_at_cuts_and_keep_to_one_face():
    small, large = [150.0, 150, 250, 250], [500.0, 100, 700, 300]
    boxes = [[small, large]] * 3 + [[large]] * 30 + [[large, small]] * 4
    assert {frame.box[0] for frame in joined(boxes)} == {500}
    named = joined(boxes, face=(0.25, 0.5), cuts={35})
    assert [frame.track for frame in named] == [0, 0, 0, 33, 33, 35, 35]
    assert {frame.box[0] for frame in named} == {150}


@pytest.mark.filterwarnings("ignore:kernel_size exceeds")
def test_crops(theirs, frames, tmp_path):
    random, steadier, settled, expected = np.random.default_rng(0), Steadier(), [], []
    for ticks, box in ((range(15), [-20, 10, 130, 200]), (range(15, 22), [190, 180, 280, 260])):
        boxes = box + random.normal(0, 4, (len(ticks), 4))
        expected += their_crops(theirs, {"frame": ticks, "bbox": boxes}, frames, tmp_path)
        for tick, box in zip(ticks, boxes, strict=True):
            settled += steadier.push(Placed(tick, frames[tick], ticks[0], box))
    crops = [syncnet.crop(placed.image, *place) for placed, place in [*settled, *steadier.finish()]]
    np.testing.assert_array_equal(crops, expected)


def test_cuts(talk):
    clip = [
        *talk[:5],
        *(frame // 3 for frame in talk[5:25]),
        *(frame[::-1] for frame in talk[25:45]),
        *talk[45:50],
    ]
    clip = [np.ascontiguousarray(frame[:200, :256]) for frame in clip]
    detector, finder, meter, cuts = upstream.ContentDetector(), CutFinder(), CutFinder(), []
    for at, frame in enumerate(clip):
        cuts += detector.process_frame(at, frame[..., ::-1].copy())
        assert meter.change(frame) == pytest.approx(detector._frame_score, abs=0.5)
    assert [at for at, frame in enumerate(clip) if finder.starts_scene(frame)] == cuts == [25, 45]


@given(st.sampled_from([1, 12, 24, 25, 30000 / 1001, 30, 60]), st.integers(2, 90), st.floats(0, 0.3))
def test_each_tick_takes_the_nearest_frame(rate, count, unevenness):
    times = (np.arange(count) + unevenness * np.sin(np.arange(count))) / rate
    retimer = Retimer()
    due = [*(pair for at, time in enumerate(times) for pair in retimer.push(at, time)), *retimer.finish()]
    ticks, taken = np.array([(tick, at) for at, ticks in due for tick in ticks]).T
    np.testing.assert_array_equal(ticks, np.arange(len(ticks)))
    assert abs(len(ticks) - 25 * (2 * times[-1] - times[-2])) <= 1
    nearest = np.abs(ticks[:, None] / 25 - times).min(axis=1)
    np.testing.assert_allclose(np.abs(ticks / 25 - times[taken]), nearest, atol=1e-6)


def test_a_run_is_scored_beside_its_reference(checkpoints, ours, frames, sound, lips, tmp_path):
    write_video(tmp_path / "made.mp4", frames, sound=sound)
    write_video(tmp_path / "real.mp4", frames, sound=sound[::-1])
    names = ["lse_offset", "lse_c", "lse_d"]
    result = tfgeval.score(
        tmp_path / "made.mp4", ref=tmp_path / "real.mp4", metrics=names, weights=checkpoints
    )
    metrics = [result.metrics[name] for name in names]
    assert [metric.value for metric in metrics] == pytest.approx(our_scores(ours, lips, sound))
    assert [metric.reference for metric in metrics] == pytest.approx(our_scores(ours, lips, sound[::-1]))
    assert [notice.code for notice in result.notices].count("short_track") == 1


def test_the_published_scores_of_the_makers_example(need, data):
    if not (example := data / "syncnet" / "example.avi").is_file():
        pytest.skip("the makers' example.avi is not in data/syncnet")
    need("syncnet")
    metrics = tfgeval.score(example, metrics=["lse_offset", "lse_c", "lse_d"], cropped=True).metrics
    assert metrics["lse_offset"].value == -3 * 40
    assert (metrics["lse_c"].value, metrics["lse_d"].value) == pytest.approx((10.021, 5.353), abs=0.2)


def test_the_makers_weights(need, runtime, frames, sound, tmp_path):
    need("syncnet", "syncnet_s3fd")
    theirs = pipeline({name: runtime.weights.path(name) for name in ("syncnet", "syncnet_s3fd")})
    expected = their_route(theirs, frames, sound, tmp_path)
    assert our_scores(runtime, embedded(runtime, frames), sound) == pytest.approx(expected, abs=0.01)
