import json

import numpy as np
import pytest
from scipy import stats

from tests.ratings.made import CHOICES, CLIPS, COUNTS, SCORES, result
from tfgeval.errors import InputError
from tfgeval.ratings import analyse
from tfgeval.ratings.intervals import mean_interval, share_interval
from tfgeval.ratings.table import parse_scale


@pytest.fixture
def panel():
    """Scores by system, clip and rater; the rows that hold them; and a metric that roughly follows them."""
    random = np.random.default_rng(0)
    scores = random.integers(1, 4, (3, 8, 6)) + np.arange(3)[:, None, None]
    rows = [(f"r{r}", CLIPS[c], "xyz"[s], scores[s, c, r]) for s, c, r in np.ndindex(scores.shape)]
    return scores, rows, scores.mean(axis=2) + random.normal(0, 0.5, (3, 8))


def test_237_wins_in_323_trials(cli, table):
    rows = [(i, i, *(("ours", "base", "a" if i < 237 else "b"))) for i in range(0, 323, 2)]
    rows += [(i, i, "base", "ours", "Ours" if i < 237 else "left") for i in range(1, 323, 2)]
    path = table(CHOICES, [*rows, (0, 1, "base", "ours", "No preference")])
    (found,) = json.loads(cli("ratings", path, "--json")[1])["questions"][0]["preferences"]
    assert (found["system"], found["wins"], found["losses"], found["ties"]) == ("ours", 237, 86, 1)
    assert np.round([found["value"], *found["exact_ci95"]], 1).tolist() == [73.4, 68.2, 78.1]
    assert found["exact_ci95"] == pytest.approx(100 * np.array(stats.binomtest(237, 323).proportion_ci()))
    assert found["ci95"] == pytest.approx(found["exact_ci95"], abs=0.05)
    assert {"73.4", "68.2", "78.1"} <= set(cli("ratings", path)[1].split())


def test_one_clip_gives_students_interval():
    values = np.array([3.0, 4, 4, 5, 2, 3])
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values, np.arange(6), np.zeros(6), (1, 5)) == pytest.approx(expected)
    assert mean_interval(values, np.zeros(6), np.zeros(6), (1, 5)) is None


@pytest.mark.parametrize("spreads", [(0.5, 0.5), (0.7, 0), (0, 0.7), (0, 0)])
def test_intervals_cover_the_truth_when_raters_and_clips_differ(spreads):
    random, covered = np.random.default_rng(1), []
    rater, clip = np.indices((15, 8)).reshape(2, -1)
    for _ in range(400):
        values = random.normal(0, spreads[0], 15)[rater] + random.normal(0, spreads[1], 8)[clip]
        values += random.normal(0, 0.7, 120)
        mean, share = (
            mean_interval(values, rater, clip, (-9, 9)),
            share_interval(1.0 * (values > 0), rater, clip),
        )
        covered.append((mean[0] < 0 < mean[1], share[0] < 50 < share[1]))
    assert np.all(np.mean(covered, axis=0) >= 0.92)
    assert np.mean(covered, axis=0)[0] <= 0.995


def test_a_unanimous_panel_is_not_certainty():
    rater, clip = np.indices((10, 5)).reshape(2, -1)
    assert share_interval(np.ones(50), rater, clip) == pytest.approx((100 * 0.025 ** (1 / 5), 100))


def test_a_lead_cancels_the_raters_own_level(table):
    rows = [
        (r, c, system, 1 + r + lead) for r in range(4) for c in "pq" for system, lead in (("x", 0), ("y", 1))
    ]
    (question,) = analyse(table(SCORES, rows)).questions
    assert [(row.system, row.value) for row in question.opinions] == [("y", 3.5), ("x", 2.5)]
    assert question.opinions[0].ci95[0] < 2.5
    assert (question.differences[0].value, question.differences[0].ci95) == (1, (1, 1))


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "\ufeffStudy 2\r\n\r\n" + text.replace(",", ";").replace("\n", "\r\n;;;\r\n"),
        lambda text: text.replace(SCORES, "Participant, Video, Method, MOS").replace("r5,c7,z", "R5 ,C7,Z."),
    ],
)
def test_a_table_saved_another_way_is_the_same_table(table, panel, edit):
    assert analyse(table(SCORES, panel[1])) == analyse(table(SCORES, panel[1], edit))


def test_questions_stay_apart_and_gaps_and_repeats_are_noticed(table):
    rows = [(1, "c", "x", 5, "sync"), (1, "c", "x", 1, "quality"), (2, "c", "x", "N/A", "sync")]
    study = analyse(table(f"{SCORES},criterion", [*rows, rows[1]]))
    assert {each.question: each.opinions[0].value for each in study.questions} == {"sync": 5, "quality": 1}
    assert [notice.code for notice in study.notices] == ["unanswered", "repeated_rating"]


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        (SCORES, "r,c,x,6", "line 2: the score 6 is outside the scale 1 to 5"),
        (SCORES, "r,c,x,good", "score is 'good'"),
        (SCORES, ",c,x,3", "rater is empty"),
        (SCORES, "r,c,x,", "no answer"),
        (SCORES, "", "no ratings"),
        ("", "", "is empty"),
        ("clip,system,score", "c,x,3", "no column rater"),
        ("rater,clip,system", "r,c,x", "no column score"),
        ("rater,clip,system_a,system_b", "r,c,x,y", "no column choice"),
        (CHOICES, "r,c,x,y,z", "the choice is 'z'"),
        (CHOICES, "r,c,x,X,a", "on both sides"),
        (CHOICES, "r,c,B,A,A", "a system or a side"),
        (COUNTS, "c,x,y,0.6,0.4", "not a share"),
        (COUNTS, "c,x,y,3,-1", "votes_b is '-1'"),
        (COUNTS, "c,x,y,3,", "votes_b is ''"),
        ("clip,system_a,system_b,votes_a", "c,x,y,3", "no column votes_b"),
        ("Timestamp,Q1,Q2", "1,3,4", "--key"),
        ("Timestamp,Video 1,Video 2", "1,3,4", "--key"),
        ("Timestamp,x_ann,x_bob,y_ann,y_bob", "1,3,4,3,4", "the system could be 'x' or 'ann'"),
    ],
)
def test_a_bad_table_is_named(cli, table, header, row, message):
    status, _, err = cli("ratings", table(header, [[row]]))
    assert status == 2 and message in err and "ratings.csv" in err


def test_scales():
    assert [parse_scale(text) for text in ("0-100", "-3-3", "-3 to +3")] == [(0, 100), (-3, 3), (-3, 3)]
    with pytest.raises(InputError, match="--scale"):
        parse_scale("5-1")


def test_correlations_are_scipys(table, panel):
    scores, rows, metric = panel
    path = table(SCORES, rows, lambda text: text.replace(",c1,", ",videos/C1.mp4,"))
    (found,) = analyse(path, list(map(result, "XYZ", metric))).questions[0].correlations
    pairs = metric.ravel(), scores.mean(axis=2).ravel()
    assert (found.pearson, found.spearman) == pytest.approx(
        (stats.pearsonr(*pairs)[0], stats.spearmanr(*pairs)[0])
    )
    assert found.ci95[0] < found.spearman < found.ci95[1]
    assert (found.points, found.system_spearman) == (24, pytest.approx(1))


def test_choices_follow_the_metrics_difference_on_either_side(table):
    rows = [
        (rater, clip, *(("x", "y") if (rater + index) % 2 else ("y", "x")), "x" if rater <= index else "y")
        for rater in range(9)
        for index, clip in enumerate(CLIPS)
    ]
    results = [result("x", -10 + np.arange(8) - 3.5, "zero"), result("y", np.full(8, 10), "zero")]
    (found,) = analyse(table(CHOICES, rows), results).questions[0].correlations
    assert (found.points, found.pearson, found.spearman) == (8, pytest.approx(-1), pytest.approx(-1))


def test_unlike_or_constant_metrics_have_no_correlation(table, panel):
    _, rows, metric = panel
    for results, reason in (
        ([result("x", metric[0]), result("y", metric[1], signature="m|v2")], "signatures of m differ"),
        ([result("x", np.ones(8))], "never vary"),
    ):
        study = analyse(table(SCORES, rows), results)
        (found,) = study.questions[0].correlations
        assert found.spearman is None and reason in found.reason and study.notices[0].code == "not_scored"


def test_the_command_names_results_and_keeps_its_input(cli, table, panel, tmp_path):
    path = table(SCORES, panel[1], lambda text: text.replace(",z,", ",=1+1,"))
    result("run 7", panel[2][0]).save(tmp_path / "x.json")
    assert "SYSTEM=FILE" in cli("ratings", path, tmp_path / "x.json")[2]
    status, out, _ = cli("ratings", path, f"x={tmp_path / 'x.json'}", "--format", "csv")
    assert status == 0 and "\n'=1+1," in out
    cli("ratings", path, f"x={tmp_path / 'x.json'}", "-o", tmp_path / "s.json")
    assert json.loads((tmp_path / "s.json").read_text())["questions"][0]["correlations"][0]["points"] == 8
    assert cli("ratings", path, "-o", path)[0] == 2 and path.read_text().startswith(SCORES)
