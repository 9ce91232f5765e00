from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from tests.ratings.made import CHOICES, CLIPS, COUNTS, SCORES, result
from tfgeval.ratings import analyse

VOTES = [("c0", "x", "y", 9, 1), ("c1", "y", "x", 6, 4), ("c2", "x", "y", 2, 8), ("c3", "x", "y", 7, 3)]
X_SHARES = np.array([0.9, 0.4, 0.2, 0.7])


def agreement(path, *results):
    (found,) = analyse(path, results).questions[0].agreements
    return found


def test_a_metric_gets_the_votes_of_the_video_it_prefers_and_half_for_a_tie_or_a_null(table):
    path = table(COUNTS, VOTES)
    found = agreement(path, result("x", [2, 0, 1, np.nan]), result("y", [1, 1, 1, 1]))
    agreed = [0.9, 0.6, 0.5, 0.5]
    assert (found.value, found.pairs, found.measured) == (pytest.approx(np.mean(agreed)), 4, 3)
    assert found.ci95 == pytest.approx(stats.ttest_1samp(agreed, 0).confidence_interval())


@pytest.mark.parametrize(
    ("direction", "better", "worse"),
    [("higher", 2, 1), ("lower", 1, 2), ("zero", 1, -2), ("reference", 4, 7)],
)
def test_a_metric_prefers_its_better_side(table, direction, better, worse):
    runs = [
        result(name, [value] * 4, direction, reference=5) for name, value in (("x", better), ("y", worse))
    ]
    assert agreement(table(COUNTS, VOTES), *runs).value == pytest.approx(X_SHARES.mean())


def test_nearness_to_real_video_is_to_the_clips_own(table):
    runs = [result(name, [value] * 4, "reference", reference=5) for name, value in (("x", 1), ("y", 6))]
    for run in runs:
        for clip, real in zip(run.clips.values(), [0, 9, 9, 0], strict=True):
            clip.reference_metrics["m"] = real
    assert agreement(table(COUNTS, VOTES), *runs).value == pytest.approx(np.mean([0.9, 0.6, 0.8, 0.7]))


def test_a_pooled_metric_prefers_the_better_run_and_the_task_is_no_obstacle(table):
    runs = [result(name, [value] * 4, "lower", additive=False) for name, value in (("x", 1), ("y", 2))]
    runs[1].task = "one-shot"
    for clip in [*runs[0].clips.values(), *runs[1].clips.values()]:
        clip.metrics.clear()
    found = agreement(table(COUNTS, VOTES), *runs)
    assert (found.value, found.pooled) == (pytest.approx(X_SHARES.mean()), True)


def test_what_cannot_be_judged_is_null_and_not_a_coin(table):
    path, same = table(COUNTS, VOTES), [1, 2, 3, 4]
    assert "signatures" in agreement(path, result("x", same), result("y", same, signature="m|v2")).reason
    found = agreement(path, result("x", same, "none"), result("y", same, "none"))
    assert (found.value, found.reason) == (None, "the metric has no better side")


def test_one_rater_is_how_often_two_raters_agree(table):
    picks = np.random.default_rng(0).choice([1, 0.5, 0], (8, 5))
    words = {1: "a", 0.5: "tie", 0: "b"}
    rows = [(rater, CLIPS[clip], "x", "y", words[pick]) for (clip, rater), pick in np.ndenumerate(picks)]
    (question,) = analyse(table(CHOICES, rows)).questions
    alike = [one * other + (1 - one) * (1 - other) for row in picks for one, other in permutations(row, 2)]
    assert question.one_rater.value == pytest.approx(np.mean(alike))
    assert question.best_possible.value == pytest.approx(np.mean(0.5 + abs(picks.mean(axis=1) - 0.5)))


def test_counts_and_scores_give_what_the_single_choices_give(table):
    runs = [result("x", [2, 0, 1, 3]), result("y", [1, 1, 2, 1])]
    votes = [
        (f"{clip}-{rater}", clip, *((one, other) if rater < won else (other, one)))
        for clip, one, other, won, lost in VOTES
        for rater in range(won + lost)
    ]
    scores = [
        row for rater, clip, won, lost in votes for row in [(rater, clip, won, 4), (rater, clip, lost, 2)]
    ]
    (chosen,) = analyse(table(CHOICES, [(*vote, "a") for vote in votes]), runs).questions
    (counted,) = analyse(table(COUNTS, VOTES), runs).questions
    (scored,) = analyse(table(SCORES, scores), runs).questions
    assert chosen.agreements == counted.agreements == scored.agreements
    assert chosen.one_rater == counted.one_rater == scored.one_rater
    (preference,) = counted.preferences
    assert (preference.wins, preference.losses, preference.raters) == (22, 18, None)
    assert preference.ci95 == pytest.approx(chosen.preferences[0].ci95, abs=0.5)


def test_clips_of_one_speaker_count_once_in_the_interval(table):
    study = analyse(table(f"{COUNTS},speaker", [(*row, who) for row, who in zip(VOTES, "ppqr", strict=True)]))
    majority = np.array([0.9, 0.6, 0.8, 0.7])
    left_out = np.array([majority[2:].mean(), majority[[0, 1, 3]].mean(), majority[:3].mean()])
    half = stats.t.ppf(0.975, 2) * np.sqrt(2 * left_out.var())
    assert study.agreement_over == "speakers"
    assert study.questions[0].best_possible.ci95 == pytest.approx((0.75 - half, 0.75 + half))


def test_several_questions_make_one_table(cli, table, tmp_path):
    rows = [(*row, "sync") for row in VOTES] + [
        (c, a, b, lost, won, "motion") for c, a, b, won, lost in VOTES
    ]
    for name, value in (("x", 2), ("y", 1)):
        result(name, [value] * 4).save(tmp_path / f"{name}.json")
    arguments = ["ratings", table(f"{COUNTS},question", rows), tmp_path / "x.json", tmp_path / "y.json"]
    lines = cli(*arguments, "--format", "csv")[1].splitlines()
    start = lines.index("Judge,sync,sync low,sync high,motion,motion low,motion high")
    judge, sync, _, _, motion, *_ = lines[start + 3].split(",")
    assert (judge, float(sync), float(motion)) == ("m", pytest.approx(0.55), pytest.approx(0.45))


def test_one_rater_on_the_public_votes(data):
    found = {each.question: each.one_rater.value for each in analyse(data / "votes" / "votes.csv").questions}
    assert found == pytest.approx({"lip sync": 0.625, "head motion": 0.80, "picture": 0.75}, abs=0.005)
