import json
import shutil
from collections import Counter
from itertools import chain
from random import Random

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfgeval.cli.main import main
from tfgeval.media.clip import Clip
from tfgeval.media.sound import RATE, read_sound
from tfgeval.media.write import write_video
from tfgeval.ratings.study.design import Design, raters_per_round, schedules
from tfgeval.ratings.study.key import read_key

SYSTEMS = {
    "ours": (200, (48, 32), 25, 0.5),
    "baseline": (120, (96, 64), 30, 0.05),
    "real": (60, (32, 32), 25, 0.2),
}
"""Each system's grey, size, rate and loudness. The first is best."""
CLIPS = ["anna", "boris"]
FLASH = 0.4
MARKUP = "</script><img src=x onerror=alert(1)>"


@given(st.integers(2, 7), st.integers(1, 5), st.integers(1, 30), st.integers(0, 3), st.integers())
def test_sides_and_order_are_balanced(systems, clips, most, checks, seed):
    design = Design("pairs", list("abcdefg"[:systems]), list("vwxyz"[:clips]), most, checks)
    planned = schedules(design, Random(seed))
    plain = [[trial for trial in schedule if not trial[1].expected] for schedule in planned]
    for schedule, trials in zip(planned, plain, strict=True):
        assert len(schedule) - checks == len(trials) <= most
        assert not schedule[0][1].expected
        for names in (lambda one, other: one.system, lambda one, other: (one.system, other.system)):
            first, second = Counter(names(*t) for t in trials), Counter(names(*t[::-1]) for t in trials)
            assert all(abs(first[name] - second[name]) <= 1 for name in first + second)
    assert plain[1] == [trial[::-1] for trial in plain[0][::-1]]
    seen = Counter(chain.from_iterable(plain[: 2 * raters_per_round(design)]))
    assert (len(seen), set(seen.values())) == (clips * systems * (systems - 1), {1})


def test_a_rater_scores_all_versions_of_a_clip_and_pairs_can_be_limited():
    for schedule in schedules(Design("scores", "abc", "vwxyz", 7, 0), Random(0)):
        assert set(Counter(video.clip for (video,) in schedule).values()) == {3}
        assert len(schedule) <= 7
    first, *_ = schedules(Design("pairs", "abc", "v", 9, 0, against="b"), Random(0))
    assert sorted("".join(sorted(video.system for video in trial)) for trial in first) == ["ab", "bc"]


def write_clip(path, grey, size, rate, loudness, seconds=1.0):
    """A flash and a beep start together."""
    frames = np.full((round(seconds * rate), *size[::-1], 3), grey, np.uint8)
    frames[round(FLASH * rate) :][:2] = 255
    time = np.arange(round(seconds * RATE)) / RATE
    sound = loudness * np.sin(3000 * time) * (time >= FLASH)
    write_video(path, frames, rate, sound if loudness else None)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for system, making in SYSTEMS.items():
        for clip in CLIPS:
            write_clip(folder / system / f"{clip}.mp4", *making, seconds=1.2 if system == "real" else 1)
    return [folder / system for system in SYSTEMS]


@pytest.fixture(scope="module")
def study(runs, tmp_path_factory):
    """The raters' folder and the key."""
    folder = tmp_path_factory.mktemp("made") / "study"
    questions = ["--question", "lip sync", "--question", f"upside down={MARKUP}"]
    with pytest.raises(SystemExit, match="0"):
        main(["study", *map(str, runs), "-o", str(folder), "--seed", "1", *questions])
    return folder, folder.with_name("study.key.json")


def test_raters_get_no_name(study):
    files = [path for path in study[0].rglob("*") if path.is_file()]
    everything = b"".join(path.name.encode() + path.read_bytes() for path in files).lower()
    assert len(files) == 4 + len(SYSTEMS) * len(CLIPS) + 2
    assert [name for name in ["ours", "baseline", "reference", *CLIPS] if name.encode() in everything] == []


def test_videos_are_alike_in_step_and_what_the_key_says(study):
    folder, forms = study[0] / "videos", set()
    for name, video in read_key(study[1]).videos.items():
        frames, sound = list(Clip(folder / f"{name}.mp4").frames()), read_sound(folder / f"{name}.mp4")
        with av.open(folder / f"{name}.mp4") as file:
            codecs = tuple(stream.codec_context.name for stream in file.streams)
        forms.add((codecs, len(frames), frames[0].pixels.shape, len(sound), round(float(sound.std()), 2)))
        assert frames[0].pixels[170, 256, 0] == pytest.approx(SYSTEMS[video.system][0], abs=2)
        flash = next(frame.time for frame in frames[20:] if frame.pixels[0, 256, 0] > 240)
        assert (flash, np.argmax(abs(sound) > 0.05) / RATE) == pytest.approx((FLASH, FLASH), abs=0.005)
        assert (frames[-1].pixels[170, 200:300].std() > 20) == bool(video.expected)
    assert [form[:3] for form in forms] == [(("h264", "aac"), 60, (342, 512, 3))]


def test_what_would_spoil_a_study_is_refused_before_anything_is_written(cli, runs, study, tmp_path):
    for clip in CLIPS:
        write_clip(tmp_path / "mute" / f"{clip}.mp4", 9, (32, 32), 25, 0)
        write_clip(tmp_path / "stump" / f"{clip}.mp4", 9, (32, 32), 25, 0.1, seconds=0.6)
    new = ["-o", tmp_path / "new"]
    for arguments, words in [
        ([*runs, "-o", runs[0]], "not a new or empty folder"),
        ([*runs, *new, "--key", study[1]], "its study's answers need it"),
        ([*runs, *new, "--key", tmp_path / "new" / "key.json"], "would go to the raters"),
        ([runs[0], *new], "two systems"),
        ([runs[0], runs[0], *new], "SYSTEM=PATH"),
        ([*runs, *new, "--against", "our"], "Did you mean 'ours'"),
        ([runs[0], tmp_path / "mute", *new], "has no sound"),
        ([runs[0], tmp_path / "stump", *new], "too short"),
        ([runs[0], runs[1] / "anna.mp4", runs[1] / "boris.mp4", *new], "No clip is in all the runs"),
    ]:
        status, _, err = cli("study", *arguments)
        assert status == 2 and words in err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mute", "stump"]


class Rater:
    """Goes through the page on a phone. `judge` turns the videos on show into an answer to each question."""

    def __init__(self, browser, study, number, judge):
        self.key, self.judge, self.trouble = read_key(study[1]), judge, []
        self.page = browser.new_context(offline=True, viewport={"width": 360, "height": 640}).new_page()
        self.page.on("pageerror", lambda error: self.trouble.append(error))
        self.page.on("console", lambda said: said.type == "error" and self.trouble.append(said.text))
        self.page.on("request", lambda sent: sent.url.startswith("file:") or self.trouble.append(sent.url))
        self.page.goto(f"{(study[0] / 'index.html').as_uri()}?rater={number}")
        self.page.click("#start")

    def answer(self):
        shown = []
        for player in self.page.locator(".player").all():
            assert self.page.locator("#answers input").first.is_disabled()
            name = player.locator("video").evaluate("video => (video.playbackRate = 16, video.src)")
            shown.append(self.key.videos[name.rpartition("/")[2].removesuffix(".mp4")])
            player.locator("button").click()
            self.page.wait_for_selector(f".player.watched:nth-child({len(shown)})", state="attached")
        for number, answer in enumerate(self.judge(shown)):
            assert self.page.is_disabled("#next")
            self.page.click(f"label:has([name=question{number}][value='{answer}'])")
        assert self.page.evaluate("document.documentElement.scrollWidth") == 360
        self.page.click("#next")

    def finish(self, folder):
        while self.page.is_visible("#trial"):
            self.answer()
        with self.page.expect_download() as saved:
            self.page.click("#save")
        saved.value.save_as(folder / saved.value.suggested_filename)
        assert self.trouble == []
        self.page.context.close()


def careful(shown):
    """Prefers the brighter video on the first question and the darker on the second."""
    if told := shown[-1].expected:
        return told, told
    greys = [SYSTEMS[video.system][0] for video in shown]
    return "AB"[np.argmax(greys)], "AB"[np.argmin(greys)]


def test_three_raters_take_the_study_and_their_answers_come_back(browser, cli, study, tmp_path):
    first = Rater(browser, study, 1, careful)
    first.answer()
    first.page.reload()
    assert first.page.inner_text("#step") == "Step 2 of 8"
    assert first.page.locator("legend").all_inner_texts()[1] == MARKUP
    first.finish(tmp_path)
    Rater(browser, study, 2, careful).finish(tmp_path)
    Rater(browser, study, 3, lambda shown: "AA").finish(tmp_path)
    shutil.copy(next(tmp_path.glob("*r1-*")), tmp_path / "sent again.csv")

    found = json.loads(cli("ratings", tmp_path, "--key", study[1], "--json")[1])
    shares = {
        each["question"]: [(s["system"], s["value"]) for s in each["shares"]] for each in found["questions"]
    }
    assert shares == {
        "lip sync": [("ours", 100), ("baseline", 50), ("real", 0)],
        "upside down": [("real", 100), ("baseline", 50), ("ours", 0)],
    }
    assert {(one["wins"], one["losses"], one["raters"]) for one in found["questions"][0]["preferences"]} == {
        (4, 0, 2)
    }
    assert [(one["rater"][:3], one["failed"], one["left_out"]) for one in found["flagged"]] == [
        ("r3-", 1, True)
    ]
    assert [notice["code"] for notice in found["notices"]] == ["sent_twice"]

    assert "--key" in cli("ratings", tmp_path)[2]
    other = tmp_path / "other.json"
    other.write_text(study[1].read_text().replace(first.key.study, "another"))
    assert "the key is that of another" in cli("ratings", tmp_path, "--key", other)[2]


def test_a_study_of_scores_with_a_silent_system(browser, cli, runs, tmp_path):
    write_clip(tmp_path / "mute.mp4", 9, (32, 32), 25, 0)
    study = tmp_path / "study", tmp_path / "study.key.json"
    systems = [f"ours={runs[0] / 'anna.mp4'}", tmp_path / "mute.mp4", "--ref", runs[2] / "anna.mp4"]
    assert cli("study", *systems, "-o", study[0], "--kind", "scores", "--checks", 1)[0] == 0
    scores = {"ours": "543", "mute": "123"}
    rater = Rater(browser, study, 1, lambda shown: shown[0].expected * 3 or scores[shown[0].system])
    rater.finish(tmp_path)
    found = json.loads(cli("ratings", tmp_path, "--key", study[1], "--json")[1])
    means = [{row["system"]: row["value"] for row in each["opinions"]} for each in found["questions"]]
    assert means == [{"ours": 5, "mute": 1}, {"ours": 4, "mute": 2}, {"ours": 3, "mute": 3}]
    assert found["flagged"] == []
