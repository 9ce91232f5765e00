"""The built wheel, away from the checkout, on a machine without ffmpeg or libGL."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy
import pytest

from tests.footage import DEMO

ROOT = Path(__file__).parent.parent
SOURCES = ("tfgeval", "reference_model", "protocols", "results/reported")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for name in SOURCES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--target", site, source], check=True, capture_output=True)
    (site / "cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    return site


def test_the_wheel_holds_every_file(site):
    homes = {"protocols": "tfgeval/protocols", "results/reported": "tfgeval/reported"}
    for name in SOURCES:
        files = [p for p in (ROOT / name).rglob("*") if p.is_file() and "__pycache__" not in p.parts]
        installed = [site / homes.get(name, name) / path.relative_to(ROOT / name) for path in files]
        assert [path for path in installed if not path.exists()] == []


def test_it_scores_a_run(site, tmp_path, need):
    need("face_mesh")
    path = os.pathsep.join([str(site), str(Path(numpy.__file__).parents[1])])
    command = [sys.executable, "-S", "-m", "tfgeval", "score", DEMO / "generated/paper.mp4", "--ref", DEMO]
    done = subprocess.run(
        [*command, "--protocol", "fast", "--json"],
        cwd=tmp_path,
        env={**os.environ, "PATH": "", "PYTHONPATH": path},  # -S leaves out the hook to the checkout
        capture_output=True,
        check=True,
    )
    metrics = json.loads(done.stdout)["metrics"]
    assert all(metrics[name]["value"] > 0 for name in ("psnr", "ssim_mouth", "lmd_mesh", "sync_corr"))
