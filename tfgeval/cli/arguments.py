"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Runs = Annotated[
    list[Path],
    Argument(
        metavar="RUN...", help="A run folder, a generator's output, a manifest, a folder of clips or a clip."
    ),
]
Ref = Annotated[Path | None, Option(help="The real videos: a folder or one clip.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON, and nothing else.")]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the feature cache.")]
Jobs = Annotated[int, Option(min=1, metavar="N", help="Worker processes; each takes whole clips.")]
Task = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="self-driven, one-shot, cross-driven or novel-view. Else it is found from the clips.",
    ),
]
Shift = Annotated[
    int | None, Option(metavar="N", help="Generated frame i shows the reference's frame i + N.")
]
Panel = Annotated[
    str | None,
    Option(metavar="K/N", help="Score one panel: 2/3 across, 1/2v down, left, right, top or bottom."),
]
Face = Annotated[int | None, Option(metavar="N", help="Score the Nth face from the left, not the largest.")]
Matrix = Annotated[str | None, Option(metavar="NAME", help="Read the generated clips as bt601 or bt709.")]
ReferenceMatrix = Annotated[str | None, Option(metavar="NAME", help="Read the references as bt601 or bt709.")]
SoundTrack = Annotated[int | None, Option(metavar="N", help="Hear the Nth track of files that have several.")]
Fps = Annotated[float | None, Option(metavar="RATE", help="The rate of frame folders and mesh sequences.")]
