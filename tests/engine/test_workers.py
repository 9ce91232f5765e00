import os
import select
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from tfgeval.engine import workers

BUSY = """
import time
from tfgeval.engine.workers import workers

def work():
    print("working", flush=True)
    time.sleep(60)

with workers(2, None) as (submit, _):
    submit(work).result()
"""


def test_no_worker_outlives_a_killed_parent():
    """Every process that it started holds the pipe, which ends only when all have gone."""
    with subprocess.Popen(
        [sys.executable, "-c", BUSY], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as run:
        assert run.stdout.readline().strip() == b"working"
        run.kill()
        assert select.select([run.stdout], [], [], 30)[0]
        assert os.read(run.stdout.fileno(), 1) == b""


def test_workers_that_join_get_work_while_the_first_task_still_runs(monkeypatch):
    monkeypatch.setattr(workers, "RECOUNT_SECONDS", 0.01)
    together, rooms = threading.Barrier(4, timeout=20), iter([1, 1])

    def task(number):
        together.wait()
        return number

    with ThreadPoolExecutor(4) as pool:
        found = workers.in_order(pool.submit, lambda: next(rooms, 4), task, [(n,) for n in range(4)])
        assert list(found) == [0, 1, 2, 3]
