"""No command loses a file, and status 1 means a failed gate."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.results.made import noisy, result, saved, shifted
from tfgeval.results.board import add

BASE = noisy(np.random.default_rng(0), [75] * 5)
WRITERS = {
    "score": "score run --metrics psnr -o",
    "compare": "compare result0.json result1.json -o",
    "compare csv": "compare result0.json result1.json --format csv -o",
    "compare latex": "compare result0.json result1.json --format latex -o",
    "compare markdown": "compare result0.json result1.json --format markdown -o",
    "compare json": "compare result0.json result1.json --json -o",
    "leaderboard": "leaderboard show --json -o",
    "report": "report result0.json result1.json -o",
    "junit": "gate result0.json --baseline result0.json --junit",
    "summary": "gate result0.json --baseline result0.json --summary",
}


@pytest.fixture
def folder(tmp_path, monkeypatch, demo):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, result("a", m=BASE), result("b", m=shifted(BASE, -5)), result("c", m=BASE))
    add([tmp_path / "result0.json"], "leaderboard")
    for part in ("generated/boats.mp4", "reference/boats.mp4", "text/boats.txt", "audio/boats.wav"):
        (tmp_path / "run" / part).parent.mkdir(parents=True)
        shutil.copy(demo / part, tmp_path / "run" / part)
    (tmp_path / "link").symlink_to("run/reference/boats.mp4")
    (tmp_path / "README.md").write_text("---\ntitle: Mine\n---\n\nMy notes\n--------\n")
    (tmp_path / "votes.csv").write_text("rater,clip,system,score\n")
    return tmp_path


@pytest.mark.parametrize("writer", WRITERS)
def test_no_file_of_another_kind_is_replaced(cli, folder, writer):
    kept = ["run/reference/boats.mp4", "link", "run/text/boats.txt", "README.md", "votes.csv"]
    kept += ["leaderboard/default/a.json", *["result2.json"] * (writer != "score")]
    for name in kept:
        before = (folder / name).read_bytes()
        status, _, err = cli(*WRITERS[writer].split(), name)
        assert (status, (folder / name).read_bytes()) == (2, before)
        assert name in err


@pytest.mark.parametrize("writer", WRITERS)
def test_an_empty_file_and_the_commands_own_are_replaced(cli, folder, writer):
    (folder / "out").touch()
    assert [cli(*WRITERS[writer].split(), "out")[0] for _ in range(2)] == [0, 0]
    assert (folder / "out").stat().st_size


def test_a_cut_off_or_reordered_result_is_still_a_result(cli, folder):
    text = (folder / "result0.json").read_text()
    for spoilt in (text[:100], json.dumps(json.loads(text), sort_keys=True)):
        (folder / "out.json").write_text(spoilt)
        assert cli(*WRITERS["score"].split(), "out.json")[0] == 0


def test_no_new_file_poses_as_a_clip_or_a_row(cli, folder):
    assert cli(*WRITERS["score"].split(), "run/reference/new.mp4")[0] == 2
    assert cli(*WRITERS["leaderboard"].split(), "leaderboard/default/all.json")[0] == 2


def test_a_run_that_scores_nothing_replaces_no_result(cli, folder):
    before = (folder / "result0.json").read_bytes()
    assert cli("score", "run", "--metrics", "fps", "-o", "result0.json")[0] == 2
    assert (folder / "result0.json").read_bytes() == before


def test_githubs_summary_is_added_to(cli, folder, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "README.md")
    assert cli(*WRITERS["summary"].split(), "README.md")[0] == 0
    assert all(text in (folder / "README.md").read_text() for text in ("My notes", "Gate passed"))


def test_bad_paths_and_files_give_status_2(cli, folder):
    (folder / "loop").symlink_to("loop")
    (folder / "check.json").write_text(cli("check", "run", "--json")[1])
    for line, named in [
        ("score ~nobody-at-all/run", "~nobody-at-all"),
        ("score loop", "loop"),
        ("compare result0.json result1.json -o loop", "loop"),
        ("gate check.json --baseline result0.json", "`check`"),
    ]:
        status, _, err = cli(*line.split())
        assert (status, named in err, "Traceback" in err) == (2, True, False), err


@pytest.mark.parametrize("error", [MemoryError(), KeyError("bug"), EOFError(), SystemExit(1)])
def test_a_crash_is_no_failed_gate(cli, folder, monkeypatch, error):
    def crash(*_):
        raise error

    monkeypatch.setattr("tfgeval.results.gate.gate", crash)
    assert cli("gate", "result0.json", "--baseline", "result0.json")[0] == 2


@pytest.mark.parametrize(("candidate", "status"), [("result0.json", 0), ("result1.json", 1)])
def test_a_closed_output_changes_neither_the_verdict_nor_the_junit_file(folder, candidate, status):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "tfgeval", "gate", candidate, "--baseline", "result0.json"]
    done = subprocess.run([*command, "--junit", "j.xml"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")
    assert f'failures="{status}"' in (folder / "j.xml").read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="it calls the C library of POSIX")
def test_a_library_that_exits_with_1_is_no_failed_gate(folder):
    code = (
        "import ctypes, tfgeval.results.gate as module; from tfgeval.cli.main import main\n"
        "module.gate = lambda *_: ctypes.CDLL(None).exit(1); main()"
    )
    command = [sys.executable, "-c", code, "gate", "result0.json", "--baseline", "result0.json"]
    assert subprocess.run(command).returncode == 2
