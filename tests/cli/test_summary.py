"""What `score` prints, and its table of clips."""

import csv

import pytest

from tests.footage import DEMO
from tests.results.made import result
from tfgeval.cli.summary import print_scores
from tfgeval.notices import Notice
from tfgeval.results.model import ClipResult, MetricResult
from tfgeval.results.tables.clips import clip_table
from tfgeval.results.tables.formats import render

GOOD = {"av_offset": 30, "sync_corr": 0.55, "face_size": 200, "face_sharpness": 50, "face_coverage": 1}
FAULTS = {
    "out_of_sync": {"av_offset": -240},
    "sound_does_not_fit": {"sync_corr": 0.15},
    "tiny_face": {"face_size": 40},
    "blurred_face": {"face_sharpness": 20},
    "face_missing": {"face_coverage": 0.5},
}


@pytest.fixture
def faulty():
    """A good clip, one named after each fault, an unreadable one and a mute one."""
    clips = {"good": GOOD} | {f"={code}": GOOD | fault for code, fault in FAULTS.items()}
    run = result("run", **{name: {clip: [own[name]] * 200 for clip, own in clips.items()} for name in GOOD})
    run.notices.append(Notice(code="unreadable", clip="broken", message="It is cut off."))
    run.clips["mute"] = ClipResult(frames=200, reasons={"sync_corr": "it has no sound"})
    return run


def test_each_fault_stands_out_in_the_table_of_clips(faulty):
    rows = list(csv.DictReader(render([clip_table([faulty])], "csv").splitlines()))
    expected = (
        {"good": ""}
        | {f"'={code}": code for code in FAULTS}
        | {"broken": "unreadable", "mute": "sync_not_measured"}
    )
    assert {row["clip"]: row["problems"] for row in rows} == expected
    assert (rows[1]["av_offset"], rows[-1]["notices"]) == ("-240.0", "unreadable: It is cut off.")


def test_each_fault_stands_out_in_the_terminal(faulty, capsys):
    print_scores([faulty])
    out = capsys.readouterr().out
    assert "Clips with problems: 7" in out and "good" not in out
    assert "out_of_sync: =out_of_sync (sound 240 ms early)" in out


def test_the_scores_lead_and_the_rest_is_short(capsys):
    aspects = {"psnr": "picture", "psnr_mouth": "picture", "lse_c": "sync", "sync_score": "sync"}
    about = {name: {"aspect": aspect} for name, aspect in aspects.items()}
    run = result("run", about, **{name: {"a": [1], "b": [2]} for name in aspects})
    run.protocol.name, run.device = "standard", "NVIDIA H100"
    run.metrics["fid"] = MetricResult(value=None, reason="Get https://example.org/a/b/net.pth and try again.")
    print_scores([run])
    out = capsys.readouterr().out
    assert out.splitlines()[0].endswith("NVIDIA H100")
    rows = [line.split()[:2] for line in out.splitlines() if "higher" in line]
    assert rows == [["Overall", "sync_score"], ["Sync", "lse_c"], ["Picture", "psnr"]]
    assert "  Picture: psnr_mouth 1.50 dB\n" in out and "https" not in out
    print_scores([run], in_full=True)
    out = capsys.readouterr().out
    assert out.count("higher") == 4 and "https://example.org/a/b/net.pth" in out


def test_score_writes_a_row_for_each_clip_but_over_no_other_table(cli, tmp_path):
    path = tmp_path / "clips.csv"
    for runs in ([DEMO], [DEMO, DEMO]):
        assert cli("score", *runs, "--metrics", "psnr", "-o", path)[0] == 0
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert [(row["run"], row["clip"]) for row in rows[2:4]] == [("demo", "paper"), ("demo-2", "apples")]
    assert all(30 < float(row["psnr"]) < 40 for row in rows)
    path.write_text("clip,generated\na,a.mp4\n")
    assert cli("score", DEMO, "--metrics", "psnr", "-o", path)[0] == 2
    assert path.read_text() == "clip,generated\na,a.mp4\n"
