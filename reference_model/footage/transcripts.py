"""The words of a recording, where a file beside it holds them."""

from contextlib import suppress
from pathlib import Path

from tfgeval.errors import Unmeasurable
from tfgeval.features.speech.transcript import read_transcript
from tfgeval.files import read_text


def transcript_of(recording: Path) -> str | None:
    """From a `.txt`, `.TextGrid` or GRID `.align` file of the same name."""
    for path in (recording.with_suffix(".txt"), recording.with_suffix(".TextGrid")):
        with suppress(Unmeasurable):
            if path.is_file():
                return read_transcript(path)
    if not (path := recording.with_suffix(".align")).is_file():
        return None
    return " ".join(word for word in read_text(path).split()[2::3] if word not in ("sil", "sp"))
