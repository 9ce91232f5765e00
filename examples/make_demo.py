"""Make `examples/demo`: a public-domain portrait whose mouth is animated to synthesised speech.

Needs `espeak-ng` (for the voice's phonemes), scikit-image and huggingface_hub. See README.md for credits.
"""

import argparse
import json
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from pocketsphinx import Decoder
from scipy import ndimage, signal
from skimage.data import astronaut

from tfgeval.arrays import Array, Image
from tfgeval.features.face.landmarks import LIPS_INNER
from tfgeval.media.clip import resized
from tfgeval.media.sound import RATE, to_pcm16
from tfgeval.media.write import write_sound, write_video
from tfgeval.networks.face_mesh import FaceTracker
from tfgeval.networks.weights import Weights

SENTENCES = {
    "apples": "Maybe we can buy a few apples, before the market opens.",
    "boats": "A small boat moved over the water, and nobody saw it pass by.",
    "paper": "Put the map beside the paper, and remember to come home by five.",
}
VOICE = ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
FPS, SIDE, SECONDS, LEAD_SECONDS = 25, 288, 4.4, 0.36
CANVAS = 2 * SIDE
STEPS_PER_SECOND = 100
CHIN = 152
CAVITY = np.array([58.0, 22.0, 24.0])

SHAPES = {
    "AA AE AH AY AW": (1.0, 0.0),
    "EH EY ER HH": (0.7, 0.0),
    "AO OW OY": (0.65, 0.7),
    "IH IY Y": (0.5, -0.3),
    "UW UH W": (0.25, 1.0),
    "F V": (0.05, 0.0),
    "P B M": (-0.25, 0.0),
    "SIL": (0.0, 0.0),
}
"""The opening and rounding that phones call for. Lips aim past their meeting for p, b and m."""
OTHER_SHAPE = (0.35, 0.0)


def speak(text: str) -> Array:
    """The sentence at 16 kHz with silence around it. The voice's noise is off, so it always sounds alike."""
    settings = json.loads(Path(hf_hub_download(VOICE[0], f"{VOICE[1]}.json")).read_text("utf-8"))
    command = ["espeak-ng", "-q", "--ipa", "-v", settings["espeak"]["voice"], text]
    clauses = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout.splitlines()
    symbols = "^_" + "".join(f"{symbol}_" for symbol in ", ".join(map(str.strip, clauses)) + ".") + "$"
    ids = np.array([[settings["phoneme_id_map"][symbol][0] for symbol in symbols]])
    inputs = {"input": ids, "input_lengths": np.array([ids.size]), "scales": np.float32([0, 0.93, 0])}
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads
    import onnxruntime

    samples = onnxruntime.InferenceSession(hf_hub_download(*VOICE)).run(None, inputs)[0].ravel()
    samples = signal.resample_poly(samples, RATE, settings["audio"]["sample_rate"])
    lead = round(LEAD_SECONDS * RATE)
    padded = np.pad(
        0.7 * samples / np.abs(samples).max(), (lead, round(SECONDS * RATE) - lead - len(samples))
    )
    return padded + np.random.default_rng(0).normal(0, 3e-4, len(padded))


def mouth_shapes(sound: Array, text: str) -> Array:
    """Opening and rounding every 10 ms, from a forced alignment."""
    decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")

    def listen() -> None:
        decoder.start_utt()
        decoder.process_raw(to_pcm16(sound).tobytes(), full_utt=True)
        decoder.end_utt()

    decoder.set_align_text(text.lower().replace(",", "").replace(".", ""))
    listen()
    decoder.set_alignment()
    listen()
    table = {phone: shape for phones, shape in SHAPES.items() for phone in phones.split()}
    shapes = np.zeros((round(SECONDS * STEPS_PER_SECOND), 2))
    for phone in decoder.get_alignment().phones():
        shapes[phone.start : phone.start + phone.duration] = table.get(phone.name, OTHER_SHAPE)
    return shapes


@dataclass(frozen=True)
class Puppet:
    portrait: Array
    upper: Array
    """For each column: the row of the upper lip's inner edge."""
    lower: Array
    middle: Array
    half_width: float
    chin: float

    @classmethod
    def of(cls, portrait: Image) -> "Puppet":
        mesh = FaceTracker(Weights()).track(portrait)
        assert mesh is not None
        lips, columns = mesh[LIPS_INNER, :2], np.arange(CANVAS)
        lower, upper = np.interp(columns, *lips[:11].T), np.interp(columns, *lips[[0, *range(19, 9, -1)]].T)
        middle, half_width = (lips[0] + lips[10]) / 2, (lips[10, 0] - lips[0, 0]) / 2
        return cls(portrait.astype(float), upper, lower, middle, half_width, mesh[CHIN, 1])

    def draw(self, opening: float, rounding: float, pose: Array) -> Image:
        """`pose` is a shift right and down, in pixels, and a roll, in radians."""
        x, y = self._posed(pose)
        near_mouth = np.exp(
            -np.square(np.hypot((x - self.middle[0]) / 1.6, y - self.middle[1]) / self.half_width)
        )
        x = x + 0.35 * rounding * near_mouth * (x - self.middle[0])
        across = (x - self.middle[0]) / self.half_width
        upper, lower = (np.interp(x, np.arange(CANVAS), edge) for edge in (self.upper, self.lower))
        widest = 0.55 * self.half_width * max(opening, 0)
        lip = upper + widest * np.clip(1 - across**2, 0, None) ** 0.7
        jaw = 0.7 * (widest - (self.lower - self.upper).max()) * np.exp(-np.square(across / 1.7))
        depth = np.clip((y - lip) / (self.chin - lower), 0, None)
        drop = (lip - lower + (jaw - lip + lower) * np.minimum(depth, 1)) * np.clip(2.2 - depth, 0, 1)
        teeth = self._sample(x, y)
        behind_teeth = np.clip((y - upper - 0.8 * (lower - upper)) / 2, 0, 1) * np.clip(lip - upper, 0, 1)
        above = teeth + (CAVITY - teeth) * behind_teeth[..., None]
        picture = above + (self._sample(x, y - drop) - above) * np.clip(y - lip + 0.5, 0, 1)[..., None]
        return resized(np.rint(picture).astype(np.uint8), (SIDE, SIDE))

    def _posed(self, pose: Array) -> tuple[Array, Array]:
        y, x = np.mgrid[:CANVAS, :CANVAS].astype(float)
        head = np.clip((CANVAS - y) / (CANVAS - self.chin), 0, 1)
        return x - head * (pose[0] - pose[2] * (y - self.chin)), y - head * (
            pose[1] + pose[2] * (x - CANVAS / 2)
        )

    def _sample(self, x: Array, y: Array) -> Array:
        planes = np.moveaxis(self.portrait, -1, 0)
        return np.stack(
            [ndimage.map_coordinates(p, [y, x], order=1, mode="nearest") for p in planes], axis=-1
        )


def perform(puppet: Puppet, shapes: Array, seed: int, smoothing: float, gain: float) -> Iterator[Image]:
    """`smoothing` is the sigma, in seconds, with which the mouth follows its shapes."""
    shapes = gain * ndimage.gaussian_filter1d(shapes, smoothing * STEPS_PER_SECOND, axis=0)
    hertz, phase = np.random.default_rng(seed).uniform([[0.2], [0]], [[0.5], [2 * np.pi]], (2, 3))
    for frame, (opening, rounding) in enumerate(shapes[:: STEPS_PER_SECOND // FPS]):
        yield puppet.draw(opening, rounding, (5, 3, 0.02) * np.sin(2 * np.pi * hertz * frame / FPS + phase))


def softened(puppet: Puppet, frame: Image) -> Image:
    """The lower face at a third of the resolution, as a lip-sync system pastes it back."""
    y, x = np.mgrid[:SIDE, :SIDE] * (CANVAS / SIDE)
    share = np.clip(3 - np.hypot(x - puppet.middle[0], y - puppet.middle[1]) / puppet.half_width, 0, 1)[
        ..., None
    ]
    soft = resized(resized(frame, (SIDE // 3, SIDE // 3)), (SIDE, SIDE))
    return np.rint(share * soft + (1 - share) * frame).astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path(__file__).parent / "demo")
    folder = parser.parse_args().output
    puppet = Puppet.of(resized(astronaut()[4:228, 114:338], (CANVAS, CANVAS)))
    for part in ("generated", "reference", "audio", "text"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for seed, (name, text) in enumerate(SENTENCES.items()):
        sound = speak(text)
        shapes = mouth_shapes(sound, text)
        write_sound(folder / "audio" / f"{name}.wav", sound)
        (folder / "text" / f"{name}.txt").write_text(f"{text}\n", "utf-8")
        write_video(
            folder / "reference" / f"{name}.mp4", perform(puppet, shapes, seed, 0.025, 1), FPS, sound, 17
        )
        mumbled = (softened(puppet, frame) for frame in perform(puppet, shapes, seed, 0.05, 0.85))
        write_video(folder / "generated" / f"{name}.mp4", mumbled, FPS, sound, 23)
    (folder / "run.toml").write_text('name = "demo"\n', "utf-8")


if __name__ == "__main__":
    main()
