"""The route through the Montreal Forced Aligner. The model trained here is too small to judge accuracy."""

import shutil
import subprocess

import numpy as np
import pytest

import tfgeval
from tests.features.made import CLIPS, DEMO, put, staircase
from tfgeval.features.speech import mfa
from tfgeval.features.speech.sphinx import model_folder
from tfgeval.features.speech.transcript import read_words


@pytest.fixture
def run(tmp_path):
    for folder in ("audio", "text"):
        shutil.copytree(DEMO / folder, tmp_path / "run" / folder)
    for clip in CLIPS:
        put(tmp_path / "run" / "generated" / f"{clip}.npy", np.stack([staircase(5000)] * 2, axis=1))
    return tmp_path / "run"


def score(run, **options):
    lips = put(run.parent / "lips.txt", "0 1")
    return tfgeval.score(
        run, metrics=["coarticulation"], aligner="mfa", lip_vertices=lips, fps=1000, **options
    )


def trained(folder):
    """One monophone stage on the demo's three sentences."""
    for clip in CLIPS:
        put(folder / "corpus" / f"{clip}.lab", " ".join(read_words(DEMO / "text" / f"{clip}.txt")))
        shutil.copy(DEMO / "audio" / f"{clip}.wav", folder / "corpus")
    words = {word for clip in CLIPS for word in read_words(DEMO / "text" / f"{clip}.txt")}
    entries = (
        line.split(" ", 1) for line in (model_folder() / "cmudict-en-us.dict").read_text().splitlines()
    )
    dictionary = put(
        folder / "a b;c.dict", "".join(f"{w}\t{phones}\n" for w, phones in entries if w in words)
    )
    stages = put(
        folder / "train.yaml",
        "training:\n  - monophone:\n      num_iterations: 6\n      max_gaussians: 200\n",
    )
    arguments = [folder / "corpus", dictionary, folder / "model.zip", "--config_path", stages]
    command = ["mfa", "train", *arguments, "-t", folder / "work", "-j", "1", "--no_use_postgres", "--quiet"]
    subprocess.run(command, check=True, capture_output=True)
    return {"mfa_model": folder / "model.zip", "mfa_dictionary": dictionary}


@pytest.mark.skipif(not shutil.which("mfa"), reason="the program mfa is not on PATH")
def test_one_call_of_the_real_program_aligns_a_run(run, tmp_path, monkeypatch):
    monkeypatch.setenv("MFA_ROOT_DIR", str(tmp_path / "mfa"))
    model, calls, call = trained(tmp_path), [], mfa._run
    monkeypatch.setattr(mfa, "_run", lambda arguments: calls.append(arguments[1]) or call(arguments))
    (run / "text" / "boats.txt").unlink()
    result = score(run, **model)
    assert calls == ["version", "align"]
    assert "needs a transcript" in result.clips["boats"].reasons["coarticulation"]
    assert result.metrics["coarticulation"].clips == 2
    assert result.metrics["coarticulation"].value == pytest.approx(2**0.5, abs=0.01)
    assert {"B", "P", "M"} <= {row[0] for row in result.metrics["coarticulation"].figures[0].rows}
    assert "mfa_model=" in result.metrics["coarticulation"].signature
    assert score(run, **model).rows == result.rows
    assert calls == ["version", "align"]


def test_a_missing_program_says_how_to_install_it(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    found = score(run).metrics["coarticulation"]
    assert found.value is None
    assert 'conda-forge "montreal-forced-aligner<4"' in found.reason


def stand_in(folder, version, monkeypatch):
    """A program that states its version, and fails at anything else."""
    script = f"""#!/bin/sh
echo $1 >> '{folder}/calls'
[ $1 = version ] && echo {version} && exit 0
echo 'Could not find a model named x' >&2
exit 1
"""
    put(folder / "bin" / "mfa", script).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder / "bin"))


def test_a_failure_of_the_program_is_quoted_and_tried_once(run, tmp_path, monkeypatch):
    stand_in(tmp_path, "3.3.9", monkeypatch)
    assert "needs --mfa-model" in score(run).metrics["coarticulation"].reason
    found = score(run, mfa_model="x", mfa_dictionary="x", jobs=1).metrics["coarticulation"]
    assert "Could not find a model named x" in found.reason
    assert (tmp_path / "calls").read_text().split() == ["version", "align"]


def test_version_4_is_named_and_not_run(run, tmp_path, monkeypatch):
    stand_in(tmp_path, "4.0.1", monkeypatch)
    found = score(run, mfa_model="x", mfa_dictionary="x", jobs=1).metrics["coarticulation"]
    assert "mfa is version 4.0.1, and tfgeval works with version 3" in found.reason
    assert (tmp_path / "calls").read_text().split() == ["version"]
