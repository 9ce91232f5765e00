"""Every choice that can change a score. A feature names the fields it reads; they enter its signature."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from tfgeval.documents import Typed


def _plain(value: Any) -> Any:
    return value.strip().lower().replace("_", "-").replace(".", "") if isinstance(value, str) else value


Task = Annotated[Literal["self-driven", "one-shot", "cross-driven", "novel-view"], BeforeValidator(_plain)]
Matrix = Annotated[Literal["bt601", "bt709"], BeforeValidator(_plain)]


_SIDES = {"left": "1/2", "right": "2/2", "top": "1/2v", "bottom": "2/2v"}


def parse_panel(text: str | None) -> tuple[int, int, bool] | None:
    """Which panel (from 1), of how many, and whether they are stacked downwards."""
    if text is None:
        return None
    found = re.fullmatch(r"([1-9]) ?/ ?([2-9])(v?)", _SIDES.get(text.lower(), text.lower()))
    if not found or found[1] > found[2]:
        raise ValueError("write left, right, top, bottom, or 2/3 for the second of three (2/3v if stacked)")
    return int(found[1]), int(found[2]), bool(found[3])


class Options(Typed):
    task: Task = "self-driven"

    shift: int = Field(0, ge=-100_000, le=100_000)
    """Generated frame `i` shows the reference's frame `i + shift`."""
    panel: str | None = None
    """The panel of the generated picture to score: `2/3` across, `1/2v` down, or a side."""
    matrix: Matrix | None = None
    """The colour matrix of the generated clips, in place of their tag or the best fit."""
    reference_matrix: Matrix | None = None
    face: int | None = Field(None, ge=1)
    """Which face to score, counted from the left. The default is the largest."""
    sound_track: int | None = Field(None, ge=1)
    """Which sound track to hear in a file that has several. The default is the one that a player takes."""
    fps: float | None = Field(None, gt=0, le=1000)
    """The rate of frame folders and mesh sequences, which state none."""

    vgg_stride: int = Field(1, ge=1)
    cropped: bool = False
    """The clips are already face crops: SyncNet takes the whole frame."""

    aligner: Annotated[Literal["pocketsphinx", "mfa"], BeforeValidator(_plain)] = "pocketsphinx"
    mfa_model: Path | None = None
    """A file, or the name of a model that `mfa` has downloaded."""
    mfa_dictionary: Path | None = None

    lip_vertices: Path | None = None
    upper_vertices: Path | None = None
    template: Path | None = None
    metric_options: dict[str, bool | int | float | str] = Field(default_factory=dict)
    """The options of outside metrics, by name."""

    @field_validator("panel")
    @classmethod
    def _panel_exists(cls, panel: str | None) -> str | None:
        parse_panel(panel)
        return panel

    @property
    def task_stated(self) -> bool:
        return "task" in self.model_fields_set

    def relative_to(self, folder: Path) -> dict[str, Any]:
        """The fields that were set, with the files that lie in `folder` found there."""
        given = self.model_dump(exclude_unset=True)
        return {
            key: folder / value if isinstance(value, Path) and (folder / value).exists() else value
            for key, value in given.items()
        }
