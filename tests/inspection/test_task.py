"""Telling a one-shot run from a self-driven one."""

import numpy as np
import pytest

import tfgeval
from tests.footage import DEMO, MADE, OTHER, REAL, codes, ffmpeg, frames_of, message, place, values
from tfgeval.features.base import GENERATED, Feature
from tfgeval.features.facts import SAME_FRAMES, SAME_FRAMING, SAME_SPEECH, Fact
from tfgeval.inspection import thumbnails
from tfgeval.media.clip import Clip
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_video
from tfgeval.metrics.base import Metric, Rows

THIRD = DEMO / "generated" / "paper.mp4"


class Needs(Feature[np.ndarray]):
    id = "needs"
    fact: str

    def requires(self):
        return (Fact(self.fact),)

    def compute(self, runtime):
        return np.ones(1)


def small(source):
    return frames_of(source)[:100, ::3, ::3]


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """All to the real clip's sound. `own` has the motion of another take."""
    folder, real = tmp_path_factory.mktemp("clips"), small(REAL)
    pictures = {"real": real, "follows": small(MADE), "own": small(THIRD), "frozen": real[[0] * 100]}
    pictures |= {"own crop": small(THIRD)[:, 8:88, 20:76], "crop": small(MADE)[:, 8:88, 20:76]}
    for name, frames in pictures.items():
        write_video(folder / f"{name}.mp4", frames, sound=read_sound(REAL, seconds=4))
    return {name: folder / f"{name}.mp4" for name in pictures}


def run_of(folder, clips, *kinds):
    for number, kind in enumerate(kinds):
        place(clips[kind], folder / "generated" / f"{number}.mp4")
        place(clips["real"], folder / "reference" / f"{number}.mp4")
    return folder


@pytest.mark.parametrize(
    ("kind", "task", "expected"),
    [
        ("follows", "self-driven", []),
        ("crop", "self-driven", ["framing_mismatch"]),
        ("own", "one-shot", ["task_found"]),
        ("own crop", "one-shot", ["task_found"]),
        ("frozen", "one-shot", ["still_picture", "task_found"]),
    ],
)
def test_the_task_is_found_from_the_motion(clips, kind, task, expected):
    result = tfgeval.score(clips[kind], clips["real"], metrics="psnr")
    assert (result.task, codes(result)) == (task, expected)
    assert (values(result)["psnr"] is not None) == (kind == "follows")
    assert tfgeval.check(clips[kind], clips["real"]).notices == result.notices


def test_insisting_compares_the_frames_without_advice_to_shift(clips):
    result = tfgeval.score(clips["own"], clips["real"], metrics="psnr", task="self-driven")
    assert (result.task, codes(result)) == ("self-driven", [])
    assert 10 < values(result)["psnr"] < 30


def test_a_silent_one_shot_clip_borrows_the_real_sound_and_keeps_what_rests_on_the_speech(clips, tmp_path):
    write_video(tmp_path / "a.mp4", small(THIRD))
    facts = {"speech": SAME_SPEECH, "sets": SAME_FRAMING, "frames": SAME_FRAMES}
    metrics = [
        Metric(
            name=name,
            summary=name,
            direction="none",
            inputs=(Needs(fact.name),),
            measure=lambda one: Rows(one, one),
        )
        for name, fact in facts.items()
    ]
    result = tfgeval.score(tmp_path / "a.mp4", clips["real"], metrics=metrics)
    assert (result.task, result.clips["a"].sound) == ("one-shot", clips["real"].as_posix())
    assert values(result) == {"speech": 1, "sets": 1, "frames": None}


def test_a_photo_saved_as_a_video_is_no_yardstick(clips):
    motion = Metric(
        name="frames",
        summary="",
        direction="reference",
        inputs=(thumbnails.Thumbnails(GENERATED),),
        measure=lambda found: Rows(found.time, found.value[:, 0, 0].astype(float)),
        beside_reference=True,
    )
    result = tfgeval.score(clips["follows"], clips["frozen"], metrics=[motion])
    assert (result.task, codes(result)) == ("one-shot", ["still_reference", "task_found"])
    assert result.metrics["frames"].reference is None
    assert tfgeval.score(clips["own"], clips["real"], metrics=[motion]).metrics["frames"].reference > 0


def test_other_speech_is_no_one_shot_run_and_is_noticed_in_one():
    assert tfgeval.check(MADE, OTHER).task == "self-driven"
    assert codes(tfgeval.check(MADE, OTHER, task="one-shot")) == ["other_speech"]


def test_a_silent_part_of_a_longer_reference_is_shifted_not_one_shot(tmp_path):
    write_video(tmp_path / "real.mp4", [*small(THIRD), *small(REAL)])
    write_video(tmp_path / "made.mp4", small(MADE))
    result = tfgeval.check(tmp_path / "made.mp4", tmp_path / "real.mp4")
    assert (result.task, "--shift 100 " in message(result, "frame_shift")) == ("self-driven", True)


@pytest.mark.parametrize(
    ("kinds", "task", "odd"),
    [
        (("own", "follows", "own"), "one-shot", "1"),
        (("own", "follows", "follows"), "self-driven", "0"),
        (("follows", "own"), "self-driven", "1"),
    ],
)
def test_a_mixed_run_takes_the_task_of_most_clips_and_names_the_rest(clips, tmp_path, kinds, task, odd):
    result = tfgeval.score(run_of(tmp_path, clips, *kinds), metrics="psnr")
    assert result.task == task
    assert [notice.clip for notice in result.notices if notice.code == "mixed_tasks"] == [odd]
    assert all((clip.metrics["psnr"] is None) == (task == "one-shot") for clip in result.clips.values())
    assert tfgeval.score(tmp_path, metrics="psnr", cache=False) == result


def test_a_long_clip_s_coarser_thumbnails_show_the_same(clips, tmp_path, monkeypatch):
    write_video(tmp_path / "zoomed.mp4", small(MADE)[:, 2:-2, 2:-2])
    write_video(tmp_path / "late.mp4", small(MADE)[1:])
    made = [clips[kind] for kind in ("follows", "frozen", "real")] + sorted(tmp_path.iterdir())
    monkeypatch.setattr(thumbnails, "LONG_FRAMES", 10)
    found = [codes(tfgeval.check(clip, clips["real"], task="self-driven", cache=False)) for clip in made]
    assert found == [
        [],
        ["still_picture"],
        ["copy_of_reference"],
        ["audio_borrowed", "frame_shift"],
        ["audio_borrowed", "framing_mismatch", "resized"],
    ]


def test_finding_the_task_reads_a_second_of_two_clips(clips, tmp_path, monkeypatch):
    read, frames = [], Clip.frames

    def counted(clip, view=None):
        for frame in frames(clip, view):
            read.append(clip.path.parent.name)
            yield frame

    for number in range(6):
        write_video(tmp_path / f"generated/{number}.mp4", small(MADE)[number:][:60, ::2, ::2])
        write_video(tmp_path / f"reference/{number}.mp4", small(REAL)[number:][:60, ::2, ::2])
    monkeypatch.setattr(Clip, "frames", counted)
    assert tfgeval.score(tmp_path, metrics="psnr", cache=False).task == "self-driven"
    assert read.count("generated") == 6 * 60 + 2 * 25


@pytest.mark.parametrize(("source", "task"), [(MADE, "self-driven"), (THIRD, "one-shot")])
def test_clips_in_memory(source, task):
    evaluator = tfgeval.Evaluator(metrics=["psnr"])
    evaluator.update(small(source), reference=small(REAL))
    assert evaluator.compute().task == task


DAMAGE = {
    "black frames": lambda frames, rng: frames * (np.arange(100) // 10 != 1)[:, None, None, None],
    "flicker": lambda frames, rng: frames + rng.normal(0, 15, (100, 1, 1, 1)),
    "grain": lambda frames, rng: frames + rng.normal(0, 20, frames.shape),
    "half the rate": lambda frames, rng: frames[::2].repeat(2, axis=0),
    "frozen from halfway": lambda frames, rng: frames[np.arange(100).clip(0, 50)],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_does_not_excuse_a_system_from_the_frame_metrics(damage):
    made = DAMAGE[damage](small(MADE), np.random.default_rng(0)).clip(0, 255).astype(np.uint8)
    evaluator = tfgeval.Evaluator(metrics=["psnr"])
    evaluator.update(made, reference=small(REAL))
    assert evaluator.compute().metrics["psnr"].count == 100


def test_noise_and_blank_pictures_are_scored_frame_by_frame():
    noise = np.random.default_rng(0).integers(0, 256, (2, 30, 96, 96, 3), np.uint8)
    for made, real in (noise, (noise[0] * 0, small(REAL)[:30])):
        evaluator = tfgeval.Evaluator(metrics=["psnr"])
        evaluator.update(made, reference=real)
        assert values(evaluator.compute())["psnr"] < 10


@pytest.mark.parametrize("tempo", [0.985, 1.04])
def test_sound_at_another_tempo_is_the_same_speech(tmp_path, tempo):
    def joined(side):
        takes = [DEMO / side / f"{name}.mp4" for name in ("apples", "boats", "paper")]
        sound = np.concatenate([read_sound(take, seconds=4) for take in takes])
        write_video(tmp_path / f"{side}.mp4", np.concatenate([small(take) for take in takes]), sound=sound)
        return tmp_path / f"{side}.mp4"

    made = ffmpeg(joined("generated"), tmp_path / "paced.mp4", f"-c:v copy -af atempo={tempo}")
    result = tfgeval.score(made, joined("reference"), metrics="psnr")
    assert (codes(result), values(result)["psnr"] > 25) == ([], True)


@pytest.mark.parametrize(
    ("made", "real"),
    [
        ("one_shot/hallo/photo2.mp4", "one_shot/hallo2/photo2.mp4"),
        ("votes/wav2lip/spanish.mp4", "votes/reference"),
    ],
)
def test_real_one_shot_systems(data, made, real):
    result = tfgeval.check(data / made, data / real)
    assert (result.task, codes(result)) == ("one-shot", ["task_found"])
