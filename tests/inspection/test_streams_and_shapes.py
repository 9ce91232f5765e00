"""Other pixel formats, sizes and sound tracks score as their plain twin does."""

import numpy as np
import PIL.Image
import pytest

import tfgeval
from tests.footage import DEMO, EXACT, MADE, REAL, codes, ffmpeg, frames_of, message, save_frames
from tfgeval.media.clip import Clip
from tfgeval.media.sound import RATE, read_sound
from tfgeval.media.write import write_video

SPEECH = DEMO / "audio" / "apples.wav"
OTHER_SPEECH = DEMO / "audio" / "boats.wav"


def scored(made, real, **options):
    result = tfgeval.score(made, real, metrics="psnr", **options)
    return result.metrics["psnr"].value, codes(result)


@pytest.fixture
def cut(tmp_path):
    """`cut(MADE, "crop=...")` is a short, silent and lossless clip."""

    def cut(source, filters="null", coding=EXACT):
        target = tmp_path / f"{len(list(tmp_path.iterdir()))}.nut"
        return ffmpeg(source, target, f"-an -frames:v 4 -vf {filters},setsar=1 {coding}")

    return cut


@pytest.mark.parametrize(
    ("layout", "slack"),
    [("yuv420p10le", 0), ("nv12", 0), ("yuva420p", 0), ("yuv422p", 0.05), ("yuv444p", 0.1)],
)
def test_another_pixel_format_scores_as_its_twin_on_either_side(cut, layout, slack):
    made, real = cut(MADE), cut(REAL)
    twin = pytest.approx(scored(made, real)[0], abs=slack)
    made_so, real_so = (cut(clip, f"format={layout}", "-c:v rawvideo") for clip in (made, real))
    assert scored(made_so, real) == (twin, [])
    assert scored(made, real_so) == (twin, [])


@pytest.mark.parametrize(
    ("layout", "change", "common"),
    [
        ("yuv444p", "crop=286:280:0:0", (286, 280)),
        ("yuv444p", "pad=288:282", (287, 281)),
        ("yuv420p", "crop=286:280:0:0", (286, 280)),
        ("yuv420p", "pad=288:282", (286, 280)),
    ],
)
def test_an_odd_size_cut_or_padded_to_even_is_scored_on_the_common_area(cut, change, common, layout):
    made, real = (
        cut(clip, f"format=yuv444p,crop=287:281:0:0,format={layout}", "-c:v ffv1") for clip in (MADE, REAL)
    )
    difference = (frames_of(made).astype(float) - frames_of(real))[:, : common[1], : common[0]]
    twin = np.mean(10 * np.log10(255**2 / np.mean(difference**2, axis=(1, 2, 3))))
    assert scored(cut(made, change), real) == (pytest.approx(twin, abs=0.01), ["cropped"])


@pytest.mark.parametrize(("size", "rounded"), [("256:280", "256:288"), ("287:281", "286:280")])
def test_a_size_stretched_to_a_multiple_is_scaled_back(cut, size, rounded):
    made, real = (cut(clip, f"format=yuv444p,crop={size}:0:0") for clip in (MADE, REAL))
    twin = pytest.approx(scored(made, real)[0], abs=1)
    assert scored(cut(made, f"scale={rounded}"), real) == (twin, ["resized"])


def test_faces_are_measured_as_they_are_displayed(tmp_path, need):
    need("face_mesh")
    plain = ffmpeg(REAL, tmp_path / "plain.mov", f"-t 1.2 {EXACT}")
    narrow = ffmpeg(plain, tmp_path / "narrow.mov", f"-vf scale=202:288,setsar=64/45 {EXACT}")
    twin, found = (tfgeval.score(clip, metrics="head_motion").metrics for clip in (plain, narrow))
    assert found["head_motion"].value == pytest.approx(twin["head_motion"].value, rel=0.1)


@pytest.mark.parametrize("channels", ["stereo|c0=c0|c1=-1*c0", "quad|c0=c0|c1=-1*c0|c2=-1*c0|c3=c0"])
def test_channels_that_cancel_sound_as_their_twin(tmp_path, channels):
    cancelling = ffmpeg(SPEECH, tmp_path / "a.wav", f"-af pan='{channels}'")
    assert np.array_equal(read_sound(cancelling), read_sound(SPEECH))


def test_channels_with_different_voices_are_averaged(tmp_path):
    both = ffmpeg(SPEECH, tmp_path / "a.wav", "-filter_complex amerge", f"-i '{OTHER_SPEECH}'")
    mean = (read_sound(SPEECH, seconds=3) + read_sound(OTHER_SPEECH, seconds=3)) / 2
    assert read_sound(both, seconds=3) == pytest.approx(mean)


@pytest.fixture(scope="module")
def two_tracks(tmp_path_factory):
    """Another take's sound first; the right one second, and marked as the default."""
    tracks = "-map 0:v -map 1:a -map 2:a -disposition:a:0 0 -disposition:a:1 default -c copy"
    target = tmp_path_factory.mktemp("tracks") / "a.mov"
    return ffmpeg(SPEECH, target, tracks, f"-i '{MADE}' -i '{OTHER_SPEECH}'")


def test_of_two_sound_tracks_the_default_is_heard(two_tracks):
    assert np.array_equal(read_sound(two_tracks), read_sound(SPEECH))
    assert np.array_equal(read_sound(two_tracks, track=1), read_sound(OTHER_SPEECH))


@pytest.mark.parametrize(("asked", "heard", "other"), [(None, 2, False), (1, 1, True)])
def test_the_track_that_is_heard_is_named_and_can_be_chosen(two_tracks, asked, heard, other):
    result = tfgeval.check(two_tracks, REAL, sound_track=asked)
    assert f"Track {heard} is heard" in message(result, "several_tracks")
    assert ("other_speech" in codes(result)) == other
    assert "names none" in message(tfgeval.check(two_tracks, sound_track=3), "unreadable")


def test_every_pyav_gives_an_mp4_s_sound_in_whole_blocks(tmp_path):
    assert len(read_sound(ffmpeg(SPEECH, tmp_path / "a.m4a", "-t 1"))) == 16 * 1024 > RATE


@pytest.mark.parametrize("name", ["a.webp", "a.png"])
def test_a_photo_is_read_but_an_animation_is_not_cut_to_its_first_frame(tmp_path, name):
    first, second = (PIL.Image.fromarray(pixels) for pixels in frames_of(REAL)[:2])
    first.save(tmp_path / name, lossless=True)
    assert np.array_equal(frames_of(tmp_path / name), frames_of(REAL)[:1])
    assert Clip(tmp_path / name).is_photo
    first.save(tmp_path / name, save_all=True, append_images=[second])
    assert "is an animation" in message(tfgeval.check(tmp_path / name), "unreadable")


def test_tags_that_are_not_unicode_do_no_harm(tmp_path):
    write_video(tmp_path / "a.mkv", frames_of(REAL)[:2])
    content = (tmp_path / "a.mkv").read_bytes()
    assert b"Lavf" in content
    (tmp_path / "a.mkv").write_bytes(content.replace(b"Lavf", b"\xe9\xff\xfe\xe9"))
    assert np.array_equal(frames_of(tmp_path / "a.mkv"), frames_of(REAL)[:2])


@pytest.mark.parametrize("name", ["a.mp4", "a.mpg", "a.avi", "a.ts", "frames"])
def test_reading_from_a_time_gives_the_same_frames(tmp_path, name):
    if name == "frames":
        clip = Clip(save_frames(tmp_path / name, frames_of(REAL)[:50, :16, :16]))
    else:
        clip = Clip(ffmpeg(REAL, tmp_path / name, "-an -t 2 -g 12 -vf scale=64:64"))
    late = list(clip.frames_from(1.5))
    assert [frame.time for frame in late] == pytest.approx(np.arange(37, 50) / 25)
    assert np.array_equal([frame.pixels for frame in late], frames_of(clip.path)[37:])
