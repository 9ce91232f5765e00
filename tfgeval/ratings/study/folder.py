"""From runs to the folder that raters get, and its key."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from tfgeval.errors import InputError, unknown
from tfgeval.files import digest_of, write_text
from tfgeval.outputs import require_writable
from tfgeval.progress import Progress, unheard
from tfgeval.ratings.study.design import Design, Trial, raters_per_round, schedules
from tfgeval.ratings.study.key import Key, Kind, Video
from tfgeval.ratings.study.questions import questions
from tfgeval.ratings.study.videos import Encoding, Version, common_encoding, encode
from tfgeval.runs.model import Run
from tfgeval.wording import listing

PAGE = ("index.html", "study.css", "study.js")
FEWEST_SECONDS = 1.0
NOTED_CUT_SECONDS = 0.5
_LETTERS = "bcdfghjkmnpqrstvwxz"
"""No digits, which a spreadsheet would take for a number, and no vowels, which could spell a name."""


@dataclass(frozen=True)
class Settings:
    kind: Kind = "pairs"
    questions: Sequence[str] = ()
    most_clips: int = 20
    most_seconds: float = 10
    most_trials: int = 20
    checks: int = 2
    against: str | None = None
    seed: int | None = None
    """With none, nobody can work out the key by making the study again."""


@dataclass(frozen=True)
class Written:
    design: Design
    trials: int
    """For one rater, with the checks."""
    watching_seconds: float
    raters_per_round: int
    notes: list[str]


def write_study(
    runs: Mapping[str, Run],
    folder: Path,
    key_path: Path,
    settings: Settings,
    progress: Progress = unheard,
) -> Written:
    """`runs` are by system. The folder stays empty until the study is whole."""
    _require_free(folder, key_path)
    runs = _with_single_clips_matched(runs)
    asked, random, notes = questions(settings.kind, settings.questions), Random(settings.seed), list[str]()
    design = _design(runs, settings, random, notes)
    versions = {
        (system, item.name): Version.of(item, run)
        for system, run in runs.items()
        for item in run.items
        if item.name in design.clips
    }
    encodings = {
        clip: _encoding([versions[system, clip] for system in runs], settings.most_seconds, notes)
        for clip in design.clips
    }
    planned = schedules(design, random)
    contents = [version.clip.digest for version in versions.values()]
    key = _key(planned, settings.kind, asked, contents, random)
    with _filling(folder) as made:
        _write_videos(made / "videos", key, versions, encodings, progress)
        _write_page(made, key, planned)
        write_text(key_path, key.model_dump_json(indent=1) + "\n")
    watching = sum(encodings[video.clip].seconds for trial in planned[0] for video in trial)
    return Written(design, len(planned[0]), watching, raters_per_round(design), notes)


def _require_free(folder: Path, key: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not a new or empty folder. Choose another with -o.")
    if key.suffix.lower() != ".json":
        raise InputError(f"The key {key} must end in .json. Choose another name with --key.")
    if key.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"The key {key} would go to the raters with {folder}. Put it outside that folder.")
    if key.exists():
        raise InputError(f"{key} exists, and its study's answers need it. Move it, or choose another --key.")
    require_writable(folder)
    require_writable(key)


def _with_single_clips_matched(runs: Mapping[str, Run]) -> Mapping[str, Run]:
    """Where each system has one video, they are versions of one clip, whatever their names."""
    if any(len(run.items) != 1 for run in runs.values()):
        return runs
    name = next(iter(runs.values())).items[0].name
    return {system: replace(run, items=[replace(run.items[0], name=name)]) for system, run in runs.items()}


def _design(runs: Mapping[str, Run], settings: Settings, random: Random, notes: list[str]) -> Design:
    if settings.kind == "pairs" and len(runs) < 2:
        raise InputError("Pairs need two systems. Pass another run, or ask for --kind scores.")
    if settings.against and settings.kind != "pairs":
        raise InputError("--against chooses among pairs. Leave it out, or ask for --kind pairs.")
    if settings.against and settings.against not in runs:
        raise unknown("system", settings.against, runs)
    clips = _common_clips(runs, notes)
    if len(clips) > settings.most_clips:
        notes.append(
            f"{settings.most_clips} of {len(clips)} clips were drawn at random; --clips changes that."
        )
        clips = sorted(random.sample(clips, settings.most_clips))
    return Design(settings.kind, list(runs), clips, settings.most_trials, settings.checks, settings.against)


def _common_clips(runs: Mapping[str, Run], notes: list[str]) -> list[str]:
    held = {system: {item.name for item in run.items} for system, run in runs.items()}
    if not (common := set.intersection(*held.values())):
        found = "; ".join(
            f"{system} has {listing(sorted(names), 3) or 'none'}" for system, names in held.items()
        )
        raise InputError(
            f"No clip is in all the runs: {found}. Give the clips the same names, or pass --ref."
        )
    for system, names in held.items():
        if lacking := set.union(*held.values()) - names:
            notes.append(f"Left out because {system} lacks them: {listing(sorted(lacking))}.")
    return sorted(common)


def _encoding(versions: Sequence[Version], most_seconds: float, notes: list[str]) -> Encoding:
    lengths = [version.seconds(most_seconds) for version in versions]
    seconds = min(lengths)
    shortest = f"{versions[lengths.index(seconds)].clip.path} lasts {seconds:.1f} s"
    if seconds < FEWEST_SECONDS:
        raise InputError(f"{shortest}, too short to rate. Remove it from the run.")
    if max(lengths) - seconds > NOTED_CUT_SECONDS:
        notes.append(f"{shortest}, so the other systems' versions were cut to that.")
    return common_encoding(versions, seconds)


def _key(
    planned: Sequence[Sequence[Trial]],
    kind: Kind,
    asked: dict[str, str],
    contents: Sequence[str],
    random: Random,
) -> Key:
    """The study's name changes with all that it shows, even under one seed."""
    shown = dict.fromkeys(video for schedule in planned for trial in schedule for video in trial)
    videos = dict(sorted(("".join(random.choices(_LETTERS, k=12)), video) for video in shown))
    study = "".join(Random(digest_of(kind, asked, videos, contents)).choices(_LETTERS, k=8))
    return Key(study=study, kind=kind, questions=asked, videos=videos)


@contextmanager
def _filling(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move to `folder` on success."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        yield Path(scratch)
        for made in list(Path(scratch).iterdir()):
            made.rename(folder / made.name)


def _write_videos(
    folder: Path,
    key: Key,
    versions: Mapping[tuple[str, str], Version],
    encodings: Mapping[str, Encoding],
    progress: Progress,
) -> None:
    """In the order of their names, so that the files' times tell nothing."""
    progress("Encoding", 0, len(key.videos))
    for done, (name, video) in enumerate(key.videos.items(), 1):
        words = f"Attention check\nAnswer {video.expected} to\nevery question" if video.expected else ""
        encode(versions[video.system, video.clip], encodings[video.clip], folder / f"{name}.mp4", words)
        progress("Encoding", done, len(key.videos))


def _write_page(folder: Path, key: Key, planned: Sequence[Sequence[Trial]]) -> None:
    names: dict[Video, str] = {video: name for name, video in key.videos.items()}
    plan = {
        "id": key.study,
        "kind": key.kind,
        "questions": list(key.questions.values()),
        "schedules": [[[names[video] for video in trial] for trial in schedule] for schedule in planned],
    }
    write_text(folder / "plan.js", f"const PLAN = {json.dumps(plan, separators=(',', ':'))};\n")
    for name in PAGE:
        write_text(folder / name, files(__package__).joinpath("templates", name).read_text(encoding="utf-8"))
