"""Runs made of GRID takes with one known fault each. Needs `ffmpeg`."""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import butter, sosfiltfilt

from benchmarks.takes import delayed, grid_words, load
from tfgeval.arrays import Array
from tfgeval.features.face.landmarks import LIPS_OUTER
from tfgeval.files import replacing, write_text
from tfgeval.media.sound import RATE, read_sound
from tfgeval.media.write import write_sound

DAMPING = "tmix=5,trim=start_frame=2,setpts=PTS-STARTPTS"
GRAIN = "noise=alls=12:allf=t"


@dataclass(frozen=True)
class Fault:
    picture: str | Callable[[Path], str] = "null"
    """An FFmpeg filter, or a function that makes one for the take."""
    crf: int = 12
    sound: Callable[[Array], Array] = np.asarray
    other_speech: bool = False

    @property
    def in_sound(self) -> bool:
        return self.other_speech or self.sound is not np.asarray


def frozen_mouth(take: Path) -> str:
    """The mouth and chin of the middle frame, pasted over all the others."""
    points = load(take).points
    lips, middle = points[:, LIPS_OUTER, :2], len(points) // 2
    x, y = np.nanmin(lips, axis=(0, 1)).astype(int) - (10, 6)
    width, height = np.nanmax(lips, axis=(0, 1)).astype(int) + np.array([10, 24]) - (x, y)
    still = f"trim=start_frame={middle}:end_frame={middle + 1},setpts=0,crop={width}:{height}:{x}:{y}"
    return f"setpts=PTS-STARTPTS,split[all][one];[one]{still}[mouth];[all][mouth]overlay={x}:{y}"


def hissing(sound: Array) -> Array:
    """White noise, 20 dB down."""
    return sound + np.random.default_rng(0).normal(0, sound.std() / 10, len(sound))


def muffled(sound: Array) -> Array:
    """Without what lies above 2 kHz."""
    return sosfiltfilt(butter(2, 2000, fs=RATE, output="sos"), sound)


FAULTS = {
    "none": Fault(),
    "damped": Fault(DAMPING),
    "damped+grain": Fault(f"{DAMPING},{GRAIN}"),
    "grain": Fault(GRAIN),
    "blur": Fault("gblur=sigma=1.5"),
    "compressed": Fault(crf=38),
    "frozen": Fault(frozen_mouth),
    "held": Fault("fps=25/8,fps=25"),
    "shuffled": Fault("shuffleframes=3 0 4 1 2"),
    "flicker": Fault("eq=brightness=0.03*sin(2.5*n):eval=frame"),
    "late": Fault(sound=partial(delayed, seconds=0.16)),
    "early": Fault(sound=partial(delayed, seconds=-0.06)),
    "other speech": Fault(other_speech=True),
    "hiss": Fault(sound=hissing),
    "muffled": Fault(sound=muffled),
}


def make_run(folder: Path, fault: Fault, takes: Sequence[Path], made: Path) -> Path:
    """A run folder of links. The faulty clips are kept in `made`, so that the cache knows them later."""
    for take in takes:
        spoken = _another(take) if fault.other_speech else take
        clip = made / f"{take.stem}.mkv"
        if not clip.exists():
            encode(take, fault, fault.sound(read_sound(spoken)), clip)
        write_text(folder / "text" / f"{take.stem}.txt", " ".join(word for _, word in grid_words(spoken)))
        for side, target in (("generated", clip), ("reference", take)):
            (folder / side).mkdir(exist_ok=True)
            (folder / side / target.name).symlink_to(target.resolve())
    return folder


def _another(take: Path) -> Path:
    takes = sorted(take.parent.glob("*.mpg"))
    return takes[(takes.index(take) + len(takes) * 2 // 5) % len(takes)]


def encode(take: Path, fault: Fault, sound: Array, clip: Path) -> None:
    picture = fault.picture if isinstance(fault.picture, str) else fault.picture(take)
    write_sound(wave := clip.with_suffix(".wav"), sound)
    with replacing(clip) as scratch:
        inputs = ["-i", take, "-i", wave, "-map", "0:v", "-map", "1:a", "-vf", picture]
        codecs = f"-c:v libx264 -preset ultrafast -crf {fault.crf} -threads 1 -c:a pcm_s16le -bitexact"
        subprocess.run(["ffmpeg", "-v", "error", *inputs, *codecs.split(), scratch], check=True)
    wave.unlink()
