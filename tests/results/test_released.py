"""Files that release 0.1.0 wrote from `examples/demo`, and from a blurred copy of its outputs."""

import json
import shutil
from pathlib import Path

import pytest

import tfgeval
from tests.footage import ffmpeg
from tfgeval.results.board import add
from tfgeval.results.compare import compare
from tfgeval.results.gate import gate
from tfgeval.results.gate_output import as_text
from tfgeval.results.leaderboard import leaderboard

STORED = Path(__file__).with_name("released")


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


@pytest.fixture(scope="module")
def new(demo, need):
    need("face_mesh", "face_detector")
    return tfgeval.score(demo, metrics=tfgeval.load_result(STORED / "demo.json").protocol.metrics)


@pytest.mark.parametrize(
    "line",
    [
        "compare demo.json blurred.json",
        "table demo.json blurred.json",
        "gate demo.json --baseline demo.json",
        "report demo.json blurred.json",
        "leaderboard show --board board",
        "leaderboard show demo.json --board board",
        "leaderboard add demo.json --board board",
        "leaderboard add demo.json blurred.json --board other",
        "ratings ratings.csv demo.json blurred.json",
    ],
)
def test_they_open_in_every_command(cli, stored, line):
    rows = [f"{rater},boats,{system},{rater + 1}" for rater in (1, 2) for system in ("demo", "blurred")]
    Path("ratings.csv").write_text("\n".join(["rater,clip,system,score", *rows]))
    status, _, err = cli(*line.split())
    assert status == 0, err


def test_they_open_whole_and_gain_what_they_lack():
    old, raw = tfgeval.load_result(STORED / "demo.json"), json.loads((STORED / "demo.json").read_text())
    assert json.loads(old.to_json())["rows"] == raw["rows"]
    assert all(old.metrics[name].value == own["value"] for name, own in raw["metrics"].items())
    assert (old.metrics["psnr"].aspect, old.metrics["lip_jitter"].direction) == ("picture", "reference")
    assert compare([old]).coverage == {"demo": 1}


def test_their_picture_scores_still_gate_a_new_run(new):
    ruling = gate(new, STORED / "demo.json")
    statuses = {check.name: check.status for check in ruling.checks}
    assert (ruling.passed, statuses["psnr"], statuses["ssim"]) == (True, "passed", "passed")
    assert statuses["lip_jitter"] == "skipped"
    assert "score the baseline again" in as_text(ruling)


def test_and_they_fail_a_worse_one(demo, tmp_path):
    for clip in (demo / "generated").iterdir():
        ffmpeg(clip, tmp_path / clip.name, "-vf gblur=sigma=3 -preset ultrafast")
    worse = tfgeval.score(tmp_path, demo / "reference", metrics="psnr,ssim")
    checks = {check.name: check for check in gate(worse, STORED / "blurred.json").checks}
    assert all(checks[name].status == "failed" and checks[name].change < 0 for name in ("psnr", "ssim"))


def test_a_new_row_is_ranked_among_them_where_the_definition_is_the_same(new, stored):
    add([new], "board", name="new")
    (ranking,) = leaderboard("board").measured
    rows = {row.name: row.metrics for row in ranking.rows}
    assert [rows[name]["psnr"].rank for name in ("demo", "new", "blurred")] == [(1, 2), (1, 2), (3, 3)]
    assert "another release" in rows["new"]["lip_jitter"].unranked
