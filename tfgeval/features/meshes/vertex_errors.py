"""A generated mesh sequence against its reference, within a region that the user names."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tfgeval import limits
from tfgeval.arrays import Array
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.base import GENERATED, REFERENCE, Feature, Maybe, Option, T
from tfgeval.features.facts import SAME_SPEECH, Fact, has_clip, has_mesh
from tfgeval.features.inputs import MeshFile, Sidecar
from tfgeval.features.meshes.vertices import read_region, read_vertices
from tfgeval.files import read_text
from tfgeval.media.probe import DEFAULT_RATE
from tfgeval.networks.runtime import Runtime

BLOCK_POINTS = 2**16
SIZE_RATIO = 2
"""Heads do not differ by this factor; units do."""
LENGTH_RATIO = 1.1
SAMPLED_FRAMES = 200


class _PairedMeshes(Feature[T]):
    shift: Option[int] = 0

    def requires(self) -> tuple[Fact, ...]:
        return has_clip(REFERENCE), has_mesh(REFERENCE), has_mesh(GENERATED), SAME_SPEECH

    def inputs(self) -> tuple[Feature, ...]:
        return MeshFile(REFERENCE), MeshFile(GENERATED)


@dataclass(frozen=True)
class LipErrorRows:
    time: Array
    error: Array
    """The largest squared distance among the lip vertices, in each common frame."""
    frames: Array
    """The lengths of the reference and the generated sequence."""


class LipErrors(_PairedMeshes[LipErrorRows]):
    id = "liperrors"
    lip_vertices: Option[Path | None] = None
    fps: Option[float | None] = None

    def compute(self, runtime: Runtime, reference: Path, generated: Path) -> LipErrorRows:
        real, made, frames = paired(reference, generated, self.shift)
        error = lip_errors(real, made, _region(self.lip_vertices, "--lip-vertices", real))
        time = (np.arange(len(error)) + max(-self.shift, 0)) / (self.fps or DEFAULT_RATE)
        return LipErrorRows(time, error, frames)


@dataclass(frozen=True)
class Dynamics:
    reference: float
    generated: float
    frames: Array
    """The lengths of the two sequences."""


class UpperDynamics(_PairedMeshes[Dynamics]):
    id = "upperdynamics"
    upper_vertices: Option[Path | None] = None
    template: Option[Path | None] = None

    def inputs(self) -> tuple[Feature, ...]:
        return *super().inputs(), Maybe(Sidecar(REFERENCE, ".obj"))

    def compute(self, runtime: Runtime, reference: Path, generated: Path, beside: Path | None) -> Dynamics:
        real, made, frames = paired(reference, generated, self.shift)
        upper = _region(self.upper_vertices, "--upper-vertices", real)
        if not (path := self.template or beside):
            raise Unmeasurable("no neutral face was given; pass it as --template FILE (.npy or .obj)")
        template = read_template(path)
        _check_alike(reference, real[0], path, template)
        return Dynamics(dynamics(real, template, upper), dynamics(made, template, upper), frames)


def lip_errors(reference: Array, generated: Array, lips: Array) -> Array:
    """For each frame of two sequences of one shape, the largest squared distance among the `lips`."""
    pairs = zip(_blocks(reference, lips), _blocks(generated, lips), strict=True)
    return np.concatenate([_squared(real - made).max(axis=1) for real, made in pairs])


def dynamics(sequence: Array, template: Array, region: Array) -> float:
    """The standard deviation over time of each vertex's squared displacement, averaged over the region."""
    neutral = template[region].astype(float)
    origin, sums = _squared(sequence[0, region] - neutral), np.zeros((2, len(region)))
    for block in _blocks(sequence, region):
        change = _squared(block - neutral) - origin  # small numbers keep the variance exact
        sums += change.sum(axis=0), np.square(change).sum(axis=0)
    mean, mean_square = sums / len(sequence)
    return float(np.sqrt(np.maximum(mean_square - mean**2, 0)).mean())


def paired(reference: Path, generated: Path, shift: int) -> tuple[Array, Array, Array]:
    """The common frames of two sequences of one topology, and both lengths before they were cut."""
    real, made = read_vertices(reference), read_vertices(generated)
    _check_alike(reference, real[0], generated, made[0])
    real, made = real[max(shift, 0) :], made[max(-shift, 0) :]
    if not (common := min(len(real), len(made))):
        raise Unmeasurable(f"--shift {shift} leaves no common frames")
    if max(len(real), len(made)) > LENGTH_RATIO * common and _stretched(real, made):
        raise InputError(
            f"{generated} has {len(made)} frames for the {len(real)} of {reference}, and shows the same "
            "motion at another frame rate. Save both at one rate."
        )
    return real[:common], made[:common], np.array([len(real), len(made)])


def read_template(path: Path) -> Array:
    """Vertices x 3, from a Wavefront `.obj` or a `.npy`."""
    problem = f"{path} is not one mesh. Save the neutral face as .obj, or with numpy.save as vertices x 3."
    try:
        if path.suffix.lower() == ".obj":
            lines = map(str.split, read_text(path, limits.TABLE_BYTES).splitlines())
            points = np.array([line[1:4] for line in lines if line[:1] == ["v"]], float)
        else:
            points = np.lib.format.open_memmap(path, mode="r").squeeze().astype(float, casting="same_kind")
        points = points.reshape(-1, 3) if points.ndim == 1 else points
    except InputError:
        raise
    except Exception as error:  # a damaged header surfaces as several types from numpy and tokenize
        raise InputError(problem) from error
    if points.ndim != 2 or points.shape[1] != 3 or not points.size or not np.isfinite(points).all():
        raise InputError(problem)
    return np.asarray(points)


def _region(path: Path | None, option: str, sequence: Array) -> Array:
    if path is None:
        raise Unmeasurable(f"no region was given; pass its vertex indices as {option} FILE")
    return read_region(path, sequence.shape[1])


def _check_alike(reference: Path, real: Array, other: Path, mesh: Array) -> None:
    if len(real) != len(mesh):
        raise InputError(
            f"{other} has {len(mesh)} vertices but {reference} has {len(real)}. Use meshes of one topology."
        )
    size, other_size = (np.sqrt(points.var(axis=0, dtype=float).sum()) for points in (real, mesh))
    if size > 0 and other_size > 0 and max(size / other_size, other_size / size) > SIZE_RATIO:
        raise InputError(
            f"{other} is {other_size / size:.3g} times the size of {reference}. Save both as positions, "
            "not offsets, and in one unit."
        )


def _stretched(real: Array, made: Array) -> bool:
    """Whether two lengths agree far better from end to end than frame by frame."""
    short, long = sorted((real, made), key=len)
    frames = np.unique(np.linspace(0, len(short) - 1, SAMPLED_FRAMES).astype(int))
    step = 1 + short.shape[1] // 500
    direct, stretched = (
        np.var(short[frames, ::step] - long[other, ::step].astype(float), axis=0).mean()
        for other in (frames, frames * len(long) // len(short))
    )
    return bool(stretched < direct / 2)


def _blocks(sequence: Array, region: Array) -> Iterator[Array]:
    count = 1 + BLOCK_POINTS // len(region)
    for start in range(0, len(sequence), count):
        block = sequence[start : start + count].take(region, axis=1).astype(float)
        if not np.isfinite(block.sum()):
            frame = start + np.argmin(np.isfinite(block).all(axis=(1, 2)))
            raise Unmeasurable(f"frame {frame} of a mesh sequence holds NaN or infinity")
        yield block


def _squared(vectors: Array) -> Array:
    return np.einsum("...i,...i->...", vectors, vectors)
