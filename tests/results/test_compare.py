import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from tests.results.made import noisy, result, saved, series, shifted, timed
from tfgeval.results.compare import compare

RANDOM = np.random.default_rng(0)
BASE = noisy(RANDOM, [75] * 6, clip_sd=5)
WOBBLE = {clip: BASE[clip] + values for clip, values in noisy(RANDOM, [75] * 6, 0, 0.2).items()}


def contrast(before, after, **about):
    (found,) = compare([result("a", {"m": about}, m=before), result("b", {"m": about}, m=after)]).contrasts
    return found


def test_it_is_the_paired_t_test_of_equal_clips():
    after = shifted(WOBBLE, 0.5)
    oracle = stats.ttest_rel(*([values.mean() for values in clips.values()] for clips in (after, BASE)))
    found = contrast(BASE, after)
    assert found.ci95 == pytest.approx(oracle.confidence_interval())
    assert found.p == pytest.approx(oracle.pvalue)


@pytest.mark.parametrize(
    ("about", "by", "verdict"),
    [
        ({"direction": "higher"}, 1, "better"),
        ({"direction": "lower"}, 1, "worse"),
        ({"direction": "zero"}, -1, "better"),
        ({"direction": "none"}, -1, "lower"),
        ({"direction": "reference", "reference": 50}, 1, "better"),
        ({"direction": "reference", "reference": 10}, 1, "worse"),
        ({"direction": "higher"}, 0, "no clear difference"),
    ],
)
def test_verdicts_follow_the_direction(about, by, verdict):
    assert contrast(BASE, shifted(WOBBLE, by), **about).verdict == verdict


def test_crossing_the_target_to_the_same_distance_is_no_gain():
    target = np.mean(list(BASE.values())) + 1
    assert (
        contrast(BASE, shifted(WOBBLE, 2), direction="reference", reference=target).verdict
        == "no clear difference"
    )


@pytest.mark.parametrize("lengths", [[1], [75], [750], [75, 300]])
@pytest.mark.parametrize("additive", [True, False])
def test_identical_runs_never_differ(lengths, additive):
    clips = noisy(np.random.default_rng(1), lengths)
    found = contrast(clips, clips, additive=additive)
    assert (found.verdict, found.difference) == ("no clear difference", 0)


def test_extra_frames_and_clips_do_not_count():
    longer = {clip: np.append(values, [0] * 6) for clip, values in BASE.items()} | {"extra": np.zeros(75)}
    comparison = compare([result("a", m=BASE), result("b", m=longer)])
    assert comparison.contrasts[0].difference == 0
    assert comparison.scores["m"]["b"].clips == 6
    assert comparison.notes[0] == "a lacks extra."


def test_tokens_at_other_times_pair_by_clip():
    late = {clip: series(values + 1, np.arange(75) / 25 + 0.013) for clip, values in WOBBLE.items()}
    assert contrast(BASE, late).ci95 == pytest.approx(contrast(BASE, shifted(WOBBLE, 1)).ci95)


def test_one_long_clip_works_through_blocks_and_a_short_one_says_so():
    random = np.random.default_rng(2)
    content = noisy(random, [1500], frame_sd=4)["clip0"]
    after = content + noisy(random, [1500], 0.5, 0.3)["clip0"]
    assert contrast({"c": content}, {"c": after}).verdict == "better"
    short = contrast({"c": content[:75]}, {"c": after[:75]})
    assert (short.verdict, short.ci95) == ("too few data", None)


def test_false_verdicts_are_rare_among_many_comparisons():
    random, names = np.random.default_rng(4), [f"m{index}" for index in range(5)]
    wrong = 0
    for _ in range(100):
        runs = [result(run, **{name: noisy(random, [10] * 5, clip_sd=1) for name in names}) for run in "abcd"]
        wrong += any(found.verdict != "no clear difference" for found in compare(runs).contrasts)
    assert wrong <= 9


def test_a_pooled_metric_needs_the_same_clips():
    fewer = dict(list(BASE.items())[1:])
    runs = [result(name, {"m": {"additive": False}}, m=clips) for name, clips in [("a", BASE), ("b", fewer)]]
    assert compare(runs).contrasts[0].difference == 0, "so far it is only the mean of the clips' own values"
    for clip in runs[0].clips.values():
        clip.metrics["m"] += 1
    comparison = compare(runs)
    assert comparison.contrasts[0].verdict == "not comparable"
    assert [score.clips for score in comparison.scores["m"].values()] == [6, 5]


def test_timings_need_equal_conditions():
    runs = [
        timed(result(name, m=BASE), fps, on)
        for name, fps, on in [("a", 30, "A"), ("b", 20, "A"), ("c", 90, "B")]
    ]
    same, other = compare(runs, ["fps"]).contrasts
    assert (same.difference, same.verdict) == (-10, "too few data")
    assert (other.difference, other.verdict) == (None, "not comparable")


def test_the_formats_agree(cli, tmp_path):
    files = saved(tmp_path, result("run", m=BASE), result("run", m=shifted(WOBBLE, 1)))
    (found,) = json.loads(cli("compare", *files, "--json")[1])["contrasts"]
    assert (found["baseline"], found["system"], found["verdict"]) == (*map(str, files), "better")
    record = list(csv.DictReader(io.StringIO(cli("compare", *files, "--format", "CSV")[1])))[1]
    assert float(record["difference"]) == found["difference"]
    for name, mark in [("t.txt", "  better"), ("t.md", "**better**"), ("t.tex", r"\textbf{better}")]:
        assert cli("compare", *files, "-o", tmp_path / name)[0] == 0
        assert mark in (tmp_path / name).read_text()


def spoil(data, path, value):
    *parents, last = path
    for key in parents:
        data = data[key]
    data[last] = value


@pytest.mark.parametrize("command", ["compare", "gate", "report", "leaderboard"])
@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        (("metrics", "m", "signature"), "m|v2", "a has v1 where b has v2"),
        (("clips", "clip2", "reference", "digest"), "other", "different references: clip clip2"),
        (("task",), "cross-driven", "cross-driven"),
        (("format",), 2, "Upgrade"),
        (("metrics", "m", "value"), 99.0, "damaged"),
        (("rows", "m", "clip0", "time"), [0], "damaged"),
        (("metrics",), None, "damaged"),
    ],
)
def test_unlike_and_damaged_results_are_refused(cli, tmp_path, monkeypatch, command, path, value, named):
    monkeypatch.chdir(tmp_path)
    first, second = saved(tmp_path, result("a", m=BASE), result("b", m=WOBBLE))
    data = json.loads(second.read_text())
    spoil(data, path, value)
    second.write_text(json.dumps(data))
    arguments = {"gate": [second, "--baseline", first], "leaderboard": ["add", first, second]}
    status, out, err = cli(command, *arguments.get(command, [first, second]))
    assert (status, out) == (2, "")
    assert named in err


def test_other_bad_input(cli, tmp_path):
    first, second = saved(tmp_path, result("a", m=BASE), result("b", m={"other": np.ones(5)}))
    assert "No clip is in all" in cli("compare", first, second)[2]
    assert "Unknown metric 'n'" in cli("compare", first, "--metrics", "n")[2]
    before = first.read_bytes()
    assert cli("compare", first, first, "-o", first)[0] == 2
    assert first.read_bytes() == before


def test_the_commands_load_no_heavy_library(tmp_path):
    first, second = map(str, saved(tmp_path, result("a", m=BASE), result("b", m=WOBBLE)))
    calls = [
        ["compare", first, second],
        ["gate", first, "--baseline", second],
        ["leaderboard", "show", first],
    ]
    code = (
        "import sys; from tfgeval.cli.main import build_app\n"
        f"for call in {calls}: build_app()(call, standalone_mode=False)\n"
        "sys.exit(', '.join({'torch', 'scipy.stats', 'av', 'numba'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
