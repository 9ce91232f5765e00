"""The files that users really bring, and the right outcome for each."""

import json

import numpy as np
import PIL.Image
import pytest

import tfgeval
from tests.footage import (
    DEMO,
    EXACT,
    MADE,
    OTHER,
    REAL,
    faults,
    ffmpeg,
    frames_of,
    message,
    place,
    save_frames,
    values,
)
from tfgeval import limits
from tfgeval.media.sound import RATE, read_sound
from tfgeval.media.write import write_sound, write_video

FRAMES = 110


def score(made, real=REAL, metrics="psnr", **options):
    result = tfgeval.score(made, real, metrics=metrics, **options)
    checked = tfgeval.check(made, real, **options).notices
    assert result.notices in (checked, [notice for notice in checked if notice.code != "several_faces"])
    return result


def psnr(made, real=REAL, **options):
    return score(made, real, **options).metrics["psnr"].value


def clip_of(result):
    (clip,) = result.clips.values()
    return clip


def remade(tmp_path, filters, source=REAL):
    return ffmpeg(source, tmp_path / "made.mp4", f"-vf {filters} {EXACT} -c:a copy")


def lag_ms(late, early):
    from scipy.signal import correlate

    return (np.argmax(correlate(late, early)) - len(early) + 1) * 1000 / RATE


@pytest.mark.parametrize(("kept", "expected"), [(107, []), (90, ["length_mismatch"])])
def test_a_short_output_is_scored_on_the_common_frames(tmp_path, kept, expected):
    short = remade(tmp_path, f"trim=end_frame={kept}")
    result = score(short)
    clip = clip_of(result)
    assert (clip.frames, clip.generated.frames, clip.reference.frames) == (kept, kept, FRAMES)
    assert (values(result), faults(result)) == ({"psnr": 100}, expected)
    assert (clip_of(long := score(REAL, short)).frames, faults(long)) == (kept, expected)


@pytest.mark.parametrize(
    ("filters", "shift"),
    [("trim=start_frame=1,setpts=PTS-STARTPTS", 1), ("tpad=start=3:start_mode=clone", -3)],
)
def test_a_shift_is_named_and_corrected_only_when_asked(tmp_path, filters, shift):
    result = score(made := remade(tmp_path, filters))
    assert f"--shift {shift} " in message(result, "frame_shift")
    assert result.metrics["psnr"].value < 50
    corrected = score(made, shift=shift)
    assert (values(corrected), faults(corrected)) == ({"psnr": 100}, [])
    assert f"--shift {shift} " in message(score(made, shift=shift + 1), "frame_shift")


@pytest.mark.parametrize(("step", "words"), [(1, "At 2.00 s the picture jumps"), (-1, "plays backwards")])
def test_a_restart_or_a_turn_is_found_with_its_time(tmp_path, step, words):
    half = frames_of(MADE)[:50]
    write_video(tmp_path / "made.mp4", [*half, *half[::step]])
    found = message(score(tmp_path / "made.mp4"), "frame_shift")
    assert words in found
    assert float(found.split()[1]) == pytest.approx(2, abs=0.1)


SAVED_ANOTHER_WAY = {
    "doubled rate.mp4": f"-vf fps=50 {EXACT}",
    "30 fps.mkv": f"-vf fps=30 {EXACT}",
    "full range.mp4": f"-vf scale=out_range=full -pix_fmt yuvj420p {EXACT}",
    "full range by tag.mkv": "-vf scale=out_range=pc -color_range pc -c:v ffv1",
    "untagged.mp4": f"-vf setparams=colorspace=unknown:range=unknown {EXACT}",
    "10 bits.mp4": f"-pix_fmt yuv420p10le {EXACT}",
    "444.mp4": f"-pix_fmt yuv444p {EXACT}",
    "alpha.mov": "-pix_fmt rgba -c:v qtrle",
    "b frames.avi": "-c:v libx264 -crf 1 -preset veryfast",
    "late start.ts": EXACT,
    "a b##c é %d.MP4": "-c copy -f mp4",
    "-http: x.mp4": "-c copy",
}


@pytest.fixture(scope="module", params=["demo", "real"])
def original(request, tmp_path_factory):
    source = (
        REAL if request.param == "demo" else request.getfixturevalue("data") / "methods/reference/hdtf3.mp4"
    )
    return ffmpeg(source, tmp_path_factory.mktemp("original") / "original.mp4", f"-t 0.6 {EXACT}")


@pytest.mark.parametrize("name", SAVED_ANOTHER_WAY)
def test_the_same_pictures_saved_another_way(tmp_path, original, name):
    result = score(ffmpeg(original, tmp_path / name, SAVED_ANOTHER_WAY[name]), original)
    assert result.metrics["psnr"].value > 42
    assert (clip_of(result).frames, faults(result)) == (15, [])


def test_the_same_pictures_as_a_frame_folder(tmp_path, original):
    assert (
        psnr(ffmpeg(original, tmp_path / "frames" / "%d.png", "-compression_level 0").parent, original) > 42
    )


@pytest.mark.parametrize(
    ("filters", "degrees"), [("transpose=1", 90), ("transpose=2", 270), ("hflip,vflip", 180)]
)
def test_a_rotation_tag_is_honoured(tmp_path, filters, degrees):
    import av

    upright = ffmpeg(REAL, tmp_path / "upright.mp4", f"-t 0.4 -vf crop=200:280 {EXACT}")
    with (
        av.open(remade(tmp_path, filters, upright)) as source,
        av.open(tmp_path / "tagged.mp4", "w") as target,
    ):
        stream = target.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees)
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    assert psnr(ffmpeg(tmp_path / "tagged.mp4", tmp_path / "as ffmpeg shows it.mp4", EXACT), upright) > 50
    assert psnr(tmp_path / "tagged.mp4", upright) > 50


def test_a_photo_is_turned_upright_and_sixteen_bits_are_scaled(tmp_path):
    picture = frames_of(REAL)[0, :200]
    PIL.Image.fromarray(picture).save(tmp_path / "real.png")
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(picture)).save(tmp_path / "turned.png", exif=exif)
    assert psnr(tmp_path / "turned.png", tmp_path / "real.png") == 100
    PIL.Image.fromarray(picture[..., 1]).save(tmp_path / "grey.png")
    PIL.Image.fromarray(picture[..., 1].astype(np.uint16) * 257).save(tmp_path / "deep.png")
    assert psnr(tmp_path / "deep.png", tmp_path / "grey.png") == 100


def test_grey_video_and_odd_sizes(tmp_path):
    made = ffmpeg(REAL, tmp_path / "grey.mkv", "-t 0.2 -vf format=gray,crop=201:155 -c:v ffv1")
    assert psnr(made, ffmpeg(made, tmp_path / "frames" / "%d.png").parent) > 42


def test_a_variable_rate_is_paired_by_timestamp(tmp_path):
    uneven = ffmpeg(REAL, tmp_path / "uneven.mp4", f"-vf select='mod(n\\,7)-3' -fps_mode vfr {EXACT}")
    result = score(ffmpeg(uneven, tmp_path / "even.mp4", f"-vf fps=25 {EXACT}"), uneven)
    assert (values(result), faults(result)) == ({"psnr": 100}, [])


def test_another_size_is_resized_with_a_notice(tmp_path):
    result = score(remade(tmp_path, "scale=iw*2:ih*2"))
    assert "576x576 to the reference's 288x288" in message(result, "resized")
    assert faults(result) == ["resized"]
    assert result.metrics["psnr"].value > 38


@pytest.mark.parametrize("filters", ["crop=iw/2:ih", "crop=iw-12:ih-12", "vflip"])
def test_other_framing_gives_no_pixel_metric(tmp_path, filters):
    result = score(remade(tmp_path, filters), metrics="psnr,ssim")
    assert values(result) == {"psnr": None, "ssim": None}
    assert result.metrics["psnr"].reason == message(result, "framing_mismatch")


@pytest.mark.parametrize(
    "filters", ["gblur=sigma=6", "noise=alls=40:allf=t", "eq=brightness=0.1:contrast=0.8"]
)
def test_a_bad_picture_is_scored_and_not_excused(tmp_path, filters):
    result = score(remade(tmp_path, filters))
    assert faults(result) == []
    assert result.metrics["psnr"].value < 32


@pytest.mark.parametrize("first", [0, 10, 40])
def test_a_held_frame_is_scored_though_the_real_head_sways(tmp_path, first):
    real = frames_of(OTHER)[first : first + 20]
    result = score(save_frames(tmp_path / "still", [real[0]] * 20), save_frames(tmp_path / "real", real))
    assert (faults(result), values(result)["psnr"] < 40) == (["still_picture"], True)


def test_another_take_of_the_speaker_is_no_reference_unless_the_user_insists():
    result = score(MADE, OTHER)
    assert values(result) == {"psnr": None}
    assert faults(result) in (["framing_mismatch"], ["other_speech"])
    assert psnr(MADE, OTHER, task="self-driven") < 40


def test_a_dubbed_clip_is_taken_for_cross_driven(tmp_path):
    dubbed = frames_of(REAL).copy()
    dubbed[:, 160:215, 110:180] = frames_of(OTHER)[:, 160:215, 110:180]
    write_video(tmp_path / "dubbed.mp4", dubbed, sound=read_sound(OTHER))
    result = score(tmp_path / "dubbed.mp4")
    assert values(result) == {"psnr": None}
    assert "--task cross-driven" in message(result, "other_speech")


@pytest.mark.parametrize("task", ["cross-driven", "novel-view"])
def test_other_tasks_have_no_frame_by_frame_metrics(task, need):
    need("face_mesh")
    result = score(MADE, OTHER, "psnr,lmd_mesh,face_coverage", task=task)
    assert (values(result), faults(result)) == ({"psnr": None, "lmd_mesh": None, "face_coverage": 1}, [])
    assert task in result.metrics["psnr"].reason


@pytest.mark.parametrize(("axis", "panel"), [(2, "2/2"), (2, "right"), (1, "2/2v")])
def test_panels_are_named_and_one_can_be_chosen(tmp_path, axis, panel):
    real, made = frames_of(REAL)[:12], frames_of(MADE)[:12]
    for name, frames in {"real": real, "made": made, "both": np.concatenate([real, made], axis)}.items():
        write_video(tmp_path / f"{name}.mp4", frames)
    result = score(tmp_path / "both.mp4", tmp_path / "real.mp4")
    assert values(result) == {"psnr": None}
    assert f"--panel 2/2{'v' if axis == 1 else ''}" in message(result, "panels")
    assert "panels" in faults(tfgeval.check(tmp_path / "both.mp4"))
    chosen = score(tmp_path / "both.mp4", tmp_path / "real.mp4", panel=panel)
    assert (values(chosen), faults(chosen)) == (
        values(score(tmp_path / "made.mp4", tmp_path / "real.mp4")),
        [],
    )


@pytest.mark.parametrize("matrix", ["bt601", "bt709"])
def test_an_untagged_output_takes_the_matrix_that_fits_even_after_a_fade(tmp_path, matrix):
    fade = (
        "-t 1 -vf tpad=start=10,scale=in_color_matrix=bt601:out_color_matrix={},setparams=colorspace={} "
        + EXACT
    )
    real = ffmpeg(REAL, tmp_path / "real.mp4", fade.format("bt709", "bt709"))
    made = ffmpeg(REAL, tmp_path / "made.mp4", fade.format(matrix, "unknown"))
    read = clip_of(result := score(made, real)).generated
    assert (read.matrix, read.matrix_from) == (matrix, "best fit")
    overruled = score(made, real, matrix="bt709" if matrix == "bt601" else "BT.601")
    assert clip_of(overruled).generated.matrix_from == "option"
    assert clip_of(overruled).metrics["psnr"] < clip_of(result).metrics["psnr"] - 1
    assert clip_of(score(real, made)).reference.matrix == "bt601"


def test_hdr_against_sdr_is_refused(tmp_path):
    tags = "setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc"
    with pytest.raises(tfgeval.InputError, match="is HDR"):
        score(remade(tmp_path, f"trim=end_frame=3,{tags}"))


def test_a_silent_output_borrows_its_sound(tmp_path):
    ffmpeg(MADE, tmp_path / "generated" / "a.mp4", "-an -c copy")
    real = place(REAL, tmp_path / "reference" / "a.mp4")
    assert str(real) in message(score(tmp_path, None), "audio_borrowed")
    assert "from 0.08 s" in message(score(tmp_path, None, shift=2), "audio_borrowed")
    assert clip_of(score(tmp_path, None, task="cross-driven")).sound is None
    given = place(DEMO / "audio" / "apples.wav", tmp_path / "audio" / "A.WAV")
    assert clip_of(score(tmp_path, None)).sound == str(given)


@pytest.mark.parametrize(
    ("name", "before", "arguments", "lag"),
    [
        ("a.mp4", "", "-ar 44100 -ac 2", 0),
        ("a.mkv", "", "-ar 48000 -ac 6 -c:a flac", 0),
        ("a.mp4", "-itsoffset 0.2", "", 200),
        ("a.mkv", "-itsoffset 0.2", "-c:a pcm_s16le", 200),
        ("a.mov", "-itsoffset -0.2", "", -200),
    ],
)
def test_sound_is_placed_by_its_timestamps(tmp_path, name, before, arguments, lag):
    speech = DEMO / "audio" / "apples.wav"
    made = ffmpeg(
        speech, tmp_path / name, f"-map 0:v -map 1:a -c:v copy {arguments}", f"-i '{REAL}' {before}"
    )
    assert lag_ms(read_sound(made), read_sound(speech)) == pytest.approx(lag, abs=1)


def test_a_hole_in_the_sound_stays_a_hole(tmp_path):
    speech = read_sound(DEMO / "audio" / "apples.wav")
    write_sound(tmp_path / "a.wav", speech)
    holed = read_sound(
        ffmpeg(tmp_path / "a.wav", tmp_path / "a.mka", "-af aselect='not(between(t\\,1\\,2))' -c:a pcm_s16le")
    )
    assert not holed[round(1.3 * RATE) : round(1.9 * RATE)].any()
    assert lag_ms(holed[3 * RATE :], speech[3 * RATE :]) == pytest.approx(0, abs=1)


def test_a_tiny_picture_has_psnr_and_a_reason_for_the_rest(tmp_path, need):
    need("face_mesh")
    tiny = save_frames(tmp_path / "tiny", frames_of(REAL)[:2, :8, :8])
    result = score(tiny, tiny, "psnr,ssim,psnr_face")
    assert values(result) == {"psnr": 100, "ssim": None, "psnr_face": None}
    assert "too small" in result.metrics["ssim"].reason
    assert "no face" in result.metrics["psnr_face"].reason


def test_a_small_face_in_a_short_clip_is_scored(tmp_path, need):
    need("face_mesh")
    small = remade(tmp_path, "trim=end_frame=10,scale=96:96")
    assert values(score(small, small, "lmd_mesh,face_coverage")) == {"lmd_mesh": 0, "face_coverage": 1}


def test_faceless_frames_lower_the_coverage_and_count_for_pixels(tmp_path, need):
    need("face_mesh")
    covered = remade(tmp_path, "trim=end_frame=40,drawbox=w=iw:h=ih:t=fill:enable='between(n\\,10\\,19)'")
    metrics = score(covered, metrics="psnr,psnr_face,lmd_mesh,face_coverage").metrics
    assert metrics["face_coverage"].value == 0.75
    assert [metrics[name].count for name in ("psnr", "psnr_face", "lmd_mesh")] == [40, 40, 30]


def test_of_several_faces_every_metric_takes_the_same(tmp_path, need):
    need("face_mesh")
    large = frames_of(REAL)[:6]
    small = np.zeros_like(large)
    small[:, 72:216, 72:216] = large[:, ::2, ::2]
    real = save_frames(tmp_path / "real", np.concatenate([small, large], axis=2))
    made = save_frames(tmp_path / "made", np.concatenate([small, frames_of(MADE)[:6]], axis=2))
    default, first = (score(made, real, "psnr_face,lmd_mesh", **face) for face in ({}, {"face": 1}))
    assert "Face 2 from the left" in message(default, "several_faces")
    assert values(default)["psnr_face"] < 60
    assert values(default)["lmd_mesh"] > 0.1
    assert values(first) == pytest.approx({"psnr_face": 100, "lmd_mesh": 0}, abs=0.02)
    assert first.metrics["lmd_mesh"].signature != default.metrics["lmd_mesh"].signature
    with pytest.raises(tfgeval.InputError, match="shows 2 faces"):
        score(made, real, face=3)


def test_a_frame_folder_is_read_in_numeric_order_without_its_strays(tmp_path):
    real = ffmpeg(REAL, tmp_path / "real.mp4", f"-an -vf trim=end_frame=12,setpts=N/30/TB -r 30 {EXACT}")
    folder = save_frames(tmp_path / "frames", frames_of(real))
    save_frames(folder, frames_of(real)[..., 0], "{}_depth.png")
    (folder / "3.png").rename(folder / "3.PNG")
    for stray in ("0.lms", "._4.png", "Thumbs.db", "preview.jpg"):
        (folder / stray).write_bytes(b"stray")
    result = score(folder, real)
    assert (values(result), faults(result), clip_of(result).generated.rate) == ({"psnr": 100}, [], 30)
    (folder / "5.png").unlink()
    result = score(folder, real)
    assert (values(result), clip_of(result).frames) == ({"psnr": 100}, 11)
    assert "after 4.png" in message(result, "frame_gap")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("a.mp4", "-c copy"),
        ("a.mp4", "-c copy -movflags faststart"),
        ("a.mkv", "-c copy"),
        ("a.avi", "-q:v 2"),
    ],
)
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_cut_off_clip_is_reported_and_the_others_finish(tmp_path, cli, name, arguments, share):
    whole = ffmpeg(MADE, tmp_path / "generated" / name, arguments)
    whole.write_bytes(whole.read_bytes()[: int(share * whole.stat().st_size)])
    place(MADE, tmp_path / "generated" / "b.mp4")
    for clip in "abc":
        place(REAL, tmp_path / "reference" / f"{clip}.mp4")
    status, out, _ = cli("score", tmp_path, "--metrics", "psnr", "--json")
    result = json.loads(out)
    assert (status, list(result["clips"])) == (0, ["b"])
    assert {(n["code"], n["clip"]) for n in result["notices"]} == {("unreadable", "a"), ("clip_missing", "c")}


@pytest.mark.parametrize(
    ("name", "arguments"), [("a.mp4", "-c copy"), ("a.avi", "-q:v 2"), ("a.mpg", "-q:v 2")]
)
def test_damage_in_the_middle_is_not_concealed(tmp_path, name, arguments):
    content = bytearray(ffmpeg(MADE, tmp_path / name, f"-an {arguments}").read_bytes())
    content[len(content) // 2 : len(content) // 2 + 2000] = np.random.default_rng(0).bytes(2000)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(tfgeval.InputError, match="cannot be read"):
        score(tmp_path / name)


def test_a_clip_cut_without_re_encoding_is_whole(tmp_path):
    cut = ffmpeg(REAL, tmp_path / "cut.mp4", "-c copy", before="-ss 1")
    assert values(score(cut, shift=25)) == {"psnr": 100}
    assert lag_ms(read_sound(REAL), read_sound(cut)) == pytest.approx(1000, abs=1)


def test_input_is_only_read(tmp_path):
    place(MADE, tmp_path / "run" / "generated" / "a.mp4")
    place(REAL, tmp_path / "run" / "reference" / "a.mp4")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    score(tmp_path / "run", None)
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_input_past_the_limits_is_refused(tmp_path, monkeypatch):
    PIL.Image.new("L", (limits.PICTURE_SIDE + 1, 8)).save(tmp_path / "wide.png")
    with pytest.raises(tfgeval.InputError, match="over the limit"):
        score(tmp_path / "wide.png")
    with pytest.raises(tfgeval.InputError, match="over the limit"):
        score(ffmpeg(REAL, tmp_path / "long.mkv", "-an -vf trim=end_frame=3,setpts=N*9000/TB -fps_mode vfr"))
    with (tmp_path / "run.toml").open("wb") as file:
        file.truncate(limits.TEXT_BYTES + 1)
    with pytest.raises(tfgeval.InputError, match="over the limit"):
        score(tmp_path)
    monkeypatch.setattr(limits, "CLIPS", 2)
    with pytest.raises(tfgeval.InputError, match="over 2 clips"):
        score(DEMO, None)
