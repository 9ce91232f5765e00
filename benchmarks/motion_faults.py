"""Real speakers' face meshes with one known fault each, for `motion_score`. Needs `ffmpeg`.

A fault of the picture is made in the video, which is then tracked. A fault that no filter can make, such as a
head that turns half as far, is made in the tracked meshes.
"""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.ndimage import percentile_filter
from scipy.spatial.transform import Rotation

from benchmarks.takes import data_folder
from tfgeval.arrays import Array
from tfgeval.features.face.landmarks import LIPS, RIGID, eye_distance, similarity_fit
from tfgeval.files import digest_of, file_digest
from tfgeval.media.clip import Clip
from tfgeval.networks.face_mesh import FaceTracker
from tfgeval.networks.weights import Weights
from tfgeval.store import Store, cache_folder

FITTED = [
    "grid/s1/bbaf4p.mpg",
    "grid/others/*.mpg",
    "wild/*_512.mp4",
    "wild/uneven_frame_rate.mp4",
    "long/reference/*.mp4",
    "speakers/speaker?[13579].mp4",
]
HELD_OUT = ["speakers/speaker?[02468].mp4", "speakers/[achp]*.mp4", "methods/reference/*.mp4"]
LONGEST_SECONDS = 8
RATE = 25

Fault = Callable[["Speaker"], tuple[Array, Array]]
"""It gives the times and the meshes."""


@dataclass
class Speaker:
    path: Path

    @cached_property
    def head(self) -> tuple[int, int, int, float]:
        """The left, top and side of a square around the head, and the eye distance, in pixels."""
        pixels = next(iter(Clip(self.path).frames())).pixels
        mesh = FaceTracker(Weights()).track(pixels)
        side = min(int(2.2 * np.ptp(mesh[:, 1])), *pixels.shape[:2]) // 2 * 2
        left, top = np.clip(mesh[:, :2].mean(axis=0) - side / 2, 0, np.subtract(pixels.shape[1::-1], side))
        return int(left), int(top), side, float(eye_distance(mesh))

    @cached_property
    def real(self) -> tuple[Array, Array]:
        return self.filtered("null")

    def filtered(self, picture: str) -> tuple[Array, Array]:
        key = digest_of("motion fault", 1, file_digest(self.path), picture)
        points = Store(cache_folder()).fetch(key, lambda: {"points": self._track(picture)})["points"]
        return np.arange(len(points)) / RATE, points

    def _track(self, picture: str) -> Array:
        left, top, side, _ = self.head
        chain = f"crop={side}:{side}:{left}:{top},setpts=N/{RATE}/TB,{picture},scale={side}:{side}"
        output = f"-t {LONGEST_SECONDS} -fps_mode passthrough -pix_fmt rgb24 -f rawvideo -".split()
        command = ["ffmpeg", "-v", "error", "-threads", "1", "-i", self.path, "-vf", chain, *output]
        pixels = np.frombuffer(subprocess.run(command, check=True, capture_output=True).stdout, np.uint8)
        meshes = map(FaceTracker(Weights()).track, pixels.reshape(-1, side, side, 3))
        return np.array([np.full((478, 3), np.nan, np.float32) if m is None else m for m in meshes])


def speakers(patterns: list[str]) -> list[Speaker]:
    return [Speaker(path) for pattern in patterns for path in sorted(data_folder().glob(pattern))]


def filtered(picture: str) -> Fault:
    return lambda speaker: speaker.filtered(picture)


def frozen(share: float, then: str = "null") -> Fault:
    """The picture stops for the last `share` of the clip."""

    def fault(speaker: Speaker) -> tuple[Array, Array]:
        count = len(speaker.real[0])
        kept = max(round(count * (1 - share)), 1)
        stopped = f"trim=end_frame={kept},tpad=stop={count - kept}:stop_mode=clone,setpts=N/{RATE}/TB"
        return speaker.filtered(f"{stopped},{then}")

    return fault


def shaking(percent: float) -> Fault:
    """Each frame is moved at random, by up to `percent` of the eye distance each way."""

    def fault(speaker: Speaker) -> tuple[Array, Array]:
        reach = percent / 100 * speaker.head[3]
        x, y = (f"{reach:.2f}*sin(in*in*{seed})" for seed in (12.9898, 78.233))
        corners = f"x0={x}:y0={y}:x1=W+{x}:y1={y}:x2={x}:y2=H+{y}:x3=W+{x}:y3=H+{y}"
        return speaker.filtered(f"perspective={corners}:eval=frame")

    return fault


def only_the_mouth(speaker: Speaker) -> tuple[Array, Array]:
    """The moving mouth on the first frame, as when a lip-sync system is given a photo."""
    lips, margin = speaker.real[1][0, LIPS, :2], speaker.head[3] / 8
    x, y = (lips.min(axis=0) - margin).astype(int)
    width, height = (np.ptp(lips, axis=0) + 2 * margin).astype(int)
    still = f"trim=end_frame=1,tpad=stop={len(speaker.real[0]) - 1}:stop_mode=clone,setpts=N/{RATE}/TB"
    pieces = f"split[a][b];[a]{still}[photo];[b]crop={width}:{height}:{x}:{y}[mouth]"
    return speaker.filtered(f"{pieces};[photo][mouth]overlay={x}:{y}:shortest=1")


def head_scaled(gain: float) -> Fault:
    """The head turns and travels `gain` times as far from its mean pose."""

    def fault(speaker: Speaker) -> tuple[Array, Array]:
        time, points = speaker.real
        found = np.isfinite(points[:, 0, 0])
        time, points = time[found], points[found]
        centres = points[:, RIGID].mean(axis=1, keepdims=True)
        fit = similarity_fit(points[:, RIGID].mean(axis=0), points[:, RIGID])
        turn = Rotation.from_rotvec((gain - 1) * Rotation.from_matrix(fit.rotation).as_rotvec()).as_matrix()
        moved = centres.mean(axis=0) + gain * (centres - centres.mean(axis=0))
        return time, (points - centres) @ turn.mT * fit.scale[:, None, None] ** (gain - 1) + moved

    return fault


def lids_scaled(gain: float) -> Fault:
    """Each pair of points across the lids closes `gain` times as far. At 0 the eyes never blink."""
    upper, lower = [160, 159, 158, 387, 386, 385], [144, 145, 153, 373, 374, 380]

    def fault(speaker: Speaker) -> tuple[Array, Array]:
        time, points = speaker.real[0], speaker.real[1].copy()
        span = points[:, upper] - points[:, lower]
        gap = np.linalg.norm(span, axis=2, keepdims=True)
        usual = np.maximum(gap, percentile_filter(gap, 60, (RATE, 1, 1)))
        points[:, upper] = points[:, lower] + span / gap * (usual + gain * (gap - usual))
        return time, points

    return fault


GRAIN = "noise=alls=12:allf=t"
LADDERS: dict[str, dict[str, Fault]] = {
    "frozen at the end": {f"{share:.0%}": frozen(share) for share in (0.25, 0.5, 0.75, 1)},
    "head damped": {f"x{gain}": head_scaled(gain) for gain in (0.7, 0.5, 0.25, 0.1)},
    "head exaggerated": {f"x{gain}": head_scaled(gain) for gain in (1.5, 2, 3, 5)},
    "shaking": {f"{percent}%": shaking(percent) for percent in (1, 2, 4, 8)},
    "blinks damped": {f"x{gain}": lids_scaled(gain) for gain in (0.5, 0.25, 0)},
}
OTHERS: dict[str, Fault] = {
    "blur 1.5 px": filtered("gblur=sigma=1.5"),
    "blur 3 px": filtered("gblur=sigma=3"),
    "grain 12": filtered(GRAIN),
    "grain 24": filtered("noise=alls=24:allf=t"),
}
CHEATS: dict[str, Fault] = {
    "each frame held for three": filtered("shuffleframes=0|0|0"),
    "photo with grain": frozen(1, GRAIN),
    "photo with a moving mouth": only_the_mouth,
    "photo, swayed": frozen(1, "rotate=0.05*sin(2*t),crop=iw*0.9:ih*0.9:iw*0.05*(1+sin(3*t))"),
}
