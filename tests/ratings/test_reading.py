"""Forms, choices among several, and raters in doubt."""

import numpy as np
import pytest

from tests.ratings.made import CHOICES, CLIPS, SCORES, result
from tfgeval.errors import InputError
from tfgeval.ratings import analyse

VIDEOS = [(system, clip) for system in ("wav2lip", "our_model") for clip in ("clip_1", "clip_2")]
GIVEN = [[1, 2, 4, 5], [2, 2, 3, 5], [1, 3, 4, 4]]


def means(study):
    return {each.question: {row.system: row.value for row in each.opinions} for each in study.questions}


@pytest.mark.parametrize(
    "heading", ["{0}/{1}", "{0}\\{1}.mp4", "{1} - {0}", "{0}__{1}", "{0}_{1}", "How real is it? [{0}/{1}]"]
)
def test_a_form_is_the_table_of_its_answers(table, heading):
    long = [(r, clip, system, GIVEN[r][v]) for r in range(3) for v, (system, clip) in enumerate(VIDEOS)]
    expected = analyse(table(SCORES, long)).questions
    header = ",".join(
        ["Timestamp", "Your age", *(heading.format(*video) for video in VIDEOS), "Comments/ideas"]
    )
    rows = [("2026/01/02 10:00", 3, *(f"{score} - Word" for score in scores), "") for scores in GIVEN]
    rows.append(("Average", 3, 1.33, 2.33, 3.67, 4.67, ""))
    study = analyse(table(header, rows, lambda text: "My study\n\n" + text))
    assert study.questions == expected
    assert "left out: Timestamp, Your age, Comments/ideas" in study.notices[0].message


def test_a_form_with_several_questions_whose_systems_are_known_from_the_results(table):
    header = ",".join(
        f"{asked}: {clip}_{name}" for asked in ("Sync", "Look") for clip in CLIPS[:2] for name in "xy"
    )
    study = analyse(table(header, [[5, 1, 4, 2, 1, 3, 1, 3]]), [result("x", [1, 2]), result("y", [0, 0])])
    assert means(study) == {"Sync": {"x": 4.5, "y": 1.5}, "Look": {"x": 1, "y": 3}}
    assert [each.agreements[0].value for each in study.questions] == [1, 0]


def test_a_blind_form_is_read_with_a_table_of_its_columns(table, tmp_path):
    key = tmp_path / "columns.csv"
    key.write_text("column,clip,system_a,system_b\nQ1,c0,x,y\nq2,c1,y,x\n")
    rows = [
        ("Start", "Which?", "Which?"),
        ['"{""ImportId"":""QID""}"'] * 3,
        (1, "Video A", "B"),
        (2, "A", "A"),
    ]
    (found,) = analyse(table("StartDate,Q1,Q2", rows), key=key).questions[0].preferences
    assert (found.system, found.wins, found.losses, found.raters) == ("x", 3, 1, 2)
    with pytest.raises(InputError, match="no column q2"):
        analyse(table("StartDate,Q1", [(1, "A")]), key=key)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("rater,clip,best", lambda pick: [pick]),
        ("rater,clip,systems,best", lambda pick: ["z|y|x", pick.upper()]),
        ("rater,clip,system_1,system_2,system_3,choice", lambda pick: [*"yzx", "yzx".index(pick) + 1]),
    ],
)
def test_the_best_of_several_beats_each_of_the_others(table, header, row):
    (question,) = analyse(
        table(header, [(r, r % 2, *row(pick)) for r, pick in enumerate("xxxxxyyyzz")])
    ).questions
    assert [(share.system, share.value) for share in question.shares] == [("x", 50), ("y", 30), ("z", 20)]
    duels = [(one.system, one.other, one.wins, one.losses) for one in question.preferences]
    assert duels == [("x", "y", 5, 3), ("x", "z", 5, 2), ("y", "z", 3, 2)]


def test_a_system_that_nobody_picked_has_a_share(table):
    rows = [("c", "x", "y", "z", 6, 4, 0)]
    (question,) = analyse(table("clip,a,b,system_c,votes_a,votes_b,votes_c", rows)).questions
    assert [(share.system, share.value) for share in question.shares] == [("x", 60), ("y", 40), ("z", 0)]


@pytest.fixture
def doubtful(table):
    """Two raters prefer x, one always clicks the first video, and one fails a check and prefers y."""
    picks = {"fair": "x", "just": "x", "lazy": "a", "blind": "y"}
    rows = [(r, clip, *np.roll(["x", "y"], at), picks[r], "") for r in picks for at, clip in enumerate(CLIPS)]
    rows += [(rater, "check", "x", "y", "b" if rater == "blind" else "x", "a") for rater in picks]
    return table(f"{CHOICES},expected", rows)


@pytest.mark.parametrize(
    ("leave_out", "votes"), [("failed", (20, 4)), ("flagged", (16, 0)), ("none", (20, 12))]
)
def test_raters_in_doubt_are_flagged(doubtful, leave_out, votes):
    study = analyse(doubtful, leave_out=leave_out)
    assert [(one.rater, one.failed, one.one_answer) for one in study.flagged] == [
        ("blind", 1, False),
        ("lazy", 0, True),
    ]
    (found,) = study.questions[0].preferences
    assert (found.wins, found.losses) == votes


def test_the_command_shows_who_was_flagged(cli, doubtful):
    out = cli("ratings", doubtful)[1]
    assert "blind  left out  failed 1 of 1 attention checks" in out
    assert "lazy   counted   gave one answer throughout" in out
