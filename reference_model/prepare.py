"""From recordings to prepared data."""

import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reference_model.footage import masks
from reference_model.footage.cues import LIP_POINTS, mesh_blinks, read_blinks
from reference_model.footage.dataset import DEPTH_UNIT, MANIFEST, Dataset, Manifest, Take, array_file
from reference_model.footage.depth import MeshSurface, Surface, distances
from reference_model.footage.extra import require
from reference_model.footage.face_model import FaceModel, MorphableSurface, read_face_model
from reference_model.footage.folders import building
from reference_model.footage.head_shape import Outlines, rough_shape
from reference_model.footage.masks import HEAD
from reference_model.footage.parallel import T, U, in_parallel
from reference_model.footage.pose import BROW_TOP, CHIN, Fit, fit_poses
from reference_model.footage.pose_refinement import Template
from reference_model.footage.recordings import (
    Recording,
    Stretch,
    check_amount,
    examine,
    find_videos,
    split,
    track,
    usable,
    with_face,
)
from reference_model.footage.speech import (
    FPS,
    FRAME_SAMPLES,
    Listener,
    default_runtime,
    read_speech_file,
    whole_frames,
)
from reference_model.footage.transcripts import transcript_of
from tfgeval.arrays import Array, Arrays
from tfgeval.errors import InputError
from tfgeval.files import digest_of, file_digest, write_text
from tfgeval.media.clip import resized
from tfgeval.networks import face_mesh
from tfgeval.networks.runtime import Runtime
from tfgeval.notices import Notice
from tfgeval.progress import Progress, unheard
from tfgeval.store import Store, cache_folder

CROP_HEIGHTS = 1.5
HEAD_HEIGHT = 1.1
"""From the chin to the hairline, in heights of the mesh, which ends on the forehead."""
CROP_RAISED = 0.14
"""How far the crop's centre lies above the face's, in head heights: room for the hair."""
SIZES = (64, 450)
"""The least and the greatest side that is chosen unasked."""
SAMPLE_FRAMES = 300
"""How many training frames make the plate, the head's rough shape and the template."""
PIXEL_BYTES, SOUND_BYTES = 6, 8000
"""On disk: for each pixel, and for all else of a frame."""
WEIGHTS = (*face_mesh.WEIGHTS, "person_mask")


@dataclass(frozen=True)
class Preparation:
    test_seconds: float = 30.0
    size: int | None = None
    """The side of the pictures. By default that of the crop, up to 450."""
    face_model: Path | None = None
    blinks: Path | None = None
    """OpenFace's CSV file, for a single video."""
    speech: Path | None = None
    """ER-NeRF's `aud.npy`, for a single video."""


def prepare(
    source: str | Path,
    folder: str | Path,
    options: Preparation | None = None,
    runtime: Runtime | None = None,
    progress: Progress = unheard,
) -> Dataset:
    """Prepare a video, or a folder of takes of one speaker. On success it replaces earlier data."""
    options, runtime = options or Preparation(), runtime or default_runtime()
    require("torch")
    videos = find_videos(Path(source))
    if len(videos) > 1 and (file := options.blinks or options.speech):
        raise InputError(f"{file} describes one video, but {source} holds {len(videos)}. Pass that video.")
    face_model = read_face_model(options.face_model) if options.face_model else None
    with building(Path(folder), "data") as scratch:
        work = _Work(scratch, options, runtime, progress)
        work.run(videos, face_model)
    return Dataset.open(folder)


@dataclass
class _Work:
    folder: Path
    options: Preparation
    runtime: Runtime
    progress: Progress

    def run(self, videos: list[Path], face_model: FaceModel | None) -> None:
        weights, options = self.runtime.weights, self.options
        weights.fetch(WEIGHTS)
        examined = self._each(lambda path: examine(path, weights), videos, "Checking takes")
        recordings, notices = usable(examined)
        check_amount(sum(recording.frames for recording in recordings), options.test_seconds)
        given = _given(options, recordings[0].frames)
        listener = Listener.best(self.runtime, speech="speech" not in given)
        stretches, meshes = self._track(recordings, notices)
        takes = _takes(stretches)
        training = slice(0, max(take.stop for take in takes if take.split == "train"))
        crop = _crop(meshes[training], recordings[0])
        size = options.size or min(max(crop[2], SIZES[0]), SIZES[1])
        _check_space(self.folder, len(meshes), size)
        meshes = (meshes - np.array([*crop[:2], 0], np.float32)) * (size / crop[2])
        fit = fit_poses(meshes, [slice(take.start, take.stop) for take in takes], training, size)
        pictures, regions = self._cut_out(stretches, takes, meshes, crop, size)
        self._model_head(fit, pictures, regions, training, face_model)
        self._listen(listener, stretches, given.get("speech"))
        blinks = (
            _rows_of(given["blinks"], stretches) if "blinks" in given else mesh_blinks(fit.shapes, training)
        )
        self._save(lips=meshes[:, LIP_POINTS, :2], blinks=blinks.astype(np.float32))
        manifest = Manifest(
            digest=self._digest(recordings, listener),
            size=size,
            crop=crop,
            focal=fit.camera.focal,
            speech_source="file" if options.speech else "wav2vec2",
            event_source=listener.source,
            blink_source="openface" if options.blinks else "mesh",
            depth_source="face model" if face_model else "mesh",
            takes=takes,
            notices=notices,
        )
        write_text(self.folder / MANIFEST, manifest.model_dump_json(indent=1))

    def _track(self, recordings: list[Recording], notices: list[Notice]) -> tuple[list[Stretch], Array]:
        store, stretches = Store(cache_folder()), []
        tracks = self._each(lambda item: track(item, self.runtime.weights, store), recordings, "Tracking")
        for recording, meshes in zip(recordings, tracks, strict=True):
            stretches += (found := with_face(recording, meshes))
            if lost := recording.frames - sum(map(len, found)):
                path = recording.clip.path
                message = f"{lost} frames of {path} are left out: they show no face, or too short a glimpse."
                notices.append(Notice(code="face_lost", clip=path.stem, message=message))
        check_amount(sum(map(len, stretches)), self.options.test_seconds)
        stretches = split(stretches, self.options.test_seconds)
        by_path = {recording.clip.path: meshes for recording, meshes in zip(recordings, tracks, strict=True)}
        return stretches, np.concatenate(
            [by_path[s.recording.clip.path][s.start : s.stop] for s in stretches]
        )

    def _cut_out(
        self,
        stretches: list[Stretch],
        takes: list[Take],
        meshes: Array,
        crop: tuple[int, int, int],
        size: int,
    ) -> tuple[Array, Array]:
        left, top, side = crop
        pictures, necks = (
            self._new("pictures", len(meshes), size, size, 3),
            self._new("necks", len(meshes), size, 3),
        )
        regions = self._new("regions", len(meshes), size, size)

        def cut(index: int) -> None:
            for row, whole in zip(takes[index].rows, stretches[index].pictures(), strict=True):
                pictures[row] = resized(whole[top : top + side, left : left + side], (size, size))
                person = masks.person_in(whole, crop, size, self.runtime.weights)
                regions[row], necks[row] = masks.part(pictures[row], person, meshes[row])

        self._each(cut, range(len(takes)), "Cropping and masking")
        return pictures, regions

    def _model_head(
        self, fit: Fit, pictures: Array, regions: Array, training: slice, face_model: FaceModel | None
    ) -> None:
        some = slice(0, training.stop, max(training.stop // SAMPLE_FRAMES, 1))
        camera, poses, mean = fit.camera, fit.poses.copy(), fit.shapes[some].mean(0)
        surface: Surface = MorphableSurface(face_model, mean) if face_model else MeshSurface(fit.shapes[some])
        outlines = Outlines(camera, poses[some], regions[some])
        head_shape = rough_shape(surface.vertices(mean), surface.triangles, mean, outlines)
        for _ in range(2):  # a sharper template from better poses
            template = Template.of(camera, head_shape, mean, pictures[some], poses[some])
            poses[some] = [
                template.refined(*view) for view in zip(pictures[some], fit.poses[some], strict=True)
            ]
        depths = self._new("depths", *regions.shape, dtype=np.uint16)

        def label(row: int) -> None:
            poses[row] = template.refined(pictures[row], fit.poses[row])
            shape = (fit.shapes[row] - fit.poses[row, :, 3]) @ fit.poses[row, :, :3]
            shape = shape @ poses[row, :, :3].T + poses[row, :, 3]
            far = distances(camera, poses[row], surface.vertices(shape), surface.triangles)
            depths[row] = np.where(np.isfinite(far) & (regions[row] >= HEAD), far / DEPTH_UNIT + 0.5, 0)

        self._each(label, range(len(poses)), "Poses and depth")
        self._save(poses=poses, head_shape=head_shape, plate=masks.background(pictures[some], regions[some]))

    def _listen(self, listener: Listener, stretches: list[Stretch], speech: Array | None) -> None:
        sounds = [whole_frames(stretch.sound, len(stretch)) for stretch in stretches]
        if speech is None:
            speech = np.concatenate(self._each(listener.speech, sounds, "Speech features"))
        else:
            speech = _rows_of(speech, stretches)
        events = np.concatenate(self._each(listener.events, sounds, "Audio events"))
        self._save(sounds=np.concatenate(sounds).reshape(-1, FRAME_SAMPLES), speech=speech, events=events)

    def _digest(self, recordings: list[Recording], listener: Listener) -> str:
        options = self.options
        files = [file and file_digest(file) for file in (options.face_model, options.blinks, options.speech)]
        weights = [
            *WEIGHTS,
            *["wav2vec2"] * (not options.speech),
            *["yamnet"] * (listener.source == "yamnet"),
        ]
        clips = [recording.clip.digest for recording in recordings]
        return digest_of(
            *clips, *files, *map(self.runtime.weights.checksum, weights), options.test_seconds, options.size
        )

    def _each(self, function: Callable[[T], U], items: Sequence[T], stage: str) -> list[U]:
        return in_parallel(function, items, self.runtime.threads, stage, self.progress)

    def _new(self, name: str, *shape: int, dtype: type = np.uint8) -> Array:
        return np.asarray(np.lib.format.open_memmap(array_file(self.folder, name), "w+", dtype, shape))

    def _save(self, **arrays: Array) -> None:
        for name, values in arrays.items():
            np.save(array_file(self.folder, name), values, allow_pickle=False)


def _check_space(folder: Path, frames: int, size: int) -> None:
    """A memory map that outgrows its disk kills the process."""
    if frames * (PIXEL_BYTES * size**2 + SOUND_BYTES) > shutil.disk_usage(folder).free:
        raise InputError(f"{folder.parent} is too full. Free some space or lower --size.")


def _given(options: Preparation, frames: int) -> Arrays:
    readers = {"blinks": (read_blinks, options.blinks), "speech": (read_speech_file, options.speech)}
    return {name: read(path, frames) for name, (read, path) in readers.items() if path}


def _rows_of(values: Array, stretches: list[Stretch]) -> Array:
    return np.concatenate([values[stretch.start : stretch.stop] for stretch in stretches])


def _crop(meshes: Array, recording: Recording) -> tuple[int, int, int]:
    """One square for all frames, inside the picture."""
    picture = np.array([recording.clip.probe.width, recording.clip.probe.height])
    top, chin = meshes[:, BROW_TOP, :2], meshes[:, CHIN, :2]
    height = HEAD_HEIGHT * np.median(np.linalg.norm(top - chin, axis=1))
    side = int(min(CROP_HEIGHTS * height + 1, *picture)) // 2 * 2
    centre = np.median(top + chin, axis=0) / 2 - (0, CROP_RAISED * height)
    left, upper = (centre - side / 2).round().clip(0, picture - side).astype(int).tolist()
    return left, upper, side


def _takes(stretches: list[Stretch]) -> list[Take]:
    """A part of a recording is named after the frame at which it starts."""
    takes: list[Take] = []
    stems = Counter(stretch.recording.clip.path.stem for stretch in stretches)
    for stretch in stretches:
        path, start = stretch.recording.clip.path, takes[-1].stop if takes else 0
        whole = len(stretch) > stretch.recording.frames - FPS // 5
        name = path.stem if stems[path.stem] == 1 else f"{path.stem}_{start}"
        transcript = transcript_of(path) if whole else None
        takes.append(
            Take(
                name=name, split=stretch.split, start=start, stop=start + len(stretch), transcript=transcript
            )
        )
    return takes
