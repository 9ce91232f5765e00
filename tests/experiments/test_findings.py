"""The shipped grids and the verdicts, on made-up scores with known effects."""

import csv
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from reference_model.experiment import SYSTEM
from tests.results import made
from tfgeval.experiments.findings import findings_of
from tfgeval.experiments.noise import Noises
from tfgeval.experiments.plan import Basis, Places, cells_of
from tfgeval.experiments.protocol import Experiment, load_experiment
from tfgeval.experiments.sweep import Trial
from tfgeval.experiments.system import Corpus
from tfgeval.experiments.tables import write_report
from tfgeval.networks.weights import Weights
from tfgeval.protocol import shipped

BASIS = Basis("data", "test", "scores", "noise")
SEED_OFFSETS = (0.0, 0.1, -0.04)
CLIP_LEVELS = np.array([28.0, 30, 33, 35])


def keys(name, **changes):
    return [BASIS.keys(cell) for cell in cells_of(load_experiment(name, **changes), SYSTEM)]


def found(name, folder, clip_changes):
    """`clip_changes` gives what a cell adds to each clip, or None for one that failed."""
    experiment = load_experiment(name)
    corpus = Corpus(folder=folder, digest="", test=dict.fromkeys("abcd", 9), summary="", size=(8, 8))
    sweep = SimpleNamespace(
        experiment=experiment,
        system=SYSTEM,
        cells=cells_of(experiment, SYSTEM),
        metrics=["psnr"],
        unavailable={"lse_c": ["syncnet"]},
        corpus=corpus,
        noises=Noises(),
        weights=Weights(download=False),
    )
    trials = []
    for cell in reversed(sweep.cells):
        places = Places(folder, BASIS.keys(cell))
        if (added := clip_changes(cell.levels)) is None:
            trials.append(Trial(cell, places, None, "it broke."))
        else:
            levels = CLIP_LEVELS + SEED_OFFSETS[cell.seed] + added
            clips = {clip: np.full(9, level) for clip, level in zip("abcd", levels, strict=True)}
            trials.append(Trial(cell, places, made.result("made", psnr=clips)))
    return findings_of(sweep, trials)


def test_the_grids_are_the_papers_and_share_their_work():
    every = {name: keys(name) for name in shipped(Experiment)}
    assert {name: len(cells) for name, cells in every.items()} == {
        "ablation": 8 + 2,
        "depth-perturbation": 5 + 2,
        "lip-feature": 4 + 2,
        "loss-weights": 6 + 2,
        "noise-mixing": 2 * (1 + 3 * 5) + 2,
    }
    assert len({tuple(cells[:3]) for cells in every.values()}) == 1
    assert len({key.model for key in every["noise-mixing"]}) == 2 * 6 + 2
    assert len({key.model for cells in every.values() for key in cells}) == 32
    assert not set(keys("ablation", schedule="cpu")) & set(every["ablation"])
    pairs = {tuple(cell.levels.values()) for cell in cells_of(load_experiment("Loss_Weights"), SYSTEM)}
    assert pairs == {(0.02, 0.001), (0.01, 0.001), (0.01, 0.005), (0.02, 0.005), (0.05, 0.01), (0.05, 0.001)}


def test_a_change_must_stand_out_from_both_seeds_and_clips(tmp_path):
    added = {0: 0, 0.05: 0.2, 0.1: np.array([4, -2, 3, -1]), 0.3: -1 + np.arange(4) / 100, 0.6: None}
    findings = found("depth-perturbation", tmp_path, lambda levels: added[levels["gamma"]])
    baseline, *changes = (row.changes.get("psnr") for row in findings.rows)
    verdicts = [change and change.verdict for change in changes]
    assert (baseline, verdicts) == (None, ["within seeds", "within clips", "worse", None])
    assert findings.rows[0].values["psnr"].value == pytest.approx(CLIP_LEVELS.mean() + np.mean(SEED_OFFSETS))
    prediction = stats.t.ppf(0.975, 2) * np.std(SEED_OFFSETS, ddof=1) * np.sqrt(1 + 1 / 3)
    assert changes[0].margin == pytest.approx(prediction)
    paired = stats.ttest_1samp(added[0.1] - np.mean(SEED_OFFSETS), 0).confidence_interval()
    assert changes[1].difference.interval == pytest.approx(tuple(paired))

    write_report(findings, tmp_path, ["tfgeval", "a b"])
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    assert [row["verdict"] for row in rows] == ["", "within seeds", "within clips", "worse", ""]
    for name in ("table.md", "table.tex"):
        assert "Failed: it broke." in (tmp_path / name).read_text()
        assert "is not measured" in (tmp_path / name).read_text()
    assert (tmp_path / "command.txt").read_text() == "tfgeval 'a b'\n"


def test_effects_are_on_minus_off_over_matched_rows(tmp_path):
    findings = found("ablation", tmp_path, lambda at: 2.0 * at["depth"] - 0.5 * at["event_gate"])
    effects = {e.axis: (e.pairs, round(e.changes["psnr"].difference.change, 6)) for e in findings.effects}
    assert effects == {"depth": (4, 2), "feedback": (4, 0), "event_gate": (4, -0.5)}
    assert [e.changes["psnr"].verdict for e in findings.effects] == ["better", "within seeds", "worse"]


def test_renderings_of_one_model_count_as_one_training(tmp_path):
    findings = found("noise-mixing", tmp_path, lambda levels: 0.0)
    margins = {effect.noise_in: effect.changes["psnr"].margin for effect in findings.effects}
    assert margins["test"] == pytest.approx(margins[None])
    assert margins["both"] == pytest.approx(margins[None] / np.sqrt(5))
