"""Which reference a generated clip was made from: by its name, a part of its name, or its sound."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from tfgeval.media.likeness import SAME_WAVEFORM, Voiceprints, waveform_likeness
from tfgeval.runs.listing import name_key

SHORTLIST = 3
_BOUNDARY = re.compile(r"[\W_]")


def match_names(generated: Collection[str], references: Collection[str]) -> dict[str, str]:
    """Equal names; then names that differ only in letter case, where that is unambiguous."""
    exact = set(references)
    matched = {name: name for name in generated if name in exact}
    free = [name for name in references if name not in matched]
    counts = Counter(map(name_key, free))
    loose = {name_key(name): name for name in free if counts[name_key(name)] == 1}
    left = (name for name in generated if name not in matched and name_key(name) in loose)
    return matched | {name: loose[name_key(name)] for name in left}


def match_parts(generated: Collection[str], references: Collection[str]) -> dict[str, str]:
    """`obama_speech2` and `result-obama` go with `obama`: the longest whole start, else the longest end."""
    known = {name_key(name): name for name in references}
    matched = {}
    for name in generated:
        key = name_key(name)
        cuts = [found.start() for found in _BOUNDARY.finditer(key)]
        starts = [key[:cut] for cut in reversed(cuts)]
        doubled = [start for start in starts if key == f"{start}_{start}"]
        parts = doubled + [part for part in starts + [key[cut + 1 :] for cut in cuts] if not part.isdigit()]
        if part := next((part for part in parts if part in known), None):
            matched[name] = known[part]
    return matched


def match_sounds(
    generated: Mapping[str, Path], references: Mapping[str, Path], prints: Voiceprints
) -> dict[str, str]:
    """Each generated clip whose sound is that of exactly one reference."""
    known = {name: found.outline for name, path in references.items() if (found := prints.of(path))}
    if not known:
        return {}
    names, outlines = list(known), np.stack(list(known.values()))
    matched = {}
    for name, path in generated.items():
        if own := prints.of(path):
            nearest = [names[index] for index in np.argsort(-outlines @ own.outline)[:SHORTLIST]]
            same = [n for n in nearest if waveform_likeness(own, prints.of(references[n])) > SAME_WAVEFORM]
            if len(same) == 1:
                matched[name] = same[0]
    return matched
