import csv
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from tfgeval.experiments.protocol import load_experiment
from tfgeval.experiments.sweep import Sweep
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_sound

CLEAN_CALLS = 5
"""One to warm up, three on a short sound, and the clip."""


def scores(bench):
    return {row["snr"]: row["value"] for row in csv.DictReader(bench.written("table.csv").splitlines())}


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def results(bench, **changes):
    sweep = Sweep(
        load_experiment(bench.protocol),
        bench.videos,
        bench.output,
        system=str(bench.system),
        dry=True,
        **changes,
    )
    return [sweep.places(cell).result for cell in sweep.cells]


def test_a_killed_run_finishes_with_the_table_of_one_on_a_cluster(bench, cli):
    distributed = pytest.importorskip("distributed")
    bench.set_protocol("[10, 0]")
    bench.fault(CLEAN_CALLS + 2, "hang")
    runner = subprocess.Popen([sys.executable, "-m", "tfgeval", *bench.arguments()])
    try:
        wait_for((bench.folder / "pids").exists)
        family = psutil.Process(runner.pid).children(recursive=True)
    finally:
        runner.kill()
        runner.wait()
    assert len(family) >= 4
    wait_for(lambda: not any(map(alive, family)), 20)

    status, out, _ = cli(*bench.arguments())
    assert (status, len(bench.calls)) == (0, CLEAN_CALLS + 3)
    assert float(scores(bench)["clean"]) > float(scores(bench)["10"]) > float(scores(bench)["0"])
    assert "measured by tfgeval" in out
    assert {"table.md", "table.tex", "figure.png"} < {
        path.name for path in (bench.output / "small").iterdir()
    }
    assert len({read_sound(path).tobytes() for path in bench.output.glob("cells/runs/*/audio/one.wav")}) == 1

    resumed, bench.output = bench.written("table.csv"), bench.folder / "unbroken"
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **local) as cluster:
        assert cli(*bench.arguments("--scheduler", cluster.scheduler_address))[0] == 0
        assert cluster.scheduler.n_tasks == 3
    assert bench.written("table.csv") == resumed


def test_cells_that_fail_are_recorded_and_the_others_go_on(bench, cli):
    bench.set_protocol("[20, 10, 0]")
    bench.fault(1, "crash")
    bench.fault(2, "nothing")
    bench.fault(3, "hang")
    status, out, err = cli(*bench.arguments("--time-limit", 8))
    assert status == 0
    assert "3 of 4 cells failed" in err
    for problem in ("ended with status 1", "wrote nothing to {output}", "stopped after 8 s"):
        assert problem in out
    assert [bool(value) for value in scores(bench).values()] == [False, False, False, True]
    assert any("out of luck" in log.read_text() for log in bench.output.glob("cells/logs/*"))
    pids = map(int, (bench.folder / "pids").read_text().split())
    assert not any(psutil.pid_exists(pid) and alive(psutil.Process(pid)) for pid in pids)
    assert "4 cells, 3 to do" in cli(*bench.arguments("--dry-run"))[1]


def test_a_change_never_meets_an_old_cell(bench):
    seen = results(bench)
    assert results(bench) == seen
    (bench.folder / "model.bin").write_text("first")
    for change in (
        lambda: bench.set_protocol(more="version = 2"),
        lambda: bench.set_protocol(more="test_seconds = 1"),
        lambda: bench.set_protocol(more="seeds = [5]"),
        lambda: bench.protocol.write_text(bench.protocol.read_text().replace("psnr", "ssim")),
        lambda: bench.add_video("one", 0.4),
        lambda: bench.add_video("another", 0.4),
        lambda: bench.set_system("--checkpoint=model.bin"),
        lambda: (bench.folder / "model.bin").write_text("second"),
    ):
        change()
        now = results(bench)
        assert not set(now) & set(seen)
        seen += now
    write_sound(bench.folder / "hum.wav", 0.1 * np.sin(np.arange(16000)))
    assert [place in seen for place in results(bench, noise=bench.folder / "hum.wav")] == [True, False]


def test_a_dry_run_starts_and_writes_nothing(bench, cli):
    status, out, _ = cli(*bench.arguments("--dry-run"))
    assert (status, bench.calls, bench.output.exists()) == (0, [], False)
    assert "snr=0 seed=0" in out


def test_other_peoples_tables_are_kept(bench, cli):
    (bench.output / "small").mkdir(parents=True)
    (bench.output / "small/table.tex").write_text("mine")
    status, _, err = cli(*bench.arguments())
    assert (status, "so it is kept" in err, bench.calls, bench.written("table.tex")) == (2, True, [], "mine")


def test_silence_is_refused_before_any_cell(bench, cli):
    write_sound(bench.folder / "hush.wav", np.zeros(16000))
    status, _, err = cli(*bench.arguments("--noise", bench.folder / "hush.wav"))
    assert (status, "hush.wav is silent" in err) == (2, True)
    bench.add_video("mute", 0)
    status, _, err = cli(*bench.arguments())
    assert (status, "mute: The speech is silent" in err, bench.calls) == (2, True, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('system = "talker.toml"\n[[grid]]\nsnr = [0]', "Unknown system 'talker.toml'"),
        ('command = ["talk"]\n[[grid]]\nsnr = [0]', "Unknown key 'command'"),
        ('options = { aligner = "mfa" }\n[[grid]]\nsnr = [0]', "never starts a program"),
        ("[[grid]]\nsnr = [500]", "snr"),
        ("[[grid]]\nsnr = []", "at least 1"),
        ("[[grid]]\ndepth = [true]", "Run noise-mixing on it"),
        ("seeds = [1, 1]\n[[grid]]\nsnr = [0]", "twice"),
        ('name = "../up"\n[[grid]]\nsnr = [0]', "name"),
        ("[[grid]]\n" + "".join(f"a{n} = [1, 2]\n" for n in range(40)), "over 10000 cells"),
    ],
)
def test_a_wrong_protocol_is_refused(bench, cli, text, message):
    bench.protocol.write_text(f'metrics = ["psnr"]\n{text}\n')
    status, _, err = cli(*bench.arguments())
    assert (status, message in err, bench.calls) == (2, True, [])
