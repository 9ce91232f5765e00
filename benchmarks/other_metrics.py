"""Identity, expression, voice, meshes and ratings: each one's response to known faults, and its speed.

    python benchmarks/other_metrics.py DATA [PART...]

DATA holds `grid/`, `methods/` and `textgrids/`.
The peers of `mcd` are not dependencies: `pip install pysptk dtw-python`.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import types
from itertools import islice
from pathlib import Path

import numpy as np
import PIL.Image
from scipy import ndimage, signal, stats

import tfgeval
from tfgeval.features.base import GENERATED
from tfgeval.features.face import action_units
from tfgeval.features.meshes import vertex_errors
from tfgeval.features.meshes.vertices import read_vertices
from tfgeval.features.speech import cepstra
from tfgeval.media.clip import Clip
from tfgeval.media.sound import RATE, read_sound
from tfgeval.media.write import write_sound, write_video
from tfgeval.metrics import mcd
from tfgeval.networks import dinov2
from tfgeval.networks.runtime import Runtime
from tfgeval.ratings import analyse
from tfgeval.ratings.intervals import exact_interval, mean_interval, share_interval

WITH_PEAK = """
import atexit, runpy, time
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) // 1024
atexit.register(lambda: print(f"ten minutes: {peak()} MB, {time.process_time():.0f} s of CPU"))
runpy.run_module("tfgeval", run_name="__main__")
"""
"""A child's `ru_maxrss` would include this process's own peak."""


def race(label, ours, peer):
    """Both are run once before they are timed. Each returns its numbers."""
    seconds, values = [], []
    for function in (ours, peer):
        function()
        start = time.process_time()
        values.append(np.asarray(function()))
        seconds.append(time.process_time() - start)
    gap = np.abs(values[0] - values[1]).max() / np.abs(values[1]).max()
    times = f"{seconds[0]:.3f} s of CPU, peer {seconds[1]:.3f} s, {seconds[1] / seconds[0]:.1f}x"
    print(f"{label}: {times}; differ by {gap:.0e}")


def line(label, result):
    values = (
        f"{name} {'null' if m.value is None else format(m.value, '.4g')}"
        for name, m in result.metrics.items()
    )
    print(f"{label}: {', '.join(values)}")


def takes(data, count):
    return sorted((data / "grid/s1").glob("*.mpg"))[:: 120 // count][:count]


def noisy(samples, decibels):
    return samples + np.random.default_rng(0).normal(0, samples.std() * 10 ** (-decibels / 20), len(samples))


def muffled(samples):
    return signal.lfilter(*signal.butter(2, 800, fs=RATE), samples)


def score_sounds(folder, sounds, fault, metrics):
    for name, samples in sounds.items():
        write_sound(folder / f"reference/{name}.wav", samples / 2)  # room for the noise
        write_sound(folder / f"generated/{name}.wav", fault(samples / 2))
    return tfgeval.score(folder, metrics=metrics)


def voice(data, folder):
    sounds = {
        path.stem: read_sound(path) for path in [*takes(data, 10), *(data / "methods/reference").iterdir()]
    }
    sounds["joined"] = np.concatenate([read_sound(path) for path in takes(data, 12)])
    levels = (40, 30, 20, 10, 0)
    faults = {
        "half the volume": lambda x: x / 2,
        "2 ms late": lambda x: np.r_[np.zeros(32), x],
        "muffled": muffled,
    }
    faults |= {f"noise at {level} dB": lambda x, level=level: noisy(x, level) for level in levels}
    by_clip = []
    for label, fault in faults.items():
        result = score_sounds(folder, sounds, fault, ["mcd", "msd"])
        by_clip.append([clip.metrics["mcd"] for clip in result.clips.values()])
        line(f"{label} (clips' mcd {min(by_clip[-1]):.2f} to {max(by_clip[-1]):.2f})", result)
    rising = (np.diff(by_clip[-len(levels) :], axis=0) > 0).all(axis=0)
    print(f"mcd rises at every step in {rising.sum()} of {len(sounds)} clips")


def voice_speed(data, folder):
    sys.modules.setdefault("pkg_resources", types.ModuleType("pkg_resources"))  # pysptk imports it unused
    import dtw
    import pysptk

    def ours():
        return mcd.measure(
            cepstra.BothCepstra(*(cepstra.Cepstra(GENERATED).compute(None, x) for x in pair))
        ).mean()

    def stock(samples):
        envelope = cepstra.load_world().wav2world(samples.astype(float), RATE)[1]
        return pysptk.sp2mc(envelope, 24, 0.42)[cepstra.speech_steps(samples), 1:]

    def peer():
        path = dtw.dtw(*map(stock, pair), step_pattern="symmetric1")
        return mcd.DECIBELS * path.distance / len(path.index1)

    for count in (1, 4, 20):
        speech = np.concatenate([read_sound(path) for path in takes(data, count)])
        pair = speech, noisy(signal.resample_poly(speech, 21, 20), 30).astype(np.float32)
        race(f"mcd of {3 * count} s, against pyworld's wav2world, pysptk and dtw-python", ours, peer)


def voice_memory(data, folder):
    speech = np.resize(np.concatenate([read_sound(path) for path in takes(data, 60)]), 600 * RATE) / 2
    write_sound(folder / "real.wav", speech)
    write_sound(folder / "made.wav", noisy(speech, 10))
    command = [sys.executable, "-c", WITH_PEAK, "score", folder / "made.wav", "--ref", folder / "real.wav"]
    subprocess.run([*command, "--protocol", "speech", "--no-cache"], check=True)


def words(data, folder):
    (folder / "text").mkdir()
    paths = [path for path in (data / "textgrids").iterdir() if path.suffix in (".wav", ".flac")]
    for path in paths:
        (folder / f"text/{path.stem}.TextGrid").symlink_to(path.with_suffix(".TextGrid"))
    sounds = {path.stem: read_sound(path) for path in paths}
    faults = {
        "real speech": np.copy,
        "muffled": muffled,
        "noise at 0 dB": lambda x: noisy(x, 0),
        "backwards": np.flip,
    }
    for label, fault in faults.items():
        line(label, score_sounds(folder, sounds, fault, ["wer"]))


def identity(data, folder):
    """Each real clip's first frame is the photo for every clip. A clip's first second is left out."""
    real = [*takes(data, 5), *(data / "grid/others").iterdir(), *(data / "methods/reference").iterdir()]
    clips = {
        f"{path.parent.name}_{path.stem}": path for path in [*real, *(data / "methods/wav2lip").iterdir()]
    }
    speaker = {name: "s1" if name.startswith("s1") else path.stem for name, path in clips.items()}
    (folder / "clips").mkdir()
    for name, path in clips.items():
        (folder / "clips" / (name + path.suffix)).symlink_to(path)
    pairs = []
    for name, path in islice(clips.items(), len(real)):
        PIL.Image.fromarray(next(Clip(path).frames()).pixels).save(folder / "photo.png")
        result = tfgeval.score(folder / "clips", ref=folder / "photo.png", metrics=["identity_dino"])
        for other, rows in result.rows["identity_dino"].items():
            studio = other != name and path.suffix == clips[other].suffix == ".mpg"
            pairs += [(speaker[name] == speaker[other], studio, value) for value in rows.value[25:]]
    same, studio, value = map(np.array, zip(*pairs, strict=True))
    for label, kept in (("all", np.ones_like(same)), ("other takes in one studio", studio)):
        own, others = value[kept & same], value[kept & ~same]
        auc = stats.mannwhitneyu(own, others).statistic / len(own) / len(others)
        means = f"same {own.mean():.3f} ({len(own)}), other {others.mean():.3f} ({len(others)})"
        print(f"{label}: AUC {auc:.4f}; {means}")


def identity_speed(data, folder):
    import torch
    import transformers

    torch.set_num_threads(1)
    runtime = Runtime(device="cpu", threads=1)
    transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518).save_pretrained(folder)
    (folder / "model.safetensors").symlink_to(runtime.weights.path("dinov2"))
    model = transformers.Dinov2Model.from_pretrained(folder).requires_grad_(False)
    crops = np.random.default_rng(0).uniform(0, 255, (50, 112, 112, 3)).astype(np.float32)
    pixels = torch.from_numpy((crops - dinov2.MEAN) / dinov2.SPREAD).permute(0, 3, 1, 2)
    race(
        "DINOv2 on 50 faces, against transformers",
        lambda: dinov2.embed(runtime, crops),
        lambda: np.concatenate([model(face[None]).pooler_output for face in pixels]),
    )


def expression(data, folder):
    random = np.random.default_rng(0)
    stranger = np.array([frame.pixels for frame in Clip(data / "grid/others/lbax4n.mpg").frames()])
    faults = {
        "real": lambda frames: frames,
        "frozen": lambda frames: frames[[0] * len(frames)],
        "at half speed": lambda frames: np.repeat(frames, 2, axis=0),
        "shaken by a pixel": lambda frames: [np.roll(f, random.integers(-1, 2, 2), (0, 1)) for f in frames],
        "blurred, sigma 2 px": lambda frames: ndimage.gaussian_filter(frames, 2, axes=(1, 2)),
        "another face from halfway": lambda frames: [*frames[:37], *stranger[37:]],
    }
    metrics = [
        "identity_dino",
        "identity_dino_drift",
        "blink_rate",
        "blink_duration",
        "head_motion",
        "head_jitter",
    ]
    for label, fault in faults.items():
        for path in takes(data, 4):
            frames = np.array([frame.pixels for frame in Clip(path).frames()])
            write_video(folder / f"reference/{path.stem}.mkv", frames)
            write_video(folder / f"generated/{path.stem}.mkv", fault(frames))
        line(label, tfgeval.score(folder, metrics=metrics, task="cross-driven"))


def wandering(shape):
    """Smooth motion of unit variance along the first axis."""
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)
    motion = ndimage.gaussian_filter1d(noise, 3, axis=0)
    return motion / motion.std()


def meshes(data, folder):
    import torch
    from torchmetrics.functional.multimodal import lip_vertex_error

    template = np.random.default_rng(1).normal(0, 50, (5023, 3)).astype(np.float32)
    motion, lips, upper = wandering((1800, 5023, 3)), np.arange(254), np.arange(3000, 4501)
    files = {"template": template, "lip_vertices": lips, "upper_vertices": upper, "real": template + motion}
    for name, array in files.items():
        np.save(folder / f"{name}.npy", array)
    options = {name: folder / f"{name}.npy" for name in ("template", "lip_vertices", "upper_vertices")}
    faults = {
        "real": motion,
        "half the motion": motion / 2,
        "frozen": 0 * motion,
        "2 frames late": np.roll(motion, 2, 0),
    }
    for label, moved in faults.items():
        np.save(folder / "made.npy", template + moved)
        line(
            label,
            tfgeval.score(folder / "made.npy", ref=folder / "real.npy", metrics=["lve", "fdd"], **options),
        )
    paths = folder / "real.npy", folder / "made.npy"
    race(
        "lve of 1800 frames, against torchmetrics",
        lambda: vertex_errors.lip_errors(*map(read_vertices, paths), lips).mean(),
        lambda: lip_vertex_error(*(torch.from_numpy(np.load(path)) for path in paths), lips.tolist()),
    )
    race(
        "fdd's dynamics, against the formula in numpy",
        lambda: vertex_errors.dynamics(read_vertices(paths[0]), template, upper),
        lambda: np.square(np.load(paths[0]) - template)[:, upper].sum(axis=2).std(axis=0).mean(),
    )


def units(data, folder):
    import pandas

    def write(path, values):
        """As wide as OpenFace's own files."""
        frame = np.arange(len(values))
        table = np.column_stack(
            [frame + 1, frame / 25, frame >= 0, values, np.full((len(values), 694), 123.4)]
        )
        names = ["frame", "timestamp", "success", *action_units.COLUMNS, *(f"x_{n}" for n in range(694))]
        np.savetxt(path, table, "%.2f", ", ", header=", ".join(names), comments="")

    real, paths = (1.5 + wandering((1500, 17)) / 2).clip(0), (folder / "real.csv", folder / "made.csv")
    write(paths[0], real)
    lower = np.isin(action_units.UNITS, action_units.LOWER)
    for label, values in {
        "real": real,
        "still mouth": np.where(lower, 1.5, real),
        "2 frames late": np.roll(real, 2, 0),
    }.items():
        write(paths[1], values)
        line(
            label,
            tfgeval.score(paths[1], ref=paths[0], metrics=["au_error", "au_error_lower", "au_error_upper"]),
        )
    race(
        "reading 1500 frames of OpenFace, against pandas",
        lambda: action_units.read_openface(paths[0]).intensity,
        lambda: pandas.read_csv(paths[0], skipinitialspace=True)[list(action_units.COLUMNS)],
    )


def ratings(data, folder):
    random = np.random.default_rng(0)
    for raters, clips, spread in ((20, 10, 0.5), (30, 5, 0.5), (20, 10, 0)):
        rater, clip = np.indices((raters, clips)).reshape(2, -1)
        covered = []
        for _ in range(2000):
            values = random.normal(0, spread, raters)[rater] + random.normal(0, spread, clips)[clip]
            values += random.normal(0, 0.7, len(rater))
            means = (
                mean_interval(values, rater, clip, (-9, 9)),
                stats.t.interval(0.95, len(values) - 1, values.mean(), stats.sem(values)),
            )
            shares = (
                share_interval(1.0 * (values > 0), rater, clip),
                exact_interval((values > 0).sum(), len(values)),
            )
            covered.append(
                [low < 0 < high for low, high in means] + [low < 50 < high for low, high in shares]
            )
        rates = "mean {:.1%} (Student's {:.1%}), preference {:.1%} (exact {:.1%})".format(
            *np.mean(covered, axis=0)
        )
        print(f"coverage, {raters} raters, {clips} clips, spread {spread}: {rates}")
    rows = (f"{r},{c},s{s},{random.integers(1, 6)}\n" for r, c, s in np.ndindex(100, 100, 10))
    (folder / "ratings.csv").write_text("rater,clip,system,score\n" + "".join(rows))
    start = time.process_time()
    analyse(folder / "ratings.csv")
    print(f"100,000 ratings: {time.process_time() - start:.1f} s of CPU")


def main():
    functions = (
        voice,
        voice_speed,
        voice_memory,
        words,
        identity,
        identity_speed,
        expression,
        meshes,
        units,
        ratings,
    )
    parts = {function.__name__: function for function in functions}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        print(f"\n{name}")
        with tempfile.TemporaryDirectory() as folder:
            parts[name](arguments.data.resolve(), Path(folder))


if __name__ == "__main__":
    main()
