"""One small experiment on the reference model, from raw videos."""

import csv
from pathlib import Path

import numpy as np

from reference_model.prepare import WEIGHTS
from reference_model.settings import Settings
from reference_model.training import checkpoint
from tfgeval.experiments.protocol import load_experiment
from tfgeval.experiments.sweep import Sweep
from tfgeval.media.clip import Clip, resized
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_video

DEMO = Path(__file__).parents[2] / "examples/demo/reference"
PROTOCOL = """
metrics = ["psnr"]
outcomes = ["depth_error", "height"]
schedule = "tiny"
held_out_seconds = 1
test_seconds = 0.4
seeds = [0]
[[grid]]
lpips_weight = [0]
snr = [0]
gamma = [0.3]
"""


def test_a_cell_trains_on_noise_and_bias_and_is_scored_on_the_clean_sound(tmp_path, cli, need):
    need(*WEIGHTS, "wav2vec2")
    video, protocol, output = tmp_path / "take.mp4", tmp_path / "small.toml", tmp_path / "out"
    pictures = (resized(frame.pixels, (128, 128)) for frame in Clip(DEMO / "apples.mp4").frames())
    write_video(video, pictures, 25, read_sound(DEMO / "apples.mp4"))
    protocol.write_text(PROTOCOL)
    arguments = ["experiment", "run", protocol, "--data", video, "-o", output]
    assert "prepared first" in cli(*arguments, "--dry-run")[1]
    assert not output.exists()

    status, _, err = cli(*arguments)
    assert status == 0, err
    rows = csv.DictReader((output / "small/table.csv").read_text().splitlines())
    values = {row["metric"]: float(row["value"]) for row in rows}
    assert 15 < values.pop("psnr") < 50 and 0 < values.pop("depth_error") < 15 and not values
    assert "height is not measured" in (output / "small/table.md").read_text()
    (model,), (sound,) = output.glob("cells/models/*/"), output.glob("cells/runs/*/audio/*.wav")
    assert checkpoint.read(model, Settings).card.variant
    assert np.array_equal(read_sound(sound), read_sound(video)[100 * 640 : 110 * 640])

    (prepared,) = output.glob("cells/data/*/")
    for data in (video, prepared):
        assert Sweep(load_experiment(protocol), data, output).estimates() == [0]
    np.save(prepared / "blinks.npy", 1 - np.load(prepared / "blinks.npy"))
    assert Sweep(load_experiment(protocol), prepared, output).estimates() != [0]
