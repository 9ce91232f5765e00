"""The metrics' figures, as the page draws them."""

import re
from collections.abc import Sequence
from typing import Any

from tfgeval.figures import Figure, Plot

_OLD_OFFSET_CAPTION = (
    "How well lips and sound fit at each shift, over all clips. The table's value is a mean of the clips' "
    "own peaks, so it need not lie at this curve's peak."
)
_OLD_PATH_CAPTION = (
    "This is an extreme case, not a typical one. The dots are a vowel, a consonant and a vowel, and the axes "
    "are the two main ways in which the lips move. Score the run again to see typical paths."
)


def drawn(figures: Sequence[Figure]) -> list[dict[str, Any]]:
    return [(_migrated(one) if one.kind == "plot" else one).model_dump(mode="json") for one in figures]


def _migrated(plot: Plot) -> Plot:
    """Release 0.1.0 stored no captions and no roles, and marked a peak where the table has a mean."""
    if plot.caption:
        return plot
    plot = plot.model_copy(deep=True)
    for line in plot.lines:
        if re.match(r"(real|reference)\b", line.label, re.IGNORECASE):
            line.role = "real"
    if plot.title == "Correlation by shift":
        plot.caption, plot.value_on_x, plot.lines[0].marks = _OLD_OFFSET_CAPTION, True, []
    elif plot.title.startswith("Widest gap of "):
        plot.caption = _OLD_PATH_CAPTION
    return plot
