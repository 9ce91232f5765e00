"""What every metric must do. `TFGEVAL_STORE_VALUES=1` writes the stored values anew."""

import json
import os
from functools import cache
from pathlib import Path

import pytest

import tfgeval
from tests.footage import DEMO, REAL, frames_of
from tests.metrics import contract_runs as runs
from tfgeval.media.sound import read_sound, to_pcm16
from tfgeval.metrics.catalogue import built_in

STORED = Path(__file__).with_name("stored_values.json")

OWN_RUNS = {
    runs.frames: "lpips lpips_vgg fid fid_tv kid kid_tv lmd "
    "identity_dino identity_dino_drift identity identity_drift",
    runs.windows: "fvd lse_c lse_d lse_offset",
    runs.blinking: "blink_rate blink_duration",
    runs.voices: "mcd msd wer",
    runs.meshes: "lve fdd",
    runs.units: "au_error au_error_lower au_error_upper",
    runs.timings: "fps latency latency_first latency_p95 train_time peak_memory",
}
RUN_OF = dict.fromkeys(built_in(), runs.videos) | {
    name: run for run, names in OWN_RUNS.items() for name in names.split()
}
SEEDED = {"fid", "kid", "lmd", "lse_c", "lse_d", "lse_offset", "identity", "identity_drift"}
"""Their networks have random weights here, so their values have no meaning and are not stored."""

PERFECT = {
    100: "psnr psnr_face psnr_mouth picture_score motion_score sync_score",
    1: "ssim ssim_face ssim_mouth face_coverage beta_equivalent identity identity_dino",
    0: "lpips lpips_vgg fid fid_tv fvd expression_fid lmd lmd_mesh lmd_mesh_norm lmd_face pose_error "
    "yaw_turn pitch_turn "
    "av_offset_change coarticulation_gap identity_drift identity_dino_drift mcd msd lve fdd "
    "au_error au_error_lower au_error_upper",
}
ON_ITSELF = {name: value for value, names in PERFECT.items() for name in names.split()}

CANNOT_BE_HAD = ("tfgeval models", "could not be downloaded", "pip install")
"""How a metric says that its weights or its package are missing on this machine."""

every_metric = pytest.mark.parametrize("name", list(built_in()))


@pytest.fixture(scope="module")
def weights(tmp_path_factory, face_box):
    pytest.importorskip("torch")
    from tests import seeded

    folder, talk = tmp_path_factory.mktemp("seeded"), frames_of(REAL)
    speech = to_pcm16(read_sound(DEMO / "audio" / "apples.wav"))
    files = {
        "inception": seeded.inception_checkpoint(folder / "inception.pth", talk[:2]),
        "fan": seeded.fan_checkpoint(folder / "fan.pth", talk[0], face_box),
        "fan_s3fd": seeded.fan_s3fd_checkpoint(folder / "s3fd.pth", talk[:1], face_box),
        "syncnet": seeded.syncnet_checkpoint(folder / "syncnet.model", talk[:14], speech),
        "arcface": folder / "arcface.onnx",
    }
    seeded.linear_onnx(files["arcface"])
    if shared := os.environ.get("TFGEVAL_TEST_DATA"):
        copies = {"alexnet": "alexnet_features_test_copy", "i3d": "i3d_test_copy"}
        files |= {name: Path(shared, "models", f"{file}.safetensors") for name, file in copies.items()}
    return files


@pytest.fixture(scope="module")
def measured(tmp_path_factory, weights):
    """`measured(name, kind)`. All the metrics of a run are scored together, once."""

    @cache
    def written(run, kind):
        folder = tmp_path_factory.mktemp(run.__name__) / kind
        return folder, run(folder, kind)

    @cache
    def scored(run, kind, batch_size):
        folder, options = written(run, kind)
        names = [name for name in RUN_OF if RUN_OF[name] is run]
        return tfgeval.score(
            folder, metrics=names, weights=weights, batch_size=batch_size, cache=not batch_size, **options
        )

    def measured(name, kind, batch_size=None):
        found = scored(RUN_OF[name], "real", None).metrics[name]
        if found.value is None and any(words in found.reason for words in CANNOT_BE_HAD):
            pytest.skip(found.reason)
        return scored(RUN_OF[name], kind, batch_size).metrics[name]

    return measured


@every_metric
def test_it_explains_itself(name):
    metric = built_in()[name]
    assert metric.label and len(metric.summary) > 10
    assert metric.direction != "reference" or metric.beside_reference


@every_metric
def test_the_real_video_is_perfect_or_equal_to_itself(measured, name):
    found = measured(name, "real")
    assert found.value is not None, found.reason
    if name in ON_ITSELF:
        assert found.value == pytest.approx(ON_ITSELF[name], abs=0.01)
    elif built_in()[name].beside_reference:
        assert found.value == pytest.approx(found.reference)


@pytest.mark.parametrize("name", [name for name, metric in built_in().items() if metric.direction != "none"])
def test_a_fault_makes_it_worse(measured, name):
    real, faulty = measured(name, "real"), measured(name, "faulty")
    assert faulty.value is not None, faulty.reason
    if name.startswith("lse_"):  # random weights have no opinion on sync, but they must notice the change
        assert measured("lse_d", "faulty").value != measured("lse_d", "real").value
    else:
        assert real.badness(faulty.value) > real.badness(real.value)


@every_metric
def test_empty_input_is_refused_or_null_or_worse_than_honest_work(measured, name):
    honest = measured(name, "honest")
    if RUN_OF[name] in (runs.meshes, runs.units):
        with pytest.raises(tfgeval.InputError, match=r"generated.a\.(npy|csv) has"):
            measured(name, "empty")
        return
    empty = measured(name, "empty")
    if empty.value is None:
        assert empty.reason
    elif name not in SEEDED:
        assert honest.badness(empty.value) > honest.badness(honest.value)


@every_metric
def test_the_batch_size_changes_nothing(measured, name):
    assert measured(name, "honest", batch_size=3) == measured(name, "honest")


@pytest.mark.parametrize("name", [name for name in built_in() if name not in SEEDED])
def test_the_value_is_the_stored_one_until_its_signature_changes(measured, name):
    found, stored = measured(name, "honest"), json.loads(STORED.read_text())
    steps = "|".join(found.signature.split("|")[1:3])
    if os.environ.get("TFGEVAL_STORE_VALUES"):
        stored[name] = [steps, float(f"{found.value:.6g}")]
        lines = (f' "{name}": {json.dumps(stored[name])}' for name in sorted(stored) if name in built_in())
        STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    assert steps == stored[name][0], "the signature has changed: store the values anew"
    # Other processors round differently, but by far less than the gate would notice.
    assert found.value == pytest.approx(stored[name][1], rel=0.005, abs=found.tolerance / 10)
