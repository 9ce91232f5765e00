"""The folders that generators write by themselves."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tfgeval.files import read_text
from tfgeval.media.clip import Clip
from tfgeval.notices import Notice
from tfgeval.runs import listing, nerf_data
from tfgeval.runs.listing import child, entries, name_of
from tfgeval.runs.model import Item

_EPOCH = re.compile(r"ngp_ep(\d{1,9})(_audio)?\.mp4", re.IGNORECASE)
_SINGLE_FILES = ("results/result_voice.mp4", "video_out.mp4", ".cache/output.mp4")
"""Where Wav2Lip, LatentSync and Hallo write by default, from the top of their checkouts."""
_MUSETALK_PLACES = ("", "test", "results/test", "results")


@dataclass
class Layout:
    items: list[Item]
    paired: bool = False
    """Whether the items have the references that they should have."""
    name: str | None = None
    cross_driven: bool = False
    notices: list[Notice] = field(default_factory=list)


def find(path: Path, ref: Path | None) -> Layout | None:
    for reader in (_nerf, _talking_gaussian, _musetalk, _checkout):
        if layout := reader(path, ref):
            return layout
    return None


def _nerf(path: Path, ref: Path | None) -> Layout | None:
    """ER-NeRF, RAD-NeRF and SyncTalk: the latest `<workspace>/results/ngp_ep<N>.mp4`."""
    folder = child(path, "results") or path
    files = entries(folder) if folder.is_dir() else [path]
    epochs = sorted((int(m[1]), bool(m[2]), file) for file in files if (m := _EPOCH.fullmatch(file.name)))
    if not epochs:
        return None
    epoch, _, video = epochs[-1]
    listing.ordinary(video)
    silent = video.with_name(video.name.replace("_audio", ""))
    if silent.is_file() and silent.stat().st_mtime > video.stat().st_mtime + 60:  # tested again since
        video = silent
    workspace = video.resolve().parent.parent
    data = nerf_data.given(ref) if ref else nerf_data.near(workspace)
    layout = _on_data(video, data, workspace, ref)
    if len({number for number, _, _ in epochs}) > 1:
        message = (
            f"{video.parent} holds several epochs; the latest, {epoch}, is scored. Name a file for another."
        )
        layout.notices.append(Notice(code="several_epochs", clip=layout.items[0].name, message=message))
    return layout


def _talking_gaussian(path: Path, ref: Path | None) -> Layout | None:
    """`<workspace>/test/ours_None/renders/out.mp4`, else `train/...`; the real frames are `../gt/out.mp4`."""
    starts = ("test/ours_*/renders/", "train/ours_*/renders/", "ours_*/renders/", "renders/", "")
    renders = (_renders(path.glob(f"{start}out.mp4") if path.is_dir() else [path]) for start in starts)
    if not (found := next(filter(None, renders), None)):
        return None
    video = max(found, key=lambda video: ("ours_None" in video.parts, len(str(video)), str(video)))
    split = video.resolve().parents[2]
    workspace, on_training = split.parent, split.name == "train"
    data = nerf_data.given(ref) if ref else _source_path(workspace) or nerf_data.near(workspace)
    layout = _on_data(video, data, workspace, ref, on_training)
    real = video.parent.parent / "gt" / "out.mp4" if len(video.parts) > 2 else video.parent / "../gt/out.mp4"
    if real.is_file() and (data or not ref):
        item = layout.items[0]
        layout.items = [Item(item.name, item.generated, Clip(real), reference_audio=item.reference_audio)]
        layout.paired, layout.notices = True, [n for n in layout.notices if n.code != "reference_missing"]
    return layout


def _renders(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if path.is_file() and path.resolve().match("ours_*/renders/out.mp4")]


def _source_path(workspace: Path) -> nerf_data.DataSet | None:
    """`cfg_args` is a Python expression; it is searched, never evaluated."""
    settings = workspace / "cfg_args"
    found = re.search(r"source_path='([^'\0]{1,1000})'", read_text(settings)) if settings.is_file() else None
    return nerf_data.given(Path(found[1])) if found else None


def _on_data(
    video: Path, data: nerf_data.DataSet | None, workspace: Path, ref: Path | None, on_training: bool = False
) -> Layout:
    """`on_training`: it was rendered with the training split's poses, as is done for other speech."""
    name = name_of(workspace)
    item, own_speech = (
        data.item_for(video, on_training) if data else (Item(name, Clip(video)), not on_training)
    )
    layout = Layout([item], paired=data is not None, name=name, cross_driven=not own_speech)
    if not (data or ref):
        message = f"The data set of {video} was not found. Pass --ref data/<id>."
        layout.notices.append(Notice(code="reference_missing", clip=name, message=message))
    if not own_speech:
        message = f"By its name or its length, other speech drove {video}, so the task is cross-driven. "
        message += "Put that speech in the workspace's audio/, or pass --task self-driven."
        layout.notices.append(Notice(code="other_speech", clip=item.name, message=message))
    return layout


def _musetalk(path: Path, ref: Path | None) -> Layout | None:
    """`v15/<video>_<audio>.mp4` among working files, or in real time `v15/avatars/<id>/vid_output/`."""
    if not path.is_dir():
        return None
    folders = [path] if path.resolve().name == "v15" else [path / "v15"]
    if not listing.list_videos(path):
        folders += [path / above / version for version in ("v15", "v1") for above in _MUSETALK_PLACES]
    for folder in filter(Path.is_dir, folders):
        videos = [p for p in _mp4_files(folder) if not re.match(r"temp_|.*_concat$", p.stem)]
        if layout := _of(videos, name_of(folder.resolve().parent)) or _avatars(folder / "avatars"):
            return layout
    return None if listing.list_videos(path) else _avatars(path / "avatars") or _avatars(path)


def _avatars(folder: Path) -> Layout | None:
    """Each clip is named `<id>_<audio>`, as in a batch."""
    outputs = [*folder.glob("vid_output"), *sorted(folder.glob("*/vid_output"))]
    items = [
        Item(f"{name_of(output.resolve().parent)}_{name_of(video)}", Clip(video))
        for output in filter(Path.is_dir, outputs)
        for video in _mp4_files(output)
    ]
    return Layout(items) if items else None


def _mp4_files(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.suffix.lower() == ".mp4"]


def _checkout(path: Path, ref: Path | None) -> Layout | None:
    """The top of a generator's checkout, whose other folders hold its examples and not its output."""
    if not path.is_dir() or (
        child(path, "results") is None and not any((path / f).is_file() for f in _SINGLE_FILES)
    ):
        return None
    single = [path / file for file in _SINGLE_FILES if (path / file).is_file()]
    folder = child(path, "results")
    results = (
        [p for p in entries(folder) if p.suffix.lower() in listing.VIDEOS]
        if folder and folder.is_dir()
        else []
    )
    if set(listing.list_videos(path)) - set(single):
        return None
    return _of(results or single, None)


def _of(videos: list[Path], name: str | None) -> Layout | None:
    return Layout([Item(name_of(video), Clip(video)) for video in videos], name=name) if videos else None
