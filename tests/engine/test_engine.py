"""The result depends on the clips alone: not on batches, workers, the cache or an earlier crash."""

import errno
import gc
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter

import numpy as np
import pytest

import tfgeval
from tests.footage import DEMO, codes, frames_of, place
from tfgeval.engine import workers as executors
from tfgeval.engine.resolve import Resolver
from tfgeval.media import clip as clip_module
from tfgeval.media import container
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_video
from tfgeval.networks.face_mesh import FaceTracker
from tfgeval.store import Store

METRICS = "psnr,ssim_mouth,lmd_mesh,face_coverage"
FRAMES = 20


@pytest.fixture(scope="module")
def run(tmp_path_factory, need):
    need("face_mesh")
    folder = tmp_path_factory.mktemp("short") / "run"
    for path in DEMO.glob("*/*.mp4"):
        target = folder / path.parent.name / path.name
        write_video(target, frames_of(path)[:FRAMES], sound=read_sound(path)[: FRAMES * 640], crf=12)
    return folder


@pytest.fixture(scope="module")
def clean(run):
    return tfgeval.score(run, metrics=METRICS, cache=False)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TFGEVAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def decoded(monkeypatch):
    """How many frames of each file were decoded."""
    counts, original = Counter(), clip_module.decoded

    def counting(path, *more):
        for frame in original(path, *more):
            counts[f"{path.parent.name}/{path.stem}"] += 1
            yield frame

    monkeypatch.setattr(clip_module, "decoded", counting)
    return counts


def command(run, *more):
    return [sys.executable, "-m", "tfgeval", "score", str(run), "--metrics", METRICS, "--json", *more]


@pytest.mark.parametrize("batch_size", [1, 7])
def test_any_batch_size_gives_the_same_result(run, clean, batch_size):
    assert tfgeval.score(run, metrics=METRICS, cache=False, batch_size=batch_size) == clean


def test_rows_that_are_set_aside_give_the_same_result(run, clean, monkeypatch):
    monkeypatch.setattr("tfgeval.engine.set_aside.LARGE_BYTES", 100)
    monkeypatch.setattr("tfgeval.engine.stream._BATCHES_BETWEEN_CHECKS", 4)
    assert tfgeval.score(run, metrics=METRICS, cache=False, batch_size=2) == clean


def test_finished_clips_are_let_go_however_seldom_garbage_is_collected(run):
    gc.collect()
    gc.disable()
    try:
        result = tfgeval.score(run, metrics=f"{METRICS},lve", cache=False)
        held = sum(type(thing) is Resolver for thing in gc.get_objects())
    finally:
        gc.enable()
    assert held == 0 < len(result.clips)


def test_cold_decodes_once_and_warm_opens_no_media(run, clean, cache, decoded, monkeypatch):
    assert tfgeval.score(run, metrics=METRICS) == clean
    assert len(decoded) == 6
    assert all(FRAMES <= count <= FRAMES + 2 for count in decoded.values())  # the first is searched for faces
    monkeypatch.setattr("av.open", lambda *a, **k: pytest.fail("a warm run opened a media file"))
    assert tfgeval.score(run, metrics=METRICS) == clean


def test_a_warm_run_of_the_fast_protocol_opens_no_media(cache, monkeypatch, need):
    need("face_mesh")
    arguments = DEMO / "generated" / "paper.mp4", DEMO
    cold = tfgeval.score(*arguments, protocol="fast")
    monkeypatch.setattr("av.open", lambda *a, **k: pytest.fail("a warm run opened a media file"))
    assert tfgeval.score(*arguments, protocol="fast") == cold


def test_the_cache_is_keyed_by_content_not_by_name(run, clean, cache, tmp_path, decoded):
    tfgeval.score(run, metrics=METRICS)
    copy = shutil.copytree(run, tmp_path / "moved")
    decoded.clear()
    assert tfgeval.score(copy, metrics=METRICS).rows == clean.rows
    assert not decoded
    before = (copy / "generated" / "apples.mp4").stat()
    place(run / "reference" / "apples.mp4", copy / "generated" / "apples.mp4")
    os.utime(copy / "generated" / "apples.mp4", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert tfgeval.score(copy, metrics=METRICS).clips["apples"].metrics["psnr"] == 100


def test_a_reference_is_analysed_once_for_all_systems(run, cache, tmp_path, monkeypatch):
    tfgeval.score(run, metrics=METRICS)
    write_video(tmp_path / "apples.mp4", frames_of(run / "generated" / "apples.mp4") // 2 * 2)
    tracked, track = [], FaceTracker.track
    monkeypatch.setattr(FaceTracker, "track", lambda self, image: tracked.append(1) or track(self, image))
    tfgeval.score(tmp_path / "apples.mp4", run / "reference", metrics=METRICS)
    assert len(tracked) == FRAMES


def test_damaged_cache_entries_are_computed_again(run, clean, cache):
    tfgeval.score(run, metrics=METRICS)
    for number, entry in enumerate(sorted(cache.rglob("*.npz"))):
        content = bytearray(entry.read_bytes())
        content[len(content) // 2] ^= 0xFF
        entry.write_bytes([content, content[: len(content) // 2], b""][number % 3])
    assert tfgeval.score(run, metrics=METRICS) == clean


def test_a_full_disk_costs_only_the_cache(run, clean, cache, monkeypatch):
    def no_room(file, **arrays):
        file.write(b"PK")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", no_room)
        result = tfgeval.score(run, metrics=METRICS)
    assert (result.metrics, codes(result)) == (clean.metrics, ["cache_failed"])
    assert not [path for path in cache.rglob("*") if path.is_file()]
    assert tfgeval.score(run, metrics=METRICS) == clean


def test_a_killed_run_resumes_after_its_finished_clips(run, clean, cache, decoded):
    script = (
        "import os, signal, sys, tfgeval\n"
        "def killer(stage, done, total):\n"
        "    if done > 1: os.kill(os.getpid(), signal.SIGKILL)\n"
        "tfgeval.score(sys.argv[1], metrics=sys.argv[2], progress=killer)"
    )
    assert (
        subprocess.run([sys.executable, "-c", script, run, METRICS], check=False).returncode
        == -signal.SIGKILL
    )
    assert tfgeval.score(run, metrics=METRICS) == clean
    assert {name.split("/")[1] for name in decoded} == {"boats", "paper"}


def test_two_runs_at_once_share_a_cache(run, clean, cache):
    processes = [subprocess.Popen(command(run), stdout=subprocess.PIPE) for _ in range(2)]
    for process in processes:
        assert json.loads(process.communicate()[0]) == json.loads(clean.to_json())


def test_the_cache_keeps_the_latest_entries_within_its_limit(tmp_path):
    store, keys = Store(tmp_path), [f"{number:064x}" for number in range(5)]
    for key in keys:
        store.put(key, {"a": np.zeros(1000)})
        time.sleep(0.01)
    store.get(keys[0])
    (stranger := tmp_path / "notes.npz").write_bytes(bytes(50_000))
    store.trim(20_000)
    assert [key for key in keys if store.get(key)] == [keys[0], keys[4]]
    assert stranger.exists()


def test_two_jobs_give_the_same_result(run, clean):
    assert tfgeval.score(run, metrics=METRICS, cache=False, jobs=2) == clean


def test_a_killed_worker_loses_nothing(tmp_path):
    def task(number, folder):
        if number == 2 or (number == 1 and not (folder / "tried").exists()):
            (folder / "tried").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    with executors.workers(2, None) as workers:
        results = list(executors.in_order(*workers, task, [(number, tmp_path) for number in range(4)]))
    assert results[:2] + results[3:] == [0, 1, 3]
    assert isinstance(results[2], executors.WorkerLost)


def test_dask_gives_the_same_result_though_a_worker_is_killed(run, clean, cache):
    pytest.importorskip("distributed")
    from distributed import Client, LocalCluster

    def killer(stage, done, total):
        if done == 1:
            os.kill(victim, signal.SIGKILL)

    settings = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        result = tfgeval.score(run, metrics=METRICS, scheduler=cluster.scheduler_address, progress=killer)
    assert result == clean


def test_scoring_opens_no_connection(run, cache, tmp_path, need):
    """Seen from outside the process, so that native libraries count too."""
    need("inception_tv")
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,sendto,sendmsg,execve",
        "-o",
        tmp_path / "trace",
    ]
    clip = [run / "generated" / "apples.mp4", "--ref", run, "--metrics", "lmd_mesh,fid_tv"]
    subprocess.run([*trace, sys.executable, "-m", "tfgeval", "score", *clip], check=True, capture_output=True)
    calls = (tmp_path / "trace").read_text()
    assert "execve" in calls
    assert "AF_INET" not in calls


def test_a_playlist_is_not_followed(run, tmp_path):
    place(run / "generated" / "apples.mp4", tmp_path / "part.mp4")
    (playlist := tmp_path / "clip.mp4").write_text("ffconcat version 1.0\nfile part.mp4\n")
    with pytest.raises(tfgeval.InputError, match="playlist"), container.opened(playlist):
        pass
