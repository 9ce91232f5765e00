"""AVIST as a system of `tfgeval experiment`."""

from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from reference_model.footage import recordings
from reference_model.footage.dataset import MANIFEST, Dataset, Take
from reference_model.footage.extra import require
from reference_model.footage.speech import FPS
from reference_model.settings import Settings as Training
from reference_model.settings import preset
from tfgeval.arrays import Array
from tfgeval.experiments.noise import Part
from tfgeval.experiments.system import Corpus, Settings, Sounds, Split, last_seconds
from tfgeval.files import digest_of, file_digest
from tfgeval.media.write import write_video
from tfgeval.networks import face_mesh
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights

RAY_SECONDS = 3.3e-5
"""To train on one ray, on one core."""
PIXEL_SECONDS = 1.4e-6
USUAL_FRAMES, USUAL_SIZE = 7500, 450
"""For an estimate before the data are prepared."""
_NO_PART_IN_THE_FRAMES = {"bars.py", "cli.py", "experiment.py"}


class Avist:
    name = "AVIST"

    def identity(self, weights: Weights, device: str) -> str:
        weights.fetch(["alexnet", "yamnet", "wav2vec2", *face_mesh.WEIGHTS])
        weights.fetch([_trunk(weights)])
        networks = ("wav2vec2", "yamnet", "face_mesh", _trunk(weights))
        return digest_of(_source_digest(), device, *map(weights.identity, networks))

    def open(self, data: Path, split: Split, scratch: Path, runtime: Runtime | None) -> Corpus | None:
        folder = data if (data / MANIFEST).is_file() else _prepared(data, split, scratch, runtime)
        if folder is None:
            return None
        prepared = Dataset.open(folder)
        manifest, test = prepared.manifest, _test_frames(prepared, split)
        files = sorted([folder / MANIFEST, *folder.glob("*.npy")])
        return Corpus(
            folder=folder,
            digest=digest_of(*map(file_digest, files)),
            test=test,
            size=(manifest.size, manifest.size),
            summary=f"Trained on {len(prepared.rows('train')) / FPS:.0f} s at {manifest.size} px, with audio "
            f"events from {manifest.event_source} and depth from the {manifest.depth_source}. Scored on the "
            f"last {sum(test.values()) / FPS:.3g} s of {len(prepared.rows('test')) / FPS:.3g} s held out.",
        )

    def sounds(self, corpus: Corpus, part: Part) -> Sounds:
        data = _with_test(Dataset.open(corpus.folder), corpus.test)
        return {take.name: data.sound(take) for take in data.takes("test" if part == "test" else "train")}

    def settings(self, schedule: str, changes: Settings) -> Settings:
        require("torch")
        return preset(schedule, **changes).model_dump()

    def seconds(self, settings: Settings, corpus: Corpus | None, split: Split) -> tuple[float, float]:
        training = Training(**settings)
        frames = len(Dataset.open(corpus.folder).rows("train")) if corpus else USUAL_FRAMES
        pixels = FPS * split.test_seconds * (corpus.size[0] if corpus else USUAL_SIZE) ** 2
        return RAY_SECONDS * training.rays * sum(training.steps(frames)), PIXEL_SECONDS * pixels

    def describe(self, settings: Settings, weights: Weights) -> str:
        training = Training(**settings)
        steps = f"{training.coarse_steps} + {training.fine_steps} steps"
        return (
            f"{steps if training.coarse_steps else '15 + 5 epochs'} of {training.rays} rays, in a shell of "
            f"{training.shell:g}, with the LPIPS loss on {_trunk(weights)}"
        )

    def train(
        self,
        corpus: Corpus,
        model: Path,
        settings: Settings,
        sounds: Sounds | None,
        depth_bias: Array | None,
        runtime: Runtime,
    ) -> None:
        from reference_model.train import train

        data = Dataset.open(corpus.folder)
        train(data, model, Training(**settings), runtime, sounds=sounds, depth_bias=depth_bias)

    def render(self, corpus: Corpus, model: Path, run: Path, sounds: Sounds | None, runtime: Runtime) -> None:
        from reference_model.render import Renderer

        data = _with_test(Dataset.open(corpus.folder), corpus.test)
        Renderer(model, runtime, data=data).test_split(run, sounds=sounds)

    def footage(self, data: Path, split: Split, folder: Path) -> bool:
        if not (data / MANIFEST).is_file():
            return False
        whole = Dataset.open(data)
        prepared = _with_test(whole, _test_frames(whole, split))
        for take in prepared.takes("test"):
            pictures = prepared.pictures[take.start : take.stop]
            write_video(folder / f"{take.name}.mp4", pictures, FPS, prepared.sound(take))
        return True


def _source_digest() -> str:
    """Any edit to the model is a new version of it."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return digest_of(*(file_digest(file) for file in files if file.name not in _NO_PART_IN_THE_FRAMES))


def _trunk(weights: Weights) -> str:
    return "alexnet" if weights.has("alexnet") else "vgg16"


def _prepared(videos: Path, split: Split, scratch: Path, runtime: Runtime | None) -> Path | None:
    files = recordings.find_videos(videos)
    beside = [path for file in files for path in file.parent.iterdir() if path.stem == file.stem]
    content = [(path.name, file_digest(path)) for path in sorted(beside) if path.is_file()]
    folder = scratch / digest_of(_source_digest(), split.held_out_seconds, *content)[:20]
    if runtime and not (folder / MANIFEST).is_file():
        from reference_model.prepare import Preparation, prepare
        from tfgeval.cli.progress import Bars

        scratch.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")), Bars() as bars:
            if not (folder / MANIFEST).is_file():
                prepare(videos, folder, Preparation(split.held_out_seconds), runtime, bars)
    return folder if (folder / MANIFEST).is_file() else None


def _test_frames(data: Dataset, split: Split) -> dict[str, int]:
    lengths = [(take.name, len(take.rows) / FPS) for take in data.takes("test")]
    return {name: round(seconds * FPS) for name, seconds in last_seconds(lengths, split.test_seconds)}


def _with_test(data: Dataset, frames: dict[str, int]) -> Dataset:
    """`data` with only these ends of its test takes."""

    def end(take: Take) -> Take:
        start = take.stop - frames[take.name]
        return take if start == take.start else take.model_copy(update={"start": start, "transcript": None})

    takes = [take for take in data.manifest.takes if take.split != "test"]
    takes += map(end, data.takes("test", list(frames)))
    return replace(data, manifest=data.manifest.model_copy(update={"takes": takes}))


SYSTEM = Avist()
