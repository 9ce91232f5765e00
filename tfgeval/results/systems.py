"""Results as the systems that `tfgeval.stats.comparability` judges."""

from collections.abc import Sequence

from tfgeval.results.model import ClipResult, Media, Result
from tfgeval.stats.score import Score
from tfgeval.stats.system import Extent, System

_SAME_SPEECH = ("self-driven", "one-shot")
"""The tasks in which a reference video says how long the output should be."""


def systems_of(results: Sequence[Result]) -> list[System]:
    numbering = sorted({name for result in results for name in result.clips})
    return [_system(result, numbering) for result in results]


def _system(result: Result, numbering: Sequence[str]) -> System:
    clips, photos = result.clips, _has_only_photos(result)
    return System(
        name=result.name,
        task="one-shot" if photos and result.task == "self-driven" else result.task,
        release=result.tfgeval,
        real=bool(clips) and all(map(_is_its_reference, clips.values())),
        references={name: clip.reference.digest if clip.reference else None for name, clip in clips.items()},
        extents={name: _extent(result, name) for name in clips},
        notices=result.notices,
        scores={name: _without_real(one) if photos else one for name, one in result.metrics.items()},
        rows=result.rows,
        numbering=numbering,
        own_values={name: clip.metrics for name, clip in clips.items()},
    )


def _has_only_photos(result: Result) -> bool:
    """Release 0.1.0 called such a run self-driven."""
    sides = [(clip.reference, clip.generated) for clip in result.clips.values()]
    photos = [real and made and real.frames == 1 and (made.frames or 0) > 1 for real, made in sides]
    return bool(photos) and all(photos)


def _without_real(score: Score) -> Score:
    """A photo keeps perfectly still, which is no target."""
    return score.model_copy(update={"reference": None}) if score.aspect == "motion" else score


def _is_its_reference(clip: ClipResult) -> bool:
    return bool(clip.generated and clip.reference and clip.generated.digest == clip.reference.digest)


def _extent(result: Result, name: str) -> Extent:
    clip = result.clips[name]
    in_step = result.task in _SAME_SPEECH and clip.reference and clip.reference.frames != 1
    due = _seconds(clip.reference) if in_step else clip.sound_seconds
    return Extent(
        frames=clip.frames, seconds=_seconds(clip.generated) or _mesh_seconds(result, name), due=due
    )


def _seconds(media: Media | None) -> float | None:
    if media is None:
        return None
    return media.seconds or (media.frames / media.rate if media.frames and media.rate else None)


def _mesh_seconds(result: Result, name: str) -> float | None:
    """Release 0.1.0 stored no length for a mesh sequence, but its rows end where it does."""
    generated = result.clips[name].generated
    if generated is None or not generated.path.lower().endswith(".npy"):
        return None
    return max((rows[name].time[-1] for rows in result.rows.values() if name in rows), default=0) or None
