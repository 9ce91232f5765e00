"""Made-up results with correlated frames, for tests and benchmarks."""

import numpy as np
from scipy.signal import lfilter

from tfgeval.notices import Notice
from tfgeval.results.model import ClipResult, Media, MetricResult, ResolvedProtocol, Result
from tfgeval.stats.intervals import estimate
from tfgeval.stats.series import Series

RATE = 25


def correlated(random, frames, link):
    """A stationary AR(1) series of unit variance."""
    gain = np.sqrt(1 - link**2)
    return lfilter([gain], [1, -link], random.normal(size=frames), zi=[link * random.normal()])[0]


def series(values, time=None, weight=None):
    time = np.arange(len(values)) / RATE if time is None else time
    return Series(
        time=np.asarray(time, float).tolist(), value=np.asarray(values, float).tolist(), weight=weight
    )


def noisy(random, lengths, level=30.0, frame_sd=1.0, clip_sd=0.0, link=0.9):
    """By clip, values that scatter about `level`."""
    return {
        f"clip{index}": level + clip_sd * random.normal() + frame_sd * correlated(random, frames, link)
        for index, frames in enumerate(lengths)
    }


def result(name, about=None, **metrics):
    """`metrics` holds each metric's values or series by clip; `about` overrides fields of their entries."""
    rows = {
        metric: {clip: one if isinstance(one, Series) else series(one) for clip, one in clips.items()}
        for metric, clips in metrics.items()
    }
    clips = {}
    for metric, found in rows.items():
        for clip, one in found.items():
            reference = Media(path=f"reference/{clip}.mp4", digest=f"digest-of-{clip}")
            entry = clips.setdefault(clip, ClipResult(frames=len(one.value), reference=reference))
            entry.metrics[metric] = float(np.average(one.value, weights=one.weight))
    plain = {"direction": "higher", "unit": "dB", "tolerance": 0.3, "digits": 2}
    return Result(
        tfgeval="0",
        name=name,
        protocol=ResolvedProtocol(name="made", version=1, metrics=list(rows), options={}),
        metrics={
            metric: MetricResult(
                **estimate(found).model_dump(),
                count=sum(len(one.value) for one in found.values()),
                **{**plain, "signature": f"{metric}|v1", **(about or {}).get(metric, {})},
            )
            for metric, found in rows.items()
        },
        clips=clips,
        rows=rows,
    )


def shifted(clips, by):
    return {clip: values + by for clip, values in clips.items()}


def with_lengths(run, due_frames):
    """As if each clip had been scored against a reference of `due_frames`."""
    for name, clip in run.clips.items():
        clip.generated = Media(path=name, digest=f"{run.name}-{name}", frames=clip.frames, rate=RATE)
        clip.reference.frames, clip.reference.rate = due_frames, RATE
    return run


def with_notice(run, code, clips=None):
    run.notices += [Notice(code=code, clip=clip, message="As found.") for clip in clips or run.clips]
    return run


def saved(folder, *results):
    paths = [folder / f"result{index}.json" for index in range(len(results))]
    for path, one in zip(paths, results, strict=True):
        one.save(path)
    return paths


def timed(run, fps, conditions):
    run.metrics["fps"] = MetricResult(
        value=fps, signature="fps|v1", direction="higher", relative_tolerance=0.2, conditions=conditions
    )
    return run
