"""Headers of ratings tables, and results to set beside them."""

import numpy as np

from tests.results import made

SCORES = "rater,clip,system,score"
CHOICES = "rater,clip,system_a,system_b,choice"
COUNTS = "clip,system_a,system_b,votes_a,votes_b"
CLIPS = [f"c{index}" for index in range(8)]


def result(name, values, direction="higher", signature="m|v1", **about):
    """The metric `m`, with one value for each of the first clips; NaN for none."""
    clips = dict(zip(CLIPS, values, strict=False))
    run = made.result(
        name,
        {"m": {"direction": direction, "signature": signature, **about}},
        m={clip: [value] for clip, value in clips.items() if not np.isnan(value)},
    )
    for clip in clips.keys() - run.clips.keys():
        run.clips[clip] = next(iter(run.clips.values())).model_copy(update={"metrics": {}, "reference": None})
    return run
