"""Groups of clips by viewing angle."""

import re

_ANGLE = r"(?<![a-z]){}[ _=]?([-+]?\d{{1,3}}(?:\.\d+)?)"


def angle_group(yaw: float | None, pitch: float | None) -> str | None:
    angles = {"yaw": yaw, "pitch": pitch}
    return ", ".join(f"{axis} {angle + 0:g}" for axis, angle in angles.items() if angle is not None) or None


def group_in_name(name: str) -> str | None:
    """`obama_yaw-30_pitch10` is in the group `yaw -30, pitch 10`."""
    found = (re.search(_ANGLE.format(axis), name, re.IGNORECASE) for axis in ("yaw", "pitch"))
    return angle_group(*(float(match[1]) if match else None for match in found))
