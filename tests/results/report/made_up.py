"""Made-up results that hold every case that the page must show."""

import numpy as np

from tests.results.made import noisy, result, series, shifted
from tfgeval.figures import Line, Plot, Table
from tfgeval.notices import Notice
from tfgeval.results.model import MetricResult
from tfgeval.stats.series import Estimate

MARKUP = '</script><img src=x onerror="document.title=1"><a href="x">{{x}}</a>'
LONG = "a_very_long_name_without_any_space_" * 3
SYSTEMS = ["base", MARKUP, LONG, "poor"]
NO_FACE = "no face was found"
CLIP_OFFSETS = np.array([-250.0, 150, 60, -20, 90, 120, 35, 79])
FILLERS = [f"filler{index}" for index in range(14)]
ABOUT = {
    "sync_score": {"aspect": "sync", "label": "Sync score", "unit": "", "digits": 0},
    "psnr": {"aspect": "picture", "label": "PSNR", "summary": "How near the pixels are to the real ones"},
    "ssim": {"aspect": "picture", "unit": "", "digits": 4},
    "offset": {"aspect": "sync", "unit": "ms", "digits": 0, "direction": "zero", "additive": False},
    "jitter": {"aspect": "motion", "unit": "%", "direction": "lower"},
    **{name: {"aspect": "picture", "digits": 4} for name in FILLERS},
}


def systems():
    """`MARKUP` clearly leads on sync_score and psnr. On ssim it leads by 0.0003, which is chance."""
    levels = zip(SYSTEMS, (60, 90, 75, 30), (0.0, 0.0003, -0.3, -0.5), (1, -0.3, 0.6, -2), strict=True)
    return [_system(seed, *level) for seed, level in enumerate(levels)]


def _system(seed, name, level, ssim, offset_gain):
    random = np.random.default_rng(seed)
    psnr = noisy(random, [25] * 8, level=level / 2)
    psnr[MARKUP] = psnr.pop("clip7")
    scatter = random.normal(0, 0.01, 8)
    scatter -= scatter.mean()

    def by_clip(values):
        return {clip: series([value]) for clip, value in zip(psnr, values, strict=True)}

    jitter = by_clip(random.uniform(1, 2, 8))
    del jitter["clip3"]
    run = result(
        name,
        ABOUT,
        psnr=psnr,
        ssim=by_clip(0.9 + ssim + scatter),
        offset=by_clip(offset_gain * CLIP_OFFSETS),
        jitter=jitter,
        sync_score=by_clip(level + 100 * scatter),
        **{filler: shifted(psnr, 12345) for filler in FILLERS},
    )
    run.clips["clip3"].reasons["jitter"] = NO_FACE
    run.groups = {
        group: {"psnr": Estimate(value=level / 2 + by)} for group, by in (("quiet", 1), ("loud", -1))
    }
    run.metrics["fid"] = _pooled(level)
    _decorate(run, level)
    return run


def _pooled(level):
    about = {"signature": "fid|v1", "aspect": "picture", "direction": "lower", "additive": False}
    if level > 30:
        return MetricResult(value=100 - level, **about)
    return MetricResult(value=None, reason="it has too few frames", **about)


def _decorate(run, level):
    parts = [["Fit", level + 5, "how well the lips fit"], ["Timing", None, "how far out they are"]]
    run.metrics["sync_score"].figures = [Table(title="Parts", columns=["Part", "Score", "What"], rows=parts)]
    curve = Line(label="All clips", x=[-600, 10, 600], y=[0, 1, 0], marks=[1])
    as_stored_by_0_1 = {"title": "Correlation by shift", "x_label": "Sound late by (ms)", "y_label": "y"}
    run.metrics["offset"].figures = [Plot(**as_stored_by_0_1, lines=[curve])]
    real = Line(label="real", x=[0, 1], y=[0, 1], marks=[0], mark_labels=[MARKUP], role="real")
    lines = [real, Line(label=MARKUP, x=[0, 1], y=[0, level])]
    plot = Plot(title=MARKUP, caption=MARKUP, x_label=MARKUP, y_label="y", lines=lines)
    run.clips["clip1"].figures["psnr"] = [plot]
    run.metrics["psnr"].figures = [Table(title="By consonant", columns=[MARKUP, "n"], rows=[[MARKUP, level]])]
    if run.name == "poor":
        run.notices.append(Notice(code="frame_shift", clip=MARKUP, message=f"It runs ahead. {MARKUP}"))


def many_clips(count):
    random = np.random.default_rng(0)
    return [result(name, ABOUT, psnr=noisy(random, [25] * count, clip_sd=2)) for name in "abcd"]
