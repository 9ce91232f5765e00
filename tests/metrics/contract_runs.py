"""Small runs on which every metric can be measured. Each is written as real, honest, faulty or empty."""

import json

import numpy as np
from scipy.ndimage import gaussian_filter

from tests.footage import DEMO, frames_of, place
from tfgeval.features.face.action_units import COLUMNS
from tfgeval.media.sound import RATE, read_sound
from tfgeval.media.write import write_sound, write_video

LATE = RATE // 5


def demo(name, side):
    return frames_of(DEMO / side / f"{name}.mp4"), read_sound(DEMO / "audio" / f"{name}.wav")


def damaged(frames):
    """Blurred, tinted, lagging behind itself, shaking, and with the face gone at the end."""
    chance = np.random.default_rng(0)
    lazy = gaussian_filter(frames, (2.5, 1.5, 1.5, 0))
    shaken = np.stack([np.roll(image, chance.integers(-2, 3, 2), (0, 1)) for image in lazy])
    shaken[..., 2] //= 2
    shaken[len(frames) - len(frames) // 8 :] = 128
    return shaken


def videos(folder, kind, names=("apples", "boats", "paper"), taken=slice(None), rate=25):
    for name in names:
        (real, sound), honest = demo(name, "reference"), demo(name, "generated")[0]
        real, honest = real[taken], honest[taken]
        heard = sound[: round(len(real) / rate * RATE)]
        write_video(folder / "reference" / f"{name}.mp4", real, rate, heard)
        if kind == "faulty":
            made, heard = damaged(real), np.pad(heard, (LATE, 0))[:-LATE]
        elif kind == "empty":
            made, heard = 0 * real[:1], None
        else:
            made = {"real": real, "honest": honest}[kind]
        write_video(folder / "generated" / f"{name}.mp4", made, rate, heard)
        place(DEMO / "text" / f"{name}.txt", folder / "text" / f"{name}.txt")
    return {"task": "self-driven"}


def frames(folder, kind):
    """Few, for the large networks, but spread over enough seconds for a drift."""
    return videos(folder, kind, ["apples"], slice(0, 80, 20), rate=1) | {"vgg_stride": 2}


def windows(folder, kind):
    return videos(folder, kind, ["apples"], slice(32)) | {"cropped": True}


def blinking(folder, kind):
    """The demo never blinks, so lids are drawn over its eyes."""
    for side, shut in (("reference", 4), ("generated", {"real": 4, "honest": 5, "faulty": 8}.get(kind, 0))):
        pictures = demo("apples", "reference")[0][:50].copy()
        for start in (10,) if shut > 5 else (10, 32):
            pictures[start : start + shut] = _with_lids_shut(pictures[start : start + shut])
        write_video(folder / side / "apples.mp4", pictures if shut else 0 * pictures[:1])
    return {"task": "self-driven"}


def _with_lids_shut(pictures):
    shut = pictures.copy()
    for row, columns in ((124, slice(102, 130)), (126, slice(157, 185))):
        shut[:, row - 7 : row + 6, columns] = pictures[:, row + 13 : row + 14, columns]
        shut[:, row + 2 : row + 4, columns] //= 3
    return shut


def voices(folder, kind):
    real = read_sound(DEMO / "audio" / "paper.wav")
    noise = np.random.default_rng(0).normal(size=len(real))
    made = {"real": real, "honest": real + 0.002 * noise, "faulty": real[::-1], "empty": 0 * real}[kind]
    write_sound(folder / "reference" / "paper.wav", real)
    write_sound(folder / "generated" / "paper.wav", made)
    place(DEMO / "text" / "paper.txt", folder / "text" / "paper.txt")
    return {}


def _weakened(real, kind):
    return real[:0] if kind == "empty" else real * {"real": 1, "honest": 0.9, "faulty": 0.3}[kind]


def meshes(folder, kind):
    chance = np.random.default_rng(0)
    neutral, motion = chance.normal(size=(30, 3)), chance.normal(0, 0.05, (40, 30, 3))
    for side, moves in (("reference", motion), ("generated", _weakened(motion, kind))):
        (folder / side).mkdir(parents=True)
        np.save(folder / side / "a.npy", neutral + moves)
    files = {"template": neutral, "lip_vertices": np.arange(3, 9), "upper_vertices": np.arange(12, 30, 2)}
    for name, array in files.items():
        np.save(folder.parent / f"{name}.npy", array)
    return {name: folder.parent / f"{name}.npy" for name in files}


def units(folder, kind):
    real = np.random.default_rng(0).uniform(0, 3, (20, len(COLUMNS))).round(2)
    for side, table in (("reference", real), ("generated", _weakened(real, kind))):
        lines = [["frame", "success", *COLUMNS], *([number, 1, *row] for number, row in enumerate(table, 1))]
        (folder / side).mkdir(parents=True)
        (folder / side / "a.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    return {}


def timings(folder, kind):
    slowness = {"real": 1, "honest": 2, "faulty": 9, "empty": None}[kind]
    keys = ("latency_ms", "latency_first_ms", "latency_p95_ms", "train_time_s", "peak_memory_mb")
    units(folder, "real")
    (folder / "timing.json").write_text(
        json.dumps({"fps": slowness and 90 / slowness} | dict.fromkeys(keys, slowness))
    )
    return {}
