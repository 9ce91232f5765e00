"""Networks leave their caller's process as they found it. A new process shows what only a first use does."""

import os
import subprocess
import sys
import threading

from tfgeval.networks import litert

CALLER = """
import os, sys, threading, warnings
import numpy as np
from tfgeval.networks import lpips, person_mask
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights

def state():
    return dict(os.environ), list(warnings.filters), threading.enumerate(), os.fstat(2)[1:3], sys.stderr

before, picture = state(), np.zeros((64, 64, 3), np.uint8)
with Runtime(Weights({"alexnet": sys.argv[1]}), "cpu") as runtime:
    assert lpips.distances(runtime, "alex", [picture], [picture + 9]) > 0
    person_mask.person_probability(runtime.weights, picture)
    assert threading.active_count() > 1
assert state() == before, [pair for pair in zip(state(), before) if pair[0] != pair[1]]
assert not [name for name in sys.modules if name.startswith(("torch", "_tfgeval"))]
assert lpips.distances(runtime, "alex", [picture], [picture]) == 0
"""


def test_a_closed_runtime_leaves_nothing_behind(alexnet, need):
    need("person_mask")
    done = subprocess.run([sys.executable, "-c", CALLER, alexnet], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_hiding_litert_s_notice_hides_nothing_else(capfd, monkeypatch):
    monkeypatch.setattr(litert, "_started", threading.Event())
    with litert._first_notice_hidden():
        os.write(2, b"INFO: Created TensorFlow Lite XNNPACK delegate for CPU.\nstep 7: loss is NaN\n")
    assert capfd.readouterr().err == "step 7: loss is NaN\n"
