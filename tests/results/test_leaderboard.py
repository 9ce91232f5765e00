import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tests.results.made import noisy, result, saved, shifted, timed
from tfgeval.errors import InputError
from tfgeval.results.board import add, read_board
from tfgeval.results.leaderboard import leaderboard
from tfgeval.results.model import MetricResult
from tfgeval.results.reported import shipped_papers

BASE = noisy(np.random.default_rng(0), [75] * 6, clip_sd=4)


def system(name, by, content=BASE):
    noise = noisy(np.random.default_rng(list(name.encode())), map(len, content.values()), by, 0.2)
    return result(name, psnr={clip: values + noise[clip] for clip, values in content.items()})


def places(board, metric="psnr"):
    (ranking,) = leaderboard(board).measured
    return {row.name: row.metrics[metric].rank for row in ranking.rows}


@pytest.mark.parametrize("content", [BASE, noisy(np.random.default_rng(1), [10_000], frame_sd=4)])
def test_ties_are_shown_as_ties(cli, tmp_path, content):
    real = system("real", 50, content)
    for clip in real.clips.values():
        clip.generated = clip.reference
    runs = [system(name, by, content) for name, by in [("best", 3), ("x", 0), ("y", 0), ("worst", -3)]]
    paths = add([real, *runs], tmp_path)
    assert places(tmp_path) == {"real": None, "best": (1, 1), "x": (2, 3), "y": (2, 3), "worst": (4, 4)}
    assert cli("leaderboard", "show", "--board", tmp_path)[1].count("(tie 2\N{EN DASH}3)") == 2
    assert all(path.stat().st_size < 8000 and ".mp4" not in path.read_text() for path in paths)


def test_a_row_is_replaced_only_on_request(tmp_path):
    (path,) = add([system("a", 0)], tmp_path)
    before = path.read_text()
    add([system("a", 0)], tmp_path)
    with pytest.raises(InputError, match="--replace"):
        add([system("b", 0), system("a", 1)], tmp_path)
    assert (path.read_text(), len(read_board(tmp_path))) == (before, 1)
    add([system("a", 1)], tmp_path, replace=True)
    assert (
        sum(old != new for old, new in zip(before.splitlines(), path.read_text().splitlines(), strict=True))
        == 3
    )


def test_adds_at_once_lose_nothing(tmp_path):
    def attempt(run):
        try:
            return add([run], tmp_path)
        except InputError:
            return None

    runs = [system(f"run{index}", 0) for index in range(6)] + [system("same", by) for by in range(6)]
    with ThreadPoolExecutor(12) as pool:
        added = list(filter(None, pool.map(attempt, runs)))
    assert len(added) == len(read_board(tmp_path)) == 7


def test_any_name_gets_its_own_file_inside_the_board(tmp_path):
    names = ["a", "A", "../a", "a/b", "é", "模型", "con", ".", "x" * 400]
    paths = add([system(name, 0) for name in names], tmp_path, dataset="../reported")
    assert len({path.name.lower() for path in paths}) == len(names)
    assert {path.parent.parent for path in paths} == {tmp_path}
    assert sorted(places(tmp_path)) == sorted(names)


def test_other_clips_are_refused_and_merged_strangers_are_ranked_apart(tmp_path):
    add([system("a", 0)], tmp_path / "one")
    with pytest.raises(InputError, match="b lacks clip0"):
        add([result("b", psnr=dict(list(BASE.items())[1:]))], tmp_path / "one")
    add([result("b", {"psnr": {"signature": "psnr|v2"}}, psnr=shifted(BASE, 5))], tmp_path / "two")
    shutil.copytree(tmp_path / "two", tmp_path / "one", dirs_exist_ok=True)
    assert [len(ranking.rows) for ranking in leaderboard(tmp_path / "one").measured] == [1, 1]


def test_a_value_from_fewer_clips_or_other_hardware_has_no_rank(tmp_path):
    partial = result("partial", ssim=BASE, psnr=shifted(dict(list(BASE.items())[1:]), 9))
    add([timed(system("a", 0), 30, "A"), timed(system("b", 2), 20, "A"), timed(partial, 99, "B")], tmp_path)
    assert places(tmp_path) == {"partial": None, "b": (1, 1), "a": (2, 2)}
    assert places(tmp_path, "fps")["partial"] is None


@pytest.mark.parametrize(
    ("text", "named"), [("{", "damaged"), ('{"format": 2}', "Upgrade"), ("[]", "damaged")]
)
def test_a_damaged_row_is_named(cli, tmp_path, text, named):
    (path,) = add([system("a", 0)], tmp_path)
    path.write_text(text)
    status, _, err = cli("leaderboard", "show", "--board", tmp_path)
    assert status == 2
    assert named in err
    assert str(path) in err


def test_a_run_stands_beside_reported_rows_unranked(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mine = system("mine", 0)
    mine.metrics["train_time"] = MetricResult(value=9000, unit="s", conditions="A")
    (path,) = saved(tmp_path, mine)
    status, out, _ = cli("leaderboard", "show", path, "--paper", "AVIST")
    measured, obama, _ = out.split("Reported on ")
    assert status == 0
    assert "AVIST" not in measured
    assert all(text in obama for text in ["35.9206", "mine (measured)", "2.500", "Table 1", "not ranked"])
    shown = json.loads(cli("leaderboard", "show", path, "--reported", "--json")[1])
    assert [row["name"] for row in shown["measured"][0]["rows"]] == ["mine"]
    assert cli("leaderboard", "show")[0] == cli("leaderboard", "show", "--paper", "avsit")[0] == 2
    assert list(tmp_path.iterdir()) == [path]


def test_the_reported_table_gives_the_gains_that_the_paper_states():
    obama = shipped_papers()["avist"].tables[0].rows
    gains = {("psnr", "ER-NeRF"): 1.908, ("lpips", "ER-NeRF"): 0.0094, ("lmd", "RAD-NeRF"): 0.358}
    for (metric, rival), gain in gains.items():
        assert abs(obama["AVIST"][metric] - obama[rival][metric]) == pytest.approx(gain, rel=1e-3)


def test_the_committed_leaderboard_holds_seven_systems_and_the_real_video():
    (ranking,) = leaderboard(Path(__file__).parents[2] / "results/leaderboard", dataset="lip-sync-7").measured
    assert (ranking.clips, [row.real for row in ranking.rows]) == (7, [True] + [False] * 7)
