"""TextGrids and runs made for the tests."""

from pathlib import Path

import numpy as np

DEMO = Path(__file__).parents[2] / "examples" / "demo"
CLIPS = ("apples", "boats", "paper")


def textgrid(tiers, short=False):
    """Praat's text form of `{name: [(start, end, label), ...]}`."""
    end = max(interval[1] for intervals in tiers.values() for interval in intervals)
    lines = [
        ("xmin = ", 0),
        ("xmax = ", end),
        ("tiers? ", "<exists>"),
        ("size = ", len(tiers)),
        ("item []:", ""),
    ]
    for number, (name, intervals) in enumerate(tiers.items(), 1):
        lines += [(f"    item [{number}]:", ""), ("        class = ", '"IntervalTier"')]
        lines += [("        name = ", f'"{name}"'), ("        xmin = ", 0), ("        xmax = ", end)]
        lines += [("        intervals: size = ", len(intervals))]
        for index, (start, stop, label) in enumerate(intervals, 1):
            lines += [(f"        intervals [{index}]:", ""), ("            xmin = ", start)]
            lines += [("            xmax = ", stop), ("            text = ", f'"{label}"')]
    body = [str(value) for _, value in lines if value != ""] if short else [f"{k}{v}" for k, v in lines]
    return "\n".join(['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *body, ""])


def in_turn(labels, seconds=0.2):
    return [(round(i * seconds, 6), round((i + 1) * seconds, 6), label) for i, label in enumerate(labels)]


def staircase(frames):
    """Unit steps, by turns along x and y: each two frames cut a corner of 2 down to the root of 2."""
    index = np.arange(frames)
    return np.stack([(index + 1) // 2, index // 2, 0 * index], axis=1).astype(float)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
    else:
        np.save(path, content)
    return path
