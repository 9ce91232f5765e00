"""Finding clips: run folders, manifests and the generators' own folders."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tfgeval
from tests.footage import DEMO, MADE, OTHER, REAL, codes, frames_of, message, place, save_frames, values
from tfgeval import limits
from tfgeval.media.likeness import Voiceprints
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_video
from tfgeval.metrics.catalogue import catalogue
from tfgeval.protocol import load_protocol
from tfgeval.runs.discover import discover
from tfgeval.store import Store, cache_folder


def found(path, ref=None):
    return discover(path, ref, Voiceprints(Store(cache_folder())))


def pairing(run):
    return {i.name: (i.generated.path.name, i.reference and i.reference.path.name) for i in run.items}


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def test_a_run_folder_in_any_letter_case(tmp_path):
    touch(tmp_path, "Generated/A.MOV", "Generated/b/0.png", "Generated/.DS_Store", "Generated/log.txt")
    touch(tmp_path, "REFERENCE/a.mp4", "REFERENCE/b.avi", "Audio/a.flac", "Text/b.txt", "Text/b.TextGrid")
    a, b = (run := found(tmp_path)).items
    assert (pairing(run), run.notices) == ({"a": ("A.MOV", "a.mp4"), "b": ("b", "b.avi")}, [])
    assert (a.audio.path.name, a.text, b.audio, b.text.name) == ("a.flac", None, None, "b.TextGrid")


@pytest.mark.parametrize(("made", "real"), [("fake", "real"), ("Pred", "GT"), ("generated", "gt")])
def test_the_other_names_of_a_run_s_two_folders(tmp_path, made, real):
    touch(tmp_path, *(f"{side}/{clip}.mp4" for side in (made, real) for clip in "ab"))
    for run in (found(tmp_path), found(tmp_path / made, tmp_path)):
        assert [(i.generated.path.parent.name, i.reference.path.parent.name) for i in run.items] == [
            (made, real)
        ] * 2


ODD_FILES = {"pipe": lambda path: os.mkfifo(path), "loop": lambda path: path.symlink_to(path.name)}
on_posix = pytest.mark.skipif(os.name != "posix", reason="it needs named pipes and links")


@on_posix
@pytest.mark.parametrize("kind", ODD_FILES)
@pytest.mark.parametrize(
    "name", ["generated/a.mp4", "reference/a.mp4", "audio/a.wav", "text/a.txt", "generated/a/1.png"]
)
def test_what_is_no_file_costs_only_its_own_clip(tmp_path, kind, name):
    for clip in ("generated/a", "generated/b", "reference/a", "reference/b"):
        if not name.startswith(f"{clip}."):
            save_frames(tmp_path / clip, frames_of(REAL)[:1, :16, :16])
    ODD_FILES[kind](touch(tmp_path, "audio/.keep", "text/.keep") / name)
    result = tfgeval.check(tmp_path)
    assert (list(result.clips), codes(result)) == (["b"], ["unreadable"])
    assert str(tmp_path / name) in message(result, "unreadable")


@on_posix
@pytest.mark.parametrize("kind", ODD_FILES)
@pytest.mark.parametrize("name", ["run.toml", "timing.json", "manifest.csv", "reference", "ngp_ep1.mp4"])
def test_what_is_no_file_in_the_run_s_own_places_is_named(tmp_path, kind, name):
    ODD_FILES[kind](touch(tmp_path, "a.mp4") / name)
    for start in (tmp_path, tmp_path / name):
        with pytest.raises(tfgeval.InputError, match=name):
            found(start)


def test_the_home_of_nobody_does_not_exist():
    with pytest.raises(tfgeval.InputError, match="does not exist"):
        found(Path("~nouser/run"))


def test_check_applies_the_transcript_s_limit(tmp_path):
    os.truncate(touch(tmp_path, "generated/a.mp4", "text/a.txt") / "text/a.txt", limits.TEXT_BYTES + 1)
    with pytest.raises(tfgeval.InputError, match=r"a\.txt holds 16 MB, over the limit"):
        tfgeval.check(tmp_path)


def test_accents_match_however_they_are_encoded(tmp_path):
    touch(tmp_path, "generated/e\u0301.mp4", "generated/x.mp4", "reference/\u00e9.mp4", "reference/x.mp4")
    assert found(tmp_path).notices == []


def test_a_name_that_is_not_unicode_gives_valid_json(tmp_path):
    place(MADE, tmp_path / os.fsdecode(b"caf\xe9.mp4"))
    result = tfgeval.score(tmp_path, REAL, metrics="psnr")
    result.save(tmp_path / "result.json")
    assert tfgeval.load_result(tmp_path / "result.json") == result


def test_unmatched_and_ambiguous_clips_are_reported(tmp_path):
    touch(tmp_path, *(f"generated/{name}" for name in ("a.mp4", "a.avi", "b.mp4", "c.mp4", "clip10.mp4")))
    touch(tmp_path, *(f"reference/{name}.mp4" for name in ("a", "b", "clip1")))
    assert {(notice.code, notice.clip) for notice in found(tmp_path).notices} == {
        ("ambiguous_clip", "a"),
        ("reference_missing", "c"),
        ("reference_missing", "clip10"),
        ("clip_missing", "clip1"),
    }


def test_one_file_finds_its_reference_in_a_folder_without_missing_the_rest():
    run = found(MADE, DEMO)
    assert (pairing(run), run.notices) == ({"apples": ("apples.mp4", "apples.mp4")}, [])
    assert run.items[0].text == DEMO / "text" / "apples.txt"


def test_pictures_are_frames_only_when_numbered_as_frames(tmp_path):
    assert list(pairing(found(touch(tmp_path / "a", "I03.bmp", "I08.bmp")))) == ["I03", "I08"]
    assert list(pairing(found(touch(tmp_path / "b", "1.png", "2.png")))) == ["b"]
    assert list(pairing(found(touch(tmp_path / "c", "generated/1.png", "generated/2.png")))) == ["1", "2"]
    frames = [f"{side}/{number}.jpg" for side in ("generated", "reference") for number in range(9)]
    assert pairing(found(touch(tmp_path / "d", *frames))) == {"generated": ("generated", "reference")}


def test_one_photo_serves_all_clips_and_gives_no_frame_metrics(tmp_path):
    photo = save_frames(tmp_path, frames_of(REAL)[:1]) / "0.png"
    result = tfgeval.score(DEMO / "generated", photo, metrics="psnr")
    assert (len(result.clips), values(result), codes(result)) == (3, {"psnr": None}, ["task_found"])
    assert (result.task, "is a photo" in message(result, "task_found")) == ("one-shot", True)
    insisted = tfgeval.score(DEMO / "generated", photo, metrics="psnr", task="self-driven")
    assert "one photo" in insisted.metrics["psnr"].reason


def test_a_photo_stands_in_where_there_is_no_real_video(tmp_path):
    touch(tmp_path, "generated/a.mp4", "generated/b.mp4")
    touch(tmp_path / "reference", "a.mp4", "a.png", "B.jpg", "cover.png")
    run = found(tmp_path)
    assert (pairing(run), run.notices) == ({"a": ("a.mp4", "a.mp4"), "B": ("b.mp4", "B.jpg")}, [])
    rows = "generated/a.mp4,reference/a.mp4,reference/a.png\ngenerated/b.mp4,,reference/B.jpg"
    (tmp_path / "manifest.csv").write_text(f"generated,reference,photo\n{rows}")
    assert list(pairing(found(tmp_path)).values()) == list(pairing(run).values())[::-1]


PLAIN = "clip,generated,reference,group\none,out/a.mp4,real/x.mp4,left\ntwo,out/b.mp4,real/y.mp4,right\n"
SPREADSHEET = (
    "Test set, v2\r\n\r\nGroup;Clip;Generated;Reference;\r\nleft;one;out\\a.mp4; real/x.mp4 ;\r\n;;;;\r\n"
    'right;two;"out/b.mp4";real/y.mp4;\r\n'
)
ALIASES = PLAIN.replace("clip,generated,reference", "name,output,GT").replace(",", "\t").replace("\n", "\r")
MANIFESTS = {
    "plain": PLAIN.encode(),
    "spreadsheet": SPREADSHEET.encode("utf-16"),
    "aliases": ALIASES.encode("utf-8-sig"),
}


@pytest.fixture
def described(tmp_path):
    for name, source in {"out/a": MADE, "real/x": REAL, "out/b": OTHER, "real/y": OTHER}.items():
        place(source, tmp_path / f"{name}.mp4")
    return tmp_path / "manifest.csv"


@pytest.mark.parametrize("form", MANIFESTS)
def test_a_manifest_as_people_save_it(described, form):
    described.write_bytes(MANIFESTS[form])
    result = tfgeval.score(described.parent, metrics="psnr")
    assert (list(result.clips), codes(result)) == (["one", "two"], ["copy_of_reference"])
    assert result.groups["right"]["psnr"].value == 100
    assert result.groups["left"]["psnr"].value == pytest.approx(result.clips["one"].metrics["psnr"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("clip,reference\na,real/x.mp4", "no column generated"),
        ("generated,reference\nout/a.mp4,real/z.mp4", "line 2: the reference file"),
        ("generated\nout/a.mp4\nout/a.mp4", "listed twice"),
        ("generated,yaw\nout/a.mp4,left", "not a number"),
        ("generated\nout/a.mp4,real/x.mp4", "more cells than columns"),
    ],
)
def test_a_wrong_manifest_names_the_fault(described, text, words):
    described.write_text(text)
    with pytest.raises(tfgeval.InputError, match=words):
        found(described)


def test_a_manifest_reports_a_missing_output_and_a_misspelt_column(described):
    described.write_text("generated,refrence,yaw,pitch\nout/a.mp4,real/x.mp4,-30,0\nout/c.mp4,real/y.mp4,0,0")
    run = found(described)
    assert (codes(run), run.items[0].group) == (["clip_missing", "unused_columns"], "yaw -30, pitch 0")


def test_groups_that_differ_in_letter_case_are_one(described):
    described.write_text("clip,generated,group\na,out/a.mp4,STUDIO\nb,out/b.mp4,studio\nc,out/b.mp4,studio")
    assert [item.group for item in found(described).items] == ["studio"] * 3


def test_angles_in_names_make_groups(tmp_path):
    run = found(touch(tmp_path, "may_yaw-30_pitch10.mp4", "may_Yaw_15.mp4", "yawn3.mp4"))
    assert [item.group for item in run.items] == ["yaw 15", "yaw -30, pitch 10", None]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A NeRF system's checkout, whose test split is the last 20 of 60 frames."""
    root = tmp_path_factory.mktemp("checkout")
    for name in ("may", "obama"):
        data = root / "data" / name
        save_frames(data / "gt_imgs", frames_of(REAL if name == "obama" else OTHER)[:60], "{}.jpg")
        place(DEMO / "audio" / "apples.wav", data / "aud.wav")
        for split, ids in {"train": range(40), "val": range(40, 60)}.items():
            frames = [{"img_id": i, "aud_id": i, "transform_matrix": np.eye(4).tolist()} for i in ids]
            (data / f"transforms_{split}.json").write_text(
                json.dumps({"focal_len": 1200.0, "frames": frames})
            )
    return root


@pytest.mark.parametrize("given", ["", "results", "results/ngp_ep0010.mp4"])
def test_nerf_systems(checkout, given):
    results = checkout / "model" / "trial_obama_torso" / "results"
    write_video(results / "ngp_ep0010.mp4", frames_of(REAL)[40:60])
    touch(results, "ngp_ep0009.mp4", "ngp_ep0010_depth.mp4")
    result = tfgeval.score(results.parent / given, metrics="psnr")
    assert (result.name, list(result.clips), result.clips["obama"].frames) == (
        "trial_obama_torso",
        ["obama"],
        20,
    )
    assert result.metrics["psnr"].value > 42
    assert "aud.wav, from 1.60 s" in message(result, "audio_borrowed")
    assert ("several_epochs" in codes(result)) == (not given.endswith(".mp4"))


def test_a_nerf_workspace_elsewhere_takes_its_data_from_ref(checkout, tmp_path):
    write_video(tmp_path / "results" / "ngp_ep0001.mp4", frames_of(REAL)[:40])
    assert "--ref data/<id>" in message(found(tmp_path), "reference_missing")
    for ref in ("data/obama", "data/obama/gt_imgs"):
        assert tfgeval.score(tmp_path, checkout / ref, metrics="psnr").metrics["psnr"].value > 42


@pytest.mark.parametrize(
    ("name", "frames", "sound"),
    [
        *[("results/ngp_ep0001.mp4", frames, None) for frames in (19, 21, 50)],
        ("results/ngp_ep0001_audio.mp4", 20, OTHER),
        ("train/ours_None/renders/out.mp4", 20, None),
    ],
)
def test_a_nerf_driven_by_other_speech_never_gets_the_data_set_s_sound(
    checkout, tmp_path, name, frames, sound
):
    write_video(tmp_path / name, frames_of(REAL)[:frames], sound=sound and read_sound(sound))
    result = tfgeval.score(tmp_path, checkout / "data/obama", metrics="psnr")
    assert (result.task, values(result)) == ("cross-driven", {"psnr": None})
    assert not str(result.clips["obama"].sound).endswith("aud.wav")


@pytest.mark.parametrize("pictures", ["gt_imgs", "ori_imgs"])
def test_one_frame_tells_whether_synctalk_drew_a_portrait(checkout, tmp_path, pictures):
    data = shutil.copytree(checkout / "data/obama", tmp_path / "data/obama")
    frames = {name: frames_of(REAL)[40:60].copy() for name in ("gt_imgs", "ori_imgs")}
    frames["ori_imgs"][:, :, :30] //= 2
    save_frames(data / "ori_imgs", frames["ori_imgs"], "{}.jpg", first=40)
    write_video(tmp_path / "trial/results/ngp_ep0001.mp4", frames[pictures])
    assert found(tmp_path / "trial").items[0].reference.path == data / pictures


def test_talking_gaussian(checkout, tmp_path):
    output = tmp_path / "test" / "ours_None"
    for side in ("renders", "gt"):
        write_video(output / side / "out.mp4", frames_of(MADE)[40:60])
    touch(output, "renders/out_face.mp4", "renders/out_mouth.mp4")
    for start in (tmp_path, output, output / "renders", output / "renders" / "out.mp4"):
        assert values(result := tfgeval.score(start, metrics="psnr")) == {"psnr": 100}
        assert codes(result) == ["copy_of_reference"]
    (tmp_path / "cfg_args").write_text(f"Namespace(sh_degree=2, source_path='{checkout / 'data/obama'}')")
    result = tfgeval.score(tmp_path, metrics="psnr")
    assert values(result) == {"psnr": 100}
    assert "aud.wav, from 1.60 s" in message(result, "audio_borrowed")


@pytest.mark.parametrize("start", ["", "results", "results/v15", "results/v15/avatars"])
def test_musetalk_in_real_time(tmp_path, start):
    files = ("vid_output/audio_0.mp4", "temp.mp4", "full_imgs/00000000.png")
    touch(tmp_path / "results/v15/avatars", *(f"{name}/{file}" for name in ("sun", "yong") for file in files))
    run = found(tmp_path / start, touch(tmp_path / "data/video", "sun.mp4", "yong.mp4"))
    assert pairing(run) == {"sun": ("audio_0.mp4", "sun.mp4"), "yong": ("audio_0.mp4", "yong.mp4")}


@pytest.mark.parametrize(("folder", "start"), [("v15", "results"), ("test/v15", "results"), ("test/v15", "")])
def test_musetalk(tmp_path, folder, start):
    outputs = ("sun_sun.mp4", "sun_set_my_voice.mp4", "007_007.mp4", "temp_sun_sun.mp4", "sun/00000000.png")
    touch(tmp_path / "results" / folder, *outputs)
    run = found(tmp_path / start, touch(tmp_path / "video", "sun.mp4", "sun_set.mp4", "007.mp4"))
    assert pairing(run) == {
        "007": ("007_007.mp4", "007.mp4"),
        "sun": ("sun_sun.mp4", "sun.mp4"),
        "sun_set": ("sun_set_my_voice.mp4", "sun_set.mp4"),
    }


@pytest.mark.parametrize("names", [("2024_03_09_10.15.01", "2024_03_09_10.17.45"), ("0", "1")])
def test_sadtalker_s_and_wav2lip_s_batches_are_matched_by_sound(tmp_path, names):
    for name, clip in zip(names, ("paper", "apples"), strict=True):
        place(DEMO / "generated" / f"{clip}.mp4", tmp_path / "results" / f"{name}.mp4")
    touch(tmp_path, "docs/logo.png")
    for start in (tmp_path, tmp_path / "results"):
        run = found(start, DEMO / "reference")
        assert pairing(run) == {
            "paper": (f"{names[0]}.mp4", "paper.mp4"),
            "apples": (f"{names[1]}.mp4", "apples.mp4"),
        }
        assert [notice.clip for notice in run.notices if notice.code == "clip_missing"] == ["boats"]


@pytest.mark.parametrize("output", ["results/result_voice.mp4", "video_out.mp4", ".cache/output.mp4"])
def test_wav2lip_latentsync_and_hallo_checkouts(tmp_path, output):
    touch(tmp_path, "assets/framework.png")
    place(MADE, tmp_path / output)
    assert [item.generated.path for item in found(tmp_path, REAL).items] == [tmp_path / output]
    assert [item.reference.path for item in found(tmp_path, DEMO / "reference").items] == [REAL]


def test_run_toml_sets_name_task_protocol_and_options(tmp_path):
    place(MADE, tmp_path / "generated" / "a.mp4")
    place(REAL, tmp_path / "reference" / "a.mp4")
    (tmp_path / "mine.toml").write_text('metrics = ["PSNR"]\n[options]\nshift = 5\nmatrix = "bt709"')
    (tmp_path / "run.toml").write_text('Name = "ours"\nprotocol = "mine.toml"\n[overrides]\nshift = 2')
    result = tfgeval.score(tmp_path)
    assert (result.name, result.protocol.name, list(result.metrics)) == ("ours", "mine", ["psnr"])
    assert [result.protocol.options[key] for key in ("shift", "matrix")] == [2, "bt709"]
    assert tfgeval.score(tmp_path, shift=0).protocol.options["shift"] == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('taks = "novel-view"', "Did you mean 'task'"),
        ('task = "dubbing"', "'self-driven'"),
        ("[options]\nshfit = 1", "Did you mean 'shift'"),
        ('[options]\naligner = "mfa"', "never starts a program"),
        ("name = ours", "not valid TOML"),
    ],
)
def test_a_wrong_run_toml_names_the_fault(tmp_path, text, words):
    (touch(tmp_path, "a.mp4") / "run.toml").write_text(text)
    with pytest.raises(tfgeval.InputError, match=f"run.toml.*{words}"):
        tfgeval.score(tmp_path)


SEEDS = {
    "manifest.csv": MANIFESTS["plain"],
    "run.toml": b'name = "a"\ntask = "self-driven"\n[options]\nshift = 1\npanel = "1/2"\n',
    "protocol.toml": b'metrics = ["psnr"]\nversion = 1\n[fallbacks]\nfid = "fid_tv"\n[options]\nfps = 25\n',
    "timing.json": b'{"fps": 22.5, "latency": {"median_ms": 45}, "train_time": "1.8 h", "hardware": "x"}',
}
SPLICES = st.lists(
    st.tuples(
        st.integers(0, 99),
        st.integers(0, 9),
        st.binary(max_size=4) | st.sampled_from([b'"', b"\n", b"[", b","]),
    ),
    max_size=4,
)


@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(SPLICES)
def test_mangled_files_end_in_a_value_or_a_message_that_names_them(described, name, splices):
    content, path = bytearray(SEEDS[name]), described.with_name(name)
    for start, length, new in splices:
        content[start : start + length] = new
    path.write_bytes(content)
    read = {
        "protocol.toml": lambda: load_protocol(path, path.parent),
        "timing.json": lambda: [
            catalogue()[metric].measure(path) for metric in ("fps", "latency", "train_time")
        ],
    }.get(name, lambda: found(path.parent))
    try:
        outcome = read() and name
    except (tfgeval.InputError, tfgeval.Unmeasurable) as error:
        outcome = str(error)
    assert name in outcome
