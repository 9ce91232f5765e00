"""What a metric declares about itself, in the words of the page."""

import re
from collections.abc import Mapping
from typing import Any

from tfgeval.results.model import MetricResult
from tfgeval.results.prominence import MAIN, SCORES, in_order, section

SECTIONS = {
    "overall": "Overall",
    "sync": "Lip sync",
    "motion": "Motion",
    "picture": "Picture",
    "identity": "Identity",
    "voice": "Voice",
    "timing": "Speed",
    "other": "Other",
}
TASKS = {
    "self-driven": "Each system remade real videos from their sound.",
    "cross-driven": "The reference shows the same person saying something else.",
    "novel-view": "The reference shows the same person from another angle.",
    "one-shot": "Each system animated one photo.",
}
REFERENCES = {"self-driven": "Real video", "one-shot": "Photo", "cross-driven": "Reference (other speech)"}
_DIRECTIONS = {
    "higher": "↑ higher is better",
    "lower": "↓ lower is better",
    "zero": "→ nearer 0 is better",
    "reference": "→ nearer real is better",
    "none": "no better side",
}
_UNITS = {
    "dB": "decibels",
    "ms": "milliseconds",
    "s": "seconds",
    "min": "minutes",
    "h": "hours",
    "px": "pixels",
    "%": "percent",
    "%/s": "percent each second",
    "/min": "times a minute",
    "°": "degrees",
    "°/s": "degrees each second",
    "unit²": "the mesh's own unit, squared",
}


def in_page_order(metrics: Mapping[str, MetricResult]) -> list[str]:
    """The three scores, the other main metrics, and then the rest."""
    return sorted(in_order(metrics), key=lambda name: name not in MAIN)


def _meaning(about: MetricResult) -> str:
    """The summary, and the unit and sign where it does not explain them itself."""
    sentences = [about.summary.rstrip(".") + "."] if about.summary else []
    unit = _UNITS.get(about.unit, about.unit)
    if unit and unit not in about.summary:
        sentences.append(f"In {unit}.")
    if about.summary and about.direction == "zero" and not re.search("(?i)positive|negative", about.summary):
        sentences.append("A negative value means the opposite.")
    return " ".join(sentences)


def explained(name: str, about: MetricResult) -> dict[str, Any]:
    return {
        "name": name,
        "label": about.label or name,
        "meaning": _meaning(about),
        "aspect": SECTIONS.get(about.aspect, SECTIONS["other"]),
        "section": SECTIONS[section(name, about)],
        "better": _DIRECTIONS[about.direction],
        "isScore": name in SCORES,
        **about.model_dump(include={"unit", "digits", "reference", "direction", "signature", "conditions"}),
    }
