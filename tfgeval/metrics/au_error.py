"""Action-unit error, as in TalkingGaussian: how far the expression is from the reference's.

The squared error of each of OpenFace's intensities (0 to 5), averaged over frames and summed over units.
Frames in which tracking failed on either side are left out.
"""

from functools import partial

import numpy as np

from tfgeval.features.base import Timed
from tfgeval.features.face.action_units import LOWER, UNITS, UPPER, ActionUnitErrors
from tfgeval.figures import Table
from tfgeval.metrics.base import Metric, Rows


def measure(units: tuple[int, ...], errors: Timed) -> Rows:
    squared = errors.value[:, np.isin(UNITS, units)]
    table = Table(
        title="Mean squared error by action unit",
        columns=["unit", "error"],
        rows=[[f"AU{unit:02}", round(error, 4)] for unit, error in zip(units, squared.mean(0), strict=True)],
    )
    return Rows(errors.time, squared.sum(axis=1), figures=[table] if units == UNITS else [])


METRICS = tuple(
    Metric(
        name=name,
        label=label,
        aliases=(label,),
        aspect="motion",
        summary=f"Squared error of OpenFace's action units: {part}",
        direction="lower",
        inputs=(ActionUnitErrors(),),
        measure=partial(measure, units),
        tolerance=0.02,
        relative_tolerance=0.05,
        bounds=(0, None),
    )
    for name, label, part, units in (
        ("au_error", "AUE", "all 17", UNITS),
        ("au_error_lower", "AUE-L", "mouth and jaw", LOWER),
        ("au_error_upper", "AUE-U", "brows, eyes and nose", UPPER),
    )
)
