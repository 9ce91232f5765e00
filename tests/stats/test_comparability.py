"""Ways in which a worse system could win, on made-up results."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.results.made import noisy, result, saved, series, shifted, with_lengths, with_notice
from tfgeval.errors import InputError
from tfgeval.metrics.fid import fid
from tfgeval.results.board import add
from tfgeval.results.compare import compare
from tfgeval.results.gate import gate
from tfgeval.results.leaderboard import leaderboard
from tfgeval.results.model import Media
from tfgeval.stats.comparability import GRAVE

BASE = noisy(np.random.default_rng(0), [75] * 12, clip_sd=2)
OFFSET = {"m": {"direction": "zero", "unit": "ms", "tolerance": 30, "additive": False, "digits": 0}}


def near(by, seed=1, clips=BASE):
    noise = noisy(np.random.default_rng(seed), map(len, clips.values()), by, 0.1)
    return {clip: values + own for (clip, values), own in zip(clips.items(), noise.values(), strict=True)}


def cut(clips, frames):
    return {clip: values[:frames] for clip, values in clips.items()}


def judged(honest, rival):
    """The rival's verdict and standing."""
    comparison = compare([honest, rival], ["m"])
    return comparison.contrasts[0].verdict, comparison.scores["m"][rival.name]


def on_board(tmp_path, *runs):
    add(runs, tmp_path)
    (ranking,) = leaderboard(tmp_path).measured
    return {row.name: row.metrics["m"].rank for row in ranking.rows}


@pytest.mark.parametrize("frames", [3, 67])
def test_a_run_under_90_percent_gets_no_verdict_and_no_row(tmp_path, frames):
    honest, short = (
        with_lengths(result("a", m=BASE), 75),
        with_lengths(result("b", m=cut(near(9), frames)), 75),
    )
    verdict, standing = judged(honest, short)
    assert (verdict, standing.podium) == ("not comparable", None)
    with pytest.raises(InputError, match=f"covers only {100 * frames // 75}%"):
        add([short], tmp_path)
    assert leaderboard(tmp_path, [honest, short]).measured[0].rows[1].metrics["m"].rank is None


def test_clips_left_ungenerated_count_against_a_row(tmp_path):
    with pytest.raises(InputError, match="covers only 85%"):
        add([with_notice(result("a", m=BASE), "clip_missing", ["x", "y"])], tmp_path)


@pytest.mark.parametrize(("frames", "verdict"), [(75, "better"), (3, "not comparable")])
def test_an_end_that_all_leave_off_is_held_against_none_unless_little_is_left(frames, verdict):
    runs = [with_lengths(result(name, m=cut(near(by), frames)), 750) for name, by in [("a", 0), ("b", 1)]]
    assert judged(*runs)[0] == verdict


@pytest.mark.parametrize("stored", [True, False])
def test_a_short_mesh_sequence_is_found_with_or_without_stored_lengths(stored):
    runs = [result("a", m=BASE), result("b", m=cut(near(9), 30))]
    for clip in (clip for run in runs for clip in run.clips.values()):
        clip.generated = Media(path="clip.npy", digest="", seconds=clip.frames / 25 if stored else None)
        clip.frames, clip.reference.seconds = 0, 3 if stored else None
    assert judged(*runs)[0] == "not comparable"
    assert not gate(runs[1], runs[0]).passed


def test_rows_without_lengths_still_show_a_short_run_and_padding_harms_no_rival(tmp_path):
    padded = {clip: np.tile(values, 3) for clip, values in near(-3).items()}
    runs = {"a": near(0), "b": near(-1), "short": cut(near(9), 3), "padded": padded}
    for path in add([result(name, m=clips) for name, clips in runs.items()], tmp_path):
        row = json.loads(path.read_text())
        path.write_text(json.dumps({key: row[key] for key in row if key not in ("extents", "coverage")}))
    ranks = {row.name: row.metrics["m"].rank for row in leaderboard(tmp_path).measured[0].rows}
    assert ranks == {"a": (1, 1), "b": (2, 2), "padded": (3, 3), "short": None}


@pytest.mark.parametrize("code", GRAVE)
def test_a_grave_notice_may_lose_but_never_win(cli, tmp_path, code):
    honest, high = result("a", m=BASE), with_notice(result("b", m=near(9)), code)
    verdict, standing = judged(honest, high)
    assert (verdict, standing.unranked, standing.podium) == ("not comparable", GRAVE[code], None)
    assert judged(honest, with_notice(result("b", m=near(-9)), code))[0] == "worse"
    assert on_board(tmp_path, honest, high) == {"a": (1, 1), "b": None}
    assert [gate(high, baseline).passed for baseline in (honest, high)] == [False, True]


def test_one_copied_clip_earns_nothing(tmp_path):
    mixed = with_notice(
        result("b", m=near(-0.5) | {"clip3": np.full(75, 100)}), "copy_of_reference", ["clip3"]
    )
    verdict, standing = judged(result("a", m=BASE), mixed)
    assert (verdict, standing.podium) == ("worse", 2)


@pytest.mark.parametrize(
    ("code", "verdict"), [("copy_of_reference", "better"), ("still_picture", "not comparable")]
)
def test_copies_may_be_compared_among_themselves(code, verdict):
    assert (
        judged(with_notice(result("a", m=BASE), code), with_notice(result("b", m=near(1)), code))[0]
        == verdict
    )


def test_notices_reach_every_output(cli, tmp_path):
    files = saved(
        tmp_path, result("a", m=BASE), with_notice(result("b", m=near(1)), "frame_shift", ["clip2"])
    )
    add(files, tmp_path / "board")
    for command in (["compare", *files], ["leaderboard", "show", "--board", tmp_path / "board"]):
        assert "b: frame_shift in 1 clip (clip2). As found." in cli(*command)[1]
        assert "frame_shift" in cli(*command, "--json")[1]


def without_worst(clips, share):
    time = np.arange(75) / 25
    kept = {clip: np.sort(np.argsort(values)[round(share * 75) :]) for clip, values in clips.items()}
    return {clip: series(clips[clip][rows], time[rows]) for clip, rows in kept.items()}


FADING = {clip: values - np.clip(np.arange(75) - 68, 0, None) for clip, values in BASE.items()}
HARDEST = min(FADING, key=lambda clip: FADING[clip].mean())


@pytest.mark.parametrize(
    "dropped",
    [
        without_worst(FADING, 0.04),
        without_worst(FADING, 0.09),
        without_worst(FADING, 0.5),
        {clip: values for clip, values in FADING.items() if clip != HARDEST},
        FADING | {HARDEST: series(np.sort(FADING[HARDEST])[-3:])},
    ],
)
def test_dropping_the_worst_rows_never_beats_keeping_them(tmp_path, dropped):
    honest, cheat = (
        with_lengths(result(n, frames=FADING, m=m), 75) for n, m in [("a", FADING), ("b", dropped)]
    )
    assert cheat.metrics["m"].value > honest.metrics["m"].value
    verdict, standing = judged(honest, cheat)
    assert verdict != "better"
    assert standing.podium != 1
    ranks = on_board(tmp_path, honest, cheat)
    assert (next(iter(ranks)), ranks["a"][0]) == ("a", 1)


def test_leaving_off_a_bad_end_wins_no_place(tmp_path):
    honest, cheat = (with_lengths(result(n, m=m), 75) for n, m in [("a", FADING), ("b", cut(FADING, 68))])
    assert judged(honest, cheat)[0] == "no clear difference"
    assert on_board(tmp_path, honest, cheat) == {"a": (1, 2), "b": (1, 2)}


def test_a_large_lead_survives_one_lost_clip():
    rival = {clip: values for clip, values in near(3).items() if clip != HARDEST}
    assert judged(result("a", m=BASE), result("b", frames=BASE, m=rival))[0] == "better"


def offsets(name, *milliseconds):
    return result(name, OFFSET, m={f"clip{at}": [by + at] * 2 for at, by in enumerate(milliseconds * 3)})


def test_offsets_that_cancel_are_judged_by_size(tmp_path):
    steady, cancelling = offsets("a", 40, 40), offsets("b", 200, -200)
    verdict, standing = judged(steady, cancelling)
    assert (verdict, standing.size, standing.podium) == ("worse", pytest.approx(199.5), 2)
    assert on_board(tmp_path, steady, cancelling) == {"a": (1, 1), "b": (2, 2)}
    assert [gate(*two).passed for two in [(cancelling, steady), (steady, cancelling)]] == [False, True]


def test_keeping_to_the_sound_is_not_punished_where_the_real_video_is_late():
    about = {"av_offset": OFFSET["m"] | {"reference": 160, "gate": "change"}, "av_offset_change": OFFSET["m"]}
    zero = noisy(np.random.default_rng(0), [2] * 5, 0, 5)
    follows = result("a", about, av_offset=shifted(zero, 160), av_offset_change=zero)
    in_sync = result("b", about, av_offset=zero, av_offset_change=shifted(zero, -160))
    assert [found.verdict for found in compare([follows, in_sync]).contrasts] == ["better", "not comparable"]
    assert [gate(*two).passed for two in [(in_sync, follows), (follows, in_sync)]] == [True, False]


@pytest.mark.parametrize("real", [0.3, None])
def test_stiller_than_real_is_not_better(tmp_path, real):
    """The honest system is further from the real video than the frozen one is."""
    motion = {"direction": "reference", "aspect": "motion", "bounds": (0, None), "tolerance": 0.02}
    about = {"m": motion | {"reference": real}}
    honest = result("a", about, m=noisy(np.random.default_rng(0), [75] * 6, 0.8, 0.05))
    frozen = result("b", about, m={clip: np.zeros(75) for clip in honest.clips})
    verdict, standing = judged(honest, frozen)
    assert (verdict, standing.podium) == ("not comparable" if real else "lower", None)
    assert on_board(tmp_path, honest, frozen)["b"] is None
    assert not gate(frozen, honest).passed


def distance(name, frames, error):
    """A run of 7 clips with the true FID of made-up features, and rows that leave almost no noise."""
    random = np.random.default_rng(0)
    real, made = random.normal(size=(2, 7, 83, 64))[:, :, :frames].reshape(2, -1, 64)
    rows = noisy(random, [frames] * 7, fid(real, made + error), 0.001)
    return result(name, {"m": {"direction": "lower", "additive": False, "tolerance": 0}}, m=rows)


def test_unequal_counts_explain_a_small_difference_in_fid_but_not_a_large_one():
    full, fewer = distance("a", 83, 0), distance("b", 77, 0)
    assert fewer.metrics["m"].value > 1.02 * full.metrics["m"].value
    verdict, standing = judged(full, fewer)
    assert (verdict, standing.podium) == ("not comparable", None)
    assert gate(fewer, full).passed
    assert judged(full, distance("b", 77, 0.3))[0] == "worse"


@given(st.integers(0, 10**6), st.sampled_from(["higher", "lower", "zero", "reference", "none"]))
def test_an_interval_leaves_out_zero_just_when_p_is_under_5_percent(seed, direction):
    random = np.random.default_rng(seed)
    about = {metric: {"direction": direction, "reference": 0.5} for metric in "mn"}

    def clips():
        return noisy(random, [4] * random.choice([11, 12]), random.normal(), clip_sd=0.5)

    for found in compare(
        [result(name, about, m=clips(), n=clips()) for name in "abc"], all_pairs=True
    ).contrasts:
        low, high = found.ci95
        assert low <= found.difference <= high
        assert (found.p < 0.05) == (not low <= 0 <= high) == (found.verdict != "no clear difference")


def test_the_three_scores_lead_a_board(tmp_path):
    add([result("a", m=near(1), sync_score=BASE), result("b", m=BASE, sync_score=near(1))], tmp_path)
    (ranking,) = leaderboard(tmp_path).measured
    assert (list(ranking.about), ranking.rows[0].name) == (["sync_score", "m"], "b")


def test_lips_are_not_held_to_a_real_clip_that_is_out_of_sync():
    late = ["clip0", "clip1", "clip2"]
    in_sync = {clip: values - 9 * (clip in late) for clip, values in near(1).items()}
    runs = [result("a", psnr_mouth=BASE), result("b", psnr_mouth=in_sync)]
    (found,) = compare([with_notice(run, "reference_out_of_sync", late) for run in runs]).contrasts
    assert (found.verdict, found.clips) == ("better", 9)


@pytest.mark.parametrize(("real", "verdict"), [(20, "no clear difference"), (34, "better"), (None, "better")])
def test_identity_beyond_the_real_videos_earns_nothing(real, verdict):
    about = {"m": {"aspect": "identity", "reference": real}}
    found, standing = judged(result("a", about, m=BASE), result("b", about, m=near(9)))
    assert (found, standing.podium) == (verdict, 1 if verdict == "better" else None)


@pytest.mark.parametrize(
    ("task", "code", "other"),
    [("self-driven", "still_picture", "one-shot"), ("one-shot", "copy_of_reference", "self-driven")],
)
def test_a_photo_or_a_copy_may_stand_unranked_beside_either_task(task, code, other):
    honest, rival = (result(n, m=BASE).model_copy(update={"task": t}) for n, t in [("a", task), ("b", other)])
    with pytest.raises(InputError, match="--task"):
        compare([honest, rival])
    assert judged(honest, with_notice(rival, code))[1].unranked == GRAVE[code]
