"""One clip of a run, made ready to read: how each side is decoded, and which face is meant."""

import json
from dataclasses import asdict, astuple, dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from tfgeval import limits
from tfgeval.errors import Unreadable
from tfgeval.features.base import GENERATED, REFERENCE, Side
from tfgeval.files import digest_of
from tfgeval.inspection import faces, rounding
from tfgeval.inspection.context import Context
from tfgeval.inspection.framing import same_shape
from tfgeval.inspection.matrix import best_matrix
from tfgeval.media.clip import RESIZE_FILTER, Clip, View, kept_if_tiny
from tfgeval.media.container import check_file
from tfgeval.media.pairing import Clocks
from tfgeval.media.probe import DECODING_VERSION, DEFAULT_RATE, Probe
from tfgeval.notices import Notice
from tfgeval.options import parse_panel
from tfgeval.runs.listing import MESH, TABLE
from tfgeval.runs.model import Item
from tfgeval.store import Store

READING_VERSION = 1
"""Raise it when ordinary files, 8-bit 4:2:0 on both sides, give other frames. It is in every signature."""
NO_REFERENCE = "it needs a reference; pass --ref or add the folder reference/"


def frames_differ(task: str) -> str | None:
    return (
        None if task == "self-driven" else f"in a {task} run the reference does not correspond frame by frame"
    )


def speech_differs(task: str) -> str | None:
    return None if task == "one-shot" else frames_differ(task)


@dataclass(frozen=True)
class OpenClip:
    """One side of a clip."""

    clip: Clip
    probe: Probe
    view: View
    matrix_from: Literal["tag", "option", "best fit", "default"] | None = None
    face: tuple[float, float] | None = None
    shape: float | None = None
    """Width over height, where the view has changed it."""

    @property
    def has_picture(self) -> bool:
        return self.probe.width > 0

    @property
    def tick(self) -> float:
        return self.probe.tick or 1 / self.view.rate

    @property
    def seconds(self) -> float:
        """By the header, so only about."""
        return self.probe.frames / (self.probe.rate or self.view.rate)

    @property
    def size(self) -> tuple[int, int]:
        """Of the panel, before any resize."""
        _, count, down = self.view.panel or (1, 1, False)
        return (
            (self.probe.width, self.probe.height // count)
            if down
            else (self.probe.width // count, self.probe.height)
        )

    @property
    def aspect(self) -> float:
        """Width over height, as it is displayed."""
        return self.shape or self.size[0] * self.probe.pixel_aspect / self.size[1]

    @property
    def pixel_aspect(self) -> float:
        """The displayed width of a pixel over its height, in the frames that the view gives."""
        if not self.has_picture:
            return 1.0
        width, height = self.view.size or self.view.area or self.size
        ratio = self.aspect * height / width
        return 1.0 if same_shape(ratio, 1) else round(ratio, 6)

    @cached_property
    def key(self) -> str:
        view = astuple(replace(self.view, rate=0))
        return digest_of(DECODING_VERSION, self.clip.digest, view, self.pixel_aspect, self.tick, self.face)

    def seen(self, **changes: Any) -> "OpenClip":
        """With these fields of its view changed."""
        return replace(self, view=replace(self.view, **changes))


def _halved(opened: OpenClip) -> OpenClip:
    return opened.seen(halve=True) if opened.probe.yuv and not opened.probe.halved else opened


def _with_square_pixels(opened: OpenClip) -> OpenClip:
    """As a player shows it. Frames that are compared pixel by pixel stay as they are stored."""
    if (ratio := opened.pixel_aspect) == 1:
        return opened
    width, height = opened.size
    if max(size := (round(width * max(ratio, 1)), round(height / min(ratio, 1)))) > limits.PICTURE_SIDE:
        size = max(1, round(width * min(ratio, 1))), max(1, round(height / max(ratio, 1)))
    return opened.seen(size=size)


class ClipPair:
    """Raises `Unreadable` where either side cannot be opened. Without `choose_face`, none is sought."""

    def __init__(self, item: Item, context: Context, store: Store, choose_face: bool = True) -> None:
        self.item, self.context, self.store = item, context, store
        self.notices: list[Notice] = []
        options = context.options
        for path in item.companions:
            check_file(path)
        self.clips = {GENERATED: self._open(item.generated, options.matrix, parse_panel(options.panel))}
        if item.reference:
            self.clips[REFERENCE] = self._open(item.reference, options.reference_matrix, None)
        self._set_rates()
        if self.pictured(GENERATED) and self.pictured(REFERENCE):
            self._fit_to_reference()
        if self.out_of_step:
            self.clips = {side: _with_square_pixels(opened) for side, opened in self.clips.items()}
        for opened in self.clips.values():
            self._report_gaps(opened.clip)
        if (choose_face or options.face) and all(map(context.runtime.weights.on_disk, faces.WEIGHTS)):
            self._choose_faces()

    def pictured(self, side: Side) -> bool:
        return side in self.clips and self.clips[side].has_picture

    @property
    def clocks(self) -> Clocks:
        generated = self.clips[GENERATED]
        reference = self.clips[REFERENCE] if self.pictured(REFERENCE) else generated
        return Clocks(reference.tick, generated.tick, self.context.options.shift)

    @property
    def from_photo(self) -> bool:
        """Whether the reference is one photo, and the generated clip more than one picture."""
        reference = self.item.reference
        return reference is not None and reference.is_photo and self.clips[GENERATED].probe.frames > 1

    @property
    def other_speech(self) -> str | None:
        """Why the reference is not meant to speak to the same sound."""
        if REFERENCE not in self.clips:
            return NO_REFERENCE
        if self.from_photo:
            return "the reference is one photo, and this needs the real video"
        return speech_differs(self.context.options.task)

    @property
    def out_of_step(self) -> str | None:
        """Why the reference is not meant to show the same performance."""
        return self.other_speech or frames_differ(self.context.options.task)

    def notice(self, code: str, message: str) -> None:
        self.notices.append(Notice(code=code, clip=self.item.name, message=message))

    def _open(self, clip: Clip, matrix: str | None, panel: tuple[int, int, bool] | None) -> OpenClip:
        if clip.path.suffix.lower() in (MESH, TABLE) and not clip.path.is_dir():
            return OpenClip(clip, Probe(), View())
        key = digest_of("probe", DECODING_VERSION, clip.digest)
        kept = self.store.fetch(key, lambda: {"json": np.array(json.dumps(asdict(clip.probe)))})
        probe = Probe(**json.loads(str(kept["json"])))
        clip = kept_if_tiny(clip, probe)
        if not probe.yuv:
            return OpenClip(clip, probe, View(panel=panel))
        view = View(matrix or probe.matrix or "bt601", panel)
        return OpenClip(clip, probe, view, "option" if matrix else "tag" if probe.matrix else "default")

    def _set_rates(self) -> None:
        """Stills take the stated rate, else their partner's."""
        stated = [self.context.options.fps, *(opened.probe.rate for opened in self.clips.values())]
        rate = next(filter(None, stated), DEFAULT_RATE)
        self.clips = {side: opened.seen(rate=rate) for side, opened in self.clips.items()}

    def _fit_to_reference(self) -> None:
        reference, generated = self.clips[REFERENCE], self.clips[GENERATED]
        if reference.probe.hdr != generated.probe.hdr:
            hdr, sdr = (reference, generated) if reference.probe.hdr else (generated, reference)
            raise Unreadable(f"{hdr.clip.path} is HDR and {sdr.clip.path} is not. Tone-map it to SDR first.")
        if reference.probe.halved or generated.probe.halved:
            self.clips = {side: _halved(opened) for side, opened in self.clips.items()}
        if not self.out_of_step and generated.size != reference.size:
            self._fit_size(self.clips[REFERENCE], self.clips[GENERATED])
        if generated.matrix_from == "default":
            self._fit_matrix(self.clips[REFERENCE], self.clips[GENERATED])

    def _fit_matrix(self, reference: OpenClip, generated: OpenClip) -> None:
        key = digest_of("matrix", reference.key, generated.key, self.clocks.shift)
        sides = reference.clip, reference.view, generated.clip, generated.view, self.clocks
        matrix = str(self.store.fetch(key, lambda: {"name": np.array(best_matrix(*sides))})["name"])
        self.clips[GENERATED] = replace(generated.seen(matrix=matrix), matrix_from="best fit")

    def _fit_size(self, reference: OpenClip, generated: OpenClip) -> None:
        before, after = ("x".join(map(str, opened.size)) for opened in (generated, reference))
        rounded = rounding.is_rounded(generated.size, reference.size)
        if rounded and self._was_cut(reference, generated):
            area = rounding.common_area(generated.size, reference.size, generated.probe.halved)
            canvas = reference.size if reference.probe.yuv and not generated.view.panel else None
            shape = area[0] * reference.probe.pixel_aspect / area[1]
            self.clips[REFERENCE] = replace(reference.seen(area=area), shape=shape)
            self.clips[GENERATED] = replace(generated.seen(area=area, canvas=canvas), shape=shape)
            message = f"The reference's {after} was cut or padded to {before}. "
            self.notice("cropped", f"{message}The common {area[0]}x{area[1]} is scored.")
        elif rounded or same_shape(generated.aspect, reference.aspect):
            self.clips[GENERATED] = replace(generated.seen(size=reference.size), shape=reference.aspect)
            message = f"Resized from {before} to the reference's {after}"
            self.notice("resized", f"{message} with Pillow's {RESIZE_FILTER} filter.")

    def _was_cut(self, reference: OpenClip, generated: OpenClip) -> bool:
        key = digest_of("cut", reference.key, generated.key, self.clocks.shift)
        sides = reference.clip, reference.view, generated.clip, generated.view, self.clocks
        return bool(self.store.fetch(key, lambda: {"cut": np.array(rounding.was_cut(*sides))})["cut"])

    def _report_gaps(self, clip: Clip) -> None:
        gaps = [(number, b - a - 1) for number, (a, b) in enumerate(pairwise(clip.slots)) if b - a > 1]
        if gaps and clip.stills:
            missing, after = sum(count for _, count in gaps), clip.stills[gaps[0][0]].name
            self.notice(
                "frame_gap",
                f"{clip.path} lacks {missing} of its frames, first the one after {after}. The others keep "
                "their times; write the missing ones, or renumber the frames if none is lost.",
            )

    def _choose_faces(self) -> None:
        """Sides that are framed alike follow the face that was chosen in the reference."""
        sides = [side for side in (REFERENCE, GENERATED) if self.pictured(side)]
        if len(sides) == 2 and not self.out_of_step and same_shape(*(self.clips[s].aspect for s in sides)):
            choices = dict.fromkeys(sides, self._choose_face(self.clips[REFERENCE]))
        else:
            choices = {side: self._choose_face(self.clips[side]) for side in sides}
        self.clips |= {side: replace(self.clips[side], face=face) for side, face in choices.items()}

    def _choose_face(self, opened: OpenClip) -> tuple[float, float] | None:
        runtime, asked = self.context.runtime, self.context.options.face
        key = digest_of("faces", opened.key, *map(runtime.weights.identity, faces.WEIGHTS))
        centres = self.store.fetch(
            key, lambda: {"xy": faces.face_centres(opened.clip, opened.view, runtime)}
        )["xy"]
        if len(centres) < 2:
            return None
        if asked and asked > len(centres):
            raise Unreadable(
                f"{opened.clip.path} shows {len(centres)} faces, so --face {asked} names none. Lower it."
            )
        number = faces.chosen(centres, asked)
        why = "as --face asks" if asked else "the largest; choose another with --face N"
        self.notice(
            "several_faces",
            f"{opened.clip.path} shows {len(centres)} faces. Face {number} from the left is scored, {why}.",
        )
        return faces.centre_of(centres, number)
