"""The three generators as systems of `tfgeval experiment`."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from filelock import FileLock

from reference_model.footage import recordings
from reference_model.footage.camera import MOST_DEGREES, View
from reference_model.footage.dataset import MANIFEST, Dataset, Take
from reference_model.footage.extra import require
from reference_model.footage.speech import FPS
from tfgeval.arrays import Array
from tfgeval.errors import InputError, unknown
from tfgeval.experiments.noise import Part
from tfgeval.experiments.system import Corpus, Settings, Sounds, Split, last_seconds
from tfgeval.files import digest_of, file_digest
from tfgeval.media.write import write_video
from tfgeval.networks import face_mesh
from tfgeval.networks.runtime import Runtime
from tfgeval.networks.weights import Weights
from tfgeval.results.model import MetricResult
from tfgeval.stats.series import Series

if TYPE_CHECKING:
    from reference_model.rendering.runs import RunWriter

PACKAGES = {
    "avist": "reference_model",
    "talk3d": "reference_model.talk3d",
    "cclcap": "reference_model.cclcap",
}
"""Each has the modules `settings`, `train` and `render`."""
PIXEL_SECONDS = 6e-7
USUAL_FRAMES, USUAL_SIZE = 7500, 450
"""For an estimate before the data are prepared."""
SURFACE_STRIDE = 15


class Generator:
    """A grid can set one generator against another, through the setting `generator`."""

    def __init__(self, name: str, usual: str) -> None:
        self.name, self._usual = name, usual

    def identity(self, weights: Weights, device: str) -> str:
        weights.fetch(["alexnet", "yamnet", "wav2vec2", *face_mesh.WEIGHTS])
        weights.fetch([_trunk(weights), *["dinov2"] * (self._usual == "talk3d")])
        networks = ("wav2vec2", "yamnet", "face_mesh", _trunk(weights), "dinov2")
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
        changes = dict(changes)
        if (generator := str(changes.pop("generator", self._usual)).lower()) not in PACKAGES:
            raise unknown("generator", generator, PACKAGES)
        chosen = _module(generator, "settings").preset(schedule, **changes)
        return {"generator": generator, **chosen.model_dump()}

    def seconds(self, settings: Settings, corpus: Corpus | None, split: Split) -> tuple[float, float]:
        frames = len(Dataset.open(corpus.folder).rows("train")) if corpus else USUAL_FRAMES
        size = corpus.size[0] if corpus else USUAL_SIZE
        return _typed(settings).seconds(frames, size), PIXEL_SECONDS * FPS * split.test_seconds * size**2

    def describe(self, settings: Settings, weights: Weights) -> str:
        return _typed(settings).described(_trunk(weights))

    def train(
        self,
        corpus: Corpus,
        model: Path,
        settings: Settings,
        sounds: Sounds | None,
        depth_bias: Array | None,
        runtime: Runtime,
    ) -> None:
        generator, data = settings["generator"], Dataset.open(corpus.folder)
        if depth_bias is not None and generator != "avist":
            raise InputError(f"Only AVIST takes tilted depth labels, not {generator}. Remove gamma.")
        more = {} if depth_bias is None else {"depth_bias": depth_bias}
        _module(generator, "train").train(data, model, _typed(settings), runtime, sounds=sounds, **more)

    def render(self, corpus: Corpus, model: Path, run: Path, sounds: Sounds | None, runtime: Runtime) -> None:
        _renderer(corpus, model, runtime).test_split(run, sounds=sounds)

    def footage(self, data: Path, split: Split, folder: Path) -> bool:
        if not (data / MANIFEST).is_file():
            return False
        whole = Dataset.open(data)
        prepared = _with_test(whole, _test_frames(whole, split))
        for take in prepared.takes("test"):
            pictures = prepared.pictures[take.start : take.stop]
            write_video(folder / f"{take.name}.mp4", pictures, FPS, prepared.sound(take))
        return True


class Volume(Generator):
    """One whose head has three dimensions."""

    most_degrees = MOST_DEGREES

    def render_turned(
        self, corpus: Corpus, model: Path, run: Path, sounds: Sounds | None, runtime: Runtime, **angles: float
    ) -> None:
        _renderer(corpus, model, runtime).test_split(run, sounds=sounds, view=View(**angles))


class Avist(Volume):
    outcomes: ClassVar = {
        "depth_error": MetricResult(
            value=None,
            summary="the rendered depth's distance from the test frames' labels, in % of the face's width",
            unit="%",
            direction="lower",
            digits=2,
        ),
        "psnr_side": MetricResult(
            value=None,
            summary="the PSNR of the face seen from 30 degrees, with the real pixels placed by their labels",
            unit="dB",
            direction="higher",
            digits=2,
        ),
    }

    def measure(self, corpus: Corpus, model: Path, runtime: Runtime) -> dict[str, dict[str, Series]]:
        from reference_model.avist.surface import surface_errors
        from reference_model.render import Renderer

        renderer = Renderer(model, runtime, data=Dataset.open(corpus.folder))
        measured: dict[str, dict[str, Series]] = {name: {} for name in self.outcomes}
        for take in _with_test(renderer.data, corpus.test).takes("test"):
            rows = take.rows[::SURFACE_STRIDE]
            errors = np.array([surface_errors(renderer.model, renderer.data, row) for row in rows])
            for clips, values in zip(measured.values(), errors.T, strict=True):
                clips[take.name] = Series(time=((rows - take.start) / FPS).tolist(), value=values.tolist())
        return measured


class Cclcap(Generator):
    def settings(self, schedule: str, changes: Settings) -> Settings:
        """The source's recordings enter by their content, so that other recordings make other cells."""
        if "source" not in changes:
            raise InputError(f"{self.name} converts one voice into another. Pass its recordings as --source.")
        settings = super().settings(schedule, changes)
        files = _module("cclcap", "voices").recordings_in(Path(settings["source"]))
        return settings | {"recordings": digest_of(*((file.name, file_digest(file)) for file in files))}

    def render(self, corpus: Corpus, model: Path, run: Path, sounds: Sounds | None, runtime: Runtime) -> None:
        if sounds:
            raise InputError(f"{self.name} is tested on the source's readings, without noise. Remove snr.")
        renderer: Any = _renderer(corpus, model, runtime)
        renderer.readings(run, Path(renderer.card.settings.source))


def _module(generator: str, name: str) -> Any:
    return import_module(f"{PACKAGES[generator]}.{name}")


def _typed(settings: Settings) -> Any:
    kind = _module(settings["generator"], "settings").Settings
    return kind(**{name: value for name, value in settings.items() if name in kind.model_fields})


def _renderer(corpus: Corpus, model: Path, runtime: Runtime) -> "RunWriter":
    from reference_model.training.checkpoint import generator_of

    data = _with_test(Dataset.open(corpus.folder), corpus.test)
    return _module(generator_of(model), "render").Renderer(model, runtime, data=data)


def _source_digest() -> str:
    """Any edit to the generators is a new version of them."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return digest_of(*(file_digest(file) for file in files if "cli" not in file.parts[-2:]))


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


AVIST, TALK3D, CCLCAP = Avist("AVIST", "avist"), Volume("Talk3D", "talk3d"), Cclcap("CCLCap", "cclcap")
