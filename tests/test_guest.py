"""A call leaves its process as it was. Only a new process shows what a first use does."""

import subprocess
import sys

from tests.footage import DEMO

CALLER = """
import gc, os, sys, threading, warnings
import numpy as np
import tfgeval

def state():
    threads = threading.enumerate()
    streams = sys.stdout, sys.stderr, os.fstat(2)[1:3]
    return dict(os.environ), list(warnings.filters), threads, streams, gc.get_threshold(), os.getcwd()

before, modules = state(), dict(sys.modules)
result = tfgeval.score(sys.argv[1], sys.argv[2], protocol="fast", cache=False)
assert result.metrics["sync_corr"].value
evaluator = tfgeval.Evaluator(["psnr", "ssim", "cpbd"])
evaluator.update(*np.zeros((2, 4, 64, 64, 3), np.uint8))
evaluator.compute()
assert state() == before, [pair for pair in zip(state(), before) if pair[0] != pair[1]]
assert all(sys.modules[name] is module for name, module in modules.items())
assert "torch" not in sys.modules
"""


def test_scoring_changes_nothing_around_it(need):
    need("face_mesh", "person_mask")
    command = [sys.executable, "-c", CALLER, DEMO / "generated" / "paper.mp4", DEMO]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
