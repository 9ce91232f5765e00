"""The test clips as an outside system takes them: a video without sound, its first frame, and the sound."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from tfgeval.errors import InputError
from tfgeval.experiments.plan import FORMAT
from tfgeval.experiments.system import Corpus, Split, Trainable, installed, last_seconds
from tfgeval.files import digest_of, write_text
from tfgeval.media.clip import Clip
from tfgeval.media.probe import DEFAULT_RATE
from tfgeval.media.sound import read_sound
from tfgeval.media.write import write_sound, write_video
from tfgeval.runs.listing import list_videos, named

_SUFFIXES = {"source": ".mp4", "image": ".png", "audio": ".wav"}


def place(corpus: Corpus, kind: str, clip: str) -> Path:
    return corpus.folder / kind / f"{clip}{_SUFFIXES[kind]}"


def cut_clips(data: Path, split: Split, scratch: Path, dry: bool) -> Corpus:
    """From videos, or from what an installed system prepared of them. With `dry`, nothing is kept."""
    with TemporaryDirectory() as exported:
        if not (videos := list_videos(data) if data.is_dir() else [data]):
            systems = (entry.load() for entry in installed().values())
            if not any(isinstance(s, Trainable) and s.footage(data, split, Path(exported)) for s in systems):
                raise InputError(
                    f"{data} holds no video. Pass --data a video, or the folder that holds them."
                )
            videos = list_videos(Path(exported))
        listing = named(videos)
        for first, second, *_ in listing.ambiguous.values():
            raise InputError(f"{first} and {second.name} would be the same clip. Remove or rename one.")
        return _cut({name: Clip(path) for name, path in listing.clips.items()}, split, scratch, dry)


def _cut(clips: dict[str, Clip], split: Split, scratch: Path, dry: bool) -> Corpus:
    counts, seconds = {}, 0.0
    for name, clip in reversed(clips.items()):
        if seconds < split.test_seconds:
            counts[name] = sum(1 for _ in clip.frames())
            seconds += counts[name] / _rate(clip)
    lengths = [(name, count / _rate(clips[name])) for name, count in reversed(counts.items())]
    chosen = dict(last_seconds(lengths, split.test_seconds))
    test = {name: max(round(seconds * _rate(clips[name])), 1) for name, seconds in chosen.items()}
    digest = digest_of(FORMAT, *((name, frames, clips[name].digest) for name, frames in test.items()))
    folder, probe = scratch / digest[:20], clips[next(iter(test))].probe
    corpus = Corpus(
        folder=folder,
        digest=digest,
        test=test,
        size=(probe.height, probe.width),
        summary=f"Scored on the last {sum(chosen.values()):.3g} s of the videos.",
        reference=folder / "source",
    )
    if not dry:
        scratch.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not (folder / "corpus.json").exists():
                shutil.rmtree(folder, ignore_errors=True)
                for name, frames in test.items():
                    _write(corpus, name, clips[name], counts[name] - frames)
                write_text(folder / "corpus.json", corpus.model_dump_json(include={"digest", "test"}))
    return corpus


def _write(corpus: Corpus, name: str, clip: Clip, skipped: int) -> None:
    """The video is lossless, since it is also the reference."""
    import PIL.Image

    rate = _rate(clip)
    pictures = (frame.pixels for frame in clip.frames() if frame.index >= skipped)
    write_video(source := place(corpus, "source", name), pictures, rate)
    write_sound(place(corpus, "audio", name), read_sound(clip.path, skipped / rate, corpus.test[name] / rate))
    place(corpus, "image", name).parent.mkdir(exist_ok=True)
    PIL.Image.fromarray(next(Clip(source).frames()).pixels).save(place(corpus, "image", name))


def _rate(clip: Clip) -> float:
    if not (clip.probe.width and clip.probe.has_sound):
        raise InputError(f"{clip.path} lacks a picture or a sound. Pass videos of somebody speaking.")
    return clip.probe.rate or DEFAULT_RATE
