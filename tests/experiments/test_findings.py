"""The shipped grids and the verdicts, on made-up scores with known effects."""

import csv
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from reference_model.experiment import AVIST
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
SEED_OFFSETS = np.array([-0.9, 0.1, -0.04, 0.6, 0.3])
SCATTER = np.array([0.0, 0.02, -0.01, 0.03, -0.04])
CLIP_LEVELS = np.array([28.0, 30, 33, 35])


def keys(name, **changes):
    return [BASIS.keys(cell) for cell in cells_of(load_experiment(name, **changes), AVIST)]


def found(name, folder, clip_changes):
    """`clip_changes` gives what a cell adds to each clip, or None for one that failed."""
    experiment = load_experiment(name)
    corpus = Corpus(folder=folder, digest="", test=dict.fromkeys("abcd", 9), summary="", size=(8, 8))
    sweep = SimpleNamespace(
        experiment=experiment,
        system=AVIST,
        cells=cells_of(experiment, AVIST),
        metrics=["psnr"],
        outcomes=[],
        unavailable={"lse_c": ["syncnet"]},
        corpus=corpus,
        noises=Noises(),
        weights=Weights(download=False),
    )
    trials = []
    for cell in reversed(sweep.cells):
        places = Places(folder, BASIS.keys(cell))
        if (added := clip_changes(cell.levels, cell.seed)) is None:
            trials.append(Trial(cell, places, None, "it broke."))
        else:
            levels = CLIP_LEVELS + SEED_OFFSETS[cell.seed] + added
            clips = {clip: np.full(9, level) for clip, level in zip("abcd", levels, strict=True)}
            trials.append(Trial(cell, places, made.result("made", psnr=clips)))
    return findings_of(sweep, trials)


def test_the_grids_are_the_papers_and_share_their_work():
    every = {name: keys(name) for name, stated in shipped(Experiment).items() if "system" not in stated}
    assert {name: len(cells) for name, cells in every.items()} == {
        "ablation": 8 * 5,
        "depth-perturbation": 6 * 5,
        "lip-feature": 4 * 5,
        "loss-weights": 6 * 5,
        "noise-mixing": 2 * (1 + 3 * 5) * 5,
    }
    assert len({tuple(cells[:5]) for name, cells in every.items() if name != "depth-perturbation"}) == 1
    assert len({key.model for key in every["noise-mixing"]}) == 2 * 6 * 5
    assert len({key.model for cells in every.values() for key in cells}) == 32 * 5
    assert not set(keys("ablation", schedule="cpu")) & set(every["ablation"])
    pairs = {tuple(cell.levels.values()) for cell in cells_of(load_experiment("Loss_Weights"), AVIST)}
    assert pairs == {(0.02, 0.001), (0.01, 0.001), (0.01, 0.005), (0.02, 0.005), (0.05, 0.01), (0.05, 0.001)}


def test_a_change_must_stand_out_from_seeds_clips_and_the_number_of_tests(tmp_path):
    def added(levels, seed):
        mixed, steady = np.array([4, -2, 3, -1]), np.arange(4) / 100
        changes = {0: 0, 0.05: 0.02 + SCATTER[seed], 0.1: mixed, 0.3: steady - 1, 0.6: 0.045 + SCATTER[seed]}
        return changes[levels["gamma"]] if levels["depth"] else None

    findings = found("depth-perturbation", tmp_path, added)
    changes = [row.changes.get("psnr") for row in findings.rows]
    verdicts = ["", "within seeds", "within clips", "worse", "unconfirmed", ""]
    assert [change.verdict if change else "" for change in changes] == verdicts
    assert findings.rows[0].values["psnr"].value == pytest.approx(CLIP_LEVELS.mean() + SEED_OFFSETS.mean())
    by_seed = stats.ttest_rel(SEED_OFFSETS + 0.045 + SCATTER, SEED_OFFSETS)
    assert changes[4].margin == pytest.approx(by_seed.confidence_interval().high - 0.045)
    assert changes[4].chance == pytest.approx(3 * by_seed.pvalue)  # the second smallest of four
    by_clip = stats.ttest_1samp([4, -2, 3, -1], 0).confidence_interval()
    assert changes[2].difference.interval == pytest.approx(tuple(by_clip))

    write_report(findings, tmp_path, ["tfgeval", "a b"])
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    assert [row["verdict"] for row in rows] == verdicts
    for name in ("table.md", "table.tex"):
        assert "Failed: it broke." in (tmp_path / name).read_text()
        assert "is not measured" in (tmp_path / name).read_text()
    assert (tmp_path / "command.txt").read_text() == "tfgeval 'a b'\n"


def test_effects_are_on_minus_off_over_matched_rows(tmp_path):
    findings = found("ablation", tmp_path, lambda at, seed: 2.0 * at["depth"] - 0.5 * at["event_gate"])
    effects = {e.axis: (e.pairs, round(e.changes["psnr"].difference.change, 6)) for e in findings.effects}
    assert effects == {"depth": (4, 2), "feedback": (4, 0), "event_gate": (4, -0.5)}
    assert [e.changes["psnr"].verdict for e in findings.effects] == ["better", "within seeds", "worse"]


def test_a_seed_counts_once_however_many_pairs_it_has(tmp_path):
    findings = found("noise-mixing", tmp_path, lambda at, seed: at["event_gate"] * SCATTER[seed])
    margin = stats.ttest_1samp(SCATTER, 0).confidence_interval().high
    assert [effect.pairs for effect in findings.effects] == [1, 5, 5, 5]
    assert [effect.changes["psnr"].margin for effect in findings.effects] == pytest.approx([margin] * 4)


def test_a_failed_seed_is_left_out_on_both_sides(tmp_path):
    findings = found(
        "lip-feature", tmp_path, lambda at, seed: None if (at["lip_features"], seed) == (8, 0) else 0
    )
    assert findings.rows[1].changes["psnr"].difference.change == 0
