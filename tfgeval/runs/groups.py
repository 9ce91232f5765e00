"""Groups of clips: by viewing angle, or as a manifest names them."""

import re
from collections import Counter
from collections.abc import Iterable

_ANGLE = r"(?<![a-z]){}[ _=]?([-+]?\d{{1,3}}(?:\.\d+)?)"


def angle_group(yaw: float | None, pitch: float | None) -> str | None:
    angles = {"yaw": yaw, "pitch": pitch}
    return ", ".join(f"{axis} {angle + 0:g}" for axis, angle in angles.items() if angle is not None) or None


def group_in_name(name: str) -> str | None:
    """`obama_yaw-30_pitch10` is in the group `yaw -30, pitch 10`."""
    found = (re.search(_ANGLE.format(axis), name, re.IGNORECASE) for axis in ("yaw", "pitch"))
    return angle_group(*(float(match[1]) if match else None for match in found))


def one_spelling(groups: Iterable[str | None]) -> list[str | None]:
    """`STUDIO` and `studio` are one group, which takes its most frequent spelling."""
    groups = list(groups)
    counts = Counter(filter(None, groups))
    spellings = {group.casefold(): group for group in sorted(counts, key=lambda one: (counts[one], one))}
    return [spellings[group.casefold()] if group else None for group in groups]
