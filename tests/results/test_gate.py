import json
from itertools import permutations
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.results.made import noisy, result, saved, series, shifted, timed
from tfgeval.results.gate import gate
from tfgeval.results.model import MetricResult
from tfgeval.results.rules import Rule, Rules
from tfgeval.results.testing import assert_no_regression


def pair(lengths, noise=0.1):
    """The same content twice, with a little noise of its own in the second."""
    random = np.random.default_rng(0)
    before = noisy(random, lengths, clip_sd=3)
    return before, {clip: before[clip] + own for clip, own in noisy(random, lengths, 0, noise).items()}


BASE, AGAIN = pair([75] * 5)


def failures(before, after, rules=None, **about):
    outcome = gate(result("new", {"m": about}, m=after), result("old", {"m": about}, m=before), rules)
    return {check.name: list(check.clips) for check in outcome.checks if check.status == "failed"}


@pytest.mark.parametrize("lengths", [[1], [75], [750], [75, 75], [75] * 5, [75] * 30])
def test_gross_regressions_fail_however_few_the_data(lengths):
    before, after = pair(lengths)
    assert not failures(before, before)
    assert not failures(before, after)
    assert not failures(before, shifted(after, 3))
    assert sorted(failures(before, shifted(after, -3))["m"]) == sorted(before)


def test_a_regression_must_be_both_clear_and_over_the_tolerance():
    assert not failures(BASE, shifted(BASE, -0.25))
    assert failures(BASE, shifted(AGAIN, -0.5))
    erratic = {
        clip: values + by for (clip, values), by in zip(BASE.items(), [-2, 1.5, -1.5, 1, -1], strict=True)
    }
    outcome = gate(result("new", m=erratic), result("old", m=BASE))
    assert (outcome.passed, outcome.checks[1].status) == (True, "unclear")


@pytest.mark.parametrize("ruined", [["clip3"], ["clip0", "clip3"], ["clip0", "clip1", "clip3"]])
def test_ruined_clips_among_good_ones_are_named(ruined):
    after = {clip: values - 6 * (clip in ruined) for clip, values in AGAIN.items()}
    assert sorted(failures(BASE, after)["m"]) == ruined


def test_a_metric_gated_on_change_fails_both_ways():
    for by in (-2, 2):
        assert failures(BASE, shifted(AGAIN, by), direction="zero", gate="change")
    assert not failures(BASE, shifted(AGAIN, -2), gate="never")


@pytest.mark.parametrize("lengths", [[75], [1500], [75] * 5])
def test_faces_lost_in_one_stretch_fail(lengths):
    found = {f"clip{index}": np.ones(count) for index, count in enumerate(lengths)}
    lost = found | {"clip0": (np.arange(lengths[0]) >= lengths[0] // 4) * 1.0}
    assert failures(found, lost, tolerance=0.01) == {"m": ["clip0"]}


def test_frames_and_clips_that_became_unmeasurable_fail():
    old = result("old", frames=BASE, m=BASE)
    after = {
        clip: series(values[20:], np.arange(20, 75) / 25) if clip == "clip1" else values
        for clip, values in BASE.items()
    }
    del after["clip4"]
    (check,) = [c for c in gate(result("new", frames=BASE, m=after), old).checks if c.status == "failed"]
    assert check.clips == {"clip1": "20 of 75 frames lost", "clip4": "no value"}


def test_missing_and_shortened_clips_fail_but_a_few_frames_may_go():
    assert failures(BASE, dict(list(BASE.items())[1:])) == {"clips": ["clip0"]}
    assert failures(BASE, BASE | {"clip2": BASE["clip2"][:40]}) == {"clips": ["clip2"]}
    assert failures(BASE, {"other": np.ones(9)}) == {"clips": list(BASE)}
    assert not failures(BASE, {clip: values[:-6] for clip, values in BASE.items()} | {"added": np.ones(9)})


@pytest.mark.parametrize(("clips", "status"), [(5, "failed"), (40, "unclear")])
def test_one_clip_whose_pooled_offset_strays(clips, status):
    offsets = noisy(np.random.default_rng(0), [3] * clips, level=0, frame_sd=5)
    about = {"m": {"additive": False, "direction": "zero", "gate": "change", "tolerance": 20}}
    new = result("new", about, m=offsets)
    new.clips["clip2"].metrics["m"] += 160
    check = gate(new, result("old", about, m=offsets)).checks[1]
    assert (check.status, check.clips) == (status, {"clip2": "+160.00"})


def test_a_new_clip_does_not_switch_off_a_pooled_metric():
    about = {"m": {"additive": False}}
    new = result("new", about, m=AGAIN | {"added": np.ones(9)})
    for clip in new.clips.values():
        clip.metrics["m"] -= 2
    assert not gate(new, result("old", about, m=BASE)).passed


def test_a_clip_that_pooling_left_out_is_only_noted():
    about = {"m": {"additive": False}}
    new = result("new", about, frames=BASE, m=dict(list(BASE.items())[1:]))
    outcome = gate(new, result("old", about, frames=BASE, m=BASE))
    assert (outcome.passed, outcome.checks[-1].status) == (True, "unclear")


@pytest.mark.parametrize("entry", [None, MetricResult(value=None, reason="no weights", signature="other")])
def test_a_lost_metric_fails_whatever_its_signature(cli, tmp_path, entry):
    new = result("new", m=BASE)
    new.metrics |= {"n": entry} if entry else {}
    old, new = saved(tmp_path, result("old", {"n": {"gate": "never"}}, m=BASE, n=BASE), new)
    status, out, _ = cli("gate", new, "--baseline", old)
    assert status == 1
    assert "FAILED n: no value any more" in out
    assert cli("gate", old, "--baseline", new)[0] == 0


def test_timings_are_gated_only_under_equal_conditions():
    old = timed(result("old", m=BASE), 30, "A")
    runs = [timed(result("new", m=BASE), fps, on) for fps, on in [(27, "A"), (20, "A"), (5, "B")]]
    assert [gate(run, old).checks[-1].status for run in runs] == ["passed", "failed", "skipped"]


@pytest.mark.parametrize("clips", [1, 5, 30])
def test_false_alarms_stay_under_five_percent(clips):
    """The noise is several times the tolerance, so the statistics alone must hold the gate."""
    random, names, failed = np.random.default_rng(5), ["a", "b", "c", "d"], []
    rules = Rules(metrics=dict.fromkeys(names, Rule(tolerance=0.1)))
    for _ in range(20):
        lengths = [750] if clips == 1 else random.integers(25, 100, clips)
        runs = [
            result(run, **{name: noisy(random, lengths, clip_sd=0.5 * (clips > 1)) for name in names})
            for run in "wxyz"
        ]
        failed += [not gate(*two, rules).passed for two in permutations(runs, 2)]
    assert np.mean(failed) < 0.05


@pytest.fixture
def ruled(cli, tmp_path):
    """Gates a run that is 1 dB worse under the given rules."""
    old, new = saved(tmp_path, result("old", psnr=BASE), result("new", psnr=shifted(AGAIN, -1)))

    def ruled(text, *more, encoding="utf-8"):
        (tmp_path / "rules.toml").write_text(text, encoding=encoding)
        return cli("gate", new, "--baseline", old, "--rules", tmp_path / "rules.toml", *more)

    return ruled


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("# no rule", 1),
        ("[metrics.psnr]\ntolerance = 2", 0),
        ("format = '1'\n[metrics.psnr]\ntolerance = '2'", 0),
        ("[Metrics.PSNR]\r\nRelative-Tolerance = 0.1\r\n", 0),
        ("[metrics.psnr]\ngate = 'Never'", 0),
        ("[metrics.psnr]\nignore = true\nmin = 90", 0),
        ("[metrics.psnr]\ntolerance = 2\nmin = 90", 1),
        ("[metrics.psnr]\ntolerance = 2\nmin = 10\nmax = 90", 0),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_rules(ruled, text, status, encoding):
    assert ruled(text, encoding=encoding)[0] == status


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[metrics.pnsr]\nmin = 1", "Did you mean 'psnr'"),
        ("[metrics.psnr]\ntolerence = 1", "Did you mean 'tolerance'"),
        ("[metric.psnr]\nmin = 1", "Did you mean 'metrics'"),
        ("[metrics.psnr]\ntolerance = -1", "tolerance"),
        ("[metrics.psnr]\ntolerance = nan", "tolerance"),
        ("[metrics.psnr]\nmin = true", "min"),
        ("[metrics.psnr]\nmin = '1,5'", "min"),
        ("[metrics.psnr]\nmin = 2\nmax = 1", "min is above max"),
        ("[metrics.psnr]\n[metrics.PSNR]", "two rules"),
        ("format = 2", "format"),
        ("[metrics", "not valid TOML"),
    ],
)
def test_faulty_rules_are_refused(ruled, text, named):
    status, _, err = ruled(text)
    assert status == 2
    assert named in err
    assert "rules.toml" in err


def test_every_output_says_what_failed_by_how_much_and_where(cli, tmp_path):
    name = "<b>a|\x1b[31m&"
    before = {name: BASE["clip0"], "other": BASE["clip1"]}
    old, new = saved(tmp_path, result("old", m=before), result("new", m=shifted(before, -4)))
    status, out, _ = cli(
        "gate", new, "--baseline", old, "--junit", tmp_path / "j.xml", "--summary", tmp_path / "s.md"
    )
    assert status == 1
    assert "m: worse by 4.00 dB, over the tolerance of 0.30 dB" in out
    assert "<b>a|\\x1b[31m& (-4.00)" in out
    suite = ElementTree.parse(tmp_path / "j.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert "<b>a|\\x1b[31m&: -4.00" in suite.find("testcase[@name='m']/failure").text
    assert r"\<b\>a\|" in (tmp_path / "s.md").read_text()
    assert json.loads(cli("gate", new, "--baseline", old, "--json")[1])["passed"] is False


def test_an_empty_baseline_is_refused(cli, tmp_path):
    old, new = saved(tmp_path, result("old"), result("new", m=BASE))
    assert cli("gate", new, "--baseline", old)[0] == 2


def test_the_pytest_helper(tmp_path):
    (old,) = saved(tmp_path, result("old", m=BASE))
    assert assert_no_regression(result("new", m=AGAIN), old).passed
    with pytest.raises(AssertionError, match="m: worse by"):
        assert_no_regression(result("new", m=shifted(AGAIN, -2)), old)


@pytest.mark.parametrize(("seconds", "step"), [(21, 1), (21, 25), (21, 50), (10, 1)])
def test_a_damaged_stretch_fails_with_its_seconds(seconds, step):
    """Rows are frames, or blocks as those of `sync_corr` are."""
    time = np.arange(0, seconds * 25, step) / 25
    start, (before, after) = seconds * 3 // 8 * 2, (side["clip0"][::step] for side in pair([seconds * 25]))
    old = result("old", m={"c": series(before, time)})
    (check,) = gate(result("new", m={"c": series(after - 3 * (time >= start), time)}), old).checks[1:]
    assert check.status == "failed"
    assert f"from {start} s to {seconds + seconds % 2 * (step > 1)} s" in check.clips["c"]
    assert gate(result("new", m={"c": series(after + 3 * (time >= start), time)}), old).passed


def test_a_candidate_that_became_one_shot_fails_and_other_tasks_are_refused(cli, tmp_path):
    runs = [result(task, m=BASE).model_copy(update={"task": task}) for task in ("self-driven", "one-shot")]
    driven, one_shot = saved(tmp_path, *runs)
    status, out, _ = cli("gate", one_shot, "--baseline", driven)
    assert (status, "FAILED task" in out) == (1, True)
    assert cli("gate", driven, "--baseline", one_shot)[0] == 2


def test_one_line_names_the_aspects_that_were_not_checked(cli, tmp_path):
    run = result(
        "run", {"m": {"aspect": "picture"}, "n": {"aspect": "sync", "gate": "never"}}, m=BASE, n=BASE
    )
    run.metrics["fps"] = MetricResult(value=None, aspect="timing")
    (path,) = saved(tmp_path, run)
    out = cli("gate", path, "--baseline", path)[1]
    assert "Not checked: identity, sync, motion, timing.\n" in out
    assert "skipped" not in out


@pytest.mark.parametrize(
    ("time", "weight", "fails"), [([0], None, True), ([0, 1], [0.6, 1], True), ([1.3], None, False)]
)
def test_one_ruined_clip_of_three_fails_unless_it_rests_on_a_few_tokens(time, weight, fails):
    def clips(*values):
        return {f"clip{at}": series([value] * len(time), time, weight) for at, value in enumerate(values)}

    assert failures(clips(30, 31, 32), clips(30.1, 27, 31.9)) == ({"m": ["clip1"]} if fails else {})
